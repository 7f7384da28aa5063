"""A series' forecast: the stored one, or else a new one."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from app.errors import Problem
from app.forecasting.arrays import finite
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import COLUMNS
from app.forecasting.data.series import apy_pct, grown, percent
from app.forecasting.forecast import past_predictions
from app.forecasting.intervals import DEFAULT_LEVEL, bounds
from app.forecasting.targets import Kind
from app.schemas.forecasts import ForecastQuery, ForecastReply
from app.services.benchmarks.read import require_benchmark
from app.services.forecasts.choose_models import choose_models, model_names, requested_spec
from app.services.forecasts.create import NotFittedYet, create_forecasts, load_forecaster
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.services.series.status import in_force, meaning
from app.store import forecasts, series
from app.store.tables import ForecastRow, Json, SeriesRow
from app.times import now

FITTING_SECONDS = 25  # How long a caller waits for a first fit before being told to come back.
CREATED_AT_ONCE = 25


def get_forecast(runtime: Runtime, kind: Kind, name: str, query: ForecastQuery) -> ForecastReply:
    deadline = time.monotonic() + FITTING_SECONDS
    while True:
        with runtime.database.read() as session:
            record = require(session, kind, name)
        row = stored_or_created(runtime, kind, [record], query)[record.id]
        if isinstance(row, ForecastRow):
            return ForecastReply(**reply_fields(runtime, record, row, query.level))
        if not isinstance(row, NotFittedYet) or time.monotonic() > deadline:
            raise row
        time.sleep(0.25)


def stored_or_created(
    runtime: Runtime, kind: Kind, records: Sequence[SeriesRow], query: ForecastQuery
) -> dict[int, ForecastRow | Problem]:
    """By series id."""
    with runtime.database.read() as session:
        model, spec = ",".join(model_names(query.model)), requested_spec(session, kind, query)
        chosen = choose_models(session, records, spec, query)
        stored = forecasts.current(session, chosen.keys(), spec, model)
    rows: dict[int, ForecastRow | Problem] = {
        key: each for key, each in chosen.items() if isinstance(each, Problem)
    }
    rows |= {each.series_id: each for each in stored if each.benchmarks == chosen[each.series_id]}
    missing = [
        (key, each) for key, each in chosen.items() if isinstance(each, Mapping) and key not in rows
    ]
    if missing and query.benchmark:
        with runtime.database.write() as session:
            require_benchmark(session, query.benchmark).named = now()
    for start in range(0, len(missing), CREATED_AT_ONCE):
        rows |= create_forecasts(runtime, spec, dict(missing[start : start + CREATED_AT_ONCE]))
    return rows


def reply_fields(runtime: Runtime, record: SeriesRow, row: ForecastRow, level: float) -> Json:
    spec, forecast, flags = row.spec, row.forecast, in_force(record)
    lower, upper = forecast.lower, forecast.upper
    if level != DEFAULT_LEVEL:
        lower, upper = _interval(runtime, record, row, level)
    prices = {
        "forecast": forecast.median,
        "lower": lower,
        "upper": upper,
        "baseline": forecast.baseline,
    }
    yields = {
        "apy_pct": forecast.median,
        "apy_lower_pct": lower,
        "apy_upper_pct": upper,
        "expected_apy_pct": forecast.mean,
    }
    has_apy = spec.target.is_yield and not ("erratic" in flags and spec.protocol.cleans)
    return {
        **row.details,
        **{name: finite(grown(forecast.price, growth)) for name, growth in prices.items()},
        **{
            name: finite(apy_pct(g, spec.horizon)) if has_apy else None
            for name, g in yields.items()
        },
        "name": record.name,
        "kind": record.kind,
        "model": row.model,
        "benchmark": max(row.benchmarks.values()) or None,
        "protocol": spec.protocol.name,
        "horizon_hours": spec.horizon_hours,
        "as_of": forecast.as_of,
        "target_time": forecast.as_of + spec.horizon,
        "last": forecast.price,
        "level": level,
        "return_pct": percent(forecast.median),
        "trailing_apy_pct": record.summary.get("trailing_apy_pct"),
        "flags": [*flags],
        "stale": "stale" in flags,
        "simulated": record.simulated,
        "meaning": meaning(record),
    }


def _interval(
    runtime: Runtime, record: SeriesRow, row: ForecastRow, level: float
) -> tuple[float, float]:
    """Only the default level is stored."""
    with runtime.database.read() as session:
        forecaster = load_forecaster(session, record, row.spec, row.benchmarks)
        if (past := forecaster.past) is None:
            past = past_predictions(Design.of(series.load(session, record), row.spec), forecaster)
    own, newest = row.forecast, np.zeros(1, COLUMNS)
    newest[["origin", "scale", "previous", "forecast"]] = (
        own.as_of,
        own.scale,
        own.previous,
        own.median,
    )
    lower, upper = bounds(past, newest, level)
    return lower.item(), upper.item()
