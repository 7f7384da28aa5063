"""A dozen simulated pools, benchmarked, so that a first run has something to show."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from app.schemas.benchmarks import BenchmarkRequest
from app.services.benchmarks.submit import queue_benchmark
from app.services.forecasts.read import USUAL_HOURS
from app.services.operations.schedule import LONG_TEST_SHARE
from app.services.runtime import Runtime
from app.services.series.merge import Merged
from app.services.series.save import find_or_create, save
from app.sources.simulator import FEE, simulate_pool, with_rewards, with_run
from app.store import series
from app.times import DAY, HOUR, now


class DemoPool(NamedTuple):
    denomination: str
    crv_pct: float
    extra_pct: float = 0
    staking_pct: float = 0
    """NaN if it is not known."""
    loss: float = 0


DAYS = 560  # So that half of it holds enough months for a verdict.
POOLS = {
    "demo-usd": DemoPool("USD", 3.5),
    "demo-stable": DemoPool("USD", 1.2),
    "demo-eth": DemoPool("ETH", 1.0),
    "demo-btc": DemoPool("BTC", 0.8),
    "demo-usd-launch": DemoPool("USD", 2.0, extra_pct=6),
    "demo-usd-savings": DemoPool("USD", 1.5, staking_pct=2.4),
    "demo-usd-wrapped": DemoPool("USD", 4.0, staking_pct=np.nan),
    "demo-usd-no-gauge": DemoPool("USD", 0),
    "demo-usd-trouble": DemoPool("USD", 9.0, extra_pct=3, loss=0.04),
    "demo-eth-staked": DemoPool("ETH", 1.4, staking_pct=2.9),
    "demo-eth-restaked": DemoPool("ETH", 0.6, extra_pct=2, staking_pct=1.6),
    "demo-eur": DemoPool("EUR", 2.8),
}


def seed_demo(runtime: Runtime) -> None:
    """Does nothing on a later start, unless the pools were deleted."""
    with runtime.database.write() as session:
        absent = [name for name in POOLS if not series.find(session, "pool", name)]
        for name in absent:
            record = find_or_create(session, "pool", name, simulated=True)
            record.denomination = POOLS[name].denomination
            save(session, record, Merged.first(_history(name)))
        if absent:
            queue_benchmark(session, BenchmarkRequest(pools=absent))
            total = BenchmarkRequest(pools=absent, target="total_yield", test_share=LONG_TEST_SHARE)
            for hours in reversed(USUAL_HOURS):  # The dashboard leads with the longest.
                queue_benchmark(session, total.model_copy(update={"horizon_hours": hours}))
    runtime.wake()


def _history(name: str) -> pd.DataFrame:
    pool, seed, end = POOLS[name], [*POOLS].index(name), now() // HOUR * HOUR
    frame = simulate_pool(seed, end, DAYS, step=12 * HOUR)
    if pool.loss:
        frame = with_run(frame, end - 4 * DAY, pool.loss)
    frame = with_rewards(frame, seed, pool.crv_pct, pool.extra_pct)
    frame = frame.assign(amplification=1000.0, fee=FEE)
    return (
        frame
        if np.isnan(pool.staking_pct)
        else frame.assign(staking_apy_pct=float(pool.staking_pct))
    )
