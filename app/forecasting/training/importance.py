"""Permutation importance: how much a model's test error rises when a family is shuffled."""

from collections import defaultdict
from copy import copy

import numpy as np

from app.forecasting.arrays import Ints
from app.forecasting.data.design import Design
from app.forecasting.data.folds import Fold
from app.forecasting.data.predictions import tabulate
from app.forecasting.evaluation.metrics import absolute_errors
from app.forecasting.features.families import family_of
from app.forecasting.training.fitted import Fitted

SHUFFLES = 3


def shuffled_errors(fitted: Fitted, design: Design, fold: Fold) -> dict[str, float]:
    """By family, the sum of the absolute errors on the fold's test rows.

    A family's features are shuffled together, since any one of them can stand in for the others.
    """
    at = fold.test[~design.history.misread(design.origins[fold.test], design.horizon)]
    families, errors = defaultdict(list), defaultdict[str, float](float)
    for name in fitted.scaler.names:
        families[family_of(name)].append(name)
    table, random = tabulate(design, at, np.zeros(len(at)), fold), np.random.default_rng(0)
    for order in (random.permutation(at) for _ in range(SHUFFLES)):
        for family, names in families.items():
            table["forecast"] = fitted.growth((_reordered(design, names, at, order), at))
            errors[family] += absolute_errors(design.spec.protocol, table).sum() / SHUFFLES
    return dict(errors)


def _reordered(design: Design, names: list[str], at: Ints, order: Ints) -> Design:
    rows, changed = np.arange(len(design.origins)), copy(design)
    rows[at] = order
    vars(changed)["columns"] = design.columns | {name: design.columns[name][rows] for name in names}
    return changed
