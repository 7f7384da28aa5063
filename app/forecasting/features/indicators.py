"""Calendar, momentum and balance features that several protocols use."""

import numpy as np

from app.forecasting.arrays import Floats, Ints, ratio
from app.forecasting.data.series import Series
from app.times import DAY, HOUR


def calendar(origins: Ints) -> dict[str, Floats]:
    months = origins.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)
    turns = {"hour": origins // HOUR / 24, "weekday": origins // DAY / 7, "month": months / 12}
    return {
        f"{name}_{wave.__name__}": wave(2 * np.pi * (turn % 1)).round(6)
        for name, turn in turns.items()
        for wave in (np.sin, np.cos)
    }


def weekend_days(times: Ints) -> Floats:
    """How many Saturdays and Sundays have passed by each time, in UTC."""
    weeks, rest = np.divmod(times + 3 * DAY, 7 * DAY)  # 1970 began on a Thursday.
    return 2 * weeks + np.maximum(rest / DAY - 5, 0)


def relative_strength(changes: Floats) -> Floats:
    """The RSI of each row of changes, from 0 to 100."""
    return 100 * ratio(np.maximum(changes, 0).sum(axis=1), np.abs(changes).sum(axis=1))


def balance_extremes(series: Series) -> tuple[Floats, Floats, Floats]:
    """The largest, smallest and total token balance in each row; blank if any token's is."""
    balances = series.balances
    if len(balances) < 2:
        balances = np.full((1, len(series.times)), np.nan)
    return balances.max(axis=0), balances.min(axis=0), balances.sum(axis=0)


def token_imbalance(series: Series) -> Floats:
    """The largest token balance less the smallest, as a share of all of them.

    Stored models know it as `imbalance`, so it counts tokens. `Holdings` has shares by value.
    """
    largest, smallest, total = balance_extremes(series)
    return ratio(largest - smallest, total)
