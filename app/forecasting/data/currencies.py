"""The currency that a coin tracks, as far as its symbol tells."""

import re

FAMILIES = {
    "USD": r"\w*usd\w*|\w{0,3}(dai|frax|dola|gho)e?|fxb\d*",
    "ETH": r"\w*eth(\w|plus)?",
    "BTC": r"\w*btc\w*",
    "EUR": r"\w*eur\w{0,2}",
}


def currency_of(symbol: str) -> str | None:
    """None if the symbol, in small letters, fits no currency or several."""
    fits = [unit for unit, pattern in FAMILIES.items() if re.fullmatch(pattern, symbol[:32])]
    return fits[0] if len(fits) == 1 else None
