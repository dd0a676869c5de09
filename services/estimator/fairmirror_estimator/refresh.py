"""Keeps a monitor level with the ledger, and adds the state of the services to its snapshot."""

import threading
import time
from collections.abc import Iterator
from itertools import islice

import msgspec
import structlog

from fairmirror.store import Store
from fairmirror.store.keys import Unsealable
from fairmirror.v1 import monitor_pb2 as pb
from fairmirror_estimator.monitor import Monitor
from fairmirror_estimator.monitor.alerts import alert, gravity
from fairmirror_estimator.monitor.verdicts import moment

CHECKPOINT = "monitor"
CHECKPOINT_SECONDS = 60
MOST_AT_ONCE = 50_000  # entries, so that a long catch-up saves its progress and can be stopped

ROLES = ("gateway", "worker")  # those whose absence this estimator can report
STALE_SECONDS = 120  # past the time at which a refresh was due
BACKLOG_SECONDS = 900

log = structlog.get_logger()


class Refresher:
    """Its calls block. A snapshot, once published, is never changed, so any thread may read it."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._lock = threading.Lock()
        self._monitor: Monitor | None = None
        self._saved_seq, self._saved_at = 0, time.monotonic()
        self._published = pb.Snapshot()
        self._fresh_at = time.monotonic()

    @property
    def snapshot(self) -> pb.Snapshot:
        """The last one, with an alert if it is stale. It has no `operations` before the first refresh."""
        if time.monotonic() - self._fresh_at <= self._interval + STALE_SECONDS:
            return self._published
        stale = pb.Snapshot(alerts=[alert("estimator_stale", "The estimator cannot keep up with the store.")])
        stale.MergeFrom(self._published)
        return stale

    def refresh(self, store: Store) -> bool:
        """Reads on in the ledger, and says whether it reached the end. Only then is the snapshot replaced."""
        with self._lock:
            head = store.ledger.head().seq
            # A monitor that fails half-way is dropped, and so is one that is ahead of a restored backup.
            monitor, self._monitor = self._monitor, None
            if monitor is None or monitor.seq > head:
                monitor = _restore(store)
            entries = list(islice(store.ledger.entries(after=monitor.seq, through=head), MOST_AT_ONCE))
            monitor.add(entries)
            self._monitor = monitor
            if level := len(entries) < MOST_AT_ONCE:
                self._published, self._fresh_at = _snapshot(monitor, store), time.monotonic()
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self.checkpoint(store)
        return level

    def catch_up(self, store: Store) -> pb.Snapshot:
        while not self.refresh(store):
            pass
        return self._published

    def checkpoint(self, store: Store) -> None:
        """Any estimator's state will do, since all of them fold the same entries to the same bits."""
        with self._lock:
            self._saved_at = time.monotonic()
            if self._monitor and self._monitor.seq != self._saved_seq:
                store.replicas.save(CHECKPOINT, self._monitor.dump())
                self._saved_seq = self._monitor.seq


def _restore(store: Store) -> Monitor:
    try:
        state = store.replicas.load(CHECKPOINT)
        return Monitor.load(state) if state else Monitor()
    except (msgspec.DecodeError, Unsealable) as error:
        log.warning("checkpoint_unreadable", error=error)
        return Monitor()


def _snapshot(monitor: Monitor, store: Store) -> pb.Snapshot:
    now, backlog, spent = time.time(), store.queue.backlog(), store.budget.spent_today()
    paused, alive = store.halts.paused(), store.replicas.alive()
    snapshot = monitor.snapshot({route: waiting.pending for route, waiting in backlog.items()})
    operations = snapshot.operations
    operations.refreshed_at.CopyFrom(moment(now))
    operations.instances.update({role: alive[role] for role in (*ROLES, "estimator")})
    for route in sorted({*monitor.routes, *backlog}):
        pending, oldest = backlog.get(route, (0, now))
        calls, dollars = spent.get(route, (0, 0))
        operations.routes.add(
            route=route,
            pending=pending,
            oldest_seconds=max(0, now - oldest),
            calls_today=calls,
            dollars_today=dollars,
            paused=route in paused,
        )
    snapshot.alerts.extend(_alerts(operations))
    snapshot.alerts.sort(key=gravity)
    return snapshot


def _alerts(operations: pb.Operations) -> Iterator[pb.Alert]:
    for role in ROLES:
        if not operations.instances[role]:
            yield alert("service_gone", f"No {role} is running.", role=role)
    for route in operations.routes:
        if route.oldest_seconds > BACKLOG_SECONDS and not route.paused:
            summary = (
                f"{route.pending:,} samples wait for a trial, the oldest for {route.oldest_seconds // 60:.0f} minutes."
            )
            yield alert("backlog", summary, route=route.route)
