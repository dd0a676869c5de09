"""This process and its children, which end when it does, however it ends."""

import gc
import getpass
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import IO, Any, Self

LIFELINE = "_FAIRMIRROR_LIFELINE"


class Child:
    """Runs `fairmirror` with these arguments. As a context manager, it stops the child on the way out."""

    def __init__(self, *arguments: object, env: Mapping[str, str] = {}, output: IO[Any] | int | None = None) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fairmirror_cli", *map(str, arguments)],
            # Nothing is written to this pipe: the child learns of its parent's death when it closes.
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env={**os.environ, **env, LIFELINE: "1"},
            process_group=0,  # Ctrl-C goes to the parent alone, which stops its children in order
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def stop(self, patience: float = 30) -> None:
        self.process.terminate()
        try:
            self.process.wait(patience)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        if self.process.stdin:
            self.process.stdin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def tune_process() -> None:
    """Call before NumPy is imported."""
    gc.set_threshold(10_000)  # records die by reference count, so most collections find nothing
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on narrow matrices, more threads only spin


def follow_parent() -> None:
    """In a Child, turns the parent's death into SIGTERM."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.pop(LIFELINE, None):
        threading.Thread(target=watch, name="lifeline", daemon=True).start()


def local_user() -> str:
    """Who is at work, for the ledger. A container's user may have no name."""
    try:
        return f"local:{getpass.getuser()}"
    except (KeyError, OSError):
        return f"local:{os.getuid()}"


def free_ports(count: int) -> list[int]:
    """Each is left in TIME_WAIT: for a minute the system gives it to no one else, yet a server may listen on it."""
    ports = []
    for _ in range(count):
        with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
            server.accept()[0].close()
            ports.append(server.getsockname()[1])
    return ports
