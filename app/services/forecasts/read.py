"""A series' forecast: the stored one, or else a new one."""

import time
from collections.abc import Sequence
from contextlib import suppress

from app.errors import NotFound, Problem
from app.forecasting.targets import TOTAL_YIELD, Kind
from app.schemas.forecasts import ForecastQuery, ForecastReply
from app.services.benchmarks.read import require_benchmark
from app.services.forecasts.choose_models import (
    choose_models,
    covariate_benchmark,
    model_names,
    requested_spec,
)
from app.services.forecasts.create import (
    NotFittedYet,
    create_forecasts,
)
from app.services.forecasts.explain import explain
from app.services.forecasts.reply import reply_fields
from app.services.runtime import Runtime
from app.services.series import covariates
from app.services.series.lookup import require
from app.store import forecasts
from app.store.tables import ForecastRow, SeriesRow
from app.times import now

FITTING_SECONDS = 25  # How long a caller waits for a first fit before being told to come back.
CREATED_AT_ONCE = 25
USUAL_HOURS = (24, 168, 720)
"""The horizons that are kept fresh."""


def get_forecast(runtime: Runtime, kind: Kind, name: str, query: ForecastQuery) -> ForecastReply:
    deadline = time.monotonic() + FITTING_SECONDS
    while True:
        with runtime.database.read() as session:
            record = require(session, kind, name)
        row = stored_or_created(runtime, kind, [record], query)[record.id]
        if isinstance(row, ForecastRow):
            fields = reply_fields(runtime, record, row, query)
            return ForecastReply(**fields, explanation=explain(record, row, fields))
        if not isinstance(row, NotFittedYet) or time.monotonic() > deadline:
            raise row
        time.sleep(0.25)


def refresh(runtime: Runtime, record: SeriesRow) -> None:
    """Make the usual forecasts from new rows, for rankings and the track record."""
    queries = [ForecastQuery()]
    if record.has_quotes:
        queries += [ForecastQuery(target=TOTAL_YIELD.name, horizon_hours=h) for h in USUAL_HOURS]
    for query in queries:
        with suppress(Problem):  # With no serving worker now, the first caller gets it made.
            stored_or_created(runtime, record.kind, [record], query)


def stored_or_created(
    runtime: Runtime, kind: Kind, records: Sequence[SeriesRow], query: ForecastQuery
) -> dict[int, ForecastRow | Problem]:
    """By series id."""
    with runtime.database.read() as session:
        model, spec = ",".join(model_names(query.model)), requested_spec(session, kind, query)
        chosen = choose_models(session, records, spec, query)
        revision = covariates.revision(session, spec.covariates)
        stored = forecasts.current(session, chosen.keys(), spec, model, revision)
        untrained = [
            r for r in records if isinstance(chosen[r.id], NotFound) and not query.benchmark
        ]
        fallbacks = {each: covariate_benchmark(session, each, spec, query) for each in untrained}
    rows: dict[int, ForecastRow | Problem] = {}
    rows |= {key: each for key, each in chosen.items() if isinstance(each, Problem)}
    rows |= {each.series_id: each for each in stored if each.benchmarks == chosen[each.series_id]}
    missing = [(k, each) for k, each in chosen.items() if isinstance(each, dict) and k not in rows]
    if missing and query.benchmark:
        with runtime.database.write() as session:
            require_benchmark(session, query.benchmark).named = now()
    for start in range(0, len(missing), CREATED_AT_ONCE):
        rows |= create_forecasts(runtime, spec, dict(missing[start : start + CREATED_AT_ONCE]))
    for record, benchmark in fallbacks.items():
        if benchmark:
            named = query.model_copy(update={"benchmark": benchmark})
            rows |= stored_or_created(runtime, kind, [record], named)
    return rows
