"""What a forecast of total yield says beyond its growth."""

from dataclasses import dataclass

import numpy as np

from app.forecasting.arrays import finite
from app.forecasting.total_yield.index import Part, YieldIndex
from app.times import YEAR


@dataclass(frozen=True)
class Breakdown:
    parts: dict[Part, float | None]
    """Expected log growth over the horizon, which adds up to the mean. None if not known."""
    today: dict[Part, float | None]
    """The same, if today's rates held."""
    crv_share: float | None
    """The share of the rewards that a boost multiplies. None if the source does not split them."""
    fall_chance: float | None


def break_down(
    index: YieldIndex, horizon: int, mean: float, fall_chance: float | None
) -> Breakdown:
    """For the forecast from the newest row."""
    today = {key: each[0] * horizon / YEAR for key, each in index.today(index.times[-1:]).items()}
    known = np.abs([each for each in today.values() if not np.isnan(each)]) + 1e-18
    rest = mean - np.nansum([*today.values()])
    parts = {key: each + rest * (abs(each) + 1e-18) / known.sum() for key, each in today.items()}
    crv, rewards = (index.quotes[key][-1] for key in ("crv", "rewards"))
    return Breakdown(
        parts={key: finite(each) for key, each in parts.items()},
        today={key: finite(each) for key, each in today.items()},
        crv_share=finite(min(crv / rewards, 1)) if rewards > 0 else None,
        fall_chance=fall_chance,
    )
