"""Benchmarks: their frozen data, tasks, results and artifacts."""

from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.forecasting.events.detectors import EventKind
from app.forecasting.models.registry import Role
from app.forecasting.spec import Spec
from app.forecasting.targets import Kind
from app.store.tables.base import IDS_NEVER_REUSED, Base, Json, owner
from app.store.tables.series import SeriesRow
from app.times import Micros

BenchmarkStatus = Literal["queued", "running", "succeeded", "partial", "failed", "cancelled"]


class SnapshotRow(Base):
    __tablename__ = "snapshots"

    checksum: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class BenchmarkRow(Base):
    __tablename__ = "benchmarks"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    spec: Mapped[Spec]  # Its pools', if it has both kinds.
    models: Mapped[list[str]]
    variants: Mapped[Json | None]  # By name, the settings of the models that have their own.
    importance: Mapped[bool] = mapped_column(default=False, server_default=sa.false())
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

    @property
    def outside_models(self) -> list[str]:
        """Those whose forecasts were sent in. They are not among `models`."""
        return sorted({row["model"] for row in self.leaderboard or () if row.get("outside")})


class MemberRow(Base):
    """A series in a benchmark. It outlives the series."""

    __tablename__ = "members"

    benchmark_id: Mapped[int] = owner("benchmarks")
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
        IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = owner("benchmarks", primary_key=False)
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

    benchmark_id: Mapped[int] = owner("benchmarks")
    series: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    repeat: Mapped[int] = mapped_column(primary_key=True)
    fold: Mapped[int] = mapped_column(primary_key=True)
    facts: Mapped[Json]  # Its settings, timings and training errors.
    predictions: Mapped[bytes]


class ResultRow(Base):
    __tablename__ = "results"

    benchmark_id: Mapped[int] = owner("benchmarks")
    series: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    scores: Mapped[Json]
    predictions: Mapped[bytes | None]  # None once pruned.


class ArtifactRow(Base):
    __tablename__ = "artifacts"
    __table_args__ = (sa.Index(None, "benchmark_id", "series"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    benchmark_id: Mapped[int] = owner("benchmarks", primary_key=False)
    model: Mapped[str]
    spec: Mapped[Spec]
    series: Mapped[str | None]  # None for a global model.
    checksum: Mapped[str] = mapped_column(index=True)
    training_horizons: Mapped[float | None]  # How much history a global model learnt from.
