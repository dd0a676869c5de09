"""The worker: turns samples into trials. It is a process apart, so that shadows never slow a production call."""

import asyncio
import gc
import time
from contextlib import suppress

import structlog

from fairmirror.settings import Settings
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.replicas import HEARTBEAT_SECONDS
from fairmirror_gateway.worker.lane import Lane

POLL_SECONDS = 0.2
GRACE_SECONDS = 10

log = structlog.get_logger()


class Worker:
    """Works the routes in the settings. Making one checks their keys and prices, and calls nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._hungry = asyncio.Event()
        self._lanes = [Lane(route, self._hungry) for route in settings.routes]
        self._last_beat = 0.0
        self._is_guest = False
        self._store: Store | None = None

    async def run(self, stop: asyncio.Event, *, until_done: bool = False) -> None:
        """Works until told to stop, or with `until_done` until nothing is pending on its routes.

        On stopping, calls in flight get GRACE_SECONDS, and unfinished trials go back with the answers they have.
        """
        self._is_guest, healthy = until_done, True
        while not stop.is_set():
            try:
                if await self._turn(taking=True):
                    await asyncio.sleep(0)
                    continue
                if until_done and await self._is_done():
                    break
                healthy = True
            except StoreUnavailable as error:
                if healthy:
                    log.error("store_unavailable", error=str(error))
                healthy = False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hungry.wait(), POLL_SECONDS)
            self._hungry.clear()
        await self._wind_down()

    async def _turn(self, *, taking: bool) -> bool:
        store = self._store = self._store or await asyncio.to_thread(self._open_store)
        if time.monotonic() - self._last_beat > HEARTBEAT_SECONDS:
            await asyncio.to_thread(self._beat, store, [claim for lane in self._lanes for claim in lane.held])
        routes = [lane.route.name for lane in self._lanes]
        halted, claimable = await asyncio.to_thread(lambda: (store.halts.halted(), store.queue.claimable(routes)))
        found = False
        for lane in self._lanes:
            lane.halted = not taking or lane.route.name in halted
            await lane.hand_in(store)
            found |= await lane.take_on(store, lane.route.name in claimable)
        return found

    def _open_store(self) -> Store:
        store = Store(self._settings)
        # A passing job must not change what the running services watch.
        overrule = not (self._is_guest and store.replicas.alive())
        store.ledger.declare((route.policy for route in self._settings.routes), overrule=overrule)
        return store

    def _beat(self, store: Store, claims: list[int]) -> None:
        store.queue.renew(store.replicas.instance, claims)
        store.replicas.beat("worker")
        self._last_beat = time.monotonic()

    async def _is_done(self) -> bool:
        if self._store is None or any(lane.held for lane in self._lanes):
            return False
        backlog = await asyncio.to_thread(self._store.queue.backlog)
        return not any(lane.route.name in backlog for lane in self._lanes)

    async def _wind_down(self) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        for lane in self._lanes:
            lane.halted = True
        while any(lane.held for lane in self._lanes) and time.monotonic() < deadline + GRACE_SECONDS:
            await asyncio.sleep(0.05)
            if time.monotonic() > deadline:
                for lane in self._lanes:
                    for task in lane.tasks.values():
                        task.cancel()
            with suppress(StoreUnavailable):
                await self._turn(taking=False)
        for lane in self._lanes:
            await lane.caller.close()
        if self._store:
            with self._store, suppress(StoreUnavailable):
                await asyncio.to_thread(self._store.replicas.leave)


async def run(settings: Settings, stop: asyncio.Event) -> None:
    worker = Worker(settings)
    gc.freeze()
    log.info("worker_ready", routes=[route.name for route in settings.routes])
    await worker.run(stop)
