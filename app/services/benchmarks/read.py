"""Reading a benchmark's progress and failures, and the models that one can run."""

from collections.abc import Iterable
from typing import get_args

from sqlalchemy.orm import Session

from app.errors import Conflict, NotFound
from app.forecasting.events.detectors import EventKind
from app.forecasting.models.registry import BASELINES, DEFAULT_MODELS, all_models, with_implied
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import Kind
from app.forecasting.training.settings import settings_schema
from app.remedies import Remedy
from app.schemas.benchmarks import (
    BenchmarkInfo,
    Failure,
    ModelInfo,
    ModelList,
    Stationarity,
)
from app.services.runtime import Runtime
from app.store import benchmarks, ledger
from app.store.tables import FINISHED, BenchmarkRow, MemberRow


def list_models() -> ModelList:
    defaults = with_implied(DEFAULT_MODELS)
    items = [
        ModelInfo(
            name=name,
            summary=entry.summary,
            baseline=name in BASELINES,
            default=name in defaults,
            quantum=entry.role == "quantum",
            pooled=entry.training == "global",
            installed=entry.installed,
            settings=settings_schema(name),
        )
        for name, entry in all_models().items()
    ]
    return ModelList(items=items, protocols=get_args(ProtocolName))


def get_benchmark(runtime: Runtime, benchmark_id: int) -> BenchmarkInfo:
    with runtime.database.read() as session:
        return describe(session, require_benchmark(session, benchmark_id))


def newest(runtime: Runtime, limit: int, before: int | None) -> list[BenchmarkInfo]:
    with runtime.database.read() as session:
        return [describe(session, each) for each in benchmarks.newest(session, limit, before)]


def require_benchmark(session: Session, benchmark_id: int) -> BenchmarkRow:
    if benchmark := session.get(BenchmarkRow, benchmark_id):
        return benchmark
    remedy = Remedy(action="look_up", subject="benchmarks")
    raise NotFound(f"There is no benchmark {benchmark_id}.", remedy)


def require_finished(session: Session, benchmark_id: int) -> BenchmarkRow:
    benchmark = require_benchmark(session, benchmark_id)
    if benchmark.status not in FINISHED:
        raise Conflict(
            f"Benchmark {benchmark_id} has no results: it is {benchmark.status}.",
            Remedy(action="look_up", subject="benchmarks", benchmark=benchmark_id),
        )
    return benchmark


def flags_of(members: Iterable[MemberRow]) -> dict[str, list[EventKind]]:
    return {each.name: each.flags for each in members if each.flags}


def erratic_names(members: Iterable[MemberRow]) -> list[str]:
    return [name for name, flags in flags_of(members).items() if "erratic" in flags]


def failures(
    session: Session, benchmark_id: int, kind: Kind | None = None, series: str | None = None
) -> list[Failure]:
    failed = ledger.failures(session, benchmark_id, kind, series)
    return [Failure(series=t.series, model=t.label, reason=t.error) for t in failed]


def stationarity(session: Session, benchmark: BenchmarkRow) -> dict[str, Stationarity]:
    if not benchmark.spec.protocol.tests_stationarity:
        return {}
    done = ledger.matching(session, benchmark.id, action="stationarity", status="done")
    return {str(each.series): Stationarity.model_validate(each.result) for each in done}


def describe(session: Session, benchmark: BenchmarkRow) -> BenchmarkInfo:
    counts = ledger.progress(session, benchmark.id)
    members = benchmarks.members(session, benchmark.id)
    done, failed, protocol = counts.get("done", 0), counts.get("failed", 0), benchmark.spec.protocol
    return BenchmarkInfo.of(
        benchmark,
        target=benchmark.spec.target.name,
        protocol=protocol.name,
        test_share=None if protocol.test_months else protocol.test_share,
        horizon_hours=benchmark.spec.horizon_hours,
        covariates=benchmark.spec.covariates,
        progress={"done": done, "failed": failed, "total": sum(counts.values())},
        pools=[each.name for each in members if each.kind == "pool"],
        coins=[each.name for each in members if each.kind == "coin"],
        waiting_for_sync=benchmark.status == "queued" and not benchmark.frozen,
        failures=failures(session, benchmark.id) if failed else [],
        flags=flags_of(members),
        stationarity=stationarity(session, benchmark),
    )
