"""Every time and duration is a whole number of microseconds. Times count from 1970, in UTC."""

import time as system
from datetime import UTC, datetime, timedelta
from typing import Annotated

Micros = Annotated[int, 64]
"""A time that is stored, and so needs a column of 64 bits."""
SECOND = 1_000_000
HOUR = 3_600 * SECOND
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365 * DAY
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return system.time_ns() // 1000


def to_datetime(time: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(time))


def to_time(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def iso(time: int) -> str:
    return to_datetime(time).isoformat().replace("+00:00", "Z")


def iso_date(time: int) -> str:
    return to_datetime(time).date().isoformat()
