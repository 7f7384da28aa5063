"""What acting on a benchmark's forecasts would have earned."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from app.forecasting.allocation.replay import PolicyName
from app.schemas.base import Denomination, HorizonHours, Name, Names, Schema, Time, from_iso
from app.schemas.plans import DEFAULT_HOURS, Amount, CostBps, Terms


class ReplayTerms(Terms):
    """These need `amount_usd`."""

    rebalance_days: int = Field(default=7, ge=1, le=365)
    start: Annotated[datetime | None, BeforeValidator(from_iso)] = None
    """An ISO date or time. By default, the first midnight at which most pools are in their test."""
    horizon_hours: HorizonHours = DEFAULT_HOURS
    """The plan's, within which a move must pay. The forecast rate is taken to hold over it."""


class BacktestQuery(ReplayTerms):
    model: Name | None = None
    """By default the one that finished on most pools: `auto` if it can be, a baseline last."""
    amount_usd: Amount | None = None
    """Replays the plan for this sum. Without it, the `top` pools are held in equal parts."""
    top: int = Field(default=1, ge=1, le=2_000)
    """Pools held each day."""
    cost_bps: CostBps | None = None
    """Lost on money that moves: 1 by default, or the plan's 5."""
    pools: Names | None = None
    denomination: Denomination | None = None
    """By default the one with most pools tested together, unless `pools` are named."""


class LeftOut(Schema):
    name: str
    reason: str


class Strategy(Schema):
    name: Literal["forecast", "trailing_apy", "equal_weights"] | PolicyName
    apy_pct: float | None
    """After costs and losses. With an amount, income is taken out, so it is not compounded."""
    return_pct: float
    turnover: float
    """How many times the whole portfolio was moved."""
    costs_usd: float | None = None
    cumulative_pct: list[float]


class Holding(Schema):
    time: Time
    amounts_usd: dict[str, float]


class Backtest(Schema):
    benchmark: int
    simulated: bool
    model: str
    models: list[str]
    """Those that have a result on some pool."""
    top: int
    cost_bps: float
    amount_usd: float | None
    denomination: str | None
    """Null if it is not known, or the named pools are mixed."""
    denominations: list[str]
    """Those that can be replayed, whichever model is chosen."""
    pools: list[str]
    left_out: list[LeftOut]
    days: list[Time]
    """Every day replayed. With no amount, those that two or more pools' test periods cover."""
    strategies: list[Strategy]
    holdings: list[Holding] = []
    """The plan's, from each rebalancing date."""
    leaves_out: str
