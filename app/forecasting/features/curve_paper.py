"""The Curve paper's features, in the price's own units, with lags and windows in hours."""

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints, ratio
from app.forecasting.data.series import Series
from app.forecasting.features.indicators import balance_extremes, calendar, relative_strength
from app.times import HOUR

LAG_HOURS = (1, 6, 24, 48, 72, 96, 120, 144, 168)
CHANGE_HOURS = (1, 6, 24, 168)
WINDOW_HOURS = (24, 168, 672)
RSI_STEPS = 14


def paper_features(series: Series, origins: Ints, horizon: int) -> dict[str, Floats]:
    spacing = series.spacing_at(origins)
    steps = series.past_growth(origins, spacing[:, None], RSI_STEPS)
    return {
        **_lags_and_changes(series, origins, spacing),
        **_rolling_statistics(series, origins),
        **_liquidity(series, origins),
        "rsi": relative_strength(steps),
        **calendar(origins),
    }


def _lags_and_changes(series: Series, origins: Ints, spacing: Ints) -> dict[str, Floats]:
    now = np.exp(series.log_at(origins))
    columns = {}
    for hours in LAG_HOURS:
        then = np.exp(series.log_at(origins - hours * HOUR))
        # A lag shorter than the spacing would only restate the current price. Clocks drift a bit.
        then[hours * HOUR < 0.95 * spacing] = np.nan
        columns[f"price_lag_{hours}h"] = then
        if hours in CHANGE_HOURS:
            columns[f"change_{hours}h"] = now - then
            columns[f"log_return_{hours}h"] = np.log(now / then)
    return columns


def _rolling_statistics(series: Series, origins: Ints) -> dict[str, Floats]:
    table = pd.DataFrame(
        {"price": series.values} | {name: series.extra(name) for name in ("supply", "volume")},
        index=series.times.astype("datetime64[us]"),
    )
    rows = np.searchsorted(series.times, origins)
    columns = {}
    for hours in WINDOW_HOURS:
        window = table.rolling(f"{hours}h")
        for name, means in window.mean().items():
            columns[f"{name}_mean_{hours}h"] = means.to_numpy()[rows]
        deviation = window["price"].std().to_numpy()[rows]
        columns[f"price_std_{hours}h"] = deviation
        columns[f"price_cv_{hours}h"] = deviation / columns[f"price_mean_{hours}h"]
    return columns


def _liquidity(series: Series, origins: Ints) -> dict[str, Floats]:
    largest, smallest, total = balance_extremes(series)
    levels = {name: series.extra(name) for name in ("volume", "apy", "supply", "tvl")}
    levels |= {"balance_ratio": ratio(largest, total), "imbalance": largest - smallest}
    columns = {name: series.last_known(column, origins) for name, column in levels.items()}
    for hours in (24, 168):
        before = series.last_known(levels["supply"], origins - hours * HOUR)
        columns[f"supply_change_{hours}h"] = ratio(columns["supply"], before) - 1
    return columns
