"""A series' forecast: the stored one, or else a new one."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.errors import Problem
from app.forecasting.arrays import finite
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import COLUMNS
from app.forecasting.data.series import apy_pct, grown, percent
from app.forecasting.forecast import Forecast, past_predictions
from app.forecasting.intervals import DEFAULT_LEVEL, bounds
from app.forecasting.targets import Kind
from app.schemas.forecasts import ForecastQuery, ForecastReply
from app.services.benchmarks.read import require_benchmark
from app.services.forecasts.choose_models import choose_models, model_names, requested_spec
from app.services.forecasts.create import (
    NotFittedYet,
    create_forecasts,
    load_forecaster,
    require_rows,
)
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
    rows: dict[int, ForecastRow | Problem] = {}
    rows |= {key: each for key, each in chosen.items() if isinstance(each, Problem)}
    rows |= {each.series_id: each for each in stored if each.benchmarks == chosen[each.series_id]}
    missing = [(k, each) for k, each in chosen.items() if isinstance(each, dict) and k not in rows]
    if missing and query.benchmark:
        with runtime.database.write() as session:
            require_benchmark(session, query.benchmark).named = now()
    for start in range(0, len(missing), CREATED_AT_ONCE):
        rows |= create_forecasts(runtime, spec, dict(missing[start : start + CREATED_AT_ONCE]))
    return rows


def as_prices(row: ForecastRow, forecast: Forecast) -> Json:
    """The fields that a forecast and its entry in the track record share."""
    growths = {"forecast": forecast.median, "baseline": forecast.baseline}
    growths |= {"lower": forecast.lower, "upper": forecast.upper}
    return {
        **{name: finite(grown(forecast.price, growth)) for name, growth in growths.items()},
        "model": row.model,
        "horizon_hours": row.spec.horizon_hours,
        "as_of": forecast.as_of,
        "target_time": forecast.as_of + row.spec.horizon,
        "last": forecast.price,
    }


def reply_fields(runtime: Runtime, record: SeriesRow, row: ForecastRow, level: float) -> Json:
    forecast = row.forecast if level == DEFAULT_LEVEL else _at_level(runtime, row, level)
    spec, flags = row.spec, in_force(record)
    has_apy = spec.target.is_yield and not ("erratic" in flags and spec.protocol.cleans)

    def apy(growth: float) -> float | None:
        return finite(apy_pct(growth, spec.horizon)) if has_apy else None

    return {
        **row.details,
        **as_prices(row, forecast),
        "name": record.name,
        "kind": record.kind,
        "benchmark": max(row.benchmarks.values()) or None,
        "protocol": spec.protocol.name,
        "level": level,
        "return_pct": percent(forecast.median),
        "apy_pct": apy(forecast.median),
        "apy_lower_pct": apy(forecast.lower),
        "apy_upper_pct": apy(forecast.upper),
        "expected_apy_pct": apy(forecast.mean),
        "trailing_apy_pct": record.summary.get("trailing_apy_pct"),
        "flags": [*flags],
        "stale": "stale" in flags,
        "simulated": record.simulated,
        "meaning": meaning(record),
    }


def _at_level(runtime: Runtime, row: ForecastRow, level: float) -> Forecast:
    """Only the default level's interval is stored."""
    with runtime.database.read() as session:
        record = require_rows(session, row.series_id)
        forecaster = load_forecaster(session, record, row.spec, row.benchmarks)
        if (past := forecaster.past) is None:
            past = past_predictions(Design.of(series.load(session, record), row.spec), forecaster)
    stored, newest = row.forecast, np.zeros(1, COLUMNS)
    newest["origin"], newest["forecast"] = stored.as_of, stored.median
    newest["scale"], newest["previous"] = stored.scale, stored.previous
    lower, upper = bounds(past, newest, level)
    return replace(stored, lower=lower.item(), upper=upper.item())
