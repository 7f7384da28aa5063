"""Features in families, which a model can be run without, and whose importance is measured."""

import re
from typing import Literal

Family = Literal[
    "smoother",
    "growth",
    "trend",
    "volatility",
    "timing",
    "volume",
    "apy",
    "liquidity",
    "balances",
    "calendar",
    "rewards",
    "covariates",
]
_NAMES: dict[Family, str] = {
    "smoother": "smoothed|spread|rule_",
    "growth": "growth_|change_|log_return_|price_lag_|difference_",
    "trend": "mean_|median_|price_mean_|rsi",
    "volatility": "std_|price_std_|price_cv_",
    "timing": "days_since_",
    "volume": "volume",
    "apy": "apy",
    "liquidity": "supply|tvl",
    "balances": "balance_|imbalance",
    "calendar": "weekend_|weekday_|hour_|month_",
    "rewards": "reward_",
    "covariates": "covariate_",
}
"""How the names of each family's features begin."""


def family_of(feature: str) -> Family:
    return next(family for family, names in _NAMES.items() if re.match(names, feature))
