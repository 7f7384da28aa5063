"""The allocation backtest, from a benchmark's stored predictions."""

from collections.abc import Iterable, Mapping, Set

import numpy as np

from app.errors import Invalid
from app.forecasting.allocation.backtest import Holding, daily_market, hold_top, overlapping
from app.forecasting.arrays import finite
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions, scored_rows
from app.forecasting.data.series import apy_pct, percent
from app.forecasting.models.registry import BASELINES, DEFAULT_MODEL, checked_names
from app.forecasting.targets import Target
from app.schemas.backtests import Backtest, BacktestQuery, LeftOut, ReplayTerms, Strategy
from app.schemas.plans import DEFAULT_COST_BPS
from app.services.benchmarks.predictions import stored_predictions
from app.services.benchmarks.read import erratic_names, require_finished
from app.services.plans.candidates import NO_TVL
from app.services.plans.replay import replayed
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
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
        (model,) = checked_names([query.model or _default_model(benchmark)])
        members = benchmarks.members(session, benchmark_id, with_series=True)
        found = stored_predictions(session, benchmark, [model], only)
        frozen = (
            benchmarks.snapshots(session, benchmark_id, "pool", None) if query.amount_usd else []
        )
    pools = [each for each in members if each.kind == "pool" and each.name in (only or [each.name])]
    tables = {m.name: scored_rows(found[m.name][model]) for m in pools if m.name in found}
    units = {each.name: each.series.denomination if each.series else None for each in pools}
    left_out = {name: f"{model} has no result on it." for name in units if name not in tables}

    def leave_out(names: Iterable[str], reason: str) -> None:
        for name in [*names]:
            left_out[name] = reason.format(unit=units[name] or "not known")
            del tables[name]

    if not query.amount_usd:
        flagged = (name for name, rows in tables.items() if rows["unranked"].all())
        leave_out(flagged, "It was flagged throughout its test period.")
    comparable = len(overlapping(tables))
    if query.denomination or not only:  # Pools that the caller names may be mixed.
        unit = query.denomination or _commonest_unit(tables, units)
        leave_out((name for name in tables if units[name] != unit), "Its denomination is {unit}.")

    erratic = {*erratic_names(pools)}
    if query.amount_usd:
        spec = benchmark.spec
        designs = {
            s.name: Design.of(s.series(spec.target), spec) for s in frozen if s.name in tables
        }
        leave_out(tables.keys() - designs, "Its data was deleted or pruned.")
        leave_out((name for name in tables if "tvl" not in designs[name].series.extras), NO_TVL)
        _require(bool(tables), "a pool with a TVL", left_out)
        fields = replayed({name: designs[name] for name in tables}, model, tables, erratic, query)
    else:
        leave_out(
            tables.keys() - overlapping(tables), "Its test period does not overlap the others'."
        )
        # A lone pool is replayed only if the default denomination is what left out the others.
        enough = len(tables) > 1 or (len(tables) == 1 and comparable > 1 and not query.denomination)
        _require(enough, "at least two sound pools whose test periods overlap", left_out)
        fields = _top_pools(tables, erratic, query, benchmark.spec.target)
    held_in = {units[name] for name in tables}
    return Backtest(
        **fields,
        **query.model_dump(include={"top", "cost_bps", "amount_usd"}),
        benchmark=benchmark_id,
        simulated=benchmark.simulated,
        model=model,
        denomination=held_in.pop() if len(held_in) == 1 else None,
        pools=[*tables],
        left_out=[LeftOut(name=name, reason=left_out[name]) for name in sorted(left_out)],
    )


def _checked(query: BacktestQuery) -> BacktestQuery:
    """With its default cost. An option of the other kind of backtest is refused, not ignored."""
    given = query.model_dump(exclude_defaults=True)
    if query.amount_usd and "top" in given:
        raise Invalid("With amount_usd, the plan chooses how many pools to hold. Leave out top.")
    if not query.amount_usd and (needless := given.keys() & ReplayTerms.model_fields.keys()):
        raise Invalid(f"{min(needless)} is for a replay of the plan. Add amount_usd.")
    usual = DEFAULT_COST_BPS if query.amount_usd else 1
    return query.model_copy(update={"cost_bps": given.get("cost_bps", usual)})


def _require(enough: bool, needed: str, left_out: Mapping[str, str]) -> None:
    if not enough:
        causes = choices([f"{name} ({left_out[name]})" for name in sorted(left_out)])
        raise Invalid(f"A backtest needs {needed}." + f" Left out: {causes}" * bool(causes))


def _top_pools(
    tables: Mapping[str, Predictions], erratic: Set[str], query: BacktestQuery, target: Target
) -> Json:
    market = daily_market([*tables.values()], [name in erratic for name in tables])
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


def _default_model(benchmark: BenchmarkRow) -> str:
    """Not the leaderboard's winner: that was picked on the very rows that this would trade on."""
    scored = {row["model"] for row in benchmark.leaderboard or ()}
    usual = (DEFAULT_MODEL, *benchmark.models[len(BASELINES) :])
    return next((model for model in usual if model in scored), benchmark.spec.reference)


def _commonest_unit(
    tables: Mapping[str, Predictions], units: Mapping[str, str | None]
) -> str | None:
    """The one with most pools tested together, and then the latest.

    Pools with no known denomination may be a mixture, so they are a last resort.
    """

    def preference(unit: str | None) -> tuple[bool, bool, int, int]:
        own = {name: rows for name, rows in tables.items() if units[name] == unit}
        latest = max(int(rows["origin"][-1]) for rows in own.values())
        together = len(overlapping(own))
        return together > 1, unit is not None, together, latest

    return max(dict.fromkeys(units[name] for name in tables), key=preference, default=None)


def _strategy(name: str, holding: Holding) -> Strategy:
    cumulative = percent(np.cumsum(holding.growth))
    return Strategy(
        name=name,
        apy_pct=finite(apy_pct(holding.growth.mean(), DAY)),
        return_pct=cumulative[-1],
        turnover=holding.turnover,
        cumulative_pct=cumulative.tolist(),
    )
