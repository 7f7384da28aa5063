"""What is pruned, and when. Leaderboards, observations and track records never are.

A finished benchmark is superseded once each of its series and models has two newer finished
benchmarks of the same spec, and no forecast has named it for a week.
"""

from sqlalchemy import Select, delete, exists, func, select, update
from sqlalchemy.orm import Session

from app.store.forecasts import of_finished
from app.store.tables import (
    ACTIVE,
    UNSENT,
    AlertRow,
    ArtifactRow,
    BenchmarkRow,
    DeliveryRow,
    MemberRow,
    ResultRow,
    SnapshotRow,
)
from app.times import DAY

GENERATIONS = 2  # The older one may be in use by a request that began before the newer finished.
NAMED_FOR = 7 * DAY
SCHEDULED_FOR = 7 * DAY
ALERTS_KEPT = 10_000


def artifact_checksums(session: Session) -> set[str]:
    return set(session.scalars(select(ArtifactRow.checksum)))


def prune(session: Session, now: int) -> None:
    idle = BenchmarkRow.status.not_in(ACTIVE)
    unnamed = func.coalesce(BenchmarkRow.named, 0) < now - NAMED_FOR
    superseded = select(BenchmarkRow.id).where(idle, unnamed, BenchmarkRow.id.not_in(_serving()))
    session.execute(delete(ArtifactRow).where(ArtifactRow.benchmark_id.in_(superseded)))

    # Daily retraining would otherwise fill the disk with predictions that nobody asked for.
    routine = superseded.where(BenchmarkRow.scheduled, BenchmarkRow.created < now - SCHEDULED_FOR)
    expired = (ResultRow.benchmark_id.in_(routine), ResultRow.predictions.is_not(None))
    session.execute(update(ResultRow).where(*expired).values(predictions=None))

    ended = select(BenchmarkRow.id).where(idle)
    deleted = MemberRow.series_id.is_(None) & MemberRow.benchmark_id.in_(ended)
    of_deleted = exists().where(
        deleted,
        MemberRow.benchmark_id == ArtifactRow.benchmark_id,
        MemberRow.name == ArtifactRow.series,
    )
    session.execute(delete(ArtifactRow).where(of_deleted))
    unneeded = (deleted | MemberRow.benchmark_id.in_(routine), MemberRow.snapshot.is_not(None))
    session.execute(update(MemberRow).where(*unneeded).values(snapshot=None))
    used = exists().where(MemberRow.snapshot == SnapshotRow.checksum)
    session.execute(delete(SnapshotRow).where(~used))


def prune_alerts(session: Session) -> None:
    """An older alert stays only while it waits to be sent."""
    newest = select(AlertRow.id).order_by(AlertRow.id.desc()).limit(ALERTS_KEPT)
    unsent = select(DeliveryRow.alert_id).where(DeliveryRow.status.in_(UNSENT))
    session.execute(delete(AlertRow).where(AlertRow.id.not_in(newest), AlertRow.id.not_in(unsent)))


def _serving() -> Select[int]:
    same_job = (MemberRow.series_id, ResultRow.model, MemberRow.spec)
    age = func.row_number().over(partition_by=same_job, order_by=BenchmarkRow.id.desc())
    ranked = of_finished(select(BenchmarkRow.id, age.label("age")))
    kept = ranked.where(MemberRow.series_id.is_not(None)).subquery()
    return select(kept.c.id).where(kept.c.age <= GENERATIONS)
