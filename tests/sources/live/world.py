"""Pools on a local node, and the rows that a sync of them must give."""

import random
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pandas as pd

from app.sources.catalogue import find, listing_for
from app.times import SECOND
from tests.sources.live import evm
from tests.support.stand_ins.pool_history import DAY, HOUR

STEP = 6 * HOUR
GENESIS = int(time.time()) // DAY * DAY - 12 * DAY
KEY = "k3y-Of_theNode0123456789"
OWN_SUPPLY = {"totalSupply()": evm.SUPPLY}


@contextmanager
def build():
    """Twelve days of uneven blocks. The pools are empty for a day, and the supply changes once."""
    with evm.anvil(GENESIS) as chain:
        times = [GENESIS]

        def deploy(code):
            times.append(times[-1] + HOUR)
            return chain.deploy(code, times[-1])

        coin, lp_token = deploy(evm.token("USDx", 6)), deploy(evm.token("LP", 18, 7 * 10**18))
        crypto = {"token()": lp_token, "gamma()": "1"}
        pools = {
            "plain": deploy(evm.pool(coin, GENESIS, more=OWN_SUPPLY)),
            "padded": deploy(evm.pool(coin, GENESIS, more=OWN_SUPPLY, reply_bytes=4_096)),
            "old": deploy(evm.pool(coin, GENESIS, index_type="int128")),
            "crypto": deploy(evm.pool(coin, GENESIS, more=crypto, unknown="STOP")),
        }
        three = find("pool", "3pool").address
        chain.rpc("anvil_setCode", three, chain.rpc("eth_getCode", pools["plain"], "latest"))

        chance, now = random.Random(1), int(time.time())
        supplies = {GENESIS + DAY + 5: 1_000, GENESIS + 5 * DAY: 3_000}
        anytime = [chance.randrange(times[-1] + 1, now - HOUR) for _ in range(90)]
        edges = [GENESIS + 2 * DAY - 1, GENESIS + 2 * DAY + 1, now - HOUR, now + DAY, now + 2 * DAY]
        for at in sorted({*anytime, *edges, *supplies}):
            for address in [*pools.values(), three] if at in supplies else []:
                chain.set_supply(address, supplies[at])
            chain.mine(at)
            times.append(at)
        yield SimpleNamespace(chain=chain, times=times, coin=coin, lp_token=lp_token, **pools)


def by_address(address):
    return listing_for("pool", address, source="rpc")


def expected(world):
    rows = []
    for instant in range(GENESIS + DAY + STEP, world.times[-3] + 1, STEP):
        block_time = max(at for at in world.times if at <= instant)
        price = (10**18 + (block_time - GENESIS) * evm.GROWTH) / 10**18
        supply = 1_000.0 if instant < GENESIS + 5 * DAY else 3_000.0
        rows.append((instant * SECOND, price, supply, supply / 4, supply * 2))
    return pd.DataFrame(rows, columns=["time", "value", "supply", "eth_balance", "usdx_balance"])


def assert_same(frame, wanted):
    pd.testing.assert_frame_equal(frame, wanted.reset_index(drop=True), check_exact=True)
