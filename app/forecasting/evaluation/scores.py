"""Each model's scores on one series, and the leaderboard's rows over many."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions, scored_rows
from app.forecasting.evaluation import metrics
from app.forecasting.evaluation.metrics import Metrics
from app.forecasting.evaluation.significance import Comparison, Losses, compare
from app.forecasting.events.detectors import unranked_at
from app.forecasting.forecast import Component, Estimate, Forecaster, forecast
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.models.registry import BASELINES
from app.forecasting.protocols.base import Protocol
from app.forecasting.total_yield.fall import brier_skill, fall_scores
from app.forecasting.training.local_models import Evaluation

SPREAD = ("mae", "rmse", "directional_accuracy")
SPREAD_OVER_SERIES = (*SPREAD, *(f"train_{name}" for name in SPREAD))


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one series with one seed."""

    model: str
    predictions: Predictions
    """All its folds, joined. Scoring fills in their means and events."""
    folds: Sequence[Evaluation]


@dataclass(frozen=True, eq=False)
class Score:
    model: str
    metrics: Metrics
    ratio: float
    """Its MAE over the reference's."""
    losses: Losses
    is_reference: bool
    erratic: bool


def score_series(design: Design, runs: Sequence[Run], erratic: bool = False) -> list[Score]:
    """One score for each model, over its seeds. The spec's reference must be among them."""
    protocol, reference = design.spec.protocol, design.spec.reference
    measured, errors = defaultdict(list), defaultdict(list)
    for run, estimate in zip(runs, _estimates(design, runs), strict=True):
        measured[run.model].append(_measure(protocol, run, estimate))
        errors[run.model].append(metrics.absolute_errors(protocol, scored_rows(run.predictions)))
    means = {
        model: _means(seeds) | _deviations(seeds, SPREAD, "{}_seed_sd")
        for model, seeds in measured.items()
    }
    origins, scores = scored_rows(runs[0].predictions)["origin"], []
    for model, own in means.items():
        ratio = metrics.error_ratio(own["mae"] or 0, means[reference]["mae"] or 0)
        losses = Losses.of(origins, design.horizon, np.mean(errors[model], 0), errors[reference][0])
        scores.append(Score(model, own, float(ratio), losses, model == reference, erratic))
    return scores


def leaderboard_rows(scores: Sequence[Score]) -> list[dict[str, Any]]:
    """One unranked row for each model, from its scores on one series or on many of one kind.

    Noise is easy to beat a baseline on, so erratic series count only if there are no others.
    """
    by_model = defaultdict(list)
    for score in [each for each in scores if not each.erratic] or scores:
        by_model[score.model].append(score)
    return [_row(own, rivals=len(by_model) - 1) for own in by_model.values()]


def _estimates(design: Design, runs: Sequence[Run]) -> list[Estimate]:
    """The forecasts that would have been served at the test origins, noted in the predictions."""
    tables, history = [run.predictions for run in runs], design.history
    rows = tables[0][tables[0]["tested"]]
    origins = rows["origin"]
    forecasters = [
        Forecaster([run.model], [Component(run.model, 1, medians=t["forecast"][t["tested"]])], t)
        for run, t in zip(runs, tables, strict=True)
    ]
    estimates = forecast(design, origins, forecasters)
    real = history.real.log_at(origins + design.horizon) - history.series.log_at(origins)
    from_events = {
        "one_off": np.where(np.isclose(real, rows["actual"], 0, 1e-12), 0, real - rows["actual"]),
        "misread": history.misread(origins, design.horizon),
        "unranked": design.spec.protocol.cleans and unranked_at(history, origins),
    }
    for table, estimate in zip(tables, estimates, strict=True):
        own = {"expected": estimate.mean, "fall_chance": estimate.fall_chance}
        for column, values in (own | from_events).items():
            table[column][table["tested"]] = values
    return estimates


def _row(scores: Sequence[Score], rivals: int) -> dict[str, Any]:
    first, skill = scores[0], float(metrics.skill(np.array([each.ratio for each in scores])))
    if first.is_reference:
        comparison = Comparison("reference")
    elif first.erratic:
        comparison = Comparison("erratic data")
    else:
        comparison = compare(skill, [each.losses for each in scores], rivals)
    means = _means([each.metrics for each in scores])
    if (brier := means.get("brier")) is not None:
        means["brier_skill"] = brier_skill(brier, means["fall_rate"] or 0)
    return {
        "model": first.model,
        "baseline": first.model in BASELINES,
        "series_count": len(scores),
        **means,
        **_deviations([each.metrics for each in scores], SPREAD_OVER_SERIES, "{}_sd"),
        "skill": skill,
        **asdict(comparison),
    }


def _measure(protocol: Protocol, run: Run, estimate: Estimate) -> Metrics:
    rows = run.predictions[run.predictions["tested"]]
    rows, lower, upper = (each[~rows["misread"]] for each in (rows, estimate.lower, estimate.upper))
    stats = [fold.stats for fold in run.folds]
    training = _means([each.get("train", {}) for each in stats])
    return {
        **metrics.point_errors(protocol, rows),
        "bias": metrics.bias(protocol, rows),
        **metrics.interval_errors(protocol, rows, lower, upper, DEFAULT_LEVEL),
        **({} if np.isnan(rows["today"]).all() else fall_scores(rows)),
        **{f"train_{name}": training.get(name) for name in SPREAD},
        "training_seconds": fmean(each["training_seconds"] for each in stats),
        "inference_ms": 1000 * sum(each["inference_seconds"] for each in stats) / len(rows),
        "test_rows": len(rows),
    }


def _known(samples: Sequence[Metrics], name: str) -> list[float]:
    return [value for each in samples if (value := each.get(name)) is not None]


def _means(samples: Sequence[Metrics]) -> Metrics:
    return {name: fmean(known) for name in samples[0] if (known := _known(samples, name))}


def _deviations(samples: Sequence[Metrics], names: Sequence[str], label: str) -> Metrics:
    return {
        label.format(name): stdev(known)
        for name in names
        if len(known := _known(samples, name)) > 1
    }
