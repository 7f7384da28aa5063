"""The allocation backtest, from a benchmark's stored predictions."""

from collections.abc import Mapping

import numpy as np

from app.errors import Invalid
from app.forecasting.allocation.backtest import Holding, daily_market, hold_top, overlapping
from app.forecasting.arrays import finite
from app.forecasting.data.predictions import Predictions, scored_rows
from app.forecasting.data.series import apy_pct, percent
from app.forecasting.models.registry import BASELINES, DEFAULT_MODEL, checked_names
from app.schemas.leaderboard import Backtest, BacktestQuery, LeftOut, Strategy
from app.services.benchmarks.predictions import stored_predictions
from app.services.benchmarks.read import erratic_names, require_finished
from app.services.runtime import Runtime
from app.services.series.lookup import choices, normalised
from app.store import benchmarks
from app.store.tables import BenchmarkRow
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
    only = [normalised(each) for each in query.pools.split(",")] if query.pools else None
    with runtime.database.read() as session:
        benchmark = require_finished(session, benchmark_id)
        (model,) = checked_names([query.model or _default_model(benchmark)])
        members = benchmarks.members(session, benchmark_id, with_series=True)
        found = stored_predictions(session, benchmark, [model], only)
    pools = [each for each in members if each.kind == "pool" and each.name in (only or [each.name])]
    tables = {m.name: scored_rows(found[m.name][model]) for m in pools if m.name in found}
    sound = {name: rows for name, rows in tables.items() if not rows["unranked"].all()}

    units = {each.name: each.series.denomination if each.series else None for each in pools}
    if query.denomination or not only:  # Pools that the caller names may be mixed.
        unit = query.denomination or _commonest_unit(sound, units)
        candidates = {name: rows for name, rows in sound.items() if units[name] == unit}
    else:
        candidates = sound
    names = overlapping(candidates)

    def reason(name: str) -> str:
        if name not in tables:
            return f"{model} has no result on it."
        if name not in sound:
            return "It was erratic, or flagged for a loss, throughout its test period."
        if name not in candidates:
            return f"Its denomination is {units[name] or 'not known'}."
        return "Its test period does not overlap the others'."

    left_out = [LeftOut(name=name, reason=reason(name)) for name in units if name not in names]
    # A lone pool is replayed only if the default denomination is what left out the others.
    comparable = names if query.denomination else overlapping(sound)
    if not names or len(comparable) < 2:
        causes = choices([f"{each.name} ({each.reason})" for each in left_out])
        raise Invalid(
            "A backtest needs at least two sound pools whose test periods overlap."
            + f" Left out: {causes}" * bool(causes)
        )
    erratic = erratic_names(pools)
    market = daily_market([tables[name] for name in names], [name in erratic for name in names])
    held_in = {units[name] for name in names}
    strategies = {
        "forecast": (market.expected, query.top),
        "trailing_apy": (market.trailing, query.top),
        "equal_weights": (market.expected, len(names)),
    }
    return Backtest(
        benchmark=benchmark_id,
        simulated=benchmark.simulated,
        model=model,
        top=query.top,
        cost_bps=query.cost_bps,
        denomination=held_in.pop() if len(held_in) == 1 else None,
        pools=names,
        left_out=left_out,
        days=market.days.tolist(),
        strategies=[
            _strategy(name, hold_top(market, ranking, count, query.cost_bps / 1e4))
            for name, (ranking, count) in strategies.items()
        ],
        leaves_out=TOTAL_LEAVES_OUT if benchmark.spec.target.has_parts else LEAVES_OUT,
    )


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
