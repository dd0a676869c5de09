"""Each route's spending on shadow calls in a UTC day, shared by all workers."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from fairmirror.records import DAY
from fairmirror.routes import Route
from fairmirror.store.database import Database
from fairmirror.store.schema import spend

_ACCOUNT = (spend.c.day == bindparam("on"), spend.c.route == bindparam("name"))
_LOCK = select(spend.c.calls, spend.c.dollars).where(*_ACCOUNT).with_for_update()
_ADD = (
    update(spend)
    .where(*_ACCOUNT)
    .values(calls=spend.c.calls + bindparam("more_calls"), dollars=spend.c.dollars + bindparam("more_dollars"))
)


class Cost(NamedTuple):
    calls: int = 0
    dollars: float = 0

    def plus(self, other: "Cost", times: int = 1) -> "Cost":
        return Cost(self.calls + times * other.calls, self.dollars + times * other.dollars)


def today() -> int:
    return int(time.time() // DAY)


class Budget:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._open_account = database.insert(spend).values(calls=0, dollars=0).on_conflict_do_nothing()

    def reserve(self, route: Route, day: int, costs: Sequence[Cost]) -> list[bool]:
        """Charges each cost that still fits under the route's caps, whole, and says which did."""
        with self._database.write() as connection:
            connection.execute(self._open_account, {"day": day, "route": route.name})
            before = total = Cost(*connection.execute(_LOCK, {"on": day, "name": route.name}).one())
            granted = []
            for cost in costs:
                granted.append(fits(route, total.plus(cost)))
                total = total.plus(cost, granted[-1])
            _add(connection, route.name, day, total.plus(before, -1))
        return granted

    def settle(self, route: str, corrections: Mapping[int, Cost]) -> None:
        """Adds, by day, what was really spent less what was reserved."""
        with self._database.write() as connection:
            for day, cost in sorted(corrections.items()):
                _add(connection, route, day, cost)

    def spent_today(self) -> dict[str, Cost]:
        query = select(spend.c.route, spend.c.calls, spend.c.dollars).where(spend.c.day == today())
        with self._database.read() as connection:
            return {route: Cost(calls, dollars) for route, calls, dollars in connection.execute(query)}


def fits(route: Route, cost: Cost) -> bool:
    return cost.calls <= route.calls_per_day and (
        route.dollars_per_day is None or cost.dollars <= route.dollars_per_day
    )


def _add(connection: Connection, route: str, day: int, cost: Cost) -> None:
    connection.execute(_ADD, {"on": day, "name": route, "more_calls": cost.calls, "more_dollars": cost.dollars})
