"""Stretches of time in which something is wrong, and how rows are grouped into them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints, Mask
from app.times import DAY

COOLING_OFF = 3 * DAY  # A measure must be back this long before its episode ends.
CONFIRMING_READINGS = 3


class Episode(NamedTuple):
    start: int
    end: int | None
    message: str


def merged(episodes: Iterable[Episode]) -> list[Episode]:
    """Episodes that overlap become one, with the message of the first."""
    kept: list[Episode] = []
    for each in sorted(episodes, key=lambda each: each.start):
        if not kept or (kept[-1].end is not None and kept[-1].end < each.start):
            kept.append(each)
        elif kept[-1].end is not None and (each.end is None or each.end > kept[-1].end):
            kept[-1] = kept[-1]._replace(end=each.end)
    return kept


def clusters(times: Ints, gap: int) -> Iterator[tuple[int, int]]:
    """The first and last position of each group of times that are at most `gap` apart."""
    if len(times):
        breaks = np.flatnonzero(np.diff(times) > gap)
        yield from zip([0, *breaks + 1], [*breaks, len(times) - 1], strict=True)


def spells(times: Ints, raised: Mask, back: Mask) -> Iterator[tuple[int, int | None]]:
    """The row at which each alarm is raised, and the time at which it has cooled off."""
    ends = np.flatnonzero(streak(times, back, ~back) >= COOLING_OFF)
    starts = np.flatnonzero(raised)
    next_ends, firsts = np.unique(np.searchsorted(ends, starts), return_index=True)
    for start, at in zip(starts[firsts].tolist(), next_ends.tolist(), strict=True):
        yield start, int(times[ends[at]]) if at < len(ends) else None


def streak(clock: Ints, holds: Mask, broken: Mask) -> Ints:
    """How long a condition has held at each row, or -1. A blank row neither holds nor breaks it."""
    rows, lengths = np.flatnonzero(holds), np.full(len(clock), -1)
    begins = np.diff(broken.cumsum()[rows], prepend=-1) > 0
    lengths[rows] = clock[rows] - clock[rows[begins]][begins.cumsum() - 1]
    return lengths


def confirmed(times: Ints, values: Floats, holds: Mask) -> Mask:
    """Whether a condition has held for a day, or for several different values.

    Counting rows would not do, since a sync repeats one day's figures in all of that day's rows.
    """
    known, changes = ~np.isnan(values), np.zeros(len(values), dtype=np.int64)
    changes[known] = np.diff(values[known], prepend=np.nan) != 0
    broken = known & ~holds
    lasted, readings = (streak(clock, holds, broken) for clock in (times, changes.cumsum()))
    return (lasted >= DAY) | (readings + 1 >= CONFIRMING_READINGS)
