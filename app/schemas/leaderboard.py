"""What a finished benchmark shows."""

from typing import Any, Literal

from pydantic import Field

from app.forecasting.evaluation.significance import Verdict
from app.forecasting.events.detectors import EventKind
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import Kind, TargetName
from app.schemas.base import Format, HorizonHours, Id, Name, Schema
from app.schemas.benchmarks import Failure, Stationarity

HigherIsBetter = Literal["skill", "directional_accuracy", "yield_direction", "coverage", "r2"]
Sort = Literal[
    HigherIsBetter,
    "mae",
    "rmse",
    "mape",
    "width",
    "pinball",
    "brier",
    "training_seconds",
    "inference_ms",
]


class Scores(Schema):
    """Means over series. `_sd` is the sample deviation over series, and `_seed_sd` over seeds."""

    model: str = Field(examples=["xgboost"])
    baseline: bool
    outside: bool = False
    """Whether its forecasts were sent in. Nobody has checked that they use no later data."""
    skill: float
    """1 less the geometric mean of MAE over the reference's MAE. Above 0 beats the reference."""
    skill_lower: float | None = None
    """Of a 95% interval that holds for all the models at once. The verdict follows from it."""
    skill_upper: float | None = None
    verdict: Verdict
    p_value: float | None
    """Diebold-Mariano, corrected for the number of models."""
    mae: float
    rmse: float
    bias: float | None = None
    """The mean of `expected` less what happened. Above 0, the model promised too much."""
    mape: float | None = None
    r2: float | None = None
    directional_accuracy: float
    """The fraction of test rows on which the price's direction was right."""
    yield_direction: float
    """The fraction on which it was right that growth would be above, or below, the last."""
    coverage: float | None = None
    """Of the 90% interval. Null, as the next two are, for an outside model that sent none."""
    width: float | None = None
    pinball: float | None = None
    brier: float | None = None
    """For total yield: the mean squared error of `fall_chance`."""
    fall_rate: float | None = None
    """The share of test rows on which it fell."""
    brier_skill: float | None = None
    """1 less `brier` over that of always giving `fall_rate`, which is known only in hindsight."""
    train_mae: float | None = None
    train_rmse: float | None = None
    train_directional_accuracy: float | None = None
    mae_sd: float | None = None
    rmse_sd: float | None = None
    directional_accuracy_sd: float | None = None
    train_mae_sd: float | None = None
    train_rmse_sd: float | None = None
    train_directional_accuracy_sd: float | None = None
    mae_seed_sd: float | None = None
    rmse_seed_sd: float | None = None
    directional_accuracy_seed_sd: float | None = None
    training_seconds: float | None = None
    """For one fold of one series. Null, as the next is, for an outside model."""
    inference_ms: float | None = None
    """For one test row."""
    test_rows: float
    series_count: int
    """A model that failed on some series is ranked after those that finished all."""
    settings: dict[str, Any] | None = None
    """For one series: the presets, and what tuning and validation chose."""


class LeaderboardRow(Scores):
    rank: int


class LeaderboardQuery(Schema):
    benchmark: Id | None = None
    """By default the newest finished one: real, `standard` and of 24 hours, as far as any is."""
    target: TargetName | None = None
    """By default a price's benchmark, if there is one."""
    protocol: ProtocolName | None = None
    horizon_hours: HorizonHours | None = None
    simulated: bool | None = None
    kind: Kind | None = None
    """Pools and coins have separate boards. By default the pools', if the benchmark has any."""
    series: Name | None = None
    reference: Name | None = None
    """The model that skill and verdicts are against. By default the naive baseline."""
    sort: Sort | None = None
    format: Format = "json"


class Leaderboard(Schema):
    benchmark: int
    target: TargetName
    protocol: ProtocolName
    horizon_hours: int
    covariates: list[str]
    simulated: bool
    kind: Kind | None
    """Null for a board of both kinds, which the first release made."""
    series: str | None
    unit: str = Field(examples=["basis points"])
    reference: str = Field(examples=["trailing_1d"])
    sort: Sort
    rows: list[LeaderboardRow]
    failures: list[Failure]
    flags: dict[str, list[EventKind]]
    """By series, the kinds of event in its test period."""
    caution: str | None
    """Names any erratic series, and any outside model."""
    stationarity: dict[str, Stationarity]


class SeriesScores(Scores):
    series: str


class ScoreList(Schema):
    benchmark: int
    simulated: bool
    items: list[SeriesScores]


class BoardQuery(Schema):
    kind: Kind | None = None
    """By default the pools, if the benchmark has any."""
    format: Format = "json"


class Matchup(Schema):
    """On the series that both finished, without erratic ones unless there are no others."""

    model: str
    rival: str
    wins: int
    """The series on which the model had the lower MAE."""
    ties: int
    losses: int
    win_rate: float
    """A tie counts as half."""
    skill: float
    """Against the rival. `GET /leaderboard?reference=` tests whether it is more than luck."""


class Wins(Schema):
    benchmark: int
    simulated: bool
    models: list[str]
    """By their mean win rate, best first."""
    items: list[Matchup]


class FamilyImportance(Schema):
    model: str
    family: str
    """Or one covariate, as in `covariate_gas`."""
    importance: float
    """The share by which test MAE rises when the family is shuffled: a geometric mean."""
    lowest: float
    """On any one series."""
    highest: float
    series_count: int


class Importance(Schema):
    benchmark: int
    simulated: bool
    items: list[FamilyImportance]
    """By model, and then most important first."""


class Ensemble(Schema):
    rank: int
    models: list[str]
    size: int
    rmse: float
    mae: float
    mape: float | None = None
    r2: float | None = None


class Contribution(Schema):
    """Mean errors of the ensembles with the model, and of those without it."""

    model: str
    rmse_with: float
    rmse_without: float | None
    mae_with: float
    mae_without: float | None
    improvement_pct: float | None
    """How much lower RMSE is with the model."""


class Ensembles(Schema):
    benchmark: int
    simulated: bool
    unit: str
    count: int
    """Of sets with two or more models. `rows` also has the single models."""
    caution: str
    series: list[str]
    """Those on which every one of the models finished."""
    reference: dict[str, float | None]
    """The reference baseline's errors on the same rows."""
    rows: list[Ensemble]
    contributions: list[Contribution]
