"""The first screen: where to put a sum, and the ranking under it."""

import pytest
from playwright.sync_api import expect

from tests.support.yields import noisy, yield_file
from tests.web.browser import (
    assert_fits_a_phone,
    click,
    column,
    forget_refusals,
    held_request,
    region,
    wait_until_loaded,
)

LONG = "a-dollar-pool-with-a-long-name-that-ends-in-"
POOLS = {"ether": (20, "ETH"), f"{LONG}1": (9, "USD"), f"{LONG}2": (8, "USD"), "vague": (1, "")}


def store_pools(server):
    for name, (apy, unit) in POOLS.items():
        options = {"denomination": unit} if unit else {}
        server.upload(name, yield_file(reward_apr_pct=noisy(apy)), **options)


@pytest.fixture
def names(page, server):
    """The links of the ranking's rows."""
    store_pools(server)
    page.goto(server.url)
    wait_until_loaded(page)
    return column(page, "Pools and coins", 2).get_by_role("link")


def test_it_says_where_to_put_a_sum_and_why(page, server, names):
    advice = region(page, "Advice")
    advice.get_by_label("Amount").fill("2k")
    page.keyboard.press("Enter")
    expect(advice.get_by_role("heading")).to_have_text(f"Put $2,000 in {LONG}1")
    expect(advice).to_contain_text("Why: Of 2 USD pools")
    expect(advice).to_contain_text(f"among the rest is {LONG}2")
    expect(advice).to_contain_text("Kept out for an unknown denomination: vague.")

    advice.get_by_label("Amount").fill("500k")
    page.keyboard.press("Enter")
    page.reload()
    plan = server.get("/plan", amount_usd=500_000)
    expect(advice.get_by_role("heading")).to_have_text("Split $500,000 between 2 pools")
    expect(advice).to_contain_text(f"${plan['expected_gain_usd']:,.0f} expected in 30 days")
    amounts = [f"${each['amount_usd']:,.0f}" for each in plan["allocations"]]
    expect(advice.get_by_role("listitem")).to_contain_text(amounts)
    assert_fits_a_phone(page)
    assert names.evaluate_all("all => all.every(a => a.scrollWidth <= a.clientWidth)")
    expect(page.get_by_text("Scroll sideways").locator("visible=true")).to_have_count(0)

    click(advice, "Open the full plan", "link")
    expect(column(page, "Split", 2)).to_have_text(amounts)
    expect(region(page, "Verdict").get_by_role("heading")).to_be_in_viewport()
    click(page, "Change the question")
    expect(page.get_by_label("Amount")).to_be_in_viewport()


def test_the_headline_and_the_ranks_follow_the_filter(page, names):
    ranking = region(page, "Ranking")
    expect(ranking.locator(".tiles")).to_contain_text("ether")
    page.get_by_label("Denomination").select_option("USD")
    expect(ranking.locator(".tiles")).to_contain_text(f"{LONG}1")
    expect(column(page, "Pools and coins", 1)).to_have_text(["1", "2", "\N{EN DASH}"])
    expect(ranking).to_contain_text("Left out by the filters: ether")

    ranking.get_by_text("Why not ranked: vague").click()
    click(ranking, "its page", "link")
    page.get_by_label("What its coins are counted in").fill("usd")
    click(page, "Save")
    expect(page.locator(".heading")).to_contain_text("USD pool")
    page.go_back()
    expect(column(page, "Pools and coins", 1)).to_have_text(["1", "2", "3"])
    page.get_by_label("Denomination").select_option("ETH")
    expect(region(page, "Advice").get_by_role("heading")).to_have_text("Put $100,000 in ether")


def test_the_order_is_kept_and_a_late_reply_changes_nothing(page, names):
    by_name = sorted(POOLS)
    click(page, "Pool")
    names.filter(has_text="ether").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("ether")
    page.go_back()
    expect(names).to_have_text(by_name)
    wait_until_loaded(page)

    with held_request(page, "**/forecasts?*horizon_hours=168*"):
        click(page, "1 week")
        expect(page.get_by_text("Computing forecasts")).to_be_visible()
        names.last.focus()
    expect(region(page, "Ranking").locator(".tiles")).to_be_visible()
    expect(names.last).to_be_focused()

    with held_request(page, "**/forecasts?*denomination=ETH*"):
        page.get_by_label("Denomination").select_option("ETH")
        page.get_by_label("Denomination").select_option("")
        wait_until_loaded(page)
    page.get_by_label("Search").fill("long/1")
    expect(names).to_have_text([f"{LONG}1"])


def test_try_again_is_offered_when_the_server_does_not_answer(page, names, browser_errors):
    page.route("**/plan?*", lambda route: route.abort(), times=1)
    page.reload()
    click(region(page, "Advice"), "Try again")
    expect(region(page, "Advice").get_by_role("heading")).to_contain_text("$100,000")
    forget_refusals(browser_errors, "ERR_FAILED")


def test_pools_that_cannot_take_money_are_ranked_all_the_same(page, server, browser_errors):
    server.upload("sizeless", yield_file(tvl_usd=None), denomination="USD")
    page.goto(server.url)
    expect(region(page, "Advice")).to_contain_text("sizeless: Its TVL is not known")
    expect(column(page, "Pools and coins", 1)).to_have_text(["1"])
    expect(page.get_by_role("alert")).to_have_count(0)
    forget_refusals(browser_errors, 422)


def test_the_dashboard_works_on_postgres(page, postgres_server):
    store_pools(postgres_server)
    page.goto(postgres_server.url)
    expect(region(page, "Advice").get_by_role("heading")).to_contain_text("$100,000")
    click(page, "Run a benchmark", "link")
    click(page, "None of the models")
    page.get_by_label("Horizon, hours").fill("24")
    click(page, "Start benchmark")
    click(page, "See the leaderboard", "link")
    expect(column(page, "Strategies", 1)).to_have_count(3)
    click(region(page, "Skill on each series"), "ether", "link")
    expect(region(page, "Forecast")).to_contain_text("against the baseline, which assumes")
    click(page, "Watch this pool")
    expect(region(page, "Alerts")).to_contain_text("Watched for flags")
    click(page, "Alerts", "link")
    expect(column(page, "Watched pools", 1)).to_contain_text(["ether"])


def test_a_pools_page_opens_at_the_rankings_forecast_whatever_was_benchmarked(page, server):
    server.upload("mine", yield_file(reward_apr_pct=noisy(9)))
    server.benchmark(pools=["mine"], models=["no_change"], target="total_yield", horizon_hours=24)
    (ranked,) = server.get("/forecasts", target="total_yield", horizon_hours=24)["items"]
    page.goto(f"{server.url}/#/pools?horizon_hours=24")
    click(region(page, "Ranking"), "mine", "link")
    expect(region(page, "Forecast")).to_contain_text(f"{ranked['expected_apy_pct']:.2f}% a year")
    expect(region(page, "In words")).to_contain_text("Forecast by auto")


def test_the_advice_says_why_it_passes_over_the_highest_apy(page, server):
    server.upload("tiny", yield_file(reward_apr_pct=50, tvl_usd=500), denomination="USD")
    server.upload("large", yield_file(), denomination="USD")
    (tiny,) = server.get("/plan", amount_usd=100_000)["left_out"]
    page.goto(server.url)
    advice = region(page, "Advice")
    expect(advice).to_contain_text("No other pool here can take the money.")
    expect(advice).to_contain_text(f"It is left out. {tiny['cause']}")
    advice.get_by_label("Include flagged pools").check()
    expect(advice).to_contain_text("It includes flagged pools, and weighs no risk.")
