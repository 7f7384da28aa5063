"""Pools and coins, and their observations."""

from pydantic import ConfigDict, Field

from app.forecasting.events.detectors import EventKind
from app.forecasting.targets import Kind, TargetName
from app.forecasting.total_yield.index import Part
from app.schemas.base import Denomination, Request, Schema, Time
from app.schemas.syncs import Sync
from app.sources.catalogue import Listing


class Gap(Schema):
    start: Time
    end: Time
    hours: float


class Jump(Schema):
    time: Time
    change_pct: float | None


class SeriesInfo(Schema):
    name: str = Field(examples=["steth"])
    kind: Kind
    simulated: bool
    observations: int = Field(examples=[536])
    first: Time | None
    last: Time | None
    last_value: float | None = Field(default=None, examples=[1.074931])
    flags: list[EventKind]
    """The kinds of event in force."""
    stale: bool
    source: str = Field(examples=["upload"])
    denomination: str | None
    meaning: str
    """What growth in the value stands for."""
    spacing_hours: float | None
    targets: list[TargetName]
    """What it can be forecast for. The first is what the other fields describe."""
    has_quotes: bool
    """Whether it has quoted yields or rewards, without which total yield is just base yield."""
    columns: list[str] = []
    """The optional columns that it has, its covariates included."""
    covariates: list[str]
    """The columns that were kept as covariates."""
    candles: bool
    """Whether each time is a candle's opening. As a covariate, it is then known a step later."""
    tvl: float | None = None
    imbalance: float | None = None
    """The largest coin's share by value less the smallest's. Null if unlike coins lack prices."""
    trailing_apy_pct: float | None = None
    trailing_7d_apy_pct: float | None = None
    sparkline: list[float] = []
    """The last 30 days: a pool's daily APY, or a coin's price."""
    gap_count: int = 0
    jump_count: int = 0
    last_sync: Time | None
    last_error: str | None


class TrainedModel(Schema):
    model: str
    target: TargetName
    protocol: str
    horizon_hours: int
    covariates: list[str] = []
    benchmark: int


class SeriesDetail(SeriesInfo):
    gaps: list[Gap] = []
    """The ten longest."""
    jumps: list[Jump] = []
    """The ten largest changes that look too large to be yield."""
    listing: Listing | None
    sync: Sync | None
    trained: list[TrainedModel]


class SeriesChange(Request):
    """A field that is left out stays as it is."""

    denomination: Denomination | None = None
    """Null for a mixed basket, or if it is not known."""


class Event(Schema):
    kind: EventKind
    start: Time
    """The first observation at which it could be known."""
    end: Time | None
    """Null while it is in force."""
    message: str = Field(
        examples=["The virtual price fell 30.00% on 2024-07-30: a loss, not yield."]
    )


class EventList(Schema):
    items: list[Event]
    """Oldest first."""
    simulated: bool


class SeriesList(Schema):
    items: list[SeriesInfo]


class Observation(Schema):
    """Also has whichever optional columns the series has, such as tvl and reward_apr_pct."""

    model_config = ConfigDict(extra="allow")

    timestamp: Time
    value: float | None = Field(examples=[1.074931])
    """Null only for a pool with no virtual price, or if `target` is `total_yield`."""


class Observations(Schema):
    items: list[Observation]
    next: str | None
    """The path of the next page."""
    simulated: bool
    denomination: str | None


class Line(Schema):
    times: list[Time]
    values: list[float | None]
    """A null marks a gap in total yield."""


class CoinLines(Schema):
    name: str = Field(examples=["dai"])
    """As in its balance's column: `dai` for `dai_balance`, and `0` for `balance_0`."""
    share: Line
    """Its percentage of the pool, by value. Empty if the coins differ and have no prices."""
    price: Line
    """As it was uploaded or synced."""


class ChartQuery(Schema):
    points: int = Field(default=1_000, ge=10, le=10_000)
    days: int | None = Field(default=None, ge=1, le=36_500)
    target: TargetName | None = None
    """By default the price or, for a pool that has none, total yield."""


class Chart(Schema):
    """Thinned for drawing. Each stretch keeps its lowest and highest point."""

    simulated: bool
    target: TargetName
    price: Line
    """Empty for a pool with no virtual price."""
    daily: Line
    """Growth over the 24 hours before each time: a pool's APY, or a coin's return, in percent.

    A pool's losses, jumps and bad readings are not in it.
    """
    parts: dict[Part, Line] = {}
    """For total yield, each known part of `daily`."""
    coins: list[CoinLines] = []
    """Empty for a series with no balances."""


class Catalogue(Schema):
    items: list[Listing]
