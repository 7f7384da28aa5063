"""How much a caller may send, and how a request is traced."""

import json
from http.client import HTTPConnection

from app.compute.scheduling.task_lifecycle import MAX_TASKS
from tests.support.checks import refusal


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


def test_a_request_id_joins_the_reply_to_its_log_line(server):
    reply = server.http.get("/ready", headers={"X-Request-ID": "trace-1"})
    server.get("/health")
    (line,) = [json.loads(each) for each in server.log.splitlines() if "trace-1" in each]
    assert (reply.headers["x-request-id"], line["path"]) == ("trace-1", "/ready")
