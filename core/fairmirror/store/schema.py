"""The tables. Times are Unix seconds; `sealed` columns are encrypted; `application` is a keyed hash."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# SQLite numbers rows by itself only in a column that is spelt INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

data_keys = Table(
    "data_keys",
    metadata,
    Column("generation", Integer, primary_key=True, autoincrement=False),
    Column("wrapped", LargeBinary, nullable=False),
)

pending = Table(
    "pending",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("route", Text, nullable=False),
    Column("application", LargeBinary, nullable=False),
    Column("sampled_at", Double, nullable=False),
    Column("owner", Text),
    Column("available_at", Double, nullable=False),  # the end of a lease, or of the wait after a fault
    Column("faults", Integer, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("sealed_progress", LargeBinary),
    Index("pending_by_route", "route", "id", "sampled_at"),
    sqlite_autoincrement=True,  # an id is never used twice, so a late worker cannot finish a stranger's trial
)

ledger = Table(
    "ledger",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("previous", LargeBinary, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Index("ledger_by_time", "at", "seq"),
    Index("ledger_by_kind", "kind", "seq"),
)

ledger_head = Table(
    "ledger_head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("seq", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
    Column("digest", LargeBinary, nullable=False),
)

turns = Table(
    "turns",
    metadata,
    Column("application", LargeBinary, primary_key=True),
    Column("route", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Index("turns_by_time", "at"),
)

versions = Table(
    "versions",
    metadata,
    Column("route", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("last_seen", Double, nullable=False),
)

evidence = Table(
    "evidence",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
    Column("route", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("application", LargeBinary, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Index("evidence_by_version", "route", "version"),
    sqlite_autoincrement=True,
)

spend = Table(
    "spend",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("route", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("dollars", Double, nullable=False),
)

halts = Table(
    "halts",
    metadata,
    Column("route", Text, primary_key=True),
    Column("paused", Boolean, nullable=False),
    Column("backoff_until", Double, nullable=False),
)

receipts = Table(
    "receipts",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("at", Double, nullable=False),
)

holds = Table("holds", metadata, Column("name", Text, primary_key=True))

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("instance", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("at", Double, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("until", Double, nullable=False),
)

states = Table(
    "states",
    metadata,
    Column("name", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
)
