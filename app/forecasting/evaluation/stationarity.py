"""The Augmented Dickey-Fuller test, before and after differencing."""

import numpy as np
from statsmodels.tsa.stattools import adfuller

from app.forecasting.arrays import Floats, finite
from app.forecasting.evaluation.metrics import Metrics

MAX_ROWS = 20_000


def stationarity(prices: Floats) -> Metrics:
    """Statistics and p-values; a p-value under 0.05 rejects a unit root."""
    results: Metrics = {}
    for name, values in {"before": prices, "after": np.diff(prices)}.items():
        recent = values[-MAX_ROWS:]
        test = adfuller(recent, result_object=True) if np.ptp(recent) else None
        statistic, p_value = (test.statistic, test.pvalue) if test else (np.nan, np.nan)
        results |= {f"statistic_{name}": finite(statistic), f"p_value_{name}": finite(p_value)}
    return results
