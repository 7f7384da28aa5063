"""Infer a pool's denomination (USD, ETH, BTC or EUR) from its coins or its name."""

import re
from collections.abc import Iterable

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


def infer(name: str, columns: Iterable[str]) -> str | None:
    """Use the coins of the balance columns, or else the name. None if any coin is unknown."""
    tokens = [
        each.removesuffix(BALANCE_SUFFIX) for each in columns if each.endswith(BALANCE_SUFFIX)
    ]
    if any(map(_unit, tokens)):
        return _shared_unit(tokens)
    words = re.findall(r"[^\W_]+", name)
    return _shared_unit(each for each in words if not re.fullmatch(OTHER_WORDS, each))


def _shared_unit(symbols: Iterable[str]) -> str | None:
    units = set(map(_unit, symbols))
    return units.pop() if len(units) == 1 else None


def _unit(symbol: str) -> str | None:
    return next((unit for unit, coins in COINS.items() if re.fullmatch(coins, symbol)), None)
