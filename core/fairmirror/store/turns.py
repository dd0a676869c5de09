"""The two rules that hold across workers: a route has few versions, and an application one trial in each."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, delete, insert, select

from fairmirror.records import POOLED_VERSION, Skip, Trial
from fairmirror.routes import Route
from fairmirror.store.ledger import Pen
from fairmirror.store.schema import turns, versions

_TAKE_VERSIONS = (
    delete(versions).where(versions.c.route == bindparam("name")).returning(versions.c.version, versions.c.last_seen)
)
_TAKEN = select(turns.c.application, turns.c.version).where(
    turns.c.application.in_(bindparam("applications", expanding=True)), turns.c.route == bindparam("name")
)


def turns_taken(connection: Connection, route: str, applications: Sequence[bytes]) -> set[tuple[bytes, str]]:
    """Each of these applications with each version in which it has had its trial."""
    return {
        (who, version) for who, version in connection.execute(_TAKEN, {"applications": applications, "name": route})
    }


def take_turns(pen: Pen, route: Route, records: Sequence[Trial | Skip]) -> list[Trial | Skip]:
    """The records as they are to be stored: surplus versions pooled, and second trials turned into skips."""
    applications = [record.application for record in records if isinstance(record, Trial)]
    if not applications:
        return [*records]
    connection, idle_since = pen.connection, pen.at - route.retire_after.total_seconds()
    active = {
        version: at for version, at in connection.execute(_TAKE_VERSIONS, {"name": route.name}) if at > idle_since
    }
    taken_before = turns_taken(connection, route.name, applications)
    taken_now: set[tuple[bytes, str]] = set()

    def place(trial: Trial) -> Trial | Skip:
        if trial.version in active or len(active) < route.max_versions:
            active[trial.version] = pen.at
        else:
            trial = replace(trial, version=POOLED_VERSION)
        turn = trial.application, trial.version
        if turn in taken_before or turn in taken_now:
            return Skip(route.name, "resubmitted")
        taken_now.add(turn)
        return trial

    placed = [place(record) if isinstance(record, Trial) else record for record in records]
    connection.execute(
        insert(versions), [{"route": route.name, "version": name, "last_seen": at} for name, at in active.items()]
    )
    if taken_now:
        rows = [{"application": who, "route": route.name, "version": name, "at": pen.at} for who, name in taken_now]
        connection.execute(insert(turns), rows)
    return placed
