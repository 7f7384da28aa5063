"""What columns are called. In each list of patterns, an earlier one is a better match."""

import re
from collections.abc import Sequence

from app.forecasting.series import BALANCE_SUFFIX, Kind

_USD = "(usd[tc]?)?"
TIME = (
    "(open|opening|start)(time|date|timestamp)|(time|date)(open|start)|(time)?periodstart",
    "(unix|block|evtblock)?timestamp(utc|ms|s)?|(unix|epoch)(time|ms|seconds)?|blocktime",
    "datetime(utc)?|ds|ts|(snapped|observed|recorded)at",
    "(block|observation)?date(utc)?|day|dt|datum|fecha|data|日期",
    "(utc|gmt)?time(utc)?|t|hour|period|zeit|时间",
    "(close|end)(time|date)|(time|date)(close|end)|(created|updated)at",
)
CLOCK = ("(utc|gmt)?time(stamp)?(utc)?|hour|(uhr)?zeit|heure|hora|时间",)
_DERIVED = "change|diff|delta|growth|return|pct|prev"
_VIRTUAL_PRICE = ("(get)?virtualprice|vp|vprice", f"(?!.*({_DERIVED})).*virtualprice.*")
_PRICE = (
    f"clos(e|ing)(price|last)?{_USD}|priceclose",
    f"adj(usted)?close|last(price)?|schluss(kurs)?|zuletzt|dernier|último|cierre|收盘价?|{_USD}close",
    f"prices?{_USD}|usdprice|kurs|preis|prix|precio|preço",
    "value|y|c|target",
    f"(?!.*(time|date|{_DERIVED})).*close.*",
    f"(?!.*(open|high|low|gas|time|date|scale|oracle|{_DERIVED})).*price.*",
)
VALUE: dict[Kind, tuple[str, ...]] = {
    "pool": _VIRTUAL_PRICE + _PRICE,
    "coin": _PRICE + _VIRTUAL_PRICE,
}
SERIES = (
    "uniqueid|itemid|series(id|name)?",
    "(pool|coin)(name)?",
    "symbol|ticker|pair|asset",
    "(pool|coin)(id|address)|name|slug|address",
)
EXTRA = {
    "volume": (
        "quote(asset)?vol(ume)?",
        "vol(ume)?",
        "(total|trading|daily|24h)?vol(ume)?s?(24h)?(usd[tc]?|to)?(24h)?",
    ),
    "apy": ("baseapy|apybase", "apy", "(latest)?(base)?(daily)?ap[yr](base)?(pct|pcent|percent)?"),
    "supply": ("supply", "(lp)?(token)?(total)?supply"),
    "tvl": ("tvl", "(tvl|totalvaluelocked)(usd)?"),
}
SIMULATED = ("(is)?simulated",)
DENOMINATION = ("denomination",)
OPEN = ("open(ing)?(price)?|priceopen",)
NOT_A_PRICE = (
    *(pattern for patterns in EXTRA.values() for pattern in patterns),
    f".*(open|high|low|volume|balance|cap|block|fee|count|yield|liquidity|{_DERIVED}).*|id|index|",
)
PERCENT = re.compile("%|pct|pcent|percent", re.IGNORECASE)
_BALANCE = re.compile(
    r"(?:pool[ _]?)?balances?+[ _.\[]*(?P<after>[^\W_]+)\]?|(?P<before>.+?)[ _.-]*(?<!im)balance"
)


def rank(name: str, patterns: Sequence[str]) -> int | None:
    """The first pattern that fits, ignoring case, punctuation, a unit in brackets and a path."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", "", name[:200].lower())
    keys = {re.sub(r"[\W_]", "", part) for part in (bare, bare.rpartition(".")[2] or bare)}
    for position, pattern in enumerate(patterns):
        if any(re.fullmatch(pattern, key) for key in keys):
            return position
    return None


def is_called(name: str, patterns: Sequence[str]) -> bool:
    return rank(name, patterns) is not None


def balance_name(name: str) -> str | None:
    """`dai_balance` for "DAI Balance", "balance_dai" or "balances.dai"; None for other columns."""
    found = _BALANCE.fullmatch(name.strip().lower()) if len(name) <= 80 else None
    if not found:
        return None
    token = re.sub(r"[^\w.+-]+", "_", found["after"] or found["before"]).lstrip("_.+-")
    return token + BALANCE_SUFFIX if token not in ("", "total", "pool") else None
