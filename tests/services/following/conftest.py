import pytest

from app.client.local import local
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.pool_lists import ListStandIn
from tests.support.syncing import settings


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Forecasts are most of what a small sync costs, and a ranking makes any that it lacks."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("app.client.api.POLL_SECONDS", 0.02)
    monkeypatch.setattr("app.services.syncs.threads.refresh", lambda *_: None)


@pytest.fixture
def curve():
    with ListStandIn(days=10) as stand_in:
        yield stand_in
        stand_in.resume()


@pytest.fixture
def chosen(tmp_path, curve):
    """The settings."""
    with LlamaStandIn(curve) as llama:
        yield settings(tmp_path, curve, llama=llama, source_cache_seconds=0)


@pytest.fixture
def client(chosen):
    with local(chosen) as connected:
        yield connected
