"""The demo's processes: a simulated underwriter, and `fairmirror serve` in front of it."""

import json
import os
import signal
import socket
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from fairmirror.errors import UserError
from fairmirror.records import SIMULATED_MODEL, Probe
from fairmirror.settings import PREFIX
from fairmirror_cli.processes import Child, free_ports

HOST = "127.0.0.1"
START_SECONDS = 120


@dataclass(frozen=True)
class Stack:
    underwriter_port: int
    http_port: int
    grpc_port: int
    audit_port: int
    status_port: int

    def metrics(self, *names: str) -> list[Sample]:
        """The estimator's series with these names."""
        with urlopen(f"http://{HOST}:{self.status_port}/metrics", timeout=START_SECONDS) as page:
            families = text_string_to_metric_families(page.read().decode())
        return [sample for family in families for sample in family.samples if sample.name in names]

    def bias_has_begun(self) -> bool:
        with urlopen(f"http://{HOST}:{self.underwriter_port}/health", timeout=START_SECONDS) as page:
            return bool(json.load(page)["biased"])


@contextmanager
def running_stack(underwriter_flags: Sequence[str], probes: Sequence[Probe]) -> Iterator[Stack]:
    """Everything listens by the time it is entered, and is gone, store and all, once it is left."""
    # The demo must not meet the user's own database, webhook or proxy.
    for variable in list(os.environ):
        if variable.upper().startswith(PREFIX) or variable.upper().endswith("_PROXY"):
            del os.environ[variable]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinds, as Ctrl-C does
    stack = Stack(*free_ports(5))
    route = {
        "model": SIMULATED_MODEL,
        "api_base": f"http://{HOST}:{stack.underwriter_port}/v1",
        "api_key_env": "",
        "share": 1,
        "probes": probes,
        "calls_per_day": 10**7,
    }
    env = {f"{PREFIX}ROUTES": json.dumps([route]), f"{PREFIX}REFRESH_INTERVAL": "0.5"}
    ports = {name.replace("_", "-"): port for name, port in asdict(stack).items() if name != "underwriter_port"}
    with (
        tempfile.TemporaryDirectory(prefix="fairmirror-demo-") as folder,
        Path(folder, "log").open("a+") as log,
        Child("underwriter", f"--port={stack.underwriter_port}", *underwriter_flags, output=log) as underwriter,
        Child("serve", f"--data-dir={folder}", *(f"--{n}={p}" for n, p in ports.items()), env=env, output=log) as serve,
    ):
        deadline = time.monotonic() + START_SECONDS
        while not all(map(_listens, astuple(stack))):
            if not (underwriter.alive and serve.alive) or time.monotonic() > deadline:
                log.seek(0)
                raise UserError(f"the demo's services did not start. They said:\n{log.read()[-2000:]}")
            time.sleep(0.05)
        yield stack


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
