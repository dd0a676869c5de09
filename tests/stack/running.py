"""The real processes on free loopback ports, and real servers for them to call."""

import asyncio
import inspect
import json
import socket
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import grpc
import httpx
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from fairmirror.records import Skip, Trial
from fairmirror.settings import load_settings
from fairmirror.store import Store
from fairmirror.v1.audit_pb2_grpc import AuditServiceStub
from fairmirror.v1.gateway_pb2_grpc import GatewayServiceStub
from fairmirror_cli.processes import Child, free_ports

PORTS = ("http_port", "grpc_port", "audit_port", "status_port")
PORTS_OF = {"serve": PORTS, "gateway": PORTS[:2], "worker": (), "estimator": PORTS[2:]}


def eventually(look, seconds=90):
    """Waits for `look` to give something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {seconds} seconds"
        time.sleep(0.05)
    return seen


async def until(look):
    """`eventually`, for a test whose own event loop must go on. `look` may be a coroutine function."""
    async with asyncio.timeout(90):
        while not (seen := await look() if inspect.iscoroutinefunction(look) else look()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return seen


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(app):
    """Serves an aiohttp application from a thread, and gives its base URL. It sees its callers hang up."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def start():
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
        return runner

    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def tally(store):
    """How many sampled requests ended as `finished`, and how many under each reason."""
    counts = Counter()
    for _, _, record in store.ledger.entries():
        if isinstance(record, Trial | Skip):
            counts.update({record.reason: record.count} if isinstance(record, Skip) else ["finished"])
    return counts


def metric(text, name, **labels):
    """The sum of a metric's series that have these labels."""
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


class Stack(ExitStack):
    """`with Stack(tmp_path, [{"model": "m", "api_base": url, "share": 1}]) as stack: stack.start("serve")`"""

    def __init__(self, folder, routes, **settings):
        super().__init__()
        self.folder = Path(folder)
        self.log_file = self.folder / "services.log"
        defaults = {"data_dir": str(self.folder / "data"), "refresh_interval": 0.2}
        self.given = {"routes": routes, **dict(zip(PORTS, free_ports(4), strict=True)), **defaults, **settings}
        self.settings = load_settings(**self.given)
        self.url = f"http://127.0.0.1:{self.settings.http_port}"
        self.status_url = f"http://127.0.0.1:{self.settings.status_port}"
        self.http = self.enter_context(httpx.Client(base_url=self.url, timeout=60, trust_env=False))

    def env(self, **overrides):
        """The settings as variables, for any command that is to meet this stack."""
        return {
            f"FAIRMIRROR_{name.upper()}": json.dumps(value) if isinstance(value, list | bool) else str(value)
            for name, value in (self.given | overrides).items()
        }

    def start(self, role="serve", *, wait=True, env=None, **overrides):
        with self.log_file.open("ab") as log:
            child = self.enter_context(Child(role, env=self.env(**overrides) | (env or {}), output=log))
        ports = [(self.given | overrides)[name] for name in PORTS_OF[role] if wait]
        eventually(lambda: not child.alive or all(map(is_listening, ports)))
        assert child.alive or not wait, self.logs()
        return child

    def logs(self):
        return self.log_file.read_text()

    @cached_property
    def store(self):
        return self.enter_context(Store(self.settings))

    @cached_property
    def gateway(self):
        return GatewayServiceStub(self.enter_context(grpc.insecure_channel(f"127.0.0.1:{self.settings.grpc_port}")))

    @cached_property
    def audit(self):
        return AuditServiceStub(self.enter_context(grpc.insecure_channel(f"127.0.0.1:{self.settings.audit_port}")))

    def chat(self, prompt, headers=None, **parameters):
        body = {"model": self.settings.routes[0].name, "messages": [{"role": "user", "content": prompt}], **parameters}
        return self.http.post("/v1/chat/completions", json=body, headers=headers)

    def settled(self, sampled, seconds=90):
        """Waits until this many sampled requests have ended, and says how."""
        return eventually(lambda: (counts := tally(self.store)).total() >= sampled and counts, seconds)
