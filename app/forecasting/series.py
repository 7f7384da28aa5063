"""A series of irregular observations, and the look-backs that treat time as time, not rows.

Observations travel between layers as a DataFrame: `time` (int64 microseconds since 1970, UTC,
strictly rising), `value` (float64, positive), then any of `EXTRAS` and up to `MAX_BALANCES`
columns named `<token>_balance`, all float64 with NaN for a blank.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Table = NDArray[Any]
"""A structured array: named columns at a fraction of a DataFrame's overhead."""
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


def apy_pct(growth: Floats | float, span: int) -> Floats:
    """The yearly yield if this log growth repeated every `span`; capped, so that it is finite."""
    return 100 * np.expm1(np.minimum(growth * (YEAR / span), 20))


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    kind: Kind
    times: Ints
    values: Floats
    extras: Mapping[str, Floats] = field(default_factory=dict)
    known_spacing: int | None = None
    """Set on the tail of a longer series, so that both have the same features."""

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
        if self.known_spacing:
            return self.known_spacing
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

    def past_growth(self, origins: Ints, span: int, count: int) -> Floats:
        """Growth over each of the `count` spans before each origin, oldest first."""
        edges = origins[:, None] - span * np.arange(count, -1, -1)
        return np.diff(self.log_at(edges), axis=1)

    def outcomes(self, origins: Ints, horizon: int) -> tuple[Floats, Ints]:
        """Log growth over the horizon after each origin, and when it became known.

        It is NaN past the last observation, and inside a gap too long to interpolate across.
        """
        targets = origins + horizon
        after = np.minimum(np.searchsorted(self.times, targets), len(self.times) - 1)
        known_at = self.times[after]
        bridged = known_at - self.times[after - 1] <= max(horizon, 2 * self.spacing)
        known = (known_at == targets) | ((known_at > targets) & bridged)
        return np.where(known, self.growth(targets, horizon), np.nan), known_at

    def last_known(self, column: Floats, times: Ints) -> Floats:
        """The newest non-blank entry of `column` at or before each of `times`, else NaN."""
        known = ~np.isnan(column)
        position = np.searchsorted(self.times[known], times, side="right")
        return np.concatenate([[np.nan], column[known]])[position]
