"""Real Chromium, which talks to the server under test and to nothing else."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    "--disable-software-rasterizer",
]
OPTIONS: dict = {"executable_path": shutil.which("chromium"), "args": FLAGS}
TIMEOUT_MS = 60_000
KEY = "the-dashboards-key"
READ_ONLY_KEY = "the-dashboards-read-only-key"
LABEL = "<img src=x onerror=alert(1)> & <b>#1?"
TRACES = "chart => chart.data.map(({name, y}) => [name, y])"
TRANSFER = """([name, text]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([text], name));
  return transfer;
}"""


def wait_until_loaded(page):
    """Waits until every part of the view has loaded, and every chart is drawn."""
    expect(
        page.locator(".loading, .sketch, [aria-busy], main:not(:has(h1, h2, h3, .notice))")
    ).to_have_count(0, timeout=TIMEOUT_MS)


def unlock(page, key=KEY):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def visit(page, server, view):
    """Open a view and enter the key. Call it once in a test."""
    page.goto(f"{server.url}/#/{view}")
    unlock(page)


def click(within, name, role="button"):
    within.get_by_role(role, name=name, exact=True).first.click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def column(page, table, place):
    return page.get_by_role("table", name=table, exact=True).locator(f"td:nth-child({place})")


def drop(page, name, text):
    transfer = page.evaluate_handle(TRANSFER, [name, text])
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": transfer})


@contextmanager
def held_request(page, pattern):
    """The next such request reaches the server only at the end of the block."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    with page.expect_request(pattern):
        yield
    with page.expect_response(pattern):
        held[0].continue_()


def assert_no_markup(page):
    wait_until_loaded(page)
    assert page.locator("main :is(img, b, i, script)").count() == 0


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 740})
    wait_until_loaded(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def forget_refusals(browser_errors, status):
    """The browser logs each refused request as an error."""
    browser_errors[:] = [each for each in browser_errors if str(status) not in each]
