"""Correcting a history and cancelling a sync, from the dashboard."""

import gzip

import pytest
from playwright.sync_api import expect

from app.sources.files import observations_csv
from app.times import HOUR, iso
from tests.support.server import pool, until
from tests.support.syncing import rows
from tests.web.browser import wait_until_loaded

ADDRESS = "0x" + "ab" * 20


@pytest.fixture
def card(page, server):
    """The card of a pool that holds 80 uploaded rows. Every confirmation is accepted."""

    def accept(dialog):
        dialog.accept()

    server.upload("mine", pool(days=20))
    page.goto(f"{server.url}/#/pools/mine")
    wait_until_loaded(page)
    page.on("dialog", accept)
    yield page.get_by_role("region", name="Correct the history")
    page.remove_listener("dialog", accept)


def test_rows_are_deleted_and_a_gzipped_file_replaces_the_rest(page, server, card):
    card.get_by_role("button", name="Delete these rows").click()
    expect(card.get_by_role("alert")).to_contain_text("Fill in")
    card.get_by_label("From").fill("2024-12-30")
    card.get_by_label("To (UTC)").fill("2024-12-31 06:00")
    card.get_by_role("button", name="Delete these rows").click()
    expect(card.get_by_label("From")).to_be_empty()
    assert len(rows(server, "mine")) == 74

    other = pool(seed=1, days=10)
    zoneless = observations_csv(other, "pool").replace(b"Z", b"")
    gzipped = {"name": "new.csv.gz", "mimeType": "", "buffer": gzip.compress(zoneless)}
    card.get_by_role("link", name="Replace from a file").click()
    page.locator("input[type=file]").set_input_files(gzipped)
    page.get_by_label("Time zone").fill("Europe/Paris")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("table", name="Stored series")).to_contain_text("Removed")
    about = server.get("/pools/mine")
    assert (about["observations"], about["first"]) == (40, iso(other["time"][0] - HOUR))

    page.locator("input[type=file]").set_input_files(gzipped)
    expect(page.get_by_label("Name", exact=True)).to_have_value("new")
    expect(page.get_by_label("Replace the whole")).not_to_be_checked()


def test_a_sync_is_cancelled_and_then_replaces_the_history(server, card, stalled_curve):
    server.curve.add(ADDRESS)
    server.curve.requests.clear()
    card.get_by_label("Address").fill(ADDRESS)
    card.get_by_role("button", name="Replace from the source").click()
    expect(card).to_contain_text("running")
    until(lambda: server.curve.requests)
    card.get_by_role("button", name="Cancel").click()
    expect(card.get_by_role("status")).to_contain_text("was cancelled")
    assert len(rows(server, "mine")) == 80

    card.get_by_role("button", name="Replace from the source").click()
    expect(card.page.get_by_role("button", name="Sync now")).to_be_visible()
    assert rows(server, "mine") == server.curve.served(ADDRESS)


def test_the_end_of_a_sync_keeps_what_is_being_typed(page, server, stalled_curve):
    server.post("/pools/3pool/sync", {})
    page.goto(f"{server.url}/#/pools/3pool")
    start = page.get_by_label("From (UTC)")
    start.fill("2024-0")
    stalled_curve.set()
    expect(page.get_by_role("region", name="History and forecast")).to_be_visible()
    expect(start).to_have_value("2024-0")
    expect(start).to_be_focused()

    level = page.get_by_label("Also alert below")
    level.fill("2.")
    with page.expect_response("**/pools/3pool/history?*"):
        page.get_by_role("button", name="Sync now").click()
    expect(level).to_have_value("2.")
