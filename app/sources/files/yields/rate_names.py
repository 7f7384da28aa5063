"""What a column's name says of its rate: the part of the yield, the unit, and APY or APR."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from app.forecasting.data.series import QUOTES
from app.sources.files.raw_table import Column
from app.sources.files.read_options import RateUnit

# A name is a rate's only if all its words are here, so a boosted or a weekly rate is not read.
_WORDS = {
    "vapy": "vapy",
    "tapr": "tapr",
    "apy": "t?apy",
    "apr": "v?apr",
    "plain": "yield",
    "base": "base|fees?|trading|swap",
    "staking": "staking|lst",
    "rewards": "rewards?|emissions?|gauge|farm(?:ing)?",
    "crv": "crv",
    "extra": "extra|other|incentives?",
    "next": "next(?:week)?|future",
    "total": "total",
    "percent": "%|pct|pcent|percent(?:age)?",
    "fraction": "fraction|decimal",
    "daily": "daily|1d|24h",
    "filler": "latest|current|unboosted|min|token|pool|lp|annual(?:i[sz]ed)?|in|pa",
}
_WORD = re.compile("|".join(f"(?P<{meaning}>{words})" for meaning, words in _WORDS.items()))
# The first that fits wins: "Base CRV rewards" are CRV. Curve's site writes vAPY and tAPR.
_PARTS: tuple[tuple[set[str], str | None], ...] = (
    ({"next", "crv"}, "next_crv"),
    ({"next"}, None),
    ({"crv", "extra"}, "rewards"),
    ({"crv"}, "crv"),
    ({"extra"}, "extra"),
    ({"staking", "rewards"}, None),
    ({"base", "rewards"}, None),
    ({"base", "staking"}, None),
    ({"staking"}, "staking"),
    ({"rewards"}, "rewards"),
    ({"tapr"}, "rewards"),
    ({"base"}, "base"),
    ({"total"}, "total"),
    ({"vapy"}, "base"),
    (set(), "total"),
)
_APR_CALLED_APY = re.compile("apyreward|gauge(future)?crvapy")  # By DefiLlama, and by Curve's API.


@dataclass(frozen=True)
class Rate:
    column: Column
    part: str
    """A key of `QUOTE_NAMES`, "extra" for the rewards other than CRV, or "total"."""
    unit: RateUnit | None
    compounded: bool | None
    """True for an APY and False for an APR, if the name says which."""

    @property
    def has_stored_name(self) -> bool:
        return self.column.name in QUOTES


def find_rates(columns: Sequence[Column]) -> list[Rate]:
    return [rate for column in columns if (rate := _as_rate(column))]


def has_parts(rates: Sequence[Rate]) -> bool:
    """Whether these make a yield history. A total alone does not say what it is made of."""
    return any(rate.part != "total" for rate in rates)


def is_defillama(rates: Sequence[Rate]) -> bool:
    """Spelt as in its API, or with all three of its rates, as in its site's CSV."""
    found = {rate.column.name for rate in rates}
    all_three = {"apy", "apybase", "apyreward"} <= set(map(_key, found))
    return all_three or bool({"apyBase", "apyReward"} & found)


def meanings(name: str) -> set[str]:
    """The keys of `_WORDS` that a yearly rate's name holds; none for any other name."""
    words = list(_WORD.finditer(key := _key(name)))
    found = {str(word.lastgroup) for word in words}
    yearly = found & {"apy", "apr", "vapy", "tapr"} or ("plain" in found and "daily" not in found)
    return found if yearly and "".join(word[0] for word in words) == key else set()


def _as_rate(column: Column) -> Rate | None:
    found = meanings(column.name)
    part = next(part for needed, part in _PARTS if needed <= found)
    if not found or not part:
        return None
    apr = bool(found & {"apr", "tapr"} or _APR_CALLED_APY.search(_key(column.name)))
    compounded = not apr if apr or found & {"apy", "vapy"} else None
    if "percent" in found:
        return Rate(column, part, "percent", compounded)
    return Rate(column, part, "fraction" if "fraction" in found else None, compounded)


def _key(name: str) -> str:
    return re.sub(r"[^\w%]|_", "", name[:200].lower())
