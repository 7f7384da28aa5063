"""How the forecasts that were really served have done, beside the reference baseline's."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.forecasting.arrays import finite
from app.forecasting.data.series import Kind, grown
from app.forecasting.evaluation.metrics import covers, error_ratio
from app.forecasting.events.history import History
from app.forecasting.models.registry import reference_for
from app.schemas.forecasts import LiveScore, Served, TrackRecord
from app.services.forecasts.choose_models import members_named
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.store import forecasts
from app.store.database import Record
from app.times import DAY, HOUR


def track_record(
    runtime: Runtime, kind: Kind, name: str, model: str | None, limit: int
) -> TrackRecord:
    with runtime.database.read() as connection:
        record = require(connection, kind, name)
        served = forecasts.served(connection, record.id)
    named = model and ",".join(members_named(model))
    wanted = [each for each in served if named in (None, each.model)]
    return TrackRecord(
        name=record.name,
        simulated=record.simulated,
        reference=reference_for(kind, DAY),
        rows=live_scores(wanted),
        items=[_as_prices(each) for each in wanted[-limit:]],
    )


def live_scores(served: Iterable[Record]) -> list[LiveScore]:
    groups = defaultdict(list)
    for each in served:
        groups[each.model, each.horizon_hours, each.reference].append(each)
    return [_score(rows) for _, rows in sorted(groups.items())]


def record_outcomes(connection: Connection, series_id: int, history: History) -> None:
    """Fill in what happened after each served forecast, or correct it."""
    by_horizon = defaultdict(list)
    # What came of forecasts from before the first row stands: no stored row contradicts it.
    for each in forecasts.outcomes(connection, series_id, int(history.series.times[0])):
        by_horizon[each.horizon_hours * HOUR].append(each)
    changed = [
        outcome
        for horizon, served in by_horizon.items()
        for row, outcome in zip(served, _outcomes(history, horizon, served), strict=True)
        if any(getattr(row, name) != value for name, value in outcome.items())
    ]
    forecasts.set_outcomes(connection, changed)


def _outcomes(history: History, horizon: int, served: Sequence[Record]) -> Iterator[dict[str, Any]]:
    origins = np.array([each.as_of for each in served])
    targets = origins + horizon
    actual, _ = history.mended.outcomes(origins, horizon)
    observed = np.where(np.isnan(actual), np.nan, np.exp(history.real.log_at(targets)))
    misread = history.misread(origins, horizon)
    prices, previous = (
        np.exp(history.series.log_at(origins)),
        history.mended.growth(origins, horizon),
    )
    for at, row in enumerate(served):
        moved = not math.isclose(prices[at], row.last, rel_tol=1e-9)
        # The same growth at another level is a corrected scale, and the forecast still stands.
        rescaled = moved and math.isclose(previous[at], row.previous, abs_tol=1e-12)
        corrected = "corrected" if moved and not rescaled else None
        yield {
            "id": row.id,
            "last": float(prices[at]) if rescaled else row.last,
            "actual": finite(actual[at]),
            "observed": finite(observed[at]),
            "unscored": "bad_reading" if misread[at] else corrected,
        }


def _unscored(row: Record) -> str | None:
    # A candle carries its opening time, so its close is known one candle later.
    known_at = row.as_of + row.horizon_hours * HOUR + (row.kind == "coin") * (row.spacing or 0)
    return "late" if row.issued >= known_at else row.unscored


def _score(served: list[Record]) -> LiveScore:
    fair = [each for each in served if not _unscored(each)]
    scored = [each for each in fair if each.actual is not None]
    counts = LiveScore(
        model=served[0].model,
        horizon_hours=served[0].horizon_hours,
        reference=served[0].reference,
        scored=len(scored),
        pending=len(fair) - len(scored),
        unscored=len(served) - len(fair),
    )
    if not scored:
        return counts
    names = ("actual", "forecast", "lower", "upper", "baseline", "baseline_lower", "baseline_upper")
    actual, forecast, lower, upper, baseline, *around = (
        np.array([getattr(each, name) for each in scored]) for name in names
    )
    mae, baseline_mae = (1e4 * float(np.abs(each - actual).mean()) for each in (forecast, baseline))
    return counts.model_copy(
        update={
            "mae": mae,
            "baseline_mae": baseline_mae,
            "skill": 1 - float(error_ratio(mae, baseline_mae)),
            "coverage": float(covers(lower, upper, actual).mean()),
            "baseline_coverage": float(covers(around[0], around[1], actual).mean()),
        }
    )


def _as_prices(row: Record) -> Served:
    names = ("forecast", "lower", "upper", "baseline")
    prices = {name: finite(grown(row.last, getattr(row, name))) for name in names}
    outcome = {
        "target_time": row.as_of + row.horizon_hours * HOUR,
        "actual": row.observed,
        "unscored": _unscored(row),
    }
    return Served.model_validate(row._asdict() | prices | outcome)
