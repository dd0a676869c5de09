"""How replicas know of one another: heartbeats, leases on jobs that one must do alone, and shared state."""

import time
import uuid
from collections import Counter

from sqlalchemy import delete, or_, select

from fairmirror.store.database import Database
from fairmirror.store.keys import Keys
from fairmirror.store.schema import heartbeats, leases, states

HEARTBEAT_SECONDS = 5
ALIVE_SECONDS = 30


class Replicas:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._database, self._keys = database, keys
        self.instance = uuid.uuid4().hex

    def beat(self, role: str) -> None:
        now = time.time()
        row = self._database.insert(heartbeats).values(instance=self.instance, role=role, at=now)
        with self._database.write() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=["instance"], set_={"at": now}))

    def leave(self) -> None:
        """Gives up this process's heartbeat and leases."""
        with self._database.write() as connection:
            connection.execute(delete(heartbeats).where(heartbeats.c.instance == self.instance))
            connection.execute(delete(leases).where(leases.c.owner == self.instance))

    def alive(self) -> Counter[str]:
        """How many processes of each role have been heard from lately."""
        with self._database.read() as connection:
            return Counter(
                connection.scalars(select(heartbeats.c.role).where(heartbeats.c.at > time.time() - ALIVE_SECONDS))
            )

    def lead(self, job: str, seconds: float) -> bool:
        """Takes or renews the lease on a job, unless another process holds it."""
        now = time.time()
        terms = {"owner": self.instance, "until": now + seconds}
        free = or_(leases.c.owner == self.instance, leases.c.until < now)
        take = self._database.insert(leases).values(name=job, **terms)
        take = take.on_conflict_do_update(index_elements=["name"], set_=terms, where=free)
        with self._database.write() as connection:
            return connection.scalar(take.returning(leases.c.name)) is not None

    def save(self, name: str, state: bytes) -> None:
        sealed = self._keys.seal(state, f"state {name}")
        row = self._database.insert(states).values(name=name, sealed=sealed)
        with self._database.write() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=["name"], set_={"sealed": row.excluded.sealed}))

    def load(self, name: str) -> bytes | None:
        with self._database.read() as connection:
            sealed = connection.scalar(select(states.c.sealed).where(states.c.name == name))
        return None if sealed is None else self._keys.open(sealed, f"state {name}")
