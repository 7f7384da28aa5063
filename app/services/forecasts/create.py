"""Making new forecasts: read what each needs, have a worker make it, and store it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import get_args

from sqlalchemy.orm import Session

from app.compute.scheduling.plan import Task
from app.compute.scheduling.task_lifecycle import request_refit
from app.compute.worker import inference
from app.compute.worker.inference import ANY_PROCESS, ForecastJob, NotLoaded, Result
from app.errors import NotFound, Problem, Unavailable
from app.forecasting.data.predictions import averaged, from_bytes
from app.forecasting.features.covariates import blank_covariates
from app.forecasting.forecast import Component, Forecaster
from app.forecasting.models.base import Blend
from app.forecasting.models.registry import Role, lookup
from app.forecasting.spec import Spec
from app.forecasting.total_yield.index import to_series
from app.services.forecasts.choose_models import NO_BENCHMARK, TrainedBy
from app.services.runtime import Runtime
from app.services.series import covariates
from app.services.series.lookup import lacking
from app.store import forecasts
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
            if blank := blank_covariates(jobs[key].series, spec):
                rows[key].details |= {"blank_covariates": blank}
        else:
            done[key] = result if isinstance(result, Problem) else _request_refits(runtime, result)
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
        elif benchmark != NO_BENCHMARK and lookup(model).training != "global":
            raise NotFound(f"Benchmark {benchmark}, or its series, was just deleted or changed.")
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


def require_rows(session: Session, series_id: int) -> SeriesRow:
    if (record := session.get(SeriesRow, series_id)) and record.observations:
        return record
    raise NotFound(DELETED)


def _prepare(
    session: Session, series_id: int, spec: Spec, trained_by: TrainedBy
) -> tuple[ForecastRow, ForecastJob]:
    """The job has the whole history, since a model may look back as far as it did in testing."""
    record = require_rows(session, series_id)
    spec = spec.for_kind(record.kind)
    if problem := lacking(record, spec.target):
        raise problem
    frame = covariates.Joiner(session, spec.covariates, record.simulated).observations(record)
    version = record.version + covariates.revision(session, spec.covariates)
    row = ForecastRow(series_id=record.id, version=version, spec=spec)
    row.model, row.trained_by = ",".join(trained_by), ",".join(map(str, trained_by.values()))
    row.reference = spec.reference
    forecaster = load_forecaster(session, record, spec, trained_by)
    tested_by = NO_BENCHMARK if forecaster.past is None else max(trained_by.values())
    reference = load_forecaster(session, record, spec, {spec.reference: tested_by})
    return row, ForecastJob(to_series(record.name, spec.target, frame), spec, forecaster, reference)


def _run(runtime: Runtime, jobs: Mapping[int, ForecastJob]) -> dict[int, Result]:
    """On a worker of each role that a job needs. Rules alone are quicker to run here."""
    results: dict[int, Result] = dict(jobs)
    for role in (*get_args(Role), ANY_PROCESS):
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


def _request_refits(runtime: Runtime, job: ForecastJob) -> Unavailable:
    """For each component that could not predict. The reply explains the first."""
    failed = [each for each in job.forecaster.components if each.medians is None]
    errors = []
    with runtime.database.write() as session:
        for each in failed:
            name = None if lookup(each.model).training == "global" else job.series.name
            task = Task(each.model, job.spec.target.kind, name)
            errors.append(request_refit(session, each.benchmark, task))
    runtime.wake()
    model, fault, error = failed[0].model, failed[0].fault, errors[0]
    if error:
        return Unavailable(f"{model} could not be retrained, and is being tried again: {error}")
    if not fault:
        return NotFittedYet(f"{model} is being fitted on all the data. Try again shortly.")
    return Unavailable(f"The {model} artifact {fault}. It is being retrained: try again shortly.")
