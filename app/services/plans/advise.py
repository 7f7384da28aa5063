"""The plan for a sum of money, as a reply."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.errors import Invalid
from app.forecasting.allocation.deposits import Costs, Moves
from app.forecasting.allocation.plan import best_moves
from app.forecasting.arrays import finite, ratio
from app.forecasting.data.series import apy_pct, growth_of
from app.remedies import add_series
from app.schemas.plans import Allocation, Move, Plan, PlanCosts, PlanQuery
from app.services.plans.candidates import Candidate, as_pools, candidates
from app.services.plans.explain import assumptions, explain
from app.services.plans.question import Question, read_question
from app.services.runtime import Runtime
from app.services.series.status import in_force
from app.times import DAY

OVER_LIMIT = "It is over your limit."


def plan(runtime: Runtime, query: PlanQuery) -> Plan:
    with runtime.database.read() as session:
        question = read_question(session, query)
    query, spec, amount = question.query, question.spec, question.amount
    found, left_out = candidates(runtime, question)
    if not (found or left_out):
        cause = f"There is no {query.denomination or 'such'} pool to plan with. Widen any filters."
        raise Invalid(cause, add_series("pool"))
    pools = as_pools(found, question)
    moves = best_moves(pools, amount, query.costs(query.cost_bps), query.limits)
    stays, extra = not moves.changes.any(), moves.extra_income
    costs = {"bps": moves.fees, "gas": moves.gas, "slippage": moves.slippage.sum()}
    costs["total"] = moves.cost
    made = Plan(
        advice="stay" if stays else "move",
        explanation="",
        amount_usd=amount,
        denomination=query.denomination,
        target=spec.target.name,
        horizon_hours=spec.horizon_hours,
        level=query.level,
        as_of=max((each.forecast["as_of"] for each in found if each.forecast), default=None),
        allocations=sorted(_allocations(question, found, moves), key=lambda a: -a.amount_usd),
        cash_usd=max(_cents(amount - moves.amounts.sum()), 0),
        moves=sorted(_moves(question, found, moves), key=_order),
        expected_income_usd=_cents(pools.income(moves.amounts).sum()),
        stay_income_usd=_cents(pools.income(pools.held).sum()),
        costs=PlanCosts(**{f"{name}_usd": _cents(each) for name, each in costs.items()}),
        expected_gain_usd=_cents(moves.gain),
        break_even_days=moves.cost / extra * spec.horizon / DAY if extra > 0 else None,
        left_out=left_out,
        assumptions=[],
        simulated=bool(query.simulated),
    )
    free = best_moves(pools.without_slippage(), amount, Costs(), query.limits) if stays else None
    passed_up = free and Moves(pools, free.amounts, moves.costs)
    made.explanation, made.assumptions = explain(made, passed_up), [*assumptions(made, query)]
    return made


def _allocations(
    question: Question, found: Sequence[Candidate], moves: Moves
) -> Iterator[Allocation]:
    pools, amounts, horizon = moves.pools, moves.amounts, question.spec.horizon
    growth = pools.growth_at(amounts)
    kept = np.nan_to_num(ratio(growth, pools.growth), nan=1)
    for at in np.flatnonzero(amounts).tolist():
        each, amount = found[at], amounts[at]
        bounds = np.array(
            [each.forecast.get(f"apy_{end}_pct") for end in ("lower", "upper")], float
        )
        lower, upper = apy_pct(growth_of(bounds, horizon) * kept[at], horizon)
        yield Allocation(
            name=each.record.name,
            amount_usd=_cents(amount),
            held_usd=each.held,
            expected_apy_pct=finite(apy_pct(growth[at], horizon)),
            apy_lower_pct=finite(lower),
            apy_upper_pct=finite(upper),
            pool_apy_pct=each.forecast.get("expected_apy_pct"),
            expected_income_usd=finite(_cents(amount * growth[at])),
            tvl_share=amount / (pools.others[at] + amount) if pools.tvl[at] > 0 else None,
            partial=each.forecast.get("partial", False),
            flags=[*in_force(each.record, question.spec.target)],
            note=each.note,
        )


def _moves(question: Question, found: Sequence[Candidate], moves: Moves) -> Iterator[Move]:
    pools = moves.pools
    forced = pools.held > question.query.limits.ceilings(pools, question.amount)
    for at in np.flatnonzero(moves.changes).tolist():
        each = found[at]
        yield Move(
            action="deposit" if moves.changes[at] > 0 else "withdraw",
            name=each.record.name,
            amount_usd=_cents(abs(moves.changes[at])),
            slippage_usd=_cents(moves.slippage[at]) if at in pools.with_slippage else None,
            reason=(OVER_LIMIT if each.ceiling else each.note) if forced[at] else None,
        )


def _order(move: Move) -> tuple[bool, float]:
    return move.action == "deposit", -move.amount_usd


def _cents(dollars: float) -> float:
    return round(float(dollars), 2) + 0  # Adding 0 turns -0.0 into 0.0.
