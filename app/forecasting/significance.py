"""Whether a model's lead over the reference is more than luck.

Targets overlap and sibling pools move together, so errors are first summed over calendar periods
of one horizon. Every series shares those periods, and they are what is resampled.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from app.forecasting.metrics import error_ratio, skill
from app.forecasting.series import Floats, Ints

Verdict = Literal["better", "worse", "not distinguishable", "reference"]
ALPHA = 0.05
RESAMPLES = 500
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
class Evidence:
    below: float
    """How far the 95% confidence interval reaches below the skill."""
    above: float
    p_value: float
    leads: bool


def weigh(losses: Sequence[Losses]) -> Evidence | None:
    """None if the test period is too short to say anything."""
    periods = np.unique(np.concatenate([each.periods for each in losses]))
    if len(periods) < MIN_PERIODS:
        return None
    sums = np.zeros((3, len(losses), len(periods)))
    for row, each in enumerate(losses):
        sums[:, row, np.searchsorted(periods, each.periods)] = each.sums
    return Evidence(*_bootstrap(sums), *_diebold_mariano(sums))


def verdicts(evidence: Mapping[str, Evidence | None]) -> dict[str, tuple[Verdict, float | None]]:
    """Each model's verdict and p-value, with Holm's correction for the number of models."""
    judged: dict[str, tuple[Verdict, float | None]]
    judged = dict.fromkeys(evidence, ("not distinguishable", None))
    known = sorted((each.p_value, name, each.leads) for name, each in evidence.items() if each)
    corrected = 0.0
    for place, (p_value, name, leads) in enumerate(known):
        corrected = min(max(corrected, p_value * (len(evidence) - place)), 1.0)
        direction: Verdict = "better" if leads else "worse"
        judged[name] = (direction if corrected < ALPHA else "not distinguishable", corrected)
    return judged


def _block_length(periods: int) -> int:
    return max(2, round(periods ** (1 / 3)))


@lru_cache(maxsize=8)
def _resamples(periods: int) -> Floats:
    """(periods, resamples): how often a circular block bootstrap draws each period."""
    block = _block_length(periods)
    starts = np.random.default_rng(0).integers(periods, size=(RESAMPLES, -(-periods // block), 1))
    drawn = ((starts + np.arange(block)) % periods).reshape(RESAMPLES, -1)[:, :periods]
    return np.column_stack([np.bincount(each, minlength=periods) for each in drawn]).astype(float)


def _bootstrap(sums: Floats) -> tuple[float, float]:
    model, reference, count = sums.sum(axis=2, keepdims=True)
    observed = error_ratio(model / count, reference / count)
    model, reference, count = sums @ _resamples(sums.shape[2])
    drawn = np.maximum(count, 1)
    ratios = np.where(count > 0, error_ratio(model / drawn, reference / drawn), observed)
    low, high = np.quantile(skill(ratios) - skill(observed), [ALPHA / 2, 1 - ALPHA / 2])
    return max(-float(low), 0.0), max(float(high), 0.0)


def _diebold_mariano(sums: Floats) -> tuple[float, bool]:
    """The two-sided p-value, and whether the model leads. Each series weighs the same."""
    from scipy.special import stdtr  # Slow to import, and start-up does not need it.

    model, reference, count = sums
    rows = count.sum(axis=1, keepdims=True)
    size = (model + reference).sum(axis=1, keepdims=True)
    # Errors that are all rounding noise count as a tie.
    gaps = np.where(size > 1e-10 * rows, (model - reference) / np.maximum(size, 1e-300), 0)
    centred = (gaps - gaps.sum(axis=1, keepdims=True) * count / rows).sum(axis=0)
    periods, lags = len(centred), _block_length(len(centred))
    variance = centred @ centred + 2 * sum(
        (1 - lag / (lags + 1)) * (centred[lag:] @ centred[:-lag]) for lag in range(1, lags + 1)
    )
    # Harvey, Leybourne and Newbold's correction for a short sample.
    shrink = (periods - 1 - 2 * lags + lags * (lags + 1) / periods) / periods
    statistic = gaps.sum() * np.sqrt(shrink / max(variance, 1e-18))
    return float(2 * stdtr(periods - 1, -abs(statistic))), bool(statistic < 0)
