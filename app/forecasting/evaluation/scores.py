"""Each model's scores on one series, and the leaderboard's rows over many."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions, given_or, scored_rows
from app.forecasting.evaluation import metrics
from app.forecasting.evaluation.metrics import Metrics
from app.forecasting.evaluation.significance import Comparison, Losses, compare
from app.forecasting.events.detectors import flagged_at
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
    """An outside model has none."""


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
    origins = scored_rows(runs[0].predictions)["origin"]
    mean_errors = {model: np.mean(seeds, axis=0) for model, seeds in errors.items()}
    return against(reference, means, mean_errors, origins, design.horizon, erratic)


def against(
    reference: str,
    measured: Mapping[str, Metrics],
    errors: Mapping[str, Floats],
    origins: Ints,
    horizon: int,
    erratic: bool,
) -> list[Score]:
    """The scores of one series' models, from their metrics and their absolute errors."""
    scores = []
    for model, own in measured.items():
        ratio = metrics.error_ratio(own["mae"] or 0, measured[reference]["mae"] or 0)
        losses = Losses.of(origins, horizon, errors[model], errors[reference])
        scores.append(Score(model, own, float(ratio), losses, model == reference, erratic))
    return scores


def leaderboard_rows(scores: Sequence[Score], rivals: int | None = None) -> list[dict[str, Any]]:
    """One unranked row for each model, from its scores on one series or on many of one kind.

    `rivals` is the number of models that are compared with the reference: by default, these.
    """
    models = by_model(scores)
    return [_row(own, rivals or len(models) - 1) for own in models.values()]


def by_model(scores: Sequence[Score]) -> dict[str, list[Score]]:
    """Noise is easy to beat a baseline on, so erratic series count only if there are no others."""
    models = defaultdict(list)
    for score in [each for each in scores if not each.erratic] or scores:
        models[score.model].append(score)
    return models


def skill_and_verdict(scores: Sequence[Score], rivals: int) -> dict[str, Any]:
    """Of one model."""
    first, skill = scores[0], float(metrics.skill(np.array([each.ratio for each in scores])))
    if first.is_reference:
        comparison = Comparison("reference")
    elif first.erratic:
        comparison = Comparison("erratic data")
    else:
        comparison = compare(skill, [each.losses for each in scores], rivals)
    return {"skill": skill, **asdict(comparison)}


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
        "unranked": design.spec.protocol.cleans and flagged_at(history, origins),
    }
    for table, estimate in zip(tables, estimates, strict=True):
        given = table["expected"][table["tested"]]  # An outside model may have its own.
        mean = np.where(np.isnan(given), estimate.mean, given)
        own = {"expected": mean, "fall_chance": estimate.fall_chance}
        for column, values in (own | from_events).items():
            table[column][table["tested"]] = values
    return estimates


def _row(scores: Sequence[Score], rivals: int) -> dict[str, Any]:
    first, means = scores[0], _means([each.metrics for each in scores])
    if (brier := means.get("brier")) is not None:
        means["brier_skill"] = brier_skill(brier, means["fall_rate"] or 0)
    return {
        "model": first.model,
        "baseline": first.model in BASELINES,
        "series_count": len(scores),
        **means,
        **_deviations([each.metrics for each in scores], SPREAD_OVER_SERIES, "{}_sd"),
        **skill_and_verdict(scores, rivals),
    }


def _measure(protocol: Protocol, run: Run, estimate: Estimate) -> Metrics:
    rows = run.predictions[run.predictions["tested"]]
    interval = given_or(rows, estimate.lower, estimate.upper)
    rows, lower, upper = (each[~rows["misread"]] for each in (rows, *interval))
    stats, bounded = [fold.stats for fold in run.folds], not np.isneginf(lower).any()
    return {
        **metrics.point_errors(protocol, rows),
        "bias": metrics.bias(protocol, rows),
        **(metrics.interval_errors(protocol, rows, lower, upper, DEFAULT_LEVEL) if bounded else {}),
        **({} if np.isnan(rows["today"]).all() else fall_scores(rows)),
        **(_training(stats, len(rows)) if stats else {}),
        "test_rows": len(rows),
    }


def _training(stats: Sequence[Mapping[str, Any]], rows: int) -> Metrics:
    errors = _means([each.get("train", {}) for each in stats])
    return {
        **{f"train_{name}": errors.get(name) for name in SPREAD},
        "training_seconds": fmean(each["training_seconds"] for each in stats),
        "inference_ms": 1000 * sum(each["inference_seconds"] for each in stats) / rows,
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
