"""Loopback stand-ins for Curve's APIs and Binance, with their documented quirks and made-up data.

with CurveStandIn() as curve, BinanceStandIn() as binance:
    curve.faults += ["429", "drop"]
    batches = fetch(listing, endpoints(curve, binance), None)
    curve.served("3pool"), binance.served("BTCUSDT")  # {time in microseconds: value}
"""

import json
import math
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

from app.sources.catalogue import CATALOGUE, find
from app.sources.live import Endpoints, fetch
from app.times import SECOND
from tests.support.pool_history import DAY, HOUR, PoolHistory

FAULTS = {
    "429": (429, {"detail": "Too many requests"}, {"Retry-After": "0"}),
    "418": (418, {"code": -1003, "msg": "Banned."}, {"Retry-After": 2 * HOUR}),
    "451": (451, {"code": 0, "msg": "Restricted location."}),
    "500": (500, {"success": False}),
    "522": (522, b"<html>Connection timed out</html>"),
    "error in 200": (200, {"success": True, "data": {"err": "Bad parameter"}}),
    "html": (200, b"<html>One moment</html>"),
}


def endpoints(server, binance=None, rpc_url=None):
    """Every service points at a stand-in, so that no test can reach a real one."""
    return Endpoints(
        curve_url=server.url,
        curve_api_url=server.url,
        binance_url=(binance or server).url,
        rpc_url=rpc_url,
        pause_seconds=0,
    )


def source_urls(curve, binance):
    """The settings that point a server at these stand-ins."""
    return {"curve_url": curve.url, "curve_api_url": curve.url, "binance_url": binance.url}


def fetch_all(listing, where, after=None):
    frames = [batch.frame for batch in fetch(listing, where, after)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


class StandIn:
    """A server whose `answer` gives (status, body) or (status, body, headers).

    Each request takes the next of `faults`; once they run out, `outage` applies if it is set.
    A fault is a key of FAULTS, a reply, "drop" (no reply), "cut" (half a reply), "hang" (no
    reply until `released` is set) or None (no fault).
    """

    def __init__(self):
        self.faults = []
        self.outage = None
        self.requests = []
        self.released = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.faults, self.outage, self.requests = [], None, []

    def answer(self, path, query, body):
        return 404, {"detail": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        stand_in.requests.append(self.path)
        fault = stand_in.faults.pop(0) if stand_in.faults else stand_in.outage
        if fault == "drop":
            return
        if fault == "hang":
            stand_in.released.wait()
        if self.headers.get("User-Agent", "").startswith("Python-urllib"):
            reply = 403, b"Forbidden"
        elif fault in (None, "cut", "hang"):
            reply = stand_in.answer(url.path, dict(parse_qsl(url.query)), sent)
        else:
            reply = FAULTS[fault] if isinstance(fault, str) else fault
        status, body, headers = (*reply, {})[:3]
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class CurveStandIn(StandIn):
    """The Prices API and the pool list, for every catalogue pool and any given to `add`.

    Rows later than `until` (Unix seconds) are held back, so a test can let time pass.
    """

    def __init__(self, days=120):
        super().__init__()
        self.days, self.until, self.pools = days, math.inf, {}
        self.row_cut, self.keeps_newest, self.inclusive = 300, True, True
        self.empty_is_404 = False

    def reset(self):
        super().reset()
        self.until, self.pools = math.inf, {}

    def add(self, address, symbols=(("USDA", 18), ("USDB", 6)), **facts):
        self.pools[address] = PoolHistory(address, symbols, self.days, **facts)
        return self.pools[address]

    def pool(self, name_or_address):
        key = name_or_address.lower()
        for each in CATALOGUE:
            if each.address and key in (each.name, each.address):
                symbols = [(coin.symbol, coin.decimals) for coin in each.coins]
                return self.pools.get(each.address) or self.add(each.address, symbols)
        return self.pools.get(key)

    def served(self, name_or_address):
        return {
            row["timestamp"] * SECOND: float(row["virtual_price"]) / 1e18
            for row in self.pool(name_or_address).snapshots
            if row.get("virtual_price") and row["timestamp"] <= self.until
        }

    def answer(self, path, query, body):
        match path.split("/")[1:]:
            case ["v1", "getPools", "all", _]:
                return 200, {"success": True, "data": {"poolData": self._listed()}}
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

    def _listed(self):
        three = find("pool", "3pool")
        lp_tokens = {address: address for address in self.pools} | {three.address: three.lp_token}
        return [
            {"address": address, "lpTokenAddress": lp_token, "assetTypeName": "usd"}
            for address, lp_token in lp_tokens.items()
        ]

    def _page(self, rows, query, longest=math.inf):
        if not {"start", "end"} <= set(query) or int(query["end"]) - int(query["start"]) > longest:
            return 422, {"detail": "Bad start or end"}
        margin = 0 if self.inclusive else 1
        first, last = int(query["start"]) + margin, min(int(query["end"]) - margin, self.until)
        page = [row for at, row in rows if first <= at <= last][: self.row_cut]
        if self.empty_is_404 and not page:
            return 404, {"detail": "No data found"}
        return 200, {"data": page}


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
