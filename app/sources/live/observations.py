"""Build a frame of observations from a connector's rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from app.forecasting.data.series import BALANCE_SUFFIX, PRICE_SUFFIX
from app.sources.catalogue import Token

Row = Mapping[str, float | None]


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


blank_if_invalid = WrapValidator(_or_none)
"""For a field that is not worth failing a sync for."""
Figure = Annotated[Annotated[float, Field(ge=0, allow_inf_nan=False)] | None, blank_if_invalid]


def observations(rows: Iterable[Row], extras: Sequence[str]) -> pd.DataFrame:
    """Rows with no price are dropped. Any other missing value becomes NaN."""
    priced = [row for row in rows if row["value"]]
    dtypes = dict.fromkeys(["value", *extras], "float64")
    return pd.DataFrame(priced, columns=["time", *dtypes]).astype({"time": "int64", **dtypes})


def coin_columns(coins: Sequence[Token], suffix: str = BALANCE_SUFFIX) -> list[str]:
    """A token's deployer chooses its symbol, so it may be any text, or the same as another's."""
    names = [re.sub(r"[^a-z0-9]", "", coin.symbol.lower())[:24] or "coin" for coin in coins]
    taken = [*names, "virtual"] if suffix == PRICE_SUFFIX else names  # There is a coin VIRTUAL.
    return [
        (f"{name}_{index}" if taken.count(name) > 1 else name) + suffix
        for index, name in enumerate(names)
    ]
