"""The watched pools, the alerts about them, and the outbox."""

from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.forecasting.events.detectors import EventKind
from app.store.tables.base import IDS_NEVER_REUSED, Base, Json, owner
from app.store.tables.series import SeriesRow
from app.times import Micros

AlertKind = Literal[EventKind, "low_yield", "deleted", "test"]
Phase = Literal["start", "end"]
DeliveryStatus = Literal["waiting", "sending", "sent", "failed", "cancelled"]
UNSENT: tuple[DeliveryStatus, ...] = ("waiting", "sending")


class WatchRow(Base):
    """It outlives its series until an alert has said that the pool was deleted."""

    __tablename__ = "watches"
    __table_args__ = (sa.UniqueConstraint("series_id"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    series_id: Mapped[int | None] = mapped_column(sa.ForeignKey("series.id", ondelete="SET NULL"))
    pool: Mapped[str]
    simulated: Mapped[bool]
    created: Mapped[Micros]
    min_apy_pct: Mapped[float | None]
    # The rest is the pool's state at the last check.
    low_yield: Mapped[bool] = mapped_column(default=False)
    flags: Mapped[Json] = mapped_column(default=dict)
    checked_until: Mapped[Micros | None]  # The newest row's time.
    series: Mapped[SeriesRow | None] = relationship(lazy="joined", viewonly=True)


class DeliveryRow(Base):
    __tablename__ = "deliveries"

    alert_id: Mapped[int] = owner("alerts")
    destination: Mapped[str] = mapped_column(primary_key=True)  # Its label, never its URL.
    status: Mapped[DeliveryStatus] = mapped_column(index=True)
    attempts: Mapped[int]
    due: Mapped[Micros]  # The next attempt or, while it is being sent, the end of that claim.
    attempted: Mapped[Micros | None]
    error: Mapped[str | None]
    alert: Mapped["AlertRow"] = relationship(viewonly=True)


class AlertRow(Base):
    __tablename__ = "alerts"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    created: Mapped[Micros]
    pool: Mapped[str | None]  # No foreign key: the record outlives the pool.
    simulated: Mapped[bool]
    kind: Mapped[AlertKind]
    phase: Mapped[Phase]
    text: Mapped[str] = mapped_column(sa.Text)
    deliveries: Mapped[list[DeliveryRow]] = relationship(order_by=DeliveryRow.destination)
