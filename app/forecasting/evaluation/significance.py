"""Whether a model's lead over the reference is more than luck.

One Diebold-Mariano test gives the p-value, the verdict and the interval, so they always agree.
Targets overlap and sibling pools move together, so errors are first summed over calendar periods
of one horizon, which every series shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.evaluation.metrics import RATIO_LIMITS

Verdict = Literal[
    "better", "worse", "not distinguishable", "too short to tell", "erratic data", "reference"
]
ALPHA = 0.05
MIN_PERIODS = 8


@dataclass(frozen=True, eq=False)
class Losses:
    """One series' absolute errors, summed over each period that has test rows."""

    periods: Ints
    sums: Floats
    """Three rows: the model's errors, the reference's, and the count of predictions."""

    @classmethod
    def of(cls, origins: Ints, horizon: int, model: Floats, reference: Floats) -> Self:
        periods, starts = np.unique(origins // horizon, return_index=True)
        return cls(periods, np.add.reduceat([model, reference, np.ones(len(model))], starts, 1))


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    p_value: float | None = None
    skill_lower: float | None = None
    skill_upper: float | None = None


def compare(skill: float, losses: Sequence[Losses], models: int) -> Comparison:
    """With Bonferroni's correction for the number of `models` that are compared at once."""
    from scipy.special import stdtr, stdtrit  # Slow to import, and start-up does not need it.

    periods = np.unique(np.concatenate([each.periods for each in losses]))
    if len(periods) < MIN_PERIODS:
        return Comparison("too short to tell")
    sums = np.zeros((3, len(losses), len(periods)))
    for row, each in enumerate(losses):
        sums[:, row, np.searchsorted(periods, each.periods)] = each.sums

    difference, error, freedom = _difference(1 - skill), _standard_error(sums), len(periods) - 1
    p_value = min(2 * models * float(stdtr(freedom, -abs(difference) / error)), 1.0)
    margin = error * float(stdtrit(freedom, 1 - ALPHA / (2 * models)))
    lower, upper = _skill(difference + margin), _skill(difference - margin)
    verdict: Verdict = "better" if lower > 0 else "worse" if upper < 0 else "not distinguishable"
    return Comparison(verdict, p_value, min(lower, skill), max(upper, skill))


def _difference(ratio: float) -> float:
    """The model's error less the reference's, over their sum: the scale on which we test."""
    return (ratio - 1) / (ratio + 1)


def _skill(difference: float) -> float:
    least, most = map(_difference, RATIO_LIMITS)
    bounded = min(max(difference, least), most)
    return -2 * bounded / (1 - bounded)


def _standard_error(sums: Floats) -> float:
    """Of the mean difference over series, by Newey and West."""
    model, reference, count = sums
    rows = count.sum(axis=1, keepdims=True)
    size = (model + reference).sum(axis=1, keepdims=True)
    # Errors that are all rounding noise count as a tie.
    gaps = np.where(size > 1e-10 * rows, (model - reference) / np.maximum(size, 1e-300), 0)
    centred = (gaps - gaps.sum(axis=1, keepdims=True) * count / rows).mean(axis=0)
    periods = len(centred)
    lags = max(2, round(periods ** (1 / 3)))
    variance = centred @ centred + 2 * sum(
        (1 - lag / (lags + 1)) * (centred[lag:] @ centred[:-lag]) for lag in range(1, lags + 1)
    )
    # Harvey, Leybourne and Newbold's correction for a short sample.
    shrink = (periods - 1 - 2 * lags + lags * (lags + 1) / periods) / periods
    return float(np.sqrt(max(variance, 1e-12) / shrink))
