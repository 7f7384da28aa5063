"""What has changed in a watched pool since its last check, as alerts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.forecasting.events.detectors import RUN, Event, EventKind
from app.forecasting.events.price_faults import FLAGGED_FOR
from app.services.alerts.pool_state import is_news, weekly_apy_pct, yield_target
from app.services.alerts.wording import new_alert
from app.store.tables import AlertRow, SeriesRow, WatchRow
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


def compare_flag(watch: WatchRow, kind: EventKind, events: Sequence[Event]) -> Iterator[AlertRow]:
    """The alerts for one kind of event. The watch keeps the new state."""
    own = [each for each in events if each.kind == kind]
    current = next((each for each in reversed(own) if each.end is None), None)
    flags = dict(watch.flags)
    if stored := flags.pop(kind, None):
        flag = Flag(**stored)
        # The event that was flagged, unless later rows have revised its start or undone it.
        flagged = next((each for each in own if each.start == flag.start), None)
        if flag.alerted and (ending := _ending(watch, kind, events, flagged, current)):
            yield new_alert(watch, kind, "end", ending)
        alerted = flag.alerted
        is_new = bool(flagged and current and flagged.start < current.start)
    else:
        for each in own:
            if _came_and_went(watch, each):
                yield new_alert(watch, kind, "start", each.message)
                yield new_alert(watch, kind, "end", _ended(each))
        alerted, is_new = False, True

    if current:
        if is_new and not _came_with_older_history(watch, current):
            yield new_alert(watch, kind, "start", current.message)
            alerted = True
        flags[kind] = Flag(current.start, current.message, alerted)._asdict()
    watch.flags = flags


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


def _came_with_older_history(watch: WatchRow, event: Event) -> bool:
    """It began long ago, among rows that were checked: a back-fill or a new release found it.

    A run that still goes on is told all the same.
    """
    if event.kind in (*FEED_ENDINGS, *RUN) or watch.checked_until is None:
        return False
    return not (_is_unseen(watch, event) or is_news(event.start))


def _ending(
    watch: WatchRow,
    kind: EventKind,
    events: Sequence[Event],
    flagged: Event | None,
    current: Event | None,
) -> str | None:
    """What to say if the flag has ended. While another event keeps it up, it has not."""
    if flagged:
        is_over = flagged.end is not None and (not current or flagged.end <= current.start)
        return _ended(flagged) if is_over else None
    undone = [e for e in events if e.kind == "bad_reading" and _is_unseen(watch, e)]
    if undone and kind in FLAGGED_FOR:
        left = f" Still in force: {current.message}" if current else ""
        return f"It was a bad reading. {undone[0].message}{left}"
    if current:
        return None
    reason = FEED_ENDINGS.get(kind, "The rows no longer show it.")
    return f"{reason} The alert was: {Flag(**watch.flags[kind]).message}"


def _ended(event: Event) -> str:
    assert event.end is not None
    return (
        f"It was flagged from {iso_date(event.start)} to {iso_date(event.end)}. "
        f"The cause: {event.message}"
    )
