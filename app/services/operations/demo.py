"""A few simulated pools, benchmarked, so that a first run has something to show."""

from app.schemas.benchmarks import BenchmarkRequest
from app.services.benchmarks.submit import queue_benchmark
from app.services.runtime import Runtime
from app.services.series.merge import Merged
from app.services.series.save import find_or_create, save
from app.sources.simulator import simulate_pool
from app.store import series
from app.times import HOUR, now

POOLS = {"demo-usd": "USD", "demo-stable": "USD", "demo-eth": "ETH", "demo-btc": "BTC"}


def seed_demo(runtime: Runtime) -> None:
    """Does nothing on a later start, unless the pools were deleted."""
    with runtime.database.write() as session:
        absent = [name for name in POOLS if not series.find(session, "pool", name)]
        for name in absent:
            record = find_or_create(session, "pool", name, simulated=True)
            record.denomination = POOLS[name]
            frame = simulate_pool(seed=[*POOLS].index(name), end=now() // HOUR * HOUR)
            save(session, record, Merged.first(frame))
        if absent:
            queue_benchmark(session, BenchmarkRequest(pools=absent))
    runtime.wake()
