"""Each uploaded file has options and an answer of its own."""

import pytest
from playwright.sync_api import expect

from tests.support.yields import yield_file
from tests.web.browser import click, drop, forget_refusals, held_request, region

AMBIGUOUS = "date,virtual_price\n01/02/2024,1.01\n02/03/2024,1.011\n03/04/2024,1.012\n"
CANDLES = "Date,Open,High,Low,Close,Volume\n" + "".join(
    f"2024-01-{day},42000,44000,41000,{43_000 + day},9\n" for day in range(10, 30)
)


@pytest.fixture(autouse=True)
def add_data(page, server, browser_errors):
    page.goto(f"{server.url}/#/add")
    yield
    for status in (409, 422):
        forget_refusals(browser_errors, status)


def dropped(page, name, text):
    drop(page, name, text)
    return page.get_by_role("form", name=name)


def stored(server, kind="pool"):
    return {each["name"]: each for each in server.get(f"/{kind}s")["items"]}


def test_one_files_date_order_and_overwrite_reach_no_other(page, server):
    server.upload("kept", AMBIGUOUS, date_order="dmy")
    first, broken = dropped(page, "first.csv", AMBIGUOUS), dropped(page, "broken.csv", "x")
    click(page, "Upload all")
    expect(broken.get_by_role("alert")).to_contain_text("only one column")
    expect(first.get_by_role("alert")).to_contain_text("Set “Date order”.")
    first.get_by_text("Options").click()
    first.get_by_label("Overwrite stored").check()
    click(first, "Month first")
    expect(region(page, "How first.csv was read")).to_contain_text("Month first")
    assert stored(server)["first"]["first"].startswith("2024-01-02")

    second = dropped(page, "kept.csv", AMBIGUOUS.replace("1.011", "1.0115"))
    click(second, "Upload")
    click(second, "Day first")
    expect(second.get_by_role("alert")).to_contain_text(
        "tick “Overwrite stored values that differ”"
    )
    second.get_by_label("Overwrite stored").check()
    click(second, "Upload")
    expect(region(page, "How kept.csv was read")).to_contain_text("Updated")
    click(broken, "Remove")
    expect(page.locator("form.file")).to_have_count(0)
    assert sorted(stored(server)) == ["first", "kept"]


def test_a_coins_export_is_questioned_and_then_stored_as_a_coin(page, server):
    form = dropped(page, "bitcoin.csv", CANDLES)
    click(form, "Upload")
    expect(form.get_by_role("alert")).to_contain_text("looks like a coin's price")
    click(form, "Upload it as a coin")
    report = region(page, "How bitcoin.csv was read")
    expect(report).to_contain_text("Stored as a coin")
    expect(report).to_contain_text("These columns were not used: Open, High, Low.")
    assert (stored(server), [*stored(server, "coin")]) == ({}, ["bitcoin"])
    click(report, "See the coins", "link")
    expect(page.get_by_role("link", name="bitcoin")).to_be_visible()


def test_a_file_corrected_on_disk_is_asked_for_again(page, server, tmp_path):
    (path := tmp_path / "mended.csv").write_text("x")
    page.locator("input[type=file]").set_input_files(path)
    click(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text("only one column")
    path.write_text(yield_file())
    click(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.locator("form.file")).to_have_count(1)
    click(page, "Upload")
    click(page, "See the ranking", "link")
    expect(region(page, "Ranking")).to_contain_text("Best expected APY")


def test_an_answer_is_kept_past_another_drop_and_another_view(page, server):
    with held_request(page, "**/slow/observations*"):
        slow = dropped(page, "slow.csv", "x")
        click(slow, "Upload")
        other = dropped(page, "other.csv", yield_file())
        click(page, "Plan", "link")
        expect(page.get_by_role("heading", level=1)).to_have_text("Plan")
    click(page, "Add data", "link")
    expect(slow.get_by_role("alert")).to_contain_text("only one column")

    with held_request(page, "**/other/observations*"):
        click(other, "Upload")
        page.get_by_label("Search the catalogue").focus()
    expect(region(page, "How other.csv was read")).to_be_visible()
    expect(page.get_by_label("Search the catalogue")).to_be_focused()
