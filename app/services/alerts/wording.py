"""What alerts say, alone and in a digest."""

from collections import defaultdict
from collections.abc import Sequence
from textwrap import shorten

from app.services.alerts.message import Message
from app.services.syncs.submit import storable
from app.store.tables import AlertKind, AlertRow, Phase, WatchRow
from app.times import now

MAX_LENGTH = 900  # With every character escaped, it still fits Discord's 2,000.
LISTED = 10


def new_alert(watch: WatchRow | None, kind: AlertKind, phase: Phase, details: str) -> AlertRow:
    pool, simulated = (watch.pool, watch.simulated) if watch else (None, False)
    alert = AlertRow(created=now(), pool=pool, simulated=simulated, kind=kind, phase=phase)
    alert.text = shorten(storable(f"{_title(alert)}. {details}"), MAX_LENGTH)
    return alert


def message_for(alerts: Sequence[AlertRow]) -> Message:
    """One alert as it is, or several as a digest."""
    good_news = all(each.phase == "end" for each in alerts)
    if len(alerts) == 1:
        return Message(_title(alerts[0]), alerts[0].text, good_news)
    groups = defaultdict[str, list[AlertRow]](list)
    for alert in alerts:  # What happened last comes last.
        groups[_change(alert)] = [*groups.pop(_change(alert), []), alert]
    lines = [_digest_line(change, group) for change, group in groups.items()]
    title = f"{len({each.pool for each in alerts})} pools: {', '.join(groups)}"
    return Message(title, "\n".join([*lines, f"For example, {alerts[-1].text}"]), good_news)


def _title(alert: AlertRow) -> str:
    return f"{_name(alert)}: {_change(alert)}"


def _name(alert: AlertRow) -> str:
    return (alert.pool or "Curvecast") + " (simulated)" * alert.simulated


def _change(alert: AlertRow) -> str:
    if alert.kind in ("deleted", "test"):
        return alert.kind
    return f"{alert.kind} {'started' if alert.phase == 'start' else 'ended'}"


def _digest_line(change: str, alerts: Sequence[AlertRow]) -> str:
    names = sorted(set(map(_name, alerts)))
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return f"{change}: {', '.join(names[:LISTED])}{more}."
