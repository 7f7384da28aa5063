"""Tasks: what is left to do, and what each one gave.

A task stays `pending` while it runs, so that after a crash there is nothing to repair.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import Connection, case, delete, func, insert, select, update

from app.store.database import Record
from app.store.tables import artifacts, outputs, tasks

Action = Literal["trial", "describe", "fit", "pool", "blend", "refit"]
TUNING, FITTING, COMBINING, ON_DEMAND = range(4)
"""The stages. A task added on demand is no part of its benchmark's progress."""
MAX_ATTEMPTS = 5
LEAKED = {"leaked": True}
"""The result of a task whose model used the future."""
_PENDING = tasks.c.status == "pending"


@dataclass(frozen=True)
class Task:
    stage: int
    action: Action
    model: str
    kind: str
    series: str
    role: str
    fold: int = 0
    repeat: int = 0
    slot: int = 0


def add(connection: Connection, benchmark_id: int, planned: Sequence[Task]) -> None:
    """They start in the order given."""
    connection.execute(insert(tasks).values(benchmark_id=benchmark_id), [*map(asdict, planned)])


def open_stages(connection: Connection) -> dict[int, int]:
    """The earliest stage with work left, for each benchmark that has any."""
    query = select(tasks.c.benchmark_id, func.min(tasks.c.stage)).where(_PENDING)
    return dict(connection.execute(query.group_by(tasks.c.benchmark_id)).all())


def pending(
    connection: Connection, benchmark_id: int, stage: int, role: str, limit: int
) -> Sequence[Record]:
    own = (tasks.c.benchmark_id == benchmark_id, tasks.c.stage == stage, tasks.c.role == role)
    query = select(tasks).where(_PENDING, *own).order_by(tasks.c.id).limit(limit)
    return connection.execute(query).all()


def still_pending(connection: Connection, ids: Collection[int]) -> set[int]:
    return set(connection.scalars(select(tasks.c.id).where(_PENDING, tasks.c.id.in_(ids))))


def settle(connection: Connection, task_id: int, **values: Any) -> bool:
    """False if the task was settled, cancelled or deleted meanwhile: record nothing then."""
    query = update(tasks).where(_PENDING, tasks.c.id == task_id)
    return bool(connection.execute(query.values(attempts=tasks.c.attempts + 1, **values)).rowcount)


def count_loss(connection: Connection, ids: Collection[int], reason: str) -> None:
    """A worker died under these tasks. They run again, unless that keeps happening."""
    spent = tasks.c.attempts + 1 >= MAX_ATTEMPTS
    outcome = {"status": case((spent, "failed"), else_="pending"), "error": case((spent, reason))}
    query = update(tasks).where(_PENDING, tasks.c.id.in_(ids))
    connection.execute(query.values(attempts=tasks.c.attempts + 1, **outcome))


def close(connection: Connection, status: str, error: str | None, **matching: Any) -> None:
    """End every pending task whose columns have the `matching` values."""
    query = update(tasks).where(_PENDING).filter_by(**matching)
    connection.execute(query.values(status=status, error=error))


def matching(connection: Connection, benchmark_id: int, **columns: Any) -> Sequence[Record]:
    query = select(tasks).filter_by(benchmark_id=benchmark_id, **columns)
    return connection.execute(query.order_by(tasks.c.id)).all()


def failures(
    connection: Connection,
    benchmark_id: int,
    limit: int,
    kind: str | None = None,
    series: str | None = None,
) -> Sequence[Record]:
    """Each distinct reason for each series and model. A pooled model's concern every series."""
    what = (tasks.c.series, tasks.c.model, tasks.c.error)
    failed = (tasks.c.status == "failed", tasks.c.stage < ON_DEMAND)
    query = select(*what).where(tasks.c.benchmark_id == benchmark_id, *failed).group_by(*what)
    query = query.where(tasks.c.kind == kind) if kind else query
    query = query.where(tasks.c.series.in_([series, ""])) if series else query
    return connection.execute(query.order_by(func.min(tasks.c.id)).limit(limit)).all()


def leaking_models(connection: Connection, benchmark_id: int) -> set[str]:
    failed = matching(connection, benchmark_id, status="failed")
    return {each.model for each in failed if each.result == LEAKED}


def queue_length(connection: Connection) -> dict[str, int]:
    query = select(tasks.c.role, func.count()).where(_PENDING).group_by(tasks.c.role)
    return dict(connection.execute(query).all())


def store_outputs(connection: Connection, task: Record, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        owner = {"benchmark_id": task.benchmark_id, "model": task.model, "repeat": task.repeat}
        connection.execute(insert(outputs), [owner | row for row in rows])


def outputs_of(connection: Connection, benchmark_id: int, series: str) -> Sequence[Record]:
    query = select(outputs).filter_by(benchmark_id=benchmark_id, series=series)
    return connection.execute(query.order_by(outputs.c.repeat, outputs.c.fold)).all()


def drop_outputs(connection: Connection, benchmark_id: int) -> None:
    connection.execute(delete(outputs).filter_by(benchmark_id=benchmark_id))


def store_artifact(
    connection: Connection, task: Record, checksum: str, evidence: float | None
) -> None:
    key = {column: getattr(task, column) for column in ("benchmark_id", "model", "kind", "series")}
    connection.execute(delete(artifacts).filter_by(**key))
    connection.execute(insert(artifacts), key | {"checksum": checksum, "evidence": evidence})
