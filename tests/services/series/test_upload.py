import io
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from app.sources.files import observations_csv
from app.times import HOUR, iso
from tests.support.checks import refusal
from tests.support.server import pool

FRAME = pool(days=20)
HEADER = "timestamp,virtual_price\n"


def stored(server, name):
    return server.http.get(f"/pools/{name}/observations?format=csv").content


def test_rows_are_stored_once_and_come_back_unchanged(either):
    first = either.upload("Up-Once", FRAME[:50])
    second = either.upload("up-ONCE", FRAME[30:])
    assert (first["added"], second["added"], second["unchanged"]) == (50, 30, 20)
    assert stored(either, "up-once") == observations_csv(FRAME, "pool")
    assert either.upload("up-once", stored(either, "up-once"))["unchanged"] == 80
    about = either.get("/pools/up-once")
    assert (about["observations"], about["first"]) == (80, iso(FRAME["time"].iloc[0]))


def test_pages_cover_a_long_series_that_was_sent_out_of_order(either):
    frame = pool(days=50, step=HOUR // 60)[["time", "value"]]
    for part in (frame[1::2], frame[::2]):
        either.upload("up-long", part)
    values, path = [], "/pools/up-long/observations?limit=10000"
    while path:
        page = either.get(path)
        values, path = values + [each["value"] for each in page["items"]], page["next"]
    assert values == frame["value"].tolist()


def test_a_different_value_needs_overwrite(either):
    either.upload("up-clash", FRAME[:50])
    changed = FRAME.copy()
    changed.loc[7, "value"] += 1e-9
    assert iso(FRAME["time"][7]) in refusal(either.send("up-clash", changed), 409)
    assert stored(either, "up-clash") == observations_csv(FRAME[:50], "pool")
    assert either.upload("up-clash", changed, overwrite=True)["updated"] == 1
    assert stored(either, "up-clash") == observations_csv(changed, "pool")


def test_concurrent_uploads_to_one_series_all_land(either):
    with ThreadPoolExecutor(8) as threads:
        parts = [FRAME[start::8] for start in range(8)] * 2
        replies = list(threads.map(lambda part: either.upload("up-together", part), parts))
    assert sum(each["added"] for each in replies) == len(FRAME)
    assert stored(either, "up-together") == observations_csv(FRAME, "pool")


def test_a_file_without_a_column_erases_nothing(server):
    server.upload("up-blank", FRAME)
    server.upload("up-blank", FRAME[["time", "value"]], overwrite=True)
    assert stored(server, "up-blank") == observations_csv(FRAME, "pool")


def test_another_scale_is_refused(server):
    server.upload("up-scale", FRAME[:50])
    percent = FRAME[50:].assign(value=100 * FRAME["value"])
    assert "scale" in refusal(server.send("up-scale", percent), 409)
    assert server.upload("up-scale", percent, scale=100)["added"] == 30


def test_a_series_is_real_or_simulated_for_life(server):
    assert server.upload("up-made-up", FRAME, simulated=True)["simulated"]
    assert server.upload("up-made-up-copy", stored(server, "up-made-up"))["simulated"]
    server.upload("up-real", FRAME)
    assert "another name" in refusal(server.send("up-made-up", FRAME), 409)
    assert "another name" in refusal(server.send("up-real", FRAME, simulated=True), 409)
    assert "another name" in refusal(server.http.post("/pools/up-made-up/sync"), 409)
    mixed = server.http.post("/benchmarks", json={"pools": ["up-real", "up-made-up"]})
    assert "never share" in refusal(mixed, 422)


@pytest.mark.parametrize("value", ["inf", "NaN", "-1.02", "one"])
def test_a_bad_row_is_refused_by_its_line_and_nothing_is_stored(server, value):
    text = f"{HEADER}2024-01-01,1.01\n2024-01-02,{value}\n2024-01-03,1.03\n"
    assert "line 3" in refusal(server.send("up-bad", text), 422).lower()
    refusal(server.http.get("/pools/up-bad"), 404)


def test_a_new_pools_empty_readings_are_skipped(server):
    rows = "2024-01-01,0\n2024-01-02,\n2024-01-03,1\n2024-01-04,1.0001\n"
    reply = server.upload("up-new", HEADER + rows)
    assert (reply["added"], reply["skipped"]) == (2, 2)
    assert server.get("/pools/up-new")["trailing_apy_pct"] == pytest.approx(3.72, abs=0.01)


def test_every_format_and_offset_gives_the_same_rows(server):
    table = pd.read_csv(io.BytesIO(observations_csv(FRAME, "pool")))
    india = pd.to_datetime(table["timestamp"]).dt.tz_convert("Asia/Kolkata")
    server.upload("up-formats", FRAME)
    for body in (table.to_parquet(), table.assign(timestamp=india).to_csv(index=False)):
        assert server.upload("up-formats", body)["unchanged"] == len(FRAME)
    as_json = {"json": table.to_dict("records")}
    as_form = {"files": {"file": ("pool.csv", table.to_csv(index=False))}}
    for request in (as_json, as_form):
        reply = server.http.post("/pools/up-formats/observations", **request)
        assert reply.json()["unchanged"] == len(FRAME)


def test_a_table_that_curl_has_run_together_is_refused(server):
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = server.http.post(
        "/pools/up-curl/observations", content="2024-01-01,1.012024-01-02,1.02", headers=as_curl
    )
    assert "--data-binary" in refusal(reply, 422)


def test_a_long_table_is_stored_whole_or_not_at_all(server):
    header = "pool,date,virtual_price\n"
    rows = "up-a,2024-01-01,1.01\nUp/B,2024-01-01,1.02\nup-a,2024-01-02,1.03\n"
    reply = server.http.post("/pools/observations", content=header + rows).json()
    assert {each["name"]: each["added"] for each in reply["items"]} == {"up-a": 2, "up-b": 1}
    clashing = "up-0,2024-01-01,1.01\nup-a,2024-01-02,1.04\n"
    assert "up-a" in refusal(
        server.http.post("/pools/observations", content=header + clashing), 409
    )
    refusal(server.http.get("/pools/up-0"), 404)
    assert "2 series" in refusal(server.send("up-c", header + rows), 422)


def test_binance_months_join_into_one_series(server, data):
    for file in sorted(data.glob("exports/BTCUSDT-*.csv")):
        server.upload("up-btc", file.read_bytes(), "coin")
    about = server.get("/coins/up-btc")
    assert (about["observations"], about["gap_count"]) == (62, 0)


def test_the_option_outranks_the_stored_denomination_then_the_files_then_the_catalogues(server):
    def unit_after(name, stated=None, **options):
        bare = FRAME[["time", "value"]]
        marked = bare.assign(denomination=stated) if stated else bare
        server.upload(name, observations_csv(marked, "pool"), **options)
        return server.get(f"/pools/{name}")["denomination"]

    assert unit_after("eurs") == "EUR"
    assert unit_after("link", "BTC") == "BTC"
    assert unit_after("link", "ETH") == "BTC"
    assert unit_after("link", "ETH", denomination="usd") == "USD"


@pytest.mark.parametrize("order", [1, -1])
def test_prices_and_yields_join_in_either_order_and_come_back_unchanged(server, order):
    name, copy = f"up-joined{order}", f"up-joined-copy{order}"
    yields = "date,Base APY,CRV APR\n2024-01-13,0.02,0.031\n2024-01-14,-0.01,0\n"
    for text in (HEADER + "2024-01-12,1.01\n2024-01-13,1.0101\n", yields)[::order]:
        server.upload(name, text, rates="fraction")
    path = "/pools/{}/observations?target=total_yield"
    items = server.get(path.format(name))["items"]
    rows = [(each["value"], each["base_apy_pct"], each["reward_apr_pct"]) for each in items]
    assert rows == [(1.01, None, None), (1.0101, 2, 3.1), (None, -1, 0)]
    for form in ("csv", "json"):
        download = server.http.get(f"{path.format(name)}&format={form}").content
        server.upload(copy, download, replace=True)
        assert server.get(path.format(copy))["items"] == items

    server.http.delete(f"/pools/{name}/observations?end=2024-01-13")
    assert b"virtual_price" not in stored(server, name)
