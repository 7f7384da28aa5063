import json
import signal
import subprocess

from tests.cli.running import imported, write
from tests.support.doc_examples import add_files
from tests.support.server import CURVECAST, environment, pool, until


def test_a_short_series_is_reported_and_the_rest_are_ranked(curvecast):
    write("long-enough.csv", pool(1, days=40))
    write("too-short.csv", pool(2, days=9))
    ran = curvecast("benchmark long-enough.csv too-short.csv --simulated --models smoothing --json")
    assert ran.code == 3 and ran.json["simulated"] and len(ran.json["rows"]) == 5
    assert ran.err.count("too-short has too little history") == 1
    assert "Simulated data" in curvecast("leaderboard --simulated").out

    alone = curvecast("benchmark --pools too-short --models smoothing --json")
    assert (alone.code, alone.out) == (1, "") and "too little history" in alone.err


def test_a_command_on_a_running_servers_database_leaves_the_training_to_it(empty_server, tmp_path):
    command = [
        *CURVECAST,
        "benchmark",
        add_files(tmp_path) / "my-pools",
        "--models",
        "smoothing",
        "--json",
    ]
    variables = environment(**empty_server.settings) | {"PYTHONPROFILEIMPORTTIME": "1"}
    ran = subprocess.run(
        command, cwd=empty_server.folder, env=variables, capture_output=True, text=True, check=True
    )
    assert json.loads(ran.stdout) == empty_server.get("/leaderboard")
    assert "sqlalchemy" in imported(ran.stderr) and "distributed" not in imported(ran.stderr)


def test_ctrl_c_cancels_the_benchmark(empty_server):
    empty_server.upload("steth", pool(days=40))
    slow = ["--pools", "steth", "--models", "xgboost", "--folds", "20", "--repeats", "10"]
    command, variables = [*CURVECAST, "benchmark", *slow], environment(url=empty_server.url)
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        (started,) = until(lambda: empty_server.get("/benchmarks")["items"])
        path = f"/benchmarks/{started['id']}"
        until(lambda: f'"path": "{path}"' in empty_server.log)  # The command is following it.
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert empty_server.get(path)["status"] == "cancelled"
