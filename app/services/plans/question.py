"""What a plan is asked: the money, where it is now, and the pools that it may go to."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.errors import Invalid
from app.forecasting.spec import Spec
from app.forecasting.targets import TOTAL_YIELD
from app.remedies import correct_option, set_option
from app.schemas.plans import DEFAULT_HOURS, MAX_AMOUNT, PlanQuery
from app.services.forecasts.choose_models import requested_spec
from app.services.forecasts.ranking import listed_pools, passing
from app.services.series.lookup import normalised, require
from app.store.tables import SeriesRow

# A name may hold commas, but digits alone between two are part of a number.
_ENTRY = re.compile(r"\d+,|[^:]*:[^,]*,?|.+")
ROUNDING_USD = 1  # Amounts copied from an earlier plan may add up to a little more.


@dataclass(frozen=True)
class Question:
    query: PlanQuery
    """With every default filled in."""
    spec: Spec
    amount: float
    held: dict[str, float]
    pools: list[SeriesRow]
    """Those that are held or named, and those that pass the filters."""
    passing: set[str]
    excluded: set[str]


def with_defaults(query: PlanQuery) -> PlanQuery:
    usual = {"target": TOTAL_YIELD.name, "horizon_hours": DEFAULT_HOURS}
    missing = {key: value for key, value in usual.items() if getattr(query, key) is None}
    return query if query.benchmark else query.model_copy(update=missing)


def read_question(session: Session, query: PlanQuery) -> Question:
    query, held = with_defaults(query), parse_holdings(query.hold)
    spec, amount = requested_spec(session, "pool", query), _amount(query.amount_usd, held)
    own = [require(session, "pool", name) for name in held]
    only, excluded = (_stored(session, each) for each in (query.pools, query.exclude))

    simulated = _simulated([*own, *only]) if query.simulated is None else query.simulated
    pools, simulated = listed_pools(session, simulated)
    if mixed := [each.name for each in (*own, *only) if each.simulated != simulated]:
        raise Invalid(f"A plan cannot mix real and simulated pools. Leave out {mixed[0]}.")
    pools = only or pools
    denomination = _denomination(query.denomination, own, pools)
    query = query.model_copy(update={"denomination": denomination, "simulated": simulated})

    passed = passing(pools, spec.target, query)
    named = {each.name: each for each in (*passed, *only, *own)}
    open_names, excluded_names = ({each.name for each in group} for group in (passed, excluded))
    return Question(query, spec, amount, held, [*named.values()], open_names, excluded_names)


def parse_holdings(text: str | None) -> dict[str, float]:
    held = {}
    for entry in filter(None, (each.strip(", ") for each in _ENTRY.findall(text or ""))):
        name, _, dollars = entry.rpartition(":")
        try:
            amount = float(dollars.strip().removeprefix("$"))
        except ValueError:
            amount = math.nan
        if not (name.strip() and 0 <= amount <= MAX_AMOUNT):
            raise Invalid(
                f"A holding is given as {entry[:60]!r}. Write each as POOL:USD, as in 3pool:25000, "
                "with commas between pools and none in a number.",
                correct_option("hold"),
            )
        if (name := normalised(name)) in held:
            raise Invalid(
                f"The holdings name {name} twice. Give its sum once.", correct_option("hold")
            )
        held[name] = amount
    return {name: amount for name, amount in held.items() if amount}


def _amount(given: float | None, held: dict[str, float]) -> float:
    total = sum(held.values())
    if not (given or total):
        raise Invalid(
            "Give the holdings that are in pools now, or an amount to place.",
            set_option("amount_usd"),
        )
    if given and given < total - ROUNDING_USD:
        raise Invalid(
            f"The amount is all the money, with the ${total:,.0f} that is held. To add "
            f"${given:,.0f} to that, give {given + total:.0f}.",
            correct_option("amount_usd"),
        )
    return max(given or 0, total)


def _stored(session: Session, names: str | None) -> list[SeriesRow]:
    given = dict.fromkeys(map(normalised, filter(str.strip, (names or "").split(","))))
    return [require(session, "pool", name) for name in given]


def _simulated(named: Sequence[SeriesRow]) -> bool | None:
    return named[0].simulated if named else None


def _denomination(
    given: str | None, own: Sequence[SeriesRow], pools: Sequence[SeriesRow]
) -> str | None:
    """By default that of the holdings; or else dollars, if any pool has them; or the commonest."""
    counts = Counter(each.denomination for each in pools if each.denomination)
    usual = "USD" if "USD" in counts else max(counts, key=counts.__getitem__, default=None)
    chosen = given or next((each.denomination for each in own if each.denomination), usual)
    if others := [each for each in own if each.denomination not in (None, chosen)]:
        raise Invalid(
            f"{others[0].name} is in {others[0].denomination}, and this plan is in {chosen}. "
            "Moving between the two is a trade, so ask for a plan in each."
        )
    return chosen
