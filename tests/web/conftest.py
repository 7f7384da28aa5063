from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.shared_server import shared_server
from tests.web.browser import KEY, OPTIONS, READ_ONLY_KEY, TIMEOUT_MS

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def keyed_server(tmp_path_factory):
    keys = {"api_key": KEY, "read_only_key": READ_ONLY_KEY}
    with shared_server(tmp_path_factory.mktemp("keyed"), **keys) as running:
        yield running


@pytest.fixture(scope="module")
def tab():
    """One for the whole file: each new tab costs a process, and compiles Plotly again."""
    with sync_playwright() as playwright, playwright.chromium.launch(**OPTIONS) as browser:
        page = browser.new_page(reduced_motion="reduce")
        page.set_default_timeout(TIMEOUT_MS)
        yield page


@pytest.fixture
def browser_errors(tab):
    """Console errors, exceptions and outside requests. A test removes those that it expects."""
    found = []

    def check_console(message):
        if message.type == "error":
            found.append(message.text)

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname != "127.0.0.1":
            found.append(request.url)

    def keep(error):
        found.append(str(error))

    listeners = {"console": check_console, "request": check_request, "pageerror": keep}
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield found
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert found == []


@pytest.fixture
def page(tab, server, browser_errors):
    """A blank page, and a server with no data. Both are put back that way after the test."""
    tab.set_viewport_size({"width": 1100, "height": 700})
    yield tab
    if tab.url.startswith(server.url):
        tab.evaluate("sessionStorage.clear(); localStorage.clear()")
    tab.goto("about:blank")
    server.reset()


@pytest.fixture
def stalled_curve(server):
    """Curve does not answer its next request until this event is set."""
    server.curve.released.clear()
    server.curve.faults.append("hang")
    yield server.curve.released
    server.curve.released.set()
