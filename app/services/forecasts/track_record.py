"""How the forecasts that were really served have done, beside the reference baseline's."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from app.forecasting.arrays import Floats, finite
from app.forecasting.evaluation.metrics import covers, error_ratio
from app.forecasting.events.history import History
from app.forecasting.targets import Kind, Target, TargetName
from app.schemas.forecasts import LiveScore, ServedForecast, TrackRecord
from app.services.forecasts.choose_models import model_names
from app.services.forecasts.reply import as_prices
from app.services.runtime import Runtime
from app.services.series.lookup import require, target_or_own
from app.store import forecasts
from app.store.tables import ForecastRow, Unscored


def track_record(
    runtime: Runtime,
    kind: Kind,
    name: str,
    target_name: TargetName | None,
    model: str | None,
    limit: int,
) -> TrackRecord:
    with runtime.database.read() as session:
        record = require(session, kind, name)
        target = target_or_own(record, target_name)
        served = forecasts.served(session, [target], record.id)
    named = model and ",".join(model_names(model))
    wanted = [each for each in served if named in (None, each.model)]
    return TrackRecord(
        name=record.name,
        simulated=record.simulated,
        target=target.name,
        reference=target.reference,
        rows=live_scores(wanted),
        items=[_served(each) for each in wanted[-limit:]],
    )


def live_scores(served: Iterable[ForecastRow]) -> list[LiveScore]:
    groups = defaultdict(list)
    for each in served:
        groups[each.model, each.spec.horizon, each.reference, *each.spec.covariates].append(each)
    return [_score(groups[key]) for key in sorted(groups)]


def record_outcomes(
    session: Session, series_id: int, start: int, history_of: Callable[[Target], History]
) -> None:
    """Fill in what happened after each forecast served from `start` on, or correct it."""
    by_spec = defaultdict(list)
    for each in forecasts.since(session, series_id, start):
        times = history_of(each.spec.target).series.times
        # The outcome of a forecast from before the first row stands: no row contradicts it.
        if len(times) and each.forecast.as_of >= times[0]:
            by_spec[each.spec].append(each)
    for spec, rows in by_spec.items():
        _record_outcomes(history_of(spec.target), spec.horizon, rows)


def _record_outcomes(history: History, horizon: int, rows: list[ForecastRow]) -> None:
    origins = np.array([each.forecast.as_of for each in rows])
    actual, _ = history.cleaned.outcomes(origins, horizon)
    observed = np.where(np.isnan(actual), np.nan, np.exp(history.real.log_at(origins + horizon)))
    misread = history.misread(origins, horizon)
    previous = history.cleaned.trailing_growth(origins, horizon)
    prices = np.exp(history.series.log_at(origins)).tolist()
    for at, row in enumerate(rows):
        moved = not math.isclose(prices[at], row.forecast.price, rel_tol=1e-9)
        # The same growth at another level is a corrected scale, and the forecast still stands.
        # So it does for an index, whose level moves whenever an earlier quote is added.
        rescaled = math.isclose(previous[at], row.forecast.previous, abs_tol=1e-12)
        if moved and (rescaled or row.spec.target.has_parts):
            row.forecast, moved = replace(row.forecast, price=prices[at]), False
        row.actual, row.observed = finite(actual[at]), finite(observed[at])
        row.unscored = "bad_reading" if misread[at] else "corrected" if moved else None


def _unscored(row: ForecastRow) -> Unscored | None:
    # A candle carries its opening time, so its close is known one candle later.
    delay = 0 if row.spec.target.is_yield else row.series.spacing or 0
    return "late" if row.issued >= row.forecast.as_of + row.spec.horizon + delay else row.unscored


def _score(served: list[ForecastRow]) -> LiveScore:
    fair = [each for each in served if not _unscored(each)]
    scored = [each for each in fair if each.actual is not None]
    score = LiveScore(
        model=served[0].model,
        horizon_hours=served[0].spec.horizon_hours,
        covariates=served[0].spec.covariates,
        reference=served[0].reference,
        scored=len(scored),
        pending=len(fair) - len(scored),
        unscored=len(served) - len(fair),
    )
    if scored:
        actual = np.array([each.actual for each in scored])
        made = [each.forecast for each in scored]
        score.mae, score.coverage = _errors(actual, [(f.median, f.lower, f.upper) for f in made])
        baselines = [(f.baseline, f.baseline_lower, f.baseline_upper) for f in made]
        score.baseline_mae, score.baseline_coverage = _errors(actual, baselines)
        score.skill = 1 - float(error_ratio(score.mae, score.baseline_mae))
    return score


def _errors(actual: Floats, made: list[tuple[float, float, float]]) -> tuple[float, float]:
    """The mean absolute error in basis points, and the intervals' coverage."""
    median, lower, upper = np.transpose(made)
    return 1e4 * float(np.abs(median - actual).mean()), float(covers(lower, upper, actual).mean())


def _served(row: ForecastRow) -> ServedForecast:
    outcome = {"issued": row.issued, "actual": row.observed, "unscored": _unscored(row)}
    return ServedForecast(**as_prices(row, row.forecast) | outcome)
