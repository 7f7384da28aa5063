"""Watching pools, and the record of the alerts about them."""

from pydantic import Field

from app.forecasting.events.detectors import EventKind
from app.forecasting.targets import TargetName
from app.schemas.base import Name, Request, Schema, Time
from app.store.tables import AlertKind, DeliveryStatus, Phase


class WatchRequest(Request):
    min_apy_pct: float | None = Field(default=None, ge=-100, le=10_000, examples=[3])
    """Also alert when the APY of the last 7 days falls below this, in percent."""


class Watch(Schema):
    pool: str
    simulated: bool
    created: Time
    min_apy_pct: float | None
    apy_pct: float | None
    """The APY of the last 7 days, which `min_apy_pct` is compared with."""
    target: TargetName
    """What that APY measures: total yield if the pool has quotes."""
    flags: list[EventKind]


class WatchList(Schema):
    items: list[Watch]


class Delivery(Schema):
    destination: str = Field(examples=["Slack 1"])
    """Its service, and its position among that service's destinations."""
    status: DeliveryStatus
    attempts: int
    attempted: Time | None
    """When the last attempt ended."""
    error: str | None


class Alert(Schema):
    id: int
    created: Time
    pool: str | None
    """Null for a test."""
    simulated: bool
    kind: AlertKind
    phase: Phase
    text: str
    deliveries: list[Delivery]
    """Empty if no destination was set."""


class AlertQuery(Request):
    pool: Name | None = None
    limit: int = Field(default=100, ge=1, le=10_000)


class AlertList(Schema):
    items: list[Alert]
    """Newest first."""
    destinations: list[str] = Field(examples=[["Slack 1", "Webhook 1"]])
    """Those that the operator has set in `CURVECAST_ALERT_URLS`."""
