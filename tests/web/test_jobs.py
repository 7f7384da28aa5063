"""Syncs and benchmarks stay in sight, through missed polls and reloads."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.server import pool
from tests.web.browser import READ_ONLY_KEY, click, forget_refusals, region, unlock, visit

ADDRESS = "0x" + "ef" * 20
NOT_ANSWERING = "The server is not answering"


@pytest.fixture(scope="module")
def server(keyed_server):
    return keyed_server


def miss_polls(page, pattern, browser_errors):
    page.route(pattern, lambda route: route.abort())
    expect(page.get_by_text(NOT_ANSWERING)).to_be_visible()
    page.unroute(pattern)
    expect(page.get_by_text(NOT_ANSWERING)).to_be_hidden()
    forget_refusals(browser_errors, "ERR_FAILED")


def test_a_sync_shows_by_its_button_and_outlasts_missed_polls_and_a_reload(
    page, server, stalled_curve, browser_errors
):
    listings = server.get("/catalogue")["items"]
    name = [each["name"] for each in listings if each["kind"] == "pool"][-1]
    visit(page, server, "add")
    catalogue = region(page, "From the catalogue")
    catalogue.get_by_role("button", name="Show more").click()
    row = catalogue.get_by_role("row").filter(has=page.get_by_text(name, exact=True))
    click(row, "Add")
    progress = row.locator("+ tr").get_by_role("progressbar")
    expect(progress).to_be_attached()
    assert 0 < progress.bounding_box()["y"] - row.bounding_box()["y"] < 150
    miss_polls(page, "**/sync", browser_errors)
    expect(progress).to_be_visible()

    page.reload()
    expect(region(page, "Syncs")).to_contain_text(f"Sync of {name} running")
    stalled_curve.set()
    expect(region(page, "Syncs")).to_contain_text(re.compile(rf"{name}: [1-9]\d* observations"))


def test_a_failed_sync_shows_by_its_button_and_after_a_reload(page, server):
    server.curve.outage = (403, {})
    visit(page, server, "add")
    page.get_by_label("Search the catalogue").fill("stETH/ETH")
    catalogue = region(page, "From the catalogue")
    click(catalogue, "Add")
    expect(catalogue.get_by_role("alert")).to_contain_text("The sync of steth failed")
    page.reload()
    (failed,) = server.get("/syncs")["items"]
    expect(region(page, "Syncs")).to_contain_text(failed["cause"])
    click(region(page, "Syncs"), "steth", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text("steth")
    expect(page.get_by_role("alert")).to_contain_text(failed["cause"])


def test_a_pasted_link_and_a_pair_with_a_slash_are_synced(page, server):
    server.curve.add(ADDRESS, symbols=(("GHO", 18), ("USDC", 6)))
    visit(page, server, "add")
    card = region(page, "By link or address")
    link = f"https://curve.finance/dex/ethereum/pools/{ADDRESS}/deposit"
    for typed, name in ((link, "gho-usdc"), ("SOL/USDT", "SOL-USDT")):
        card.get_by_label("Pool or pair").fill(typed)
        click(card, "Sync it")
        expect(card).to_contain_text(re.compile(rf"{name}: [1-9]\d* observations added"))
    assert server.get("/pools/gho-usdc")["listing"]["address"] == ADDRESS
    assert server.get("/coins/sol-usdt")["listing"]["symbol"] == "SOLUSDT"


def test_a_waiting_benchmark_outlasts_missed_polls_and_keeps_a_refused_cancel(
    page, server, stalled_curve, browser_errors
):
    started = server.post("/benchmarks", {"pools": ["3pool"], "models": ["no_change"]})
    page.goto(f"{server.url}/#/benchmarks")
    unlock(page, READ_ONLY_KEY)
    expect(page.get_by_text("Read-only key")).to_be_visible()
    run = region(page, f"Benchmark {started['id']}")
    expect(run).to_contain_text("Waiting for its data to sync")
    miss_polls(page, f"**/benchmarks/{started['id']}", browser_errors)

    click(run, "Cancel")
    expect(run.get_by_role("alert")).to_contain_text("read-only")
    stalled_curve.set()
    expect(run.get_by_role("status")).to_have_text("succeeded")
    expect(run.get_by_role("alert")).to_contain_text("Press “Forget key”")
    forget_refusals(browser_errors, 403)
    click(page, "Forget key")
    expect(page.get_by_text("Read-only key", exact=True)).to_be_hidden()


def test_a_double_click_starts_one_benchmark_and_it_can_be_deleted(page, server):
    server.upload("mine", pool(days=60))
    visit(page, server, "benchmarks")
    click(page, "None of the models")
    click(page, "Start benchmark")
    runs = page.locator(".benchmark")
    expect(runs).to_have_count(1)
    # The reply came between the two clicks.
    page.get_by_role("button", name="Start benchmark").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(runs.get_by_role("status")).to_have_text("succeeded")
    (only,) = server.get("/benchmarks")["items"]
    expect(runs).to_contain_text(only["created"][:10])

    page.once("dialog", lambda dialog: dialog.accept())
    click(runs, "Delete")
    expect(runs).to_contain_text("is deleted")
    assert server.get("/benchmarks")["items"] == []


def test_enter_in_a_field_hands_the_keyboard_to_the_new_benchmark(page, server):
    server.upload("mine", pool(days=60))
    visit(page, server, "benchmarks")
    click(page, "None of the models")
    page.get_by_label("Horizon, hours").press("Enter")
    expect(page.locator(".benchmark")).to_be_focused()
