"""Train and test a model on one fold of one series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from app.forecasting.data.design import Design
from app.forecasting.data.folds import Fold, split
from app.forecasting.data.predictions import Predictions, tabulate
from app.forecasting.evaluation.metrics import point_errors
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import all_models, base_model, find, lookup
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.importance import shuffled_errors
from app.forecasting.training.leak_check import check_for_leak

MAX_TRAINING_ROWS_SCORED = 5_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    predictions: Predictions
    """The fold's validation rows, then its test rows. No model was trained on either."""
    settings: ModelSettings
    """With what validation chose, ready for a refit."""
    stats: Mapping[str, Any]
    """Timings and training errors."""


def evaluate(
    name: str,
    settings: ModelSettings,
    design: Design,
    number: int,
    folds: int,
    importance: bool = False,
) -> Evaluation:
    entry = lookup(name)
    fold = split(design, number, folds, learns=entry.trains)
    refits, stops_early = design.spec.protocol.refits_after_validation, entry.load().stops_early
    is_blended = any(base_model(name) in each.components for each in all_models().values())

    started = perf_counter()
    validated = None
    if (refits or stops_early or is_blended) and len(fold.validation):
        parts = [(design, fold.before_validation)], [(design, fold.validation)]
        validated = Fitted.train(name, settings, *parts)
        settings = {**settings, **validated.chosen}
    if validated and stops_early and not refits:
        fitted, fold = validated, replace(fold, train=fold.before_validation)
    else:
        fitted = Fitted.train(name, settings, [(design, fold.train)])
    seconds = perf_counter() - started

    if not validated:
        # To save a second fit, the reference's errors start the intervals.
        validated = Fitted.train(design.spec.reference, {}, []) if entry.trains else fitted
    return predict_fold(validated, fitted, settings, design, fold, seconds, importance)


def predict_fold(
    validated: Fitted,
    fitted: Fitted,
    settings: ModelSettings,
    design: Design,
    fold: Fold,
    training_seconds: float,
    importance: bool = False,
) -> Evaluation:
    """Predict the validation rows with `validated`, which never trained on them, then the test."""
    started = perf_counter()
    tested = fitted.growth((design, fold.test))
    stats: dict[str, Any] = {
        "training_seconds": training_seconds,
        "inference_seconds": perf_counter() - started,
    }
    check_for_leak(fitted, design, fold.test, tested)
    # A pretrained model reads no features, has no training error, and is slow.
    entry = find(base_model(fitted.name))
    is_pretrained = entry and entry.training == "pretrained"
    if importance and fitted.scaler.names and not is_pretrained:
        stats |= shuffled_errors(fitted, design, fold)
    if len(fold.train) and not is_pretrained:
        sample = fold.train[:: -(-len(fold.train) // MAX_TRAINING_ROWS_SCORED)]
        seen = tabulate(design, sample, fitted.growth((design, sample)), fold)
        stats["train"] = point_errors(design.spec.protocol, seen)
    at = np.concatenate([fold.validation, fold.test])
    forecast = np.concatenate([validated.growth((design, fold.validation)), tested])
    return Evaluation(tabulate(design, at, forecast, fold), settings, stats)


def refit(name: str, settings: ModelSettings, design: Design) -> Fitted:
    """The model to serve: every row, and the settings that the evaluation chose."""
    return Fitted.train(name, settings, [(design, design.usable)])
