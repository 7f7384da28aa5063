"""What a forecast of total yield says beyond its growth."""

from dataclasses import dataclass

import numpy as np

from app.forecasting.arrays import finite
from app.forecasting.total_yield.index import Part
from app.forecasting.total_yield.rewards import crv_shares
from app.forecasting.total_yield.rule import YieldRule, total


@dataclass(frozen=True)
class Breakdown:
    parts: dict[Part, float | None]
    """Expected log growth over the horizon, which adds up to the mean. None if not known."""
    today: dict[Part, float | None]
    """The same, if today's rates held."""
    crv_shares: tuple[float, float] | None
    """Of the rewards today and ahead: what a boost multiplies. None if they are not split."""
    fall_chance: float | None
    spread: float
    """This and `may_lose` are as in `Predictions`: an interval at another level needs them."""
    may_lose: bool


def break_down(rule: YieldRule, mean: float, fall_chance: float) -> Breakdown:
    """For a rule of one origin. Another model's `mean` is shared out as the rule's own is."""
    sizes = {part: np.abs(each) for part, each in rule.means.items()}
    if not total(sizes):
        sizes = {part: each + 1 for part, each in sizes.items()}
    rest = mean - total(rule.means)
    parts = {part: each + rest * sizes[part] / total(sizes) for part, each in rule.means.items()}
    return Breakdown(
        parts={part: finite(each.item()) for part, each in parts.items()},
        today={part: finite(each.item()) for part, each in rule.today.items()},
        crv_shares=crv_shares(rule.index, rule.origins.item(), rule.horizon),
        fall_chance=fall_chance,
        spread=rule.spread.item(),
        may_lose=rule.may_lose.item(),
    )
