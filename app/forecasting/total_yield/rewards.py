"""The forecast of rewards, which follow weekly votes and are shared among all deposits."""

from typing import NamedTuple

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_median, ratio
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.outliers import discounted, rate_limit
from app.times import DAY, WEEK


class Pull(NamedTuple):
    """A rate goes a share of the way down, or up, to the median of some days, over a time."""

    days: int
    down: float
    up: float
    time: int


PULLS = (Pull(7, down=0.5, up=0.25, time=5 * DAY), Pull(28, down=0.25, up=0, time=14 * DAY))
WEEKLY_DECAY = 0.03
INFLOW = 0.1 / DAY  # After a week, TVL grows by this share of a new reward's yearly rate.
STEPS = 30  # The horizon is forecast in this many equal steps.


def reward_rate(index: YieldIndex, days: Floats, origins: Ints, horizon: int) -> Floats:
    """The rate over the horizon, from the newest quotes and the last known daily rates."""
    rows, limit = index.rows_at(origins), rate_limit(days)[:, None]
    today, crv, next_crv = (index.quotes[key][rows, None] for key in ("rewards", "crv", "next_crv"))
    change = discounted(next_crv, limit) - discounted(crv, limit)
    voted = ~np.isnan(change)
    ahead = (np.arange(STEPS) + 0.5) * (horizon / STEPS)

    def median_of(count: int) -> Floats:
        return np.minimum(known_median(days[:, -count:])[:, None], limit)

    rates = np.where(today > limit, np.maximum(discounted(today, limit), median_of(7)), today)
    # Where the gauge's weights are known, only the other rewards need a guess.
    guessed = np.where(voted, np.clip(np.nan_to_num(1 - ratio(crv, today)), 0, 1), 1)
    for pull in PULLS:
        distance = median_of(pull.days) - rates
        share = np.where(distance < 0, pull.down, pull.up) * -np.expm1(-ahead / pull.time)
        rates = rates + guessed * share * distance

    after_thursday = ahead - (WEEK - origins[:, None] % WEEK)  # 1970 began on a Thursday.
    in_later_week = np.clip(0.5 + after_thursday / (horizon / STEPS), 0, 1)
    rates = np.maximum(rates + in_later_week * np.nan_to_num(change), 0)
    unknown_votes = np.maximum(np.ceil(after_thursday / WEEK) - voted, 0)
    return (_diluted(rates, days, ahead) * (1 - WEEKLY_DECAY) ** unknown_votes).mean(axis=1)


def _diluted(rates: Floats, days: Floats, ahead: Floats) -> Floats:
    """A new reward draws TVL. One that has stood for weeks has drawn all that it will."""
    new = np.maximum(rates - known_median(np.nan_to_num(days))[:, None], 0)
    return rates - new + new / (1 + INFLOW * new * np.maximum(ahead - WEEK, 0))
