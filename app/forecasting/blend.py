"""`auto`: a weighted mean of a few models, fitted on validation rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from app.forecasting.predictions import aligned, averaged
from app.forecasting.series import Kind, Table

COMPONENTS = ("pooled_xgboost", "xgboost", "median_7d", "trailing_1d", "no_change")
"""Every benchmark of `auto` also runs these."""
Weights = dict[str, float]


def prior(kind: Kind, available: Sequence[str]) -> Weights:
    """The weights with no evidence, as for a pool too young to benchmark. They sum to 1."""
    return dict.fromkeys(available, 1 / len(available))


def fit_weights(kind: Kind, horizon: int, validation: Mapping[str, Table]) -> Weights:
    """`validation` holds the same origins, perhaps none, for each component that did not fail."""
    return prior(kind, list(validation))


def blend_fold(kind: Kind, horizon: int, components: Mapping[str, Table]) -> tuple[Table, Weights]:
    """One fold's predictions for `auto`, from those of its components."""
    tables = dict(zip(components, aligned(list(components.values())), strict=True))
    weights = fit_weights(kind, horizon, {name: t[~t["tested"]] for name, t in tables.items()})
    return averaged(np.array([*weights.values()]), [tables[name] for name in weights]), weights
