"""Train and test one model on one fold, under any protocol."""

from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from app.forecasting.data.design import Design, Fold
from app.forecasting.data.predictions import tabulate_fold
from app.forecasting.data.rows import Rows
from app.forecasting.data.series import Table
from app.forecasting.evaluation.metrics import point_errors
from app.forecasting.models.auto import COMPONENTS
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import reference_for, specs
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.leak_check import check_causal

MAX_TRAINING_ROWS_SCORED = 5_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    predictions: Table
    """The fold's validation rows, then its test rows. No model was trained on either."""
    settings: ModelSettings
    """With what validation chose, ready for a refit."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Timings and training errors."""


def evaluate(
    name: str, settings: ModelSettings, design: Design, number: int, folds: int
) -> Evaluation:
    fold = design.fold(number, folds)
    spec = specs()[name]
    stops_early = spec.load().stops_early
    probed = design.protocol.refits or stops_early or name in COMPONENTS

    started = perf_counter()
    probe = None
    if probed and len(fold.validation):
        probe = Fitted.train(name, settings, [(design, fold.early)], [(design, fold.validation)])
        settings = {**settings, **probe.chosen}
    if probe and stops_early and not design.protocol.refits:
        fitted, trained_on = probe, fold.early
    else:
        fitted, trained_on = Fitted.train(name, settings, [(design, fold.train)]), fold.train
    seconds = perf_counter() - started

    if not probe:
        # A second fit only to seed the intervals is not worth it: the reference's errors do.
        reference = reference_for(design.series.kind, design.horizon)
        probe = Fitted.train(reference, {}, []) if spec.trains else fitted
    return predict_fold(probe, fitted, settings, design, replace(fold, train=trained_on), seconds)


def predict_fold(
    probe: Fitted,
    fitted: Fitted,
    settings: ModelSettings,
    design: Design,
    fold: Fold,
    training_seconds: float,
) -> Evaluation:
    """Predict the validation rows with `probe`, which never trained on them, and the test rows."""
    started = perf_counter()
    tested = fitted.growth((design, fold.test))
    facts: dict[str, Any] = {
        "training_seconds": training_seconds,
        "inference_seconds": perf_counter() - started,
    }
    check_causal(fitted, design, fold.test, tested)
    if not specs()[fitted.name].extra:  # A pretrained model has no training error worth its time.
        sample = fold.train[:: -(-len(fold.train) // MAX_TRAINING_ROWS_SCORED)]
        seen = tabulate_fold(design, fold, sample, fitted.growth((design, sample)))
        facts["train"] = point_errors(design.protocol, seen)
    at = np.concatenate([fold.validation, fold.test])
    forecast = np.concatenate([probe.growth((design, fold.validation)), tested])
    return Evaluation(tabulate_fold(design, fold, at, forecast), settings, facts)


def validation_error(name: str, settings: ModelSettings, design: Design, folds: int) -> float:
    """Mean squared error on the last fifth of the first training window: one trial of `tune`."""
    fold = design.fold(0, folds)
    held_out = (design, fold.validation if len(fold.validation) else fold.train)
    fitted = Fitted.train(name, settings, [(design, fold.early)], [held_out])
    rows = Rows([held_out], fitted.scaler)
    return float(((rows.from_growth(fitted.growth(held_out)) - rows.target) ** 2).mean())


def refit(name: str, settings: ModelSettings, design: Design) -> Fitted:
    """The model to serve: every row, and the settings that the evaluation chose."""
    return Fitted.train(name, settings, [(design, design.usable)])
