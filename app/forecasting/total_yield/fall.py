"""The chance that the yield over the horizon comes out well below today's, and its score."""

import numpy as np

from app.forecasting.arrays import Floats, Mask
from app.forecasting.data.predictions import Predictions
from app.forecasting.total_yield.distribution import Distribution

FALL = 0.2


def fell(rows: Predictions) -> Mask:
    return rows["actual"] < _threshold(rows)


def fall_chance(past: Predictions, rows: Predictions) -> Floats:
    """From the same distribution as the interval, so the two always agree."""
    return Distribution.of(past, rows).chance_below(_threshold(rows))


def fall_scores(rows: Predictions) -> dict[str, float]:
    brier = np.mean((rows["fall_chance"] - fell(rows)) ** 2)
    return {"brier": float(brier), "fall_rate": float(fell(rows).mean())}


def brier_skill(brier: float, fall_rate: float) -> float | None:
    """Against always giving `fall_rate`. None if yield always fell, or never did."""
    return 1 - brier / (fall_rate * (1 - fall_rate)) if 0 < fall_rate < 1 else None


def _threshold(rows: Predictions) -> Floats:
    return rows["today"] - FALL * np.abs(rows["today"])
