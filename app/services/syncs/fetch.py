"""One sync: reading a source, and storing its rows as it gives them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event

import pandas as pd
from sqlalchemy.orm import Session

from app.errors import SourceFailed
from app.forecasting.data.series import priced_rows
from app.services.runtime import Runtime
from app.services.series.merge import merge, swap
from app.services.series.same_series_check import MIN_ROWS, disagreement
from app.services.series.save import save
from app.services.syncs import cursors, quotes
from app.services.syncs.cursors import Cursor
from app.services.syncs.submit import endpoints, is_same_series, other_history
from app.sources import live
from app.sources.catalogue import Listing
from app.sources.live import newest_first
from app.store import series
from app.store.tables import SeriesRow, SyncRow
from app.times import now


class Fetch:
    """Each batch is stored with its cursor, so any later run carries on from it."""

    def __init__(self, runtime: Runtime, sync: SyncRow, stopped: Event) -> None:
        self._runtime, self._sync, self._stopped = runtime, sync, stopped
        self._endpoints = replace(endpoints(runtime.settings), cancelled=stopped)

    def run(self) -> None:
        """The follow rule splits a sync in two: `recent` skips ahead, and `history` goes back."""
        with self.writing() as (_, record, sync):
            sync.status = "running"
            sources = {} if sync.replacing else cursors.load(record)
        listing = live.describe(Listing(**sync.wanted), self._endpoints)
        # Stored rows that no source has confirmed need the checks of a whole first sync.
        may_skip = not (record.observations and cursors.is_unchecked(sources))
        if sync.purpose == "recent" and listing.source == "curve" and may_skip:
            self._read_recent(listing)
            return
        if sync.purpose != "history":
            self._read_newer(listing, sources)
        if sync.purpose != "scheduled":
            self._read_skipped(listing)
        quotes.store_past(self.writing, self._endpoints, listing)

    @contextmanager
    def writing(self) -> Iterator[tuple[Session, SeriesRow, SyncRow]]:
        """A write, and the series as it is now. `Cancelled` once this run is no longer wanted."""
        if self._stopped.is_set() or not self._runtime.lease.held:
            raise live.Cancelled
        with self._runtime.database.write() as session:
            record = session.get(SeriesRow, self._sync.series_id)
            sync = record.active_sync if record else None
            if not (record and sync and sync.requested == self._sync.requested):
                raise live.Cancelled
            yield session, record, sync

    def _read_recent(self, listing: Listing) -> None:
        frame = newest_first.recent(listing, self._endpoints)
        with self.writing() as (session, record, sync):
            if frame.empty and not record.observations:
                raise SourceFailed(
                    f"Curve has no history for {listing.address} in the last "
                    f"{newest_first.RECENT_DAYS} days."
                )
            cursor = cursors.load(record).get(listing.source, Cursor())
            _store(session, record, sync, listing, frame)
            if len(frame):
                after = cursor.unread[0] if cursor.unread else cursor.resume_after or 0
                cursors.note_unread(record, listing.source, (after, now()))
        quotes.store_current(self.writing, self._endpoints, listing)

    def _read_skipped(self, listing: Listing) -> None:
        with self.writing() as (_, record, _):
            if not (unread := cursors.load(record).get(listing.source, Cursor()).unread):
                return
        for batch in newest_first.older(listing, self._endpoints, *unread):
            with self.writing() as (session, record, sync):
                sync.progress = batch.progress
                _store(session, record, sync, listing, batch.frame)
                if len(batch.frame):
                    left = unread[0], int(batch.frame["time"].iloc[0])
                    cursors.note_unread(record, listing.source, left)
        with self.writing() as (_, record, _):
            cursors.note_unread(record, listing.source, None)

    def _read_newer(self, listing: Listing, sources: dict[str, Cursor]) -> None:
        after = sources.get(listing.source, Cursor()).resume_after
        batches = live.fetch(listing, self._endpoints, after)
        if cursors.is_unchecked(sources):
            batches = self._held_back(batches)
        for batch in batches:
            with self.writing() as (session, record, sync):
                sync.progress = batch.progress
                _store(session, record, sync, listing, batch.frame)
        quotes.store_current(self.writing, self._endpoints, listing)
        if after is not None and listing.source != "rpc":  # Finalized blocks never change.
            self._fill_a_gap(listing, after)

    def _held_back(self, batches: Iterator[live.Batch]) -> Iterator[live.Batch]:
        """One batch of all the rows that replace the stored ones or may disagree, then the rest."""
        frames = []
        for batch in batches:
            frames.append(batch.frame)
            with self.writing() as (_, record, sync):
                sync.progress = batch.progress
            if sync.replacing or batch.frame.empty:
                continue
            newest = batch.frame["time"].iloc[-1]
            if record.observations < MIN_ROWS or newest > record.last_time:
                break
            if newest >= record.first_time:  # Failing early saves calls.
                with self._runtime.database.read() as session:
                    _require_agreement(record, series.observations(session, record.id), frames)
        yield live.Batch(pd.concat(frames, ignore_index=True), batch.progress)
        yield from batches

    def _fill_a_gap(self, listing: Listing, before: int) -> None:
        with self.writing() as (session, record, _):
            sources = cursors.load(record)
            times = priced_rows(series.observations(session, record.id))["time"].to_numpy()
            if not (gap := sources[listing.source].next_gap(times, before)):
                return
            sources[listing.source].last_gap = gap[0]
            cursors.store(record, sources)
        for batch in live.fetch(listing, self._endpoints, gap[0]):
            with self.writing() as writing:
                _store(*writing, listing, batch.frame[batch.frame["time"] <= before])
            if (batch.frame["time"] >= gap[1]).any():
                return


def _store(
    session: Session, record: SeriesRow, sync: SyncRow, listing: Listing, frame: pd.DataFrame
) -> None:
    """Store the rows, and make their listing the series' own."""
    if frame.empty:
        return
    stored = series.observations(session, record.id)
    sources = {} if sync.replacing else cursors.load(record)
    if cursors.is_unchecked(sources) and not sync.replacing:
        _require_agreement(record, stored, [frame])
    cursor = sources.setdefault(listing.source, Cursor())
    if sync.replacing:
        merged = swap(stored, frame)
    else:
        merged = merge(stored, cursor.changes(stored, frame), overwrite=True)
    cursor.advance(frame)
    cursors.store(record, sources)

    # The stored denomination may describe rows that are gone.
    is_new = not is_same_series(record.listing, listing) and (sync.replacing or stored.empty)
    if is_new or not record.denomination:
        record.denomination = listing.denomination
    record.listing, sync.replacing = listing.model_dump(mode="json"), False
    sync.added, sync.updated = sync.added + merged.added, sync.updated + merged.updated
    save(session, record, merged)


def _require_agreement(record: SeriesRow, stored: pd.DataFrame, frames: list[pd.DataFrame]) -> None:
    fetched = pd.concat(frames, ignore_index=True)
    stored = priced_rows(stored)
    if len(stored) >= MIN_ROWS and (found := disagreement(stored, fetched, record.target)):
        held = "rows in another scale" if found.in_scale else f"another {record.kind}'s history"
        raise other_history(
            record,
            f"{record.name} seems to hold {held}: the source has {found}. Nothing was stored.",
        )
