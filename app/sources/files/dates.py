"""Calendar dates in any usual spelling, and whether the day or the month comes first."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from app.forecasting.series import EPOCH, Floats
from app.sources.files.options import DateOrder

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d{2})"
_GAP = "[-/., ]{1,2}"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
DATE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/.年](?:\d{{1,2}}|{_MONTH})[-/.月]\d{{1,2}}日?|20\d{{6}}"
    rf"|\d{{1,2}}[-/.]\d{{1,2}}[-/.]{_YEAR}"
    rf"|(?:{_DAY}{_GAP}{_MONTH}|{_MONTH}{_GAP}{_DAY}){_GAP}{_YEAR})"
)


def possible_days(dates: Sequence[str], order: DateOrder | None) -> dict[DateOrder, Floats]:
    """Days since 1970 under each order that the dates allow; several only if they disagree.

    When no order fits every date, the one that fits most has NaN for the rest.
    """
    fields = [_fields(text.lower()) for text in dates]
    if all(own for _, own in fields):
        return {fields[0][1] or "ymd": _days(fields, "ymd")}
    if order:
        return {order: _days(fields, order)}
    readings: dict[DateOrder, Floats] = {"dmy": _days(fields, "dmy"), "mdy": _days(fields, "mdy")}
    # 24/01/15 may also start with its year. That is credible if it packs the dates closer.
    year_first = _days(fields, "ymd")
    if all(not np.ptp(days) <= np.ptp(year_first) for days in readings.values()):
        readings["ymd"] = year_first
    best = min(readings, key=lambda each: np.isnan(readings[each]).sum())
    rivals = {
        each: days
        for each, days in readings.items()
        if not np.isnan(days).any() and (days != readings[best]).any()
    }
    return {best: readings[best], **rivals}


def _fields(text: str) -> tuple[list[int], DateOrder | None]:
    """A date's three numbers, and their order if the spelling gives it away."""
    if text.isdigit():
        return [int(text[:4]), int(text[4:6]), int(text[6:])], "ymd"
    words = re.findall(rf"\d+|{'|'.join(MONTHS)}", text)
    numbers = [int(word) if word.isdigit() else MONTHS.index(word) + 1 for word in words]
    if len(words[0]) == 4:
        return numbers, "ymd"
    if words[0] in MONTHS:
        return numbers, "mdy"
    return numbers, "dmy" if words[1] in MONTHS else None


def _days(fields: Sequence[tuple[list[int], DateOrder | None]], order: DateOrder) -> Floats:
    days = np.full(len(fields), np.nan)
    for position, (numbers, own) in enumerate(fields):
        try:
            year, month, day = (numbers[(own or order).index(part)] for part in "ymd")
            moment = date(year + 2000 if year < 100 else year, month, day)
        except (ValueError, IndexError):
            continue
        days[position] = (moment - EPOCH.date()).days
    return days
