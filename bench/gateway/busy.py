"""Production's p99 beside a worker that cannot keep up and an estimator that builds one report after another."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

from bench.claims import Claim, at_most
from bench.gateway.contenders import Field
from bench.gateway.fronts import ROUNDS
from bench.gateway.load import Workload, p99
from bench.report import fill
from fairmirror.v1.audit_pb2 import GetReportRequest
from tests.gateway.scripted import KEYS
from tests.stack.running import eventually

STORED_ANSWERS = 60_000


def busy():
    with Field(Workload()) as field:
        stack = field.stack()
        fill(stack.settings, STORED_ANSWERS)
        http = field.fairmirror(stack)[0].warmed()

        def milliseconds():
            return 1000 * median(p99(http.send(concurrency=1)) for _ in range(ROUNDS))

        http._replace(calls=30_000).send(concurrency=16)  # a backlog for the worker
        idle = milliseconds()
        stack.start("estimator")
        stack.start("worker", env=KEYS)
        eventually(field.upstream.shadows)
        with _reporting(stack):
            before, started = field.upstream.shadows(), time.monotonic()
            loaded = milliseconds()
            rate = (field.upstream.shadows() - before) / (time.monotonic() - started)
            waiting = stack.store.ledger.head_and_pending()[1]
    yield Claim(None, f"p99: {idle:.2f} ms with the gateway alone, {loaded:.2f} ms with the others at work")
    yield Claim(rate > 0 and waiting > 100, f"the worker made {rate:,.0f} calls a second and left {waiting:,} waiting")
    yield at_most(loaded / idle, 2, "busy over idle")


@contextmanager
def _reporting(stack):
    done = threading.Event()

    def ask():
        while not done.is_set():
            # A new period each time, so that no report comes from the cache.
            stack.audit.GetReport(GetReportRequest(format="html", since={"seconds": int(time.time()) % 10**6}))

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield
        finally:
            done.set()
        asking.result()
