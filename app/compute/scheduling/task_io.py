"""Between the ledger and the workers: a task becomes a job, and an outcome becomes rows."""

from typing import Any

from sqlalchemy import Connection

from app.compute.worker.actions import Job, Outcome, Snapshot
from app.errors import Invalid
from app.forecasting.models.auto import COMPONENTS
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import reference_for, specs
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.training.tuning import trials
from app.store import benchmarks, ledger
from app.store.artifacts import Artifacts
from app.store.database import Record, revise
from app.times import HOUR


def job_for(connection: Connection, benchmark: Record, task: Record) -> Job:
    """Raises `Invalid` if what the task needs has failed."""
    inputs: dict[str, Any]
    if task.action == "blend":
        inputs = {"components": _components(connection, benchmark, task)}
    else:
        frozen = benchmarks.frozen_data(connection, benchmark.id, task.kind, task.series)
        inputs = {"snapshots": [Snapshot(*row) for row in frozen]}
    is_last = (task.action, task.fold, task.repeat) == ("fit", benchmark.folds - 1, 0)
    trains = task.model in specs() and specs()[task.model].trains
    return Job(
        **{
            name: getattr(task, name)
            for name in ("action", "model", "kind", "series", "fold", "slot")
        },
        protocol=benchmark.protocol,
        horizon=benchmark.horizon_hours * HOUR,
        folds=benchmark.folds,
        settings=_settings(connection, benchmark, task),
        serves=is_last and trains and PROTOCOLS[benchmark.protocol].refits,
        **inputs,
    )


def record(connection: Connection, artifacts: Artifacts, task: Record, outcome: Outcome) -> None:
    ending = {"result": ledger.LEAKED if outcome.leaked else outcome.result, "error": outcome.error}
    if ledger.settle(connection, task.id, status="failed" if outcome.error else "done", **ending):
        ledger.store_outputs(connection, task, outcome.outputs)
        if outcome.artifact:
            checksum = artifacts.write(outcome.artifact)
            ledger.store_artifact(connection, task, checksum, outcome.evidence)
        if task.stage == ledger.ON_DEMAND:  # A cached ranking may say that it is being retrained.
            revise(connection)


def _settings(connection: Connection, benchmark: Record, task: Record) -> ModelSettings:
    protocol = PROTOCOLS[benchmark.protocol]
    preset, seed = protocol.presets.get(task.model, {}), {"seed": benchmark.seed + task.repeat}
    if task.action == "trial":
        tried = trials(protocol, task.model, benchmark.tune, benchmark.seed)[task.slot]
        return {**preset, **tried, **seed}
    if task.action == "refit":
        tested = _results(connection, task, "fit" if task.series else "pool")
        return {**(tested[-1]["settings"] if tested else preset), **seed}
    if benchmark.tune and (tuned := _results(connection, task, "trial")):
        return {**min(tuned, key=lambda each: each["mse"])["settings"], **seed}
    return {**preset, **seed}


def _results(connection: Connection, task: Record, action: str) -> list[dict[str, Any]]:
    """From the same model and series, in order of fold and slot."""
    same = {"series": task.series, "model": task.model, "kind": task.kind}
    found = ledger.matching(connection, task.benchmark_id, action=action, repeat=0, **same)
    return [each.result for each in found if each.result and each.status == "done"]


def _components(connection: Connection, benchmark: Record, task: Record) -> list[dict[str, Any]]:
    stored: dict[str, list[dict[str, Any]]] = {name: [] for name in COMPONENTS}
    for each in ledger.outputs_of(connection, benchmark.id, task.series):
        if each.model in stored and each.repeat == 0:
            stored[each.model].append({"predictions": each.predictions, "facts": each.facts})
    failed = ledger.matching(connection, benchmark.id, series=task.series, status="failed")
    for each in failed:
        if each.model == reference_for(task.kind, benchmark.horizon_hours * HOUR):
            raise Invalid(each.error)
    if missing := [name for name, folds in stored.items() if len(folds) < benchmark.folds]:
        raise Invalid(f"auto is made of {', '.join(missing)}, which failed on this series.")
    return [{name: stored[name][fold] for name in stored} for fold in range(benchmark.folds)]
