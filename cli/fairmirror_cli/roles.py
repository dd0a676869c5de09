"""Running a service as this process, or all three together."""

import asyncio
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import structlog
import uvloop

from fairmirror.access import Gate
from fairmirror.errors import UserError
from fairmirror.listeners import bind
from fairmirror.logs import configure_logs
from fairmirror.settings import Settings
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.database import Database
from fairmirror_cli.processes import Child

if TYPE_CHECKING:
    from fairmirror_gateway.worker import Worker

MODULES = {
    "gateway": "fairmirror_gateway.service",
    "worker": "fairmirror_gateway.worker",
    "estimator": "fairmirror_estimator.service",
}
STEADY_SECONDS = 5

log = structlog.get_logger()


def until_signalled(work: Callable[[asyncio.Event], Awaitable[None]]) -> bool:
    """Runs `work` with an event that SIGTERM or Ctrl-C sets, and says whether either came."""
    stop = asyncio.Event()

    async def main() -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await work(stop)

    uvloop.run(main())
    return stop.is_set()


def work_off(worker: "Worker", carry_on: Callable[[], bool]) -> bool:
    """Empties the queue, asking `carry_on` now and then. Says whether it got to the end, which Ctrl-C prevents."""

    async def work(stop: asyncio.Event) -> None:
        working = asyncio.create_task(worker.run(stop, until_done=True))
        while not working.done():
            await asyncio.wait([working], timeout=0.25)
            if not carry_on():
                stop.set()
        await working

    return not until_signalled(work)


def run_role(role: str, settings: Settings, flags: Sequence[str]) -> None:
    if role == "migrate":
        Store(settings).database.close()
        return
    if role != "estimator":
        settings.require_routes()
    if role in ("gateway", "serve"):
        _migrate_apart(settings, flags)
    configure_logs("gateway" if role == "serve" else role, settings.log_level)
    with suppress(ValueError, OSError):  # each call in flight holds two sockets
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 1 << 20), most))
    if role in ("worker", "estimator"):
        _yield_to_production()
    work = partial(_serve, settings, flags) if role == "serve" else partial(import_module(MODULES[role]).run, settings)
    try:
        until_signalled(work)
    except UserError:
        raise
    except Exception as error:
        log.critical("crashed", error=error)  # a traceback could quote an applicant
        raise SystemExit(1) from None


def _yield_to_production() -> None:
    """On a machine that it shares with a gateway, this process is the one to wait."""
    os.nice(10)
    # Niceness alone still lets it hold a core for a whole time slice, so one core is left free.
    if sys.platform == "linux" and len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, cores - {min(cores)})


def _migrate_apart(settings: Settings, flags: Sequence[str]) -> None:
    """Alembic would cost a gateway a tenth of its memory for life. Any fault shows again when it opens the store."""
    with closing(Database(settings)) as database, suppress(StoreUnavailable):
        if not database.is_up_to_date():
            with Child("migrate", *flags, output=subprocess.DEVNULL) as child:
                child.process.wait()


async def _serve(settings: Settings, flags: Sequence[str], stop: asyncio.Event) -> None:
    from fairmirror_gateway import service
    from fairmirror_gateway.providers.endpoints import shadow_upstreams

    # Later a child's failure must not stop production, so what can be checked is checked now.
    Gate(settings, "auditor_keys")
    settings.webhook()
    for route in settings.routes:
        shadow_upstreams(route)
    ports = [settings.http_port, settings.grpc_port, settings.audit_port, settings.status_port]
    if len(set(ports)) < len(ports):
        raise UserError("http_port, grpc_port, audit_port and status_port must all differ")
    for port in ports:
        bind(settings.host, port).close()

    keepers = [asyncio.create_task(_keep_alive(role, flags)) for role in ("worker", "estimator")]
    try:
        await service.run(settings, stop)
    finally:
        for keeper in keepers:
            keeper.cancel()
        await asyncio.wait(keepers)


async def _keep_alive(role: str, flags: Sequence[str]) -> None:
    quick_deaths = 0
    while True:
        child, born = Child(role, *flags), time.monotonic()
        try:
            while child.alive:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        finally:
            await asyncio.to_thread(child.stop)
        log.error("restarting", child=role, status=child.process.returncode)
        quick_deaths = quick_deaths + 1 if time.monotonic() - born < STEADY_SECONDS else 0
        await asyncio.sleep(min(quick_deaths, 10))
