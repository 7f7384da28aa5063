"""A coin's closed daily candles from Binance, each stamped at its opening time."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.sources.catalogue import Listing
from app.sources.live.http.client import HttpClient
from app.sources.live.observations import observations
from app.sources.live.types import Batch, Endpoints
from app.times import SECOND

NAME = "Binance"
MILLISECOND = SECOND // 1_000
LIMIT = 1_000

_POSITIONS = {0: "opened", 4: "close", 6: "closed", 7: "quote_volume"}
_Milliseconds = Annotated[int, Field(gt=10**12, lt=10**13)]


class Candle(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    opened: _Milliseconds
    closed: _Milliseconds
    close: Annotated[float, Field(ge=0)]
    quote_volume: float

    @model_validator(mode="before")
    @classmethod
    def _by_position(cls, row: Any) -> Any:
        if not isinstance(row, list):
            return row
        return {_POSITIONS[at]: item for at, item in enumerate(row) if at in _POSITIONS}


class _ServerTime(BaseModel):
    now: _Milliseconds = Field(alias="serverTime")


def connect(endpoints: Endpoints) -> HttpClient:
    return HttpClient(NAME, endpoints.binance_url, endpoints)


def server_time(client: HttpClient) -> int:
    return client.get("/api/v3/time", _ServerTime).now


def candles(client: HttpClient, symbol: str | None, start: int) -> list[Candle]:
    """One reply's candles, from the first that opens at or after `start` milliseconds."""
    query: dict[str, str | int] = {"symbol": str(symbol), "interval": "1d", "limit": LIMIT}
    page = client.get("/api/v3/klines", list[Candle], {**query, "startTime": start})
    unique = {each.opened: each for each in page if each.opened >= start}
    return [unique[opened] for opened in sorted(unique)]


def fetch(listing: Listing, endpoints: Endpoints, after: int | None) -> Iterator[Batch]:
    start = 0 if after is None else after // MILLISECOND + 1
    first = None
    with connect(endpoints) as client:
        # The API does not flag the open candle, so compare with Binance's clock, read first.
        now = server_time(client)
        while page := [c for c in candles(client, listing.symbol, start) if c.closed < now]:
            first = first or page[0].opened
            start = page[-1].opened + 1
            rows = (
                {"time": c.opened * MILLISECOND, "value": c.close, "volume": c.quote_volume}
                for c in page
            )
            yield Batch(observations(rows, ["volume"]), (start - first) / (now - first))
    yield Batch(observations([], ["volume"]), 1.0)
