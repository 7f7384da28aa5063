"""A forecast in plain words."""

from collections import defaultdict
from collections.abc import Iterator

from app.forecasting.features.plain_names import plain_name
from app.forecasting.total_yield.fall import FALL
from app.services.series.status import DROPPED, in_force
from app.store.tables import ForecastRow, Json, SeriesRow
from app.times import iso_date

PART_NAMES = {"base": "base yield", "staking": "staking yield", "rewards": "reward yield"}
REFERENCES = {
    "trailing_1d": "assuming that the last day repeats",
    "trailing_7d": "assuming that the last week repeats",
    "no_change": "assuming no change",
}
EVIDENCE = {
    "better": "which is more than chance explains",
    "worse": "which is more than chance explains",
    "not distinguishable": "which could be chance",
    "too short to tell": "but the test was too short to rule out chance",
}
NOTABLE_CHANGE = 0.1  # Of today's total.
SMALLEST_TOTAL_PCT = 0.1  # Near 0, every change would be notable.


def explain(record: SeriesRow, row: ForecastRow, fields: Json) -> str:
    """`fields` are the reply's."""
    sentences = [
        *_headline(row, fields),
        *(
            _parts(row, fields)
            if fields["expected_apy_pct"] is not None and fields.get("parts")
            else ()
        ),
        *([record.rewards_error] if row.spec.target.has_parts and record.rewards_error else ()),
        *_drivers(fields["drivers"]),
        *_blank_covariates(fields.get("blank_covariates", [])),
        *_evidence(row, fields),
        *in_force(record, row.spec.target).values(),
        *([DROPPED] if record.by_rule == "dropped" else ()),
        *(["The data is simulated."] if record.simulated else ()),
    ]
    return " ".join(sentences)


def _headline(row: ForecastRow, fields: Json) -> Iterator[str]:
    hours, name = row.spec.horizon_hours, fields["name"]
    span = f"{hours // 24} days" if hours > 24 and not hours % 24 else f"{hours}-hour period"
    period = f"Over the {span} from {iso_date(row.forecast.as_of)}"
    odds = f"There is a {fields['level']:.0%} chance"
    if (expected := fields["expected_apy_pct"]) is None and row.spec.target.has_parts:
        yield f"The data of {name} gives no credible yearly rate."
        return
    if expected is None:
        yield f"{period}, {name} is forecast to change by {fields['return_pct']:+.2f}%."
        if fields["upper"] is not None:
            yield f"{odds} that it ends between {fields['lower']:.6g} and {fields['upper']:.6g}."
        return
    today = fields["trailing_apy_pct"]
    against = "" if today is None else f", against {today:.2f}% at today's rate"
    scope = "" if row.spec.target.has_parts else " in base yield"
    yield f"{period}, {name} is expected to earn {expected:.2f}% a year{scope}{against}."
    lower, upper = fields["apy_lower_pct"], fields["apy_upper_pct"]
    if lower is not None:
        bounds = f"at least {lower:.2f}%" if upper is None else f"{lower:.2f}% to {upper:.2f}%"
        yield f"{odds} that it earns {bounds}."
    if (chance := fields.get("fall_chance")) is not None and today is not None:
        subject = "The chance" if fields["boost"] == 1 else "Without the boost, the chance"
        yield f"{subject} that it earns over {FALL:.0%} less than today's rate is {chance:.0%}."


def _parts(row: ForecastRow, fields: Json) -> Iterator[str]:
    known = {part: apy for part, apy in fields["parts"].items() if apy is not None}
    if len(known) > 1:
        shares = (f"{apy:.2f}% in {PART_NAMES[part]}" for part, apy in known.items())
        yield f"The total is made up of {listed([*shares])}."
    notable = NOTABLE_CHANGE * max(abs(fields["trailing_apy_pct"] or 0), SMALLEST_TOTAL_PCT)
    for part, apy in known.items():
        today = fields["today"][part]
        if today is not None and abs(apy - today) > notable:
            direction = "rise" if apy > today else "fall"
            yield f"The {PART_NAMES[part]} is expected to {direction} from today's {today:.2f}%."
    if unknown := [name for part, name in PART_NAMES.items() if part not in known]:
        verb = "is" if len(unknown) == 1 else "are"
        yield f"Its {listed(unknown)} {verb} not known, and so not counted."
    if known.get("rewards") and fields["boost"] == 1:
        yield "Rewards are unboosted."
    elif known.get("rewards") and row.details["breakdown"]["crv_shares"] is None:
        yield (
            f"All its rewards are boosted {fields['boost']:g} times, since the data does not say "
            "how much of them is CRV. Only CRV can be boosted, so this is the most that they pay."
        )
    elif known.get("rewards"):
        yield f"Its CRV rewards are boosted {fields['boost']:g} times."


def _drivers(drivers: list[Json]) -> Iterator[str]:
    effects = defaultdict[str, float](float)
    for each in drivers:
        if name := plain_name(each["feature"]):
            effects[name] += each["effect_bps"]
    if effects:
        name = max(effects, key=lambda each: abs(effects[each]))
        direction = "raises" if effects[name] > 0 else "lowers"
        yield f"Beyond its recent level, what {direction} the forecast most is {name}."


def _blank_covariates(names: list[str]) -> Iterator[str]:
    if names:
        yield f"It was made without {listed(names)}, of which this series has no recent value."


def _evidence(row: ForecastRow, fields: Json) -> Iterator[str]:
    if fields["borrowed"]:
        yield "This forecast is untested: no benchmark has checked it on this history."
    elif (skill := fields["skill"]) is not None and fields["verdict"] in EVIDENCE:
        change = f"{abs(skill):.0%} {'smaller' if skill >= 0 else 'larger'}"
        yield (
            f"Tested on this history, its errors were {change} than those of "
            f"{REFERENCES[row.reference]}, {EVIDENCE[fields['verdict']]}."
        )


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
