"""The two ways to run fairmirror, with the means to hurt each."""

import os
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from bench.chaos.model import Model
from bench.chaos.traffic import ANTHROPIC_MODEL, MODEL, Door
from fairmirror_cli.processes import free_ports
from tests.gateway.scripted import KEYS
from tests.postgres import Postgres
from tests.stack.running import Stack, eventually, is_listening, serving

ROUTE = {
    "api_key_env": "TEST_PRODUCTION_KEY",
    "shadow_key_env": "TEST_SHADOW_KEY",
    "share": 1,
    "calls_per_day": 10**9,
    "shadow_timeout": 1,
}


def role_of(process):
    return "".join(process.cmdline()[-1:])  # empty for an instant as it starts


class Deployment(ExitStack):
    """Entering makes the model and an empty store, and starts none of fairmirror's processes."""

    def __init__(self, *, small_disk=False, anthropic=False, **route):
        super().__init__()
        self._small_disk, self._anthropic, self._route = small_disk, anthropic, ROUTE | route
        self.model = Model()
        self.gateways = {}
        self._workers_killed = 0

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            folder, self.disk = (Path(self.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
            self.disk.chmod(0o755)
            self.can_fill_disk = self._small_disk and self._mount()
            url = self.enter_context(serving(self.model.app()))
            routes = [self._route | {"model": MODEL, "api_base": url}]
            if self._anthropic:
                routes.append(self._route | {"model": ANTHROPIC_MODEL, "api_base": url.removesuffix("/v1")})
            settings = {"data_dir": str(self.disk / "data"), "refresh_interval": 1, "drain_delay": 0.3}
            self.stack = self.enter_context(Stack(folder, routes, **settings, **self._database()))
            self.store = self.stack.store
            self.doors = [Door(self.stack.settings.http_port, self.stack.settings.grpc_port)]
            self.doors += [Door(*free_ports(2)) for _ in range(self.replicas - 1)]
            undo.pop_all()
        return self

    def start(self):
        self.start_gateways()
        self.start_auditing()
        self.await_role("worker")
        self.await_role("estimator")

    def start_gateways(self):
        for door in self.doors:
            self.start_gateway(door)

    def start_gateway(self, door):
        self.gateways[door] = self.stack.start(self.gateway_role, env=KEYS, **door._asdict())

    def await_role(self, role):
        if role == "worker":
            eventually(lambda: self.stack.logs().count("worker_ready") >= self.replicas + self._workers_killed)
        else:
            eventually(lambda: is_listening(self.stack.settings.status_port))

    def kill(self, role, random):
        """Waits until the victim is at work, since killing what is still loading would show nothing."""
        self.await_role(role)
        victim = random.choice([process for process in self.processes() if role_of(process) == role])
        victim.kill()
        eventually(lambda: is_gone(victim))
        self._workers_killed += role == "worker"
        self._replace(role)

    @contextmanager
    def disk_full(self):
        filler = self.disk / "filler"
        self.store.database.purge()  # or SQLite would go on writing over its old log
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            for _ in range(1024):
                file.write(bytes(1 << 20))
        try:
            yield
        finally:
            filler.unlink()

    def _mount(self):
        mount = ["mount", "-t", "tmpfs", "-o", "size=192m,mode=755", "tmpfs", self.disk]
        if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
            return False
        self.callback(subprocess.run, ["umount", "--lazy", self.disk], check=True)
        return True


class Replicated(Deployment):
    """Two gateways, two workers and an estimator on PostgreSQL. What is killed is replaced, as Kubernetes would."""

    replicas, gateway_role = 2, "gateway"

    def _database(self):
        self._auditing = []
        self._postgres = self.enter_context(Postgres(self.disk))
        return {"database_url": self._postgres.new_database()}

    def start_auditing(self):
        for role in ("worker", "worker", "estimator"):
            self._replace(role)

    def _replace(self, role):
        self._auditing.append(self.stack.start(role, env=KEYS, wait=False))

    def processes(self):
        return [
            psutil.Process(child.process.pid) for child in (*self.gateways.values(), *self._auditing) if child.alive
        ]

    @contextmanager
    def database_down(self):
        self._postgres.stop()
        try:
            yield
        finally:
            self._postgres.start()

    @contextmanager
    def disk_full(self):
        with super().disk_full():
            yield
        self._postgres.start()  # it stops itself if its log cannot grow


class Single(Deployment):
    """`fairmirror serve` on SQLite, which starts and replaces its own worker and estimator."""

    replicas, gateway_role = 1, "serve"

    def _database(self):
        return {}

    def start_auditing(self):
        pass

    def _replace(self, role):
        pass

    def processes(self):
        serve = psutil.Process(self.gateways[self.doors[0]].process.pid)
        return [serve, *(child for child in serve.children(recursive=True) if not is_gone(child))]

    @contextmanager
    def database_down(self):
        """SQLite has no server to stop, so a stranger holds its write lock."""
        with closing(sqlite3.connect(self.store.database.file, timeout=60)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield


def is_gone(process):
    try:
        # A zombie's other threads may still hold its ports.
        return not process.is_running() or (process.status(), process.num_threads()) == (psutil.STATUS_ZOMBIE, 1)
    except psutil.NoSuchProcess:
        return True
