"""Made-up data for one pool of the Curve stand-in."""

import math
import random
import time
from datetime import UTC, datetime

HOUR = 3_600
DAY = 24 * HOUR


class PoolHistory:
    """About six snapshots a day at odd times, with a missing day and scattered nulls."""

    def __init__(self, address, symbols, days, *, pool_type="main", metapool=False):
        self.address, self.symbols = address, symbols
        self.pool_type, self.metapool = pool_type, metapool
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
                        "xcp_profit": None,
                    }
                )
        for number, day in enumerate(range(self.born, now, DAY)):  # Today's is still growing.
            balances = [chance.uniform(4e7, 6e7) for _ in symbols]
            tvl = None if number % 29 == 11 else sum(balances)
            zoneless = datetime.fromtimestamp(day, UTC).strftime("%Y-%m-%dT%H:%M:%S")
            self.holdings.append(
                (day, {"timestamp": zoneless, "tvl_usd": tvl, "balances": balances})
            )
            if number != 30:
                volume = chance.lognormvariate(16, 0.5)
                self.volumes.append(
                    (day, {"timestamp": day, "volume": volume, "fees": volume / 1e4})
                )

    def metadata(self):
        coins = [
            {"pool_index": index, "symbol": symbol, "decimals": decimals}
            for index, (symbol, decimals) in enumerate(self.symbols)
        ]
        return {
            "lp_token_address": self.address,
            "pool_type": self.pool_type,
            "metapool": self.metapool,
            "deployment_date": self.born,
            "coins": coins[::-1],
        }
