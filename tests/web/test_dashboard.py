"""The dashboard's views, on a server that needs a key."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from app.sources.files import observations_csv
from tests.support.server import pool
from tests.web.browser import (
    LABEL,
    assert_fits_a_phone,
    assert_no_markup,
    click,
    column,
    drop,
    forget_refusals,
    region,
    unlock,
    visit,
)

COLUMN = "<i>note</i><script>alert(2)</script>"
TITLES = {each: each for each in ("Leaderboard", "Benchmarks", "Add data")} | {"Pools": "Where to"}

# A plug-in chooses its model's name, and that reaches a chart's legend.
DRAW = """async name => {
  const { chart, line } = await import("/static/js/charts.js");
  const figure = () => ({ traces: [line(name, [0, 1], [0, 1])], layout: { showlegend: true } });
  document.querySelector("main").append(chart("Named", figure));
}"""


@pytest.fixture(scope="module")
def server(keyed_server):
    return keyed_server


def test_the_key_is_asked_for_and_empty_views_say_what_to_do(page, server, browser_errors):
    page.goto(server.url)
    unlock(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("refused that key")

    unlock(page)
    expect(page.get_by_role("link", name="Add a pool")).to_be_visible()
    page.reload()
    click(page, "Leaderboard", "link")
    click(page, "Go to benchmarks", "link")
    expect(page.get_by_text("Nothing to benchmark")).to_be_visible()
    click(page, "Forget key")
    expect(page.get_by_label("API key")).to_be_focused()
    unlock(page)
    forget_refusals(browser_errors, 401)


def test_from_a_dropped_file_to_a_leaderboard_and_a_forecast(page, server):
    server.upload("other", pool(2, days=60), simulated=True, denomination="ETH")
    header, *rows = observations_csv(pool(1, days=60), "pool").decode().splitlines()
    text = "\n".join([f"{header},{COLUMN}", *(f"{row},x" for row in rows)])
    visit(page, server, "add")
    drop(page, f"{LABEL}.csv", text)
    page.get_by_text("Options").click()
    page.get_by_label("The data is simulated").check()
    click(page, "Upload")
    report = region(page, f"How {LABEL}.csv was read")
    expect(report).to_contain_text(COLUMN)
    expect(column(page, "Stored series", 2)).to_have_text("240")
    assert_no_markup(page)

    click(report, "Benchmark it", "link")
    expect(page.get_by_label(LABEL)).to_be_checked()
    page.get_by_label("other", exact=True).check()
    click(page, "Start benchmark")
    run = page.get_by_role("region", name=re.compile(r"^Benchmark \d+$"))
    expect(run.get_by_role("status")).to_have_text("succeeded")
    expect(run).to_contain_text("Simulated")
    assert_no_markup(page)

    click(run, "See the leaderboard", "link")
    ranked = server.get("/leaderboard")["rows"]
    expect(column(page, "Leaderboard", 2).locator(".name")).to_contain_text(
        [r["model"] for r in ranked]
    )
    expect(column(page, "Strategies", 1)).to_have_count(3)
    expect(column(page, "Ensembles", 1)).not_to_have_count(0)
    expect(page.locator(".heading")).to_contain_text("Simulated")
    assert_no_markup(page)

    click(region(page, "Skill on each series"), LABEL, "link")
    expect(page.get_by_role("heading", level=1)).to_have_text(LABEL)
    expect(page.locator(".heading")).to_contain_text("Simulated")
    for model in ("auto", "trailing_7d"):
        page.get_by_label("Model", exact=True).select_option(model)
        served = server.get(page.url.partition("#")[2].partition("?")[0] + "/forecast", model=model)
        expect(region(page, "Forecast")).to_contain_text(f"{served['forecast']:.6f}")
        expect(region(page, "Forecast")).to_contain_text(f"{served['expected_apy_pct']:.2f}%")
        expect(region(page, "Test predictions").locator(".legend")).to_contain_text(model)
    expect(region(page, "History and forecast").locator(".errorbar")).to_have_count(2)
    assert_no_markup(page)
    page.evaluate(DRAW, COLUMN)
    expect(page.get_by_label("Named").locator(".legendtext")).to_have_text(COLUMN)
    with page.expect_download() as download:
        click(page, "CSV")
    assert len(download.value.path().read_text().splitlines()) == 1 + 240

    for view, title in TITLES.items():
        assert_fits_a_phone(page)
        click(page.get_by_role("navigation"), view, "link")
        expect(page.get_by_role("heading", level=1)).to_contain_text(title)
    assert_fits_a_phone(page)


def test_pools_sort_and_filter_without_the_chart_library(page, server):
    server.upload(quote(LABEL), pool(1, days=60), simulated=True)
    server.upload("other", pool(2, days=60), simulated=True, denomination="ETH")
    visit(page, server, "pools")
    names = column(page, "Pools and coins", 2).get_by_role("link")
    expect(names).to_have_text([each["name"] for each in server.get("/forecasts")["items"]])
    expect(page.locator("td .badge.simulated")).to_have_count(2)
    assert_no_markup(page)
    for order in ([LABEL, "other"], ["other", LABEL]):
        page.get_by_role("button", name="Pool", exact=True).press("Enter")
        expect(names).to_have_text(order)

    page.get_by_label("Denomination").select_option("ETH")
    expect(names).to_have_text(["other", LABEL])
    page.reload()
    page.get_by_label("Search").fill("absent")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_label("Search").fill("IMG")
    expect(names).to_have_text([LABEL])
    assert page.evaluate("typeof Plotly") == "undefined"

    click(page, "Switch between light and dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_refused_file_says_why_and_a_catalogue_pool_syncs(page, server, browser_errors):
    visit(page, server, "add")
    text = "date,virtual_price\n01/02/2024,1.01\n02/02/2024,oops\n"
    drop(page, "broken.csv", text)
    click(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text(server.send("broken", text).json()["cause"])
    assert "422" in browser_errors.pop()

    page.get_by_label("Search the catalogue").fill("3pool")
    click(region(page, "From the catalogue"), "Add")
    expect(page.get_by_text(re.compile(r"3pool: [1-9]\d* observations added"))).to_be_visible()


def test_the_docs_page_needs_no_key_and_no_other_host(page, server):
    reply = page.goto(f"{server.url}/docs")
    expect(page.locator('[data-path="/leaderboard"]')).to_be_visible()
    assert "script-src 'self';" in reply.headers["content-security-policy"]


def test_a_benchmark_is_cancelled_and_a_failure_is_explained(page, server):
    server.upload("other", pool(2, days=60))
    server.upload("short", pool(3, days=3))
    failed = server.benchmark(pools=["short"], models=["no_change"])
    visit(page, server, "benchmarks?pool=other")
    run = region(page, f"Benchmark {failed['id']}")
    run.get_by_text(re.compile("Why .* failed")).click()
    expect(run.get_by_text(failed["failures"][0]["reason"]).last).to_be_visible()

    page.get_by_text("Protocol and settings").click()
    page.get_by_label("Folds").fill("10")
    page.get_by_label("Repeats").fill("10")  # Far more work than there is time for.
    click(page, "Start benchmark")
    run = region(page, f"Benchmark {failed['id'] + 1}")
    click(run, "Cancel")
    expect(run.get_by_role("status")).to_have_text("cancelled")


def test_a_pool_with_a_loss_is_flagged_and_not_ranked(page, server):
    server.upload("healthy", pool(5, days=30), denomination="USD")
    frame = pool(4, days=30)
    server.upload("lost", frame.assign(value=frame["value"].mask(frame.index > 110, 0.7)))
    visit(page, server, "pools?show=real")
    page.get_by_text("Why not ranked").click()
    expect(page.get_by_role("table", name="Pools not ranked")).to_contain_text("a loss")
    click(page, "lost", "link")
    expect(page.locator(".heading")).to_contain_text("Loss")
    expect(region(page, "Events")).to_contain_text("in force")
    expect(region(page, "Forecast")).to_contain_text("Not tested")
