"""Which benchmark serves a series, and the forecasts that were served."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Select, bindparam, exists, func, insert, select, update

from app.store.benchmarks import FINISHED
from app.store.database import Record
from app.store.tables import artifacts, benchmarks, forecasts, members, results, series

MAX_TRACKED = 20_000
SCORED = members.join(benchmarks).join(
    results,
    (results.c.benchmark_id == members.c.benchmark_id) & (results.c.series == members.c.name),
)
"""Each series, with each model that a benchmark scored on it."""


def _finished(*columns: Any) -> Select[*tuple[Any, ...]]:
    return select(*columns).select_from(SCORED).where(benchmarks.c.status.in_(FINISHED))


def newest_benchmarks(
    connection: Connection, series_ids: Collection[int], models: Sequence[str], **matching: Any
) -> dict[tuple[int, str], int]:
    """By series and model, the newest finished benchmark with the `matching` values."""
    key = (members.c.series_id, results.c.model)
    query = _finished(*key, func.max(benchmarks.c.id)).group_by(*key)
    query = query.where(members.c.series_id.in_(series_ids), results.c.model.in_(models))
    rows = connection.execute(query.where(*_equal(matching)))
    return {(series_id, model): newest for series_id, model, newest in rows}


def best_pooled(connection: Connection, kind: str, model: str, **matching: Any) -> int | None:
    """The benchmark whose pooled model learnt from the most history; of equals, the newest."""
    evidence = func.coalesce(artifacts.c.evidence, 1)  # The first release did not record it.
    query = (
        select(benchmarks.c.id)
        .join(artifacts)
        .where(artifacts.c.kind == kind, artifacts.c.model == model, evidence > 0)
        .where(benchmarks.c.status.in_(FINISHED), *_equal(matching))
    )
    return connection.scalar(query.order_by(evidence.desc(), benchmarks.c.id.desc()).limit(1))


def was_run(connection: Connection, model: str) -> bool:
    return bool(connection.scalar(select(exists().where(results.c.model == model))))


def trained(connection: Connection, series_id: int) -> list[Record]:
    """Each model, protocol and horizon that the series has, with its newest benchmark."""
    key = (results.c.model, benchmarks.c.protocol, benchmarks.c.horizon_hours)
    query = _finished(*key, func.max(benchmarks.c.id).label("benchmark")).group_by(*key)
    return sorted(connection.execute(query.where(members.c.series_id == series_id)))


def _equal(matching: dict[str, Any]) -> list[Any]:
    return [benchmarks.c[column] == value for column, value in matching.items()]


def checksums(connection: Connection, benchmark_id: int, kind: str, name: str) -> dict[str, str]:
    """By model, the artifacts for this series, the pooled ones included."""
    query = select(artifacts.c.model, artifacts.c.checksum).filter_by(
        benchmark_id=benchmark_id, kind=kind
    )
    return dict(connection.execute(query.where(artifacts.c.series.in_([name, ""]))).all())


def models_with_artifacts(connection: Connection) -> set[str]:
    return set(connection.scalars(select(artifacts.c.model).distinct()))


def current(
    connection: Connection, series_ids: Collection[int], **matching: Any
) -> dict[tuple[int, str], Record]:
    """The forecasts made from each series' present rows, by series and `trained_by`."""
    query = select(forecasts).filter_by(**matching).join(series).where(series.c.id.in_(series_ids))
    rows = connection.execute(query.where(forecasts.c.version == series.c.version))
    return {(row.series_id, row.trained_by): row for row in rows}


def store(connection: Connection, values: dict[str, Any]) -> Record:
    """The stored row, which is another request's if that one came first."""
    names = ("series_id", "version", "model", "trained_by", "horizon_hours")
    key = {name: values[name] for name in names}
    if existing := connection.execute(select(forecasts).filter_by(**key)).first():
        return existing
    return connection.execute(insert(forecasts).returning(forecasts), values).one()


def outcomes(connection: Connection, series_id: int, since: int) -> Sequence[Record]:
    names = ("id", "as_of", "horizon_hours", "last", "previous", "actual", "observed", "unscored")
    query = select(*forecasts.c[names]).filter_by(series_id=series_id)
    return connection.execute(query.where(forecasts.c.as_of >= since)).all()


def set_outcomes(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        query = update(forecasts).where(forecasts.c.id == bindparam("which"))
        connection.execute(query, [{"which": row.pop("id"), **row} for row in rows])


def served(connection: Connection, series_id: int | None = None) -> Sequence[Record]:
    """Oldest first. Only a model's first forecast from each origin counts: no second tries."""
    origin = (
        forecasts.c.series_id,
        forecasts.c.model,
        forecasts.c.horizon_hours,
        forecasts.c.as_of,
    )
    firsts = select(func.min(forecasts.c.id)).filter_by(protocol="standard").group_by(*origin)
    if series_id:
        firsts = firsts.where(forecasts.c.series_id == series_id)
    columns = [each for each in forecasts.c if each.name != "details"]
    about = (series.c.simulated, series.c.kind, series.c.spacing)
    query = select(*columns, *about).join(series).where(forecasts.c.id.in_(firsts))
    order = (forecasts.c.as_of.desc(), forecasts.c.id.desc())
    return connection.execute(query.order_by(*order).limit(MAX_TRACKED)).all()[::-1]
