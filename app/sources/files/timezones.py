"""Convert local times to UTC, including across daylight saving changes."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from app.errors import Invalid
from app.forecasting.arrays import Ints, Mask
from app.remedies import set_option
from app.sources.files.raw_table import Column, quote
from app.sources.files.read_options import zone_names
from app.sources.files.times import OFFSET
from app.times import DAY, to_datetime

_HEADER_ZONE = re.compile(rf"(?i:utc|gmt) ?{OFFSET}|\((?!GMT|UT)[A-Z]{{1,3}}T\)")


def find_zone(column: Column, given: str | None) -> tzinfo | None:
    """The caller's zone or, for times of day, that of a header such as `Time (UTC+8)`."""
    found = _HEADER_ZONE.search(column.name)
    if given or not found or not column.mostly(r"[^:]+:[\d:.,]+\W?([ap]m)?|.* \d+ ?[ap]m"):
        return ZoneInfo(given) if given else None
    if not found["sign"]:
        cause = (
            f"Column {quote(column.name)} is in a named zone. Say which, as in America/New_York."
        )
        raise Invalid(cause, set_option("timezone"))
    offset = timedelta(hours=int(found["zone_hour"]), minutes=int(found["zone_minute"] or 0))
    return timezone(-offset if found["sign"] == "-" else offset)


def to_utc(times: Ints, local: Mask, zone: tzinfo, column: Column) -> Ints:
    """Convert one series' times. Row order tells the two passes of a repeated hour apart."""
    clock = pd.DatetimeIndex(times.astype("datetime64[us]"))
    passes = [clock.tz_localize(zone, np.full(len(times), dst), "NaT") for dst in (True, False)]
    column.refuse(local & passes[0].isna(), f"never came in {zone}: the clocks went forward.")
    first, second = np.where(local, np.sort([p.astype("int64") for p in passes], axis=0), times)
    repeated = np.flatnonzero(first != second)[:: 1 if times[0] <= times[-1] else -1]
    for night in np.split(repeated, np.flatnonzero(np.diff(times[repeated]) > DAY) + 1):
        steps = np.diff(times[night])
        rollbacks = night[1:][steps < 0 if (steps < 0).any() else steps == 0]
        for row in rollbacks[1:2]:
            why = "is in the hour that repeats when clocks go back. Put the rows in time order."
            column.refuse(np.arange(len(times)) == row, why)
        later = night[np.cumsum(np.isin(night, rollbacks)) > 0]
        first[later] = second[later]
    return first


def is_ambiguous_in_any_zone(time: int) -> bool:
    """Whether this local time occurs twice in some zone, as daylight saving ends."""
    moments = (to_datetime(time).replace(tzinfo=ZoneInfo(name)) for name in zone_names())
    return any(each.timestamp() < each.replace(fold=1).timestamp() for each in moments)
