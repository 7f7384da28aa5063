"""What all the schemas share."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
)

from app.times import to_datetime


def from_iso(text: str | None, time_of_day: time = time.min) -> datetime | None:
    """Only ISO: read as Unix seconds, `start=2024` would take in every row."""
    if text is None:
        return None
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time_of_day, UTC)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    raise ValueError("write it as 2024-05-01 or 2024-05-01T12:00:00Z, with any + as %2B")


def or_else(advice: str) -> WrapValidator:
    """Says what is allowed, where pydantic would quote a pattern or each member of a union."""

    def validate(value: object, handler: Callable[[object], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(advice) from None

    return WrapValidator(validate)


Time = Annotated[datetime, BeforeValidator(lambda t: to_datetime(t) if type(t) is int else t)]
"""Also takes our own microseconds."""
Id = Annotated[int, Field(ge=1, le=2**31 - 1)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$"),
    or_else("use 1 to 200 printable characters"),
]
Names = Annotated[str, Field(max_length=4_000, description="Names, with commas.")]
Denomination = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9]{1,12}$", examples=["USD"]),
    or_else("use 1 to 12 letters and digits, as in USD"),
    AfterValidator(str.upper),
]
HorizonHours = Annotated[int, Field(ge=1, le=720)]
Level = Annotated[float, Field(ge=0.5, le=0.99, description="The interval's coverage.")]
Format = Literal["json", "csv"]


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    @classmethod
    def of(cls, row: object, **fields: object) -> Self:
        """Any field that is not given is the row's attribute of that name."""
        others = {name: getattr(row, name) for name in cls.model_fields.keys() - fields}
        return cls(**fields, **others)


class Request(Schema):
    """A misspelt field is refused: ignoring it would run something other than what was meant."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
