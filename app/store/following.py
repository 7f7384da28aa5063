"""The follow rule, and the pools that it follows."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.store.tables import FollowedRow, RuleRow, SeriesRow, SyncRow


def rule(session: Session) -> RuleRow | None:
    return session.scalar(select(RuleRow))


def members(session: Session) -> list[tuple[FollowedRow, SeriesRow | None]]:
    """Past ones too. Each comes with its series, unless a user deleted that."""
    query = select(FollowedRow, SeriesRow).outerjoin(SeriesRow).order_by(FollowedRow.series_id)
    return [(member, record) for member, record in session.execute(query)]


def syncs(session: Session) -> Sequence[SyncRow]:
    """The latest of each followed pool, in the order in which the pools were added."""
    followed = select(FollowedRow.series_id).where(FollowedRow.qualified.is_not(None))
    query = select(SyncRow).where(SyncRow.series_id.in_(followed))
    return session.scalars(query.order_by(SyncRow.series_id)).all()


def dropped_names(session: Session) -> list[str]:
    return sorted(session.scalars(select(SeriesRow.name).filter_by(by_rule="dropped")))


def clear(session: Session) -> None:
    for table in (FollowedRow, RuleRow):
        session.execute(delete(table))
