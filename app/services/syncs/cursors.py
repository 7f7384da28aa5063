"""What each source has given a series, so that a sync skips nothing and undoes no correction."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from app.forecasting.arrays import Ints, Mask
from app.forecasting.data.series import priced_rows
from app.services.series.merge import SAME
from app.services.series.same_series_check import disagreement
from app.store.tables import SeriesRow
from app.times import DAY, HOUR

READ_AGAIN = 7 * DAY
SHORTEST_GAP = 36 * HOUR  # Longer than any source's usual spacing.


class Cursor(BaseModel):
    """How far one source has been read."""

    until: int | None = None
    """Its history has been read from the start up to this row, apart from `unread`."""
    unread: tuple[int, int] | None = None
    """The times, ends excluded, that were passed over to get the recent rows first."""
    newest: int | None = None
    """Stored rows up to here may be its own. Usually the same as `until`."""
    recent: dict[int, dict[str, float]] = {}
    """By time, its last rows as it gave them. A stored figure that differs is a user's."""
    excluded: list[tuple[int, int]] = []
    """Ranges that a user deleted or replaced."""
    last_gap: int = 0
    """Where the gap starts that was asked for last."""
    days_done: tuple[int, int] = (0, 0)
    """For quotes: the days since 1970, end excluded, whose rewards are not asked for again."""

    @property
    def resume_after(self) -> int | None:
        return None if self.until is None else self.until - READ_AGAIN

    def changes(self, stored: pd.DataFrame, fetched: pd.DataFrame) -> pd.DataFrame:
        """The fetched rows, with every figure that a user has supplied left as it is."""
        given = fetched[~self._excludes(fetched["time"].to_numpy())].set_index("time")
        held = stored[stored["time"].isin(given.index)].set_index("time").reindex_like(given)
        earlier = pd.DataFrame.from_dict(self.recent, orient="index").reindex_like(given)
        revisable = held.isna() | np.isclose(held, earlier.astype(float), rtol=SAME, atol=0)
        return given.where(revisable, held).reset_index()

    def advance(self, fetched: pd.DataFrame) -> None:
        if fetched.empty:
            return
        self.until = max(int(fetched["time"].iloc[-1]), self.until or 0)
        self.newest = max(self.until, self.newest or 0)
        since = self.until - READ_AGAIN
        self.recent = {time: row for time, row in self.recent.items() if time > since}
        for row in fetched[fetched["time"] > since].to_dict("records"):
            known = self.recent.setdefault(row.pop("time"), {})
            known |= {str(name): figure for name, figure in row.items() if pd.notna(figure)}

    def next_gap(self, times: Ints, before: int) -> tuple[int, int] | None:
        """The gaps in the stored times take turns, since a service may fill one months later."""
        rows = np.flatnonzero((np.diff(times) > SHORTEST_GAP) & (times[:-1] < before))
        rows = rows[~self._excludes((times[rows] + times[rows + 1]) // 2)]
        if not len(rows):
            return None
        row = rows[(times[rows] > self.last_gap).argmax()]
        return int(times[row]), int(times[row + 1])

    def _excludes(self, times: Ints) -> Mask:
        excluded = np.zeros(len(times), dtype=bool)
        for start, end in self.excluded:
            excluded |= (start <= times) & (times <= end)
        return excluded


def load(record: SeriesRow) -> dict[str, Cursor]:
    """By source. It is empty until a source's rows are among the stored ones."""
    found = record.sync.cursors if record.sync else None
    return {source: Cursor.model_validate(each) for source, each in (found or {}).items()}


def is_unchecked(sources: dict[str, Cursor]) -> bool:
    """Whether no source has yet been read beside the stored rows, as after an upgrade."""
    return all(each.until is None for each in sources.values())


def store(record: SeriesRow, sources: dict[str, Cursor]) -> None:
    if sync := record.sync:
        sync.cursors = {key: each.model_dump(mode="json") for key, each in sources.items()}
        sync.backlog = sources.get(sync.wanted["source"], Cursor()).unread is not None


def note_unread(record: SeriesRow, source: str, unread: tuple[int, int] | None) -> None:
    sources = load(record)
    sources[source].unread = unread
    store(record, sources)


def note_removal(record: SeriesRow, start: int, end: int) -> None:
    """What a source gave in that range stays out. What it has yet to give is still wanted."""
    sources = load(record)
    for each in sources.values():
        if each.newest is not None and start <= each.newest:
            each.excluded.append((start, min(end, each.newest)))
    store(record, sources)


def note_replacement(record: SeriesRow, stored: pd.DataFrame, new: pd.DataFrame) -> None:
    """If `new` corrects the same history, its sources carry on outside its period."""
    period = priced_rows(new) if new["value"].notna().any() else new  # A quote may be later.
    first, last = period["time"].iloc[[0, -1]].tolist()
    sources, overlaps = load(record), stored["time"].between(first, last).any()
    if not (sources and overlaps) or disagreement(stored, new, record.target):
        return forget_source(record)
    for source, each in sources.items():
        sources[source] = Cursor(newest=last, excluded=[*each.excluded, (first, last)])
    return _restart(record, sources)


def forget_source(record: SeriesRow) -> None:
    """No stored row is from a source any more, so the next sync is a first one."""
    record.listing = None
    _restart(record, {})


def _restart(record: SeriesRow, sources: dict[str, Cursor]) -> None:
    store(record, sources)
    if sync := record.active_sync:
        sync.status = "cancelled"
