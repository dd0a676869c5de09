"""Carries samples to the store in batches, on a thread of its own. Adding never waits and never fails."""

import os
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import structlog
from msgspec.structs import replace

from fairmirror.errors import UserError
from fairmirror.records import Sample, Skip
from fairmirror.settings import Settings
from fairmirror.store import Store, StoreUnavailable
from fairmirror.store.replicas import HEARTBEAT_SECONDS
from fairmirror_gateway import metrics

FLUSH_SECONDS = 0.035
RETRY_SECONDS = 0.5
LAST_TRY_SECONDS = 10
MAX_BATCH_BYTES = 32 << 20
PRODUCTION_BACKOFF_SECONDS = 5

log = structlog.get_logger()


@dataclass
class Batch:
    samples: list[Sample] = field(default_factory=list)  # each with its application's identity, not yet hashed
    size: int = 0
    skips: Counter[tuple[str, str]] = field(default_factory=Counter)
    rate_limited: set[str] = field(default_factory=set)
    receipt: bytes = field(default_factory=lambda: os.urandom(16))


class Outbox:
    """At most two batches exist: one filling, and one that is tried until the store takes it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._filling, self._sending = Batch(), Batch()
        self._pending = 0
        self._last_beat = 0.0
        self._closing = threading.Event()
        self._store: Store | None = None
        # A wrong key or an unwritable folder stops the start; a database that is down does not.
        with suppress(StoreUnavailable):
            self._store = Store(settings)
        metrics.UNSTORED.set_function(self._unstored)
        self._thread = threading.Thread(target=self._keep_flushing, name="outbox", daemon=True)
        self._thread.start()

    def add(self, sample: Sample) -> None:
        with self._lock:
            batch = self._filling
            if batch.size < MAX_BATCH_BYTES and self._pending < self._settings.max_pending:
                batch.samples.append(sample)
                batch.size += len(sample.request) + len(sample.response) + len(sample.application)
                self._pending += 1
                return
        self.skip(sample.route, "queue_full")

    def skip(self, route: str, reason: str) -> None:
        metrics.DROPPED.labels(route, reason).inc()
        with self._lock:
            self._filling.skips[route, reason] += 1

    def report_rate_limit(self, route: str) -> None:
        """Production was refused for want of quota, so shadows must stand back."""
        with self._lock:
            self._filling.rate_limited.add(route)

    def close(self) -> None:
        """Stores what is left, if the store can be reached in time."""
        self._closing.set()
        self._thread.join(LAST_TRY_SECONDS)
        if lost := self._unstored():
            log.error("samples_lost", count=lost)

    def _unstored(self) -> int:
        return len(self._filling.samples) + len(self._sending.samples)

    def _keep_flushing(self) -> None:
        healthy = True
        while True:
            closing = self._closing.wait(FLUSH_SECONDS)
            try:
                store = self._store = self._store or Store(self._settings)
                self._flush(store)
                if closing:
                    self._flush(store)
                    store.replicas.leave()
                    return
                self._beat(store)
            except Exception as error:
                if healthy:
                    log.error("store_unavailable", error=str(error) if isinstance(error, UserError) else error)
                healthy = False
                if closing and not self._unstored():
                    return
                time.sleep(RETRY_SECONDS)
            else:
                healthy = True
            metrics.STORE_UP.set(healthy)

    def _flush(self, store: Store) -> None:
        if _is_empty(self._sending):
            with self._lock:
                self._filling, self._sending = self._sending, self._filling
        if _is_empty(batch := self._sending):
            return
        for route in batch.rate_limited:
            store.halts.back_off(route, time.time() + PRODUCTION_BACKOFF_SECONDS)
        samples = [replace(sample, application=store.keys.pseudonym(sample.application)) for sample in batch.samples]
        store.queue.put(samples, [Skip(*place, count) for place, count in batch.skips.items()], batch.receipt)
        self._sending = Batch()

    def _beat(self, store: Store) -> None:
        if time.monotonic() - self._last_beat > HEARTBEAT_SECONDS:
            store.replicas.beat("gateway")
            self._pending = store.ledger.head_and_pending()[1] + len(self._filling.samples)
            self._last_beat = time.monotonic()


def _is_empty(batch: Batch) -> bool:
    return not (batch.samples or batch.skips or batch.rate_limited)
