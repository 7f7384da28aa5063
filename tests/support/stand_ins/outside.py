"""Loopback stand-ins for Curve's APIs and Binance, with their documented quirks and made-up data.

with CurveStandIn() as curve, BinanceStandIn() as binance:
    curve.faults += ["429", "drop"]
    batches = fetch(listing, endpoints(curve, binance), None)
    curve.served("3pool"), binance.served("BTCUSDT")  # {time in microseconds: value}
"""

import math
import random
import time

import pandas as pd

from app.sources.catalogue import CATALOGUE, find
from app.sources.live import Endpoints, fetch
from app.times import SECOND
from tests.support.stand_ins.base import StandIn
from tests.support.stand_ins.pool_history import DAY, PoolHistory
from tests.support.stand_ins.pool_rewards import (
    USUAL_POOLS,
    base_apy_entry,
    gauge_entry,
    made_up_address,
    pool_entry,
)


def endpoints(server, binance=None, rpc_url=None, llama=None, cache_seconds=0):
    """Every service points at a stand-in, so that no test can reach a real one."""
    return Endpoints(
        curve_url=server.url,
        curve_api_url=server.url,
        binance_url=(binance or server).url,
        llama_url=llama and llama.url,
        rpc_url=rpc_url,
        cache_seconds=cache_seconds,
        pause_seconds=0,
    )


def source_urls(curve, binance, llama=None):
    """The settings that point a server at these stand-ins."""
    urls = {"curve_url": curve.url, "curve_api_url": curve.url, "binance_url": binance.url}
    return urls | {"llama_url": llama.url if llama else "off"}


def fetch_all(listing, where, after=None):
    frames = [batch.frame for batch in fetch(listing, where, after)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _usual(number):
    coins, pool_type, asset_types = USUAL_POOLS[number % len(USUAL_POOLS)]
    facts = {"pool_type": pool_type, "asset_types": asset_types, "metapool": "3Crv" in coins}
    return facts | {"symbols": [(each, 18) for each in coins], "chain": "ethereum"}


def _catalogued(listing):
    symbols = [(coin.symbol, coin.decimals) for coin in listing.coins]
    return {"symbols": symbols, "chain": listing.chain, "lp_token": listing.lp_token}


# `check-sources` needs a pool that holds a vault's shares, and one that holds a staked coin.
WITH_VAULT, WITH_STAKING = made_up_address("vault"), made_up_address("staking")
BUILT_IN = {each.address: _catalogued(each) for each in CATALOGUE if each.address}
BUILT_IN |= {WITH_VAULT: _usual(2), WITH_STAKING: _usual(4)}


class CurveStandIn(StandIn):
    """The Prices API and the pool list, for every pool in `BUILT_IN` and any given to `add`.

    Rows later than `until` (Unix seconds) are held back, so a test can let time pass.
    """

    def __init__(self, days=120):
        super().__init__()
        self.days, self.until, self.pools = days, math.inf, {}
        self.row_cut, self.keeps_newest, self.inclusive = 300, True, True
        self.empty_is_404, self.hidden = False, {"ethereum": ["factory-v2-0"]}

    def reset(self):
        super().reset()
        self.until, self.pools = math.inf, {}

    def add(self, address, symbols=(("USDA", 18), ("USDB", 6)), **facts):
        self.pools[address] = PoolHistory(address, symbols, self.days, **facts)
        return self.pools[address]

    def add_many(self, count, chain="ethereum"):
        """Pools of $1M to $200M, with the usual coins. One in five has no gauge."""
        added = []
        for number in range(count):
            facts = _usual(number) | {"chain": chain, "tvl": 2e8 / 190 ** (number / count)}
            facts |= {"gauge": None} if number % 5 == 4 else {}
            added.append(self.add(made_up_address(f"{chain} {number}"), **facts))
        return added

    def pool(self, name_or_address):
        key = name_or_address.lower()
        address = named.address if (named := find("pool", key)) else key
        if address in BUILT_IN and address not in self.pools:
            self.add(address, **BUILT_IN[address])
        return self.pools.get(address)

    def listed_pools(self, chain=None):
        """The built-in ones are listed before any history is made up for them."""
        built_in = {at: PoolHistory(at, days=0, **facts) for at, facts in BUILT_IN.items()}
        pools = (built_in | self.pools).values()
        return [each for each in pools if chain is None or each.chain in (None, chain)]

    def served(self, name_or_address):
        return {
            row["timestamp"] * SECOND: float(row["virtual_price"]) / 1e18
            for row in self.pool(name_or_address).snapshots
            if row.get("virtual_price") and row["timestamp"] <= self.until
        }

    def answer(self, path, query, body):
        match path.split("/")[1:]:
            case ["v1", "getPools", "all", chain]:
                return _listing(
                    {"poolData": [pool_entry(p, chain) for p in self.listed_pools(chain)]}
                )
            case ["v1", "getBaseApys", chain]:
                return _listing({"baseApys": [*map(base_apy_entry, self.listed_pools(chain))]})
            case ["v1", "getHiddenPools"]:
                return _listing(self.hidden)
            case ["v1", "getAllGauges"]:
                pools = (each for each in self.listed_pools() if each.gauge)
                return _listing({p.address: gauge_entry(p, p.chain or "ethereum") for p in pools})
            case ["v1", "pools", _, address, "metadata"] if pool := self.pool(address):
                return 200, pool.metadata()
            case ["v1", "snapshots", _, address] if pool := self.pool(address):
                rows = [(row["timestamp"], row) for row in pool.snapshots]
                return self._page(rows[::-1] if self.keeps_newest else rows, query)
            case ["v1", "snapshots", _, address, "tvl"] if pool := self.pool(address):
                return self._page(pool.holdings[::-1], query, longest=180 * DAY)
            case ["v1", "volume", "usd", _, address] if pool := self.pool(address):
                return self._page(pool.volumes, query)
        return super().answer(path, query, body)

    def _page(self, rows, query, longest=math.inf):
        if not {"start", "end"} <= set(query) or int(query["end"]) - int(query["start"]) > longest:
            return 422, {"detail": "Bad start or end"}
        margin = 0 if self.inclusive else 1
        first, last = int(query["start"]) + margin, min(int(query["end"]) - margin, self.until)
        page = [row for at, row in rows if first <= at <= last][: self.row_cut]
        if self.empty_is_404 and not page:
            return 404, {"detail": "No data found"}
        return 200, {"data": page}


def _listing(data):
    return 200, {"success": True, "data": data, "generatedTimeMs": int(time.time() * 1_000)}


class BinanceStandIn(StandIn):
    """Daily candles up to today's, which is still open. `now` is its clock, in milliseconds."""

    def __init__(self, days=200, symbols=("SOLUSDT",)):
        super().__init__()
        self.now = int(time.time() * 1_000)
        symbols = [*symbols, *(each.symbol for each in CATALOGUE if each.symbol)]
        self.candles = {symbol: self._walk(symbol, days) for symbol in symbols}

    def _walk(self, symbol, days):
        chance, day, rows = random.Random(symbol), DAY * 1_000, []
        close = chance.uniform(100, 50_000)
        for opened in range((self.now // day - days) * day, self.now + 1, day):
            start, close = close, close * math.exp(chance.gauss(0.001, 0.025))
            volume = chance.lognormvariate(9, 0.4)
            prices = [
                f"{x:.8f}" for x in (start, max(start, close), min(start, close), close, volume)
            ]
            rows.append(
                [opened, *prices, opened + day - 1, f"{volume * close:.8f}", 9, "1", "1", "0"]
            )
        return rows

    def served(self, symbol):
        return {row[0] * 1_000: float(row[4]) for row in self.candles[symbol] if row[6] < self.now}

    def answer(self, path, query, body):
        if path == "/api/v3/time":
            return 200, {"serverTime": self.now}
        if path != "/api/v3/klines":
            return super().answer(path, query, body)
        if query.get("symbol") not in self.candles:
            return 400, {"code": -1121, "msg": "Invalid symbol."}
        if query.get("interval") != "1d":
            return 400, {"code": -1120, "msg": "Invalid interval."}
        rows = [row for row in self.candles[query["symbol"]] if row[0] <= self.now]
        limit = min(int(query.get("limit", 500)), 1_000)
        if "startTime" not in query:
            return 200, rows[-limit:]
        return 200, [row for row in rows if row[0] >= int(query["startTime"])][:limit]


class TickingBinance(BinanceStandIn):
    """`check-sources` compares its clock with this machine's."""

    def answer(self, path, query, body):
        self.now = int(time.time() * 1_000)
        return super().answer(path, query, body)
