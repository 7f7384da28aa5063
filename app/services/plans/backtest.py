"""The allocation backtest, from a benchmark's stored predictions."""

import numpy as np
from sqlalchemy.orm import Session

from app.errors import Invalid
from app.forecasting.allocation.backtest import Holding, daily_market, hold_top, overlapping
from app.forecasting.arrays import finite
from app.forecasting.data.design import Design
from app.forecasting.data.series import apy_pct, percent
from app.forecasting.targets import Target
from app.remedies import drop_option
from app.schemas.backtests import Backtest, BacktestQuery, ReplayTerms, Strategy
from app.schemas.plans import DEFAULT_COST_BPS
from app.services.benchmarks.predictions import stored_predictions
from app.services.benchmarks.read import require_finished
from app.services.plans.backtest_offer import Offer
from app.services.plans.backtest_pools import Selection
from app.services.plans.candidates import NO_TVL
from app.services.plans.replay import replayed
from app.services.runtime import Runtime
from app.services.series.lookup import normalised
from app.store import benchmarks
from app.store.tables import BenchmarkRow, Json
from app.times import DAY

LEAVES_OUT = (
    "Token rewards, depegs and the coins' own prices are left out: only the virtual price counts, "
    "its losses included. Gas and slippage count only as the cost given."
)
TOTAL_LEAVES_OUT = (
    "Depegs, the coins' own prices and any part of the yield that is not known are left out. A gap "
    "pays the lower of the quotes at its ends. Gas and slippage count only as the cost given."
)


def backtest(runtime: Runtime, benchmark_id: int, query: BacktestQuery) -> Backtest:
    query = _checked(query)
    only = [normalised(each) for each in query.pools.split(",")] if query.pools else None
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        members = benchmarks.members(session, benchmark_id, with_series=True)
        pools = [each for each in members if each.kind == "pool"]
        named = [each for each in pools if each.name in (only or [each.name])]
        offer = Offer(session, benchmark, pools, replays_plan=bool(query.amount_usd))
        model = (query.model or offer.default_model(named)).strip().lower()
        with offer.with_refusals():
            chosen = Selection(named, model, stored_predictions(session, benchmark, [model], only))
            if query.amount_usd:
                chosen.keep_one_denomination(query)
                fields = replayed(_designs(session, benchmark, chosen), model, chosen, query)
            else:
                fields = _top_pools(chosen, query, benchmark.spec.target)
    if model in benchmark.outside_models:
        fields["leaves_out"] += (
            " The forecasts are outside ones, which nobody has checked for a leak."
        )
    return Backtest(
        **fields,
        **query.model_dump(include={"top", "cost_bps", "amount_usd"}),
        benchmark=benchmark_id,
        simulated=benchmark.simulated,
        model=model,
        models=offer.models,
        denominations=offer.denominations,
        denomination=chosen.denomination,
        pools=[*chosen.tables],
        left_out=chosen.left_out,
    )


def _checked(query: BacktestQuery) -> BacktestQuery:
    """With its default cost. An option of the other kind of backtest is refused, not ignored."""
    given = query.model_dump(exclude_defaults=True)
    if query.amount_usd and "top" in given:
        raise Invalid(
            "With an amount, the plan chooses how many pools to hold.", drop_option("top")
        )
    if not query.amount_usd and (needless := given.keys() & ReplayTerms.model_fields.keys()):
        cause = "One of the options is for a replay of the plan, which needs an amount."
        raise Invalid(cause, drop_option(min(needless)))
    usual = DEFAULT_COST_BPS if query.amount_usd else 1
    return query.model_copy(update={"cost_bps": given.get("cost_bps", usual)})


def _designs(session: Session, benchmark: BenchmarkRow, chosen: Selection) -> dict[str, Design]:
    """From the benchmark's own copy of the data, for the pools whose dilution can be known."""
    spec, snapshots = benchmark.spec, benchmarks.snapshots(session, benchmark.id, "pool", None)
    frozen = {s.name: s.series(spec.target) for s in snapshots if s.name in chosen.tables}
    chosen.leave_out(chosen.tables.keys() - frozen, "Its data was deleted or pruned.")
    chosen.leave_out((name for name, each in frozen.items() if "tvl" not in each.extras), NO_TVL)
    if not chosen.tables:
        raise chosen.too_few("a pool with a TVL")
    return {name: Design.of(frozen[name], spec) for name in chosen.tables}


def _top_pools(chosen: Selection, query: BacktestQuery, target: Target) -> Json:
    tables = chosen.tables
    flagged = (name for name, rows in tables.items() if rows["unranked"].all())
    chosen.leave_out(
        flagged, "It was erratic, or flagged for a loss or a run, throughout its test."
    )
    in_any_denomination = overlapping(tables)
    chosen.keep_one_denomination(query)
    apart = tables.keys() - overlapping(tables)
    chosen.leave_out(apart, "Its test period does not overlap the others'.")
    # A lone pool is replayed only if the default denomination is what left out the others.
    if not tables or len(tables if query.denomination else in_any_denomination) < 2:
        raise chosen.too_few("at least two sound pools whose test periods overlap")

    market = daily_market([*tables.values()], [name in chosen.erratic for name in tables])
    strategies = {
        "forecast": (market.expected, query.top),
        "trailing_apy": (market.trailing, query.top),
        "equal_weights": (market.expected, len(tables)),
    }
    return {
        "days": market.days.tolist(),
        "strategies": [
            _strategy(name, hold_top(market, ranking, count, (query.cost_bps or 0) / 1e4))
            for name, (ranking, count) in strategies.items()
        ],
        "leaves_out": TOTAL_LEAVES_OUT if target.has_parts else LEAVES_OUT,
    }


def _strategy(name: str, holding: Holding) -> Strategy:
    cumulative = percent(np.cumsum(holding.growth))
    return Strategy(
        name=name,
        apy_pct=finite(apy_pct(holding.growth.mean(), DAY)),
        return_pct=cumulative[-1],
        turnover=holding.turnover,
        cumulative_pct=cumulative.tolist(),
    )
