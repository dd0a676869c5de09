"""The two rules that hold across workers: a route has few versions, and an application one trial in each."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from sqlalchemy import delete, insert, select

from fairmirror.records import POOLED_VERSION, Skip, Trial
from fairmirror.routes import Route
from fairmirror.store.database import Database
from fairmirror.store.ledger import Pen
from fairmirror.store.schema import turns, versions


class Turns:
    """Lives for one transaction, under the ledger's lock."""

    def __init__(self, database: Database, pen: Pen, routes: Mapping[str, Route]) -> None:
        self._database, self._pen, self._routes = database, pen, routes
        self._last_seen: dict[str, dict[str, float]] = {}

    def take(self, records: Sequence[Trial | Skip]) -> list[Trial | Skip]:
        """The records as they are to be stored: surplus versions pooled, and second trials turned into skips."""
        placed = [self._pooled(record) if isinstance(record, Trial) else record for record in records]
        wanted = {_turn(record) for record in placed if isinstance(record, Trial)}
        if not wanted:
            return placed
        self._save_versions()
        grant = self._database.insert(turns).on_conflict_do_nothing().returning(*turns.primary_key)
        rows = [
            {"application": who, "route": route, "version": version, "at": self._pen.at}
            for who, route, version in wanted
        ]
        granted = {tuple(row) for row in self._pen.connection.execute(grant, rows)}
        for index, record in enumerate(placed):
            if isinstance(record, Trial):
                if _turn(record) not in granted:
                    placed[index] = Skip(record.route, "resubmitted")
                granted.discard(_turn(record))
        return placed

    def _pooled(self, trial: Trial) -> Trial:
        route = self._routes[trial.route]
        if route.name not in self._last_seen:
            recent = versions.c.last_seen > self._pen.at - route.retire_after.total_seconds()
            query = select(versions.c.version, versions.c.last_seen).where(versions.c.route == route.name, recent)
            self._last_seen[route.name] = dict(self._pen.connection.execute(query).all())  # type: ignore[arg-type]
        active = self._last_seen[route.name]
        if trial.version not in active and len(active) >= route.max_versions:
            return replace(trial, version=POOLED_VERSION)
        active[trial.version] = self._pen.at
        return trial

    def _save_versions(self) -> None:
        self._pen.connection.execute(delete(versions).where(versions.c.route.in_(self._last_seen)))
        rows = [
            {"route": route, "version": version, "last_seen": at}
            for route, active in self._last_seen.items()
            for version, at in active.items()
        ]
        self._pen.connection.execute(insert(versions), rows)


def _turn(trial: Trial) -> tuple[bytes, str, str]:
    return trial.application, trial.route, trial.version
