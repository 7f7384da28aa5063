"""One sync: reading a source, and storing its rows as it gives them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.errors import Conflict
from app.services.runtime import Runtime
from app.services.series import upload as ingest
from app.services.series.agreement import MIN_ROWS, disagreement
from app.services.series.merge import merge, swap
from app.services.syncs import coverage
from app.services.syncs import submit as sync
from app.services.syncs.coverage import Coverage
from app.sources import live
from app.sources.catalogue import Listing
from app.store import series
from app.store.database import Record


class Fetch:
    """Each batch is stored with the coverage that it adds, so any later run carries on from it."""

    def __init__(self, runtime: Runtime, record: Record, stopped: Event) -> None:
        self._runtime, self._record, self._stopped = runtime, record, stopped
        self._endpoints = replace(sync.endpoints(runtime.settings), cancelled=stopped)

    def run(self) -> None:
        with self.writing() as (connection, record):
            series.change_sync(connection, record.id, status="running")
            sources = {} if record.replacing else coverage.load(connection, record.id)
        listing = live.describe(Listing(**record.wanted), self._endpoints)
        after = sources.get(listing.source, Coverage()).resume_after
        batches = live.fetch(listing, self._endpoints, after)
        if coverage.is_unchecked(sources):
            batches = self._held_back(batches, listing)
        for batch in batches:
            self._store(listing, batch.frame, progress=batch.progress)
        if after is not None and listing.source != "rpc":  # Finalized blocks never change.
            self._ask_for_a_gap(listing, after)

    @contextmanager
    def writing(self) -> Iterator[tuple[Connection, Record]]:
        """A write, and the series as it is now. `Cancelled` once this run is no longer wanted."""
        if self._stopped.is_set() or not self._runtime.lease.held:
            raise live.Cancelled
        with self._runtime.database.write() as connection:
            record = series.by_id(connection, self._record.id)
            waiting = record and record.status in series.SYNCING
            if not (record and waiting and record.requested == self._record.requested):
                raise live.Cancelled
            yield connection, record

    def _held_back(self, batches: Iterator[live.Batch], listing: Listing) -> Iterator[live.Batch]:
        """One batch of all the rows that replace the stored ones or may disagree, then the rest."""
        frames = []
        for batch in batches:
            frames.append(batch.frame)
            with self.writing() as (connection, record):
                series.change_sync(connection, record.id, progress=batch.progress)
            if record.replacing or batch.frame.empty:
                continue
            newest = batch.frame["time"].iloc[-1]
            if record.observations < MIN_ROWS or newest > record.last:
                break
            if newest >= record.first:  # Failing early saves calls.
                with self._runtime.database.read() as connection:
                    _require_agreement(series.observations(connection, record.id), frames, listing)
        yield live.Batch(pd.concat(frames, ignore_index=True), batch.progress)
        yield from batches

    def _ask_for_a_gap(self, listing: Listing, before: int) -> None:
        with self.writing() as (connection, record):
            sources = coverage.load(connection, record.id)
            times = series.observations(connection, record.id)["time"].to_numpy()
            if not (gap := sources[listing.source].next_gap(times, before)):
                return
            sources[listing.source].last_gap = gap[0]
            coverage.store(connection, record.id, sources)
        for batch in live.fetch(listing, self._endpoints, gap[0]):
            self._store(listing, batch.frame[batch.frame["time"] <= before])
            if (batch.frame["time"] >= gap[1]).any():
                return

    def _store(self, listing: Listing, frame: pd.DataFrame, **state: Any) -> None:
        with self.writing() as (connection, record):
            if len(frame):
                state |= _add(connection, record, listing, frame)
            if state:
                series.change_sync(connection, record.id, **state)


def _add(
    connection: Connection, record: Record, listing: Listing, frame: pd.DataFrame
) -> dict[str, Any]:
    """Store the rows and bind the series to their listing. Gives the sync's new state."""
    stored = series.observations(connection, record.id)
    sources = {} if record.replacing else coverage.load(connection, record.id)
    if coverage.is_unchecked(sources) and not record.replacing:
        _require_agreement(stored, [frame], listing)
    covered = sources.setdefault(listing.source, Coverage())
    if record.replacing:
        merged = swap(stored, frame)
    else:
        merged = merge(stored, covered.changes(stored, frame), overwrite=True)
    covered.advance(frame)
    coverage.store(connection, record.id, sources)

    unit = record.denomination or listing.denomination
    if not sync.is_same_series(record.listing, listing) and (record.replacing or stored.empty):
        unit = listing.denomination  # The stored one described rows that are gone.
    ingest.save(
        connection, record, merged, listing=listing.model_dump(mode="json"), denomination=unit
    )
    counts = {"added": record.added + merged.added, "updated": record.updated + merged.updated}
    return counts | {"replacing": False}


def _require_agreement(stored: pd.DataFrame, frames: list[pd.DataFrame], listing: Listing) -> None:
    fetched = pd.concat(frames, ignore_index=True)
    if len(stored) >= MIN_ROWS and (found := disagreement(stored, fetched, listing.kind)):
        held = "rows in another scale" if found.in_scale else f"another {listing.kind}'s history"
        raise Conflict(
            f"{listing.name} seems to hold {held}: the source has {found}. Nothing was stored. "
            + sync.OTHER_HISTORY
        )
