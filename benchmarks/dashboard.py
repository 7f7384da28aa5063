"""Time the dashboard in Chromium: the pools view with many pools, and one very long pool.

python -m benchmarks.dashboard [--pools 500] [--observations 1000000] [--visits 5]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Playwright, sync_playwright

from app.sources.simulator import with_rewards
from app.times import DAY
from tests.support.server import Server, pool
from tests.web.browser import OPTIONS

TRAINED = 8  # The other pools borrow these pools' models, and are ranked like them.
LONG_DAYS = 365
# The page's own clock, from the start of navigation to the paint after a selector first matches.
STOPWATCH = """selectors => {
  window.times = Promise.all(selectors.map(selector => new Promise(resolve => {
    const check = () => document.querySelector(selector)
      ? setTimeout(() => resolve(performance.now()))
      : requestAnimationFrame(check);
    requestAnimationFrame(check);
  })));
}"""
POOLS = {"ranked rows": "main:has(.tiles) tbody .sparkline"}
POOL = {
    "forecast and both lines": "main:has(.tiles) figure + figure :is(.sketch, .js-line)",
    "interactive charts": "main:has(.tiles) figure:has(.js-line) + figure .js-line",
}


def fill(server: Server, pools: int, observations: int) -> None:
    server.http.timeout = 1800
    names = [f"pool-{seed}" for seed in range(pools - 1)]
    for seed, name in enumerate(names):
        denomination = ("USD", "ETH", "BTC")[seed % 3]
        rewarded = with_rewards(pool(seed), seed, crv_pct=1 + seed % 5, extra_pct=seed % 2)
        server.upload(name, rewarded, simulated=True, denomination=denomination)
    step = LONG_DAYS * DAY // observations // 1000 * 1000
    long = pool(pools, days=LONG_DAYS, step=step).tail(observations)[["time", "value"]]
    assert server.upload("long", long, simulated=True)["observations"] == observations
    started = server.post("/benchmarks", {"pools": ["long", *names[: TRAINED - 1]]})
    assert server.ended(started["id"], seconds=1800)["status"] == "succeeded"
    for measure in ({}, {"target": "total_yield", "horizon_hours": 720}):
        assert len(server.get("/forecasts", **measure)["items"]) == pools


def first_and_cached(playwright: Playwright, url: str, marks: list[str]) -> list[list[float]]:
    """Milliseconds to each mark in a new profile, and on its third visit.

    Chromium keeps compiled scripts only in a profile on disk, and only from their second use.
    """
    visits = []
    with (
        tempfile.TemporaryDirectory() as profile,
        playwright.chromium.launch_persistent_context(profile, **OPTIONS) as context,
    ):
        context.add_init_script(f"({STOPWATCH})({marks})")
        for _ in range(3):
            with context.new_page() as page:
                time.sleep(1)  # For the new tab's own start-up to end.
                page.goto(url, wait_until="commit")
                page.wait_for_selector(marks[-1], state="attached", timeout=300_000)
                visits.append(page.evaluate("window.times"))
    return [visits[0], visits[-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pools", type=int, default=500)
    parser.add_argument("--observations", type=int, default=1_000_000)
    parser.add_argument("--visits", type=int, default=5)
    asked = parser.parse_args()
    one = f"{asked.observations:,} observations"
    views = {
        f"Pools view, {asked.pools} pools by total yield": ("pools", POOLS),
        f"Pools view, {asked.pools} pools by base yield": ("pools?target=virtual_price", POOLS),
        f"Pool view, {one}, last 30 days": ("pools/long", POOL),
        f"Pool view, {one}, all of them": ("pools/long?days=all", POOL),
    }
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        fill(server, asked.pools, asked.observations)
        print(f"| Median of {asked.visits} | Until | First visit | Cached |\n|---|---|---|---|")
        with sync_playwright() as playwright:
            for title, (view, marks) in views.items():
                url, selectors = f"{server.url}/#/{view}", list(marks.values())
                runs = [first_and_cached(playwright, url, selectors) for _ in range(asked.visits)]
                for mark, first, cached in zip(marks, *np.median(runs, axis=0), strict=True):
                    print(f"| {title} | {mark} | {first:.0f} ms | {cached:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
