"""Series, their observations and their syncs."""

from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.forecasting.data.summary import Extent
from app.forecasting.targets import TOTAL_YIELD, Kind, Target, default_target
from app.remedies import Remedy
from app.store.tables.base import ACTIVE, IDS_NEVER_REUSED, Base, Json, owner
from app.times import Micros

SyncStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
SyncPurpose = Literal["requested", "scheduled", "recent", "history"]
"""Who asked: a user, the schedule, or the follow rule for one of its two rounds."""


class SyncRow(Base):
    __tablename__ = "syncs"  # Only each series' latest.

    series_id: Mapped[int] = owner("series")
    wanted: Mapped[Json]  # It becomes the series' listing once it has given rows.
    replacing: Mapped[bool | None]  # Whether its rows are to take the stored ones' place.
    requested: Mapped[Micros]
    purpose: Mapped[SyncPurpose] = mapped_column(server_default="requested")
    status: Mapped[SyncStatus]
    progress: Mapped[float]
    added: Mapped[int]
    updated: Mapped[int] = mapped_column(server_default="0")
    error: Mapped[str | None] = mapped_column(sa.Text)
    remedy: Mapped[Remedy | None] = mapped_column(sa.JSON(none_as_null=True))
    succeeded: Mapped[Micros | None]
    cursors: Mapped[Json | None] = mapped_column(deferred=True)  # How far each source was read.
    backlog: Mapped[bool | None]  # Whether the cursors leave older history unread.


class SeriesRow(Base):
    __tablename__ = "series"
    __table_args__ = (sa.UniqueConstraint("kind", "name"), IDS_NEVER_REUSED)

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

    @property
    def columns(self) -> list[str]:
        """Its optional columns, by their stored names."""
        return self.summary.get("columns", [])

    @property
    def candles(self) -> bool:
        """Whether each row is stamped at a candle's opening, and so is known a step later."""
        return bool(self.summary.get("candles")) or (self.listing or {}).get("source") == "binance"

    @property
    def rewards_error(self) -> str | None:
        return (self.listing or {}).get("rewards_error")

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


class ChunkRow(Base):
    """A run of observations as Parquet: many times faster than a database row for each."""

    __tablename__ = "chunks"

    series_id: Mapped[int] = owner("series")
    first_time: Mapped[Micros] = mapped_column(primary_key=True)
    last_time: Mapped[Micros]
    data: Mapped[bytes]
