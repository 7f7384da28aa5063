"""Features of a pool's rewards, for total yield."""

import numpy as np

from app.forecasting.arrays import Floats, known_median, ratio
from app.forecasting.total_yield.rule import YieldRule
from app.times import YEAR


def reward_features(rule: YieldRule) -> dict[str, Floats]:
    """In units of the rule's usual error, but for the share."""
    index, today, years = rule.index, rule.today["rewards"], rule.horizon / YEAR
    days = index.known_days(index.rates["rewards"], rule.origins, 28) * years
    voted = (index.quotes["next_crv"] - index.quotes["crv"])[index.rows_at(rule.origins)] * years
    changes = {
        "reward_today": today - rule.medians["rewards"],
        "reward_change_1d": today - days[:, -2],
        "reward_change_7d": today - days[:, -8],
        "reward_above_median": today - known_median(days),
        "reward_next_week": voted,
    }
    return {
        "reward_share": np.clip(ratio(rule.medians["rewards"], rule.median), 0, 1),
        **{name: np.arcsinh(change / rule.spread) for name, change in changes.items()},
    }
