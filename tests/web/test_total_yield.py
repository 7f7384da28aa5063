"""Total yield on the dashboard: the ranking, a pool's page, its benchmark, and yield files."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from app.sources.simulator import with_rewards
from tests.support.server import pool
from tests.support.yields import noisy, yield_file
from tests.web.browser import (
    TRACES,
    assert_fits_a_phone,
    assert_no_markup,
    click,
    column,
    forget_refusals,
    region,
    wait_until_loaded,
)

GAP = slice(90, 100)


@pytest.fixture
def quoted(page, server):
    """A pool with no virtual price or staking yield, a gap, and a week of unknown rewards."""
    rewards = noisy(5, seed=1)
    rewards[35:42] = float("nan")
    lines = yield_file(base_apy_pct=noisy(2), reward_apr_pct=rewards).splitlines()
    del lines[GAP]
    server.upload("quoted", "\n".join(lines))


def downloaded(page, within):
    with page.expect_download() as download:
        click(within, "CSV")
    return pd.read_csv(download.value.path())


def test_the_ranking_leads_with_total_yield_and_keeps_its_measure(page, server, quoted):
    server.upload("whole", with_rewards(pool(days=40), 0, 3, 0).assign(staking_apy_pct=0.0))
    page.goto(server.url)
    rows = page.get_by_role("table", name="Pools and coins").locator("tbody tr")

    def assert_ranked(**measure):
        items = server.get("/forecasts", **measure)["items"]
        apys = [f"{each['expected_apy_pct']:.2f}%" for each in items]
        expect(rows.locator("strong")).to_have_text(apys)
        return {each["name"]: each for each in items}

    ranked = assert_ranked(target="total_yield", horizon_hours=720)
    parts, row = ranked["quoted"]["parts"], rows.filter(has_text="quoted")
    shown = f"{parts['base']:.2f}%unknown{parts['rewards']:.2f}%"
    for text in (shown, "Partial", "Not tested"):
        expect(row).to_contain_text(text)
    expect(rows.filter(has_text="whole")).not_to_contain_text("Partial")
    today = [f"{each['trailing_apy_pct']:.2f}%" for each in ranked.values()]
    expect(column(page, "Pools and coins", 5)).to_have_text(today)
    falls = [re.compile(f"{max(each['fall_chance'], 0.01):.0%}$") for each in ranked.values()]
    expect(column(page, "Pools and coins", 6)).to_have_text(falls)

    click(page, "1 week")
    page.get_by_label("veCRV boost").fill("2.5")
    page.keyboard.press("Enter")
    boosted = assert_ranked(target="total_yield", horizon_hours=168, boost=2.5)
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert_ranked(target="total_yield", horizon_hours=168, boost=2.5)
    assert rows.first.bounding_box()["width"] < 360
    table = downloaded(page, page)
    assert [*table["expected_apy_pct"]] == pytest.approx(
        [each["expected_apy_pct"] for each in boosted.values()]
    )

    click(page, "Base yield")
    expect(page.get_by_label("veCRV boost")).to_be_hidden()
    base = assert_ranked(horizon_hours=168)
    click(rows, "whole", "link")
    expect(region(page, "Forecast")).to_contain_text(f"{base['whole']['forecast']:.6f}")
    click(page, "Total yield")
    expect(region(page, "Forecast")).to_contain_text("Fall risk")
    wait_until_loaded(page)
    price = page.get_by_role("img", name="Virtual price").locator(".js-plotly-plot")
    assert [name for name, _ in price.evaluate(TRACES)] == ["Observed"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_pool_with_no_price_is_explained_charted_and_benchmarked(page, server, quoted):
    page.goto(f"{server.url}/#/pools/quoted?target=virtual_price&horizon_hours=soon&boost=9")
    served = [
        server.get("/pools/quoted/forecast", target="total_yield", horizon_hours=hours)
        for hours in (24, 168, 720)
    ]
    expect(region(page, "In words")).to_contain_text(served[-1]["explanation"])
    apys = [served[0]["trailing_apy_pct"], *(each["expected_apy_pct"] for each in served)]
    expect(region(page, "By horizon").locator("strong")).to_have_text([f"{x:.2f}%" for x in apys])
    wait_until_loaded(page)
    lines = dict(region(page, "History and forecast").locator(".js-plotly-plot").evaluate(TRACES))
    assert "Staking" not in lines
    assert [lines[name].count(None) for name in ("Total", "Base", "Rewards")] == [1, 1, 2]
    expect(page.locator("main")).not_to_contain_text("Virtual price")
    expect(region(page, "Forecast")).to_contain_text(
        f"a total yield of {apys[-1]:.2f}% a year; no test has compared it with the baseline"
    )
    assert_fits_a_phone(page)
    expect(region(page, "By horizon").get_by_text("Scroll sideways")).to_be_hidden()

    click(page, "1 week")
    click(page, "Benchmark it", "link")
    expect(page.get_by_label("Horizon, hours")).to_have_value("168")
    click(page, "None of the models")
    page.get_by_text("Protocol and settings").click()
    page.get_by_label("Test share").fill("55")
    click(page, "Start benchmark")
    expect(page.locator(".benchmark")).to_contain_text("total yield over 1 week")
    expect(page.locator(".benchmark")).to_contain_text("55% tested")

    click(page, "See the leaderboard", "link")
    expect(region(page, "Skill against trailing_7d")).to_contain_text("total yield over 1 week")
    skill = server.get("/leaderboard", target="total_yield")["rows"][0]["brier_skill"]
    expect(column(page, "Chance of a fall", 2).first).to_have_text(
        f"{abs(skill):.1%} {'less' if skill >= 0 else 'more'} error"
    )
    click(region(page, "Skill on each series"), "quoted", "link")
    tested = downloaded(page, region(page, "Test predictions"))
    wait_until_loaded(page)
    lines = dict(region(page, "Test predictions").locator(".js-plotly-plot").evaluate(TRACES))
    earned = 100 * ((tested["actual"] / tested["last"]) ** (365 / 7) - 1)
    assert [each for each in lines["What happened"] if each] == pytest.approx([*earned])
    assert lines["What happened"].count(None) == 1


def test_the_unit_of_rates_is_answered_for_one_file_alone(page, server, browser_errors):
    unclear = yield_file(10, base_apy_pct=None, reward_apr_pct=None, base_apy=0.04).encode()
    files = [{"name": f"{name}.csv", "mimeType": "", "buffer": unclear} for name in "ab"]
    page.goto(f"{server.url}/#/add")
    page.locator("input[type=file]").set_input_files(files)
    click(page, "Upload all")
    expect(page.get_by_role("alert")).to_have_count(2)
    click(page, "Fractions: 0.05 is 5%")
    expect(region(page, "How a.csv was read")).to_contain_text("Fractions")
    assert [each["name"] for each in server.get("/pools")["items"]] == ["a"]
    expect(page.locator("[aria-disabled]")).to_have_count(0)
    click(page, "Percent: 5 is 5%")
    expect(region(page, "How b.csv was read")).to_contain_text("Percent")
    assert_no_markup(page)
    rates = [server.get(f"/pools/{name}")["trailing_apy_pct"] for name in "ab"]
    assert rates == pytest.approx([4, 0.04])
    forget_refusals(browser_errors, 422)
