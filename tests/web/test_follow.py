"""Following pools by rule, and finding them by coin, from the dashboard."""

from playwright.sync_api import expect

from tests.support.following import settled
from tests.web.browser import assert_no_markup, click, column, region

ADDRESS = "0x" + "cd" * 20
SYMBOL = "<img src=x onerror=alert(1)>"


def follow(server, min_tvl):
    server.http.put("/follow", json={"min_tvl": min_tvl}).raise_for_status()
    settled(server)


def test_following_starts_on_the_empty_page_survives_a_reload_and_stops(
    page, empty_server, browser_errors
):
    empty_server.curve.add(ADDRESS, tvl=9e10)
    page.goto(empty_server.url)
    page.get_by_label("Minimum TVL").fill("80bn")
    page.get_by_label("Chains").fill("../x")
    click(page, "Follow pools")
    expect(page.get_by_role("alert")).to_contain_text("../x")
    assert "422" in browser_errors.pop()

    page.get_by_label("Chains").fill(" Ethereum, ")
    click(page, "Follow pools")
    expect(page.locator("main")).to_contain_text("$80B or more on ethereum")
    click(page, "Show the newest ranking")
    expect(column(page, "Pools and coins", 1)).to_have_text(["1"])

    page.goto(f"{empty_server.url}/#/add")
    page.reload()
    expect(page.get_by_label("Minimum TVL")).to_have_value("80,000,000,000")
    expect(region(page, "Follow by rule")).to_contain_text("1 of 1 pool")
    click(page, "Stop following")
    expect(region(page, "Follow by rule")).to_contain_text("Following has stopped")
    assert empty_server.get("/follow")["status"] == "off"


def test_pools_that_were_dropped_deleted_or_lack_rewards_are_named(page, empty_server):
    server = empty_server
    for number, (coin, tvl) in enumerate((("GONE", 9e10), ("SMALL", 2e10), ("ODD", 9e10))):
        added = server.curve.add(f"0x{number + 1:040}", ((coin, 18), ("USDC", 6)), tvl=tvl)
    added.listed = {"gaugeCrvApy": [1_000, 2_500]}  # Too high to believe.
    follow(server, 1e10)
    server.http.delete("/pools/gone-usdc").raise_for_status()
    follow(server, 5e10)
    page.goto(f"{server.url}/#/add")
    lists = region(page, "Follow by rule").locator("details")
    for kind, name in (("rewards", "odd"), ("no longer", "small"), ("you deleted", "gone")):
        shown = lists.filter(has=page.locator("summary", has_text=kind))
        shown.locator("summary").click()
        expect(shown.get_by_text(f"{name}-usdc")).to_be_visible()
    server.http.delete("/pools/small-usdc")  # It is in no list, so a reset would miss it.


def test_a_pair_that_the_catalogue_lacks_is_found_in_the_live_list(page, empty_server):
    empty_server.curve.add(ADDRESS, symbols=(("USDT", 6), ("crvUSD", 18)))
    page.goto(f"{empty_server.url}/#/add")
    page.get_by_label("Search the catalogue").fill("crvUSD/USDT")
    click(page, "Search Curve's live list")
    expect(region(page, "By coin")).to_contain_text("USDT · crvUSD on ethereum")


def test_a_pool_is_found_by_coin_and_added_and_its_symbols_stay_text(page, empty_server):
    empty_server.curve.add(ADDRESS, symbols=(("ODD", 18), (SYMBOL, 18)))
    page.goto(f"{empty_server.url}/#/add")
    card = region(page, "By coin")
    for coin, shown in (("absent", "No pool found"), (" odd ", SYMBOL)):
        card.get_by_label("Coin").fill(coin)
        click(card, "Search")
        expect(card).to_contain_text(shown)
    click(card, "Add")
    expect(card).to_contain_text("observations added")
    expect(card.get_by_role("button", name="Update")).to_be_visible()
    assert_no_markup(page)
    card.get_by_label("Coin").fill("absent")
    click(card, "Search")
    expect(card).to_contain_text("No pool found")
    expect(card).to_contain_text("observations added")
    (found,) = empty_server.get("/catalogue/search", coin="odd")["items"]
    assert empty_server.get(f"/pools/{found['stored_as']}")["listing"]["address"] == ADDRESS
