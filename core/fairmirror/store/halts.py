"""Why a route makes no shadow calls for now: someone paused it, or its provider is rate-limiting."""

import time

from sqlalchemy import bindparam, or_, select

from fairmirror.records import Act
from fairmirror.store.database import Database
from fairmirror.store.ledger import Ledger
from fairmirror.store.schema import halts

PAUSED = select(halts.c.route).where(halts.c.paused)
_HALTED = select(halts.c.route).where(or_(halts.c.paused, halts.c.backoff_until > bindparam("now")))


class Halts:
    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database, self._ledger = database, ledger

    def set_paused(self, route: str, paused: bool, *, by: str, note: str = "") -> None:
        row = self._database.insert(halts).values(route=route, paused=paused, backoff_until=0)
        with self._ledger.pen() as pen:
            pen.connection.execute(row.on_conflict_do_update(index_elements=["route"], set_={"paused": paused}))
            pen.append(Act(route, "paused" if paused else "resumed", by, note))

    def back_off(self, route: str, until: float) -> None:
        row = self._database.insert(halts).values(route=route, paused=False, backoff_until=until)
        extend = row.on_conflict_do_update(
            index_elements=["route"], set_={"backoff_until": until}, where=halts.c.backoff_until < until
        )
        with self._database.write() as connection:
            connection.execute(extend)

    def paused(self) -> set[str]:
        with self._database.read() as connection:
            return set(connection.scalars(PAUSED))

    def halted(self) -> set[str]:
        """The routes that are paused or backing off."""
        with self._database.read() as connection:
            return set(connection.scalars(_HALTED, {"now": time.time()}))
