"""The Plan view and the plan's backtest, on a server that needs a key."""

import re
from urllib.parse import parse_qsl, quote

import pytest
from playwright.sync_api import expect

from tests.support.yields import noisy, yield_file
from tests.web.browser import (
    LABEL,
    assert_fits_a_phone,
    assert_no_markup,
    click,
    column,
    forget_refusals,
    region,
    visit,
)

READ = """async typed => {
  const { readNumber } = await import("/static/js/number-fields.js");
  const { AMOUNT } = await import("/static/js/views/plan/fields.js");
  try { return readNumber(AMOUNT, typed); } catch (error) { return error.message; }
}"""
UNDERSTOOD = {
    25_000: ["25000", "25,000", "$25 000", "25\N{NO-BREAK SPACE}000 $", " 25K ", "25,000.00 USD"],
    1_100: ["1.1k", "$1,100"],
    1_250_000: ["1.250m", "1,250,000"],
}
REFUSED = {
    "thousands or cents": ["25.000"],
    "comma is unclear": ["25,5", "2,50,000", "1,250m", "25.000,50", "0,500"],
    "in dollars": ["€25", "10 eth", "25 00", "1e5", "k", "$", "."],
    "from 1 to": ["-5", "0", "200bn"],
}


@pytest.fixture(scope="module")
def server(keyed_server):
    return keyed_server


@pytest.fixture
def pools(page, server):
    for name, apy in ((quote(LABEL), 9), ("low", 1)):
        server.upload(name, yield_file(reward_apr_pct=noisy(apy)), denomination="USD")
    server.upload("unknown", yield_file())


def asked(page):
    return dict(parse_qsl(page.url.partition("?")[2]))


def test_an_amount_is_read_as_it_was_meant_or_refused(page, server):
    visit(page, server, "plan")
    expect(page.get_by_role("link", name="Add a pool")).to_be_visible()
    for amount, spellings in UNDERSTOOD.items():
        assert {page.evaluate(READ, each) for each in spellings} == {amount}
    for cause, spellings in REFUSED.items():
        for each in spellings:
            assert re.match(f"“Amount” is .*{cause}", str(page.evaluate(READ, each))), each


def test_a_plan_is_shown_kept_in_the_address_and_saved(page, server, pools):
    visit(page, server, "plan")
    page.get_by_label("Amount").fill("$250k")
    click(page, "Add a holding")
    page.get_by_label("Pool", exact=True).select_option("low")
    page.get_by_label("Held, $").fill("100,000")
    page.get_by_text("Costs and limits").click()
    page.get_by_label("Most in one pool").fill("70%")
    click(page, "Make a plan")
    verdict = region(page, "Verdict")
    expect(verdict.get_by_role("heading")).to_have_text("Move")
    question = {"amount_usd": "250000", "hold": "low:100000", "max_share": "0.7"}
    assert asked(page).items() >= question.items()

    plan = server.get("/plan", **question)
    expect(verdict.locator(".value").first).to_have_text(f"${plan['expected_gain_usd']:,.0f}")
    expect(verdict.locator(".value").nth(1)).to_contain_text(f"{plan['break_even_days']:.0f} day")
    expect(column(page, "Moves", 3)).to_have_text(["$25,000", "$175,000"])
    for place, key in ((3, "expected_apy_pct"), (3, "apy_lower_pct"), (4, "pool_apy_pct")):
        apys = [f"{each[key]:.2f}%" for each in plan["allocations"]]
        expect(column(page, "Split", place)).to_contain_text(apys)
    expect(region(page, "Left out")).to_contain_text("on its page, under “Denomination”")
    expect(region(page, "What it assumes").get_by_role("listitem")).to_have_text(
        plan["assumptions"]
    )
    assert_no_markup(page)
    with page.expect_download() as download:
        click(page, "Save the weekly report")
    assert download.value.suggested_filename.endswith(".html")
    assert "$175,000" in download.value.path().read_text()

    page.get_by_label("Amount").fill("")
    page.get_by_label("Most in one pool").fill("")
    page.get_by_label("Gas for each move").fill("5k")
    page.keyboard.press("Enter")
    expect(verdict.get_by_role("heading")).to_have_text("Stay")
    page.reload()
    expect(verdict.get_by_role("heading")).to_have_text("Stay")
    expect(page.get_by_label("Gas for each move")).to_have_value("5,000")
    page.go_back()
    expect(verdict.get_by_role("heading")).to_have_text("Move")
    expect(page.get_by_label("Most in one pool")).to_have_value("70")
    expect(page.get_by_label("Held, $")).to_have_value("100,000")
    assert_fits_a_phone(page)


def test_a_pool_with_a_comma_in_its_name_can_be_held(page, server, pools):
    server.upload("dai, usdc", yield_file(), denomination="USD")
    visit(page, server, "plan?hold=dai, usdc:700,low:300")
    expect(region(page, "Verdict")).to_contain_text("$1,000 among USD pools")
    expect(page.get_by_label("Pool", exact=True).first).to_have_value("dai, usdc")


def test_errors_name_the_controls_of_the_page(page, server, pools, browser_errors):
    visit(page, server, "plan")
    click(page, "Make a plan")
    expect(page.get_by_role("alert")).to_contain_text("Fill in “Amount”")
    errors = {
        "amount_usd=10&hold=low:500": "give 510. Correct “Amount”.",
        "hold=low:5,low:6": "low twice. Give its sum once. Correct “Held now”.",
        "hold=low": "say how many dollars are in low",
        "hold=:5": "choose the pool that holds 5",
        "hold=gone:5": "Add a pool under Add data.",
        "amount_usd=10&max_share=1.5": "“Most in one pool” is 150. It must be from",
    }
    for query, error in errors.items():
        page.goto(f"{server.url}/#/plan?{query}")
        expect(page.get_by_role("alert")).to_contain_text(error)
        expect(page.get_by_role("button", name="Try again")).to_have_count(0)
    for status in (404, 422):
        forget_refusals(browser_errors, status)


def test_the_backtest_replays_the_plan_and_keeps_its_question(page, server, pools, browser_errors):
    run = server.benchmark(models=["no_change"], target="total_yield")
    visit(page, server, "leaderboard")
    card = region(page, "Allocation backtest")
    click(card, "The plan")
    card.get_by_label("Amount").fill("50k")
    card.get_by_label("Rebalance every").fill("2,5")
    page.keyboard.press("Tab")
    expect(card.get_by_role("alert")).to_contain_text("“Rebalance every” is 2,5")
    card.get_by_label("Rebalance every").fill("3")
    page.keyboard.press("Tab")
    expect(card).to_contain_text("$50,000 among 2 USD pools")

    page.reload()
    replay = server.get(f"/benchmarks/{run['id']}/backtest", amount_usd=50_000, rebalance_days=3)
    apys = [f"{each['apy_pct']:.2f}%" for each in replay["strategies"]]
    expect(column(page, "Strategies", 2)).to_have_text(apys)
    expect(card.get_by_label("Rebalance every")).to_have_value("3")
    expect(card).to_contain_text("other depositors do not react")
    card.get_by_label("Start").fill("2030-01-01")
    expect(card.get_by_role("alert")).to_contain_text("“Start”")
    forget_refusals(browser_errors, 422)
    click(card, "Top pools")
    expect(column(page, "Strategies", 1)).to_have_count(3)
    assert "amount_usd" not in asked(page)


def test_the_income_of_a_holding_with_no_forecast_is_not_shown_as_zero(page, server):
    server.upload("ended", yield_file(end="2024-01-01"), denomination="USD")
    server.upload("current", yield_file(), denomination="USD")
    visit(page, server, "plan?hold=ended:1000")
    tiles = region(page, "Verdict").locator(".tiles")
    expect(tiles).to_contain_text("unknownno forecast for ended")
    page.get_by_label("Amount").fill("50k")
    click(page, "Make a plan")
    expect(tiles).to_contain_text("before costs, not counting ended")
