"""Calendar dates in any usual spelling, and whether the day or the month comes first."""

import numpy as np
import pandas as pd

from app.forecasting.series import Floats
from app.sources.files.options import DateOrder

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = f"(?:{_MONTHS})[a-z]{{0,6}}"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d{2})"
_GAP = "[-/., ]{1,2}"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
DATE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/.年](?:\d{{1,2}}|{_MONTH})[-/.月]\d{{1,2}}日?|20\d{{6}}"
    rf"|\d{{1,2}}[-/.]\d{{1,2}}[-/.]{_YEAR}"
    rf"|(?:{_DAY}{_GAP}{_MONTH}|{_MONTH}{_GAP}{_DAY}){_GAP}{_YEAR})"
)
_CLEAR: dict[DateOrder, str] = {
    "ymd": "%Y %m %d|%Y%m%d|%Y %b %d",
    "dmy": "%d %b %Y|%d %b %y",
    "mdy": "%b %d %Y|%b %d %y",
}
_UNCLEAR = {"dmy": "%d %m %Y|%d %m %y", "mdy": "%m %d %Y|%m %d %y", "ymd": "%y %m %d"}


def possible_days(dates: pd.Series, order: DateOrder | None) -> dict[DateOrder, Floats]:
    """Days since 1970 under the order that fits most dates, then under any that fits all too."""
    parts = dates.str.findall(rf"\d+|{_MONTHS}").str.join(" ")
    clear = {each: _days(parts, formats) for each, formats in _CLEAR.items()}
    known = np.fmin.reduce(list(clear.values()))
    if not np.isnan(known).any():
        return {next(each for each, days in clear.items() if not np.isnan(days[0])): known}
    orders: list[DateOrder] = [order] if order else ["dmy", "mdy", "ymd"]
    readings = {each: np.fmin(known, _days(parts, _UNCLEAR[each])) for each in orders}
    # 24/01/15 may also start with its year. That is credible if it packs the dates closer.
    if any(np.ptp(readings[each]) <= np.ptp(readings["ymd"]) for each in orders[:-1]):
        del readings["ymd"]
    best = min(readings, key=lambda each: np.isnan(readings[each]).sum())
    return {best: readings[best]} | {e: d for e, d in readings.items() if not np.isnan(d).any()}


def _days(parts: pd.Series, formats: str) -> Floats:
    tried = [pd.to_datetime(parts, format=each, errors="coerce") for each in formats.split("|")]
    return np.fmin.reduce([(each - pd.Timestamp(0, unit="s")).dt.days for each in tried]) * 1.0
