"""Which benchmark serves a series, and the forecasts that were served."""

from collections.abc import Collection, Sequence
from typing import TypeVarTuple

from sqlalchemy import Select, and_, exists, func, or_, select
from sqlalchemy.orm import Session, defer, selectinload

from app.forecasting.models.registry import find
from app.forecasting.spec import Spec
from app.forecasting.targets import Target
from app.store import tables
from app.store.tables import ArtifactRow, BenchmarkRow, ForecastRow, MemberRow, ResultRow, SeriesRow

MAX_TRACKED = 20_000
_AS_OF = ForecastRow.__table__.c.as_of
_SCORED = and_(ResultRow.benchmark_id == MemberRow.benchmark_id, ResultRow.series == MemberRow.name)
_FINISHED = BenchmarkRow.status.in_(tables.FINISHED)
Columns = TypeVarTuple("Columns")


def of_finished(query: Select[*Columns]) -> Select[*Columns]:
    """From each series of each finished benchmark, with each model that was scored on it."""
    return query.select_from(MemberRow).join(BenchmarkRow).join(ResultRow, _SCORED).where(_FINISHED)


def newest_benchmarks(
    session: Session, ids: Collection[int], spec: Spec, models: Sequence[str], only: int | None
) -> dict[tuple[int | None, str], int]:
    """By series id and model, the newest finished benchmark, or `only` that one."""
    key = (MemberRow.series_id, ResultRow.model)
    query = of_finished(select(*key, func.max(BenchmarkRow.id))).group_by(*key)
    query = query.where(key[0].in_(ids), key[1].in_(models), MemberRow.spec == spec)
    rows = session.execute(query.where(BenchmarkRow.id == only) if only else query)
    return {(series_id, model): newest for series_id, model, newest in rows}


def best_global(
    session: Session, spec: Spec, model: str, simulated: bool, only: int | None
) -> int | None:
    """The benchmark whose global model learnt from the most history; of equals, the newest."""
    horizons = func.coalesce(ArtifactRow.training_horizons, 1)  # Release 0.1.0 did not record it.
    query = select(BenchmarkRow.id).filter_by(simulated=simulated)
    query = query.filter_by(id=only) if only else query
    query = query.join(ArtifactRow).where(ArtifactRow.spec == spec, ArtifactRow.model == model)
    order = (horizons.desc(), BenchmarkRow.id.desc())
    return session.scalar(query.where(horizons > 0, _FINISHED).order_by(*order).limit(1))


def was_run(session: Session, model: str) -> bool:
    return bool(session.scalar(select(exists().where(ResultRow.model == model))))


def trained(session: Session, series_id: int) -> list[tuple[str, Spec, int]]:
    """Each model and spec that the series has, with its newest benchmark."""
    key = (ResultRow.model, MemberRow.spec)
    query = of_finished(select(*key, func.max(BenchmarkRow.id))).group_by(*key)
    rows = session.execute(query.where(MemberRow.series_id == series_id))
    found = [(model, spec, newest) for model, spec, newest in rows if find(model)]  # Not outside.
    return sorted(found, key=lambda row: (row[0], row[1].protocol.name, row[1].horizon))


def result(session: Session, benchmark_id: int, series_id: int, model: str) -> ResultRow | None:
    """None if that benchmark did not test the model on the series' present history."""
    query = select(ResultRow).filter_by(benchmark_id=benchmark_id, model=model)
    return session.scalar(query.join(MemberRow, _SCORED).filter_by(series_id=series_id))


def checksums(session: Session, benchmark_id: int, spec: Spec, name: str) -> dict[str, str]:
    """By model, the artifacts for this series, the global ones included."""
    own = or_(ArtifactRow.series == name, ArtifactRow.series.is_(None))
    query = select(ArtifactRow.model, ArtifactRow.checksum).where(own)
    return dict(session.execute(query.filter_by(benchmark_id=benchmark_id, spec=spec)).all())


def models_with_artifacts(session: Session) -> set[str]:
    return set(session.scalars(select(ArtifactRow.model).distinct()))


def current(
    session: Session, ids: Collection[int], spec: Spec, model: str, revision: int
) -> list[ForecastRow]:
    """The forecasts made from each series' present rows, and that `revision` of the covariates."""
    query = select(ForecastRow).filter_by(spec=spec, model=model).join(SeriesRow)
    fresh = (SeriesRow.id.in_(ids), ForecastRow.version == SeriesRow.version + revision)
    return [*session.scalars(query.where(*fresh))]


def add(session: Session, row: ForecastRow) -> ForecastRow:
    """The stored row, which is another request's if that one came first."""
    key = {name: getattr(row, name) for name in tables.FORECAST_KEY}
    if not (stored := session.scalar(select(ForecastRow).filter_by(**key))):
        session.add(stored := row)
    return stored


def since(session: Session, series_id: int, time: int) -> Sequence[ForecastRow]:
    query = select(ForecastRow).filter_by(series_id=series_id).where(time <= _AS_OF)
    return session.scalars(query.options(defer(ForecastRow.details))).all()


def served(
    session: Session, targets: Collection[Target], series_id: int | None = None
) -> list[ForecastRow]:
    """Of one series, or of every real one, oldest first.

    Only a model's first forecast from each origin counts: no second tries.
    """
    origin = (ForecastRow.series_id, ForecastRow.model, ForecastRow.spec, _AS_OF)
    specs = [s for s in session.scalars(select(ForecastRow.spec).distinct()) if s.protocol.serves]
    specs = [each for each in specs if each.target in targets]
    firsts = select(func.min(ForecastRow.id)).where(ForecastRow.spec.in_(specs)).group_by(*origin)
    real = ForecastRow.series_id.in_(select(SeriesRow.id).filter_by(simulated=False))
    firsts = firsts.where(ForecastRow.series_id == series_id if series_id else real)
    query = select(ForecastRow).where(ForecastRow.id.in_(firsts)).limit(MAX_TRACKED)
    query = query.options(defer(ForecastRow.details), selectinload(ForecastRow.series))
    return [*session.scalars(query.order_by(_AS_OF.desc(), ForecastRow.id.desc()))][::-1]
