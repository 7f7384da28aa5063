"""What is pruned, and when. Leaderboards, observations and track records never are.

A finished benchmark is superseded once each of its series and models has two newer finished
benchmarks of the same protocol and horizon, and no forecast has named it for a week.
"""

from sqlalchemy import Connection, Select, delete, exists, func, select, update

from app.store.benchmarks import ACTIVE, FINISHED
from app.store.forecasts import SCORED
from app.store.tables import artifacts, benchmarks, members, results, snapshots
from app.times import DAY

GENERATIONS = 2  # The older one may be in use by a request that began before the newer finished.
NAMED_FOR = 7 * DAY
SCHEDULED_FOR = 7 * DAY


def artifact_checksums(connection: Connection) -> set[str]:
    return set(connection.scalars(select(artifacts.c.checksum)))


def prune(connection: Connection, now: int) -> None:
    idle = benchmarks.c.status.not_in(ACTIVE)
    unnamed = func.coalesce(benchmarks.c.named, 0) < now - NAMED_FOR
    superseded = select(benchmarks.c.id).where(idle, unnamed, benchmarks.c.id.not_in(_serving()))
    connection.execute(delete(artifacts).where(artifacts.c.benchmark_id.in_(superseded)))

    # Daily retraining would otherwise fill the disk with predictions that nobody asked for.
    routine = superseded.where(benchmarks.c.scheduled, benchmarks.c.created < now - SCHEDULED_FOR)
    expired = (results.c.benchmark_id.in_(routine), results.c.predictions.is_not(None))
    connection.execute(update(results).where(*expired).values(predictions=None))

    deleted = members.c.series_id.is_(None) & members.c.benchmark_id.in_(
        select(benchmarks.c.id).where(idle)
    )
    of_deleted = exists().where(
        deleted,
        members.c.benchmark_id == artifacts.c.benchmark_id,
        members.c.name == artifacts.c.series,
    )
    connection.execute(delete(artifacts).where(of_deleted))
    unneeded = (deleted | members.c.benchmark_id.in_(routine), members.c.snapshot.is_not(None))
    connection.execute(update(members).where(*unneeded).values(snapshot=None))
    connection.execute(
        delete(snapshots).where(~exists().where(members.c.snapshot == snapshots.c.checksum))
    )


def _serving() -> Select[int]:
    same_job = (
        members.c.series_id,
        results.c.model,
        benchmarks.c.protocol,
        benchmarks.c.horizon_hours,
    )
    age = func.row_number().over(partition_by=same_job, order_by=benchmarks.c.id.desc())
    ranked = (
        select(benchmarks.c.id, age.label("age"))
        .select_from(SCORED)
        .where(benchmarks.c.status.in_(FINISHED), members.c.series_id.is_not(None))
        .subquery()
    )
    return select(ranked.c.id).where(ranked.c.age <= GENERATIONS)
