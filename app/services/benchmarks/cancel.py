"""Ending a benchmark early: cancelled, deleted, or failed by an error of ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy.orm import Session

from app.errors import Conflict
from app.schemas.benchmarks import BenchmarkInfo
from app.services.benchmarks.read import get_benchmark, require_benchmark
from app.services.operations.artifact_cleanup import pruning
from app.services.runtime import Runtime
from app.store import benchmarks, ledger
from app.store.tables import ACTIVE, BenchmarkStatus
from app.store.transient_errors import is_outage
from app.times import now

log = structlog.get_logger()


def cancel(runtime: Runtime, benchmark_id: int) -> BenchmarkInfo:
    with pruning(runtime) as session:
        status = require_benchmark(session, benchmark_id).status
        if status not in (*ACTIVE, "cancelled"):
            raise Conflict(f"Benchmark {benchmark_id} has ended as {status}: nothing to cancel.")
        end(session, benchmark_id, "cancelled")
    runtime.wake()
    return get_benchmark(runtime, benchmark_id)


def delete(runtime: Runtime, benchmark_id: int) -> None:
    """Its leaderboard, predictions and artifacts go. A running one is stopped."""
    with pruning(runtime) as session:
        session.delete(require_benchmark(session, benchmark_id))
    runtime.wake()


@contextmanager
def failing_on_error(runtime: Runtime, benchmark_id: int, step: str) -> Iterator[None]:
    """An error that a retry would meet again fails this benchmark, and holds up no other."""
    try:
        yield
    except Exception as failure:
        if is_outage(failure):
            raise
        log.exception("benchmark failed", benchmark=benchmark_id, step=step)
        error = f"{step} failed with {type(failure).__name__}. The server's log says more."
        with runtime.database.write() as session:
            end(session, benchmark_id, "failed", error)


def end(
    session: Session, benchmark_id: int, status: BenchmarkStatus, error: str | None = None
) -> None:
    """End it and cancel its open tasks, unless it has ended already."""
    if benchmark := benchmarks.if_active(session, benchmark_id):
        benchmark.status, benchmark.error, benchmark.finished = status, error, now()
        ledger.close(session, "cancelled", None, benchmark_id=benchmark_id)
        ledger.drop_outputs(session, benchmark_id)
        log.info("benchmark ended", benchmark=benchmark_id, status=status)
