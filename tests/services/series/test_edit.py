"""Correcting a history: replacing its rows, or deleting a range of them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store.series import CHUNK_ROWS
from app.times import DAY, HOUR, iso
from tests.support.checks import refusal
from tests.support.server import pool
from tests.support.yields import yield_file

FRAME = pool(days=20)[["time", "value"]]
OTHER = FRAME.assign(time=FRAME["time"] + HOUR, value=1.003 * FRAME["value"])


def values(server, name):
    found, path = [], f"/pools/{name}/observations?limit=10000"
    while path:
        page = server.get(path)
        found, path = found + [each["value"] for each in page["items"]], page["next"]
    return found


def delete(server, name, **period):
    return server.http.delete(f"/pools/{name}/observations", params=period)


def test_another_pools_rows_are_refused_unless_the_caller_insists(server):
    name = "edit-another"
    server.upload(name, FRAME)
    for other in (OTHER, OTHER.assign(time=FRAME["time"])):
        cause = refusal(server.send(name, other), 409)
        assert "another pool" in cause and "replace=true" in cause
    assert values(server, name) == FRAME["value"].tolist()
    refusal(server.send(name, OTHER, scale=1), 409)
    assert server.upload(name, OTHER, overwrite=True)["added"] == len(OTHER)


def test_replace_swaps_every_row_and_column(either):
    either.upload("edit-swap", pool(days=20))
    reply = either.upload("edit-swap", OTHER[:30], replace=True)
    assert [reply[key] for key in ("added", "removed", "observations")] == [30, 80, 30]
    assert values(either, "edit-swap") == OTHER["value"][:30].tolist()
    assert either.get("/pools/edit-swap")["columns"] == []
    assert either.upload("edit-swap", OTHER[:30], replace=True)["unchanged"] == 30


def test_the_track_record_outlives_a_wrong_scale_and_every_row(server):
    frame = pool(days=60)
    server.upload("edit-record", frame[:-8].assign(value=100 * frame["value"]))
    server.benchmark(pools=["edit-record"], models=["no_change"])
    issued = server.get("/pools/edit-record/forecast", model="trailing_1d")

    def origins():
        return [each["as_of"] for each in server.get("/pools/edit-record/track-record")["items"]]

    assert server.upload("edit-record", frame, replace=True)["updated"] == len(frame) - 8
    assert origins() == [issued["as_of"]]
    assert delete(server, "edit-record", start="2000-01-01").json()["first"] is None
    assert origins() == [issued["as_of"]]
    for path in ("", "/history", "/observations", "/observations?format=csv"):
        assert server.http.get(f"/pools/edit-record{path}").is_success
    assert server.http.get("/pools/edit-record/forecast").is_client_error
    assert "no observations" in refusal(
        server.http.post("/benchmarks", json={"pools": ["edit-record"]}), 422
    )
    server.upload("edit-record", frame)
    assert origins() == [issued["as_of"]]
    assert server.get("/pools/edit-record/track-record")["items"][0]["actual"]


def test_a_range_includes_its_ends_and_a_date_means_the_whole_day(server):
    server.upload("edit-range", FRAME)
    times, day = FRAME["time"], FRAME["time"][40] // DAY
    assert delete(server, "edit-range", start=iso(times[10]), end=iso(times[12])).json() == {
        "name": "edit-range",
        "removed": 3,
        "observations": 77,
        "first": iso(times[0]),
        "last": iso(times[79]),
    }
    date = iso(times[40])[:10]
    assert delete(server, "edit-range", start=date, end=date).json()["removed"] == 4
    assert delete(server, "edit-range", end=iso(times[1])[:-1] + "+01:00").json()["removed"] == 1
    assert delete(server, "edit-range", start="9999-12-31").json()["removed"] == 0
    left = FRAME[times // DAY != day].drop(index=[0, 10, 11, 12])
    assert values(server, "edit-range") == left["value"].tolist()


@pytest.mark.parametrize(
    "period",
    [
        {},
        {"start": "2024"},
        {"start": "", "end": "2030-01-01"},
        {"start": "2025-01-01", "end": "2024-01-01"},
        {"start": "2024-01-01", "until": "2024-01-02"},
    ],
)
def test_a_doubtful_range_deletes_nothing(server, period):
    server.upload("edit-doubt", FRAME)
    refusal(delete(server, "edit-doubt", **period), 422)
    assert server.get("/pools/edit-doubt")["observations"] == len(FRAME)


def test_deletions_at_the_edges_of_chunks_leave_the_other_rows(either):
    frame = pool(days=50, step=HOUR // 60)[["time", "value"]]
    either.upload("edit-long", frame)
    for first, last in ((2 * CHUNK_ROWS, -1), (CHUNK_ROWS, CHUNK_ROWS + 5), (0, 9)):
        start, end = frame["time"].iloc[[first, last]]
        delete(either, "edit-long", start=iso(start), end=iso(end)).raise_for_status()
        frame = frame[~frame["time"].between(start, end)]
    assert values(either, "edit-long") == frame["value"].tolist()


def test_simultaneous_changes_to_one_series_leave_it_consistent(either):
    frame = pool(days=40)
    actions = [
        lambda: either.send("busy", frame),
        lambda: either.http.post("/benchmarks", json={"pools": ["busy"], "models": ["knn"]}),
        lambda: either.send("busy", frame[::2]),
        lambda: either.http.get("/pools/busy/forecast?model=median_7d"),
        lambda: either.http.post("/pools/busy/sync", json={"address": "0x" + "ab" * 20}),
        lambda: either.http.delete("/pools/busy"),
    ]
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda act: act(), actions * 8))
    assert [each.text for each in replies if each.status_code >= 500] == []
    either.upload("busy", frame)
    items = either.get("/pools/busy/observations")["items"]
    assert [each["value"] for each in items] == frame["value"].tolist()
    for started in filter(lambda reply: reply.is_success, replies[1 :: len(actions)]):
        progress = either.ended(started.json()["id"])["progress"]
        assert progress["done"] + progress["failed"] == progress["total"]


@pytest.mark.parametrize(("seed", "kept"), [(0, 20), (5, 0)], ids=["corrected", "another pool"])
def test_replacing_prices_keeps_the_quotes_that_their_download_left_out(server, seed, kept):
    name = f"edit-quotes-{seed}"
    server.upload(name, pool(0, days=30))
    server.upload(name, yield_file(20, end="2024-12-31 23:00", tvl_usd=None))
    server.upload(name, pool(seed, days=30)[3:], replace=True)
    rows = server.get(f"/pools/{name}/observations", target="total_yield")["items"]
    assert (len(rows), [each["value"] for each in rows].count(None)) == (117 + kept, kept)
