"""Starting a benchmark and following it."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, WrapValidator

from app.forecasting.data.covariates import MAX_COVARIATES
from app.forecasting.events.detectors import EventKind
from app.forecasting.features.families import Family
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import Kind, TargetName
from app.schemas.base import HorizonHours, Name, Request, Schema, Time, or_else
from app.sources.files.read_options import DateOrder, DecimalMark
from app.store.tables import BenchmarkStatus

MAX_BENCHMARK_SERIES = 2_000
Label = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,59}$"),
    or_else(
        "use up to 60 letters, digits, dots, dashes and underscores, with a letter or digit first"
    ),
    AfterValidator(str.lower),
]


def _storable(settings: dict[str, Any]) -> dict[str, Any]:
    """Python's JSON reader takes NaN and lone surrogates, which a database does not."""
    json.dumps(settings, allow_nan=False, ensure_ascii=False).encode()
    return settings


class Variant(Request):
    """A model with settings of its own. It is named `model:label` everywhere."""

    model: Name
    label: Label | None = None
    """By default it is made from the settings."""
    settings: Annotated[dict[str, Any], AfterValidator(_storable)] = Field(
        default={}, examples=[{"trees": 200}]
    )
    """`GET /models` lists each model's."""
    leave_out: list[Family] = Field(default=[], max_length=20)
    """Families of features that the model must do without."""


def _name_or_variant(given: object, as_either: Callable[[object], object]) -> object:
    """So that a bad variant is told what is wrong with it, and not also that it is no name."""
    return Variant.model_validate(given) if isinstance(given, dict) else as_either(given)


ModelChoice = Annotated[
    Name | Variant,
    or_else("give each as a model's name, or as a variant with its settings"),
    WrapValidator(_name_or_variant),
]


class BenchmarkRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{}, {"pools": ["steth"], "models": ["xgboost", "qnn"]}]}
    )

    pools: Annotated[list[Name], Field(max_length=MAX_BENCHMARK_SERIES)] | None = None
    coins: Annotated[list[Name], Field(max_length=MAX_BENCHMARK_SERIES)] | None = None
    kind: Kind | None = None
    """With neither pools nor coins: every real series of this kind, or else the simulated ones.

    By default pools, or coins under `crypto-paper`, and then the other kind if there are none.
    """
    models: Annotated[list[ModelChoice], Field(min_length=1, max_length=100)] | None = None
    """By default `xgboost` and `auto`. The baselines, and what `auto` is made of, are added."""
    target: TargetName | None = None
    """`total_yield`, for pools under `standard`. By default each series' price."""
    protocol: ProtocolName = "standard"
    horizon_hours: HorizonHours = 24
    covariates: Annotated[list[Name], Field(max_length=MAX_COVARIATES)] = []
    """Columns of the series, or stored series. `column:`, `coin:` or `pool:` settles a doubt."""
    test_share: Annotated[float, Field(ge=0.05, le=0.9)] | None = None
    """The share of each series' origins that is tested, at its end: 0.2 by default."""
    folds: Annotated[int, Field(ge=1, le=24)] | None = None
    """Expanding refits over the test period: 1 by default, and always 12 under `crypto-paper`."""
    seed: int = Field(default=0, ge=0, le=2**31 - 100)
    repeats: int = Field(default=1, ge=1, le=10)
    """Seeds over which each stochastic model's metrics are averaged."""
    tune: Annotated[
        bool | Annotated[int, Field(ge=0, le=50)], or_else("turn it on, or give up to 50 trials")
    ] = False
    """Trials of settings for each model and series, judged on validation rows. `true` means 8."""
    importance: bool = False
    """Whether to measure the importance of each family of features, on the test rows."""


class Progress(Schema):
    done: int
    failed: int
    total: int


class Failure(Schema):
    series: str | None
    """Null for a model trained across series."""
    model: str
    reason: str


class Stationarity(Schema):
    """The Augmented Dickey-Fuller test on the prices, and on their differences."""

    statistic_before: float | None
    p_value_before: float | None
    statistic_after: float | None
    p_value_after: float | None


class BenchmarkInfo(Schema):
    id: int
    status: BenchmarkStatus
    progress: Progress
    target: TargetName
    """The pools', if it has both kinds."""
    protocol: ProtocolName
    horizon_hours: int
    covariates: list[str]
    """A column by its name, and a series with its kind, as in `coin:eth`."""
    test_share: float | None
    """Null if whole months are tested."""
    folds: int
    seed: int
    repeats: int
    tune: int
    importance: bool
    models: list[str]
    pools: list[str]
    coins: list[str]
    simulated: bool
    scheduled: bool
    waiting_for_sync: bool
    created: Time
    started: Time | None
    finished: Time | None
    error: str | None
    failures: list[Failure]
    """The first 500."""
    flags: dict[str, list[EventKind]]
    """By series, the kinds of event in its test period, once it is scored."""
    stationarity: dict[str, Stationarity]
    """By series, under `crypto-paper`."""


class BenchmarkList(Schema):
    items: list[BenchmarkInfo]
    """Newest first."""
    next: str | None


class Prediction(Schema):
    series: str
    model: str
    origin: Time
    target_time: Time
    last: float
    actual: float
    forecast: float
    """The median."""
    expected: float | None
    """The mean. Null in a benchmark from before means were stored."""
    lower: float
    upper: float | None
    one_off_pct: float | None
    """The part of the change to `actual` that was a loss or a jump, which scores leave out."""
    fall_chance: float | None = None
    """For total yield: that it would be more than 20% below the rate at the origin."""
    fell: bool | None = None
    scored: bool
    """False if the price at the origin or the target was a bad reading."""


class PredictionList(Schema):
    benchmark: int
    simulated: bool
    level: float
    items: list[Prediction]


class Origin(Schema):
    series: str
    origin: Time
    target_time: Time
    last: float
    """The price at the origin. For total yield, the index, which a forecast must grow from."""


class OriginList(Schema):
    benchmark: int
    items: list[Origin]


class OutsideOptions(Schema):
    model: Label
    """A name for the forecasts. Sending it again replaces them."""
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None


class ModelInfo(Schema):
    name: str
    summary: str
    baseline: bool
    default: bool
    quantum: bool
    pooled: bool
    installed: bool
    settings: dict[str, Any]
    """The JSON Schema of what a variant may set. A plug-in's are checked when it runs."""


class ModelList(Schema):
    items: list[ModelInfo]
    protocols: list[ProtocolName]
    """Any model runs under any of them."""
