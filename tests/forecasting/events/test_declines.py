"""Fast outflows and lasting falls in yield are flagged, and their look-alikes are not."""

import numpy as np
import pytest

from app.forecasting.events.detectors import quote_events
from app.forecasting.targets import TOTAL_YIELD
from tests.forecasting.events.made_pools import (
    DAILY,
    found,
    history,
    kinds,
    path,
    pool,
    rows,
)


@pytest.mark.parametrize("column", ["balances", "supply", "tvl"])
def test_an_outflow_is_fast_and_counted_in_whatever_the_pool_has(column):
    def sized(size):
        return pool(0.5, size=size) if column == "balances" else rows(**{column: size})

    assert found(sized(path({100: 1e7, 101: 5e6}))) == [("outflow", 102, 108)]
    assert found(sized(path({100: 1e7, 190: 3e6}))) == []


def test_a_fall_in_the_price_of_ether_is_no_outflow():
    assert found(pool(0.5).assign(tvl=path({100: 1e9, 101: 4e8}))) == []


def test_balances_that_begin_later_do_not_undo_an_outflow():
    frame = pool(np.where(DAILY < 150, np.nan, 0.5)).assign(tvl=path({100: 1e9, 101: 4e8}))
    assert kinds(frame) == ["outflow"]


def quoted(rewards):
    return rows(value=np.nan, base_apy_pct=1.0, reward_apr_pct=rewards)


def test_a_lasting_fall_in_yield_is_flagged_until_it_is_the_normal():
    frame = quoted(path({100: 9, 101: 1}))
    assert found(frame) == [("yield_drop", 105, 135)]
    (event,) = quote_events(history(frame, TOTAL_YIELD))
    assert "fell to 2.02% a year, from a usual 10.51%" in event.message
    fees = rows(value=np.exp(path({100: 2e-4, 101: 2e-5}).cumsum()))
    assert kinds(fees) == ["yield_drop"]


@pytest.mark.parametrize(
    "rewards",
    [np.where(DAILY % 30, 9, 0), np.where(DAILY % 30 < 5, 60, 2), np.where(DAILY < 100, 9, np.nan)],
    ids=["stray zeros", "bursts", "no longer quoted"],
)
def test_a_yield_that_has_not_lastingly_fallen_is_not_flagged(rewards):
    assert found(quoted(rewards)) == []
