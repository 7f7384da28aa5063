"""Making new forecasts: read what each needs, have a worker make it, and store it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import get_args

from sqlalchemy.orm import Session

from app.compute.scheduling.tasks import request_refit
from app.compute.worker import inference
from app.compute.worker.inference import Drivers, ForecastJob, NeedsRefit, NotLoaded, Result
from app.compute.worker.plan import Task
from app.errors import NotFound, Problem, Unavailable
from app.forecasting.data.predictions import averaged, from_bytes
from app.forecasting.data.series import Series
from app.forecasting.forecast import Component, Forecast, Forecaster
from app.forecasting.models.base import Blend
from app.forecasting.models.registry import Role, lookup
from app.forecasting.spec import Spec
from app.services.forecasts.choose_models import TrainedBy
from app.services.runtime import Runtime
from app.store import forecasts, series
from app.store.artifacts import Artifact, Unusable
from app.store.tables import ForecastRow, SeriesRow
from app.times import now

DRIVERS_LISTED = 8
DELETED = "The series was deleted while its forecast was being made."


class NotFittedYet(Unavailable):
    """Under a paper's protocol, the serving model is fitted only when a forecast asks for it."""


def create_forecasts(
    runtime: Runtime, spec: Spec, chosen: Mapping[int, TrainedBy]
) -> dict[int, ForecastRow | Problem]:
    """By series id, its stored forecast or why it has none."""
    rows: dict[int, ForecastRow | Problem] = {}
    jobs, versions = {}, {}
    with runtime.database.read() as session:
        for key, trained_by in chosen.items():
            try:
                if not (record := session.get(SeriesRow, key)) or not record.observations:
                    raise NotFound(DELETED)
                jobs[key] = load_job(session, record, spec.for_kind(record.kind), trained_by)
                versions[key] = record.version
            except Problem as problem:
                rows[key] = problem

    made = {}
    for key, result in _run(runtime, jobs).items():
        if isinstance(result, tuple):
            made[key] = _row(key, versions[key], chosen[key], jobs[key], *result)
        elif isinstance(result, NeedsRefit):
            rows[key], *_ = [_refit(runtime, jobs[key].series, *fault) for fault in result.faults]
        elif isinstance(result, Problem):
            rows[key] = result
    if made:
        with runtime.database.write() as session:
            for key, row in made.items():
                rows[key] = (
                    forecasts.add(session, row)
                    if session.get(SeriesRow, key)
                    else NotFound(DELETED)
                )
    return rows


def load_job(session: Session, record: SeriesRow, spec: Spec, trained_by: TrainedBy) -> ForecastJob:
    """With the whole history, since a model may look back as far as it did in testing."""
    reference = {spec.reference: max(trained_by.values())}
    own, baseline = (
        load_forecaster(session, record, spec, each) for each in (trained_by, reference)
    )
    return ForecastJob(series.load(session, record), spec, own, baseline)


def load_forecaster(
    session: Session, record: SeriesRow, spec: Spec, trained_by: TrainedBy
) -> Forecaster:
    components, tables, scores, share = [], [], {}, 1 / len(trained_by)
    for model, benchmark_id in trained_by.items():
        if result := forecasts.result(session, benchmark_id, record.id, model):
            if not result.predictions:
                raise NotFound(
                    f"Benchmark {benchmark_id} was superseded and pruned. Use a newer one."
                )
            tables.append(from_bytes(result.predictions))
            scores = result.scores
        weights = {model: 1.0}
        if lookup(model).components:
            weights = (
                scores["settings"]["weights"]
                if result
                else Blend.named(model).untrained_weights(spec)
            )
        trains = any(lookup(name).trains for name in weights)
        artifacts = forecasts.checksums(session, benchmark_id, spec, record.name) if trains else {}
        components += [
            Component(name, share * weight, benchmark_id, artifacts.get(name))
            for name, weight in weights.items()
            if weight
        ]
    if len(tables) > 1:  # An average has errors of its own, and no score.
        return Forecaster([*trained_by], components, averaged([share] * len(tables), tables))
    return Forecaster([*trained_by], components, tables[0] if tables else None, scores)


def _run(runtime: Runtime, jobs: Mapping[int, ForecastJob]) -> dict[int, Result]:
    """On a worker of each role that a job needs. Rules alone are quicker to run here."""
    results: dict[int, Result] = dict(jobs)
    for role in (*get_args(Role), None):
        due = {
            k: job
            for k, job in results.items()
            if isinstance(job, ForecastJob) and job.waiting_for(role)
        }
        if not due:
            continue
        run: Callable[..., list[Result] | NotLoaded] = inference.run
        if role:
            runtime.cluster.loop.start()  # A single command starts its workers only now.
            run = partial(runtime.cluster.call, runtime.cluster.serving_worker(role), run)
        artifacts: dict[str, Artifact | str] = {}
        while isinstance(reply := run([*due.values()], role, artifacts), NotLoaded):
            artifacts |= {each: _read_artifact(runtime, each) for each in reply.checksums}
        results |= zip(due, reply, strict=True)
    return results


def _read_artifact(runtime: Runtime, checksum: str) -> Artifact | str:
    try:
        return runtime.artifacts.read(checksum)
    except Unusable as fault:
        return str(fault)


def _refit(runtime: Runtime, own: Series, component: Component, fault: str | None) -> Unavailable:
    """Queue a refit from the benchmark's frozen data, and say so."""
    model = component.model
    task = Task(model, own.target.kind, None if lookup(model).training == "global" else own.name)
    with runtime.database.write() as session:
        error = request_refit(session, component.benchmark, task)
    runtime.wake()
    if error:
        return Unavailable(f"{model} could not be retrained, and is being tried again: {error}")
    if fault:
        return Unavailable(
            f"The {model} artifact {fault}. It is being retrained: try again shortly."
        )
    return NotFittedYet(f"{model} is being fitted on all the data. Try again shortly.")


def _row(
    series_id: int,
    version: int,
    trained_by: TrainedBy,
    job: ForecastJob,
    forecast: Forecast,
    drivers: Drivers,
) -> ForecastRow:
    weights: dict[str, float] = defaultdict(float)
    for each in job.forecaster.components:
        weights[each.model] += each.weight
    largest = sorted(filter(drivers.get, drivers), key=lambda name: -abs(drivers[name]))[
        :DRIVERS_LISTED
    ]
    scores = job.forecaster.scores
    details = {
        "components": weights,
        "drivers": [{"feature": name, "effect_bps": 1e4 * drivers[name]} for name in largest],
        "skill": None if scores.get("verdict") == "erratic data" else scores.get("skill"),
        "verdict": scores.get("verdict"),
        "borrowed": job.forecaster.past is None,
    }
    return ForecastRow(
        series_id=series_id,
        version=version,
        spec=job.spec,
        model=",".join(trained_by),
        trained_by=",".join(map(str, trained_by.values())),
        reference=job.spec.reference,
        issued=now(),
        forecast=forecast,
        details=details,
    )
