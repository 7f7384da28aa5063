"""Quoted rates as log growth in a year, without those that no pool could pay."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import HIGHEST_RATE, QUOTES, Series
from app.times import DAY, WEEK

QUOTE_NAMES = dict(zip(("base", "staking", "rewards", "crv", "next_crv"), QUOTES, strict=True))
COMPOUNDED = ("base", "staking")
QUOTE_LIFE = 3 * DAY


class BadQuotes(NamedTuple):
    """A run of quotes that are too high."""

    column: str
    start: int
    end: int | None
    """The time of the next sound one."""


def rates_at(stored: Series, times: Ints) -> dict[str, Floats]:
    """By the keys of `QUOTE_NAMES`, the newest sound quote at each time; NaN if it is too old."""
    rates = {key: np.full(len(times), np.nan) for key in QUOTE_NAMES}
    for key, quoted in _log_rates(stored):
        sound = np.where(quoted <= HIGHEST_RATE, quoted, np.nan)
        quoted_at = stored.last_known(np.where(np.isnan(sound), np.nan, stored.times), times)
        holds = times - quoted_at <= QUOTE_LIFE
        if key == "next_crv":  # From Thursday, it would be about the current week.
            holds &= times // WEEK == quoted_at // WEEK
        rates[key] = np.where(holds, stored.last_known(sound, times), np.nan)
    return rates


def bad_quotes(stored: Series) -> Iterator[BadQuotes]:
    for key, quoted in _log_rates(stored):
        known = ~np.isnan(quoted)
        turns = np.diff(quoted[known] > HIGHEST_RATE, prepend=False)
        edges = stored.times[known][turns].tolist()
        for start, end in zip_longest(edges[::2], edges[1::2]):
            yield BadQuotes(QUOTE_NAMES[key], start, end)


def _log_rates(stored: Series) -> Iterator[tuple[str, Floats]]:
    for key, column in QUOTE_NAMES.items():
        if (quoted := stored.extras.get(column)) is not None:
            yield key, np.log1p(quoted / 100) if key in COMPOUNDED else quoted / 100
