"""Real Chromium, which talks to the server under test and to nothing else."""

import shutil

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


def wait_until_loaded(page):
    """Waits until every part of the view has loaded, and every chart is drawn."""
    expect(
        page.locator(".loading, .sketch, [aria-busy], main:not(:has(h1, h2, h3, .notice))")
    ).to_have_count(0, timeout=TIMEOUT_MS)
