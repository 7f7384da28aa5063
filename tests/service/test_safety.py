"""Who may call, how much they may send, and that their text stays text."""

import csv
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import quote

import httpx
import pytest

from app.compute.scheduling.task_lifecycle import MAX_TASKS
from tests.support.checks import refusal
from tests.support.server import CURVECAST, Server, environment, free_port, pool

KEY, READ_ONLY, NODE_KEY = "writing-secret", "reading-secret", "node-secret"


def test_keys_decide_who_reads_and_writes_and_are_never_kept(tmp_path):
    node = f"http://127.0.0.1:{free_port()}/{NODE_KEY}"
    with Server(tmp_path, api_key=KEY, read_only_key=READ_ONLY, rpc_url=node) as server:

        def call(method, path, key=""):
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            return httpx.request(method, server.url + path, headers=headers, trust_env=False)

        assert call("GET", "/health").is_success
        for path in ("/pools", "/metrics", "/leaderboard", f"/pools?key={KEY}"):
            refusal(call("GET", path), 401)
        refusal(call("GET", "/pools", KEY[:-1]), 401)
        assert call("GET", "/pools", READ_ONLY).is_success
        assert "read-only" in refusal(call("POST", "/pools/3pool/sync", READ_ONLY), 403)

        server.post("/pools/3pool/sync", {"source": "rpc"})
        failed = server.benchmark(pools=["3pool"], models=["no_change"])
        assert "sync of 3pool failed" in failed["failures"][0]["reason"]
        replies = json.dumps([failed, server.get("/pools/3pool")]).encode()
    kept = b"".join(each.read_bytes() for each in tmp_path.iterdir() if each.is_file())
    assert not any(each.encode() in kept + replies for each in (KEY, READ_ONLY, NODE_KEY))


def test_any_address_but_loopback_needs_a_key(tmp_path, server):
    # The port is taken, so nothing would be opened even if the guard failed.
    command = [*CURVECAST, "serve", "--host", "0.0.0.0", "--port", str(server.port)]
    ended = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert ended.returncode != 0
    assert "CURVECAST_API_KEY" in ended.stderr


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_without_a_key_another_sites_page_is_refused(server, headers):
    refusal(server.http.get("/pools", headers=headers), 403)
    refusal(server.http.post("/benchmarks", headers=headers), 403)
    assert server.http.get("/pools", headers={"Origin": server.url}).is_success


def test_requests_past_the_limits_are_refused(server):
    post = server.http.post
    as_json = {"headers": {"Content-Type": "application/json"}}
    endless = (b" " * 2**16 for _ in range(17))  # No Content-Length warns of it.
    refusal(post("/benchmarks", content=endless, **as_json), 413)
    refusal(post("/benchmarks", content="[" * 100_000, **as_json), 400)
    assert "nesting" in refusal(post("/pools/nested/observations", content="[" * 100_000), 413)
    refusal(server.http.get("/pools/any/observations?limit=10001"), 422)

    rows = "".join(f"many-{number},2024-01-01,1.0\n" for number in range(150))
    post("/coins/observations", content=f"symbol,date,close\n{rows}").raise_for_status()
    names = [f"many-{number}" for number in range(150)]
    huge = {"coins": names, "models": ["lstm", "gru", "tcn"], "folds": 24, "repeats": 10}
    assert f"{MAX_TASKS:,} tasks" in refusal(post("/benchmarks", json=huge), 413)


def test_an_oversized_upload_is_refused_before_it_is_sent(server):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", "/pools/big/observations", headers={"Content-Length": str(2**30)})
    assert connection.getresponse().status == 413
    connection.close()


def test_names_stay_text_in_paths_queries_headers_and_spreadsheets(either):
    name = "=cmd|'x';--\"\\..\\ü%"
    either.upload(quote(name, safe=""), pool(days=40))
    benchmark = either.benchmark(pools=[name], models=["knn"])
    assert either.get(f"/pools/{quote(name, safe='')}/forecast", model="knn")["name"] == name
    for path in ("/leaderboard", f"/benchmarks/{benchmark['id']}/predictions"):
        text = either.http.get(path, params={"series": name, "format": "csv"}).text
        assert {row["series"] for row in csv.DictReader(io.StringIO(text))} == {f"'{name}"}
    download = either.http.get(f"/pools/{quote(name, safe='')}/observations?format=csv")
    assert download.headers["content-disposition"].endswith(f"''{quote(name, safe='')}.csv")
    assert not [each for each in either.folder.rglob("*") if "cmd" in each.name]
    refusal(either.send("a%00b", pool(days=2)), 422)


def test_a_request_id_joins_the_reply_to_its_log_line(server):
    reply = server.http.get("/ready", headers={"X-Request-ID": "trace-1"})
    server.get("/health")
    (line,) = [json.loads(each) for each in server.log.splitlines() if "trace-1" in each]
    assert (reply.headers["x-request-id"], line["path"]) == ("trace-1", "/ready")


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
    for each in either.get("/benchmarks")["items"]:
        progress = either.ended(each["id"])["progress"]
        assert progress["done"] + progress["failed"] == progress["total"]
    either.http.delete("/pools/busy").raise_for_status()
