"""Infer a pool's denomination (USD, ETH, BTC or EUR) from its coins or its name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from app.forecasting.data.currencies import currency_of
from app.forecasting.data.series import BALANCE_SUFFIX

# Whole symbols, so that a pair such as ETHUSDT or a word such as "tether" is none of them.
COINS = {
    "USD": r"(|[abcfglmorstxy]|py|s?crv|s?frx|mk|al|re|de|ls|fd|su)usd\w{0,2}"
    r"|[acs]?dai|s?frax(bp)?|mim|gho|dola|3crv|3pool",
    "ETH": r"(|w|w?st|r|s|s?frx|cb|ankr|al|o|os|we|e|ez|rs|r?sw|m|ms|puf|px|yn)eth(x|plus)?",
    "BTC": r"(|w|t|s|h|b|o|p|l|e|cb|ren|wib|solv|uni)btc(crv)?",
    "EUR": r"(|s|ag|c|ib)eur[a-z]?",
}
OTHER_WORDS = r"curve|fi|factory|plain|meta|stable(swap)?|pool|lp|ng|ethereum|v?\d+"
AT_PAR = 0.03
"""A coin with an unknown symbol counts as one that it is pooled with, at a price this close."""


def infer(name: str, columns: Iterable[str]) -> str | None:
    """Use the coins of the balance columns, or else the name. None if any coin is unknown."""
    tokens = [
        each.removesuffix(BALANCE_SUFFIX) for each in columns if each.endswith(BALANCE_SUFFIX)
    ]
    if any(map(_unit, tokens)):
        return _shared_unit(map(_unit, tokens))
    words = re.findall(r"[^\W_]+", name)
    return _shared_unit(_unit(each) for each in words if not re.fullmatch(OTHER_WORDS, each))


def of_stable_pool(coins: Sequence[tuple[str, float | None]]) -> str | None:
    """From each coin's symbol and USD price. Coins that wrap one other token count in that."""
    symbols, prices = [plain_symbol(symbol) for symbol, _ in coins], [each for _, each in coins]
    units = [_unit(each) or currency_of(each) for each in symbols]
    if not any(units):
        return _wrapped_token(symbols)
    known = [(unit, price) for unit, price in zip(units, prices, strict=True) if unit and price]

    def at_par(price: float | None) -> str | None:
        return _shared_unit(u for u, other in known if price and abs(price / other - 1) < AT_PAR)

    return _shared_unit(unit or at_par(price) for unit, price in zip(units, prices, strict=True))


def plain_symbol(symbol: str) -> str:
    """In small letters and digits alone. A token's deployer can choose any text."""
    spelt = unicodedata.normalize("NFKD", symbol).lower().replace("+", "plus").replace("₮", "t")
    return re.sub(r"[^a-z0-9]", "", spelt)


def _shared_unit(units: Iterable[str | None]) -> str | None:
    distinct = set(units)
    return distinct.pop() if len(distinct) == 1 else None


def _unit(symbol: str) -> str | None:
    return next((unit for unit, coins in COINS.items() if re.fullmatch(coins, symbol)), None)


def _wrapped_token(symbols: list[str]) -> str | None:
    """LINK for LINK and sLINK."""
    shortest = min(symbols, key=len, default="")
    is_shared = 3 <= len(shortest) <= 12 and all(each.endswith(shortest) for each in symbols)
    return shortest.upper() if is_shared else None
