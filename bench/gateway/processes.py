"""Starting other programs, and reading what a process has used."""

import subprocess
from contextlib import contextmanager

import psutil

from tests.stack.running import eventually, is_listening


@contextmanager
def listening(command, port, log_file, env=None):
    """Runs a server while the `with` lasts. `port` gives its port, once that is known."""
    with log_file.open("wb") as log:
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT, cwd=log_file.parent, env=env)
    try:
        eventually(lambda: process.poll() is not None or (port() and is_listening(port())), 180)
        assert process.poll() is None, log_file.read_text()
        yield process
    finally:
        process.terminate()
        process.wait()


def cpu_seconds(process):
    """User and system time of all its threads and children."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def megabytes(process):
    """All that is resident, and the part of it that is not files, which processes on one machine share."""
    uses = [each.memory_info() for each in (process, *process.children(recursive=True))]
    return sum(use.rss for use in uses) / 2**20, sum(use.rss - use.shared for use in uses) / 2**20
