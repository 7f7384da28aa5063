"""Patterns that recognise a column by its name. In each tuple, earlier patterns rank higher."""

import re
from collections.abc import Container, Sequence

from app.forecasting.data.series import BALANCE_SUFFIX, POOL_PARAMETERS, PRICE_SUFFIX
from app.sources.files.raw_table import Column
from app.sources.files.read_options import ReadOptions

_USD = "(usd[tc]?)?"
OPEN_TIME = (
    "(open|opening|start)(time|date|timestamp)|(time|date)(open|start)|(time)?periodstart",
)
TIME = (
    *OPEN_TIME,
    "(unix|block|evtblock)?timestamp(utc|ms|s)?|(unix|epoch)(time|ms|seconds)?|blocktime",
    "datetime(utc)?|ds|ts|(snapped|observed|recorded)at",
    "(block|observation)?date(utc)?|day|dt|datum|fecha|data|日期",
    "(utc|gmt)?time(utc)?|t|hour|period|zeit|时间",
    "(close|end)(time|date)|(time|date)(close|end)|(created|updated)at",
)
CLOCK = ("(utc|gmt)?time(stamp)?(utc)?|hour|(uhr)?zeit|heure|hora|时间",)
_DERIVED = "change|diff|delta|growth|return|pct|prev"
VIRTUAL_PRICE = ("(get)?virtualprice|vp|vprice", f"(?!.*({_DERIVED})).*virtualprice.*")
PLAIN_PRICE = (
    f"clos(e|ing)(price|last)?{_USD}|priceclose",
    f"adj(usted)?close|last(price)?|schluss(kurs)?|zuletzt|dernier|último|cierre|收盘价?|{_USD}close",
    f"prices?{_USD}|usdprice|kurs|preis|prix|precio|preço",
    "value|y|c|target",
)
LOOSE_PRICE = (
    f"(?!.*(time|date|{_DERIVED})).*close.*",
    f"(?!.*(open|high|low|gas|time|date|scale|oracle|{_DERIVED})).*price.*",
)
PRICE = VIRTUAL_PRICE + PLAIN_PRICE + LOOSE_PRICE
OWN_PRICE = (*VIRTUAL_PRICE, *PLAIN_PRICE, "lp(token)?price")  # Though named like a token's.
YIELD = (".{0,20}ap[ry](base|rewards?|pct|percent)?",)
VALUE = {"pool": PRICE, "coin": PLAIN_PRICE + LOOSE_PRICE + VIRTUAL_PRICE}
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
OPEN = ("open(ing)?(price)?|priceopen|o",)
COIN = ("(high|low)(price)?|price(high|low)|h|marketcaps?(usd)?",)
_KNOWN = sum(EXTRA.values(), TIME + CLOCK + PRICE + SIMULATED + DENOMINATION + OPEN + COIN)
# These two are matched against each word of a name.
_RATE = re.compile(r".*ap[ry]s?|ap[ry](base|reward).*|yields?|rates?|interest|percent.*|pct|%")
_MEASURE = re.compile(
    rf".*(volume|balance|liquidity|supply|tvl|mcap|marketcap|count).*|({_DERIVED}|fee|price)s?"
    "|open|high|low|bid|ask|spread|min|max|mean|avg|average|median|std|lower|upper|total|sum|cap"
    "|vol|block(number)?|gas|id|index|unnamed|number|row|year|month|week|rank|trades|swaps"
    "|users|holders|ratio|weight|amount|reserves?|rewards?|amp|utili[sz]ation|volatility"
)
PERCENT = re.compile("%|pct|pcent|percent", re.IGNORECASE)
_OF_TOKEN = r"(?:pool[ _]?)?{0}s?+[ _.\[]*(?P<after>[^\W_]+)\]?|(?P<before>.+?)[ _.-]*(?<!im){0}"
_BALANCE = re.compile(_OF_TOKEN.format("balance"))
_TOKEN_PRICE = re.compile(rf"(?:{_OF_TOKEN.format('price')})(?:[ _(]+usd\)?)?")


def _rank(name: str, patterns: Sequence[str]) -> int | None:
    """The first pattern that fits, ignoring case, punctuation, a unit in brackets and a path."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", "", name[:200].lower())
    keys = {re.sub(r"[\W_]", "", part) for part in (bare, bare.rpartition(".")[2] or bare)}
    fits = (any(re.fullmatch(pattern, key) for key in keys) for pattern in patterns)
    return next((position for position, fit in enumerate(fits) if fit), None)


def matches(name: str, patterns: Sequence[str]) -> bool:
    return _rank(name, patterns) is not None


def best(columns: Sequence[Column], patterns: Sequence[str]) -> list[Column]:
    """The columns whose names fit best."""
    ranks = {c: found for c in columns if (found := _rank(c.name, patterns)) is not None}
    return [column for column in ranks if ranks[column] == min(ranks.values())]


def count_required(
    header: Sequence[str], options: ReadOptions, values: Sequence[str] = PRICE
) -> int:
    """How many of the two required columns, of times and of values, the header names."""
    words = {name.lower() for name in header if name}
    return sum(
        (given or "").lower() in words or any(matches(word, known) for word in words)
        for given, known in ((options.time_column, TIME), (options.value_column, values))
    )


def is_recognised(name: str) -> bool:
    of_token = balance_name(name) or token_price_name(name)
    return (
        matches(name, _KNOWN + SERIES) or is_rate(name) or bool(of_token) or name in POOL_PARAMETERS
    )


def is_rate(name: str) -> bool:
    words = _words(name)
    is_price = {"price", "exchange"} & set(words) and "%" not in words
    return not is_price and any(map(_RATE.fullmatch, words))


def is_measure(name: str) -> bool:
    """Whether the name is blank or a known quantity, such as volume, and so not a series name."""
    known = len(name) > 1 and (matches(name, _KNOWN) or is_rate(name) or name in POOL_PARAMETERS)
    return not name or known or any(map(_MEASURE.fullmatch, _words(name)))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|%", name[:200])]


def balance_name(name: str) -> str | None:
    """`dai_balance` for "DAI Balance", "balance_dai" or "balances.dai"; None for other columns."""
    return _token_column(name, _BALANCE, BALANCE_SUFFIX)


def token_price_name(name: str) -> str | None:
    """`dai_price` for "DAI Price (USD)" or "price_dai"; None for other columns."""
    return _token_column(name, _TOKEN_PRICE, PRICE_SUFFIX)


def has_balance(price: str, balances: Container[str | None]) -> bool:
    """By stored names. A sync numbers the price of the token VIRTUAL: `virtual_0_price`."""
    token = price.removesuffix(PRICE_SUFFIX)
    spellings = (token, re.sub(r"^virtual_\d$", "virtual", token))
    return any(each + BALANCE_SUFFIX in balances for each in spellings)


def _token_column(name: str, pattern: re.Pattern[str], suffix: str) -> str | None:
    if len(name) > 80 or not (found := pattern.fullmatch(name.strip().lower())):
        return None
    token = re.sub(r"[^\w.+-]+", "_", found["after"] or found["before"]).lstrip("_.+-")
    return token + suffix if token not in ("", "total", "pool") else None
