"""Covariates: how they are named and stored, and their values as known at another series' times."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from app.errors import Invalid
from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import usual_spacing
from app.remedies import Remedy
from app.times import DAY

CovariateFit = Literal["plain", "fast", "linear", "linear_fast", "log"]
"""Boosting's usual trees or faster ones, alone or after a regression of growth or its logarithm."""
MAX_COVARIATES = 20
COLUMN_SCOPE = "column"
"""`column:eth` means a column, as `coin:eth` and `pool:eth` mean series."""
SHORTEST_LIFE = 3 * DAY  # So that a market's Friday close lasts the weekend.
_STORED = re.compile(r"covariate\((.+)\)", re.DOTALL)
_IN_DOWNLOADS = ("timestamp", "virtual_price", "close", "simulated", "denomination")


def covariate_column(covariate: str) -> str:
    """Wrapped, so that no name can pass for one of our own columns, such as `dai_balance`."""
    return f"covariate({covariate})"


def covariate_in(column: str) -> str | None:
    """The inverse of `covariate_column`. None for one of our own columns."""
    return found[1] if (found := _STORED.fullmatch(column)) else None


def covariates_among(columns: Iterable[str]) -> list[str]:
    return [name for name in map(covariate_in, columns) if name]


def check_count(count: int) -> None:
    if count > MAX_COVARIATES:
        raise Invalid(
            f"A series has at most {MAX_COVARIATES} covariates, and that makes {count}. "
            "Name fewer, or replace the history to drop the stored ones.",
            Remedy(action="replace"),
        )


def shown_names(columns: Iterable[str]) -> dict[str, str]:
    """Each stored column as users see it: a covariate has its own name, unless that is taken."""
    plain = {column: covariate_in(column) or column for column in columns}
    taken = {"time", "value", *_IN_DOWNLOADS, *plain}
    return {column: column if name.casefold() in taken else name for column, name in plain.items()}


def find_column(covariate: str, columns: Iterable[str]) -> str | None:
    """The stored column that a name means: a covariate before one of ours, and in any case."""
    exact = {column: column for column in columns}
    folded = {column.casefold(): column for column in exact}
    spellings = (covariate_column(covariate), covariate)
    found = (exact.get(each) or folded.get(each.casefold()) for each in spellings)
    return next(filter(None, found), None)


class Readings(NamedTuple):
    """A covariate on its own clock."""

    times: Ints
    values: Floats
    candles: bool = False
    """Whether each time is a candle's opening, so that its value is known only a step later."""

    @classmethod
    def of(cls, frame: pd.DataFrame, column: str, candles: bool = False) -> Self:
        filled = frame[frame[column].notna()]
        return cls(filled["time"].to_numpy(), filled[column].to_numpy(), candles)

    def known_at(self, origins: Ints, from_candles: bool = False) -> Floats:
        """The newest value known at each origin; NaN if there is none, or it has expired.

        If the origins are `from_candles` too, each stands for the moment that its candle closed.
        """
        if not (len(self.times) and len(origins)):
            return np.full(len(origins), np.nan)
        steps = usual_spacing(self.times, self.times)
        published = np.maximum.accumulate(self.times + steps * self.candles)
        now = origins + (usual_spacing(origins, origins) if from_candles else 0)
        stamped = np.searchsorted(self.times, origins, side="right")
        rows = np.minimum(stamped, np.searchsorted(published, now, side="right")) - 1
        fresh = origins - published[rows] <= np.maximum(2 * steps[rows], SHORTEST_LIFE)
        return np.where((rows >= 0) & fresh, self.values[rows], np.nan)
