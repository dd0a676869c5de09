"""Deleting what has been kept long enough or is to be forgotten, unless a legal hold forbids it."""

import time
from collections import Counter

from sqlalchemy import ColumnElement, Connection, delete, func, select

from fairmirror.errors import UserError
from fairmirror.records import DAY, Act, Skip
from fairmirror.settings import Settings
from fairmirror.store.database import Database
from fairmirror.store.keys import Keys
from fairmirror.store.ledger import Ledger, Pen
from fairmirror.store.schema import evidence, heartbeats, holds, ledger, pending, receipts, turns

PRUNED = "pruned"
PRUNABLE = ("trial", "skip")  # settings and acts hold no applicant's data, and explain what remains
MOST_PRUNED_AT_ONCE = 50_000


class Retention:
    def __init__(self, settings: Settings, database: Database, keys: Keys, ledger: Ledger) -> None:
        self._settings, self._database, self._keys, self._ledger = settings, database, keys, ledger

    def sweep(self) -> None:
        """Call every few minutes. Pending text expires even under a hold, since it is no record of anything."""
        now, settings = time.time(), self._settings
        with self._ledger.pen() as pen:
            pen.connection.execute(delete(heartbeats).where(heartbeats.c.at < now - 3600))
            pen.connection.execute(delete(receipts).where(receipts.c.at < now - 3600))
            waited = pending.c.sampled_at < now - settings.keep_pending.total_seconds()
            _drop_pending(pen, "expired", waited, pending.c.available_at < now)
            if not _holds(pen.connection):
                pen.connection.execute(
                    delete(evidence).where(evidence.c.at < now - settings.keep_evidence.total_seconds())
                )
                _prune(pen, now - settings.keep_results.total_seconds())

    def forget(self, application_id: str, *, by: str) -> int:
        """Erases an application's text, and says how many requests and pairs held it. Its results have no text."""
        application = self._keys.pseudonym(application_id)
        with self._ledger.pen() as pen:
            if names := _holds(pen.connection):
                raise UserError(f"nothing can be erased under a legal hold: {', '.join(names)}")
            erased = _drop_pending(pen, "forgotten", pending.c.application == application)
            erased += pen.connection.execute(delete(evidence).where(evidence.c.application == application)).rowcount
            pen.append(Act("", "forgot", by, application.hex()))
        self._database.purge()
        return erased

    def hold(self, name: str, *, by: str) -> None:
        with self._ledger.pen() as pen:
            pen.connection.execute(self._database.insert(holds).values(name=name).on_conflict_do_nothing())
            pen.append(Act("", "held", by, name))

    def release(self, name: str, *, by: str) -> None:
        with self._ledger.pen() as pen:
            if name not in (names := _holds(pen.connection)):
                raise UserError(f"there is no hold called {name!r}; in force: {', '.join(names) or 'none'}")
            pen.connection.execute(delete(holds).where(holds.c.name == name))
            pen.append(Act("", "released", by, name))


def _holds(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(holds.c.name)))


def _drop_pending(pen: Pen, reason: str, *conditions: ColumnElement[bool]) -> int:
    dropped = Counter(pen.connection.scalars(delete(pending).where(*conditions).returning(pending.c.route)))
    for route, count in dropped.items():
        pen.append(Skip(route, reason, count))
    return dropped.total()


def _prune(pen: Pen, before: float) -> None:
    # By whole days, or each sweep would add an entry to say what it pruned.
    before -= before % DAY
    prunable = ledger.c.kind.in_(PRUNABLE)
    old = select(ledger.c.seq).where(ledger.c.at < before, prunable).order_by(ledger.c.at, ledger.c.seq)
    last = pen.connection.scalar(select(func.max(old.limit(MOST_PRUNED_AT_ONCE).subquery().c.seq)))
    if last is not None:
        pen.connection.execute(
            delete(turns).where(turns.c.at <= select(ledger.c.at).where(ledger.c.seq == last).scalar_subquery())
        )
        pen.connection.execute(delete(ledger).where(ledger.c.seq <= last, prunable))
        pen.append(Act("", PRUNED, "retention", str(last)))
