"""Time the dashboard in Chromium: the pools view with many pools, and one very long pool.

python benchmarks/dashboard.py [--pools 500] [--observations 1000000] [--visits 5]
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from app.forecasting.series import DAY
from tests.support.server import Server, pool
from tests.web.browser import PATIENCE_MS, launch

TRAINED = 8  # The other pools borrow these pools' models, and are ranked like them.
LONG_DAYS = 365
# The page's own clock, from the start of navigation to the frame after the selector first matches.
STOPWATCH = """selector => {
  window.usable = new Promise(resolve => {
    const check = () => document.querySelector(selector)
      ? setTimeout(() => resolve(performance.now()))
      : requestAnimationFrame(check);
    check();
  });
}"""
RANKED_ROWS = "main:has(.tiles) tbody .sparkline"
BOTH_CHARTS = "main:has(.tiles) figure:has(.js-line) + figure .js-line"


def fill(server: Server, pools: int, observations: int) -> None:
    names = [f"pool-{seed}" for seed in range(pools - 1)]
    for seed, name in enumerate(names):
        denomination = ("USD", "ETH", "BTC")[seed % 3]
        server.upload(name, pool(seed), simulated=True, denomination=denomination)
    step = LONG_DAYS * DAY // observations // 1000 * 1000
    long = pool(pools, days=LONG_DAYS, step=step).tail(observations)[["time", "value"]]
    assert server.upload("long", long, simulated=True)["observations"] == observations
    started = server.post("/benchmarks", {"pools": ["long", *names[: TRAINED - 1]]})
    assert server.ended(started["id"], seconds=1800)["status"] == "succeeded"
    server.http.timeout = 1800
    assert len(server.get("/forecasts")["items"]) == pools


def first_and_repeat(browser: Browser, url: str, selector: str) -> list[float]:
    """Milliseconds with an empty cache, and then with the scripts cached."""
    times = []
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(f"({STOPWATCH})({selector!r})")
        for _ in range(2):
            with context.new_page() as page:
                time.sleep(1)  # For the new tab's own start-up to end.
                page.goto(url, wait_until="commit")
                page.wait_for_selector(selector, state="attached")
                times.append(page.evaluate("window.usable"))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pools", type=int, default=500)
    parser.add_argument("--observations", type=int, default=1_000_000)
    parser.add_argument("--visits", type=int, default=5)
    asked = parser.parse_args()
    one = f"{asked.observations:,} observations"
    views = {
        f"Pools view, {asked.pools} pools": ("pools", RANKED_ROWS),
        f"Pool view, {one}, last 30 days": ("pools/long", BOTH_CHARTS),
        f"Pool view, {one}, all of them": ("pools/long?days=all", BOTH_CHARTS),
    }
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        fill(server, asked.pools, asked.observations)
        print(f"| Median of {asked.visits} | Empty cache | Repeat visit |\n|---|---|---|")
        with sync_playwright() as playwright, launch(playwright) as browser:
            for title, (view, selector) in views.items():
                url = f"{server.url}/#/{view}"
                runs = [first_and_repeat(browser, url, selector) for _ in range(asked.visits)]
                first, repeat = (statistics.median(each) for each in zip(*runs, strict=True))
                print(f"| {title} | {first:.0f} ms | {repeat:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
