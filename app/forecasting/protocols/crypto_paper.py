"""The crypto paper: 30 past differences, twelve monthly refits, and Table A1's settings."""

from typing import Any

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.predictions import Predictions
from app.forecasting.data.series import Series, grown
from app.forecasting.protocols import net_presets
from app.forecasting.protocols.base import Columns, Protocol
from app.times import DAY

WINDOW = 30

# Table A1. Whatever it leaves out is scikit-learn's default.
PRESETS: dict[str, dict[str, Any]] = {
    "arima": {"p": 1, "d": 0, "q": 2},
    "knn": {"neighbours": 28, "weights": "uniform", "power": 2},
    "svr": {"kernel": "poly", "degree": 5, "gamma": "auto", "penalty": 100.0, "epsilon": 0.1},
    "random_forest": {
        "trees": 200,
        "criterion": "squared_error",
        "max_depth": 100,
        "max_features": "sqrt",
        "min_leaf_rows": 1,
    },
    **net_presets.CRYPTO_PRESETS,
}
# Each list starts with Table A1's value.
GRIDS: dict[str, dict[str, list[Any]]] = {
    "arima": {"p": [1, 0, 2], "q": [2, 0, 1]},
    "knn": {"neighbours": [28, 14, 56], "weights": ["uniform", "distance"], "power": [2, 1]},
    "svr": {"degree": [5, 3], "penalty": [100.0, 10.0, 1.0], "epsilon": [0.1, 0.01]},
    "random_forest": {"trees": [200, 100], "max_depth": [100, 10], "max_features": ["sqrt", 0.5]},
    **net_presets.CRYPTO_GRIDS,
}


def _differences(series: Series, origins: Ints, horizon: int) -> Columns:
    prices = np.exp(series.log_at(origins[:, None] - DAY * np.arange(WINDOW, -1, -1)))
    changes = np.diff(prices, axis=1)
    return {f"difference_{WINDOW - 1 - day}d_ago": changes[:, day] for day in range(WINDOW)}


def _scaled_price(growth: Floats, rows: Predictions) -> Floats:
    low, high = rows["low"], rows["high"]
    return (grown(rows["price"], growth) - low) / np.where(high > low, high - low, high)


CRYPTO_PAPER = Protocol(
    name="crypto-paper",
    default_kind="coin",
    features=_differences,
    encode=lambda growth, start, scale: start * np.expm1(growth),
    decode=lambda value, start, scale: np.log1p(np.maximum(value / start, -0.99)),
    scaling="min-max",
    window=None,
    warm_up_days=WINDOW,
    test_months=12,
    measure=_scaled_price,
    unit="min-max scaled price",
    ranking="rmse",
    scores_each_fold=True,
    tests_stationarity=True,
    presets=PRESETS,
    grids=GRIDS,
)
