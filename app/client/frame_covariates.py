"""The covariates that a Python caller names, or passes as series from outside the frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from app.errors import Invalid
from app.forecasting.data.covariates import COLUMN_SCOPE, Readings, covariate_column
from app.sources.files import ParsedFile, ReadOptions, column_names, read_frame

Outside = pd.Series | pd.DataFrame
Covariates = str | pd.Series | Sequence[str | pd.Series] | Mapping[str, Outside] | None
"""Names of columns or series in the frame, and outside series: named ones, or by name."""


@dataclass
class CovariateChoice:
    named: list[str] = field(default_factory=list)
    outside: dict[str, Outside] = field(default_factory=dict)

    @classmethod
    def of(cls, covariates: Covariates) -> Self:
        if covariates is None:
            return cls()
        if isinstance(covariates, Mapping):
            return cls(outside={str(name): each for name, each in covariates.items()})
        if isinstance(covariates, str):
            return cls([each.strip() for each in covariates.split(",") if each.strip()])
        choice = cls()
        for each in [covariates] if isinstance(covariates, Outside) else covariates:
            if not isinstance(each, Outside):
                choice.named.append(str(each))
            elif isinstance(each, pd.Series) and each.name is not None:
                choice.outside[str(each.name)] = each
            else:
                raise Invalid('Name each outside series, as in covariates={"eth": prices}.')
        return choice

    @property
    def request(self) -> list[str]:
        """As `POST /benchmarks` takes them. An outside series has become a column by then."""
        return [*self.named, *(f"{COLUMN_SCOPE}:{name}" for name in self.outside)]

    def join(self, parsed: ParsedFile, zone: str | None) -> None:
        """Give each series' frame a column for each outside series, as it was known at each row."""
        for name, data in self.outside.items():
            try:
                readings = _read(data, ReadOptions(timezone=zone))
            except Invalid as problem:
                raise problem.about(f"The covariate {name!r}") from None
            for frame in parsed.frames.values():
                known = readings.known_at(frame["time"].to_numpy(), parsed.how.candles)
                frame[covariate_column(name)] = known


def _read(data: Outside, options: ReadOptions) -> Readings:
    """A frame is read as a file of prices. A Series may hold any numbers, negative ones too.

    One that is named as a close was taken from candles, as `ohlc["Close"]` is.
    """
    column = "value"
    is_close = isinstance(data, pd.Series) and "close" in str(data.name).lower()
    if isinstance(data, pd.Series) and not pd.api.types.is_numeric_dtype(data.index):
        # The reader wants a price beside a covariate.
        column = covariate_column("numbers")
        data = data.rename_axis("time").to_frame(column).assign(close=1.0)
    elif not isinstance(data, pd.DataFrame):
        raise Invalid("Pass a Series with times as its index, or a DataFrame of times and prices.")
    is_pool = any(column_names.matches(str(each), column_names.VIRTUAL_PRICE) for each in data)
    parsed = read_frame(data, "pool" if is_pool else "coin", options)
    frame, *others = parsed.frames.values()
    if others or column not in frame:
        raise Invalid("It must hold the numbers of exactly one series. Pass each on its own.")
    return Readings.of(frame, column, parsed.how.candles or is_close)
