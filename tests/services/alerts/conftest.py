from contextlib import ExitStack, closing

import pytest

from app.client.local import local
from app.services.runtime import Runtime
from app.settings import Settings
from tests.support.stand_ins.receivers import WebhookStandIn


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def hook():
    with WebhookStandIn() as stand_in:
        yield stand_in


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    """The settings of one database for the file, with no destination."""
    folder = tmp_path_factory.mktemp("alerts")
    return Settings(
        database_url=f"sqlite:///{folder / 'curvecast.db'}",
        models_store=folder / "models_store",
        log_level="error",
    )


@pytest.fixture(scope="module")
def client(chosen):
    """With no destination it never checks the watches, so a test says when that happens."""
    with local(chosen) as connected:
        yield connected


@pytest.fixture
def replica(database_url):
    """Gives another process's view of one database, with these destinations."""
    with ExitStack() as stack:

        def opened(*urls):
            runtime = Runtime(Settings(database_url=database_url, alert_urls=" ".join(urls)))
            stack.enter_context(closing(runtime.database)).migrate()
            runtime.lease.renew()
            return runtime

        yield opened
