"""New observations against stored ones: what is added, what is the same, and what conflicts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.errors import Conflict, Invalid, TooLarge
from app.forecasting.series import BALANCE_SUFFIX, MAX_BALANCES, YEAR, Kind, iso

MAX_OBSERVATIONS = 10_000_000
SAME = 1e-14  # A spreadsheet keeps 15 digits.
PLAUSIBLE_FACTOR = 5
PLAUSIBLE_YEARLY_LOG_GROWTH = {"pool": 0.3, "coin": 3.0}


@dataclass(frozen=True, eq=False)
class Merged:
    frame: pd.DataFrame
    added: int
    updated: int
    first_change: int | None
    """The position in `frame` of the first row that is new or different."""


def merge(stored: pd.DataFrame, new: pd.DataFrame, kind: Kind, overwrite: bool) -> Merged:
    """A blank in `new` never erases a stored figure."""
    if stored.empty:
        return Merged(new, len(new), 0, 0)
    _check_scale(stored, new, kind)
    columns = list(dict.fromkeys([*stored.columns, *new.columns]))
    if sum(name.endswith(BALANCE_SUFFIX) for name in columns) > MAX_BALANCES:
        raise Invalid(f"A pool has at most {MAX_BALANCES} balances. Use the stored column names.")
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
            at = clashes[0]
            raise Conflict(
                f"At {iso(times[new_rows[at]])} the stored {name} is {held[at]}, but the file has "
                f"{given[at]}. Nothing was stored. Add ?overwrite=true to replace what differs."
            )
        column[new_rows[differs]] = given[differs]
        changed[new_rows[differs]] = True
    added = len(times) - len(stored)
    first = int(changed.argmax()) if changed.any() else None
    return Merged(pd.DataFrame(merged, copy=False), added, int(changed.sum()) - added, first)


def _check_scale(stored: pd.DataFrame, new: pd.DataFrame, kind: Kind) -> None:
    """Compares the two where they are nearest in time."""
    old_times, new_times = stored["time"].to_numpy(), new["time"].to_numpy()
    nearest = np.searchsorted((old_times[1:] + old_times[:-1]) // 2, new_times)
    distance = np.abs(old_times[nearest] - new_times)
    closest = np.flatnonzero(distance == distance.min())
    held, given = stored["value"].to_numpy()[nearest[closest]], new["value"].to_numpy()[closest]
    allowed = np.log(PLAUSIBLE_FACTOR) + PLAUSIBLE_YEARLY_LOG_GROWTH[kind] * distance.min() / YEAR
    apart = np.abs(np.log(given) - np.log(held)) > allowed
    # One wild row among those that both have is a correction, which `overwrite` decides on.
    if apart.all() and (distance.min() > 0 or len(closest) > 1 or len(new) > 1):
        raise Conflict(
            f"The scale disagrees with the stored series: {given[0]:g} at "
            f"{iso(new_times[closest[0]])}, where {held[0]:g} is stored. Nothing was stored. "
            "Give ?scale= to divide the values, or use another name."
        )
