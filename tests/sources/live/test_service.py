import json
import logging
import time

import pytest

from app.errors import SourceFailed
from app.sources.catalogue import find, listing_for
from app.sources.live.service import RETRIES, Service
from tests.support.outside import StandIn, endpoints, fetch_all

THREE, BTC = find("pool", "3pool"), find("coin", "btc")


def test_passing_faults_change_nothing(curve):
    clean = fetch_all(THREE, endpoints(curve))
    curve.faults += ["429", "drop", None, "cut", "500", None] * len(curve.requests)
    assert fetch_all(THREE, endpoints(curve)).equals(clean)


@pytest.mark.parametrize(
    ("outage", "calls", "message"),
    [
        ("drop", RETRIES + 1, "could not be reached"),
        ("cut", RETRIES + 1, "could not be reached"),
        ("500", RETRIES + 1, "HTTP 500"),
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


def test_waits_follow_retry_after_and_then_grow(binance, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    binance.faults += [(429, {}, {"Retry-After": "7"}), "500", "500"]
    with Service("Patient", binance.url, 0.5) as service:
        service.get("/api/v3/time", dict)
    assert waits == [0, 7, 1, 2]


def test_calls_to_one_service_are_spaced_across_syncs(binance, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    for _ in range(2):
        with Service("Paced", binance.url, 600) as service:
            service.get("/api/v3/time", dict)
    assert waits == [0, pytest.approx(600, rel=0.5)]


def test_only_secret_calls_are_kept_from_the_log(binance, caplog):
    caplog.set_level(logging.DEBUG)
    for secret in (True, False):
        with Service("Logged", binance.url, 0, secret=secret) as service:
            service.get("/api/v3/time", dict)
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
