"""The schedule, and the service's own state."""

from typing import Annotated, Literal

from pydantic import Field

from app.schemas.base import Request, Schema, Time

Hours = Annotated[float, Field(ge=0.001, le=24 * 366, examples=[4])]


class ScheduleChange(Request):
    """A field that is left out stays as it is. Null turns it off."""

    sync_every_hours: Hours | None = None
    retrain_every_hours: Hours | None = None


class Schedule(Schema):
    sync_every_hours: float | None
    retrain_every_hours: float | None
    next_sync: Time | None
    next_retrain: Time | None


class Access(Schema):
    read_only: bool
    """Whether the caller's key can only read."""


class Health(Schema):
    status: Literal["ok"] = "ok"
    version: str


class Readiness(Health):
    coordinating: bool
    """Whether this replica does the background work."""
    workers: dict[str, int] = Field(examples=[{"classical train": 2, "classical serve": 1}])
    refused_versions: list[str]
