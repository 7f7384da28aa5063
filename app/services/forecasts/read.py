"""A series' forecast: the stored one, or else a new one."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.errors import Problem
from app.forecasting.arrays import finite
from app.forecasting.data.series import Kind, apy_pct, grown
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.protocols import PROTOCOLS
from app.schemas.forecasts import Forecast, ModelQuery
from app.services.calibration import interval, past_errors
from app.services.forecasts.choose_models import Recipe, recipes
from app.services.forecasts.create import issue
from app.services.runtime import Runtime
from app.services.series.lookup import require
from app.services.series.read import meaning
from app.services.series.status import in_force
from app.services.serving import NotFittedYet
from app.store import benchmarks, forecasts
from app.store.database import Record
from app.times import HOUR, now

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
        made = stored_or_issued(runtime, [record], query)[record.id]
        if isinstance(made, Made):
            return Forecast(**described(runtime, made, query.level))
        if not isinstance(made, NotFittedYet) or time.monotonic() > deadline:
            raise made
        time.sleep(0.25)


def stored_or_issued(
    runtime: Runtime, records: Sequence[Record], query: ModelQuery
) -> dict[int, Made | Problem]:
    with runtime.database.read() as connection:
        chosen = recipes(connection, records, query)
        usable = {key: each for key, each in chosen.items() if isinstance(each, Recipe)}
        stored = {}
        if alike := next(iter(usable.values()), None):
            same = {"model": alike.model, "horizon_hours": alike.horizon_hours}
            stored = forecasts.current(connection, usable.keys(), **same)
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


def described(runtime: Runtime, made: Made, level: float) -> dict[str, Any]:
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
    flags = in_force(record)
    has_yield = record.kind == "pool" and not (
        "erratic" in flags and PROTOCOLS[recipe.protocol].mends
    )
    return {
        **row.details,
        **{name: finite(grown(row.last, growth)) for name, growth in prices.items()},
        **{name: finite(apy_pct(g, horizon)) if has_yield else None for name, g in yields.items()},
        "name": record.name,
        "kind": record.kind,
        "model": recipe.model,
        "benchmark": max(recipe.benchmarks.values()) or None,
        "protocol": recipe.protocol,
        "borrowed": not recipe.tested,
        "horizon_hours": row.horizon_hours,
        "as_of": row.as_of,
        "target_time": row.as_of + horizon,
        "last": row.last,
        "level": level,
        "return_pct": 100 * math.expm1(row.forecast),
        "trailing_apy_pct": record.summary.get("trailing_apy_pct"),
        "flags": [*flags],
        "stale": "stale" in flags,
        "simulated": record.simulated,
        "meaning": meaning(record),
    }
