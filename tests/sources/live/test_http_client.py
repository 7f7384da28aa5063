import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from app.errors import SourceFailed
from app.sources.catalogue import find, listing_for
from app.sources.live import Cancelled, describe
from app.sources.live.http import rate_limit
from app.sources.live.http.client import RETRIES, HttpClient
from tests.support.server import until
from tests.support.stand_ins.outside import StandIn, endpoints, fetch_all

THREE, BTC = find("pool", "3pool"), find("coin", "btc")
ADDRESS = "0x" + "ab" * 20


class Clock(Event):
    """A cancellation that never comes. Waiting for it moves this clock on, and takes no time."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, seconds):
        self.waits += [seconds] * bool(seconds)
        return False


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(rate_limit, "monotonic", lambda: sum(clock.waits))
    return clock


@pytest.fixture(autouse=True)
def forget_limiters():
    """A later stand-in may get the same port."""
    yield
    rate_limit.limiter_for.cache_clear()


def ask_the_time(server, **changes):
    with HttpClient("Clock", server.url, replace(endpoints(server), **changes)) as client:
        return client.get("/api/v3/time", dict)


def test_transient_faults_change_nothing(curve):
    clean = fetch_all(THREE, endpoints(curve))
    curve.faults += ["429", "drop", None, "cut", "500", "522", None] * len(curve.requests)
    assert fetch_all(THREE, endpoints(curve)).equals(clean)


@pytest.mark.parametrize(
    ("outage", "calls", "message"),
    [
        ("drop", RETRIES + 1, "could not be reached"),
        ("cut", RETRIES + 1, "could not be reached"),
        ("500", RETRIES + 1, "HTTP 500"),
        ("522", RETRIES + 1, "HTTP 522"),
        ((503, {}, {"Retry-After": "soon"}), RETRIES + 1, "HTTP 503"),
        ("429", RETRIES + 1, "limiting this machine"),
        ((429, {}, {"Retry-After": "3600"}), 1, "Retry-After: 3600"),
        ("418", 1, "Retry-After: 7200"),
        ("451", 1, "location"),
        ((301, b"", {"Location": "/elsewhere"}), 1, "Redirects are not followed"),
        ("error in 200", 1, "Bad parameter"),
        ("html", 1, "not the JSON expected"),
    ],
)
def test_a_lasting_fault_is_reported(curve, outage, calls, message):
    curve.outage = outage
    with pytest.raises(SourceFailed, match=message):
        fetch_all(THREE, endpoints(curve))
    assert len(curve.requests) == calls


def test_waits_follow_retry_after_and_then_grow(binance, clock):
    binance.faults += [(429, {}, {"Retry-After": "7"}), "500", "500"]
    ask_the_time(binance, pause_seconds=0.5, cancelled=clock)
    assert clock.waits == [7, 1, 2]


def test_calls_to_one_api_are_spaced_across_syncs(binance, clock):
    for _ in range(2):
        ask_the_time(binance, pause_seconds=600, cancelled=clock)
    assert clock.waits == [600]


def test_retry_after_holds_back_the_other_syncs_too(binance, clock):
    binance.faults += ["500"] * RETRIES + [(429, {}, {"Retry-After": "7"})]
    with pytest.raises(SourceFailed, match="429"):
        ask_the_time(binance, cancelled=clock)
    assert not clock.waits
    ask_the_time(binance, cancelled=clock)
    assert clock.waits == [7]


def test_a_hanging_call_holds_up_no_other(curve, binance):
    curve.faults += ["hang"]
    where = endpoints(curve, binance)
    with ThreadPoolExecutor() as threads:
        hanging = threads.submit(fetch_all, THREE, where)
        try:
            until(lambda: curve.requests and not curve.faults)
            assert len(fetch_all(BTC, where)) == len(binance.served("BTCUSDT"))
            meanwhile = fetch_all(THREE, where)
            assert not hanging.done()
        finally:
            curve.released.set()
    assert hanging.result().equals(meanwhile)


@pytest.mark.parametrize("fault", [None, "500", (429, {}, {"Retry-After": "100"})])
def test_a_cancellation_ends_a_wait_and_only_its_own(curve, binance, fault):
    binance.faults += [fault]
    first, second = (replace(endpoints(binance), pause_seconds=100) for _ in range(2))
    with ThreadPoolExecutor() as threads:
        try:
            waiting = threads.submit(fetch_all, BTC, first)
            until(lambda: binance.requests)
            behind_it = threads.submit(fetch_all, BTC, second)
            assert describe(listing_for("pool", curve.add(ADDRESS).address), endpoints(curve)).coins
            second.cancelled.set()
            assert isinstance(behind_it.exception(60), Cancelled)
            assert not waiting.done()
        finally:
            first.cancelled.set()
            second.cancelled.set()
        assert isinstance(waiting.exception(60), Cancelled)
    assert len(binance.requests) == 1


def test_only_secret_calls_are_kept_from_the_log(binance, caplog):
    caplog.set_level(logging.DEBUG)
    for secret in (True, False):
        with HttpClient("Logged", binance.url, endpoints(binance), secret=secret) as client:
            client.get("/api/v3/time", dict)
        assert ("/api/v3/time" in caplog.text) is not secret


def test_the_recorded_refusals_are_passed_on(recorded):
    with StandIn() as server:
        where = endpoints(server, rpc_url=server.url)
        server.outage = 451, (recorded / "binance_451.json").read_bytes()
        with pytest.raises(SourceFailed, match=r"restricted location.*upload a file"):
            fetch_all(BTC, where)
        for reply in json.loads((recorded / "rpc_getLogs_errors.json").read_bytes()).values():
            server.outage = 200, [{**reply, "id": 0}]
            with pytest.raises(SourceFailed, match=reply["error"]["message"][:26]):
                fetch_all(listing_for("pool", "3pool", source="rpc"), where)
