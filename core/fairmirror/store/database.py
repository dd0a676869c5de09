"""Connections and transactions: the only place that knows SQLite from PostgreSQL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, inspect, make_url, text

from fairmirror.errors import UserError
from fairmirror.settings import Settings

if TYPE_CHECKING:
    from sqlalchemy.dialects.postgresql import Insert

REVISION = "0001"
SETUP_LOCK = 0x6661_6972  # any number that other users of the server are unlikely to choose
WAIT_SECONDS = 10


class StoreUnavailable(UserError):
    """The database cannot be used just now. Services wait and try again."""


class Database:
    def __init__(self, settings: Settings) -> None:
        url = settings.secret("database_url")
        self.file = None if url else settings.data_dir.absolute() / "fairmirror.db"
        self._engine = _postgresql(url) if url else _sqlite(settings.data_dir.absolute() / "fairmirror.db")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            reason = str(getattr(error, "orig", "no connection is free")).partition("\n")[0]
            raise StoreUnavailable(f"cannot use the store at {self.file or self._engine.url}: {reason}") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.read() as connection, connection.begin():
            if self.file:
                # Taking the lock late would fail at once if another writer had got in between.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """A transaction that only one process at a time can be in."""
        with self.write() as connection:
            if not self.file:
                connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": SETUP_LOCK})
            yield connection

    def is_up_to_date(self) -> bool:
        with self.read() as connection:
            return revision_of(connection) == REVISION

    def insert(self, table: Table) -> "Insert":
        """An INSERT that can take ON CONFLICT, which both databases spell alike."""
        statement: Insert = import_module(f"sqlalchemy.dialects.{self._engine.name}").insert(table)
        return statement

    def purge(self) -> None:
        """Empties SQLite's write-ahead log, where deleted rows linger."""
        if self.file:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, copy: Path) -> None:
        if not self.file:
            raise UserError("this store is in PostgreSQL: back it up with pg_dump")
        try:
            copy.touch(0o600, exist_ok=False)
        except OSError as error:
            raise UserError(f"cannot create {copy}: {error.strerror}") from None
        with self.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(copy.absolute()),))

    def close(self) -> None:
        self._engine.dispose()


def revision_of(connection: Connection) -> str:
    """Empty for a store that is still to be made."""
    made = inspect(connection).has_table("alembic_version")
    found = str(connection.scalar(text("SELECT version_num FROM alembic_version"))) if made else ""
    if found > REVISION:
        raise UserError(f"the store has schema {found}, newer than this release's {REVISION}: upgrade fairmirror")
    return found


def migrate(connection: Connection) -> None:
    from alembic import command, config

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", "fairmirror.store:migrations")
    command.upgrade(options, REVISION)


def _sqlite(file: Path) -> Engine:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of an open database drops this process's locks on it, so only a new one is opened.
        if not file.exists():
            file.touch(0o600)
    except OSError as error:
        raise UserError(f"cannot write to the data folder {file.parent}: {error.strerror}") from None
    if not os.access(file, os.W_OK):
        raise UserError(f"cannot write to the data folder {file.parent}: {file.name} is read-only")
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")

    return engine


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        raise UserError("database_url is not a URL such as postgresql://user:password@host/name") from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError("database_url must start with postgresql://; for SQLite, set data_dir alone")
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 3, "tcp_user_timeout": WAIT_SECONDS * 1000, "keepalives_idle": WAIT_SECONDS},
        hide_parameters=True,
        pool_pre_ping=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A replica that freezes inside a transaction must not hold the ledger's lock for ever.
        connection.execute("SET idle_in_transaction_session_timeout = '20s'")
        connection.commit()

    return engine
