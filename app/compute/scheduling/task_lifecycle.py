"""A task's life in the ledger: it is added, becomes a job, and has its outcome recorded."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice

from sqlalchemy.orm import Session

from app.compute.scheduling.plan import Plan, Task
from app.compute.worker.actions import ACTIONS
from app.compute.worker.job import Job, Outcome
from app.errors import Invalid, TooLarge
from app.forecasting.models.registry import find, lookup
from app.store import benchmarks, ledger
from app.store.artifacts import Artifacts
from app.store.database import invalidate_caches
from app.store.tables import ArtifactRow, BenchmarkRow, Json, TaskRow
from app.store.task_stages import ON_DEMAND

MAX_TASKS = 100_000


def add_planned(session: Session, benchmark_id: int, plan: Plan) -> None:
    """The slowest models go first, so that no long task starts last."""
    planned = (
        _columns(name, action.stage, task)
        for name, action in ACTIONS.items()
        for task in action.tasks(plan)
    )
    if len(tasks := list(islice(planned, MAX_TASKS + 1))) > MAX_TASKS:
        raise TooLarge(
            f"That is over {MAX_TASKS:,} tasks. Ask for fewer series, models, folds or repeats."
        )
    ledger.add(session, benchmark_id, sorted(tasks, key=lambda each: -cost(each["model"])))


def request_refit(session: Session, benchmark_id: int, task: Task) -> str | None:
    """Queue it unless it is pending. Gives the error if the last attempt failed."""
    columns = _columns("refit", ON_DEMAND, task)
    last = [None, *ledger.matching(session, benchmark_id, **columns)][-1]
    if session.get(BenchmarkRow, benchmark_id) and not (last and last.status == "pending"):
        ledger.add(session, benchmark_id, [columns])
    return last.error if last else None


def cost(model: str | None) -> int:
    entry = find(model or "")  # A plug-in may have been removed meanwhile.
    return entry.cost if entry else 0


def job_for(session: Session, benchmark: BenchmarkRow, task: TaskRow) -> Job:
    """Raises `Invalid` if the task cannot run."""
    entry = lookup(task.model) if task.model else None
    job = Job(
        action=task.action,
        model=task.label,
        spec=benchmark.spec.for_kind(task.kind),
        series=task.series,
        fold=task.fold,
        folds=benchmark.folds,
        slot=task.slot,
        repeat=task.repeat,
        seed=benchmark.seed,
        tune=benchmark.tune,
        own_settings=(benchmark.variants or {}).get(task.label, {}),
        importance=benchmark.importance,
        earlier=_earlier_results(session, task) if entry and entry.trains else defaultdict(list),
    )
    if not (entry and entry.components and task.series):
        snapshots = benchmarks.snapshots(session, benchmark.id, task.kind, task.series)
        return replace(job, snapshots=snapshots)
    # If even the reference failed, the series itself is at fault, and that is the reason to give.
    same = {"series": task.series, "model": job.spec.reference}
    if failed := ledger.matching(session, benchmark.id, 1, status="failed", **same):
        raise Invalid(str(failed[0].error))
    components = entry.components_for(job.spec.target)
    outputs = ledger.outputs(session, benchmark.id, task.series, components)
    return replace(job, components={name: outputs[name, 0] for name in components})


def record(session: Session, artifacts: Artifacts, task_id: int, outcome: Outcome) -> None:
    task = session.get(TaskRow, task_id)
    if not task or task.status != "pending":  # It was recorded, cancelled or deleted meanwhile.
        return
    task.status, task.attempts = "failed" if outcome.error else "done", task.attempts + 1
    task.result, task.error = ledger.LEAKED if outcome.leaked else outcome.result, outcome.error
    for (series, fold), tested in outcome.outputs.items():
        ledger.add_output(session, task, series, fold, tested)
    if outcome.artifact and task.model:
        row = ArtifactRow(
            benchmark_id=task.benchmark_id,
            model=task.model,
            spec=session.get_one(BenchmarkRow, task.benchmark_id).spec.served.for_kind(task.kind),
            series=task.series,
            checksum=artifacts.write(outcome.artifact),
            training_horizons=outcome.training_horizons,
        )
        ledger.set_artifact(session, row)
    if task.stage == ON_DEMAND:  # A cached ranking may say that it is being retrained.
        invalidate_caches(session)


def _columns(action: str, stage: int, task: Task) -> Json:
    role = lookup(task.model).role if task.model else "classical"
    return task._asdict() | {"action": action, "stage": stage, "role": role}


def _earlier_results(session: Session, task: TaskRow) -> dict[str, list[Json]]:
    same: Json = {"series": task.series, "model": task.model, "kind": task.kind, "repeat": 0}
    results = defaultdict(list)
    for each in ledger.matching(session, task.benchmark_id, status="done", **same):
        if each.result and each.stage < task.stage:
            results[each.action].append(each.result)
    return results
