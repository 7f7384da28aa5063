"""What a caller may say about an upload, and what was stored."""

from pydantic import Field

from app.schemas.base import Denomination, Name, Schema, Time
from app.sources.files import HowRead, ReadOptions


class UploadOptions(ReadOptions):
    simulated: bool = Field(default=False, description="Mark the series as made up, for life.")
    overwrite: bool = Field(default=False, description="Replace stored values that differ.")
    denomination: Denomination | None = Field(
        default=None, description="USD, ETH, BTC or the like."
    )


class TableOptions(UploadOptions):
    name: Name | None = Field(default=None, description="The name, if the file has one series.")


class Stored(Schema):
    name: str = Field(examples=["steth"])
    simulated: bool
    added: int = Field(examples=[536])
    updated: int
    """Stored rows that were overwritten, or had blanks filled."""
    unchanged: int
    skipped: int
    """A new pool's first readings that were 0 or blank."""
    observations: int = Field(examples=[536])
    first: Time
    last: Time


class Upload(Stored):
    read: HowRead


class TableUpload(Schema):
    items: list[Stored]
    added: int
    unchanged: int
    skipped: int
    simulated: bool
    read: HowRead
