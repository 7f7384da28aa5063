"""Times as microseconds since 1970: ISO 8601, written dates, Unix times and spreadsheet serials."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.forecasting.arrays import Floats, Ints, Mask
from app.remedies import set_option
from app.sources.files.limits import check_limit
from app.sources.files.numbers import guess_numbers, refuse_rounded
from app.sources.files.raw_table import Column
from app.sources.files.read_options import DateOrder
from app.times import DAY, HOUR, SECOND, to_time

MINUTE = 60 * SECOND
EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
SERIAL_OF_1970 = 25_569
MAX_DATES = 50_000  # Different spellings of a day, other than ISO 8601.
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = f"(?:{_MONTHS})[a-z]{{0,6}}"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d{2})"
_SEP = "[-/., ]{1,2}"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
DATE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/.年](?:\d{{1,2}}|{_MONTH})[-/.月]\d{{1,2}}日?|20\d{{6}}"
    rf"|\d{{1,2}}[-/.]\d{{1,2}}[-/.]{_YEAR}"
    rf"|(?:{_DAY}{_SEP}{_MONTH}|{_MONTH}{_SEP}{_DAY}){_SEP}{_YEAR})"
)
_UNAMBIGUOUS: dict[DateOrder, str] = {
    "ymd": "%Y %m %d|%Y%m%d|%Y %b %d",
    "dmy": "%d %b %Y|%d %b %y",
    "mdy": "%b %d %Y|%b %d %y",
}
_AMBIGUOUS = {"dmy": "%d %m %Y|%d %m %y", "mdy": "%m %d %Y|%m %d %y", "ymd": "%y %m %d"}
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    "(?:[ \u202f-]?(?P<half>[ap]m))?"
)
OFFSET = r"(?P<sign>[+-])(?P<zone_hour>1[0-4]|0?\d):?(?P<zone_minute>[0-5]\d)?"
_ZONE = rf"(?P<zone> ?(?:z|utc|gmt)? ?(?:{OFFSET})?(?: utc| \([a-z ]+\))?)"
TEXT_TIME = rf"(?P<date>{DATE})(?:(?:t|,? +){_CLOCK})?{_ZONE}"
_NUMBER = r"\d+(?:[.,]\d*)?(?:e\+?\d+)?"
ANY_TIME = rf"{TEXT_TIME}|[12]\d{{9}}(?:\d{{3}}){{0,3}}(?:[.,]\d*)?"
TIME_OF_DAY = r"\d{1,2}:\d\d.*"
_NOT_A_TIME = (
    "is not a time. Write it as 2024-01-31T12:00:00Z or Unix seconds, or choose another column."
)
_OTHER_COLUMN = set_option("time_column")


def parse_times(column: Column, order: DateOrder | None) -> tuple[Ints, Mask, DateOrder | None]:
    """The times, a mask of those that are local (have no zone), and the date order found."""
    refuse_rounded(column)
    times, local, found = _parse(column, order)
    column.refuse(np.isnan(times), _NOT_A_TIME, remedy=_OTHER_COLUMN)
    why = "is before 2000. Correct it, or choose another column."
    column.refuse(times < to_time(EARLIEST), why, remedy=_OTHER_COLUMN)
    latest = to_time(datetime.now(UTC)) + DAY  # A day's grace covers local times.
    why = "is in the future. Correct or remove the row, or give the order of day and month."
    column.refuse(times > latest, why, remedy=set_option("date_order"))
    return times.astype(np.int64), local, found


def opening_times(times: Ints) -> Ints | None:
    """Candles' opening times, if they are stamped at their close, such as 23:59:59.999."""
    if (times % MINUTE < 59 * SECOND).any():
        return None
    ends = times - times % MINUTE + MINUTE
    return ends - min(np.diff(np.unique(ends)), default=DAY)


def _parse(column: Column, order: DateOrder | None) -> tuple[Floats, Mask, DateOrder | None]:
    """Float64 holds every plausible time exactly, and NaN marks a cell that is not a time."""
    times, local = np.full(len(column.cells), np.nan), np.ones(len(column.cells), bool)
    if not column.mostly(_NUMBER):
        # A failed cast is slow, so the likelier one goes first.
        for zone in ("UTC", None) if column.mostly(r".*:.*[z+-].*") else (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                stamps = column.text.cast(pa.timestamp("us", zone)).cast(pa.int64())
                return stamps.to_numpy().astype(np.float64), local & (zone is None), "ymd"
    numeric = column.matches(_NUMBER) & ~column.matches(r"20\d{6}")
    times[numeric], local[numeric] = _from_numbers(column.take(np.flatnonzero(numeric)))
    if numeric.all():
        return times, local, None
    written = column.take(np.flatnonzero(~numeric))
    times[~numeric], local[~numeric], order = _from_text(written, order)
    return times, local, order


def _from_numbers(column: Column) -> tuple[Floats, Mask]:
    """The size of each number gives its unit: plausible times in two units never overlap."""
    numbers = np.minimum(guess_numbers(column), 1e20)
    serials = np.round((numbers - SERIAL_OF_1970) * (DAY / 1000)) * 1000
    sizes = [numbers < 1e5, numbers < 1e11, numbers < 1e14, numbers < 1e17]
    times = np.select(sizes, [serials, numbers * SECOND, numbers * 1000, numbers], numbers / 1000)
    return np.round(times), sizes[0]


def _from_text(column: Column, order: DateOrder | None) -> tuple[Floats, Mask, DateOrder]:
    parts = pc.extract_regex(pc.utf8_lower(column.text), f"^{TEXT_TIME}$").combine_chunks()
    column.refuse(parts.is_null().to_numpy(zero_copy_only=False), _NOT_A_TIME, remedy=_OTHER_COLUMN)
    dates = parts.field("date").dictionary_encode()
    check_limit(MAX_DATES, len(dates.dictionary), "different dates")
    rows = dates.indices.to_numpy()
    (order, days), *alternatives = _possible_days(dates.dictionary.to_pandas(), order).items()
    for other, other_days in alternatives:
        column.refuse(
            (days != other_days)[rows],
            "is ambiguous: no date in the file shows whether the day or the month comes first.",
            remedy=set_option("date_order", order, other),
        )

    def number(name: str) -> Ints:
        pad = pc.utf8_rpad(parts.field(name), 6, "0") if name == "fraction" else parts.field(name)
        return pc.utf8_lpad(pad, 1, "0").cast(pa.int64()).to_numpy()

    def equals(name: str, word: str) -> Mask:
        return pc.equal(parts.field(name), word).to_numpy(zero_copy_only=False)

    hour = number("hour")
    hour = np.where(equals("half", ""), hour, hour % 12 + 12 * equals("half", "pm"))
    clock = hour * HOUR + number("minute") * MINUTE + number("second") * SECOND + number("fraction")
    offset = number("zone_hour") * HOUR + number("zone_minute") * MINUTE
    times = days[rows] * DAY + clock - np.where(equals("sign", "-"), -offset, offset)
    return times, equals("zone", ""), order


def _possible_days(dates: pd.Series, order: DateOrder | None) -> dict[DateOrder, Floats]:
    """Days since 1970 by date order: the best fit first, then any other that fits every date."""
    parts = dates.str.findall(rf"\d+|{_MONTHS}").str.join(" ")
    clear = {each: _days(parts, formats) for each, formats in _UNAMBIGUOUS.items()}
    known = np.fmin.reduce(list(clear.values()))
    if not np.isnan(known).any():
        return {next(each for each, days in clear.items() if not np.isnan(days[0])): known}
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy", "ymd"]
    parsed = {each: np.fmin(known, _days(parts, _AMBIGUOUS[each])) for each in orders}
    # 24/01/15 may also start with its year. That is credible if it packs the dates closer.
    if any(np.ptp(parsed[each]) <= np.ptp(parsed["ymd"]) for each in orders[:-1]):
        del parsed["ymd"]
    best = min(parsed, key=lambda each: np.isnan(parsed[each]).sum())
    return {best: parsed[best]} | {e: d for e, d in parsed.items() if not np.isnan(d).any()}


def _days(parts: pd.Series, formats: str) -> Floats:
    tried = [pd.to_datetime(parts, format=each, errors="coerce") for each in formats.split("|")]
    return np.fmin.reduce([(each - pd.Timestamp(0, unit="s")).dt.days for each in tried]) * 1.0
