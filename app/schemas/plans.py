"""A plan for a sum of money, and the weekly report."""

from typing import Annotated, Literal

from pydantic import Field

from app.forecasting.allocation.deposits import Costs
from app.forecasting.allocation.plan import Limits
from app.forecasting.events.detectors import EventKind
from app.forecasting.events.runs import SMALLEST_TVL
from app.forecasting.targets import TargetName
from app.schemas.base import HorizonHours, Names, Schema, Time
from app.schemas.forecasts import PoolsQuery, Ranking, Unranked
from app.schemas.series import Event

MAX_AMOUNT = 1e11
DEFAULT_HOURS, DEFAULT_COST_BPS = 720, 5
Amount = Annotated[float, Field(ge=1, le=MAX_AMOUNT, allow_inf_nan=False)]
CostBps = Annotated[float, Field(ge=0, le=1_000, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1, allow_inf_nan=False)]


class Terms(Schema):
    gas_usd: float = Field(default=0, ge=0, le=100_000, allow_inf_nan=False)
    """For each deposit and each withdrawal."""
    max_share: Share = 1
    """The most of the money in one pool, from 0 to 1."""
    max_tvl_share: Share = 1
    """The most of a pool's TVL to hold, from 0 to 1."""
    min_tvl: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Smaller pools take no money. By default 10,000, below which runs are not looked for."""

    @property
    def smallest_tvl(self) -> float:
        return SMALLEST_TVL if self.min_tvl is None else self.min_tvl

    def costs(self, bps: float) -> Costs:
        return Costs(bps / 1e4, self.gas_usd)

    @property
    def limits(self) -> Limits:
        return Limits(self.max_share, self.max_tvl_share)


class PlanQuery(Terms, PoolsQuery):
    amount_usd: Amount | None = None
    """All the money, with what is held. By default, just what is held."""
    hold: str | None = Field(default=None, max_length=20_000, examples=["3pool:25000,steth:5000"])
    """What is in pools now, as POOL:USD with commas."""
    target: TargetName | None = None
    """`total_yield`, unless the named benchmark has another."""
    horizon_hours: HorizonHours | None = None
    """Moves must pay for themselves within it. 720, unless the named benchmark has another."""
    cost_bps: CostBps = DEFAULT_COST_BPS
    """Lost on money that moves between pools, or between a pool and cash."""
    pools: Names | None = None
    """The only pools that may take more money."""
    exclude: Names | None = None
    """Pools to keep out of, and to leave if they are held."""


class Allocation(Schema):
    name: str
    amount_usd: float
    held_usd: float
    expected_apy_pct: float | None
    """With this amount in the pool. Null, as the next four are, if the pool cannot be judged."""
    apy_lower_pct: float | None
    apy_upper_pct: float | None
    pool_apy_pct: float | None
    """Expected at today's TVL, as in the ranking."""
    expected_income_usd: float | None
    tvl_share: float | None
    """Of the pool, with this amount in it."""
    partial: bool
    """Whether a part of its yield is not known, and so not counted."""
    flags: list[EventKind]
    note: str | None
    """Why it takes no more money, if that is not the plan's choice."""


class Move(Schema):
    action: Literal["withdraw", "deposit"]
    name: str
    amount_usd: float
    slippage_usd: float | None
    """Null where the pool's balances and amplification are not known. It is then not counted."""
    reason: str | None
    """For a move that a flag or a limit forces."""


class PlanCosts(Schema):
    bps_usd: float
    gas_usd: float
    slippage_usd: float
    total_usd: float


class Plan(Schema):
    advice: Literal["stay", "move"]
    explanation: str
    """The plan in plain words."""
    amount_usd: float
    denomination: str | None
    target: TargetName
    horizon_hours: int
    level: float
    as_of: Time | None
    """The newest observation behind it."""
    allocations: list[Allocation]
    """Largest first. With `cash_usd` they add up to the amount: costs are paid apart."""
    cash_usd: float
    moves: list[Move]
    """Withdrawals first. None for `stay`."""
    expected_income_usd: float
    """Over the horizon, before costs."""
    stay_income_usd: float
    """The same with no move."""
    costs: PlanCosts
    expected_gain_usd: float
    """Over staying put, after costs. Negative only if a flag or a limit forces a move."""
    break_even_days: float | None
    """Until the extra income has paid the costs. Null with no move, or no extra income."""
    left_out: list[Unranked]
    assumptions: list[str]
    simulated: bool


class ReportQuery(PlanQuery):
    """With no amount and no holdings, the report has no plan."""

    format: Literal["json", "html"] = "json"


class Change(Schema):
    """A pool's last seven days, beside the seven before."""

    name: str
    apy_pct: float | None
    previous_apy_pct: float | None
    tvl: float | None
    previous_tvl: float | None


class PoolEvent(Event):
    name: str


class Report(Schema):
    created: Time
    as_of: Time | None
    """The newest observation, at which the week ends."""
    ranking: Ranking
    changes: list[Change]
    """The pools whose yield or TVL moved by over a tenth, most first."""
    ended: list[PoolEvent]
    """The events that ended in the week."""
    flags: list[PoolEvent]
    """The events in force, newest first."""
    plan: Plan | None
