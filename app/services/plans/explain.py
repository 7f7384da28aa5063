"""A plan in plain words, and what it rests on."""

from collections.abc import Iterable, Iterator

from app.forecasting.allocation.deposits import Moves
from app.schemas.plans import Allocation, Move, Plan, PlanQuery
from app.services.forecasts.explain import listed

NAMED = 3
LARGE_SHARE = 0.25  # Of a pool's TVL.
WARNING_LIGHT = "Flags are a warning light: they cannot see a contract exploit coming."


def explain(plan: Plan, passed_up: Moves | None) -> str:
    """`passed_up` is, for a plan that stays, the move that would be best if moving were free."""
    span = period(plan.horizon_hours)
    sentences = [
        *(_stay(plan, passed_up, span) if passed_up else _move(plan, span)),
        *(f"{a.name} is left as it is. {a.note}" for a in plan.allocations if _is_unjudged(a)),
        *_cautions(plan),
    ]
    return " ".join(sentences)


def assumptions(plan: Plan, query: PlanQuery) -> Iterator[str]:
    yield "Your deposit dilutes fees and rewards, and other depositors do not react to it."
    yield f"Moving costs {query.cost_bps:g} basis points. Leaving at the end is not counted."
    gas = f"Gas is {dollars(query.gas_usd)} for each deposit or withdrawal."
    yield gas if query.gas_usd else "Gas is not counted, since none was given."
    if any(each.slippage_usd is not None for each in plan.moves):
        yield (
            "Slippage is for a deposit or withdrawal in the one coin that costs least, but for "
            "leaving a flagged pool in its scarcest coin."
        )
    if unknown := [each for each in plan.moves if each.slippage_usd is None]:
        yield (
            f"Slippage is not counted for {_names(unknown)}: it needs a stable pool's balances "
            "and amplification."
        )
    if partial := [each for each in plan.allocations if each.partial]:
        yield f"A part of the yield of {_names(partial)} is not known, and so not counted."
    yield f"The coins are taken to keep their value. {WARNING_LIGHT}"


def dollars(amount: float) -> str:
    digits = 0 if abs(amount) >= 100 or amount == round(amount) else 2
    return f"{'-' * int(amount < 0)}${abs(amount):,.{digits}f}"


def period(hours: int) -> str:
    return f"{hours // 24} days" if hours > 24 and not hours % 24 else f"{hours} hours"


def _stay(plan: Plan, passed_up: Moves, span: str) -> Iterator[str]:
    judged = [each for each in plan.allocations if not _is_unjudged(each)]
    if judged:
        where = "where it is" if judged == plan.allocations else f"in {_names(judged)}"
        income = dollars(plan.stay_income_usd)
        yield f"Stay. Your money is expected to earn {income} in {span} {where}."
    elif plan.allocations:
        yield "No move is advised, since what you hold cannot be judged."
    elif plan.as_of is None:
        first = plan.left_out[0]
        yield f"Stay in cash: no pool can take the money. For example, {first.name}: {first.cause}"
    else:
        yield f"Stay in cash: no deposit is expected to pay for itself in {span}."
    if passed_up.changes.any():
        extra, cost = dollars(passed_up.extra_income), dollars(passed_up.cost)
        yield f"Another split would earn {extra} more, but cost {cost} to reach."
    elif judged:
        yield "No other split is expected to earn more."


def _move(plan: Plan, span: str) -> Iterator[str]:
    yield from (
        f"Money must leave {each.name}. {each.reason}" for each in plan.moves if each.reason
    )
    for action, word in (("withdraw", "from"), ("deposit", "in")):
        if moves := [each for each in plan.moves if each.action == action]:
            total = dollars(sum(each.amount_usd for each in moves))
            yield f"{action.title()} {total} {word} {_names(moves)}."
    gain, cost = plan.expected_gain_usd, plan.costs.total_usd
    yield (
        f"In {span} that is expected to earn {dollars(abs(gain))} "
        f"{'more' if gain >= 0 else 'less'} than staying put, after {dollars(cost)} of costs."
    )
    if gain < 0:
        yield "That does not count the risk of staying."
    elif cost and plan.break_even_days is not None:
        days = plan.break_even_days
        yield f"It breaks even {f'after {days:.0f} days' if days >= 1.5 else 'in a day or so'}."


def _cautions(plan: Plan) -> Iterator[str]:
    if plan.cash_usd >= 1 and plan.allocations:
        yield f"{dollars(plan.cash_usd)} stays in cash: within your limits, no pool is worth more."
    if large := [each for each in plan.allocations if (each.tvl_share or 0) > LARGE_SHARE]:
        yield f"You would hold over {LARGE_SHARE:.0%} of {_names(large)}, which makes leaving hard."
    flags = dict.fromkeys(kind for each in plan.allocations for kind in each.flags)
    for kind in flags:
        pools = [each for each in plan.allocations if kind in each.flags]
        yield f"Flagged ({kind.replace('_', ' ')}): {_names(pools)}."
    if plan.simulated:
        yield "The data is simulated."


def _is_unjudged(allocation: Allocation) -> bool:
    return allocation.expected_apy_pct is None and allocation.note is not None


def _names(pools: Iterable[Allocation | Move]) -> str:
    names = [each.name for each in pools]
    if len(names) > NAMED + 1:
        names[NAMED:] = [f"{len(names) - NAMED} other pools"]
    return listed(names)
