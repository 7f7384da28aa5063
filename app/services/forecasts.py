"""One series' forecast, and every pool's in one ranking."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.clock import now
from app.errors import Problem
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.series import HOUR, Kind, apy_pct
from app.schemas.forecasts import Forecast, ModelQuery, RankedPool, Ranking, RankingQuery, Unranked
from app.services.calibration import interval, past_errors
from app.services.issuing import issue
from app.services.names import require
from app.services.recipes import Recipe, recipes
from app.services.runtime import Runtime
from app.services.series import BASE_YIELD, meaning, stale
from app.services.serving import NotFittedYet
from app.store import benchmarks, forecasts, series
from app.store.database import Record

FITTING_SECONDS = 25  # How long a caller waits for a first fit before being told to come back.
ISSUED_AT_ONCE = 25


@dataclass(frozen=True)
class Made:
    record: Record
    recipe: Recipe
    row: Record


def forecast(runtime: Runtime, kind: Kind, name: str, query: ModelQuery) -> Forecast:
    deadline = time.monotonic() + FITTING_SECONDS
    while True:
        with runtime.database.read() as connection:
            record = require(connection, kind, name)
        made = _stored_or_issued(runtime, [record], query)[record.id]
        if isinstance(made, Made):
            return Forecast(**_described(runtime, made, query.level))
        if not isinstance(made, NotFittedYet) or time.monotonic() > deadline:
            raise made
        time.sleep(0.25)


def ranking(runtime: Runtime, query: RankingQuery) -> Ranking:
    with runtime.database.read() as connection:
        pools = series.listed(connection, "pool")
    only_simulated = bool(pools) and all(each.simulated for each in pools if each.observations)
    simulated = only_simulated if query.simulated is None else query.simulated
    chosen = [each for each in pools if each.simulated == simulated and _passes(each, query)]
    found = _stored_or_issued(runtime, chosen, query)

    outlooks, unranked = [], []
    for record in chosen:
        if isinstance(made := found[record.id], Made):
            facts = record.summary | {"denomination": record.denomination}
            outlooks.append(facts | _described(runtime, made, query.level))
        else:
            unranked.append(Unranked(name=record.name, reason=str(made)))
    outlooks.sort(key=lambda each: -each["expected_apy_pct"])
    items = [RankedPool(rank=rank, **each) for rank, each in enumerate(outlooks, 1)]
    return Ranking(simulated=simulated, meaning=BASE_YIELD, items=items, unranked=unranked)


def _passes(record: Record, query: RankingQuery) -> bool:
    if query.denomination not in (None, record.denomination):
        return False
    return not query.min_tvl or (record.summary.get("tvl") or 0) >= query.min_tvl


def _stored_or_issued(
    runtime: Runtime, records: Sequence[Record], query: ModelQuery
) -> dict[int, Made | Problem]:
    with runtime.database.read() as connection:
        chosen = recipes(connection, records, query)
        usable = {key: each for key, each in chosen.items() if isinstance(each, Recipe)}
        model = next((each.model for each in usable.values()), "")
        stored = forecasts.current(connection, usable.keys(), model)
    rows: dict[int, Record | Problem] = {
        key: row for key, each in usable.items() if (row := stored.get((key, each.trained_by)))
    }
    missing = [key for key in usable if key not in rows]
    if missing and query.benchmark:
        with runtime.database.write() as connection:
            benchmarks.change(connection, query.benchmark, named=now())
    for start in range(0, len(missing), ISSUED_AT_ONCE):
        rows |= issue(
            runtime, {key: usable[key] for key in missing[start : start + ISSUED_AT_ONCE]}
        )

    found: dict[int, Made | Problem] = {k: v for k, v in chosen.items() if isinstance(v, Problem)}
    for record in records:
        if isinstance(outcome := rows.get(record.id), Problem):
            found[record.id] = outcome
        elif outcome:
            found[record.id] = Made(record, usable[record.id], outcome)
    return found


def _described(runtime: Runtime, made: Made, level: float) -> dict[str, Any]:
    record, recipe, row = made.record, made.recipe, made.row
    lower, upper, horizon = row.lower, row.upper, row.horizon_hours * HOUR
    if level != DEFAULT_LEVEL:
        with runtime.database.read() as connection:
            errors = past_errors(connection, record, recipe)
        lower, upper = interval(errors, row.as_of, row.forecast, row.scale, row.previous, level)
    prices = {"forecast": row.forecast, "lower": lower, "upper": upper, "baseline": row.baseline}
    yields = {
        "apy_pct": row.forecast,
        "apy_lower_pct": lower,
        "apy_upper_pct": upper,
        "expected_apy_pct": row.expected,
    }
    is_pool = record.kind == "pool"
    return {
        **row.details,
        **{name: row.last * math.exp(growth) for name, growth in prices.items()},
        **{name: apy_pct(growth, horizon) if is_pool else None for name, growth in yields.items()},
        "name": record.name,
        "kind": record.kind,
        "model": recipe.model,
        "benchmark": max(recipe.benchmarks.values()),
        "protocol": recipe.protocol,
        "borrowed": recipe.borrowed,
        "horizon_hours": row.horizon_hours,
        "as_of": row.as_of,
        "target_time": row.as_of + horizon,
        "last": row.last,
        "level": level,
        "return_pct": 100 * math.expm1(row.forecast),
        "trailing_apy_pct": record.summary.get("trailing_apy_pct"),
        "stale": stale(record),
        "simulated": record.simulated,
        "meaning": meaning(record),
    }
