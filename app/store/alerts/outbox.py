"""The record of alerts, and each one's delivery to each destination."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session, joinedload, selectinload

from app.store import retention
from app.store.tables import UNSENT, AlertRow, DeliveryRow, DeliveryStatus

_IS_UNSENT = DeliveryRow.status.in_(UNSENT)


def add(session: Session, alerts: Sequence[AlertRow], destinations: Iterable[str] = ()) -> None:
    for destination in destinations:
        for alert in alerts:
            alert.deliveries.append(
                DeliveryRow(
                    destination=destination, status="waiting", attempts=0, due=alert.created
                )
            )
    if alerts:
        session.add_all(alerts)
        retention.prune_alerts(session)


def newest(session: Session, pool: str | None, limit: int) -> Sequence[AlertRow]:
    query = select(AlertRow).filter_by(**{"pool": pool} if pool else {})
    query = query.options(selectinload(AlertRow.deliveries))
    return session.scalars(query.order_by(AlertRow.id.desc()).limit(limit)).all()


def unsent(session: Session, destination: str, limit: int | None = None) -> Sequence[DeliveryRow]:
    """Oldest first."""
    query = select(DeliveryRow).filter_by(destination=destination).where(_IS_UNSENT)
    query = query.options(joinedload(DeliveryRow.alert))
    return session.scalars(query.order_by(DeliveryRow.alert_id).limit(limit)).all()


def with_unsent(session: Session) -> Sequence[AlertRow]:
    """The alerts that some destination has yet to get."""
    query = select(AlertRow).where(AlertRow.id.in_(select(DeliveryRow.alert_id).where(_IS_UNSENT)))
    return session.scalars(query.options(selectinload(AlertRow.deliveries))).all()


def change_claimed(session: Session, claimed: Sequence[DeliveryRow], **values: object) -> None:
    """The rows of one message to one destination, if they are still being sent."""
    rows = update(DeliveryRow).filter_by(destination=claimed[0].destination, status="sending")
    alert_ids = [each.alert_id for each in claimed]
    session.execute(rows.where(DeliveryRow.alert_id.in_(alert_ids)).values(values))


def give_up(session: Session, destination: str, created_before: int, error: str) -> None:
    old = select(AlertRow.id).where(AlertRow.created < created_before)
    chosen = (DeliveryRow.destination == destination, DeliveryRow.alert_id.in_(old))
    _close(session, "failed", error, *chosen)


def cancel_all(session: Session, reason: str) -> None:
    _close(session, "cancelled", reason)


def counts(session: Session) -> Counter[tuple[str, DeliveryStatus]]:
    """By destination and status."""
    key = (DeliveryRow.destination, DeliveryRow.status)
    rows = session.execute(select(*key, func.count()).group_by(*key))
    return Counter({(destination, status): count for destination, status, count in rows})


def _close(
    session: Session, status: DeliveryStatus, error: str, *chosen: ColumnElement[bool]
) -> None:
    rows = update(DeliveryRow).where(_IS_UNSENT, *chosen)
    session.execute(rows.values(status=status, error=error))
