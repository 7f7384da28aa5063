"""Build a frame of observations from a connector's rows."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from app.forecasting.data.series import BALANCE_SUFFIX
from app.sources.catalogue import Token

Row = Mapping[str, float | None]


def observations(rows: Iterable[Row], extras: Sequence[str]) -> pd.DataFrame:
    """Rows with no price are dropped. Any other missing value becomes NaN."""
    priced = [row for row in rows if row["value"]]
    dtypes = dict.fromkeys(["value", *extras], "float64")
    return pd.DataFrame(priced, columns=["time", *dtypes]).astype({"time": "int64", **dtypes})


def balance_columns(coins: Sequence[Token]) -> list[str]:
    """A token's deployer chooses its symbol, so it may be any text, or the same as another's."""
    names = [re.sub(r"[^a-z0-9]", "", coin.symbol.lower())[:24] or "coin" for coin in coins]
    return [
        (f"{name}_{index}" if names.count(name) > 1 else name) + BALANCE_SUFFIX
        for index, name in enumerate(names)
    ]
