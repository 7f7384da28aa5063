"""A synced pool's rewards and staking yield, stored as rows that hold only quotes.

A source that fails here leaves its quotes unknown, and fails no sync.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

import numpy as np
import pandas as pd
import structlog
from sqlalchemy.orm import Session

from app.errors import SourceFailed
from app.forecasting.arrays import Ints
from app.forecasting.data.series import priced_rows
from app.services.series.merge import merge
from app.services.series.save import save
from app.services.syncs import cursors
from app.services.syncs.cursors import Cursor
from app.services.syncs.submit import storable
from app.sources.catalogue import Listing
from app.sources.live import Endpoints
from app.sources.live.quotes import current, llama
from app.store import series
from app.store.tables import SeriesRow, SyncRow
from app.times import DAY, HOUR, now, to_datetime, to_time

Writing = Callable[[], AbstractContextManager[tuple[Session, SeriesRow, SyncRow]]]

CURSOR = "quotes"
REWARDS, STAKING = "reward_apr_pct", "staking_apy_pct"
SEARCH_AGAIN = DAY
REPEAT_WITHIN, REPEAT_TOLERANCE = HOUR, 0.02
NOT_CREDIBLE = "Curve lists a reward rate that cannot be priced, or that nobody could earn."
log = structlog.get_logger()


def store_current(writing: Writing, endpoints: Endpoints, listing: Listing) -> None:
    """What Curve lists now, at the time when it was read. Call it once the pool has prices."""
    if listing.kind != "pool":
        return
    try:
        reading = current.read(listing, endpoints)
    except SourceFailed as failure:
        log.warning("no current rewards", series=listing.name, reason=str(failure))
        with writing() as (_, record, _):
            _update_listing(record, rewards_error=storable(failure.cause))
        return
    known = {name: float(rate) for name, rate in reading.quotes.items() if rate is not None}
    with writing() as (session, record, _):
        # While its servers fail, Curve's cache goes on serving one list, which is no new reading.
        last_made = (record.listing or {}).get("list_generated_ms")
        since = (
            0 if last_made and last_made == reading.generated_ms else reading.time - REPEAT_WITHIN
        )
        _update_listing(
            record,
            asset_types=reading.asset_types,
            list_generated_ms=reading.generated_ms,
            rewards_error=None if REWARDS in known else NOT_CREDIBLE,
            rewards_doubted=reading.doubted,
        )
        stored = series.observations(session, record.id)
        if reading.doubted:
            _skip_today(record)
        if known and not _repeats(stored, since, known):
            _add(session, record, stored, pd.DataFrame([{"time": reading.time, **known}]))


def store_past(writing: Writing, endpoints: Endpoints, listing: Listing) -> None:
    """DefiLlama's rewards, for the days that have none. It is asked about a past day only once."""
    if listing.kind != "pool" or not endpoints.llama_url:
        return
    today = now() // DAY
    with writing() as (session, record, _):
        stored = series.observations(session, record.id)
        if not len(_holes(record, stored, today)):
            _mark_done(record, stored, today)
            return
        listing = Listing(**record.listing or listing.model_dump())
    if listing.llama_missed and now() < to_time(listing.llama_missed) + SEARCH_AGAIN:
        return
    try:
        rows = _past_rewards(writing, endpoints, listing)
    except SourceFailed as failure:
        log.warning("no past rewards", series=listing.name, reason=str(failure))
        return
    with writing() as (session, record, _):
        stored = series.observations(session, record.id)
        days = rows["time"] // DAY
        rows.loc[days.isin(_days_with(stored, STAKING)), STAKING] = np.nan
        in_history = rows["time"] >= priced_rows(stored)["time"].min()
        _add(session, record, stored, rows[in_history & days.isin(_holes(record, stored, today))])
        _mark_done(record, stored, today)


def _past_rewards(writing: Writing, endpoints: Endpoints, listing: Listing) -> pd.DataFrame:
    """The match, or the lack of one, is stored in the listing."""
    reading = None
    with suppress(SourceFailed):
        reading = current.read(listing, endpoints)
    if reading.doubted if reading else listing.rewards_doubted:
        raise SourceFailed(f"{NOT_CREDIBLE} DefiLlama copies it.")
    if pool_id := listing.llama_id or llama.match(listing, reading, endpoints):
        with writing() as (_, record, _):
            _update_listing(record, llama_id=pool_id, llama_missed=None)
        if len(rows := llama.past_rewards(pool_id, endpoints)):
            # A staking yield of 0 is a fact of the pool's coins, so it always held.
            none = reading is not None and reading.quotes[STAKING] == 0
            return rows.assign(**{STAKING: 0.0 if none else np.nan})
    with writing() as (_, record, _):
        _update_listing(record, llama_id=None, llama_missed=to_datetime(now()))
    raise SourceFailed(f"DefiLlama has no history for {listing.address}.")


def _repeats(stored: pd.DataFrame, since: int, quotes: dict[str, float]) -> bool:
    recent = stored[stored["time"] > since].reindex(columns=[*quotes]).ffill()
    last = recent.tail(1).to_numpy()
    return len(last) > 0 and np.allclose(last, [*quotes.values()], rtol=REPEAT_TOLERANCE)


def _days_with(stored: pd.DataFrame, column: str) -> Ints:
    quoted = stored.reindex(columns=[column])[column].notna()
    return stored["time"][quoted].to_numpy() // DAY


def _days(stored: pd.DataFrame, today: int) -> range:
    """From that of the first price. Before it, rewards would be the only part known."""
    prices = priced_rows(stored)["time"]
    return range(int(prices.iloc[0]) // DAY, today + 1) if len(prices) else range(0)


def _holes(record: SeriesRow, stored: pd.DataFrame, today: int) -> Ints:
    days = np.setdiff1d(_days(stored, today), _days_with(stored, REWARDS))
    start, end = cursors.load(record).get(CURSOR, Cursor()).days_done
    return days[(days < start) | (days >= end)]


def _mark_done(record: SeriesRow, stored: pd.DataFrame, today: int) -> None:
    if days := _days(stored, today):
        sources = cursors.load(record)
        own = sources.setdefault(CURSOR, Cursor())
        own.days_done = days.start, max(today, own.days_done[1])
        cursors.store(record, sources)


def _skip_today(record: SeriesRow) -> None:
    """So that a rate that was refused does not come back as DefiLlama's sample of this day."""
    sources, today = cursors.load(record), now() // DAY
    if (own := sources.get(CURSOR)) and own.days_done[1] == today:
        own.days_done = own.days_done[0], today + 1
        cursors.store(record, sources)


def _add(session: Session, record: SeriesRow, stored: pd.DataFrame, rows: pd.DataFrame) -> None:
    """They fill only blanks, and stay out of every range that a user has deleted."""
    if rows.empty or not record.listing:
        return
    sources = cursors.load(record)
    deleted = Cursor(excluded=[each for source in sources.values() for each in source.excluded])
    own = sources.setdefault(CURSOR, Cursor())
    own.newest = max(int(rows["time"].iloc[-1]), own.newest or 0)
    cursors.store(record, sources)
    wanted = deleted.changes(stored, rows.dropna(axis="columns", how="all"))
    save(session, record, merge(stored, wanted, overwrite=True))


def _update_listing(record: SeriesRow, **found: object) -> None:
    if record.listing:
        record.listing = Listing(**record.listing).model_copy(update=found).model_dump(mode="json")
