"""A stored forecast, which is in log growth, as the prices and APYs of a reply."""

from dataclasses import replace

import numpy as np

from app.forecasting.arrays import finite
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import COLUMNS
from app.forecasting.data.series import apy_parts_pct, apy_pct, grown, percent
from app.forecasting.forecast import Forecast, past_predictions
from app.forecasting.intervals import DEFAULT_LEVEL, bounds
from app.forecasting.total_yield.breakdown import Breakdown
from app.forecasting.total_yield.index import Part
from app.schemas.forecasts import ForecastQuery
from app.services.forecasts.create import load_forecaster, require_rows
from app.services.runtime import Runtime
from app.services.series.status import in_force, meaning
from app.store import series
from app.store.tables import ForecastRow, Json, SeriesRow


def as_prices(row: ForecastRow, forecast: Forecast) -> Json:
    """The fields that a forecast and its entry in the track record share."""
    growths = {"forecast": forecast.median, "baseline": forecast.baseline}
    growths |= {"lower": forecast.lower, "upper": forecast.upper}
    prices = grown(forecast.price, np.array([*growths.values()]))
    return {
        **dict(zip(growths, map(finite, prices), strict=True)),
        "model": row.model,
        "target": row.spec.target.name,
        "horizon_hours": row.spec.horizon_hours,
        "covariates": row.spec.covariates,
        "as_of": forecast.as_of,
        "target_time": forecast.as_of + row.spec.horizon,
        "last": forecast.price,
    }


def reply_fields(
    runtime: Runtime, record: SeriesRow, row: ForecastRow, query: ForecastQuery
) -> Json:
    spec, level, flags = row.spec, query.level, in_force(record, row.spec.target)
    forecast = row.forecast if level == DEFAULT_LEVEL else _at_level(runtime, row, level)
    has_apy = spec.target.is_yield and not ("erratic" in flags and spec.protocol.cleans)
    horizon = spec.horizon if has_apy else None
    fields = {"trailing_apy_pct": record.summary_for(spec.target).get("trailing_apy_pct")}
    if stored := row.details.get("breakdown"):
        forecast, breakdown = _boosted(forecast, Breakdown(**stored), query.boost)
        fields = _total_yield_fields(breakdown, forecast.mean, horizon) | {"boost": query.boost}
    growths = {"apy_pct": forecast.median, "expected_apy_pct": forecast.mean}
    growths |= {"apy_lower_pct": forecast.lower, "apy_upper_pct": forecast.upper}
    apys = apy_pct(np.array([*growths.values()]), spec.horizon).tolist()
    return {
        **row.details,
        **fields,
        **{name: finite(apy) if has_apy else None for name, apy in zip(growths, apys, strict=True)},
        **as_prices(row, forecast),
        "name": record.name,
        "kind": record.kind,
        "benchmark": max(row.benchmarks.values()) or None,
        "protocol": spec.protocol.name,
        "level": level,
        "return_pct": percent(forecast.median),
        "flags": [*flags],
        "stale": "stale" in flags,
        "simulated": record.simulated,
        "meaning": meaning(record, spec.target),
    }


def _total_yield_fields(breakdown: Breakdown, mean: float, horizon: int | None) -> Json:
    """With no `horizon`, the pool has no credible APY."""
    fields = {"partial": None in breakdown.parts.values(), "trailing_apy_pct": None}
    if not horizon:
        return fields
    today = sum(each or 0 for each in breakdown.today.values())

    def as_apys(parts: dict[Part, float | None], total: float) -> Json:
        apys = apy_parts_pct(np.array([*parts.values()], dtype=float), total, horizon)
        return dict(zip(parts, map(finite, apys), strict=True))

    return fields | {
        "parts": as_apys(breakdown.parts, mean),
        "today": as_apys(breakdown.today, today),
        "trailing_apy_pct": finite(apy_pct(today, horizon)),
        "fall_chance": breakdown.fall_chance,
    }


def _boosted(forecast: Forecast, breakdown: Breakdown, boost: float) -> tuple[Forecast, Breakdown]:
    """If the source does not say how much of the rewards is CRV, all of it is taken to be."""
    rewards, today = breakdown.parts["rewards"], breakdown.today["rewards"]
    if boost == 1 or rewards is None or today is None:
        return forecast, breakdown
    todays_factor, factor = (1 + (boost - 1) * each for each in breakdown.crv_shares or (1, 1))
    extra, mean = (factor - 1) * rewards, forecast.mean

    def raised(growth: float) -> float:
        return growth + extra * (max(growth / mean, 0) if mean >= rewards > 0 else 1)

    names = ("median", "mean", "lower", "upper", "baseline")
    growths: Json = {name: raised(getattr(forecast, name)) for name in names}
    return replace(forecast, **growths), replace(
        breakdown,
        parts=breakdown.parts | {"rewards": factor * rewards},
        today=breakdown.today | {"rewards": todays_factor * today},
    )


def _at_level(runtime: Runtime, row: ForecastRow, level: float) -> Forecast:
    """Only the default level's interval is stored."""
    with runtime.database.read() as session:
        record = require_rows(session, row.series_id)
        forecaster = load_forecaster(session, record, row.spec, row.benchmarks)
        if (past := forecaster.past) is None:
            whole = series.load(session, record, row.spec.target)
            past = past_predictions(Design.of(whole, row.spec), forecaster)
    stored, newest = row.forecast, np.zeros(1, COLUMNS)
    newest["origin"], newest["forecast"] = stored.as_of, stored.median
    newest["scale"], newest["previous"] = stored.scale, stored.previous
    if breakdown := row.details.get("breakdown"):
        newest["spread"], newest["may_lose"] = breakdown["spread"], breakdown["may_lose"]
    lower, upper = bounds(past, newest, level)
    return replace(stored, lower=lower.item(), upper=upper.item())
