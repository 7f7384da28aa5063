"""The database's tables, each as the class of its rows. Change them only with a migration."""

from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, composite, mapped_column, relationship

from app.forecasting.data.summary import Extent
from app.forecasting.events.detectors import EventKind
from app.forecasting.forecast import Forecast
from app.forecasting.models.registry import Role
from app.forecasting.spec import Spec
from app.forecasting.targets import TOTAL_YIELD, Kind, Target, default_target
from app.times import Micros

Json = dict[str, Any]
SyncStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
SyncPurpose = Literal["requested", "scheduled", "recent", "history"]
"""Who asked: a user, the schedule, or the follow rule for one of its two rounds."""
BenchmarkStatus = Literal["queued", "running", "succeeded", "partial", "failed", "cancelled"]
Unscored = Literal["late", "bad_reading", "corrected"]
ACTIVE, FINISHED = ("queued", "running"), ("succeeded", "partial")
FORECAST_KEY = ("series_id", "version", "model", "trained_by", "spec")
_JSON_TYPES: list[Any] = [Json, list[Json], list[str], list[EventKind]]
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


class _SpecAsJson(sa.TypeDecorator[Spec]):
    impl, cache_ok = sa.String, True

    def process_bind_param(self, value: Spec | None, dialect: sa.Dialect) -> str | None:
        return value.json if value else None

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Spec | None:
        return Spec.from_json(value) if value else None


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        Micros: sa.BigInteger,
        float: sa.Double,
        Literal: sa.String,
        Spec: _SpecAsJson,
        **dict.fromkeys(_JSON_TYPES, sa.JSON(none_as_null=True)),
    }


def _owner(table: str, primary_key: bool = True) -> Mapped[int]:
    return mapped_column(sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=primary_key)


class SyncRow(Base):
    __tablename__ = "syncs"  # Only each series' latest.

    series_id: Mapped[int] = _owner("series")
    wanted: Mapped[Json]  # It becomes the series' listing once it has given rows.
    replacing: Mapped[bool | None]  # Whether its rows are to take the stored ones' place.
    requested: Mapped[Micros]
    purpose: Mapped[SyncPurpose] = mapped_column(server_default="requested")
    status: Mapped[SyncStatus]
    progress: Mapped[float]
    added: Mapped[int]
    updated: Mapped[int] = mapped_column(server_default="0")
    error: Mapped[str | None] = mapped_column(sa.Text)
    succeeded: Mapped[Micros | None]
    cursors: Mapped[Json | None] = mapped_column(deferred=True)  # How far each source was read.
    backlog: Mapped[bool | None]  # Whether the cursors leave older history unread.


class SeriesRow(Base):
    __tablename__ = "series"
    __table_args__ = (sa.UniqueConstraint("kind", "name"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[Kind]
    name: Mapped[str]
    simulated: Mapped[bool]
    denomination: Mapped[str | None]
    listing: Mapped[Json | None]  # Where it is synced from.
    by_rule: Mapped[Literal["added", "dropped"] | None]  # None for one that a user added.
    version: Mapped[int] = mapped_column(default=0)  # Rises whenever its rows change.
    observations: Mapped[int] = mapped_column(default=0)
    first_time: Mapped[Micros | None]
    last_time: Mapped[Micros | None]
    spacing: Mapped[Micros | None]
    summary: Mapped[Json] = mapped_column(default=dict)
    sync: Mapped[SyncRow | None] = relationship(lazy="joined", cascade="all, delete-orphan")

    @property
    def target(self) -> Target:
        """What its counts, times and summary describe: its price, if it has one."""
        return default_target(self.kind) if self.summary.get("priced", True) else TOTAL_YIELD

    @property
    def has_quotes(self) -> bool:
        return TOTAL_YIELD.name in self.summary

    def has(self, target: Target) -> bool:
        return target.kind == self.kind and (target.has_parts or target == self.target)

    def summary_for(self, target: Target) -> Json:
        """Total yield has one of its own once the pool has quotes."""
        return self.summary.get(target.name, self.summary)

    def extent(self, target: Target) -> Extent:
        own = (self.first_time or 0, self.last_time or 0, self.spacing or 0)
        return Extent(*self.summary_for(target).get("extent", own))

    @property
    def active_sync(self) -> SyncRow | None:
        return self.sync if self.sync and self.sync.status in ACTIVE else None


class RuleRow(Base):
    __tablename__ = "follow_rule"  # One row, while pools are followed.

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, default=1)
    min_tvl: Mapped[float]
    chains: Mapped[list[str]]
    changed: Mapped[Micros]
    due: Mapped[Micros | None]  # When to list the pools next.
    listed: Mapped[Micros | None]
    error: Mapped[str | None] = mapped_column(sa.Text)


class FollowedRow(Base):
    """A pool that met the rule. It outlives its series, so that a deleted pool stays out."""

    __tablename__ = "followed"

    chain: Mapped[str] = mapped_column(primary_key=True)
    address: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    qualified: Mapped[Micros | None]  # When it last met the rule. None once it has left.
    series_id: Mapped[int | None] = mapped_column(sa.ForeignKey("series.id", ondelete="SET NULL"))


class ChunkRow(Base):
    """A run of observations as Parquet: many times faster than a database row for each."""

    __tablename__ = "chunks"

    series_id: Mapped[int] = _owner("series")
    first_time: Mapped[Micros] = mapped_column(primary_key=True)
    last_time: Mapped[Micros]
    data: Mapped[bytes]


class SnapshotRow(Base):
    __tablename__ = "snapshots"

    checksum: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class BenchmarkRow(Base):
    __tablename__ = "benchmarks"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    spec: Mapped[Spec]  # Its pools', if it has both kinds.
    models: Mapped[list[str]]
    folds: Mapped[int]
    seed: Mapped[int]
    repeats: Mapped[int]
    tune: Mapped[int]
    simulated: Mapped[bool]
    scheduled: Mapped[bool]
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    request: Mapped[str] = mapped_column(sa.Text)
    created: Mapped[Micros]
    status: Mapped[BenchmarkStatus] = mapped_column(default="queued", index=True)
    frozen: Mapped[bool] = mapped_column(default=False)  # Whether it has its snapshots.
    started: Mapped[Micros | None]
    finished: Mapped[Micros | None]
    named: Mapped[Micros | None]  # Last asked for by a forecast.
    leaderboard: Mapped[list[Json] | None]
    error: Mapped[str | None] = mapped_column(sa.Text)


class MemberRow(Base):
    """A series in a benchmark. It outlives the series."""

    __tablename__ = "members"

    benchmark_id: Mapped[int] = _owner("benchmarks")
    name: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[Kind]
    spec: Mapped[Spec]
    reference: Mapped[str]  # The spec's at the time, against which its skill was measured.
    series_id: Mapped[int | None] = mapped_column(
        sa.ForeignKey("series.id", ondelete="SET NULL"), index=True
    )
    snapshot: Mapped[str | None] = mapped_column(sa.ForeignKey("snapshots.checksum"), index=True)
    flags: Mapped[list[EventKind] | None]  # In its test period.
    series: Mapped[SeriesRow | None] = relationship(viewonly=True)


class TaskRow(Base):
    __tablename__ = "tasks"
    __table_args__ = (
        sa.Index(None, "status", "benchmark_id", "stage", "role", "id"),
        sa.Index(None, "benchmark_id", "series", "model"),
        _IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = _owner("benchmarks", primary_key=False)
    stage: Mapped[int]
    action: Mapped[str]
    model: Mapped[str | None]
    kind: Mapped[Kind]
    series: Mapped[str | None]  # None for a global model.
    fold: Mapped[int]
    repeat: Mapped[int]
    slot: Mapped[int]
    role: Mapped[Role]
    status: Mapped[str] = mapped_column(default="pending")
    attempts: Mapped[int] = mapped_column(default=0)
    result: Mapped[Json | None]
    error: Mapped[str | None] = mapped_column(sa.Text)

    @property
    def label(self) -> str:
        return self.model or self.action


class OutputRow(Base):
    """What a task predicted for one fold. Finishing the benchmark joins these into results."""

    __tablename__ = "outputs"

    benchmark_id: Mapped[int] = _owner("benchmarks")
    series: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    repeat: Mapped[int] = mapped_column(primary_key=True)
    fold: Mapped[int] = mapped_column(primary_key=True)
    facts: Mapped[Json]  # Its settings, timings and training errors.
    predictions: Mapped[bytes]


class ResultRow(Base):
    __tablename__ = "results"

    benchmark_id: Mapped[int] = _owner("benchmarks")
    series: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    scores: Mapped[Json]
    predictions: Mapped[bytes | None]  # None once pruned.


class ArtifactRow(Base):
    __tablename__ = "artifacts"
    __table_args__ = (sa.Index(None, "benchmark_id", "series"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = _owner("benchmarks", primary_key=False)
    model: Mapped[str]
    spec: Mapped[Spec]
    series: Mapped[str | None]  # None for a global model.
    checksum: Mapped[str] = mapped_column(index=True)
    training_horizons: Mapped[float | None]  # How much history a global model learnt from.


class ForecastRow(Base):
    __tablename__ = "forecasts"
    __table_args__ = (sa.UniqueConstraint(*FORECAST_KEY), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int] = _owner("series", primary_key=False)
    version: Mapped[int]  # The series' own, when this was made.
    spec: Mapped[Spec]
    model: Mapped[str]  # Several, with commas, for an average.
    trained_by: Mapped[str]  # Each one's benchmark. No foreign key: a track record outlives them.
    reference: Mapped[str]
    issued: Mapped[Micros]
    forecast: Mapped[Forecast] = composite(Forecast)
    details: Mapped[Json]  # Further fields of the reply.
    actual: Mapped[float | None]  # Log growth, without events.
    observed: Mapped[float | None]  # The price at the target time.
    unscored: Mapped[Unscored | None]
    series: Mapped[SeriesRow] = relationship(viewonly=True)

    @property
    def benchmarks(self) -> dict[str, int]:
        return dict(zip(self.model.split(","), map(int, self.trained_by.split(",")), strict=True))


class ServiceRow(Base):
    __tablename__ = "service"  # One row, for what belongs to the service as a whole.

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    revision: Mapped[int] = mapped_column(sa.BigInteger)  # Rises when a cached reply may be wrong.
    leader: Mapped[str | None]
    lease_ends: Mapped[Micros]
    sync_every_hours: Mapped[float | None]
    retrain_every_hours: Mapped[float | None]
    synced: Mapped[Micros]
    retrained: Mapped[Micros]
