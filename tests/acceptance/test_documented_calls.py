"""What the guides and the OpenAPI schema say, tried on one demo server."""

import os
import re
import subprocess
import sys

import pytest

from app.sources.files import observations_csv
from tests.support.doc_examples import examples
from tests.support.outside import BinanceStandIn, CurveStandIn
from tests.support.server import Server, pool

PAGES = ("quick-start.md", "../README.md", "sources.md")
EXAMPLES = os.environ.get("CURVECAST_TEST_EXAMPLES", "8")
CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance"
# Most calls should reach real data, and deleting it comes last.
CONFIG = """
[dictionaries.names]
values = ["demo-usd", "demo-eth"]
[dictionaries.ids]
values = [1]
[parameters]
"path.pool" = { dictionary = "names", probability = 0.7 }
"path.id" = { dictionary = "ids", probability = 0.7 }
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with CurveStandIn(days=40) as curve, BinanceStandIn(days=40) as binance:
        steth = pool(days=40, end=max(curve.served("3pool")))
        (folder / "steth.csv").write_bytes(observations_csv(steth, "pool"))
        urls = {"curve_url": curve.url, "curve_api_url": curve.url, "binance_url": binance.url}
        with Server(folder, "--demo", **urls) as server:
            server.ended(1)
            yield server


def test_every_curl_example_succeeds(demo):
    script = "".join(block for page in PAGES for block in examples(page, "sh"))
    commands = re.findall(r"^curl (.*)", script, re.MULTILINE)
    assert len(commands) > 15
    for command in commands:
        ours = command.replace("localhost:8000", f"127.0.0.1:{demo.port}")
        typed = f"curl --fail-with-body --silent --noproxy '*' {ours}"
        ended = subprocess.run(typed, shell=True, cwd=demo.folder, capture_output=True)
        assert ended.returncode == 0, (command, ended.stdout)
        demo.ended(demo.get("/benchmarks")["items"][0]["id"])


def test_no_generated_request_gets_a_5xx_or_an_undocumented_reply(demo):
    (demo.folder / "schemathesis.toml").write_text(CONFIG)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{demo.url}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--seed", "0"]
    for only in ("--exclude-method", "--include-method"):
        ended = subprocess.run(
            [*command, "--max-examples", EXAMPLES, only, "DELETE"],
            cwd=demo.folder,
            capture_output=True,
            text=True,
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "Traceback" not in demo.log
