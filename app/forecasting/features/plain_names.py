"""What each family of the `standard` features stands for, in words for any reader."""

import re

from app.forecasting.features.covariates import PREFIX

_FAMILIES = {
    r"growth_\d+h|growth_0d_ago|change_1d": "its growth in the last day",
    r"growth_\d+d_ago|(mean|median)_\d+d|rule_(calm|slow|reversal)|rsi": "its recent trend",
    r"spread|std_\d+d": "how unsteady it has been",
    r"days_since_burst": "the time since its last burst",
    r"days_since_change|rule_next_update": "the timing of its payouts",
    r"weekend_ahead|rule_week\w+|(hour|weekday)_\w+": "the time of the week",
    r"volume_\w+": "the change in trading volume",
    r"apy_\w+": "the change in its quoted APY",
    r"(supply|tvl)_\w+": "money entering or leaving the pool",
    r"balance_\w+|imbalance": "the balance between its coins",
    r"reward\w+": "the course of its rewards",
}


def plain_name(feature: str) -> str | None:
    """None for the level that a model starts from, and for another protocol's feature."""
    if feature.startswith(PREFIX):
        return f"the covariate {feature.removeprefix(PREFIX).rpartition('_')[0]}"
    return next((name for names, name in _FAMILIES.items() if re.fullmatch(names, feature)), None)
