"""A pool in a run, its coins, and the alerts about it."""

from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

from app.times import iso_date, now
from tests.support.server import Server, until
from tests.support.stand_ins.receivers import SECRET, WebhookStandIn
from tests.support.yields import noisy, yield_file
from tests.web.browser import (
    LABEL,
    TRACES,
    assert_fits_a_phone,
    assert_no_markup,
    click,
    column,
    forget_refusals,
    region,
)

IN_RUN = np.arange(120) >= 117


@pytest.fixture
def run(page, server):
    """In its last three days, the pool fills with a coin that has lost a fifth of its price."""
    coins = {
        "ust_balance": np.where(IN_RUN, 9e5, 5e5),
        "ust_price": np.where(IN_RUN, 0.8, 1),
        "dai_balance": np.where(IN_RUN, 1e5, 5e5),
        "dai_price": 1.0,
    }
    server.upload(quote(LABEL), yield_file(reward_apr_pct=20, **coins), denomination="USD")
    server.upload("calm", yield_file(), denomination="USD")


def test_a_run_is_plain_to_see_and_is_ranked_only_on_request(page, server, run):
    page.goto(server.url)
    names = column(page, "Pools and coins", 2)
    expect(region(page, "Possible run")).to_contain_text(LABEL)
    expect(column(page, "Pools and coins", 1)).to_have_text(["1", "\N{EN DASH}"])
    expect(names.last).to_contain_text("Possible runOut of balanceOff peg")
    expect(page.locator("main")).to_contain_text("cannot see a contract exploit")
    page.get_by_label("Include flagged pools").check()
    page.reload()
    expect(column(page, "Pools and coins", 1)).to_have_text(["1", "2"])
    expect(names.first).to_contain_text(LABEL)
    assert_no_markup(page)

    click(names, LABEL, "link")
    for event in server.get(f"/pools/{quote(LABEL)}/events")["items"]:
        if event["kind"] in ("imbalance", "off_peg"):
            expect(region(page, "Possible run")).to_contain_text(event["message"])
    assert_no_markup(page)
    for title, ends in (("share of the pool", [50, 87.8]), ("price", [1, 0.8])):
        plot = page.get_by_role("img", name=f"Each coin's {title}").locator(".js-plotly-plot")
        lines = dict(plot.evaluate(TRACES))
        assert "dai" in lines
        assert [lines["ust"][0], lines["ust"][-1]] == pytest.approx(ends, rel=1e-3)

    page.goto(f"{server.url}/#/plan?amount_usd=1000")
    expect(region(page, "Left out")).to_contain_text("Possible run")
    page.get_by_text("Costs and limits").click()
    page.get_by_label("Include flagged pools").check()
    click(page, "Make a plan")
    expect(region(page, "The split")).to_contain_text("Possible run")


def test_one_wild_value_flattens_no_chart(page, server):
    wild = np.arange(120) == 100
    coins = {"dai_balance": 5e5, "usdc_balance": 5e5, "dai_price": noisy(1) ** 0.01}
    prices, rewards = np.where(wild, 40, 1), np.where(wild, 300, noisy(5))
    server.upload("wild", yield_file(reward_apr_pct=rewards, usdc_price=prices, **coins))
    page.goto(f"{server.url}/#/pools/wild")
    for title, usual in (("Total APY", 100), ("Each coin's price", 1.1)):
        plot = page.get_by_role("img", name=title).locator(".js-plotly-plot")
        expect(plot).to_contain_text("Off the chart: up to")
        assert plot.evaluate("chart => chart.layout.yaxis.range[1]") < usual
    page.get_by_label("Zoom past spikes").uncheck()
    expect(page.get_by_text("Off the chart")).to_have_count(0)
    assert plot.evaluate("chart => chart.layout.yaxis.range[1]") > 40


def test_a_pool_is_watched_with_a_level_and_then_no_longer(page, server, browser_errors):
    server.upload("calm", yield_file())
    page.goto(f"{server.url}/#/pools/calm")
    card = region(page, "Alerts")
    click(card, "Watch this pool")
    expect(card).to_contain_text("Watched for flags.")
    click(card, "Stop watching")
    expect(card).to_contain_text("Get a message")
    assert server.get("/watches")["items"] == []
    card.get_by_label("Also alert below").fill("2.5%")
    click(card, "Watch this pool")
    expect(card).to_contain_text("below 2.50%")

    click(card, "No destination is set yet", "link")
    expect(column(page, "Watched pools", 2)).to_contain_text(["alert at 2.50%"])
    expect(region(page, "Where messages go")).to_contain_text("CURVECAST_ALERT_URLS")
    click(page, "Send a test")
    expect(page.get_by_role("alert")).to_contain_text("CURVECAST_ALERT_URLS")
    forget_refusals(browser_errors, 409)
    click(page, "Stop")
    expect(page.get_by_text("No pool is watched")).to_be_visible()


def test_messages_are_listed_with_their_deliveries(page, tmp_path):
    with WebhookStandIn() as hook, Server(tmp_path, alert_urls=hook.address) as sender:
        sender.upload(quote(LABEL), yield_file(end=iso_date(now())))
        sender.http.put(f"/pools/{quote(LABEL)}/watch", json={"min_apy_pct": 50})
        until(lambda: hook.payloads)
        page.goto(f"{sender.url}/#/alerts")
        expect(column(page, "Messages", 2).filter(has_text="Low yield")).to_contain_text(LABEL)
        expect(column(page, "Messages", 3).first).to_have_text("Webhook 1 sent")
        hook.outage = "500"
        click(page, "Send a test")
        expect(region(page, "Where messages go")).to_contain_text("failed It answered HTTP 500.")
        expect(column(page, "Messages", 3).first).to_contain_text("failed")
        assert SECRET not in page.content()
        assert_no_markup(page)
        assert_fits_a_phone(page)
        page.goto("about:blank")


def test_stopping_one_watch_leaves_the_keyboard_off_the_others(page, server):
    for name in ("first", "second"):
        server.upload(name, yield_file())
        server.http.put(f"/pools/{name}/watch", json={}).raise_for_status()
    page.goto(f"{server.url}/#/alerts")
    page.get_by_role("button", name="Stop").last.press("Enter")
    expect(column(page, "Watched pools", 1)).to_have_count(1)
    expect(region(page, "Watched pools")).to_be_focused()
