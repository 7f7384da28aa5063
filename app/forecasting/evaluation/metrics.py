"""Errors of one model on one series, as plain functions over its table of predictions."""

import numpy as np

from app.forecasting.arrays import Floats, Mask, finite
from app.forecasting.data.predictions import Predictions
from app.forecasting.protocols.base import Protocol

Metrics = dict[str, float | None]
ROUNDING = 1e-14  # Log growth smaller than this is floating-point noise.
RATIO_LIMITS = (0.01, 100)


def absolute_errors(protocol: Protocol, table: Predictions) -> Floats:
    return np.abs(
        protocol.measure(table["forecast"], table) - protocol.measure(table["actual"], table)
    )


def error_summary(protocol: Protocol, table: Predictions, forecast: Floats) -> dict[str, Floats]:
    """MAE and RMSE for each row of `forecast`; MAPE and R² too where errors are on prices."""
    actual = protocol.measure(table["actual"], table)
    errors = np.abs(protocol.measure(forecast, table) - actual)
    groups = table["fold"] if protocol.scores_each_fold else np.zeros(len(table))
    _, starts, group_of, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )

    def means(values: Floats) -> Floats:
        return np.add.reduceat(values, starts, axis=-1) / sizes

    squared = means(errors**2)
    by_group = {"mae": means(errors), "rmse": np.sqrt(squared)}
    if protocol.scores_each_fold:
        variance = means((actual - means(actual)[group_of]) ** 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            by_group |= {"mape": 100 * means(errors / np.abs(actual)), "r2": 1 - squared / variance}
    return {name: values.mean(axis=-1) for name, values in by_group.items()}


def point_errors(protocol: Protocol, table: Predictions) -> Metrics:
    forecast, actual = table["forecast"], table["actual"]
    summary = error_summary(protocol, table, forecast)
    today = table["previous"] + ROUNDING
    return {
        **{name: finite(value) for name, value in summary.items()},
        "directional_accuracy": float(np.mean((forecast > ROUNDING) == (actual > ROUNDING))),
        "yield_direction": float(np.mean((forecast > today) == (actual > today))),
    }


def bias(protocol: Protocol, table: Predictions) -> float | None:
    """By how much the expected growth was above what happened, on average."""
    expected, actual = (protocol.measure(table[name], table) for name in ("expected", "actual"))
    return finite(float(np.mean(expected - actual)))


def interval_errors(
    protocol: Protocol, table: Predictions, lower: Floats, upper: Floats, level: float
) -> Metrics:
    actual = table["actual"]
    truth, low, high = (protocol.measure(each, table) for each in (actual, lower, upper))
    tail = (1 - level) / 2
    return {
        "coverage": float(np.mean(covers(lower, upper, actual))),
        "width": float(np.mean(high - low)),
        "pinball": (_pinball(truth - low, tail) + _pinball(truth - high, 1 - tail)) / 2,
    }


def covers(lower: Floats, upper: Floats, actual: Floats) -> Mask:
    return (lower - ROUNDING <= actual) & (actual <= upper + ROUNDING)


def error_ratio(error: Floats | float, reference: Floats | float) -> Floats:
    """Two perfect forecasts tie, and no one series can swamp the geometric mean."""
    negligible = 1e4 * ROUNDING
    return np.clip((error + negligible) / (reference + negligible), *RATIO_LIMITS)


def skill(ratios: Floats) -> Floats:
    """One minus the geometric mean over series, the first axis."""
    return 1 - np.exp(np.log(ratios).mean(axis=0))


def _pinball(shortfall: Floats, quantile: float) -> float:
    return float(np.mean(np.maximum(quantile * shortfall, (quantile - 1) * shortfall)))
