"""The connectors' readings as a frame of observations."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from app.forecasting.data.series import BALANCE_SUFFIX
from app.sources.catalogue import Token

Row = Mapping[str, float | None]


def observations(rows: Iterable[Row], extras: Sequence[str]) -> pd.DataFrame:
    """A reading with no price is a gap. Any other missing figure is a blank."""
    priced = [row for row in rows if row["value"]]
    figures = dict.fromkeys(["value", *extras], "float64")
    return pd.DataFrame(priced, columns=["time", *figures]).astype({"time": "int64", **figures})


def balance_columns(coins: Sequence[Token]) -> list[str]:
    """A token's deployer chooses its symbol, so it may be any text, or the same as another's."""
    names = [re.sub(r"[^a-z0-9]", "", coin.symbol.lower())[:24] or "coin" for coin in coins]
    return [
        (f"{name}_{index}" if names.count(name) > 1 else name) + BALANCE_SUFFIX
        for index, name in enumerate(names)
    ]
