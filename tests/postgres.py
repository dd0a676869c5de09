"""A throw-away PostgreSQL server on a free loopback port."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from fairmirror_cli.processes import free_ports


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).parent if initdb else None


class Postgres:
    """`with Postgres() as server: url = server.new_database()`. Its files go in a new folder under `parent`."""

    def __init__(self, parent=None):
        self._parent = parent
        self._owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        [self.port] = free_ports(1)

    @staticmethod
    def available():
        return _programs() is not None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-", dir=self._parent))
        if self._owner:
            shutil.chown(self.folder, self._owner)
        self._run("initdb", "--auth=trust", "--username=fairmirror", "--encoding=UTF8", "--no-locale", "--no-sync")
        with (self.folder / "postgresql.conf").open("a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        server, name = f"postgresql://fairmirror@127.0.0.1:{self.port}", f"store_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    @property
    def running(self):
        return self._run("pg_ctl", "status", check=False) == 0

    def start(self):
        if not self.running:
            self._run("pg_ctl", "start", "--log=server.log")

    def stop(self):
        """As a crash would: connections break, and the next start recovers from the write-ahead log."""
        if self.running:
            self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments, check=True):
        # Popen's own `user` needs a full fork, which is unsafe beside gRPC's threads.
        as_owner = ["setpriv", f"--reuid={self._owner}"] if self._owner else []
        command = [*as_owner, _programs() / program, f"--pgdata={self.folder}", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.returncode
