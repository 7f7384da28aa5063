"""What a caller may say about an upload or a deletion of rows, and what came of it."""

from datetime import datetime, time
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from app.schemas.base import Denomination, Name, Schema, Time, from_iso
from app.sources.files import ReadOptions, ReadReport


class UploadOptions(ReadOptions):
    simulated: bool = False
    """Mark the series as made up, for life."""
    overwrite: bool = False
    """Replace stored values that differ."""
    replace: bool = False
    """Swap the whole stored history. The track record is kept."""
    denomination: Denomination | None = None
    """USD, ETH, BTC or the like."""


class TableOptions(UploadOptions):
    name: Name | None = None
    """The name, if the file has one series."""


class StoredSeries(Schema):
    name: str = Field(examples=["steth"])
    simulated: bool
    added: int = Field(examples=[536])
    updated: int
    """Stored rows that were overwritten, or had blanks filled."""
    unchanged: int
    removed: int
    """Stored rows that went, with `replace`."""
    skipped: int
    """Rows with no reading, such as a new pool's first prices of 0."""
    observations: int = Field(examples=[536])
    first: Time
    last: Time


class Upload(StoredSeries):
    read: ReadReport


class TableUpload(Schema):
    items: list[StoredSeries]
    added: int
    unchanged: int
    skipped: int
    simulated: bool
    read: ReadReport


class Period(Schema):
    start: datetime | None = None
    """An ISO date or time, included."""
    end: datetime | None = None
    """Included. A date means all that day."""

    @field_validator("start", "end", mode="before")
    @classmethod
    def _from_iso(cls, text: str | None, field: ValidationInfo) -> datetime | None:
        return from_iso(text, time.max if field.field_name == "end" else time.min)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not (self.start or self.end):
            raise ValueError("give start, end or both, to say which rows to remove")
        if self.start and self.end and self.start > self.end:
            raise ValueError("start is later than end: swap them")
        return self


class Removal(Schema):
    name: str = Field(examples=["steth"])
    removed: int = Field(examples=[3])
    observations: int = Field(examples=[533])
    """How many are left."""
    first: Time | None
    last: Time | None
