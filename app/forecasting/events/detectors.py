"""The kinds of event, the detector of each, and which of them are in force."""

from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from app.forecasting.arrays import Ints, Mask
from app.forecasting.events import declines, price_faults, runs
from app.forecasting.events.episodes import Episode
from app.forecasting.events.history import History
from app.times import WEEK

EventKind = Literal[
    "loss",
    "jump",
    "bad_reading",
    "erratic",
    "imbalance",
    "off_peg",
    "outflow",
    "yield_drop",
    "no_fees",
    "stale",
    "sync_failed",
]
RUN: tuple[EventKind, ...] = ("imbalance", "off_peg")
UNRANKED: tuple[EventKind, ...] = ("erratic", "loss", *RUN)
"""These keep a pool out of the ranking and the plan."""
NO_NEW_MONEY: tuple[EventKind, ...] = ("outflow",)
"""The plan keeps what is in such a pool, and adds nothing."""
MAX_LAG = WEEK
"""A pool whose data is further behind the newest is not ranked either."""

Detector = Callable[[History], Iterable[Episode]]
PRICE_DETECTORS: dict[EventKind, Detector] = {
    "loss": price_faults.losses,
    "jump": price_faults.jumps,
    "bad_reading": price_faults.bad_readings,
    "erratic": price_faults.erratic_spells,
    "no_fees": price_faults.no_fees,
}
"""These read the virtual price, so a pool that has only quotes is spared them."""
DETECTORS: dict[EventKind, Detector] = {
    "imbalance": runs.imbalances,
    "off_peg": runs.depegs,
    "outflow": declines.outflows,
    "yield_drop": declines.yield_drops,
    "bad_reading": price_faults.bad_quotes,
}


@dataclass(frozen=True)
class Event:
    kind: EventKind
    start: int
    """The first observation at which it could be known."""
    end: int | None
    """None while it is in force."""
    message: str


def events(history: History, kinds: Container[EventKind] = get_args(EventKind)) -> list[Event]:
    """What the rows show, oldest first. Time is the series' own: it ends at the newest row."""
    series = history.series
    if not series.target.is_yield:
        return []
    found = _detect(PRICE_DETECTORS, history.of_base, kinds) if series.priced.any() else []
    if not series.priced[-1]:  # A price that is no longer read only looks flat.
        found = [each for each in found if each.kind != "no_fees"]
    found += _detect(DETECTORS, history, kinds)
    return [
        replace(each, end=None) if each.end is not None and each.end > series.times[-1] else each
        for each in sorted(found, key=lambda each: each.start)
    ]


def _detect(
    detectors: dict[EventKind, Detector], history: History, kinds: Container[EventKind]
) -> list[Event]:
    return [
        Event(kind, *each)
        for kind, detect in detectors.items()
        if kind in kinds
        for each in detect(history)
    ]


def quote_events(total_yield: History) -> list[Event]:
    """What only total yield shows of a pool with quotes. It holds for its virtual price too."""
    return _detect(DETECTORS, total_yield, ("bad_reading", "yield_drop"))


def flags(found: Iterable[Event]) -> dict[EventKind, str]:
    """The newest message of each kind that is in force."""
    return {each.kind: each.message for each in found if each.end is None}


def kinds_since(history: History, time: int) -> list[EventKind]:
    """The kinds that were in force at any moment from `time` on."""
    return sorted({each.kind for each in events(history) if each.end is None or each.end >= time})


def flagged_at(history: History, times: Ints, kinds: Collection[EventKind] = UNRANKED) -> Mask:
    """Whether any of those `kinds` was in force at each of the rising `times`, as known by then."""
    mask = np.zeros(len(times), dtype=bool)
    # Later rows revise the price's events, but never a run, so that is looked for only once.
    in_runs = _detect(DETECTORS, history, kinds) if history.series.target.is_yield else []
    for known, stretch in history.as_known(times):
        for each in [*in_runs, *events(known, PRICE_DETECTORS.keys() & kinds)]:
            over = each.end is not None and times[stretch] >= each.end
            mask[stretch] |= (times[stretch] >= each.start) & np.logical_not(over)
    return mask
