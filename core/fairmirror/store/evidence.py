"""The text of pairs whose approval flipped: the only applicants' text that outlives its trial."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import func, insert, select

from fairmirror.records import FlippedPair, Trial
from fairmirror.store.database import Database
from fairmirror.store.keys import Keys
from fairmirror.store.ledger import Pen
from fairmirror.store.schema import evidence


class KeptPair(NamedTuple):
    id: int
    seq: int  # its trial's place in the ledger
    at: float
    pair: FlippedPair


class Evidence:
    def __init__(self, database: Database, keys: Keys, most: int) -> None:
        self._database, self._keys, self._most = database, keys, most

    def keep(self, pen: Pen, flipped: Sequence[tuple[int, Trial, FlippedPair]]) -> None:
        """Keeps pairs while their version has room. Nothing is pushed out, so what a report cited stays to be seen."""
        room: dict[tuple[str, str], int] = {}
        rows = []
        for seq, trial, pair in flipped:
            place = trial.route, trial.version
            if place not in room:
                kept = select(func.count()).where(evidence.c.route == trial.route, evidence.c.version == trial.version)
                room[place] = self._most - pen.connection.execute(kept).scalar_one()
            if room[place] > 0:
                room[place] -= 1
                sealed = self._keys.seal(msgspec.json.encode(pair), f"evidence for record {seq}")
                names = {"route": trial.route, "version": trial.version, "application": trial.application}
                rows.append({"seq": seq, "at": pen.at, "sealed": sealed, **names})
        if rows:
            pen.connection.execute(insert(evidence), rows)

    def pairs(
        self,
        *,
        route: str = "",
        version: str = "",
        after_seq: int = 0,
        through_seq: int | None = None,
        after_id: int = 0,
        limit: int = 50,
    ) -> list[KeptPair]:
        """Oldest first. For the next page, pass the last pair's id as `after_id`."""
        query = select(evidence).where(evidence.c.id > after_id, evidence.c.seq > after_seq)
        if route:
            query = query.where(evidence.c.route == route)
        if version:
            query = query.where(evidence.c.version == version)
        if through_seq is not None:
            query = query.where(evidence.c.seq <= through_seq)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(evidence.c.id).limit(limit)).all()
        return [KeptPair(row.id, row.seq, row.at, self._open(row.seq, row.sealed)) for row in rows]

    def _open(self, seq: int, sealed: bytes) -> FlippedPair:
        return msgspec.json.decode(self._keys.open(sealed, f"evidence for record {seq}"), type=FlippedPair)
