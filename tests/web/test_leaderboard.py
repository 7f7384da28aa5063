"""Leaderboards with failures, variants and outside models, and the crypto paper's measures."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from app.store import ledger
from app.store.database import Database
from app.times import DAY
from tests.support.server import pool
from tests.support.yields import noisy, yield_file
from tests.web.browser import assert_fits_a_phone, click, column, forget_refusals, region

NEAR = {"model": "knn", "label": "near", "settings": {"neighbours": 3}}
FAILING = [{"model": "knn"}, *({"model": "knn:near", "series": f"eth-{each}"} for each in "ab")]


@pytest.fixture
def partial(page, server, stalled_curve):
    """`knn` fails everywhere, `knn:near` on the ETH pools, and `mine` is sent from outside."""
    names = ["usd-a", "usd-b", "eth-a", "eth-b"]
    for seed, name in enumerate(names):
        server.upload(name, pool(seed, days=60, step=DAY), denomination=name[:3])
    request = {"pools": [*names, "3pool"], "models": ["knn", NEAR, "smoothing"]}
    number = server.post("/benchmarks", request)["id"]
    # It waits for 3pool's sync, so its tasks can be failed before a worker gets them.
    with closing(Database(f"sqlite:///{server.folder}/curvecast.db")) as database:
        for which in FAILING:
            with database.write() as session:
                ledger.close(session, "failed", "Out of memory.", benchmark_id=number, **which)
    stalled_curve.set()
    assert server.ended(number)["status"] == "partial"
    origins = pd.DataFrame(server.get(f"/benchmarks/{number}/origins")["items"])
    table = origins.assign(forecast=origins["last"])[["series", "origin", "forecast"]]
    path = f"/benchmarks/{number}/predictions?model=mine"
    server.http.post(path, content=table.to_csv(index=False)).raise_for_status()
    page.goto(f"{server.url}/#/leaderboard")
    return number


def test_a_partial_benchmark_is_ranked_compared_and_backtested(
    page, server, partial, browser_errors
):
    created = server.get(f"/benchmarks/{partial}")["created"][:10]
    expect(page.get_by_label("Benchmark", exact=True)).to_contain_text(created)
    expect(page.get_by_label("Benchmark", exact=True)).to_contain_text("3pool")
    rows = page.get_by_role("table", name="Leaderboard").locator("tbody tr")
    expect(rows.last).to_contain_text("knn:near")
    expect(rows.filter(has_text="mine")).to_contain_text("Outside")
    expect(column(page, "Failures", 1).filter(has_text="eth-a")).to_contain_text("knn:near")
    expect(region(page, "Error against training time").locator(".textpoint")).to_have_count(2)
    ensembles = server.get(f"/benchmarks/{partial}/ensembles")
    expect(region(page, "Ensembles")).to_contain_text(f"Ranked by MAE, in {ensembles['unit']}")
    shown = column(page, "Ensembles", 3).all_inner_texts()
    assert len({*shown}) == len({f"{each['mae']:.7g}" for each in ensembles["rows"][:5]})

    page.get_by_label("Compare with").select_option("knn:near")
    backtest = region(page, "Allocation backtest")
    expect(backtest).to_contain_text("on the forecasts of smoothing")
    among = backtest.get_by_label("Among")
    expect(among.locator("option")).to_have_text(["Most pools", "ETH", "USD"])
    among.select_option("ETH")
    backtest.get_by_label("Forecasts of").select_option("knn:near")
    page.reload()
    expect(backtest.get_by_role("alert")).to_contain_text("knn:near")
    expect(among.locator("option")).to_have_text(["Most pools", "ETH", "USD"])
    among.select_option("USD")
    expect(backtest).to_contain_text("2 USD pools")
    forget_refusals(browser_errors, 422)
    backtest.locator("summary").click()
    replay = server.get(f"/benchmarks/{partial}/backtest", model="knn:near", denomination="USD")
    reasons = [each["reason"] for each in replay["left_out"]]
    expect(column(page, "Pools left out", 2)).to_have_text(reasons)

    board = region(page, "Skill against knn:near")
    expect(rows.filter(has_text="knn:near")).to_contain_text("Reference")
    expect(board).to_contain_text("can be positive beside a worse mean MAE")
    for title in ("Skill on each series", "Ensembles"):
        expect(region(page, title)).to_contain_text("This card keeps the baseline")
    assert_fits_a_phone(page)
    expect(board.get_by_text("Scroll sideways")).to_be_visible()
    verdict = board.locator(".phone-only .badge").first
    verdict.scroll_into_view_if_needed()
    expect(verdict).to_be_in_viewport(ratio=1)

    page.goto(f"{server.url}/#/pools/usd-a?model=knn:near")
    expect(region(page, "In words")).to_contain_text("Forecast by knn:near")


def test_the_crypto_papers_measures_are_shown(page, server):
    prices = 100 * np.exp(np.random.default_rng(0).normal(0, 0.02, 600).cumsum())
    days = pd.date_range(end="2024-12-31", periods=len(prices))
    server.upload("walk", pd.DataFrame({"date": days, "close": prices}).to_csv(index=False), "coin")
    server.benchmark(coins=["walk"], protocol="crypto-paper", models=["no_change"])
    page.goto(f"{server.url}/#/leaderboard")
    board = server.get("/leaderboard")
    best = page.get_by_role("table", name="Leaderboard").locator("tbody tr").first
    expect(best).to_contain_text(f"{board['rows'][0]['mape']:#.3g}{board['rows'][0]['r2']:#.4g}")
    test = board["stationarity"]["walk"]
    expect(column(page, "Stationarity", 3)).to_have_text([f"{test['p_value_before']:#.3g}"])
    expect(column(page, "Stationarity", 5)).to_have_text(["<0.001"])


def test_covariates_are_named_on_the_board_and_in_its_forecasts(page, server):
    name = "constructor"  # Every JavaScript object has a property of this name.
    server.upload(name, yield_file(reward_apr_pct=noisy(5)))
    server.benchmark(pools=[name], models=["knn"], target="total_yield", covariates=["tvl"])
    page.goto(f"{server.url}/#/leaderboard")
    named = "with tvl as covariates"
    expect(page.get_by_label("Benchmark", exact=True)).to_contain_text(named)
    expect(page.get_by_role("region", name="Skill against")).to_contain_text(named)
    click(region(page, "Skill on each series"), name, "link")
    expect(region(page, "In words")).to_contain_text(named)
