"""Benchmarks, the series in them, and their results."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.orm import Session, defer, joinedload

from app.forecasting.data.predictions import Predictions, from_bytes
from app.forecasting.spec import Spec
from app.forecasting.targets import Kind, Target
from app.store import parquet, tables
from app.store.tables import BenchmarkRow, MemberRow, ResultRow, SeriesRow, SnapshotRow, SyncRow


def add(session: Session, benchmark: BenchmarkRow, records: Sequence[SeriesRow]) -> None:
    session.add(benchmark)
    session.flush()
    for each in records:
        spec = benchmark.spec.served.for_kind(each.kind)
        member = MemberRow(benchmark_id=benchmark.id, series_id=each.id, name=each.name)
        member.kind, member.spec, member.reference = each.kind, spec, spec.reference
        session.add(member)


def with_key(session: Session, key: str) -> BenchmarkRow | None:
    return session.scalar(select(BenchmarkRow).filter_by(idempotency_key=key))


def newest(session: Session, limit: int, before: int | None) -> Sequence[BenchmarkRow]:
    query = select(BenchmarkRow).order_by(BenchmarkRow.id.desc()).limit(limit)
    return session.scalars(query.where(BenchmarkRow.id < before) if before else query).all()


def finished(session: Session, series: str | None, kind: Kind | None) -> Sequence[BenchmarkRow]:
    """Those that scored this series, and have one of this kind."""
    query = select(BenchmarkRow).where(BenchmarkRow.status.in_(tables.FINISHED))
    if series:
        scored = (ResultRow.benchmark_id == BenchmarkRow.id, ResultRow.series == series)
        query = query.where(exists().where(*scored))
    if kind:
        own = (MemberRow.benchmark_id == BenchmarkRow.id, MemberRow.kind == kind)
        query = query.where(exists().where(*own))
    large = (BenchmarkRow.leaderboard, BenchmarkRow.request)
    return session.scalars(query.options(*map(defer, large))).all()


def active(session: Session) -> Sequence[BenchmarkRow]:
    query = select(BenchmarkRow).where(BenchmarkRow.status.in_(tables.ACTIVE))
    return session.scalars(query.order_by(BenchmarkRow.id)).all()


def if_active(session: Session, benchmark_id: int) -> BenchmarkRow | None:
    """None if the benchmark has ended or been deleted meanwhile."""
    found = session.get(BenchmarkRow, benchmark_id)
    return found if found and found.status in tables.ACTIVE else None


def members(session: Session, benchmark_id: int, with_series: bool = False) -> list[MemberRow]:
    """In order of name. The database's own order varies with its collation."""
    query = select(MemberRow).filter_by(benchmark_id=benchmark_id)
    query = query.options(joinedload(MemberRow.series)) if with_series else query
    return sorted(session.scalars(query), key=lambda each: each.name)


def has_active_sync(session: Session, benchmark_id: int) -> bool:
    """Back-fills do not count: one follows another, perhaps for hours."""
    own = select(MemberRow.series_id).filter_by(benchmark_id=benchmark_id)
    syncing = exists().where(SyncRow.series_id.in_(own), SyncRow.status.in_(tables.ACTIVE))
    return bool(session.scalar(select(syncing.where(SyncRow.purpose != "history"))))


def specs_by_name(session: Session, kind: Kind) -> defaultdict[str, set[Spec]]:
    """What each real series has been benchmarked for."""
    real = select(MemberRow.name, MemberRow.spec).join(BenchmarkRow).where(~BenchmarkRow.simulated)
    specs = defaultdict(set)
    for name, spec in session.execute(real.where(MemberRow.kind == kind).distinct()):
        specs[name].add(spec)
    return specs


def newest_snapshot(session: Session, series_id: int, target: Target) -> bytes | None:
    query = select(SnapshotRow.data).join(MemberRow).where(_members_of(session, series_id, target))
    return session.scalar(query.order_by(MemberRow.benchmark_id.desc()).limit(1))


def detach(session: Session, series_id: int, target: Target) -> None:
    """Its benchmarks keep their results, but no longer serve it, as if it had been deleted."""
    frozen = MemberRow.benchmark_id.in_(select(BenchmarkRow.id).where(BenchmarkRow.frozen))
    own = update(MemberRow).where(_members_of(session, series_id, target), frozen)
    session.execute(own.values(series_id=None))


def _members_of(session: Session, series_id: int, target: Target) -> ColumnElement[bool]:
    own = MemberRow.series_id == series_id
    specs = session.scalars(select(MemberRow.spec).where(own).distinct())
    return own & MemberRow.spec.in_([each for each in specs if each.target == target])


def snapshots(
    session: Session, benchmark_id: int, kind: Kind, name: str | None
) -> list[parquet.Snapshot]:
    """Of one series or, with no `name`, of every series of that kind."""
    query = select(MemberRow.name, SnapshotRow.checksum, SnapshotRow.data).join(SnapshotRow)
    query = query.where(MemberRow.benchmark_id == benchmark_id, MemberRow.kind == kind)
    rows = session.execute(query.where(MemberRow.name == name) if name else query)
    return sorted(parquet.Snapshot(*row) for row in rows)


def store_results(session: Session, benchmark_id: int, results: Sequence[ResultRow]) -> None:
    """Replaces what an interrupted attempt at scoring left for the same series."""
    same = ResultRow.series.in_({each.series for each in results})
    session.execute(delete(ResultRow).filter_by(benchmark_id=benchmark_id).where(same))
    session.add_all(results)


def delete_results(session: Session, benchmark_id: int, model: str) -> None:
    session.execute(delete(ResultRow).filter_by(benchmark_id=benchmark_id, model=model))


def scores(
    session: Session, benchmark_id: int, series: str | None = None, model: str | None = None
) -> list[tables.Json]:
    """Each with its `series`, in order of series and model."""
    wanted = {"benchmark_id": benchmark_id, "series": series, "model": model}
    query = select(ResultRow.series, ResultRow.model, ResultRow.scores)
    rows = session.execute(query.filter_by(**{key: each for key, each in wanted.items() if each}))
    return [scores | {"series": name} for name, _, scores in sorted(rows)]


def predictions(
    session: Session,
    benchmark_id: int,
    models: Sequence[str] | None = None,
    series: Sequence[str] | None = None,
) -> dict[str, dict[str, Predictions]]:
    """Out-of-sample predictions by series and model, both in order of name."""
    query = select(ResultRow.series, ResultRow.model, ResultRow.predictions)
    for column, wanted in ((ResultRow.model, models), (ResultRow.series, series)):
        query = query.where(column.in_(wanted)) if wanted else query
    found: dict[str, dict[str, Predictions]] = {}
    for name, model, data in sorted(session.execute(query.filter_by(benchmark_id=benchmark_id))):
        if data:
            found.setdefault(name, {})[model] = from_bytes(data)
    return found
