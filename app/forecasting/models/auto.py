"""`auto`: a weighted mean of a few models, fitted on validation rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.data.predictions import aligned, averaged
from app.forecasting.data.series import Kind, Table
from app.forecasting.evaluation.metrics import ROUNDING
from app.forecasting.models.registry import specs

# `trailing_1d` is left out: any weight on it would carry a lone jump forward as a rate.
COMPONENTS = ("pooled_xgboost", "xgboost", "smoothing", "median_7d", "no_change")
"""Every benchmark of `auto` also runs these."""
PRIORS = {
    "pool": {"pooled_xgboost": 0.5, "xgboost": 0.2, "smoothing": 0.3},
    "coin": {"no_change": 0.9, "pooled_xgboost": 0.05, "smoothing": 0.05},
}
FALLBACKS = ("median_7d", "no_change", "xgboost")
OUTSIDE_CHANCE = 0.03  # What a component outside the prior can start from, given evidence.
LEARNING_RATE = 0.5
MIN_HORIZONS = 5
MIN_SHARE = 0.02
Weights = dict[str, float]


def prior(kind: Kind, available: Sequence[str]) -> Weights:
    """The weights with no evidence, as for a pool too young to benchmark. They sum to 1."""
    choices = [PRIORS[kind], *({name: 1.0} for name in FALLBACKS), dict.fromkeys(available, 1.0)]
    chosen = next(each for each in choices if each.keys() & set(available))
    return _shares(available, np.array([chosen.get(name, 0) for name in available]))


def fit_weights(kind: Kind, horizon: int, validation: Mapping[str, Table]) -> Weights:
    """`validation` holds the same origins, perhaps none, for each component that did not fail."""
    names = list(validation)
    rows = validation[names[0]]
    if len(rows) and not rows["actual"].any():
        # A flat spell says nothing, and may have left the trees with nothing to learn from.
        untrained = [name for name in names if not specs()[name].trains] or names
        return dict.fromkeys(names, 0.0) | prior(kind, untrained)
    # Overlapping targets count once.
    evidence = np.minimum(np.diff(rows["origin"]), horizon).sum() / horizon
    if evidence < MIN_HORIZONS:
        return prior(kind, names)

    errors = np.abs([table["forecast"] - table["actual"] for table in validation.values()])
    # All components miss a burst by the same vast amount, which would hide their differences.
    least = errors.min(axis=0)
    losses = (errors - least + np.minimum(least, rows["scale"])).mean(axis=1) + ROUNDING
    start = np.array([*prior(kind, names).values()]) + OUTSIDE_CHANCE * np.isin(names, COMPONENTS)
    best = losses[start > 0].min()
    return _shares(names, start * np.minimum(best / losses, 1) ** (LEARNING_RATE * evidence))


def blend_fold(kind: Kind, horizon: int, components: Mapping[str, Table]) -> tuple[Table, Weights]:
    """One fold's predictions for `auto`, from those of its components."""
    tables = dict(zip(components, aligned(list(components.values())), strict=True))
    weights = fit_weights(kind, horizon, {name: t[~t["tested"]] for name, t in tables.items()})
    return averaged(np.array([*weights.values()]), [tables[name] for name in weights]), weights


def _shares(names: Sequence[str], weights: Floats) -> Weights:
    """Slivers are dropped: on a very steady series they would be most of the error."""
    kept = np.where(weights >= MIN_SHARE * weights.sum(), weights, 0)
    return dict(zip(names, (kept / kept.sum()).tolist(), strict=True))
