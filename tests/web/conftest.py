from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.browser import PATIENCE_MS, launch

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def complaints():
    """Console errors, exceptions and outside requests. A test clears those that it expects."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, complaints):
    def check_console(message):
        if message.type == "error":
            complaints.append(message.text)

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname != "127.0.0.1":
            complaints.append(request.url)

    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", check_console)
        context.on("weberror", lambda error: complaints.append(str(error.error)))
        context.on("request", check_request)
        yield context.new_page()
