"""A pool's history from the Curve Prices API in two rounds: recent weeks, then back in time."""

import time
from collections.abc import Iterator

import pandas as pd

from app.sources.catalogue import Listing
from app.sources.live.curve import LAUNCH, ONE_DAY, WINDOW, PoolApi, R, connect
from app.sources.live.types import Batch, Endpoints
from app.times import SECOND, to_time

RECENT_DAYS = 45  # At six snapshots a day, one reply holds them.


class _NewestRows(PoolApi):
    def history(self, row_type: type[R], start: int, end: int) -> list[R]:
        """One reply, unless that stops short of the last two days."""
        rows = self.page(row_type, start, end)
        while rows and rows[-1].start < end - 2 * ONE_DAY:
            if not (newer := self.page(row_type, rows[-1].start + row_type.period, end)):
                break
            rows += newer
        return rows


def recent(listing: Listing, endpoints: Endpoints) -> pd.DataFrame:
    """In three calls. Nothing checks that these are all the rows, so `older` reads them again."""
    now = int(time.time())
    with connect(endpoints) as client:
        return _NewestRows(client, listing).observations(now - RECENT_DAYS * ONE_DAY, now)


def older(listing: Listing, endpoints: Endpoints, after: int, before: int) -> Iterator[Batch]:
    """Every row between the two times, in batches that go back in time."""
    start = max(to_time(listing.created or LAUNCH) // SECOND, after // SECOND + 1)
    ends = range((before - 1) // SECOND, start - 1, -WINDOW)
    with connect(endpoints) as client:
        pool = PoolApi(client, listing)
        for done, last in enumerate(ends, 1):
            yield Batch(pool.observations(max(last - WINDOW + 1, start), last), done / len(ends))
