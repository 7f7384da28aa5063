"""A measure's own normal, and its departures from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints
from app.forecasting.events.episodes import COOLING_OFF, streak
from app.times import DAY

NORMAL_DAYS = 60
FEWEST_DAYS = 3
SETTLING_DAYS = 14
FIRST_WINDOW = 4096  # Rows searched for an episode's end, before the search is widened.


def first_of_each_day(times: Ints, values: Floats) -> Ints:
    """The row of each day's first known value."""
    known = np.flatnonzero(~np.isnan(values))
    return known[np.diff(times[known] // DAY, prepend=-np.inf) > 0]


def normal(
    times: Ints, values: Floats, days: int | None = None, fewest: int = FEWEST_DAYS
) -> Floats:
    """At each row, the median over the last `days` earlier days that have a value.

    Each day counts once, so dense rows weigh no more than sparse ones, and a gap forgets nothing.
    """
    rows = first_of_each_day(times, values)
    medians = pd.Series(values[rows]).rolling(days or NORMAL_DAYS, min_periods=fewest).median()
    next_days = np.searchsorted(times, (times[rows] // DAY + 1) * DAY)
    return np.repeat(np.append(np.nan, medians), np.diff(next_days, prepend=0, append=len(times)))


@dataclass(frozen=True, eq=False)
class Measure:
    """A logarithm that rises as things get worse."""

    times: Ints
    values: Floats
    normal: Floats
    threshold: float
    """How far above its normal it raises an alarm. Half as far is a sign of trouble."""

    @cached_property
    def excess(self) -> Floats:
        """How far it is above its normal, in thresholds."""
        return (self.values - self.normal) / self.threshold

    @cached_property
    def recent(self) -> Floats:
        return normal(self.times, self.values, SETTLING_DAYS)


class Departure(NamedTuple):
    row: int
    normal: float
    end: int | None


def departures(
    measure: Measure, witness: Measure, rows: Ints, collapse: Floats
) -> Iterator[Departure]:
    """The episodes that start at any of `rows`, at which the measure is over its threshold.

    The normal is held at its value at the start, or it would catch up with a run that goes on.
    An episode ends once the measure is back, or has settled below the level of a `collapse`.
    It settles sooner if the `witness`, a second measure, shows no trouble.
    """
    times, normals = measure.times, measure.normal.copy()
    while len(rows):
        start = int(rows[0])
        end = _end(measure, witness, start, normals[start], collapse[start])
        yield Departure(start, normals[start], None if end is None else int(times[end]))
        if end is None:
            return
        # A new level becomes the normal at once, or it would raise the alarm again.
        after = slice(end, np.searchsorted(times, times[end] + NORMAL_DAYS * DAY))
        if measure.values[end] >= normals[start] + measure.threshold / 2:
            normals[after] = np.maximum(normals[after], measure.recent[after])
        rows = rows[np.searchsorted(rows, end, side="right") :]
        rows = rows[measure.values[rows] - normals[rows] >= measure.threshold]


def _end(
    measure: Measure, witness: Measure, start: int, usual: float, collapse: float
) -> int | None:
    width, margin = FIRST_WINDOW, measure.threshold / 2
    while True:
        rows = slice(start, start + width)
        times, values, seen = measure.times[rows], measure.values[rows], witness.values[rows]
        back = streak(times, values < usual + margin, values >= usual + margin) >= COOLING_OFF

        sign = witness.normal[start] + witness.threshold / 2
        live = np.fmax.accumulate(seen) > np.fmin.accumulate(seen)  # A frozen feed shows nothing.
        harmless = streak(times, live & (seen < sign), seen >= sign) >= SETTLING_DAYS * DAY
        waited = harmless | (times - times[0] >= NORMAL_DAYS * DAY)
        level = np.maximum(values, measure.recent[rows])
        steady = (np.abs(values - measure.recent[rows]) < margin) & (level < collapse)

        if (over := back | (waited & steady)).any():
            return start + int(over.argmax())
        if start + width >= len(measure.times):
            return None
        width *= 4
