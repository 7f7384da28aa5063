"""How the forecasts that were really served have done, beside the reference baseline's."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from app.forecasting.metrics import covers, error_ratio
from app.forecasting.models.registry import REFERENCE
from app.forecasting.series import HOUR, Kind
from app.schemas.forecasts import LiveScore, Served, TrackRecord
from app.services.names import require
from app.services.recipes import members_named
from app.services.runtime import Runtime
from app.store import forecasts
from app.store.database import Record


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
        reference=REFERENCE[kind],
        rows=live_scores(wanted),
        items=[_as_prices(each) for each in wanted[-limit:]],
    )


def live_scores(served: Iterable[Record]) -> list[LiveScore]:
    groups = defaultdict(list)
    for each in served:
        groups[each.model, each.horizon_hours].append(each)
    return [_score(model, hours, rows) for (model, hours), rows in sorted(groups.items())]


def _score(model: str, hours: int, served: list[Record]) -> LiveScore:
    scored = [each for each in served if each.actual is not None]
    counts = LiveScore(
        model=model, horizon_hours=hours, scored=len(scored), pending=len(served) - len(scored)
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
    growths = {
        name: getattr(row, name) for name in ("forecast", "lower", "upper", "baseline", "actual")
    }
    prices = {name: None if g is None else row.last * math.exp(g) for name, g in growths.items()}
    target = {"target_time": row.as_of + row.horizon_hours * HOUR}
    return Served.model_validate(row._asdict() | prices | target)
