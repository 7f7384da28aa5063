"""Permutation importance: how much a model's test error rises when a family is shuffled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from statistics import fmean
from typing import Any

import numpy as np

from app.forecasting.arrays import Ints
from app.forecasting.data.design import Design
from app.forecasting.data.folds import Fold
from app.forecasting.data.predictions import tabulate
from app.forecasting.evaluation.metrics import absolute_errors, error_ratio
from app.forecasting.features.families import family_of
from app.forecasting.training.fitted import Fitted

SHUFFLES = 3


def shuffled_errors(fitted: Fitted, design: Design, fold: Fold) -> dict[str, Any]:
    """The sum of the absolute errors on the fold's test rows: as it is, and by family.

    A family's features are shuffled together, since any one of them can stand in for the others.
    """
    at = fold.test[~design.history.misread(design.origins[fold.test], design.horizon)]
    table, random = tabulate(design, at, np.zeros(len(at)), fold), np.random.default_rng(0)
    orders = [random.permutation(at) for _ in range(SHUFFLES)]

    def error(rows: Design) -> float:
        table["forecast"] = fitted.growth((rows, at))
        return float(absolute_errors(design.spec.protocol, table).sum())

    families = defaultdict(list)
    for name in fitted.scaler.names:
        families[_group(name)].append(name)
    shuffled = {
        family: fmean(error(_reordered(design, names, at, order)) for order in orders)
        for family, names in families.items()
    }
    return {"error": error(design), "shuffled_errors": shuffled}


def mean_ratios(folds: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """By family, the shuffled error over the plain one, from each fold's `shuffled_errors`."""
    plain, extra = sum(each.get("error", 0) for each in folds), defaultdict[str, float](float)
    for fold in folds:
        for family, error in fold.get("shuffled_errors", {}).items():
            extra[family] += error - fold["error"]
    return {family: float(error_ratio(plain + each, plain)) for family, each in extra.items()}


def _group(feature: str) -> str:
    """Its family, but each covariate stands alone."""
    family = family_of(feature)
    return feature.rpartition("_")[0] if family == "covariates" else family


def _reordered(design: Design, names: list[str], at: Ints, order: Ints) -> Design:
    rows, changed = np.arange(len(design.origins)), copy(design)
    rows[at] = order
    vars(changed)["columns"] = design.columns | {name: design.columns[name][rows] for name in names}
    return changed
