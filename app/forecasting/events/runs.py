"""A run on a coin: the pool fills with it, or its price leaves its peg."""

from collections.abc import Iterator

import numpy as np

from app.forecasting.arrays import Floats, Mask
from app.forecasting.data.holdings import Holdings
from app.forecasting.data.series import Series
from app.forecasting.events.episodes import Episode, confirmed, merged
from app.forecasting.events.history import History
from app.forecasting.events.normal import departures, normal
from app.forecasting.events.pairs import Pair, pairs
from app.times import iso_date

# Sizes are logarithms of ratios. An episode that is past either of the first two never settles.
DRAINED = np.log(20)
COLLAPSED = 0.1
AT_PAR, AT_PAR_FACTOR = 0.005, 1.5  # While prices stay this near, a surplus must be larger.
SMALLEST_TVL, SMALLEST_WORTH = 10_000, 10


def imbalances(history: History) -> list[Episode]:
    holdings = Holdings.of(history.series)
    if not holdings.coins:
        return []
    watched = ~nearly_empty(history.series, holdings)
    return merged(each for pair in pairs(holdings) for each in _imbalances(pair, watched))


def depegs(history: History) -> list[Episode]:
    holdings = Holdings.of(history.series)
    if np.isnan(holdings.prices).all():
        return []
    return merged(each for pair in pairs(holdings) for each in _depegs(pair))


def nearly_empty(series: Series, holdings: Holdings) -> Mask:
    """Whether the pool is normally so small that any one trade upsets it."""
    if (tvl := series.readings.get("tvl")) is not None:
        return normal(series.times, tvl) < SMALLEST_TVL
    worth = (holdings.balances * holdings.unit_values).sum(axis=0)
    return (normal(series.times, worth) < SMALLEST_WORTH) & bool(holdings.coins)


def _imbalances(pair: Pair, watched: Mask) -> Iterator[Episode]:
    surplus = pair.surplus
    if not (raised := watched & (surplus.excess >= 1)).any():
        return
    # A crypto pool's balances follow its prices, so it must be lopsided at spot prices too.
    raised &= pair.pegged | (surplus.values - pair.spot_even >= surplus.threshold)
    raised &= ~_is_at_par(pair) | (surplus.excess >= AT_PAR_FACTOR)
    backed = pair.both_moved | (pair.discount.excess >= 0.5)
    raised &= backed | confirmed(surplus.times, surplus.values, raised)
    found = departures(surplus, pair.discount, np.flatnonzero(raised), pair.even + DRAINED)
    (coin, peer), shares = pair.names, _shares_at_normal_prices(pair)
    usual = [normal(surplus.times, each) for each in shares]
    for row, _, end in found:
        start = int(surplus.times[row])
        message = (
            f"On {iso_date(start)} the share of {coin} in the pool rose to {shares[0, row]:.0%} "
            f"from a usual {usual[0][row]:.0%}, and that of {peer} fell to {shares[1, row]:.0%} "
            f"from {usual[1][row]:.0%}."
        )
        yield Episode(start, end, message)


def _is_at_par(pair: Pair) -> Mask:
    """Whether the coin keeps its normal price. A frozen feed, which equals it, shows nothing."""
    depth = pair.discount.values - pair.discount.normal
    return (depth < AT_PAR) & (depth != 0)


def _shares_at_normal_prices(pair: Pair) -> Floats:
    """Of the coin and its peer. A third coin whose balance is blank is left out."""
    times, units = pair.holdings.times, pair.holdings.unit_values
    values = pair.balances * [normal(times, each / units[pair.peer]) for each in units]
    return values[[pair.coin, pair.peer]] / np.nansum(values, axis=0)


def _depegs(pair: Pair) -> Iterator[Episode]:
    discount = pair.discount
    if not (fallen := discount.excess >= 1).any():
        return
    times, depth = discount.times, discount.values - discount.normal
    backed = pair.surplus.excess >= 0.5
    # A wrong price that is corrected falls too: to par, give or take a tenth of its error.
    to_par = np.abs(discount.values) < discount.threshold / 2 + depth / 10
    lately = discount.values - discount.recent
    credible = fallen & np.where(
        to_par,
        backed & (lately >= discount.threshold),
        backed | ((lately > 0) & _is_own_fall(pair)),
    )
    at_once = credible & backed & (depth < COLLAPSED)  # A deeper fall may be a glitch.
    raised = pair.pegged & (at_once | confirmed(times, discount.values, credible))
    found = departures(discount, pair.surplus, np.flatnonzero(raised), discount.normal + COLLAPSED)
    coin, peer = pair.names
    for row, usual, end in found:
        start, now = int(times[row]), discount.values[row]
        unit = "" if np.isnan(pair.holdings.prices[pair.peer, row]) else f" of {peer}'s"
        message = (
            f"On {iso_date(start)} the price of {coin} was {-np.expm1(usual - now):.1%} below its "
            f"normal: {np.exp(-now):.4g}{unit}, against a usual {np.exp(-usual):.4g}."
        )
        doubt = "" if backed[row] else " The balances have not followed, so check the price."
        yield Episode(start, end, message + doubt)


def _is_own_fall(pair: Pair) -> Mask:
    """Not a rise in the peer's price, nor a fall of several coins, which points to their feed."""
    times, logs = pair.holdings.times, np.log(pair.holdings.prices)
    moves = np.nan_to_num(logs - [normal(times, each) for each in logs])
    own, others = moves[pair.coin], np.delete(moves, pair.coin, axis=0)
    return (own < -others.max(axis=0)) & (own < others.min(axis=0) - pair.discount.threshold / 2)
