"""The `curl` examples in the README and the guides, typed into a shell."""

import re
import subprocess

from app.sources.files import observations_csv
from tests.cli.pages import examples
from tests.support.outside import BinanceStandIn, CurveStandIn
from tests.support.server import Server, pool

PAGES = ("quick-start.md", "../README.md", "sources.md")


def test_every_curl_example_succeeds(tmp_path):
    with CurveStandIn(days=40) as curve, BinanceStandIn(days=40) as binance:
        steth = pool(days=40, end=max(curve.served("3pool")))
        (tmp_path / "steth.csv").write_bytes(observations_csv(steth, "pool"))
        urls = {"curve_url": curve.url, "curve_api_url": curve.url, "binance_url": binance.url}
        with Server(tmp_path, "--demo", **urls) as server:
            script = "".join(block for page in PAGES for block in examples(page, "sh"))
            commands = re.findall(r"^curl (.*)", script.replace("\\\n", ""), re.MULTILINE)
            assert len(commands) > 15
            for command in commands:
                ours = command.replace("localhost:8000", f"127.0.0.1:{server.port}")
                typed = f"curl --fail-with-body --silent --noproxy '*' {ours}"
                ended = subprocess.run(typed, shell=True, cwd=tmp_path, capture_output=True)
                assert ended.returncode == 0, (command, ended.stdout)
                server.ended(server.get("/benchmarks")["items"][0]["id"])
