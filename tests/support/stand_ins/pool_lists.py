"""The Curve stand-in for following by rule: a list that a test controls, with its quirks."""

import math
import threading
from collections import Counter

from tests.support.stand_ins.outside import CurveStandIn
from tests.support.stand_ins.pool_rewards import made_up_address, pool_entry

CHAINS = ("ethereum", "arbitrum", "base", "xdai")


class ListStandIn(CurveStandIn):
    """It lists only the pools that were added, and every seventh twice, as Curve does some.

    `extra` holds further entries, as they are. The history of an address in `failing` gets a 500.
    After `hold`, a call for history from before that time (Unix seconds) waits for `resume`.
    """

    def __init__(self, days=120):
        super().__init__(days)
        self._holding = threading.Condition()
        self.reset()

    def reset(self):
        super().reset()
        self.resume()
        self.hidden, self.extra, self.failing = {}, [], set()

    def hold(self, before):
        with self._holding:
            self.held_before = before
            self._holding.notify_all()

    def resume(self):
        self.hold(before=-math.inf)

    def add_pool(self, coins, tvl=5e6, chain="ethereum", pool_type="stableswapng", **facts):
        """`coins` as in USDC/crvUSD."""
        address = made_up_address(f"{coins} {len(self.pools)}")
        symbols = [(each, 18) for each in coins.split("/")]
        return self.add(address, symbols, pool_type=pool_type, chain=chain, tvl=tvl, **facts)

    def hide(self, pool):
        self.hidden.setdefault(pool.chain, []).append(pool_entry(pool, pool.chain)["id"])

    def listed_pools(self, chain=None):
        return [
            each for each in self.pools.values() if chain is None or each.chain in (None, chain)
        ]

    def calls(self):
        """How many went to the Prices API, and to the Curve API."""
        return Counter("api" if "/get" in path else "prices" for path in self.requests)

    def answer(self, path, query, body):
        if any(address in path for address in self.failing):
            return 500, {"error": {"message": "Internal error"}}
        with self._holding:
            self._holding.wait_for(lambda: float(query.get("start", math.inf)) >= self.held_before)
        if not path.startswith("/v1/getPools/all/"):
            return super().answer(path, query, body)
        if path.rpartition("/")[2] not in CHAINS:
            return 200, {"success": True, "data": {"err": "Invalid value for param"}}
        status, reply = super().answer(path, query, body)
        entries = reply["data"]["poolData"]
        again = [each | {"id": f"again-{each['id']}"} for each in entries[6::7]]
        entries += [*again, *self.extra]
        return status, reply
