"""Which benchmark serves a series, and the forecasts that were served."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, insert, select, update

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


def newest_for_kind(connection: Connection, kind: str, model: str, **matching: Any) -> int | None:
    alive = members.c.series_id.is_not(None)  # Or its artifacts may have been pruned.
    query = _finished(benchmarks.c.id).where(
        alive, members.c.kind == kind, results.c.model == model
    )
    return connection.scalar(
        query.where(*_equal(matching)).order_by(benchmarks.c.id.desc()).limit(1)
    )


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
    connection: Connection, series_ids: Collection[int], model: str
) -> dict[tuple[int, str], Record]:
    """The forecasts made from each series' present rows, by series and `trained_by`."""
    query = select(forecasts).join(series).where(forecasts.c.version == series.c.version)
    rows = connection.execute(query.where(series.c.id.in_(series_ids), forecasts.c.model == model))
    return {(row.series_id, row.trained_by): row for row in rows}


def store(connection: Connection, values: dict[str, Any]) -> Record:
    """The stored row, which is another request's if that one came first."""
    key = {name: values[name] for name in ("series_id", "version", "model", "trained_by")}
    if existing := connection.execute(select(forecasts).filter_by(**key)).first():
        return existing
    return connection.execute(insert(forecasts).returning(forecasts), values).one()


def to_score(connection: Connection, series_id: int, since: int) -> Sequence[Record]:
    columns = (forecasts.c.id, forecasts.c.as_of, forecasts.c.horizon_hours)
    open_or_recent = forecasts.c.actual.is_(None) | (forecasts.c.as_of >= since)
    query = select(*columns).where(forecasts.c.series_id == series_id, open_or_recent)
    return connection.execute(query).all()


def score(connection: Connection, actuals: dict[int, float | None]) -> None:
    if actuals:
        query = update(forecasts).where(forecasts.c.id == bindparam("which"))
        connection.execute(query, [{"which": key, "actual": actuals[key]} for key in actuals])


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
    query = select(*columns, series.c.simulated).join(series).where(forecasts.c.id.in_(firsts))
    order = (forecasts.c.as_of.desc(), forecasts.c.id.desc())
    return connection.execute(query.order_by(*order).limit(MAX_TRACKED)).all()[::-1]
