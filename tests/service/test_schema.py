"""Schemathesis over the whole OpenAPI schema: no 5xx, and every reply as it is documented."""

import os
import subprocess
import sys

from tests.support.server import Server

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


def test_no_generated_request_breaks_the_server(tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Server(tmp_path, "--demo") as server:
        server.ended(1)
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks", CHECKS, "--phases", "examples,fuzzing", "--seed", "0"]
        for only in ("--exclude-method", "--include-method"):
            ended = subprocess.run(
                [*command, "--max-examples", EXAMPLES, only, "DELETE"],
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )
            assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "Traceback" not in server.log
