"""Turn a file's rates into the stored quotes: base and staking as APYs, and rewards as APRs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Floats
from app.forecasting.total_yield.quotes import QUOTE_NAMES
from app.sources.files.raw_table import Column, RawTable, quote, quote_all
from app.sources.files.read_options import ReadOptions, ReadReport
from app.sources.files.yields.rate_names import Rate, is_defillama, meanings
from app.sources.files.yields.rate_units import RateReader

HIGHEST_RATE_PCT = 1_000_000  # A new pool's rewards can be 50,000% for a day.
ROUNDING_PCT = 0.011  # How far a total and its parts can differ, at two decimals.
PERIODS = 365  # Curve compounds its base APY daily.
COMPOUNDED = ("base", "staking", "total")
REWARDS = {"rewards", "crv", "extra"}
_ANY_RATE = re.compile("ap[ry]s?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Quote:
    rate: Rate
    values: Floats
    """In percent."""

    @property
    def column(self) -> Column:
        return self.rate.column


def read_quotes(
    rates: Sequence[Rate], priced: bool, table: RawTable, options: ReadOptions, how: ReadReport
) -> dict[str, Quote]:
    """By stored name. What was converted, worked out or left out is noted in `how`."""
    reader = RateReader(rates, table, options, how)
    found: dict[str, Quote] = {}
    lost = set()
    for part in dict.fromkeys(rate.part for rate in rates if rate.part != "total"):
        same = [rate for rate in rates if rate.part == part]
        try:
            rate = _choose(same)
            _converted(read := Quote(rate, reader.read(rate)))
            _refuse_crv_above_rewards(found | {part: read})
            found[part] = read
        except Invalid as problem:
            # A file of prices is of use without its rates, so a doubtful one does not refuse it.
            if not priced or options.rates or any(rate.has_stored_name for rate in same):
                raise
            how.notes.append(f"{quote(same[0].column.name)} is not in total yield. {problem.cause}")
            lost.add(part)
    if not lost & REWARDS:
        _add_up_rewards(found, how)
    if not lost and (total := _usable_total(rates, found, priced, reader)):
        found["total"] = Quote(total, reader.read(total))
        _fill_from_total(found, how)
    used = {each.column for each in found.values()}
    how.ignored_columns += [rate.column.name for rate in rates if rate.column not in used]
    others = [name for name in how.ignored_columns if _ANY_RATE.search(name) and not meanings(name)]
    if others and found and not is_defillama(rates):
        how.notes.append(f"Not in total yield, as no part has such a name: {quote_all(others)}.")

    quotes = {QUOTE_NAMES[p]: _converted(q, how) for p, q in found.items() if p in QUOTE_NAMES}
    how.extra_columns |= {name: each.column.name for name, each in quotes.items()}
    if not priced and not any(np.isfinite(each.values).any() for each in quotes.values()):
        blank = quote_all([rate.column.name for rate in rates if rate.part != "total"])
        raise Invalid(
            f"The file has no prices, and no rates in {blank}. Fill them in or, if it has a total "
            "that holds no rewards, name that 'base_apy_pct'."
        )
    return quotes


def _choose(rates: Sequence[Rate]) -> Rate:
    """Of several for one part, the one that is stored as it is."""
    exact = [rate for rate in rates if rate.has_stored_name]
    unconverted = [rate for rate in rates if rate.compounded == (rate.part in COMPOUNDED)]
    first, *others = exact or unconverted or rates
    if others:
        raise Invalid(
            f"Columns {quote_all([rate.column.name for rate in (first, *others)])} could each be "
            "the same rate. Remove all but one, or give each pool its own rows and a 'pool' column."
        )
    return first


def _refuse_crv_above_rewards(found: dict[str, Quote]) -> None:
    """Some sites list the CRV apart from "rewards", which would then be counted without it."""
    rewards, crv = found.get("rewards"), found.get("crv")
    if rewards and crv and not (rewards.rate.has_stored_name and crv.rate.has_stored_name):
        below = _converted(rewards).values < _converted(crv).values - ROUNDING_PCT
        rewards.column.refuse(
            below & (below.sum() > np.isfinite(crv.values).sum() / 10),
            f"is below {quote(crv.column.name)}, though rewards include the CRV. "
            "If it holds only the other rewards, name it 'extra_reward_apr'.",
        )


def _add_up_rewards(found: dict[str, Quote], how: ReadReport) -> None:
    if "rewards" in found or not (given := [found[p] for p in ("crv", "extra") if p in found]):
        return
    values = given[0].values + sum(np.nan_to_num(each.values) for each in given[1:])
    found["rewards"] = Quote(replace(given[0].rate, part="rewards"), values)
    names = " plus ".join(quote(each.column.name) for each in given)
    how.notes.append(f"No column holds all the rewards, so they are {names}.")


def _usable_total(
    rates: Sequence[Rate], found: dict[str, Quote], priced: bool, reader: RateReader
) -> Rate | None:
    """The total, if it can supply a part that the file leaves blank."""
    total = next((rate for rate in rates if rate.part == "total"), None)
    if not total or "rewards" not in found:
        return None
    if "base" in found:
        blanks = np.isnan(found["base"].values) | np.isnan(found["rewards"].values)
        # Beside our own names, `apy` is the optional column of that name, and no total.
        own = total.column.name == "apy" and any(rate.has_stored_name for rate in rates)
        clear = reader.unit(total) or total.column.sample.matches(".*%").all()
        return total if blanks.any() and clear and not own else None
    if priced:
        return None
    if not ("total" in meanings(total.column.name) or is_defillama(rates)):
        raise Invalid(
            f"Column {quote(total.column.name)} could be the base yield, or the total with "
            "rewards. Name it 'base_apy' or 'total_apy'."
        )
    return total


def _fill_from_total(found: dict[str, Quote], how: ReadReport) -> None:
    """Where just one of base and rewards is blank, it is the rest of the total."""
    total = found["total"]
    unknown = Quote(replace(total.rate, part="base"), np.full(len(total.values), np.nan))
    base, rewards = found.get("base", unknown), found["rewards"]
    both = total.values - (np.nan_to_num(found["staking"].values) if "staking" in found else 0)
    for part, own, other in (("base", base, rewards), ("rewards", rewards, base)):
        rest = np.round(both - other.values, 10)
        rest[(rest < 0) & (rest > -ROUNDING_PCT)] = 0
        filled = np.isnan(own.values) & (rest >= 0 if part == "rewards" else np.isfinite(rest))
        found[part] = Quote(own.rate, np.where(filled, rest, own.values))
        if filled.any():
            source = f"{quote(total.column.name)} less {quote(other.column.name)}"
            how.notes.append(f"In {_rows(filled.sum())}, {QUOTE_NAMES[part]} is {source}.")
    if count := (
        np.isfinite(total.values) & np.isnan(base.values) & np.isnan(rewards.values)
    ).sum():
        how.notes.append(f"In {_rows(count)}, the total has no parts, and was left out.")


def _converted(given: Quote, how: ReadReport | None = None) -> Quote:
    """Compounded or not, as its part is stored. Refuses an impossible rate."""
    rate, values, fix = given.rate, given.values, "Correct or clear it."
    if to_apy := rate.part in COMPOUNDED:
        rate.column.refuse(values <= -100, f"is -100% or less, which no yield is. {fix}")
    else:
        rate.column.refuse(values < 0, f"is negative, which no reward is. {fix}")
    form = ""
    if rate.compounded not in (None, to_apy):
        form = " as an APY" if to_apy else " as an APR"
        with np.errstate(over="ignore"):
            if to_apy:
                values = 100 * np.expm1(PERIODS * np.log1p(values / 100 / PERIODS))
            else:
                values = 100 * PERIODS * np.expm1(np.log1p(values / 100) / PERIODS)
        note = f"{quote(rate.column.name)} is stored{form}, with daily compounding."
        if how and note not in how.notes:
            how.notes.append(note)
    limit = f"is above the limit of {HIGHEST_RATE_PCT:,}%{form}. {fix}"
    rate.column.refuse(np.fmax(values, given.values) > HIGHEST_RATE_PCT, limit)
    return Quote(rate, values)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * int(count != 1)}"
