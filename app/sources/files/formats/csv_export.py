"""Export frames as CSV that keeps full precision and is safe to open in a spreadsheet."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from app.forecasting.data.series import PRICE_SUFFIX
from app.forecasting.targets import Kind
from app.sources.files import column_names

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def to_csv(frame: pd.DataFrame) -> bytes:
    """Floats in their shortest exact form, and text that a spreadsheet will not run."""
    safe = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype(object).map(_escape)
    return safe.rename(columns=_escape).to_csv(index=False, lineterminator="\r\n").encode()


def observations_csv(frame: pd.DataFrame, kind: Kind) -> bytes:
    """A file that `read_file` turns back into `frame`, bit for bit."""
    names = {"time": "timestamp", "value": "virtual_price" if kind == "pool" else "close"}
    token_prices = (name for name in frame.columns if name.endswith(PRICE_SUFFIX))
    if any(column_names.matches(name, column_names.OWN_PRICE) for name in token_prices):
        del names["value"]  # Only beside `value` is a name such as `lp_price` read as a token's.
    elif len(frame) and frame["value"].isna().all():
        frame = frame.drop(columns="value")
    return to_csv(frame.assign(time=iso_times(frame["time"])).rename(columns=names))


def iso_times(times: "pd.Series[int]") -> NDArray[np.str_]:
    """ISO 8601, with microseconds only if some time has them."""
    moments = times.to_numpy().astype("datetime64[us]")
    whole_seconds = (moments == moments.astype("datetime64[s]")).all()
    return np.datetime_as_string(moments, "s" if whole_seconds else "us", timezone="UTC")


def _escape(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
