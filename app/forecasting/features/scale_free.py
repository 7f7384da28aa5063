"""The papers' feature families, each divided by the series' own recent growth."""

import numpy as np

from app.forecasting.features.common import (
    balance_extremes,
    calendar,
    extra,
    ratio,
    relative_strength,
)
from app.forecasting.series import DAY, HOUR, YEAR, Floats, Ints, Series

DAYS = 28


def trailing_scale(series: Series, origins: Ints, horizon: int) -> Floats:
    """The usual size of growth over one horizon. It is 0 only if four weeks were flat."""
    sizes = np.abs(series.past_growth(origins, DAY, DAYS))
    weights = np.where(np.isnan(sizes), 0, 0.85 ** np.arange(DAYS, 0, -1))
    daily = ratio((np.nan_to_num(sizes) * weights).sum(axis=1), weights.sum(axis=1))
    return np.nan_to_num(daily) * horizon / DAY


def scale_free_features(series: Series, origins: Ints, horizon: int) -> dict[str, Floats]:
    scale = trailing_scale(series, origins, DAY)
    days = ratio(series.past_growth(origins, DAY, DAYS), scale[:, None])
    sizes = {f"growth_{ago}d_ago": days[:, -1 - ago] for ago in range(7)}
    for hours in (4, 8, 12):
        sizes[f"growth_{hours}h"] = ratio(series.growth(origins, hours * HOUR), scale) * 24 / hours
    for count in (3, 7, 14, 28):
        window = days[:, -count:]
        sizes[f"mean_{count}d"] = window.mean(axis=1)
        sizes[f"median_{count}d"] = np.median(window, axis=1)
        sizes[f"std_{count}d"] = window.std(axis=1)
    apy = series.last_known(extra(series, "apy"), origins)
    sizes["apy"] = ratio(apy / 100 * DAY / YEAR, scale)
    largest, smallest, total = balance_extremes(series)
    levels = {name: extra(series, name) for name in ("volume", "supply", "tvl")}
    for name, level in levels.items():
        for count in (1, 7):
            before = series.last_known(level, origins - count * DAY)
            sizes[f"{name}_change_{count}d"] = ratio(series.last_known(level, origins), before) - 1
    return {
        **{name: np.arcsinh(column) for name, column in sizes.items()},
        "rsi": relative_strength(days[:, -14:]),
        "balance_ratio": series.last_known(ratio(largest, total), origins),
        "imbalance": series.last_known(ratio(largest - smallest, total), origins),
        **calendar(origins),
    }
