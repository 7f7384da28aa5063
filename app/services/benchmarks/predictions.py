"""A finished benchmark's test predictions."""

from collections.abc import Sequence
from itertools import product

import pandas as pd
from sqlalchemy.orm import Session

from app.errors import NotFound, TooLarge
from app.forecasting.data.predictions import Predictions, given_or
from app.forecasting.data.series import grown
from app.forecasting.data.summary import thinned
from app.forecasting.intervals import bounds
from app.forecasting.spec import Spec
from app.forecasting.total_yield.fall import fell
from app.services.benchmarks.read import failures, require_finished
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
from app.store import benchmarks
from app.store.tables import BenchmarkRow

MAX_PREDICTIONS = 1_000_000


def stored_predictions(
    session: Session,
    benchmark: BenchmarkRow,
    models: Sequence[str] | None = None,
    series: Sequence[str] | None = None,
) -> dict[str, dict[str, Predictions]]:
    """By series and model. Any that is named must be there."""
    found = benchmarks.predictions(session, benchmark.id, models, series)
    anything: Sequence[str | None] = [None]
    for name, model in product(series or anything, models or anything):
        among = [tables for each, tables in found.items() if name in (None, each)]
        if not any(model is None or model in tables for tables in among):
            raise no_result(session, benchmark, name, model)
    return found


def priced_predictions(
    runtime: Runtime,
    benchmark_id: int,
    series: str | None,
    model: str | None,
    level: float,
    points: int | None = None,
) -> tuple[BenchmarkRow, pd.DataFrame]:
    """Every test prediction as prices, or about `points` for each series and model."""
    series, model = series and normalised(series), model and model.strip().lower()
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        wanted = benchmarks.scores(session, benchmark_id, series, model)
        if sum(each["test_rows"] for each in wanted) > MAX_PREDICTIONS:
            raise TooLarge(
                f"That is over {MAX_PREDICTIONS:,} predictions. Name a series and a model."
            )
        models, names = ([each] if each else None for each in (model, series))
        found = stored_predictions(session, benchmark, models, names)
    frames = [
        _frame(name, each, table, benchmark.spec, level, points)
        for name, tables in found.items()
        for each, table in tables.items()
    ]
    return benchmark, pd.concat(frames, ignore_index=True)


def _frame(
    series: str, model: str, table: Predictions, spec: Spec, level: float, points: int | None
) -> pd.DataFrame:
    rows = table[table["tested"]]
    rows = rows[thinned(rows["actual"] + rows["one_off"], points)] if points else rows
    lower, upper = given_or(rows, *bounds(table, rows, level))
    growths = {
        "actual": rows["actual"] + rows["one_off"],
        "forecast": rows["forecast"],
        "expected": rows["expected"],
        "lower": lower,
        "upper": upper,
    }
    falls = {"fall_chance": rows["fall_chance"], "fell": fell(rows)}
    return pd.DataFrame(
        {
            "series": series,
            "model": model,
            "origin": rows["origin"],
            "target_time": rows["origin"] + spec.horizon,
            "last": rows["price"],
            **{name: grown(rows["price"], growth) for name, growth in growths.items()},
            "one_off_pct": grown(100, rows["one_off"]) - 100,
            "scored": ~rows["misread"],
            **(falls if spec.target.has_parts else {}),
        }
    )


def no_result(
    session: Session, benchmark: BenchmarkRow, series: str | None, model: str | None
) -> NotFound:
    subject = f"Benchmark {benchmark.id}"
    names = [each.name for each in benchmarks.members(session, benchmark.id)]
    if series and series not in names:
        return NotFound(f"{subject} has no series {series!r}. Choose from {choices(names)}.")
    if model and model not in (models := [*benchmark.models, *benchmark.outside_models]):
        return NotFound(f"{subject} has no model {model!r}. Choose from {choices(models)}.")
    wanted = "result" + f" of {model}" * bool(model) + f" on {series}" * bool(series)
    own = failures(session, benchmark.id, series=series)
    # A model that used the future on one series has no result on any.
    for each in [*own, *(failures(session, benchmark.id) if model else ())]:
        if model in (None, each.model):
            return NotFound(f"{subject} has no {wanted}. {each.reason}")
    return NotFound(f"{subject} has no {wanted}: it was pruned, or the model failed.")
