"""The state of the service as a whole, and the pools that it follows."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from app.store.tables.base import Base
from app.times import Micros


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
