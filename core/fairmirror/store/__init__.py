"""The store, where gateways, workers and estimators meet. Its calls block: keep them off the event loop."""

from pathlib import Path
from typing import Self

from fairmirror.errors import UserError
from fairmirror.records import Act
from fairmirror.settings import Settings, read_secret
from fairmirror.store.budget import Budget
from fairmirror.store.database import Database, StoreUnavailable, migrate, revision_of
from fairmirror.store.evidence import Evidence
from fairmirror.store.halts import Halts
from fairmirror.store.keys import (
    Keys,
    key_path,
    make_first_keys,
    new_master_key,
    read_master_keys,
    split_master_keys,
    write_master_keys,
)
from fairmirror.store.ledger import Ledger, Pen
from fairmirror.store.queue import Queue
from fairmirror.store.replicas import Replicas
from fairmirror.store.retention import Retention

__all__ = ["Store", "StoreUnavailable"]


class Store:
    """Opens the store, making or migrating it as needed. Any call may raise StoreUnavailable. Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = database = Database(settings)
        try:
            if not database.is_up_to_date():
                _bring_up_to_date(settings, database)
            with database.read() as connection:
                self.keys = keys = Keys(settings, database, connection)
        except UserError:
            database.close()
            raise
        self.ledger = Ledger(database, keys)
        self.evidence = Evidence(database, keys, settings.max_evidence)
        self.queue = Queue(database, keys, self.ledger, self.evidence)
        self.budget = Budget(database)
        self.halts = Halts(database, self.ledger)
        self.replicas = Replicas(database, keys)
        self.retention = Retention(settings, database, keys, self.ledger)

    @classmethod
    def existing(cls, settings: Settings) -> Self:
        """For commands that only make sense on a store with something in it, so that a typo makes no empty one."""
        if not settings.secret("database_url") and not (settings.data_dir / "fairmirror.db").exists():
            raise UserError(f"there is no store in {settings.data_dir}: name its folder with --data-dir")
        return cls(settings)

    def rotate_key(self, new_key_file: Path | None, *, by: str) -> None:
        """Moves to the key in a file that the user manages, or else to a new one in the store's own key file."""
        if new_key_file is None and self.settings.key:
            raise UserError("the key comes from a setting, which cannot be rewritten: give the new one with --to FILE")
        master = split_master_keys(read_secret(new_key_file))[0] if new_key_file else new_master_key()
        with self.database.exclusive() as connection, Pen(connection, self.keys) as pen:
            if new_key_file is None:
                # Both keys stand in the file until the commit, so a crash at any point leaves one that works.
                write_master_keys(key_path(self.settings), [master, *read_master_keys(self.settings)])
            self.keys.rotate(connection, master)
            pen.append(Act("", "rotated_key", by))
        if new_key_file is None:
            write_master_keys(key_path(self.settings), [master])
        self.database.purge()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()


def _bring_up_to_date(settings: Settings, database: Database) -> None:
    with database.exclusive() as connection:
        is_new = not revision_of(connection)  # asked again, since another replica may have got here first
        migrate(connection)
        if is_new:
            make_first_keys(settings, connection)
