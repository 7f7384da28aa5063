"""A pool's history from the Curve Prices API."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Generic, TypeVar

import pandas as pd
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from app.errors import SourceFailed
from app.forecasting.data.series import MAX_BALANCES
from app.sources.catalogue import Address, Listing, Token
from app.sources.live import registry
from app.sources.live.rows import Row, balance_columns, observations
from app.sources.live.service import Missing, Service
from app.sources.live.types import Batch, Endpoints
from app.times import DAY, SECOND, to_time

NAME = "The Curve Prices API"
LAUNCH = datetime(2020, 1, 1, tzinfo=UTC)  # No Curve pool is older.

# The API counts in seconds, and so does this module.
ONE_DAY = DAY // SECOND
WINDOW = 170 * ONE_DAY  # A request for TVL may span six months at most.

Moment = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC))]


class Record(BaseModel):
    """One row of a history, and where to ask for it."""

    model_config = ConfigDict(allow_inf_nan=False)

    path: ClassVar[str]
    query: ClassVar[dict[str, str]] = {"unit": "day", "interval": "day"}  # Clients differ.
    period: ClassVar[int] = ONE_DAY

    timestamp: Moment

    @property
    def start(self) -> int:
        """The first second of the period that this row covers."""
        return int(self.timestamp.timestamp()) // self.period * self.period


class Snapshot(Record):
    path = "/v1/snapshots/{chain}/{address}"
    query: ClassVar[dict[str, str]] = {"unit": "none"}
    period = 1

    virtual_price: Annotated[float, Field(ge=0)] | None = None
    base_daily_apr: float | None = None
    """Despite its name, a compounded yield, as a fraction."""

    @field_validator("virtual_price")
    @classmethod
    def _unscaled(cls, price: float | None) -> float | None:
        if price and price < 1_000:
            raise ValueError("expected a price scaled by 1e18")
        return price and price / 1e18


class Volume(Record):
    path = "/v1/volume/usd/{chain}/{address}"
    query: ClassVar[dict[str, str]] = {"interval": "day"}

    volume: float | None


class Holdings(Record):
    path = "/v1/snapshots/{chain}/{address}/tvl"

    tvl_usd: float | None = None
    balances: list[float | None] | None


R = TypeVar("R", bound=Record)


class _Page(BaseModel, Generic[R]):
    data: list[R]


class _Coin(Token):
    pool_index: int


class Metadata(BaseModel):
    coins: Annotated[list[_Coin], Field(min_length=1)]
    lp_token_address: Address | None = None
    pool_type: str | None = None
    metapool: bool | None = None
    deployment_date: Moment | None = None

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The pool's own coins: a metapool has two, and may list its base pool's after them."""
        by_index = {coin.pool_index: coin for coin in reversed(self.coins)}
        coins = [by_index[index] for index in sorted(by_index)]
        own = coins[: 2 if self.metapool else MAX_BALANCES]
        return tuple(Token(symbol=coin.symbol, decimals=coin.decimals) for coin in own)


class Pool:
    """One pool, as the API serves it."""

    def __init__(self, service: Service, listing: Listing) -> None:
        self._service = service
        self._listing = listing
        self._metadata: Metadata | None = None

    def metadata(self) -> Metadata:
        if self._metadata is None:
            path = f"/v1/pools/{self._listing.chain}/{self._listing.address}/metadata"
            self._metadata = self._service.get(path, Metadata)
        return self._metadata

    def page(self, kind: type[R], first: int, last: int) -> list[R]:
        """One reply's rows from `first` to `last` inclusive, oldest first."""
        if first > last:
            return []
        path = kind.path.format(chain=self._listing.chain, address=self._listing.address)
        # A second wider on each side, since the bounds may be exclusive.
        query: dict[str, str | int] = {**kind.query, "start": first - 1, "end": last + 1}
        try:
            page = self._service.get(path, _Page[kind], query)  # type: ignore[valid-type]
        except Missing:
            self.metadata()  # Fails if the pool is what is missing. Otherwise the window is empty.
            return []
        rows: list[R] = sorted(page.data, key=lambda row: row.timestamp)
        return list({row.start: row for row in rows if first <= row.start <= last}.values())

    def history(self, kind: type[R], first: int, last: int) -> list[R]:
        """Every row. A reply is cut without notice, so ask beyond both ends until none comes."""
        rows = self.page(kind, first, last)
        while rows and (older := self.page(kind, first, rows[0].start - 1)):
            rows = older + rows
        while rows and (newer := self.page(kind, rows[-1].start + kind.period, last)):
            rows = rows + newer
        return rows

    def observations(self, first: int, last: int) -> pd.DataFrame:
        columns = balance_columns(self._listing.coins)
        snapshots = self.history(Snapshot, first, last)
        ended = self._daily(snapshots, columns) if snapshots else {}
        rows = (
            {
                "time": each.start * SECOND,
                "value": each.virtual_price,
                "apy": each.base_daily_apr,
                **ended.get(_day_before(each), {}),
            }
            for each in snapshots
        )
        return observations(rows, ["volume", "apy", "tvl", *columns])

    def _daily(self, snapshots: list[Snapshot], columns: list[str]) -> dict[int, Row]:
        days = _day_before(snapshots[0]), _day_before(snapshots[-1]) + ONE_DAY - 1
        figures = {day.start: {"volume": day.volume} for day in self.history(Volume, *days)}
        for day in self.history(Holdings, *days):
            balances = dict(zip(columns, day.balances or [], strict=False))
            figures.setdefault(day.start, {}).update(balances, tvl=day.tvl_usd)
        return dict(figures)


def _day_before(snapshot: Snapshot) -> int:
    """The last day to have ended: its own day's figures would tell a snapshot its future."""
    return (snapshot.start // ONE_DAY - 1) * ONE_DAY


def connect(endpoints: Endpoints) -> Service:
    return Service(NAME, endpoints.curve_url, endpoints)


def describe(listing: Listing, endpoints: Endpoints) -> Listing:
    if listing.coins:
        return listing
    with connect(endpoints) as service:
        metadata = Pool(service, listing).metadata()
    facts = {
        "coins": metadata.tokens,
        "lp_token": metadata.lp_token_address,
        "crypto_pool": "crypto" in (metadata.pool_type or ""),
        "created": metadata.deployment_date,
    }
    with suppress(SourceFailed):  # Only a label: the history does not depend on it.
        entry = registry.look_up(listing.chain, listing.address, endpoints)
        facts["denomination"] = None if facts["crypto_pool"] else entry.denomination
    return listing.model_copy(update=facts)


def fetch(listing: Listing, endpoints: Endpoints, after: int | None) -> Iterator[Batch]:
    start = max(to_time(listing.created or LAUNCH) // SECOND, (after or 0) // SECOND + 1)
    now = int(time.time())
    windows = range(start, now + 1, WINDOW)
    with connect(endpoints) as service:
        pool = Pool(service, listing)
        for done, first in enumerate(windows, 1):
            yield Batch(pool.observations(first, min(first + WINDOW - 1, now)), done / len(windows))
