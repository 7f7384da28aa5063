"""A series of irregular observations, and the look-backs that treat time as time, not rows.

Observations travel between layers as a DataFrame: `time` (int64 microseconds since 1970, UTC,
strictly rising), `value` (float64, positive), then any of `EXTRAS` and up to `MAX_BALANCES`
columns named `<token>_balance`, all float64 with NaN for a blank.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Kind = Literal["pool", "coin"]

SECOND = 1_000_000
HOUR = 3_600 * SECOND
DAY = 24 * HOUR
YEAR = 365 * DAY
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

EXTRAS = ("volume", "apy", "supply", "tvl")
BALANCE_SUFFIX = "_balance"
MAX_BALANCES = 8


def to_datetime(time: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(time))


def to_time(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def iso(time: int) -> str:
    return to_datetime(time).isoformat().replace("+00:00", "Z")


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    kind: Kind
    times: Ints
    values: Floats
    extras: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def from_frame(cls, name: str, kind: Kind, frame: pd.DataFrame) -> Self:
        columns = {str(column): frame[column].to_numpy() for column in frame}
        return cls(name, kind, columns.pop("time"), columns.pop("value"), columns)

    @cached_property
    def logs(self) -> Floats:
        return np.log(self.values)

    @cached_property
    def spacing(self) -> int:
        """The usual time between observations."""
        return int(np.median(np.diff(self.times))) if len(self.times) > 1 else DAY

    @cached_property
    def balances(self) -> Floats:
        """One column per token."""
        columns = [each for name, each in self.extras.items() if name.endswith(BALANCE_SUFFIX)]
        return np.column_stack(columns) if columns else np.empty((len(self.times), 0))

    @cached_property
    def _clock(self) -> Floats:
        return self.times.astype(np.float64)  # Exact: microseconds fit in 53 bits until 2255.

    def log_at(self, times: Ints) -> Floats:
        """The interpolated log price; NaN before the first observation.

        An origin is an observation, so any earlier instant interpolates between known rows.
        """
        return np.interp(times, self._clock, self.logs, left=np.nan)

    def growth(self, ends: Ints, span: int) -> Floats:
        """Log growth over the `span` before each of `ends`."""
        return self.log_at(ends) - self.log_at(ends - span)

    def last_known(self, column: Floats, times: Ints) -> Floats:
        """The newest non-blank entry of `column` at or before each of `times`, else NaN."""
        known = ~np.isnan(column)
        position = np.searchsorted(self.times[known], times, side="right")
        return np.concatenate([[np.nan], column[known]])[position]
