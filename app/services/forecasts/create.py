"""Making new forecasts: read what each needs, have a worker make it, and store it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import get_args

from sqlalchemy.orm import Session

from app.compute.scheduling.plan import Task
from app.compute.scheduling.task_lifecycle import request_refit
from app.compute.worker import inference
from app.compute.worker.inference import ForecastJob, NeedsRefit, NotLoaded, Result
from app.errors import NotFound, Problem, Unavailable
from app.forecasting.data.predictions import averaged, from_bytes
from app.forecasting.data.series import Series
from app.forecasting.forecast import Component, Forecaster
from app.forecasting.models.base import Blend
from app.forecasting.models.registry import Role, lookup
from app.forecasting.spec import Spec
from app.services.forecasts.choose_models import TrainedBy
from app.services.runtime import Runtime
from app.store import forecasts, series
from app.store.artifacts import Artifact, Unusable
from app.store.tables import ForecastRow, SeriesRow
from app.times import now

DELETED = "The series was deleted while its forecast was being made."


class NotFittedYet(Unavailable):
    """Under a paper's protocol, the serving model is fitted only when a forecast asks for it."""


def create_forecasts(
    runtime: Runtime, spec: Spec, chosen: Mapping[int, TrainedBy]
) -> dict[int, ForecastRow | Problem]:
    """By series id, its stored forecast or why it has none."""
    done: dict[int, ForecastRow | Problem] = {}
    rows, jobs = {}, {}
    with runtime.database.read() as session:
        for key, trained_by in chosen.items():
            try:
                rows[key], jobs[key] = _prepare(session, key, spec, trained_by)
            except Problem as problem:
                done[key] = problem
    for key, result in _run(runtime, jobs).items():
        if isinstance(result, tuple):
            rows[key].forecast, rows[key].details, rows[key].issued = *result, now()
        elif isinstance(result, NeedsRefit):
            done[key], *_ = [_refit(runtime, jobs[key].series, *fault) for fault in result.faults]
        elif isinstance(result, Problem):
            done[key] = result
    if made := [row for key, row in rows.items() if key not in done]:
        with runtime.database.write() as session:
            for row in made:
                exists = session.get(SeriesRow, row.series_id)
                done[row.series_id] = forecasts.add(session, row) if exists else NotFound(DELETED)
    return done


def load_forecaster(
    session: Session, record: SeriesRow, spec: Spec, trained_by: TrainedBy
) -> Forecaster:
    components, tables, scores, share = [], [], {}, 1 / len(trained_by)
    for model, benchmark in trained_by.items():
        weights = {model: 1.0}
        if result := forecasts.result(session, benchmark, record.id, model):
            if not result.predictions:
                raise NotFound(f"Benchmark {benchmark} was superseded and pruned. Use a newer one.")
            tables.append(from_bytes(result.predictions))
            scores = result.scores
        if lookup(model).components:
            fitted = scores["settings"]["weights"] if result else None
            weights = fitted or Blend.named(model).untrained_weights(spec)
        trains = any(lookup(name).trains for name in weights)
        artifacts = forecasts.checksums(session, benchmark, spec, record.name) if trains else {}
        for name in filter(weights.get, weights):
            components += [Component(name, share * weights[name], benchmark, artifacts.get(name))]
    if len(tables) > 1:  # An average has errors of its own, and no score.
        return Forecaster([*trained_by], components, averaged([share] * len(tables), tables))
    return Forecaster([*trained_by], components, tables[0] if tables else None, scores)


def _prepare(
    session: Session, series_id: int, spec: Spec, trained_by: TrainedBy
) -> tuple[ForecastRow, ForecastJob]:
    """The job has the whole history, since a model may look back as far as it did in testing."""
    if not (record := session.get(SeriesRow, series_id)) or not record.observations:
        raise NotFound(DELETED)
    spec = spec.for_kind(record.kind)
    row = ForecastRow(series_id=record.id, version=record.version, spec=spec)
    row.model, row.trained_by = ",".join(trained_by), ",".join(map(str, trained_by.values()))
    row.reference = spec.reference
    forecaster = load_forecaster(session, record, spec, trained_by)
    reference = load_forecaster(session, record, spec, {spec.reference: max(trained_by.values())})
    return row, ForecastJob(series.load(session, record), spec, forecaster, reference)


def _run(runtime: Runtime, jobs: Mapping[int, ForecastJob]) -> dict[int, Result]:
    """On a worker of each role that a job needs. Rules alone are quicker to run here."""
    results: dict[int, Result] = dict(jobs)
    for role in (*get_args(Role), None):
        unfinished = {key: each for key, each in results.items() if isinstance(each, ForecastJob)}
        if not (due := {key: job for key, job in unfinished.items() if job.waiting_for(role)}):
            continue
        run: Callable[..., list[Result] | NotLoaded] = inference.run
        if role:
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
    if not fault:
        return NotFittedYet(f"{model} is being fitted on all the data. Try again shortly.")
    return Unavailable(f"The {model} artifact {fault}. It is being retrained: try again shortly.")
