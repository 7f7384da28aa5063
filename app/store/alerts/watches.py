"""The watched pools."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store.tables import WatchRow


def find(session: Session, series_id: int) -> WatchRow | None:
    return session.scalar(select(WatchRow).filter_by(series_id=series_id))


def stored(session: Session) -> Sequence[WatchRow]:
    """Also those whose pool was just deleted."""
    return session.scalars(select(WatchRow).order_by(WatchRow.pool, WatchRow.id)).all()
