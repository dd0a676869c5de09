"""The ledger: every result, setting and act in one order, each chained to the last by a keyed hash."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, Select, func, insert, select, update

from fairmirror.records import Entry, Head, Policy, Record
from fairmirror.store.database import Database
from fairmirror.store.keys import Keys
from fairmirror.store.schema import ledger, ledger_head, pending

GENESIS = Head(0, bytes(32))
PAGE_ROWS = 5000

_decode = msgspec.msgpack.Decoder(Record).decode
_LOCK_HEAD = select(ledger_head.c.seq, ledger_head.c.at, ledger_head.c.digest).with_for_update()
_MOVE_HEAD = update(ledger_head)
_INSERT = insert(ledger)


def link(keys: Keys, previous: bytes, seq: int, at: float, kind: str, route: str, sealed: bytes) -> bytes:
    return keys.sign(msgspec.msgpack.encode((previous, seq, float(at), kind, route, sealed)))


class Pen:
    """The sole right to append, until its transaction ends."""

    def __init__(self, connection: Connection, keys: Keys) -> None:
        self.connection, self._keys = connection, keys
        self.seq, last_at, self.digest = connection.execute(_LOCK_HEAD).one()
        self.at: float = max(time.time(), last_at)
        self._rows: list[dict[str, Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._rows and error is None:
            self.connection.execute(_INSERT, self._rows)
            self.connection.execute(_MOVE_HEAD, {"seq": self.seq, "at": self.at, "digest": self.digest})

    def append(self, record: Record) -> int:
        self.seq += 1
        row: dict[str, Any] = {
            "previous": self.digest,
            "seq": self.seq,
            "at": self.at,
            "kind": record.__struct_config__.tag,
            "route": record.route,
            "sealed": self._keys.seal(msgspec.msgpack.encode(record), f"record {self.seq}"),
        }
        self.digest = row["digest"] = link(self._keys, **row)
        self._rows.append(row)
        return int(self.seq)


class Ledger:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database, self._keys = database, keys

    @contextmanager
    def pen(self) -> Iterator[Pen]:
        """Writers take turns, so entries become visible in order and a reader's cursor never passes one by."""
        with self._database.write() as connection, Pen(connection, self._keys) as pen:
            yield pen

    def append(self, records: Iterable[Record]) -> None:
        with self.pen() as pen:
            for record in records:
                pen.append(record)

    def declare(self, policies: Iterable[Policy], *, overrule: bool = True) -> None:
        """Records each policy that is not already in force; without `overrule`, only for a route that has none."""
        with self.pen() as pen:
            in_force = {entry.record.route: entry.record for entry in self._policies(pen.connection, pen.seq)}
            for policy in policies:
                if in_force.get(policy.route) != policy and (overrule or policy.route not in in_force):
                    pen.append(policy)

    def head(self, before: float | None = None) -> Head:
        """The last entry, or the last one before a time."""
        query = select(ledger.c.seq, ledger.c.digest).order_by(ledger.c.at.desc(), ledger.c.seq.desc()).limit(1)
        with self._database.read() as connection:
            row = connection.execute(query if before is None else query.where(ledger.c.at < before)).first()
        return Head(*row) if row else GENESIS

    def holds(self, head: Head) -> bool:
        """False once the entry has been pruned, or the store set back to before it."""
        with self._database.read() as connection:
            return bool(connection.scalar(select(ledger.c.digest).where(ledger.c.seq == head.seq)) == head.digest)

    def head_and_pending(self, route: str = "") -> tuple[Head, int]:
        """Both at one instant, so that no trial is seen twice or not at all."""
        count = select(func.count()).select_from(pending).where(*([pending.c.route == route] if route else []))
        with self._database.read() as connection:
            query = select(ledger_head.c.seq, ledger_head.c.digest, count.scalar_subquery())
            seq, digest, waiting = connection.execute(query).one()
        return Head(seq, digest), waiting

    def entries(self, after: int = 0, through: int | None = None, route: str = "") -> Iterator[Entry]:
        """Entries in order, read a page at a time. A period is (head(since).seq, head(until).seq]."""
        conditions: list[ColumnElement[bool]] = [] if through is None else [ledger.c.seq <= through]
        if route:
            conditions.append(ledger.c.route.in_([route, ""]))
        for page in self.pages(select(ledger.c.seq, ledger.c.at, ledger.c.sealed).where(*conditions), after):
            yield from self._opened(page)

    def measure(self, after: int, through: int, route: str = "") -> tuple[int, int]:
        """How many entries a stretch still holds, and how many bytes of them are the route's."""
        size = func.sum(func.length(ledger.c.sealed))
        query = select(func.count(), size.filter(ledger.c.route == route) if route else size)
        with self._database.read() as connection:
            entries, size_in_bytes = connection.execute(query.where(ledger.c.seq.between(after + 1, through))).one()
        return entries, int(size_in_bytes or 0)

    def policies(self, through: int) -> list[Entry]:
        """Each route's policy in force just after this entry."""
        with self._database.read() as connection:
            return self._policies(connection, through)

    def pages(self, query: Select[*tuple[Any, ...]], after: int = 0) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
        while True:
            with self._database.read() as connection:
                page = connection.execute(
                    query.where(ledger.c.seq > after).order_by(ledger.c.seq).limit(PAGE_ROWS)
                ).all()
            yield page
            if len(page) < PAGE_ROWS:
                return
            after = page[-1].seq

    def open(self, seq: int, sealed: bytes) -> Record:
        record: Record = _decode(self._keys.open(sealed, f"record {seq}"))
        return record

    def _policies(self, connection: Connection, through: int) -> list[Entry]:
        latest = select(func.max(ledger.c.seq)).where(ledger.c.kind == "policy", ledger.c.seq <= through)
        query = select(ledger.c.seq, ledger.c.at, ledger.c.sealed).where(
            ledger.c.seq.in_(latest.group_by(ledger.c.route))
        )
        return self._opened(connection.execute(query.order_by(ledger.c.seq)).all())

    def _opened(self, rows: Iterable[Any]) -> list[Entry]:
        return [Entry(seq, at, self.open(seq, sealed)) for seq, at, sealed in rows]
