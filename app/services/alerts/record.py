"""Reading the record of alerts, and adding a test to it."""

from concurrent.futures import ThreadPoolExecutor

from app.errors import Conflict
from app.schemas.alerts import Alert, AlertList, AlertQuery, Delivery
from app.services.alerts.destinations import Destination
from app.services.alerts.message import Message
from app.services.alerts.wording import message_for, new_alert
from app.services.runtime import Runtime
from app.services.series.lookup import normalised
from app.store.alerts import outbox
from app.store.tables import AlertRow, DeliveryRow
from app.times import now


def listed(runtime: Runtime, query: AlertQuery) -> AlertList:
    with runtime.database.read() as session:
        alerts = outbox.newest(session, query.pool and normalised(query.pool), query.limit)
    labels = [each.label for each in runtime.destinations]
    return AlertList(items=[*map(_described, alerts)], destinations=labels)


def send_test(runtime: Runtime) -> Alert:
    """It skips the outbox, since the caller wants to know what works now."""
    if not runtime.destinations:
        raise Conflict(
            "No destination is set. Put a webhook's URL in CURVECAST_ALERT_URLS, and restart the "
            "server if there is one."
        )
    alert = new_alert(None, "test", "start", "Alerts about the watched pools will arrive here.")
    message = message_for([alert])
    with ThreadPoolExecutor(len(runtime.destinations)) as threads:
        alert.deliveries = [*threads.map(lambda each: _try(each, message), runtime.destinations)]
    with runtime.database.write() as session:
        outbox.add(session, [alert])
    return _described(alert)


def _try(destination: Destination, message: Message) -> DeliveryRow:
    error = destination.send(message)
    return DeliveryRow(
        destination=destination.label,
        status="failed" if error else "sent",
        error=error,
        attempts=1,
        due=now(),
        attempted=now(),
    )


def _described(alert: AlertRow) -> Alert:
    return Alert.of(alert, deliveries=[*map(Delivery.of, alert.deliveries)])
