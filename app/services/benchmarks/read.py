"""Reading, cancelling and deleting benchmarks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy import Connection

from app.compute.scheduling.plan import STATIONARITY, with_implied
from app.errors import Conflict, NotFound
from app.forecasting.data.series import Kind
from app.forecasting.events.detectors import EventKind
from app.forecasting.models.registry import AUTO, BASELINES, DEFAULT_MODELS, specs
from app.forecasting.protocols import PROTOCOLS
from app.schemas.benchmarks import (
    BenchmarkInfo,
    Failure,
    ModelInfo,
    ModelList,
    Stationarity,
)
from app.services.operations.retention import pruning
from app.services.runtime import Runtime
from app.store import benchmarks, ledger
from app.store.database import Record
from app.store.outages import is_outage
from app.times import now

FAILURES_LISTED = 500
log = structlog.get_logger()


def list_models() -> ModelList:
    defaults = with_implied(DEFAULT_MODELS)
    items = [
        ModelInfo(
            name=name,
            summary=spec.summary,
            baseline=name in BASELINES,
            default=name in defaults,
            quantum=spec.quantum,
            pooled=spec.pooled,
            installed=spec.installed,
        )
        for name, spec in specs().items()
    ]
    auto = ModelInfo(name=AUTO, summary="A blend fitted on validation rows", default=True)
    return ModelList(items=[auto, *items])


def require(connection: Connection, benchmark_id: int) -> Record:
    if benchmark := benchmarks.find(connection, benchmark_id):
        return benchmark
    raise NotFound(f"There is no benchmark {benchmark_id}. GET /benchmarks lists them.")


def read(runtime: Runtime, benchmark_id: int) -> BenchmarkInfo:
    with runtime.database.read() as connection:
        return describe(connection, require(connection, benchmark_id))


def newest(runtime: Runtime, limit: int, before: int | None) -> list[BenchmarkInfo]:
    with runtime.database.read() as connection:
        return [describe(connection, each) for each in benchmarks.newest(connection, limit, before)]


def cancel(runtime: Runtime, benchmark_id: int) -> BenchmarkInfo:
    with pruning(runtime) as connection:
        status = require(connection, benchmark_id).status
        if not _stop(connection, benchmark_id, status="cancelled") and status != "cancelled":
            raise Conflict(f"Benchmark {benchmark_id} has ended as {status}: nothing to cancel.")
    runtime.wake()
    return read(runtime, benchmark_id)


def delete(runtime: Runtime, benchmark_id: int) -> None:
    """Its leaderboard, predictions and artifacts go. A running one is stopped."""
    with pruning(runtime) as connection:
        benchmarks.remove(connection, require(connection, benchmark_id).id)
    runtime.wake()


@contextmanager
def failing_alone(runtime: Runtime, benchmark_id: int, step: str) -> Iterator[None]:
    """An error that a retry would meet again fails this benchmark, and holds up no other."""
    try:
        yield
    except Exception as failure:
        if is_outage(failure):
            raise
        log.exception("benchmark failed", benchmark=benchmark_id, step=step)
        error = f"{step} failed with {type(failure).__name__}. The server's log says more."
        with runtime.database.write() as connection:
            _stop(connection, benchmark_id, status="failed", error=error)


def _stop(connection: Connection, benchmark_id: int, **ending: str) -> bool:
    """End it with its open tasks. False if it had already ended."""
    if stopped := benchmarks.change_active(connection, benchmark_id, finished=now(), **ending):
        ledger.close(connection, "cancelled", None, benchmark_id=benchmark_id)
        ledger.drop_outputs(connection, benchmark_id)
    return stopped


def flags_of(members: Iterable[Record]) -> dict[str, list[EventKind]]:
    return {each.name: each.flags for each in members if each.flags}


def erratic_names(members: Iterable[Record]) -> list[str]:
    return [name for name, flags in flags_of(members).items() if "erratic" in flags]


def failures(
    connection: Connection, benchmark_id: int, kind: Kind | None = None, series: str | None = None
) -> list[Failure]:
    failed = ledger.failures(connection, benchmark_id, FAILURES_LISTED, kind, series)
    return [Failure(series=name or None, model=model, reason=why) for name, model, why in failed]


def stationarity(connection: Connection, benchmark: Record) -> dict[str, Stationarity]:
    if not PROTOCOLS[benchmark.protocol].tests_stationarity:
        return {}
    done = ledger.matching(connection, benchmark.id, model=STATIONARITY, status="done")
    return {each.series: Stationarity(**each.result) for each in done}


def describe(connection: Connection, benchmark: Record) -> BenchmarkInfo:
    counts = benchmarks.progress(connection, benchmark.id, last_stage=ledger.COMBINING)
    members = benchmarks.members_of(connection, benchmark.id)
    progress = {status: counts.get(status, 0) for status in ("done", "failed")}
    return BenchmarkInfo(
        **benchmark._asdict(),
        progress=progress | {"total": sum(counts.values())},
        pools=[each.name for each in members if each.kind == "pool"],
        coins=[each.name for each in members if each.kind == "coin"],
        waiting_for_sync=benchmark.status == "queued" and not benchmark.frozen,
        failures=failures(connection, benchmark.id) if progress["failed"] else [],
        flags=flags_of(members),
        stationarity=stationarity(connection, benchmark),
    )
