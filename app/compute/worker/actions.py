"""Every kind of task: which ones a benchmark has, and what a worker does for each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from time import perf_counter
from typing import NamedTuple

import structlog

from app.compute.scheduling.plan import Plan, Task
from app.compute.worker.job import Job, Outcome, library_versions
from app.errors import Invalid, Leak, Problem
from app.forecasting.data.folds import split
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import lookup
from app.forecasting.training import global_models, local_models
from app.forecasting.training.blends import evaluate_blend
from app.forecasting.training.tuning import trials, validation_error
from app.store.artifacts import Artifact
from app.store.task_stages import COMBINING, FITTING, TUNING

log = structlog.get_logger()


def _trials(plan: Plan) -> Iterator[Task]:
    for model, (kind, name) in product(plan.models_with("local"), plan.series):
        for slot in range(len(trials(plan.spec, model, plan.variants.get(model, {}), plan.tune))):
            yield Task(model, kind, name, slot=slot)


def _trial(job: Job) -> Outcome:
    points = trials(job.spec, job.model, job.own_settings, job.tune, job.seed)
    settings = job.settings(points[job.slot])
    error = validation_error(job.model, settings, job.designs[0], job.folds)
    return Outcome(result={"settings": settings, "mse": error})


def _fits(plan: Plan) -> Iterator[Task]:
    for model, one in product(plan.models_with("rule", "pretrained", "local"), plan.series):
        yield from (Task(model, *one, *run) for run in plan.runs(model))


def _fit(job: Job) -> Outcome:
    """The first seed's last fold also refits on all the rows, for serving."""
    tried = sorted(job.earlier["trial"], key=lambda each: each["mse"])
    (design,), settings = job.designs, job.settings(tried[0]["settings"] if tried else {})
    tested = local_models.evaluate(job.model, settings, design, job.fold, job.folds, job.importance)
    is_last = (job.fold, job.repeat) == (job.folds - 1, 0)
    serves = is_last and job.spec.protocol.serves and lookup(job.model).trains
    return replace(
        _artifact(job, tested.settings) if serves else Outcome(),
        outputs={(design.series.name, job.fold): tested},
        result={"settings": tested.settings},
    )


def _global_fits(plan: Plan) -> Iterator[Task]:
    for model, (kind, count) in product(plan.models_with("global"), plan.kinds.items()):
        for run, slot in product(plan.runs(model), range(min(count, global_models.MAX_CUTOFFS))):
            yield Task(model, kind, None, *run, slot)


def _fit_global(job: Job) -> Outcome:
    tested = global_models.evaluate_global(
        job.model, job.settings({}), job.designs, job.fold, job.folds, job.slot, job.importance
    )
    chosen = {"settings": [*tested.values()][-1].settings} if tested else None
    return Outcome(outputs={(name, job.fold): each for name, each in tested.items()}, result=chosen)


def _stationarity_tests(plan: Plan) -> Iterator[Task]:
    return (Task(None, *one) for one in plan.series if plan.spec.protocol.tests_stationarity)


def _test_stationarity(job: Job) -> Outcome:
    from app.forecasting.evaluation.stationarity import stationarity  # It imports statsmodels.

    split(job.designs[0], 0, job.folds)  # Refuses a series that is too short.
    return Outcome(result=stationarity(job.designs[0].series.values))


def _blends(plan: Plan) -> Iterator[Task]:
    return (Task(model, *one) for model, one in product(plan.models_with("blend"), plan.series))


def _blend(job: Job) -> Outcome:
    if missing := [name for name, folds in job.components.items() if len(folds) < job.folds]:
        raise Invalid(f"{job.model} is made of {', '.join(missing)}, which failed on this series.")
    outputs = {}
    for fold in range(job.folds):
        components = {name: folds[fold] for name, folds in job.components.items()}
        outputs[str(job.series), fold] = evaluate_blend(job.model, job.spec, components)
    return Outcome(outputs=outputs)


def _refits(plan: Plan) -> Iterator[Task]:
    models = plan.models_with("global") if plan.spec.protocol.serves else []
    return (Task(model, kind, None) for model, kind in product(models, plan.kinds))


def _refit(job: Job) -> Outcome:
    if not job.snapshots:
        raise Invalid("The data behind this model is gone. Run a new benchmark.")
    tested = [*job.earlier["fit"], *job.earlier["fit_global"]]
    return _artifact(job, job.settings(tested[-1]["settings"] if tested else {}))


def _artifact(job: Job, settings: ModelSettings) -> Outcome:
    horizons = None
    if lookup(job.model).training == "global":
        fitted = global_models.refit_global(job.model, settings, job.designs)
        horizons = global_models.training_horizons(job.designs)
    else:
        fitted = local_models.refit(job.model, settings, job.designs[0])
    manifest = {
        "model": job.model,
        "settings": fitted.settings,
        "seed": settings["seed"],
        "spec": job.spec.to_dict(),
        "data": [each.checksum for each in job.snapshots],
        "libraries": library_versions(),
    }
    return Outcome(artifact=Artifact(manifest, fitted.save()), training_horizons=horizons)


class Action(NamedTuple):
    stage: int
    tasks: Callable[[Plan], Iterator[Task]]
    run: Callable[[Job], Outcome]


ACTIONS = {
    "trial": Action(TUNING, _trials, _trial),
    "fit_global": Action(FITTING, _global_fits, _fit_global),
    "fit": Action(FITTING, _fits, _fit),
    "stationarity": Action(FITTING, _stationarity_tests, _test_stationarity),
    "refit": Action(COMBINING, _refits, _refit),
    "blend": Action(COMBINING, _blends, _blend),
}


def run(jobs: Sequence[Job]) -> list[Outcome]:
    """Never raises: one job's failure is its own outcome."""
    outcomes = []
    for job in jobs:
        started = perf_counter()
        try:
            outcome = ACTIONS[job.action].run(job)
        except Problem as problem:
            outcome = Outcome(error=problem.cause, leaked=isinstance(problem, Leak))
        except Exception as error:
            log.exception("task failed", model=job.model, series=job.series)
            outcome = Outcome(error=f"{job.model} failed: {type(error).__name__}: {error}"[:500])
        outcomes.append(replace(outcome, seconds=perf_counter() - started))
    return outcomes
