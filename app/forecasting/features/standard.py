"""The `standard` protocol's features, in units of the series' own growth."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, known_mean, known_median, ratio
from app.forecasting.data.series import EXTRAS, Series
from app.forecasting.features import indicators
from app.forecasting.features.indicators import calendar, token_imbalance, weekend_days
from app.forecasting.features.rewards import reward_features
from app.forecasting.features.scale import AGO, DAYS, daily_scale
from app.forecasting.smoother.combine_rules import smoothed
from app.forecasting.total_yield.index import YieldIndex
from app.forecasting.total_yield.rule import YieldRule
from app.times import DAY, HOUR

RULE_COLUMNS = ("weekend", "weekday", "calm", "slow", "next_update", "reversal")


def scale_free_features(series: Series, origins: Ints, horizon: int) -> dict[str, Floats]:
    days, share = series.past_growth(origins, DAY, DAYS), horizon / DAY
    scale = daily_scale(series, origins, days)
    if isinstance(series, YieldIndex):
        rule = YieldRule.of(series, origins, horizon)
        centre, spread, rules, rewards = rule.median, rule.spread, {}, reward_features(rule)
    else:
        centre, spread, every_rule = smoothed(series, origins, horizon)
        rules, rewards = {name: every_rule[name] for name in RULE_COLUMNS}, {}

    rates = {f"growth_{ago}d_ago": days[:, -1 - ago] for ago in (0, 1, 2, 6)}
    for hours in (4, 12):
        rates[f"growth_{hours}h"] = series.growth(origins, hours * HOUR) * 24 / hours
    sizes = {"smoothed": ratio(centre, scale * share), "spread": ratio(spread, scale * share)}
    for count in (3, 7, 28):
        window = days[:, -count:]
        rates[f"mean_{count}d"] = mean = known_mean(window)
        rates[f"median_{count}d"] = known_median(window)
        deviation = np.sqrt(known_mean((window - mean[:, None]) ** 2))
        sizes[f"std_{count}d"] = ratio(deviation, scale)
    sizes |= {name: ratio(rate * share - centre, spread) for name, rate in rates.items()}
    sizes |= {f"rule_{name}": ratio(each - centre, spread) for name, each in rules.items()}
    sizes["change_1d"] = ratio((days[:, -1] - days[:, -2]) * share, spread)
    for name in EXTRAS:  # Only as changes, since files give these in any unit.
        for count in (1, 7):
            before = _newest(series, name, origins - count * DAY)
            sizes[f"{name}_change_{count}d"] = ratio(_newest(series, name, origins), before) - 1

    largest, _, total = indicators.balance_extremes(series)
    balance = ratio(largest, total)
    balance_now = series.last_known(balance, origins)
    return {
        **{name: np.arcsinh(column) for name, column in sizes.items()},
        "days_since_burst": np.where(np.abs(days) > 2 * scale[:, None], AGO, DAYS).min(axis=1),
        "days_since_change": np.where(np.abs(days) > 0, AGO, DAYS).min(axis=1),
        "rsi": indicators.relative_strength(np.nan_to_num(days[:, -14:])),
        "balance_ratio": balance_now,
        "balance_change_1d": np.abs(balance_now - series.last_known(balance, origins - DAY)),
        "imbalance": series.last_known(token_imbalance(series), origins),
        "weekend_ahead": (weekend_days(origins + horizon) - weekend_days(origins)) / share,
        # With under a year of history, the month would only let a model memorise its rows.
        **{name: wave for name, wave in calendar(origins).items() if "month" not in name},
        **rewards,
    }


def _newest(series: Series, name: str, times: Ints) -> Floats:
    return series.last_known(series.extra(name), times)
