"""Which benchmark's models answer a request for a forecast."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from app.errors import Invalid, NotFound, Problem
from app.forecasting.models.registry import DEFAULT_MODEL, checked_names, lookup
from app.forecasting.spec import Spec
from app.forecasting.targets import TOTAL_YIELD, Kind, Target
from app.remedies import run_benchmark, set_option
from app.schemas.forecasts import ForecastQuery
from app.services.benchmarks.read import require_finished
from app.services.series.lookup import chosen_target, lacking
from app.store import forecasts
from app.store.tables import Json, SeriesRow
from app.times import DAY, HOUR

TrainedBy = dict[str, int]
"""Each model in the average, and the benchmark that trained it, or `NO_BENCHMARK`."""
NO_BENCHMARK = 0
FIRST_QUOTE_SPAN = 30 * HOUR  # It covers the day before it, so seven daily quotes are a week.


def model_names(model: str) -> list[str]:
    """The models of an average, in one order however they were typed."""
    return sorted(checked_names(model.split(",")))


def requested_spec(session: Session, kind: Kind, query: ForecastQuery) -> Spec:
    spec = Spec(chosen_target(kind, query.target), (query.horizon_hours or 24) * HOUR)
    if query.benchmark:
        spec = require_finished(session, query.benchmark).spec.served.for_kind(kind)
    subject = f"Benchmark {query.benchmark}"
    if query.horizon_hours not in (None, spec.horizon_hours):
        raise Invalid(f"{subject} has a horizon of {spec.horizon_hours} hours. Ask for that.")
    if query.target not in (None, spec.target.name):
        raise Invalid(
            f"{subject} forecasts the {spec.target.label}.", set_option("target", spec.target.name)
        )
    check_boost(query.boost, spec.target)
    return spec


def check_boost(boost: float, target: Target) -> None:
    if boost != 1 and not target.has_parts:
        cause = "A boost raises rewards, which only total yield has."
        raise Invalid(cause, set_option("target", TOTAL_YIELD.name))


def choose_models(
    session: Session, records: Sequence[SeriesRow], spec: Spec, query: ForecastQuery
) -> dict[int, TrainedBy | Problem]:
    """By series id. The series are all real or all simulated."""
    models, ids = model_names(query.model), [each.id for each in records]
    own = forecasts.newest_benchmarks(session, ids, spec, models, query.benchmark)
    chosen: dict[int, TrainedBy | Problem] = {
        key: {model: own[key, model] for model in models}
        for key in ids
        if all((key, model) in own for model in models)
    }
    chosen |= {each.id: problem for each in records if (problem := _unknown(each, spec.target))}
    if untested := [each for each in records if each.id not in chosen]:
        source = _untested_source(session, spec, models, untested[0].simulated, query.benchmark)
        for record in untested:
            if source is None:
                hint = _alternatives(session, record, spec, models) if len(records) == 1 else ""
                chosen[record.id] = _not_trained(record, spec, models, query, hint)
            else:
                chosen[record.id] = _too_little(record, spec) or {models[0]: source}
    return chosen


def covariate_benchmark(
    session: Session, record: SeriesRow, spec: Spec, query: ForecastQuery
) -> int | None:
    """The newest that has all the models, and differs from `spec` only in its covariates."""
    models = model_names(query.model)
    counts = Counter(
        benchmark
        for model, its_spec, benchmark in forecasts.trained(session, record.id)
        if model in models and replace(its_spec, covariates=()) == spec
    )
    return max((each for each in counts if counts[each] == len(models)), default=None)


def _untested_source(
    session: Session, spec: Spec, models: list[str], simulated: bool, only: int | None
) -> int | None:
    """The benchmark whose model serves a series that none has tested; None if no model can."""
    (model, *others), entry = models, lookup(models[0])
    if others or not (spec.protocol.serves and entry.serves_untested):
        return None
    if entry.trains:
        return forecasts.best_global(session, spec, model, simulated, only)
    # A mere read must not start the download of a pretrained model.
    ready = entry.training != "pretrained" or forecasts.was_run(session, model)
    return NO_BENCHMARK if ready else None


def _unknown(record: SeriesRow, target: Target) -> Invalid | None:
    if target.has_parts and record.summary_for(target).get("known_parts") == []:
        return Invalid(f"No part of {record.name}'s yield is known now. Sync or upload newer data.")
    return lacking(record, target)


def _too_little(record: SeriesRow, spec: Spec) -> Invalid | None:
    extent = record.extent(spec.target)
    if extent.span + (FIRST_QUOTE_SPAN if spec.target.has_parts else 0) < spec.warm_up:
        days = spec.warm_up // DAY
        return Invalid(f"{record.name} has too little history: it needs {days} days.")
    return spec.too_sparse(record.name, extent.spacing)


def _not_trained(
    record: SeriesRow, spec: Spec, models: list[str], query: ForecastQuery, hint: str
) -> NotFound:
    body: Json = {
        f"{record.kind}s": [record.name],
        "models": models,
        "horizon_hours": spec.horizon_hours,
    }
    body |= {"target": spec.target.name} if spec.target.has_parts else {}
    body |= {"covariates": spec.covariates} if spec.covariates else {}
    alike = f"a {spec.protocol.name} benchmark of {spec.horizon_hours} hours"
    return NotFound(
        f"{' and '.join(models)} has not been trained on {record.name} in "
        f"{f'benchmark {query.benchmark}' if query.benchmark else alike}.{hint} "
        "A new benchmark would train it.",
        run_benchmark(**body),
    )


def _alternatives(session: Session, record: SeriesRow, spec: Spec, models: list[str]) -> str:
    trained = forecasts.trained(session, record.id)
    if others := sorted({key for name, _, key in trained if name in models}):
        return f" You can ask for benchmark {' or '.join(map(str, others))} instead."
    if ready := [name for name, its_spec, _ in trained if its_spec == spec]:
        return f" You can choose a model from {', '.join(ready)}."
    untrained = f" The model {DEFAULT_MODEL} needs only a week of history."
    return untrained if spec.protocol.serves else ""
