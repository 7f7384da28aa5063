"""Times as microseconds since 1970: ISO 8601, written dates, Unix times and spreadsheet serials."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Invalid
from app.forecasting.series import DAY, HOUR, SECOND, Floats, Ints, to_time
from app.sources.files.dates import DATE, possible_days
from app.sources.files.limits import MAX_DATES, at_most
from app.sources.files.numbers import parse_numbers, refuse_shortened
from app.sources.files.options import DateOrder
from app.sources.files.table import Column, quote

MINUTE = 60 * SECOND
EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
SERIAL_OF_1970 = 25_569
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    "(?:[ \u202f-]?(?P<half>[ap]m))?"
)
_ZONE = (
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<zone_hour>1[0-4]|0?\d):?(?P<zone_minute>[0-5]\d)?)?"
    r"(?: utc| \([a-z ]+\))?"
)
WRITTEN = rf"(?P<date>{DATE})(?:(?:t|,? +){_CLOCK})?{_ZONE}"
_HEADER_ZONE = re.compile(
    r"(?i:utc|gmt) ?(?P<sign>[+-])(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?"
    r"|\((?P<name>(?!GMT|UT)[A-Z]{1,3}T)\)"
)
_COUNT = r"\d+(?:[.,]\d*)?(?:e\+?\d+)?"
_UNIX = r"[12]\d{9}(?:\d{3}){0,3}(?:[.,]\d*)?"
ANY_TIME = f"{WRITTEN}|{_UNIX}"
TIME_OF_DAY = r"\d{1,2}:\d\d.*"
_NOT_A_TIME = (
    "is not a time. Write it as 2024-01-31T12:00:00Z or in Unix seconds, "
    "or choose another column with time_column."
)


def parse_times(column: Column, order: DateOrder | None) -> tuple[Ints, DateOrder | None]:
    """The times, and the order in which dates were read. A time with no offset is UTC."""
    refuse_shortened(column)
    times, found = _parse(column, order)
    times -= _offset_in_header(column)
    column.refuse(np.isnan(times), _NOT_A_TIME)
    column.refuse(
        times < to_time(EARLIEST),
        f"is before {EARLIEST.year}, too early to be right. Correct it, or set time_column.",
    )
    # A day's grace covers local times written without their offset.
    column.refuse(
        times > to_time(datetime.now(UTC)) + DAY,
        "is in the future. Correct or remove the row, or set date_order.",
    )
    return times.astype(np.int64), found


def opening_times(times: Ints) -> Ints:
    """Candles stamped at their last instant, such as 23:59:59.999, moved to their first."""
    if (times % MINUTE < 59 * SECOND).any():
        return times
    ends = times - times % MINUTE + MINUTE
    return ends - min(np.diff(np.unique(ends)), default=DAY)


def _offset_in_header(column: Column) -> int:
    """For times of day that name no zone themselves, under a header such as `Time (UTC+8)`."""
    zone = _HEADER_ZONE.search(column.name)
    if not (zone and column.mostly(rf"{DATE}(?:t|,? +){_CLOCK}")):
        return 0
    if zone["name"]:
        raise Invalid(
            f"Column {quote(column.name)} is in a named zone, whose offset may change. "
            "Convert its times to UTC, or head it with the offset, as in 'Time (UTC-5)'."
        )
    offset = int(zone["hours"]) * HOUR + int(zone["minutes"] or 0) * MINUTE
    return -offset if zone["sign"] == "-" else offset


def _parse(column: Column, order: DateOrder | None) -> tuple[Floats, DateOrder | None]:
    """Float64 holds every plausible time exactly, and NaN for a cell that is none."""
    if not column.mostly(_COUNT):
        for zone in ("UTC", None):
            with suppress(pa.ArrowInvalid):
                stamps = column.text.cast(pa.timestamp("us", zone))
                return stamps.cast(pa.int64()).to_numpy().astype(np.float64), "ymd"
    times = np.full(len(column.cells), np.nan)
    counted = column.matches(_COUNT) & ~column.matches(r"20\d{6}")
    times[counted] = _from_counts(column.take(np.flatnonzero(counted)))
    if counted.all():
        return times, None
    times[~counted], order = _from_words(column.take(np.flatnonzero(~counted)), order)
    return times, order


def _from_counts(column: Column) -> Floats:
    """The size of each number gives its unit: plausible times in two units never overlap."""
    counts = np.minimum(parse_numbers(column, "," if column.mostly(".*,.*") else "."), 1e20)
    return np.select(
        [counts < 1e5, counts < 1e11, counts < 1e14, counts < 1e17],
        [
            np.round((counts - SERIAL_OF_1970) * (DAY / 1000)) * 1000,
            np.round(counts * SECOND),
            np.round(counts * 1000),
            np.round(counts),
        ],
        np.round(counts / 1000),
    )


def _from_words(column: Column, order: DateOrder | None) -> tuple[Floats, DateOrder]:
    parts = pc.extract_regex(pc.utf8_lower(column.text), f"^{WRITTEN}$").combine_chunks()
    column.refuse(parts.is_null().to_numpy(zero_copy_only=False), _NOT_A_TIME)
    dates = parts.field("date").dictionary_encode()
    at_most(MAX_DATES, len(dates.dictionary), "different dates")
    rows = dates.indices.to_numpy()
    (order, days), *rivals = possible_days(dates.dictionary.to_pylist(), order).items()
    for rival, other_days in rivals:
        column.refuse(
            (days != other_days)[rows],
            "is ambiguous: no date in the file shows whether the day or the month comes first. "
            f"Set date_order={order} or date_order={rival}.",
        )
    return days[rows] * DAY + _time_of_day(parts), order


def _time_of_day(parts: pa.StructArray) -> Ints:
    def number(name: str) -> Ints:
        pad = pc.utf8_rpad(parts.field(name), 6, "0") if name == "fraction" else parts.field(name)
        return pc.utf8_lpad(pad, 1, "0").cast(pa.int64()).to_numpy()

    def says(name: str, word: str) -> Ints:
        return pc.equal(parts.field(name), word).cast(pa.int64()).to_numpy()

    hour = number("hour")
    hour = np.where(says("half", ""), hour, hour % 12 + 12 * says("half", "pm"))
    clock = hour * HOUR + number("minute") * MINUTE + number("second") * SECOND
    offset = number("zone_hour") * HOUR + number("zone_minute") * MINUTE
    return clock + number("fraction") - np.where(says("sign", "-"), -offset, offset)
