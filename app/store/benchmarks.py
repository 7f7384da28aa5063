"""Benchmarks, the series in them, and their results."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from app.forecasting.data.predictions import from_bytes
from app.forecasting.data.series import Table
from app.forecasting.models.registry import reference_for
from app.store.database import Record
from app.store.tables import benchmarks, members, results, series, snapshots, syncs, tasks
from app.times import HOUR

ACTIVE = ("queued", "running")
FINISHED = ("succeeded", "partial")


def create(connection: Connection, records: Sequence[Record], **values: Any) -> int:
    created = connection.execute(insert(benchmarks).values(**values).returning(benchmarks.c.id))
    benchmark_id: int = created.scalar_one()
    horizon = values["horizon_hours"] * HOUR
    rows = [
        {
            "name": r.name,
            "kind": r.kind,
            "series_id": r.id,
            "reference": reference_for(r.kind, horizon),
        }
        for r in records
    ]
    connection.execute(insert(members).values(benchmark_id=benchmark_id), rows)
    return benchmark_id


def find(connection: Connection, benchmark_id: int) -> Record | None:
    return connection.execute(select(benchmarks).where(benchmarks.c.id == benchmark_id)).first()


def with_key(connection: Connection, key: str) -> Record | None:
    return connection.execute(select(benchmarks).where(benchmarks.c.idempotency_key == key)).first()


def newest(connection: Connection, limit: int, before: int | None) -> Sequence[Record]:
    query = select(benchmarks).order_by(benchmarks.c.id.desc()).limit(limit)
    return connection.execute(query.where(benchmarks.c.id < before) if before else query).all()


def preferred(
    connection: Connection, series: str | None, kind: str | None, **matching: Any
) -> Record | None:
    """The newest finished one that matches: real, `standard` and of 24 hours as far as any is."""
    own = members.c.benchmark_id == benchmarks.c.id
    query = select(benchmarks).filter_by(**matching).where(benchmarks.c.status.in_(FINISHED))
    if series:
        scored = (results.c.benchmark_id == benchmarks.c.id, results.c.series == series)
        query = query.where(exists().where(*scored))
    if kind:
        query = query.where(exists().where(own, members.c.kind == kind))
    order = (
        benchmarks.c.simulated,
        benchmarks.c.protocol != "standard",
        benchmarks.c.horizon_hours != 24,
        # Nobody asked for the schedule's run on coins, so it must not push the pools aside.
        benchmarks.c.scheduled & ~exists().where(own, members.c.kind == "pool"),
        benchmarks.c.id.desc(),
    )
    return connection.execute(query.order_by(*order).limit(1)).first()


def active(connection: Connection) -> Sequence[Record]:
    query = select(benchmarks).where(benchmarks.c.status.in_(ACTIVE))
    return connection.execute(query.order_by(benchmarks.c.id)).all()


def change_active(connection: Connection, benchmark_id: int, **values: Any) -> bool:
    """False if the benchmark has ended or been deleted meanwhile."""
    still = (benchmarks.c.id == benchmark_id, benchmarks.c.status.in_(ACTIVE))
    return bool(connection.execute(update(benchmarks).where(*still).values(**values)).rowcount)


def change(connection: Connection, benchmark_id: int, **values: Any) -> None:
    connection.execute(update(benchmarks).where(benchmarks.c.id == benchmark_id).values(**values))


def remove(connection: Connection, benchmark_id: int) -> None:
    connection.execute(delete(benchmarks).where(benchmarks.c.id == benchmark_id))


def members_of(connection: Connection, benchmark_id: int) -> list[Record]:
    """By name, each with its series' denomination and the state of its last sync."""
    facts = (series.c.denomination, syncs.c.status, syncs.c.error, syncs.c.succeeded)
    query = select(members, *facts).select_from(members.outerjoin(series).outerjoin(syncs))
    rows = connection.execute(query.where(members.c.benchmark_id == benchmark_id))
    return sorted(rows, key=lambda each: each.name)


def change_member(connection: Connection, member: Record, **values: Any) -> None:
    own = (members.c.benchmark_id == member.benchmark_id, members.c.name == member.name)
    connection.execute(update(members).where(*own).values(**values))


def names_benchmarked(connection: Connection, kind: str) -> set[str]:
    real = select(members.c.name).join(benchmarks).where(~benchmarks.c.simulated)
    return set(connection.scalars(real.where(members.c.kind == kind).distinct()))


def newest_snapshot(connection: Connection, series_id: int) -> bytes | None:
    query = select(snapshots.c.data).join(members).where(members.c.series_id == series_id)
    return connection.scalar(query.order_by(members.c.benchmark_id.desc()).limit(1))


def detach(connection: Connection, series_id: int) -> None:
    """Its benchmarks keep their results, but no longer serve it, as if it had been deleted."""
    frozen = members.c.benchmark_id.in_(select(benchmarks.c.id).where(benchmarks.c.frozen))
    own = update(members).where(members.c.series_id == series_id, frozen)
    connection.execute(own.values(series_id=None))


def frozen_data(connection: Connection, benchmark_id: int, kind: str, name: str) -> list[Record]:
    """The snapshot of one series, or with no `name`, of every series of that kind."""
    query = select(members.c.name, members.c.kind, snapshots).join(snapshots)
    query = query.where(members.c.benchmark_id == benchmark_id, members.c.kind == kind)
    rows = connection.execute(query.where(members.c.name == name) if name else query)
    return sorted(rows, key=lambda each: each.name)  # Not the database's order: that varies.


def progress(connection: Connection, benchmark_id: int, last_stage: int) -> dict[str, int]:
    """The number of tasks in each status."""
    query = select(tasks.c.status, func.count()).group_by(tasks.c.status)
    own = (tasks.c.benchmark_id == benchmark_id, tasks.c.stage <= last_stage)
    return dict(connection.execute(query.where(*own)).all())


def store_results(connection: Connection, benchmark_id: int, rows: list[dict[str, Any]]) -> None:
    """Replaces what an interrupted attempt at scoring left for the same series."""
    if rows:
        same = results.c.series.in_({row["series"] for row in rows})
        connection.execute(delete(results).where(results.c.benchmark_id == benchmark_id, same))
        connection.execute(insert(results).values(benchmark_id=benchmark_id), rows)


def scores(
    connection: Connection, benchmark_id: int, series: str | None = None, model: str | None = None
) -> list[Record]:
    wanted = {"benchmark_id": benchmark_id, "series": series, "model": model}
    query = select(results.c.series, results.c.model, results.c.scores)
    rows = connection.execute(
        query.filter_by(**{key: each for key, each in wanted.items() if each})
    )
    return sorted(rows, key=lambda each: (each.series, each.model))


def predictions(
    connection: Connection,
    benchmark_id: int,
    models: Sequence[str] | None = None,
    series: Sequence[str] | None = None,
) -> dict[str, dict[str, Table]]:
    """Out-of-sample predictions by series and model, both in order of name."""
    query = select(results.c.series, results.c.model, results.c.predictions).where(
        results.c.benchmark_id == benchmark_id, results.c.predictions.is_not(None)
    )
    for column, wanted in ((results.c.model, models), (results.c.series, series)):
        query = query.where(column.in_(wanted)) if wanted else query
    found: dict[str, dict[str, Table]] = {}
    for name, model, data in sorted(connection.execute(query)):
        found.setdefault(name, {})[model] = from_bytes(data)
    return found
