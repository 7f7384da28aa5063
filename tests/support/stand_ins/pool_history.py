"""Made-up data for one pool of the Curve stand-in."""

import math
import random
import time
from datetime import UTC, datetime

from tests.support.stand_ins.pool_rewards import Gauge, coin_address, usd_price

HOUR = 3_600
DAY = 24 * HOUR


class PoolHistory:
    """About six snapshots a day at odd times, with a missing day and scattered nulls.

    It is on every chain, unless it has one. Set `gauge` to None for a pool with no gauge, and put
    in `listed` any field that its entry in the pool list should have.
    """

    def __init__(self, address, symbols, days, *, pool_type="main", metapool=False, **facts):
        self.address, self.symbols = address, symbols
        self.pool_type, self.metapool = pool_type, metapool
        self.own_symbols = symbols[:2] if metapool else symbols
        self.chain, self.asset_types, self.lp_token = None, None, address
        self.tvl, self.gauge, self.listed = 5e7 * len(symbols), Gauge(address), {}
        vars(self).update(facts)
        self.snapshots, self.volumes, self.holdings = [], [], []
        chance, now = random.Random(address), int(time.time())
        self.born = (now // DAY - days) * DAY
        price, rate = 1.02, 0.03
        for number, slot in enumerate(range(self.born, now - 60, 4 * HOUR)):
            at = min(slot + chance.randrange(1, 1_800), now - 60)
            rate = 0.03 * (rate / 0.03) ** 0.9 * math.exp(chance.gauss(0, 0.1))
            price *= (1 + rate) ** (4 / 24 / 365)
            if number // 6 != 20:
                self.snapshots.append(
                    {
                        "timestamp": at,
                        "virtual_price": None if number % 97 == 50 else int(price * 1e18),
                        "base_daily_apr": None if number % 41 == 7 else rate,
                        "a": 2_000,
                        "fee": 10**6,
                        "admin_fee": 5 * 10**9,
                        "offpeg_fee_multiplier": 5e10 if pool_type == "stableswapng" else None,
                        "xcp_profit": None,
                    }
                )
        for number, day in enumerate(range(self.born, now, DAY)):  # Today's is still growing.
            values = [chance.uniform(0.8, 1.2) * self.tvl / len(symbols) for _ in symbols]
            wobble = 1 + 1e-4 * math.sin(number + 1)
            prices = [usd_price(symbol) * wobble for symbol, _ in symbols]
            balances = [value / each for value, each in zip(values, prices, strict=True)]
            tvl = None if number % 29 == 11 else sum(values)
            zoneless = datetime.fromtimestamp(day, UTC).strftime("%Y-%m-%dT%H:%M:%S")
            held = {"tvl_usd": tvl, "balances": balances, "token_prices": prices}
            self.holdings.append((day, {"timestamp": zoneless, **held}))
            if number != 30:
                volume = chance.lognormvariate(16, 0.5)
                self.volumes.append(
                    (day, {"timestamp": day, "volume": volume, "fees": volume / 1e4})
                )

    def plant_run(self):
        """A new snapshot, by which the pool has filled with its first coin and lost the others."""
        self.snapshots.append(self.snapshots[-1] | {"timestamp": int(time.time()) - 30})
        for _, held in self.holdings[-2:]:
            first, *others = held["balances"]
            held["balances"] = [first + 0.97 * sum(others), *(0.03 * each for each in others)]

    def metadata(self):
        coins = [
            {
                "pool_index": index,
                "symbol": symbol,
                "decimals": decimals,
                "address": coin_address(symbol, self.chain),
            }
            for index, (symbol, decimals) in enumerate(self.symbols)
        ]
        return {
            "lp_token_address": self.lp_token,
            "asset_types": self.asset_types,
            "pool_type": self.pool_type,
            "metapool": self.metapool,
            "deployment_date": self.born,
            "coins": coins[::-1],
        }
