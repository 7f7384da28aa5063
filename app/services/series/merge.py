"""New observations against stored ones: what is added, what is the same, and what conflicts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from app.errors import Conflict, Invalid, TooLarge
from app.forecasting.data.covariates import check_count, covariates_among, shown_names
from app.forecasting.data.series import BALANCE_SUFFIX, MAX_BALANCES
from app.remedies import Remedy
from app.times import iso

MAX_OBSERVATIONS = 10_000_000
SAME = 1e-14  # A spreadsheet keeps 15 digits.


@dataclass(frozen=True, eq=False)
class Merged:
    frame: pd.DataFrame
    added: int
    updated: int
    first_change: int | None
    """The position in `frame` of the first row that is new or different."""
    removed: int = 0

    @classmethod
    def first(cls, frame: pd.DataFrame) -> Self:
        """The rows of a series that had none."""
        return cls(frame, len(frame), 0, 0)


def merge(stored: pd.DataFrame, new: pd.DataFrame, overwrite: bool) -> Merged:
    """A blank in `new` never erases a stored figure."""
    if new.empty:
        return Merged(stored, 0, 0, None)
    if stored.empty:
        return Merged.first(new)
    columns = list(dict.fromkeys([*stored.columns, *new.columns]))
    if sum(name.endswith(BALANCE_SUFFIX) for name in columns) > MAX_BALANCES:
        raise Invalid(f"A pool has at most {MAX_BALANCES} balances. Use the stored column names.")
    check_count(len(covariates_among(columns)))
    both = np.sort(np.concatenate([stored["time"], new["time"]]), kind="stable")
    times = both[np.append(True, np.diff(both) > 0)]
    if len(times) > MAX_OBSERVATIONS:
        raise TooLarge(f"A series holds at most {MAX_OBSERVATIONS:,} observations. Thin the file.")

    old_rows, new_rows = (np.searchsorted(times, each["time"]) for each in (stored, new))
    merged, changed = {"time": times}, np.zeros(len(times), dtype=bool)
    for name in columns[1:]:
        column = merged[name] = np.full(len(times), np.nan)
        if name in stored:
            column[old_rows] = stored[name]
        if name not in new:
            continue
        held, given = column[new_rows], new[name].to_numpy()
        differs = ~np.isnan(given) & ~np.isclose(given, held, rtol=SAME, atol=0)
        if not overwrite and len(clashes := np.flatnonzero(differs & ~np.isnan(held))):
            at, shown = clashes[0], shown_names(columns)[name]
            raise Conflict(
                f"At {iso(times[new_rows[at]])} the stored {shown} is {held[at]}, but the file has "
                f"{given[at]}. Nothing was stored.",
                Remedy(action="overwrite"),
            )
        column[new_rows[differs]] = given[differs]
        changed[new_rows[differs]] = True
    added = len(times) - len(stored)
    first = int(changed.argmax()) if changed.any() else None
    return Merged(pd.DataFrame(merged, copy=False), added, int(changed.sum()) - added, first)


def swap(stored: pd.DataFrame, new: pd.DataFrame) -> Merged:
    """`new` in place of all of `stored`."""
    _, old_rows, new_rows = np.intersect1d(
        stored["time"], new["time"], assume_unique=True, return_indices=True
    )
    columns = stored.columns.union(new.columns)
    held = stored.iloc[old_rows].reindex(columns=columns)
    given = new.iloc[new_rows].reindex(columns=columns)
    updated = int((~np.isclose(given, held, rtol=SAME, atol=0, equal_nan=True)).any(axis=1).sum())
    added, removed = len(new) - len(new_rows), len(stored) - len(old_rows)
    return Merged(new, added, updated, 0 if added or updated or removed else None, removed)


def without_range(stored: pd.DataFrame, start: int, end: int) -> Merged:
    """Without the rows from `start` to `end` inclusive, and any column that only they filled."""
    gone = stored["time"].between(start, end).to_numpy()
    if not gone.any():
        return Merged(stored, 0, 0, None)
    frame = without_blank_columns(stored[~gone].reset_index(drop=True))
    emptied = len(frame.columns) < len(stored.columns)
    return Merged(frame, 0, 0, 0 if emptied else int(gone.argmax()), int(gone.sum()))


def without_blank_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The time and the value stay, even if blank."""
    return frame.drop(columns=[name for name in frame.columns[2:] if frame[name].isna().all()])
