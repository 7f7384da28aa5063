"""What an upload may not do to a history, and how a wrong one is put right."""

import pytest

from app.sources.files import observations_csv
from app.store.series import CHUNK_ROWS
from app.times import DAY, HOUR, iso
from tests.support.checks import refusal
from tests.support.server import pool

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
    name = "mend-another"
    server.upload(name, FRAME)
    for other in (OTHER, OTHER.assign(time=FRAME["time"])):
        cause = refusal(server.send(name, other), 409)
        assert "another pool" in cause and "replace=true" in cause
    assert values(server, name) == FRAME["value"].tolist()
    refusal(server.send(name, OTHER, scale=1), 409)
    assert server.upload(name, OTHER, overwrite=True)["added"] == len(OTHER)


def test_replace_swaps_every_row_and_column(either):
    either.upload("mend-swap", pool(days=20))
    reply = either.upload("mend-swap", OTHER[:30], replace=True)
    assert [reply[key] for key in ("added", "removed", "observations")] == [30, 80, 30]
    assert values(either, "mend-swap") == OTHER["value"][:30].tolist()
    assert either.get("/pools/mend-swap")["columns"] == []
    assert either.upload("mend-swap", OTHER[:30], replace=True)["unchanged"] == 30


def test_the_track_record_outlives_a_wrong_scale_and_every_row(server):
    frame = pool(days=60)
    server.upload("mend-record", frame[:-8].assign(value=100 * frame["value"]))
    server.benchmark(pools=["mend-record"], models=["no_change"])
    issued = server.get("/pools/mend-record/forecast", model="trailing_1d")

    def origins():
        return [each["as_of"] for each in server.get("/pools/mend-record/track-record")["items"]]

    assert server.upload("mend-record", frame, replace=True)["updated"] == len(frame) - 8
    assert origins() == [issued["as_of"]]
    assert delete(server, "mend-record", start="2000-01-01").json()["first"] is None
    assert origins() == [issued["as_of"]]
    for path in ("", "/history", "/observations", "/observations?format=csv"):
        assert server.http.get(f"/pools/mend-record{path}").is_success
    assert server.http.get("/pools/mend-record/forecast").is_client_error
    assert "no observations" in refusal(
        server.http.post("/benchmarks", json={"pools": ["mend-record"]}), 422
    )
    server.upload("mend-record", frame)
    assert origins() == [issued["as_of"]]
    assert server.get("/pools/mend-record/track-record")["items"][0]["actual"]


def test_a_range_includes_its_ends_and_a_date_means_the_whole_day(server):
    server.upload("mend-range", FRAME)
    times, day = FRAME["time"], FRAME["time"][40] // DAY
    assert delete(server, "mend-range", start=iso(times[10]), end=iso(times[12])).json() == {
        "name": "mend-range",
        "removed": 3,
        "observations": 77,
        "first": iso(times[0]),
        "last": iso(times[79]),
    }
    date = iso(times[40])[:10]
    assert delete(server, "mend-range", start=date, end=date).json()["removed"] == 4
    assert delete(server, "mend-range", end=iso(times[1])[:-1] + "+01:00").json()["removed"] == 1
    assert delete(server, "mend-range", start="9999-12-31").json()["removed"] == 0
    left = FRAME[times // DAY != day].drop(index=[0, 10, 11, 12])
    assert values(server, "mend-range") == left["value"].tolist()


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
    server.upload("mend-doubt", FRAME)
    refusal(delete(server, "mend-doubt", **period), 422)
    assert server.get("/pools/mend-doubt")["observations"] == len(FRAME)


def test_deletions_at_the_edges_of_chunks_leave_the_other_rows(either):
    frame = pool(days=50, step=HOUR // 60)[["time", "value"]]
    either.upload("mend-long", frame)
    for first, last in ((2 * CHUNK_ROWS, -1), (CHUNK_ROWS, CHUNK_ROWS + 5), (0, 9)):
        start, end = frame["time"].iloc[[first, last]]
        delete(either, "mend-long", start=iso(start), end=iso(end)).raise_for_status()
        frame = frame[~frame["time"].between(start, end)]
    assert values(either, "mend-long") == frame["value"].tolist()


def test_the_option_outranks_the_stored_denomination_then_the_files_then_the_catalogues(server):
    def unit_after(name, stated=None, **options):
        marked = FRAME.assign(denomination=stated) if stated else FRAME
        server.upload(name, observations_csv(marked, "pool"), **options)
        return server.get(f"/pools/{name}")["denomination"]

    assert unit_after("eurs") == "EUR"
    assert unit_after("link", "BTC") == "BTC"
    assert unit_after("link", "ETH") == "BTC"
    assert unit_after("link", "ETH", denomination="usd") == "USD"
    for name in ("eurs", "link"):
        server.http.delete(f"/pools/{name}").raise_for_status()
