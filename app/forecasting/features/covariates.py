"""Features from the covariates that a spec names, which are joined to the series beforehand."""

from typing import Literal

import numpy as np
import pandas as pd

from app.forecasting.arrays import Floats, Ints, ratio
from app.forecasting.data.covariates import covariate_column
from app.forecasting.data.series import Series
from app.forecasting.spec import Spec
from app.times import DAY

PREFIX = "covariate_"
USUAL_SPAN = 28 * DAY
Statistic = Literal["mean", "std", "min"]


def covariate_features(series: Series, origins: Ints, spec: Spec) -> dict[str, Floats]:
    """Each name ends in one word, so that no two covariates' features can share a name."""
    return {
        f"{PREFIX}{name}_{word}": column
        for name in spec.covariates
        for word, column in _features(series, _joined(series, name), origins, spec.horizon).items()
    }


def blank_covariates(series: Series, spec: Spec) -> list[str]:
    """Those with no value at the newest row."""
    return [name for name in spec.covariates if np.isnan(_joined(series, name)[-1])]


def _joined(series: Series, covariate: str) -> Floats:
    """Its value as known at each row. A blank is not filled in, since the value has expired."""
    return series.readings.get(covariate_column(covariate), np.full(len(series.times), np.nan))


def _features(series: Series, values: Floats, origins: Ints, horizon: int) -> dict[str, Floats]:
    rows = np.searchsorted(series.times, origins)
    slack = np.minimum(series.spacing_at(origins) // 2, horizon - 1)

    def lagged(column: Floats, horizons: int = 1) -> Floats:
        """At the row nearest to that many horizons ago, since times are irregular."""
        then = np.searchsorted(series.times, origins - horizons * horizon + slack, "right") - 1
        return np.where(then >= 0, column[then], np.nan)

    def rolling(column: Floats, span: int, statistic: Statistic = "mean") -> Floats:
        timed = pd.Series(column, series.times.astype("datetime64[us]"))
        return timed.rolling(pd.Timedelta(span, "us")).agg(statistic).to_numpy()

    # The logarithms of a signed series' positive values would be wild, and mean nothing.
    logs = np.log(np.where(rolling(values, USUAL_SPAN, "min") > 0, values, np.nan))
    usual, deviation = rolling(values, USUAL_SPAN), rolling(values, USUAL_SPAN, "std")
    return {
        "level": values[rows],
        "log": logs[rows],
        "mean": rolling(values, horizon)[rows],
        "logmean": rolling(logs, horizon)[rows],
        "change": values[rows] - lagged(values),
        "return": logs[rows] - lagged(logs),
        "lag1": lagged(values),
        "lag2": lagged(values, 2),
        "zscore": ratio(values - usual, deviation)[rows],
    }
