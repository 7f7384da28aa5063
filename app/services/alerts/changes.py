"""What has changed in a watched pool since its last check, as alerts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.forecasting.events.detectors import Event, EventKind
from app.forecasting.events.price_faults import FLAGGED_FOR
from app.services.alerts.pool_state import is_news, weekly_apy_pct, yield_target
from app.services.alerts.wording import new_alert
from app.store.tables import AlertRow, Phase, SeriesRow, WatchRow
from app.times import iso_date

# A low yield has recovered once it is above the level by the larger of these, so it cannot flap.
RECOVERY_SHARE, RECOVERY_POINTS = 0.1, 0.1
FEED_ENDINGS = {"stale": "New observations have arrived.", "sync_failed": "A sync has succeeded."}


class Flag(NamedTuple):
    """The newest event of a kind that is in force."""

    start: int
    message: str
    alerted: bool
    """False if it came with older history. Its end then sends nothing either."""


def compare_flag(
    watch: WatchRow, kind: EventKind, events: Sequence[Event], newest: int
) -> list[AlertRow]:
    """The alerts for one kind of event. The watch keeps the new state."""
    before = Flag(**watch.flags[kind]) if kind in watch.flags else None
    own = [each for each in events if each.kind == kind]
    current = next((each for each in reversed(own) if each.end is None), None)
    # The event that was flagged, unless later rows have revised its start or undone it.
    flagged = next((each for each in own if before and each.start == before.start), None)
    alerted = bool(before and before.alerted)

    changes: list[tuple[Phase, str]] = []
    if before and alerted:
        if not flagged and (bad := _bad_reading(watch, kind, events)):
            left = f" Still in force: {current.message}" if current else ""
            changes.append(("end", f"It was a bad reading. {bad.message}{left}"))
        elif not current or (flagged and flagged.end and flagged.end <= current.start):
            changes.append(("end", _ending(kind, before, flagged or (own[-1] if own else None))))
    if not before:
        for each in own:
            if _came_and_went(watch, each):
                changes += [("start", each.message), ("end", _ended(each))]
    if current and (not before or (flagged and flagged.start < current.start)):
        # A flag that appears with no new row was found in older history, or by a new release.
        found_late = watch.checked_until is not None and newest <= watch.checked_until
        if kind in FEED_ENDINGS or not found_late or is_news(current.start):
            changes.append(("start", current.message))
            alerted = True

    flags = {name: flag for name, flag in watch.flags.items() if name != kind}
    if current:
        flags[kind] = Flag(current.start, current.message, alerted)._asdict()
    watch.flags = flags
    return [new_alert(watch, kind, phase, details) for phase, details in changes]


def compare_yield(watch: WatchRow, record: SeriesRow) -> Iterator[AlertRow]:
    level, apy = watch.min_apy_pct, weekly_apy_pct(record)
    if level is None or apy is None:
        return
    margin = max(RECOVERY_SHARE * abs(level), RECOVERY_POINTS) if watch.low_yield else 0
    if (is_low := apy < level + margin) != watch.low_yield:
        watch.low_yield = is_low
        target = yield_target(record)
        details = (
            f"Its {'total' if target.has_parts else 'base'} yield was {apy:.2f}% a year over the "
            f"7 days to {iso_date(record.extent(target).last)}, "
            f"{'below' if is_low else 'back above'} your level of {level:g}%."
        )
        yield new_alert(watch, "low_yield", "start" if is_low else "end", details)


def _is_unseen(watch: WatchRow, event: Event) -> bool:
    return watch.checked_until is not None and event.start > watch.checked_until


def _came_and_went(watch: WatchRow, event: Event) -> bool:
    """A wrong price that is undone between two checks was never in force, and needs no alert."""
    was_in_force = event.end is not None and event.end > event.start and is_news(event.end)
    return was_in_force and _is_unseen(watch, event)


def _bad_reading(watch: WatchRow, kind: EventKind, events: Sequence[Event]) -> Event | None:
    """The one that has just undone a loss or a jump."""
    found = (e for e in events if e.kind == "bad_reading" and e.start == e.end)
    return next((e for e in found if kind in FLAGGED_FOR and _is_unseen(watch, e)), None)


def _ending(kind: EventKind, flag: Flag, event: Event | None) -> str:
    if event and event.end:
        return _ended(event)
    return f"{FEED_ENDINGS.get(kind, 'The rows no longer show it.')} The alert was: {flag.message}"


def _ended(event: Event) -> str:
    return (
        f"It was flagged from {iso_date(event.start)} to {iso_date(event.end or 0)}. "
        f"The cause: {event.message}"
    )
