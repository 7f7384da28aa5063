"""A pool's size and reserves, as they were known at any moment."""

import numpy as np

from app.forecasting.allocation.stableswap import Reserves
from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.holdings import Holdings
from app.forecasting.data.series import Series
from app.forecasting.events.normal import normal
from app.times import DAY

TVL_LIFE, LEAP = 30 * DAY, 3
HIGHEST_AMPLIFICATION = 100_000  # Above it, the figure is a crypto pool's, on another scale.


def tvl_at(series: Series, times: Ints) -> Floats:
    """What a deposit is diluted against. NaN without a recent reading.

    A leap is not believed until it is the week's median, since it would hide the dilution.
    """
    if (tvl := series.readings.get("tvl")) is None:
        return np.full(len(times), np.nan)
    usual = normal(series.times, tvl, days=7, fewest=1)
    sound = np.where((tvl > LEAP * usual) & (usual > 0), usual, tvl)
    read_at = series.last_known(np.where(np.isnan(tvl), np.nan, series.times), times)
    newest = series.last_known(series.times.astype(float), times)
    return np.where(newest - read_at <= TVL_LIFE, series.last_known(sound, times), np.nan)


def reserves_at(series: Series, times: Ints) -> list[Reserves | None]:
    """None unless it is a stable pool whose balances and amplification are known."""
    if "amplification" not in series.extras or not (holdings := Holdings.of(series)).coins:
        return [None] * len(times)
    shares = np.array([series.last_known(each, times) for each in holdings.shares]).T
    amplification, *fees = (
        series.last_known(series.extra(name), times)
        for name in ("amplification", "fee", "offpeg_fee_multiplier")
    )
    stable = (amplification >= 1) & (amplification <= HIGHEST_AMPLIFICATION)
    known = stable & (shares > 0).all(axis=1) & (not holdings.mixes_currencies)
    rows = zip(shares.tolist(), amplification.tolist(), *np.nan_to_num(fees).tolist(), strict=True)
    return [Reserves(*row) if each else None for row, each in zip(rows, known, strict=True)]
