"""What the guides and the OpenAPI schema say, tried on one demo server.

The fixtures use it in a fixed order, since the examples add to its data and the generated requests
delete it.
"""

import os
import re
import subprocess
import sys

import pytest

from app.services.forecasts.read import USUAL_HOURS
from app.services.operations.demo import POOLS
from app.sources.files import observations_csv
from tests.support.doc_examples import examples
from tests.support.server import Server, pool
from tests.support.stand_ins.outside import BinanceStandIn, CurveStandIn, source_urls

PAGES = ("total-yield.md", "quick-start.md", "../README.md", "sources.md", "plan.md")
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
        with Server(folder, "--demo", **source_urls(curve, binance)) as server:
            yield server


@pytest.fixture(scope="module")
def first_replies(demo):
    """By path, while the demo's data is all that there is."""
    for each in demo.get("/benchmarks")["items"]:
        demo.ended(each["id"])
    of_pool = ["", "/forecast", "/observations", "/history", "/track-record"]
    of_benchmark = ["", "/predictions", "/scores", "/ensembles", "/backtest"]
    paths = [f"/pools/demo-usd{each}" for each in of_pool] + ["/leaderboard", "/forecasts"]
    paths += [f"/forecasts?target=total_yield&horizon_hours={hours}" for hours in USUAL_HOURS]
    paths += [f"/benchmarks/1{each}" for each in of_benchmark]
    return {path: demo.get(path) for path in paths}


@pytest.fixture(scope="module")
def curl_examples(demo, first_replies):
    """How each ended."""
    script = "".join(block for page in PAGES for block in examples(page, "sh"))
    ran = []
    for command in re.findall(r"^curl (.*)", script, re.MULTILINE):
        ours = command.replace("localhost:8000", f"127.0.0.1:{demo.port}")
        typed = f"curl --fail-with-body --silent --noproxy '*' {ours}"
        ran.append(subprocess.run(typed, shell=True, cwd=demo.folder, capture_output=True))
        demo.ended(demo.get("/benchmarks")["items"][0]["id"])
    return ran


def test_the_demo_is_ready_to_use_and_marked_simulated_everywhere(demo, first_replies):
    assert first_replies["/benchmarks/1"]["status"] == "succeeded"
    for path, reply in first_replies.items():
        assert reply["simulated"] is True, path
    ranked = first_replies["/forecasts"]["items"]
    sound = {name: each.denomination for name, each in POOLS.items() if not each.loss}
    assert {each["name"]: each["denomination"] for each in ranked} == sound
    assert first_replies["/benchmarks/1/backtest"]["denomination"] == "USD"
    assert first_replies["/leaderboard"]["benchmark"] == 1
    assert "/forecast" in demo.log


@pytest.mark.parametrize("hours", USUAL_HOURS)
def test_the_demo_ranks_by_tested_total_yield_without_the_pool_in_trouble(first_replies, hours):
    ranking = first_replies[f"/forecasts?target=total_yield&horizon_hours={hours}"]
    (trouble,) = ranking["unranked"]
    assert trouble["name"] == "demo-usd-trouble" and {"loss", "imbalance"} <= {*trouble["flags"]}
    assert not any(each["borrowed"] for each in ranking["items"])
    assert [each["name"] for each in ranking["items"] if each["partial"]] == ["demo-usd-wrapped"]


def test_every_curl_example_succeeds(curl_examples):
    assert len(curl_examples) > 15
    for ended in curl_examples:
        assert ended.returncode == 0, (ended.args, ended.stdout)


def test_no_generated_request_gets_a_5xx_or_an_undocumented_reply(demo, curl_examples):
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
