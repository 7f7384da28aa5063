"""A pool's history from the Curve Prices API."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Generic, TypeVar

import pandas as pd
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from app.errors import SourceFailed
from app.forecasting.data.series import MAX_BALANCES, POOL_PARAMETERS, PRICE_SUFFIX
from app.sources.catalogue import Address, Listing, Token
from app.sources.live import pool_list
from app.sources.live.http.client import HttpClient, HttpNotFound
from app.sources.live.observations import Figure, Row, blank_if_invalid, coin_columns, observations
from app.sources.live.types import Batch, Endpoints
from app.times import DAY, SECOND, to_time

NAME = "The Curve Prices API"
LAUNCH = datetime(2020, 1, 1, tzinfo=UTC)  # No Curve pool is older.

# The API counts in seconds, and so does this module.
ONE_DAY = DAY // SECOND
WINDOW = 170 * ONE_DAY  # A request for TVL may span six months at most.
STALE_PRICE = 3 * ONE_DAY  # With the window, still under six months.
FEE_SCALE = 1e10
METADATA = "/v1/pools/{chain}/{address}/metadata"

UtcDatetime = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]


class HistoryRow(BaseModel):
    """One row of a history endpoint. The class variables say how to request it."""

    model_config = ConfigDict(allow_inf_nan=False)

    path: ClassVar[str]
    query: ClassVar[dict[str, str]] = {"unit": "day", "interval": "day"}  # Clients differ.
    period: ClassVar[int] = ONE_DAY

    timestamp: UtcDatetime

    @property
    def start(self) -> int:
        """The first second of the period that this row covers."""
        return int(self.timestamp.timestamp()) // self.period * self.period


class Snapshot(HistoryRow):
    path = "/v1/snapshots/{chain}/{address}"
    query: ClassVar[dict[str, str]] = {"unit": "none"}
    period = 1

    virtual_price: Annotated[float, Field(ge=0)] | None = None
    base_daily_apr: float | None = None
    """Despite its name, a compounded yield, as a fraction."""
    a: Figure = None
    fee: Figure = None
    admin_fee: Figure = None
    offpeg_fee_multiplier: Figure = None

    @field_validator("virtual_price")
    @classmethod
    def _unscaled(cls, price: float | None) -> float | None:
        if price and price < 1_000:
            raise ValueError("expected a price scaled by 1e18")
        return price and price / 1e18

    @property
    def parameters(self) -> Row:
        fees = (self.fee, self.admin_fee, self.offpeg_fee_multiplier)
        figures = (self.a, *(each and each / FEE_SCALE for each in fees))
        return dict(zip(POOL_PARAMETERS, figures, strict=True))


class Volume(HistoryRow):
    path = "/v1/volume/usd/{chain}/{address}"
    query: ClassVar[dict[str, str]] = {"interval": "day"}

    volume: float | None


class Holdings(HistoryRow):
    path = "/v1/snapshots/{chain}/{address}/tvl"

    tvl_usd: float | None = None
    balances: list[float | None] | None
    token_prices: Annotated[list[Figure] | None, blank_if_invalid] = None

    def fresh_prices(self, earlier: "Holdings | None") -> list[float | None]:
        """The API repeats a price that it has ceased to update. A round one may just be a peg."""
        before = dict(enumerate(earlier.token_prices or [])) if earlier else {}
        return [
            price if price and (price != before.get(index) or price == round(price, 4)) else None
            for index, price in enumerate(self.token_prices or [])
        ]


R = TypeVar("R", bound=HistoryRow)


class _Page(BaseModel, Generic[R]):
    data: list[R]


class _Coin(Token):
    pool_index: int
    address: Annotated[Address | None, blank_if_invalid] = None


class Metadata(BaseModel):
    coins: Annotated[list[_Coin], Field(min_length=1)]
    lp_token_address: Address | None = None
    pool_type: str | None = None
    metapool: bool | None = None
    deployment_date: UtcDatetime | None = None
    asset_types: Annotated[tuple[int, ...] | None, blank_if_invalid] = None

    @property
    def own_coins(self) -> list[_Coin]:
        """The pool's own coins: a metapool has two, and may list its base pool's after them."""
        by_index = {coin.pool_index: coin for coin in reversed(self.coins)}
        coins = [by_index[index] for index in sorted(by_index)]
        return coins[: 2 if self.metapool else MAX_BALANCES]

    @property
    def tokens(self) -> tuple[Token, ...]:
        return tuple(Token(symbol=coin.symbol, decimals=coin.decimals) for coin in self.own_coins)


class PoolApi:
    """The API's endpoints for one pool."""

    def __init__(self, client: HttpClient, listing: Listing) -> None:
        self._client = client
        self._listing = listing
        self._metadata: Metadata | None = None

    def metadata(self) -> Metadata:
        if self._metadata is None:
            path = METADATA.format(chain=self._listing.chain, address=self._listing.address)
            self._metadata = self._client.get(path, Metadata)
        return self._metadata

    def page(self, row_type: type[R], start: int, end: int) -> list[R]:
        """One reply's rows from `start` to `end` inclusive, oldest first."""
        if start > end:
            return []
        path = row_type.path.format(chain=self._listing.chain, address=self._listing.address)
        # A second wider on each side, since the bounds may be exclusive.
        query: dict[str, str | int] = {**row_type.query, "start": start - 1, "end": end + 1}
        try:
            page = self._client.get(path, _Page[row_type], query)  # type: ignore[valid-type]
        except HttpNotFound:
            self.metadata()  # Fails if the pool is what is missing. Otherwise the window is empty.
            return []
        rows: list[R] = sorted(page.data, key=lambda row: row.timestamp)
        return list({row.start: row for row in rows if start <= row.start <= end}.values())

    def history(self, row_type: type[R], start: int, end: int) -> list[R]:
        """Every row. Replies are silently truncated, so page in both directions until empty."""
        rows = self.page(row_type, start, end)
        while rows and (older := self.page(row_type, start, rows[0].start - 1)):
            rows = older + rows
        while rows and (newer := self.page(row_type, rows[-1].start + row_type.period, end)):
            rows = rows + newer
        return rows

    def observations(self, start: int, end: int) -> pd.DataFrame:
        balances = coin_columns(self._listing.coins)
        prices = coin_columns(self._listing.coins, PRICE_SUFFIX)
        snapshots = self.history(Snapshot, start, end)
        daily = self._daily(snapshots, balances, prices) if snapshots else {}
        rows = (
            {
                "time": each.start * SECOND,
                "value": each.virtual_price,
                "apy": each.base_daily_apr,
                **each.parameters,
                **daily.get(_day_before(each), {}),
            }
            for each in snapshots
        )
        return observations(rows, ["volume", "apy", "tvl", *balances, *prices, *POOL_PARAMETERS])

    def _daily(
        self, snapshots: list[Snapshot], balances: list[str], prices: list[str]
    ) -> dict[int, Row]:
        first, last = _day_before(snapshots[0]), _day_before(snapshots[-1]) + ONE_DAY - 1
        daily = {day.start: {"volume": day.volume} for day in self.history(Volume, first, last)}
        holdings = {day.start: day for day in self.history(Holdings, first - STALE_PRICE, last)}
        for start, day in holdings.items():
            row = daily.setdefault(start, {})
            row.update(zip(balances, day.balances or [], strict=False), tvl=day.tvl_usd)
            fresh = day.fresh_prices(holdings.get(start - STALE_PRICE))
            row.update(zip(prices, fresh, strict=False))
        return dict(daily)


def _day_before(snapshot: Snapshot) -> int:
    """The latest complete day. The snapshot's own day would leak future volume and TVL."""
    return (snapshot.start // ONE_DAY - 1) * ONE_DAY


def connect(endpoints: Endpoints) -> HttpClient:
    return HttpClient(NAME, endpoints.curve_url, endpoints)


def describe(listing: Listing, endpoints: Endpoints) -> Listing:
    if listing.coins:
        return listing
    with connect(endpoints) as client:
        metadata = PoolApi(client, listing).metadata()
    details = {
        "coins": metadata.tokens,
        "lp_token": metadata.lp_token_address,
        "crypto_pool": "crypto" in (metadata.pool_type or ""),
        "created": metadata.deployment_date,
        "asset_types": metadata.asset_types or (),
    }
    with suppress(SourceFailed):  # Only a label: the history does not depend on it.
        entry = pool_list.look_up(listing.chain, listing.address, endpoints)
        details["denomination"] = None if details["crypto_pool"] else entry.denomination
    return listing.model_copy(update=details)


def fetch(listing: Listing, endpoints: Endpoints, after: int | None) -> Iterator[Batch]:
    start = max(to_time(listing.created or LAUNCH) // SECOND, (after or 0) // SECOND + 1)
    now = int(time.time())
    windows = range(start, now + 1, WINDOW)
    with connect(endpoints) as client:
        pool = PoolApi(client, listing)
        for done, first in enumerate(windows, 1):
            yield Batch(pool.observations(first, min(first + WINDOW - 1, now)), done / len(windows))
