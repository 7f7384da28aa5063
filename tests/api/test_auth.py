"""Who may call."""

import json
import subprocess

import httpx
import pytest

from tests.support.checks import refusal
from tests.support.server import CURVECAST, Server, closed_port, environment

KEY, READ_ONLY, NODE_KEY = "writing-secret", "reading-secret", "node-secret"


def test_keys_decide_who_reads_and_writes_and_are_never_kept(tmp_path):
    node = f"http://127.0.0.1:{closed_port()}/{NODE_KEY}"
    with Server(tmp_path, api_key=KEY, read_only_key=READ_ONLY, rpc_url=node) as server:

        def call(method, path, key=""):
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            return httpx.request(method, server.url + path, headers=headers, trust_env=False)

        assert call("GET", "/health").is_success
        for path in ("/pools", "/metrics", "/leaderboard", f"/pools?key={KEY}"):
            refusal(call("GET", path), 401)
        refusal(call("GET", "/pools", KEY[:-1]), 401)
        assert call("GET", "/pools", READ_ONLY).is_success
        assert call("GET", "/access").json()["remedy"] == {"action": "use_key"}
        assert call("GET", "/access", READ_ONLY).json() == {"read_only": True}
        assert call("GET", "/access", KEY).json() == {"read_only": False}
        assert "read-only" in refusal(call("POST", "/pools/3pool/sync", READ_ONLY), 403)
        for method in ("PUT", "DELETE"):
            refusal(call(method, "/follow", READ_ONLY), 403)
            refusal(call(method, "/pools/3pool/watch", READ_ONLY), 403)
        refusal(call("POST", "/alerts/test", READ_ONLY), 403)
        assert call("GET", "/follow", READ_ONLY).json()["status"] == "off"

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
