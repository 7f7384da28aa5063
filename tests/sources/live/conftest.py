import pytest

from app.sources.live import rpc
from tests.sources.live import evm
from tests.sources.live.world import KEY, build
from tests.support.stand_ins.outside import BinanceStandIn, CurveStandIn, endpoints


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


@pytest.fixture(scope="module")
def world():
    with build() as built:
        yield built


@pytest.fixture
def provider(world, monkeypatch):
    monkeypatch.setattr(rpc, "_batch_sizes", {})  # An earlier provider may have had this port.
    with evm.Provider(world.chain) as server:
        yield server


@pytest.fixture
def where(curve, provider):
    return endpoints(curve, rpc_url=f"{provider.url}/v2/{KEY}")
