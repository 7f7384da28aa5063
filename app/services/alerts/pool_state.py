"""What a watch reads from a pool's summary: its events, its yield, and whether it is current."""

from math import inf

from app.forecasting.events.detectors import Event
from app.forecasting.targets import TOTAL_YIELD, Target
from app.services.series.status import feed_events, recent_events
from app.store.tables import SeriesRow
from app.times import WEEK, now

NEWS_FOR = WEEK  # Anything older is history.


def pool_events(record: SeriesRow) -> list[Event]:
    """Those of its price and of its total yield, oldest first. One that both show counts once."""
    own = recent_events(record, record.target)
    others = recent_events(record, yield_target(record)) if record.has_quotes else []
    others = [each for each in others if not any(_is_same(each, known) for known in own)]
    return sorted(own + others, key=lambda each: each.start)


def yield_target(record: SeriesRow) -> Target:
    return TOTAL_YIELD if record.has_quotes else record.target


def weekly_apy_pct(record: SeriesRow) -> float | None:
    return record.summary_for(yield_target(record)).get("trailing_7d_apy_pct")


def newest_time(record: SeriesRow) -> int:
    return max(record.last_time or 0, record.extent(yield_target(record)).last)


def is_news(time: int) -> bool:
    return time >= now() - NEWS_FOR


def is_current(record: SeriesRow) -> bool:
    """False for old history, whose flags say nothing about today."""
    stale = (each for each in feed_events(record, record.target) if each.kind == "stale")
    return bool(record.observations) and all(is_news(each.start) for each in stale)


def _is_same(one: Event, other: Event) -> bool:
    overlap = one.start <= (other.end or inf) and other.start <= (one.end or inf)
    return one.kind == other.kind and overlap
