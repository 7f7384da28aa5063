import pytest

from tests.support.outside import BinanceStandIn, CurveStandIn


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def curve():
    with CurveStandIn(days=200) as server:
        yield server


@pytest.fixture
def binance():
    with BinanceStandIn(days=2_100) as server:
        yield server


@pytest.fixture
def recorded(data):
    return data.parent / "sources" / "recorded"
