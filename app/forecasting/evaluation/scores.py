"""Leaderboard rows: each model's scores on one series, and over all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from app.forecasting import intervals
from app.forecasting.data.predictions import tested
from app.forecasting.data.series import Table
from app.forecasting.evaluation import metrics
from app.forecasting.evaluation.metrics import Metrics
from app.forecasting.evaluation.significance import Comparison, Losses, compare
from app.forecasting.models.registry import BASELINES
from app.forecasting.protocols.base import Protocol

Row = dict[str, Any]
SPREAD = ("mae", "rmse", "directional_accuracy")
SPREAD_OVER_SERIES = (*SPREAD, *(f"train_{name}" for name in SPREAD))


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one series with one seed: its joined predictions, and each fold's facts."""

    predictions: Table
    folds: Sequence[Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Score:
    metrics: Metrics
    ratio: float
    """Its MAE over the reference's."""
    losses: Losses
    is_reference: bool
    erratic: bool


def score_series(
    protocol: Protocol,
    horizon: int,
    reference: str,
    runs: Mapping[str, Sequence[Run]],
    erratic: bool = False,
) -> dict[str, Score]:
    """`runs` has one entry per seed for each model, the reference among them."""
    measured = {name: _over_seeds([_measure(protocol, run) for run in runs[name]]) for name in runs}
    rows = tested(runs[reference][0].predictions)
    to_beat = metrics.absolute_errors(protocol, rows)
    scores = {}
    for name, seeds in runs.items():
        errors = [metrics.absolute_errors(protocol, tested(run.predictions)) for run in seeds]
        ratio = metrics.error_ratio(measured[name]["mae"] or 0, measured[reference]["mae"] or 0)
        losses = Losses.of(rows["origin"], horizon, np.mean(errors, axis=0), to_beat)
        scores[name] = Score(measured[name], float(ratio), losses, name == reference, erratic)
    return scores


def standings(scores: Mapping[str, Sequence[Score]]) -> list[Row]:
    """One unranked row per model, from its scores on one series or on many of one kind.

    Noise is easy to beat a baseline on, so erratic series count only if there are no others.
    """
    sound = {name: [each for each in scores[name] if not each.erratic] for name in scores}
    counted = {name: series for name, series in sound.items() if series} or scores
    return [_row(name, series, rivals=len(counted) - 1) for name, series in counted.items()]


def _row(name: str, series: Sequence[Score], rivals: int) -> Row:
    skill = float(metrics.skill(np.array([each.ratio for each in series])))
    if series[0].is_reference:
        comparison = Comparison("reference")
    elif series[0].erratic:
        comparison = Comparison("erratic data")
    else:
        comparison = compare(skill, [each.losses for each in series], rivals)
    row: Row = {"model": name, "baseline": name in BASELINES, "series_count": len(series)}
    row |= _means([each.metrics for each in series])
    row |= _deviations([each.metrics for each in series], SPREAD_OVER_SERIES, "{}_sd")
    return row | {"skill": skill} | asdict(comparison)


def _measure(protocol: Protocol, run: Run) -> Metrics:
    rows = tested(run.predictions)
    lower, upper = intervals.bounds(run.predictions, rows)
    training = _means([fold.get("train", {}) for fold in run.folds])
    return {
        **metrics.point_errors(protocol, rows),
        "bias": metrics.bias(protocol, rows),
        **metrics.interval_errors(protocol, rows, lower, upper, intervals.DEFAULT_LEVEL),
        **{f"train_{name}": training.get(name) for name in SPREAD},
        "training_seconds": fmean(fold["training_seconds"] for fold in run.folds),
        "inference_ms": 1000 * sum(fold["inference_seconds"] for fold in run.folds) / len(rows),
        "test_rows": len(rows),
    }


def _over_seeds(seeds: Sequence[Metrics]) -> Metrics:
    return _means(seeds) | _deviations(seeds, SPREAD, "{}_seed_sd")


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
