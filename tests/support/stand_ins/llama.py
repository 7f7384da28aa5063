"""A loopback stand-in for DefiLlama's yields API, which lists the Curve stand-in's pools."""

import math
import random
import time
from datetime import UTC, datetime
from hashlib import md5
from uuid import UUID

from app.times import SECOND
from tests.support.stand_ins.base import StandIn
from tests.support.stand_ins.pool_history import DAY, HOUR
from tests.support.stand_ins.pool_rewards import pool_entry

CHAIN_NAMES = {"xdai": "Gnosis"}
OTHER_PROJECT = {"pool": str(UUID(int=1)), "project": "lido", "underlyingTokens": None}


class LlamaStandIn(StandIn):
    """By a pool's address, `charts` holds its rows, and `ids` its id if that is not a random one.

    The addresses in `unlisted` are left out.
    """

    def __init__(self, curve):
        super().__init__()
        self.curve, self.charts, self.ids, self.unlisted = curve, {}, {}, set()

    def reset(self):
        super().reset()
        self.charts, self.ids, self.unlisted = {}, {}, set()

    def id_of(self, pool):
        return str(self.ids.get(pool.address) or UUID(md5(pool.address.encode()).hexdigest()))

    def chart(self, name_or_address):
        pool = self.curve.pool(name_or_address)
        return self.charts.setdefault(pool.address, _daily_samples(pool))

    def served(self, name_or_address):
        """Each reward, by its time in microseconds."""
        return {
            round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1_000) * SECOND // 1_000: (
                row["apyReward"] or 0
            )
            for row in self.chart(name_or_address)
        }

    def answer(self, path, query, body):
        listed = (each for each in self.curve.listed_pools() if each.address not in self.unlisted)
        pools = {self.id_of(each): each for each in listed}
        match path.split("/")[1:]:
            case ["pools"]:
                data = [OTHER_PROJECT, *map(self._entry, pools.values())]
            case ["poolsEnriched"] if _is_id(query.get("pool", "")):
                pool = pools.get(query["pool"])
                data = [self._entry(pool) | {"pool_old": _key(pool)}] if pool else []
            case ["chart", pool_id] if _is_id(pool_id):
                data = self.chart(pools[pool_id].address) if pool_id in pools else []
            case ["poolsEnriched"] | ["chart", _]:
                return 400, "invalid configID!"
            case _:
                return super().answer(path, query, body)
        return 200, {"status": "success", "data": data}

    def _entry(self, pool):
        chain = pool.chain or "ethereum"
        coins = pool_entry(pool, chain)["coins"]
        return {
            "pool": self.id_of(pool),
            "chain": CHAIN_NAMES.get(chain, chain.capitalize()),
            "project": "curve-dex",
            "symbol": "-".join(coin["symbol"] for coin in coins).upper(),
            "tvlUsd": round(pool.tvl),
            "apyReward": pool.gauge.rewards if pool.gauge else None,
            "underlyingTokens": [coin["address"] for coin in coins],
        }


def _key(pool):
    chain = pool.chain or "ethereum"
    return f"{pool_entry(pool, chain)['address']}-{chain}"


def _is_id(text):
    try:
        return bool(UUID(text))
    except ValueError:
        return False


def _daily_samples(pool):
    """Each day's last hourly sample. Rewards step on Thursdays, and end at the gauge's own."""
    chance, now = random.Random(f"chart {pool.address}"), time.time()
    level, rows = pool.gauge.rewards if pool.gauge else 0, []
    for day in range(int(now) // DAY * DAY, pool.born - 1, -DAY):
        at = datetime.fromtimestamp(min(day + 23 * HOUR + 61.25, max(now - HOUR, day)), UTC)
        reward, base = round(level * math.exp(chance.gauss(0, 0.02)), 5) or None, 3.0
        rows.append(
            {
                "timestamp": at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "tvlUsd": round(pool.tvl),
                "apy": base + (reward or 0),
                "apyBase": base,
                "apyReward": reward,
                "il7d": None,
                "apyBase7d": None,
            }
        )
        if day % (7 * DAY) == 0:
            level *= math.exp(chance.gauss(0.01, 0.1))
    return rows[::-1]
