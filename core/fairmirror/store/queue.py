"""The queue of samples that wait for their trials. Workers lease them, and only the holder of a lease can end one."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress
from typing import NamedTuple

import msgspec
from sqlalchemy import Executable, bindparam, case, delete, exists, func, insert, select, update

from fairmirror.records import POOLED_VERSION, FlippedPair, Sample, Skip, Trial
from fairmirror.routes import Route
from fairmirror.store.database import Database
from fairmirror.store.evidence import Evidence
from fairmirror.store.halts import PAUSED
from fairmirror.store.keys import Keys, Unsealable
from fairmirror.store.ledger import Ledger, Pen
from fairmirror.store.schema import pending, receipts, turns
from fairmirror.store.turns import take_turns, turns_taken

LEASE_SECONDS = 20

_INSERT = insert(pending)
_OWNED = (pending.c.id.in_(bindparam("ids", expanding=True)), pending.c.owner == bindparam("worker"))
_AMEND = update(pending).where(*_OWNED)
_END = delete(pending).where(*_OWNED).returning(pending.c.id)
_FREE = (
    select(pending.c.id)
    .where(pending.c.route == bindparam("name"), pending.c.available_at <= bindparam("now"))
    .order_by(pending.c.id)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    update(pending)
    .where(pending.c.id.in_(bindparam("ids", expanding=True)))
    # A row that still has an owner outlived its worker, and may be what killed it.
    .values(faults=pending.c.faults + case((pending.c.owner.is_(None), 0), else_=1))
    .returning(pending.c.id, pending.c.application, pending.c.faults, pending.c.sealed, pending.c.sealed_progress)
)


@cache
def _any_free(*routes: str) -> Executable:
    free = pending.c.available_at <= bindparam("now")
    return select(*(exists().where(pending.c.route == route, free) for route in routes))


@dataclass
class Claim:
    id: int
    sample: Sample | None  # None where the stored value is damaged
    faults: int
    progress: bytes  # what an earlier holder left with `release`
    delay: float = 0  # how long to leave it alone after its release
    versions_seen: set[str] = field(default_factory=set)  # those in which the application has had its turn


class Ending(NamedTuple):
    claim: int
    record: Trial | Skip
    flipped: Sequence[FlippedPair] = ()


class Backlog(NamedTuple):
    pending: int
    oldest: float  # when the longest-waiting request was sampled


class Queue:
    def __init__(self, database: Database, keys: Keys, ledger: Ledger, evidence: Evidence) -> None:
        self._database, self._keys, self._ledger, self._evidence = database, keys, ledger, evidence
        self._sign_for = database.insert(receipts).on_conflict_do_nothing().returning(receipts.c.id)

    def put(self, samples: Sequence[Sample], skips: Iterable[Skip] = (), receipt: bytes = b"") -> None:
        """Stores all or nothing. A paused route's samples are counted, and their text is not kept.

        A connection can break after the commit and before its confirmation: a unique `receipt` makes a retry safe.
        """
        now = time.time()
        with self._database.write() as connection:
            if receipt and not connection.scalar(self._sign_for, {"id": receipt, "at": now}):
                return
            paused = set(connection.scalars(PAUSED))
            rows = [
                {
                    "route": sample.route,
                    "application": sample.application,
                    "sampled_at": now,
                    "available_at": 0,
                    "faults": 0,
                    "sealed": self._keys.seal(msgspec.msgpack.encode(sample), "sample"),
                }
                for sample in samples
                if sample.route not in paused
            ]
            if rows:
                connection.execute(_INSERT, rows)
            held = Counter(sample.route for sample in samples if sample.route in paused)
            if records := [*skips, *(Skip(route, "paused", count) for route, count in held.items())]:
                with Pen(connection, self._keys) as pen:
                    for record in records:
                        pen.append(record)

    def claim(self, route: str, worker: str, most: int) -> list[Claim]:
        now = time.time()
        with self._database.write() as connection:
            ids = connection.scalars(_FREE, {"name": route, "now": now, "most": most}).all()
            if not ids:
                return []
            rows = connection.execute(_CLAIM, {"ids": ids, "owner": worker, "available_at": now + LEASE_SECONDS}).all()
            seen: dict[bytes, set[str]] = {row.application: set() for row in rows}
            for application, version in turns_taken(connection, route, [*seen]):
                seen[application].add(version)
        claims = []
        for number, application, faults, sealed, progress in sorted(rows):
            try:
                sample = msgspec.msgpack.decode(self._keys.open(sealed, "sample"), type=Sample)
                progress = self._keys.open(progress, "progress") if progress else b""
                claims.append(Claim(number, sample, faults, progress, versions_seen=seen[application]))
            except Unsealable:
                claims.append(Claim(number, None, faults, b""))
        return claims

    def renew(self, worker: str, claims: Collection[int]) -> None:
        with self._database.write() as connection:
            renewal = {"ids": [*claims], "worker": worker, "available_at": time.time() + LEASE_SECONDS}
            connection.execute(_AMEND, renewal)

    def release(self, worker: str, claims: Iterable[Claim]) -> None:
        """Gives trials back with their progress and faults, so that no answer is paid for twice."""
        with self._database.write() as connection:
            for claim in claims:
                state = {
                    "owner": None,
                    "available_at": time.time() + claim.delay,
                    "faults": claim.faults,
                    "sealed_progress": self._keys.seal(claim.progress, "progress") if claim.progress else None,
                }
                connection.execute(_AMEND, {"ids": [claim.id], "worker": worker, **state})

    def end(self, worker: str, route: Route, endings: Sequence[Ending]) -> None:
        """Swaps each sample's text for its record in one transaction. Doing so twice is harmless."""
        with self._ledger.pen() as pen:
            owned = set(pen.connection.scalars(_END, {"ids": [ending.claim for ending in endings], "worker": worker}))
            endings = [ending for ending in endings if ending.claim in owned]
            records = take_turns(pen, route, [ending.record for ending in endings])
            flipped = []
            for ending, record in zip(endings, records, strict=True):
                seq = pen.append(record)
                if isinstance(record, Trial):
                    flipped += [(seq, record, pair) for pair in ending.flipped]
            self._evidence.keep(pen, flipped)

    def backlog(self) -> dict[str, Backlog]:
        """By route; a route with nothing pending is left out."""
        query = select(pending.c.route, func.count(), func.min(pending.c.sampled_at)).group_by(pending.c.route)
        with self._database.read() as connection:
            return {route: Backlog(count, oldest) for route, count, oldest in connection.execute(query)}

    def claimable(self, routes: Sequence[str]) -> set[str]:
        """The routes on which a claim is worth its write lock."""
        with self._database.read() as connection:
            free = connection.execute(_any_free(*routes), {"now": time.time()}).one()
        return set(compress(routes, free))

    def known(self, route: str, label: str = "") -> set[bytes]:
        """The applications that are pending on a route, or have had a trial there under this label, if one is given."""
        waiting, done = (select(table.c.application).where(table.c.route == route) for table in (pending, turns))
        if label:
            done = done.where(
                turns.c.version.endswith(f"@{label}", autoescape=True) | (turns.c.version == POOLED_VERSION)
            )
        with self._database.read() as connection:
            return set(connection.scalars(waiting.union(done)))
