"""Ensembles and the allocation backtest. Both come from stored predictions, with no retraining."""

import numpy as np

from app.errors import Invalid
from app.forecasting import backtest as allocation
from app.forecasting.ensembles import Ensembles as Errors
from app.forecasting.ensembles import every_ensemble
from app.forecasting.metrics import finite
from app.forecasting.models.registry import AUTO, BASELINES, REFERENCE, checked_names
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.series import DAY, apy_pct
from app.schemas.leaderboard import Backtest, BacktestQuery, Contribution, Ensembles, Strategy
from app.services.leaderboard import finished, stored_predictions
from app.services.names import normalised
from app.services.runtime import Runtime
from app.store import benchmarks

MAX_MODELS = 12
MAX_AVERAGES = 200_000_000
LEAVES_OUT = (
    "Token rewards, depegs and the coins' own prices are left out: only virtual-price growth "
    "counts, so compare pools of one denomination. Gas and slippage count only as the cost given."
)


def ensembles(
    runtime: Runtime, benchmark_id: int, models: str | None, series: str | None
) -> Ensembles:
    with runtime.database.read() as connection:
        benchmark = finished(connection, benchmark_id)
        scored = {row["model"]: row for row in benchmark.leaderboard}
        names = (
            checked_names(models.split(","))
            if models
            else [m for m in scored if m not in BASELINES]
        )
        rows = max(row["test_rows"] * row["series_count"] for row in scored.values())
        if len(names) < 2:
            raise Invalid("An ensemble needs two models besides the baselines. Benchmark more.")
        if len(names) > MAX_MODELS or (not series and rows * 2 ** len(names) > MAX_AVERAGES):
            raise Invalid(
                f"{len(names)} models make too many ensembles. Choose at most {MAX_MODELS} with "
                "?models=a,b,c, or one series with ?series=."
            )
        kinds = {each.name: each.kind for each in benchmarks.members_of(connection, benchmark_id)}
        only = [normalised(series)] if series else None
        found = stored_predictions(connection, benchmark, [*names, *REFERENCE.values()], only)
    complete = {name: tables for name, tables in found.items() if tables.keys() >= set(names)}
    if not complete:
        raise Invalid(
            "These models did not all finish on any one series. Choose others with ?models=."
        )

    protocol = PROTOCOLS[benchmark.protocol]
    errors = every_ensemble(protocol, [[tables[m] for m in names] for tables in complete.values()])
    reference = every_ensemble(protocol, [[t[REFERENCE[kinds[n]]]] for n, t in complete.items()])
    order = np.argsort(
        errors.errors["mae" if protocol.ranking == "skill" else "rmse"], kind="stable"
    )
    count = len(order) - len(names)
    return Ensembles(
        benchmark=benchmark_id,
        simulated=benchmark.simulated,
        unit=protocol.unit,
        count=count,
        caution=f"The best of {count} ensembles is picked on test rows, which flatters it.",
        series=list(complete),
        reference=_errors_of(reference, 0),
        rows=[
            {
                "rank": rank,
                "models": [m for m, used in zip(names, errors.membership[at], strict=True) if used],
                "size": int(errors.membership[at].sum()),
                **_errors_of(errors, at),
            }
            for rank, at in enumerate(order, 1)
        ],
        contributions=[_contribution(errors, at, name) for at, name in enumerate(names)],
    )


def backtest(runtime: Runtime, benchmark_id: int, query: BacktestQuery) -> Backtest:
    with runtime.database.read() as connection:
        benchmark = finished(connection, benchmark_id)
        # Not the leaderboard's winner: that was picked on the very rows that this would trade on.
        usual = (AUTO, *benchmark.models[len(BASELINES) :], REFERENCE["pool"])
        (model,) = checked_names([query.model or next(m for m in usual if m in benchmark.models)])
        eligible = {
            each.name
            for each in benchmarks.members_of(connection, benchmark_id)
            if each.kind == "pool" and query.denomination in (None, each.denomination)
        }
        only = [normalised(each) for each in query.pools.split(",")] if query.pools else None
        found = stored_predictions(connection, benchmark, [model], only)
    tables = {name: each[model] for name, each in found.items() if name in eligible}
    market = allocation.market(list(tables.values())) if len(tables) > 1 else None
    if not market or not len(market.days):
        raise Invalid("A backtest needs at least two pools whose test periods overlap.")

    strategies = {
        "forecast": (market.forecast, query.top),
        "trailing_apy": (market.trailing, query.top),
        "equal_weights": (market.forecast, len(tables)),
    }
    holdings = {
        name: allocation.hold_top(market, ranking, count, query.cost_bps / 1e4)
        for name, (ranking, count) in strategies.items()
    }
    return Backtest(
        benchmark=benchmark_id,
        simulated=benchmark.simulated,
        model=model,
        top=query.top,
        cost_bps=query.cost_bps,
        pools=list(tables),
        days=market.days.tolist(),
        strategies=[_strategy(name, holding) for name, holding in holdings.items()],
        leaves_out=LEAVES_OUT,
    )


def _errors_of(errors: Errors, at: int) -> dict[str, float | None]:
    return {metric: finite(values[at]) for metric, values in errors.errors.items()}


def _contribution(errors: Errors, at: int, name: str) -> Contribution:
    rmse_with, rmse_without = errors.contribution(at, "rmse")
    mae_with, mae_without = errors.contribution(at, "mae")
    return Contribution(
        model=name,
        rmse_with=rmse_with,
        rmse_without=rmse_without,
        mae_with=mae_with,
        mae_without=mae_without,
        improvement_pct=100 * (1 - rmse_with / rmse_without) if rmse_without else None,
    )


def _strategy(name: str, holding: allocation.Holding) -> Strategy:
    cumulative = 100 * np.expm1(np.cumsum(holding.growth))
    return Strategy(
        name=name,
        apy_pct=float(apy_pct(holding.growth.mean(), DAY)),
        return_pct=cumulative[-1],
        turnover=holding.turnover,
        cumulative_pct=cumulative.tolist(),
    )
