"""The caller's options for reading a file, and the report of how it was read."""

from functools import cache
from typing import Literal
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, field_validator

Format = Literal["csv", "json", "parquet", "excel", "frame"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
RateUnit = Literal["percent", "fraction"]
zone_names = cache(available_timezones)  # Each uncached call scans the disk.


class ReadOptions(BaseModel):
    """Each field overrides one thing that the reader otherwise works out from the file."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    time_column: str | None = None
    """The column of times: its name, or its position from 1."""
    value_column: str | None = None
    """The column of virtual prices or closes, by name or position. Skips plausibility checks."""
    series_column: str | None = None
    """In a long table, the column that names each row's series."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2024: `dmy` or `mdy`."""
    decimal: DecimalMark | None = None
    """The decimal mark. The other one may group thousands."""
    scale: float | None = Field(default=None, ge=1e-36, le=1e36)
    """What to divide values by: 1e18 for on-chain integers, 1 to keep them."""
    rates: RateUnit | None = None
    """The unit of APYs and APRs whose header and cells give none: 4.2 or 0.042 for 4.2%."""
    sheet: str | None = None
    """The Excel sheet: its name, or its position from 1."""
    timezone: str | None = None
    """The zone of times that give none, such as `Europe/Berlin`."""
    covariates: list[str] = []
    """Further numeric columns to keep under their own names, with commas: `gas,eth_price`."""
    optional_covariates: list[str] = []
    """The same, for columns that the file may lack."""
    candles: bool | None = None
    """Whether each time is a candle's opening, so that its price is known only a step later."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in zone_names():
            raise ValueError("give an IANA name, such as Europe/Berlin or America/New_York")
        return name


class ReadReport(BaseModel):
    """How a file was understood."""

    format: Format
    time_column: str
    value_column: str | None = Field(description="Null for a yield history with no prices.")
    series_column: str | None = None
    extra_columns: dict[str, str] = Field(default={}, description="Each optional field's column.")
    covariates: list[str] = Field(default=[], description="The columns kept as covariates.")
    ignored_columns: list[str] = Field(default=[], description="Every column that was not used.")
    candles: bool = Field(default=False, description="Whether the times are candles' openings.")
    date_order: DateOrder | None = Field(default=None, description="Null for Unix times.")
    timezone: str = Field(default="UTC", description="The zone of times that gave none.")
    decimal: DecimalMark = "."
    scale: float = Field(default=1.0, description="What the values were divided by.")
    rates: RateUnit | None = Field(default=None, description="How quoted rates were written.")
    separator: str | None = None
    sheet: str | None = None
    notes: list[str] = Field(default=[], description="What else was converted or left out.")
