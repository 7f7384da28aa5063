"""Forecasts, the ranking of pools, and track records."""

from pydantic import Field

from app.forecasting.evaluation.significance import Verdict
from app.forecasting.events.detectors import EventKind
from app.forecasting.intervals import DEFAULT_LEVEL
from app.forecasting.models.registry import DEFAULT_MODEL
from app.forecasting.targets import Kind, TargetName
from app.remedies import Remedy
from app.schemas.base import Denomination, Format, HorizonHours, Id, Level, Name, Schema, Time
from app.store.tables import Unscored


class ForecastQuery(Schema):
    model: Name = DEFAULT_MODEL
    """One trained model, or several with commas for their average."""
    target: TargetName | None = None
    """`virtual_price` or `total_yield`. The price, unless the named benchmark has another."""
    horizon_hours: HorizonHours | None = None
    """24, unless the named benchmark has another."""
    benchmark: Id | None = None
    """By default the newest finished `standard` benchmark of the model."""
    level: Level = DEFAULT_LEVEL
    boost: float = Field(default=1, ge=1, le=2.5, allow_inf_nan=False)
    """For total yield, the caller's veCRV boost of CRV rewards."""


class PoolsQuery(ForecastQuery):
    denomination: Denomination | None = None
    min_tvl: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    simulated: bool | None = None
    """By default the real pools, or the simulated ones if there are no others."""
    include_flagged: bool = False
    """Whether to take in pools that are in a run or had a loss. An erratic one has no APY."""


class RankingQuery(PoolsQuery):
    format: Format = "json"


class Driver(Schema):
    feature: str
    effect_bps: float
    """What it added to the forecast growth, in basis points."""


class Parts(Schema):
    """Percentage points that add up to an APY. A part that is null is unknown, and not counted."""

    base: float | None
    """What the virtual price earns, or else the quoted base APY."""
    staking: float | None
    """Staking or lending yield that accrues inside the coins, and is not in `base`."""
    rewards: float | None


class Prices(Schema):
    """For total yield, values of an index that starts at 1 and grows with the known parts."""

    model: str = Field(examples=["xgboost"])
    target: TargetName
    horizon_hours: int = Field(examples=[24])
    covariates: list[str]
    """Those of the benchmark that trained the model."""
    as_of: Time
    target_time: Time
    last: float = Field(examples=[1.074931])
    forecast: float = Field(examples=[1.074995])
    """The median: half of outcomes should be above it."""
    lower: float = Field(examples=[1.074978])
    upper: float | None = Field(examples=[1.075034])
    """Null if the past errors are so wild that there is no bound."""
    baseline: float
    """The reference baseline's forecast."""


class ForecastSummary(Prices):
    name: str = Field(examples=["steth"])
    kind: Kind
    benchmark: int | None
    """The one that trained the model. Null if the model needed none."""
    level: float = Field(examples=[0.9])
    return_pct: float
    apy_pct: float | None
    """The forecast growth, compounded for a year.

    Every APY is null for a coin, for an erratic pool, and if it would be over 10,000%.
    """
    apy_lower_pct: float | None
    apy_upper_pct: float | None
    expected_apy_pct: float | None
    """The mean, which counts bursts of yield that the median leaves out."""
    trailing_apy_pct: float | None
    """Today's: the growth of the last 24 hours and, for total yield, the newest quotes."""
    parts: Parts | None = None
    """For total yield, the parts of `expected_apy_pct`."""
    today: Parts | None = None
    """The same parts of `trailing_apy_pct`."""
    partial: bool = False
    """Whether a part is not known."""
    fall_chance: float | None = None
    """For total yield, from 0 to 1: that over the horizon it is more than 20% below today's."""
    skill: float | None
    """On this series' test rows. Null for an average, and for an untested or erratic series."""
    verdict: Verdict | None
    borrowed: bool
    """Whether the series is untested: no benchmark of this model has had its present history."""
    flags: list[EventKind]
    """The kinds of event in force; none for a healthy series."""
    stale: bool
    simulated: bool
    meaning: str


class ForecastReply(ForecastSummary):
    protocol: str
    blank_covariates: list[str] = []
    """The covariates that had no value at `as_of`, so that the model did without."""
    explanation: str
    """The forecast in plain words."""
    components: dict[str, float]
    """The weight of each model in it."""
    drivers: list[Driver]
    """The features that moved it most; tree models only."""


class RankedPool(ForecastSummary):
    rank: int
    denomination: str | None
    tvl: float | None
    imbalance: float | None
    sparkline: list[float]


class Unranked(Schema):
    name: str
    reason: str
    """The cause, and then the remedy in words."""
    cause: str
    remedy: Remedy | None
    flags: list[EventKind]


class Ranking(Schema):
    target: TargetName
    horizon_hours: int
    boost: float
    simulated: bool
    meaning: str
    items: list[RankedPool]
    unranked: list[Unranked]


class ServedForecast(Prices):
    issued: Time
    actual: float | None
    """Null until the target time has been observed."""
    unscored: Unscored | None
    """Why it counts in no score: it was issued when its outcome could be known, its origin or
    target was a bad reading, or the price that it started from has been corrected."""


class LiveScore(Schema):
    model: str
    horizon_hours: int
    covariates: list[str]
    """Forecasts with covariates are scored apart from those without."""
    reference: str
    scored: int
    pending: int
    unscored: int
    mae: float | None = None
    baseline_mae: float | None = None
    skill: float | None = None
    coverage: float | None = None
    baseline_coverage: float | None = None
    """Of the reference's own 90% interval."""


class TrackRecord(Schema):
    name: str
    target: TargetName
    simulated: bool
    unit: str = "basis points"
    reference: str
    """At 24 hours. Each row names its own."""
    rows: list[LiveScore]
    items: list[ServedForecast]
    """The newest forecasts, oldest first."""
