"""Tasks: what is left to do, and what each one gave.

A task stays `pending` while it runs, so that after a crash there is nothing to repair.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import delete, func, insert, or_, select, update
from sqlalchemy.orm import Session

from app.forecasting.data.predictions import from_bytes, to_bytes
from app.forecasting.models.registry import Role
from app.forecasting.targets import Kind
from app.forecasting.training.local_models import Evaluation
from app.store.tables import ArtifactRow, Json, OutputRow, TaskRow
from app.store.task_stages import ON_DEMAND

MAX_ATTEMPTS = 5
FAILURES_LISTED = 500
LEAKED = {"leaked": True}
"""The result of a task whose model used the future."""
_PENDING = TaskRow.status == "pending"


def add(session: Session, benchmark_id: int, tasks: Iterable[Json]) -> None:
    """They start in the order given. As plain columns, since there may be 100,000."""
    query = insert(TaskRow).values(benchmark_id=benchmark_id)
    session.execute(query.execution_options(render_nulls=True), [*tasks])  # In one batch.


def open_stages(session: Session) -> dict[int, int]:
    """The earliest stage with work left, for each benchmark that has any."""
    query = select(TaskRow.benchmark_id, func.min(TaskRow.stage)).where(_PENDING)
    return dict(session.execute(query.group_by(TaskRow.benchmark_id)).all())


def matching(
    session: Session, benchmark_id: int, limit: int | None = None, **columns: Any
) -> Sequence[TaskRow]:
    query = select(TaskRow).filter_by(benchmark_id=benchmark_id, **columns)
    return session.scalars(query.order_by(TaskRow.id).limit(limit)).all()


def still_pending(session: Session, ids: Collection[int]) -> set[int]:
    return set(session.scalars(select(TaskRow.id).where(_PENDING, TaskRow.id.in_(ids))))


def count_loss(session: Session, ids: Collection[int], reason: str) -> None:
    """A worker died under these tasks. They run again, unless that keeps happening."""
    for task in session.scalars(select(TaskRow).where(_PENDING, TaskRow.id.in_(ids))):
        task.attempts += 1
        if task.attempts >= MAX_ATTEMPTS:
            task.status, task.error = "failed", reason


def close(session: Session, status: str, error: str | None, **matching: Any) -> None:
    """End every pending task whose columns have the `matching` values."""
    query = update(TaskRow).where(_PENDING).filter_by(**matching)
    session.execute(query.values(status=status, error=error))


def progress(session: Session, benchmark_id: int) -> dict[str, int]:
    """The number of tasks in each status."""
    own = (TaskRow.benchmark_id == benchmark_id, TaskRow.stage < ON_DEMAND)
    query = select(TaskRow.status, func.count()).where(*own).group_by(TaskRow.status)
    return dict(session.execute(query).all())


def failures(
    session: Session, benchmark_id: int, kind: Kind | None = None, series: str | None = None
) -> Sequence[TaskRow]:
    """One for each reason, series and model. A global model's concern every series."""
    firsts = select(func.min(TaskRow.id)).filter_by(benchmark_id=benchmark_id, status="failed")
    firsts = firsts.group_by(TaskRow.series, TaskRow.model, TaskRow.error)
    if kind:
        firsts = firsts.filter_by(kind=kind)
    if series:
        firsts = firsts.where(or_(TaskRow.series == series, TaskRow.series.is_(None)))
    query = select(TaskRow).where(TaskRow.id.in_(firsts.where(TaskRow.stage < ON_DEMAND)))
    return session.scalars(query.order_by(TaskRow.id).limit(FAILURES_LISTED)).all()


def queue_length(session: Session) -> dict[Role, int]:
    query = select(TaskRow.role, func.count()).where(_PENDING).group_by(TaskRow.role)
    return dict(session.execute(query).all())


def add_output(session: Session, task: TaskRow, series: str, fold: int, tested: Evaluation) -> None:
    output = OutputRow(
        benchmark_id=task.benchmark_id,
        series=series,
        model=task.label,
        repeat=task.repeat,
        fold=fold,
        facts={**tested.stats, "settings": tested.settings},
        predictions=to_bytes(tested.predictions),
    )
    session.add(output)


def outputs(
    session: Session, benchmark_id: int, series: str, models: Sequence[str]
) -> dict[tuple[str, int], list[Evaluation]]:
    """By model and repeat, in order of fold."""
    query = select(OutputRow).filter_by(benchmark_id=benchmark_id, series=series)
    found = defaultdict(list)
    for row in session.scalars(query.where(OutputRow.model.in_(models)).order_by(OutputRow.fold)):
        tested = Evaluation(from_bytes(row.predictions), row.facts["settings"], row.facts)
        found[row.model, row.repeat].append(tested)
    return found


def drop_outputs(session: Session, benchmark_id: int) -> None:
    session.execute(delete(OutputRow).filter_by(benchmark_id=benchmark_id))


def set_artifact(session: Session, row: ArtifactRow) -> None:
    key = {name: getattr(row, name) for name in ("benchmark_id", "model", "spec", "series")}
    session.execute(delete(ArtifactRow).filter_by(**key))
    session.add(row)
