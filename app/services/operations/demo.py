"""A few simulated pools, benchmarked, so that a first run has something to show."""

from app.schemas.benchmarks import BenchmarkRequest
from app.services.benchmarks import submit as queueing
from app.services.runtime import Runtime
from app.services.series import upload as ingest
from app.services.series.merge import Merged
from app.sources.simulator import simulate_pool
from app.store import series
from app.times import HOUR, now

POOLS = {"demo-usd": "USD", "demo-stable": "USD", "demo-eth": "ETH", "demo-btc": "BTC"}


def seed(runtime: Runtime) -> None:
    """Does nothing on a later start, unless the pools were deleted."""
    with runtime.database.write() as connection:
        absent = [name for name in POOLS if not series.find(connection, "pool", name)]
        for name in absent:
            record = ingest.find_or_create(connection, "pool", name, simulated=True)
            frame = simulate_pool(seed=[*POOLS].index(name), end=now() // HOUR * HOUR)
            ingest.save(connection, record, Merged.first(frame), denomination=POOLS[name])
        if absent:
            queueing.queue(connection, BenchmarkRequest(pools=absent))
    runtime.wake()
