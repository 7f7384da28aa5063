"""The database's shape. Times are microseconds since 1970. Change it only with a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _part_of(table: str, name: str, *, key: bool = True) -> Column[int]:
    return Column(
        name, ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=key, nullable=False
    )


series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("name", String, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("denomination", String),
    Column("listing", JSON(none_as_null=True)),  # Where it is synced from.
    Column("version", Integer, nullable=False, default=0),  # Rises whenever its rows change.
    Column("observations", Integer, nullable=False, default=0),
    Column("first", BigInteger),
    Column("last", BigInteger),
    Column("spacing", BigInteger),
    Column("summary", JSON, nullable=False, default={}),
    UniqueConstraint("kind", "name"),
    sqlite_autoincrement=True,  # A deleted series' id must never come back.
)

# Observations are always read as whole columns, so they are kept as runs of rows in Parquet.
# That is many times faster than a row each, and the same code on both databases.
chunks = Table(
    "chunks",
    metadata,
    _part_of("series", "series_id"),
    Column("first", BigInteger, primary_key=True),
    Column("last", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

syncs = Table(
    "syncs",
    metadata,
    _part_of("series", "series_id"),
    Column("status", String, nullable=False),
    Column("progress", Double, nullable=False),
    Column("added", Integer, nullable=False),
    Column("error", Text),
    Column("requested", BigInteger, nullable=False),
    Column("succeeded", BigInteger),
    Column("updated", Integer, nullable=False, server_default="0"),
    Column("wanted", JSON(none_as_null=True)),  # The series' listing, once it has given rows.
    Column("replacing", Boolean),  # Whether the source's history is to take the stored one's place.
    Column("coverage", JSON(none_as_null=True)),  # By source, what has been read of it.
)

snapshots = Table(
    "snapshots",
    metadata,
    Column("checksum", String, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

benchmarks = Table(
    "benchmarks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("status", String, nullable=False, index=True),
    Column("protocol", String, nullable=False),
    Column("horizon_hours", Integer, nullable=False),
    Column("folds", Integer, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("tune", Integer, nullable=False),
    Column("models", JSON, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("scheduled", Boolean, nullable=False),
    Column("frozen", Boolean, nullable=False, default=False),
    Column("idempotency_key", String, unique=True),
    Column("request", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("started", BigInteger),
    Column("finished", BigInteger),
    Column("named", BigInteger),  # When a forecast last asked for this benchmark by its id.
    Column("leaderboard", JSON(none_as_null=True)),
    Column("error", Text),
    sqlite_autoincrement=True,
)

members = Table(
    "members",
    metadata,
    _part_of("benchmarks", "benchmark_id"),
    Column("name", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("series_id", ForeignKey("series.id", ondelete="SET NULL"), index=True),
    Column("snapshot", ForeignKey("snapshots.checksum"), index=True),
    Column("reference", String),  # The baseline that its skill is measured against.
    Column("flags", JSON(none_as_null=True)),  # The kinds of event in its test period.
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("benchmarks", "benchmark_id", key=False),
    Column("stage", Integer, nullable=False),  # A stage starts once the earlier ones have ended.
    Column("action", String, nullable=False),
    Column("model", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("series", String, nullable=False),  # Empty for a model trained across series.
    Column("fold", Integer, nullable=False),
    Column("repeat", Integer, nullable=False),
    Column("slot", Integer, nullable=False),  # Which cutoff, or which trial.
    Column("role", String, nullable=False),
    Column("status", String, nullable=False, default="pending"),
    Column("attempts", Integer, nullable=False, default=0),
    Column("result", JSON(none_as_null=True)),
    Column("error", Text),
    Index(None, "status", "benchmark_id", "stage", "role", "id"),
    Index(None, "benchmark_id", "series", "model"),
    sqlite_autoincrement=True,
)

# What tasks have predicted so far. Scoring joins these into `results`.
outputs = Table(
    "outputs",
    metadata,
    _part_of("benchmarks", "benchmark_id"),
    Column("series", String, primary_key=True),
    Column("model", String, primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("fold", Integer, primary_key=True),
    Column("facts", JSON, nullable=False),
    Column("predictions", LargeBinary, nullable=False),
)

results = Table(
    "results",
    metadata,
    _part_of("benchmarks", "benchmark_id"),
    Column("series", String, primary_key=True),
    Column("model", String, primary_key=True),
    Column("scores", JSON, nullable=False),
    Column("predictions", LargeBinary),
)

artifacts = Table(
    "artifacts",
    metadata,
    _part_of("benchmarks", "benchmark_id"),
    Column("model", String, primary_key=True),
    Column("kind", String, primary_key=True),
    Column("series", String, primary_key=True),
    Column("checksum", String, nullable=False, index=True),
    Column("evidence", Double),  # How many horizons of history a pooled model learnt from.
)

forecasts = Table(
    "forecasts",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("series", "series_id", key=False),
    Column("version", Integer, nullable=False),  # The series' own, when this was made.
    Column("model", String, nullable=False),
    # The ids of the benchmarks that trained it. No foreign key: a track record outlives them.
    Column("trained_by", String, nullable=False),
    Column("protocol", String, nullable=False),
    Column("horizon_hours", Integer, nullable=False),
    Column("issued", BigInteger, nullable=False),
    Column("as_of", BigInteger, nullable=False),
    Column("last", Double, nullable=False),
    # From here to `actual`, log growth over the horizon.
    Column("forecast", Double, nullable=False),
    Column("lower", Double, nullable=False),
    Column("upper", Double, nullable=False),
    Column("expected", Double, nullable=False),
    Column("baseline", Double, nullable=False),
    Column("previous", Double, nullable=False),
    Column("scale", Double, nullable=False),
    Column("baseline_lower", Double, nullable=False),
    Column("baseline_upper", Double, nullable=False),
    Column("actual", Double),
    Column("details", JSON, nullable=False),
    Column("reference", String),  # The model behind `baseline`.
    Column("observed", Double),  # The price at the target time. `actual` leaves out events.
    Column("unscored", String),  # Why it is left out of the track record's scores, if it is.
    UniqueConstraint("series_id", "version", "model", "trained_by", "horizon_hours"),
    sqlite_autoincrement=True,
)

# One row, for what belongs to the service as a whole.
service = Table(
    "service",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),  # Rises whenever a cached reply may be wrong.
    Column("leader", String),
    Column("lease_ends", BigInteger, nullable=False),
    Column("sync_every_hours", Double),
    Column("retrain_every_hours", Double),
    Column("synced", BigInteger, nullable=False),
    Column("retrained", BigInteger, nullable=False),
)
