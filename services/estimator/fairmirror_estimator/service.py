"""The estimator: follows the ledger, and serves metrics, the status page and the Audit service."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

import structlog
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest

from fairmirror.access import Gate
from fairmirror.errors import UserError
from fairmirror.listeners import GrpcListener, HttpListener
from fairmirror.settings import Settings
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.replicas import HEARTBEAT_SECONDS
from fairmirror.v1.audit_pb2_grpc import add_AuditServiceServicer_to_server
from fairmirror_estimator.audit.rpc import SERVICE, Audit
from fairmirror_estimator.metrics import SnapshotCollector
from fairmirror_estimator.notices import Channel, post, write_log
from fairmirror_estimator.refresh import Refresher
from fairmirror_estimator.report.status import status_page

SWEEP_SECONDS = 300
DRAIN_SECONDS = 5

log = structlog.get_logger()


async def run(settings: Settings, stop: asyncio.Event) -> None:
    """Serves until `stop` is set. It listens, and says that it is stale, even while the database is down."""
    gate, channels = Gate(settings, "auditor_keys"), _channels(settings)
    refresher = Refresher(settings.refresh_interval)
    audit = Audit(gate, refresher)
    http = HttpListener(settings, settings.status_port, Pages(gate, refresher).handle)
    rpc = GrpcListener(settings, settings.audit_port, SERVICE)
    add_AuditServiceServicer_to_server(audit, rpc.server)
    gc.freeze()
    async with AsyncExitStack() as stack:
        store = await _open(settings, audit)
        for listener in (http, rpc):
            await listener.start()
            stack.push_async_callback(listener.drain, DRAIN_SECONDS)
        log.info("listening", status_port=settings.status_port, audit_port=settings.audit_port)
        while store is None and not await _stopped(stop, HEARTBEAT_SECONDS):
            store = await _open(settings, audit)
        if store:
            with store:
                await _work(store, refresher, channels, stop)
                await stack.aclose()


class Pages:
    def __init__(self, gate: Gate, refresher: Refresher) -> None:
        self._gate, self._refresher = gate, refresher
        self._drawing = asyncio.Lock()
        self._registry = CollectorRegistry()
        self._registry.register(SnapshotCollector(lambda: refresher.snapshot))
        ProcessCollector(registry=self._registry)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/healthz":
            return web.Response(text="ok\n")
        if self._gate.admit(request.headers.get("Authorization")) is None:
            challenge = {"WWW-Authenticate": 'Basic realm="fairmirror"'}
            return web.Response(status=401, text="Give an auditor key as the password.\n", headers=challenge)
        if request.path not in ("/", "/metrics"):
            return web.Response(status=404, text="There are /, /metrics and /healthz.\n")
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, headers={"Allow": "GET, HEAD"})
        if request.path == "/metrics":
            body = await asyncio.to_thread(generate_latest, self._registry)
            return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
        # One at a time, or a wall of browsers would take the threads that refreshing needs.
        async with self._drawing:
            page = await asyncio.to_thread(status_page, self._refresher.snapshot)
        return web.Response(text=page, content_type="text/html", headers={"Cache-Control": "no-store"})


def _channels(settings: Settings) -> list[Channel]:
    channels = [Channel("log", write_log)]
    if url := settings.webhook():
        channels.append(Channel("webhook", partial(post, url)))
    return channels


async def _open(settings: Settings, audit: Audit) -> Store | None:
    try:
        store = await asyncio.to_thread(Store, settings)
    except StoreUnavailable as error:
        log.warning("store_unavailable", reason=str(error))
        return None
    audit.attach(store)
    return store


async def _work(store: Store, refresher: Refresher, channels: list[Channel], stop: asyncio.Event) -> None:
    async def refresh() -> None:
        while not stop.is_set() and not await asyncio.to_thread(refresher.refresh, store):
            pass

    async def tell(channel: Channel) -> None:
        await channel.tell(store, refresher.snapshot)

    def sweep() -> None:
        if store.replicas.lead("sweep", 2 * SWEEP_SECONDS):
            store.retention.sweep()

    def leave() -> None:
        refresher.checkpoint(store)
        store.replicas.leave()

    interval = store.settings.refresh_interval
    await asyncio.gather(
        _every(HEARTBEAT_SECONDS, "heartbeat", partial(asyncio.to_thread, store.replicas.beat, "estimator"), stop),
        _every(interval, "refresh", refresh, stop),
        _every(SWEEP_SECONDS, "sweep", partial(asyncio.to_thread, sweep), stop),
        *(_every(min(interval, HEARTBEAT_SECONDS), "notice", partial(tell, each), stop) for each in channels),
    )
    with suppress(StoreUnavailable):
        await asyncio.to_thread(leave)


async def _every(seconds: float, name: str, job: Callable[[], Awaitable[None]], stop: asyncio.Event) -> None:
    """No failure ends a job: the estimator that stays up can at least say that it is stale."""
    while True:
        try:
            await job()
        except UserError as error:
            log.warning(f"{name}_failed", reason=str(error))
        except Exception as error:
            log.error(f"{name}_failed", error=error)
        if await _stopped(stop, seconds):
            return


async def _stopped(stop: asyncio.Event, within: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(stop.wait(), within)
    return stop.is_set()
