import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from app.cli import options, reproduce
from app.client import frames, local
from app.forecasting.models.registry import all_models
from app.sources.files import observations_csv
from tests.support.doc_examples import PLUG_IN, examples
from tests.support.server import CURVECAST, environment, free_port, pool, until

*EVERYDAY, PAPERS = examples("command-line.md", "sh")


def imported(report):
    """The packages in the output of `python -X importtime`."""
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


def write(name, frame):
    Path(name).write_bytes(observations_csv(frame, "pool"))


def run_all(curvecast, blocks):
    ran = [curvecast(line) for block in blocks for line in block.splitlines()]
    assert [each.code for each in ran] == [0] * len(ran), [each.err for each in ran]
    # The files end long before the synced pool does, so the ranking leaves them out.
    assert all("data is stale" in line for each in ran for line in each.err.splitlines())
    return "".join(each.out for each in ran)


@pytest.fixture(scope="module", autouse=True)
def manual(curvecast):
    """What the page's examples print. The other tests use the series that they store."""
    return run_all(curvecast, EVERYDAY)


@pytest.fixture(autouse=True)
def beside_the_server(keyed, monkeypatch):
    monkeypatch.chdir(keyed.folder)


def test_the_examples_show_and_write_what_the_api_gives(keyed, manual):
    for row in keyed.get("/leaderboard", benchmark=1)["rows"]:
        assert any(
            {row["model"], f"{row['skill']:+.1%}"} <= set(line.split())
            for line in manual.splitlines()
        )
    assert f"{keyed.get('/pools/steth/forecast')['forecast']:.9g}" in manual
    assert "Stale" in manual and "Dates were read as dmy" in manual and "FAILED" not in manual

    written = json.loads(Path("leaderboard.json").read_text())
    assert written == keyed.get("/leaderboard", benchmark=2)
    predictions = pd.read_csv("predictions.csv")
    assert set(predictions["series"]) == {"steth", "3pool"} and set(predictions["model"]) == {"knn"}
    uploaded = pd.read_csv("my-pools/steth.csv")
    assert pd.read_csv("steth.csv").equals(uploaded.assign(denomination="ETH"))
    assert keyed.get("/coins/sol")["observations"] > 30


def test_the_example_plug_in_is_shown_whole_and_is_benchmarked(curvecast):
    assert examples("add-a-model.md", "python")[0] == (PLUG_IN / "curvecast_ridge.py").read_text()
    assert examples("add-a-model.md", "toml")[0] in (PLUG_IN / "pyproject.toml").read_text()
    assert "steth: ridge" in run_all(curvecast, examples("add-a-model.md", "sh"))


def test_the_example_plug_in_passes_the_contract(plug_in_paths, monkeypatch, request):
    monkeypatch.setattr(sys, "path", [*plug_in_paths, *sys.path])
    all_models.cache_clear()
    request.addfinalizer(all_models.cache_clear)
    exec(examples("add-a-model.md", "python")[1], {})
    assert all_models()["ridge"].load().__module__ == "curvecast_ridge"


def test_a_long_table_keeps_its_names_and_they_stay_text(curvecast):
    names = ["[red]a[/bold]", "b?c#d %41"]
    rows = [(name, f"2024-01-0{day}", 1 + day / 1e4) for name in names for day in (1, 2)]
    pd.DataFrame(rows, columns=["unique_id", "ds", "\x1b[2Jy"]).to_csv("long.csv", index=False)
    shown = curvecast("import long.csv --simulated").out
    assert "[red]a[-bold] (simulated)" in shown
    assert "\x1b" not in shown and r"\x1b[2Jy" in shown
    for name in names:
        assert curvecast(f"export observations '{name}'").out.count("\n") == 3


def test_a_changed_file_is_refused_until_overwritten(curvecast):
    frame = pool(5, days=3)
    write("again.csv", frame)
    assert curvecast("import again.csv --simulated").code == 0
    write("again.csv", frame.assign(value=frame["value"] * 1.0001))
    refused = curvecast("import again.csv --simulated")
    assert refused.code == 1 and "again.csv: " in refused.err and "--overwrite" in refused.err
    (file,) = curvecast("import again.csv --simulated --overwrite --json").json["items"]
    assert file["items"][0]["updated"] == len(frame)


def test_a_short_series_is_reported_and_the_rest_are_ranked(curvecast):
    write("long-enough.csv", pool(1, days=40))
    write("too-short.csv", pool(2, days=9))
    ran = curvecast("benchmark long-enough.csv too-short.csv --simulated --models smoothing --json")
    assert ran.code == 3 and ran.json["simulated"] and len(ran.json["rows"]) == 5
    assert ran.err.count("too-short has too little history") == 1
    assert "Simulated data" in curvecast("leaderboard --simulated").out

    alone = curvecast("benchmark --pools too-short --models smoothing --json")
    assert (alone.code, alone.out) == (1, "") and "too little history" in alone.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("forecast stet", "or add it with `curvecast import` or `curvecast sync`."),
        ("forecast ..", "'..' cannot be a name"),
        ("forecast steth --model lstm", "Train it with `curvecast benchmark`."),
        ("forecast --model lstm", "No pool can be ranked"),
        ("benchmark --pools steth --models xgbost", "There is no model 'xgbost'"),
        ("benchmark --pools steth --horizon-hours 0", "horizon_hours"),
        ("leaderboard --benchmark 999", "There is no benchmark 999"),
        ("import models_store", "holds no data file"),
        ("sync nowhere", "is in the catalogue"),
        ("sync a b --symbol SOLUSDT", "exactly one name"),
        ("export leaderboard --out no/such/folder.csv", "No such file or directory"),
        ("leaderboard --url localhost:8000", "as in http://127.0.0.1:8000"),
    ],
)
def test_a_failure_is_a_message_and_exit_code_1(curvecast, command, message):
    ran = curvecast(command)
    assert (ran.code, ran.out) == (1, "") and message in ran.err


def test_a_wrong_key_or_address_is_named(curvecast, curve, monkeypatch):
    assert "No answer" in curvecast(f"leaderboard --url http://127.0.0.1:{free_port()}").err
    assert "not Curvecast's" in curvecast(f"leaderboard --url {curve.url}").err
    monkeypatch.setenv("CURVECAST_API_KEY", "another")
    assert "Set CURVECAST_API_KEY" in curvecast("leaderboard").err


def test_a_source_that_fails_is_reported(curvecast, curve, monkeypatch):
    assert [each["name"] for each in curvecast("sync --json").json["items"]] == ["3pool"]
    monkeypatch.setattr(curve, "outage", "500")
    ran = curvecast("sync --json")
    assert ran.code == 1 and ran.json["items"][0]["status"] == "failed" and "HTTP 500" in ran.err

    checked = curvecast("check-sources --json")
    assert checked.code == 1
    assert {each["service"] for each in checked.json["items"] if each["ok"]} == {"binance"}


def test_a_command_on_a_running_servers_database_leaves_the_training_to_it(keyed):
    command = [*CURVECAST, "benchmark", "my-pools", "--models", "smoothing", "--json"]
    variables = environment(**keyed.settings) | {"PYTHONPROFILEIMPORTTIME": "1"}
    ran = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    assert json.loads(ran.stdout) == keyed.get("/leaderboard")
    assert "sqlalchemy" in imported(ran.stderr) and "distributed" not in imported(ran.stderr)


def test_help_and_the_package_import_no_heavy_library():
    code = "import curvecast, app.cli; app.cli.main()"
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, "--help"], capture_output=True, text=True
    )
    assert "benchmark" in ran.stdout and "typer" in imported(ran.stderr)
    assert not imported(ran.stderr) & {"numpy", "fastapi", "sqlalchemy", "pydantic", "httpx"}


def test_the_papers_reports_set_our_results_beside_theirs(curvecast, monkeypatch):
    # The server stands in for the temporary database, whose own workers take seconds to start.
    monkeypatch.setattr(reproduce, "settings", lambda: None)
    monkeypatch.setattr(local, "scratch", lambda _: options.connect(os.environ["CURVECAST_URL"]))
    run_all(curvecast, [PAPERS])

    noise = pd.read_csv("curve-paper/white-noise.csv", index_col="model")
    assert noise.loc["knn", "direction_pct"] > 62 > noise.loc["no_change", "direction_pct"]
    steps = pd.read_csv("curve-paper/steps.csv", index_col="data")
    assert steps.loc["white noise", "correlation_with_next"] == pytest.approx(-0.5, abs=0.06)
    assert steps.loc["the files", "steps_that_fall_pct"] == 0

    means = pd.read_csv("crypto-paper/table-2.csv", index_col="model")
    rows = curvecast("leaderboard --protocol crypto-paper --json").json["rows"]
    board = {row["model"]: row["rmse"] for row in rows}
    assert means["rmse"].to_dict() == pytest.approx(
        {m: board[m] for m in ("no_change", "knn", "svr")}
    )
    assert means.loc["knn", "paper_rmse"] == 0.02332
    assert pd.read_csv("crypto-paper/table-3.csv", index_col="model")["paper_rmse"]["svr"] == 0.0342
    assert "knn + svr" in pd.read_csv("crypto-paper/table-4.csv")["ensemble"].tolist()
    for folder in map(Path, ("curve-paper", "crypto-paper")):
        assert "the means do not compare" in (folder / "report.md").read_text()
        assert (folder / "comparison.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_cancels_the_benchmark(keyed):
    before = keyed.get("/benchmarks")["items"][0]["id"]
    command = [
        *CURVECAST,
        "benchmark",
        "--pools",
        "steth",
        "--models",
        "xgboost",
        "--folds",
        "20",
        "--repeats",
        "10",
    ]
    variables = environment(url=keyed.url, **keyed.settings)
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        until(lambda: f'"path": "/benchmarks/{before + 1}"' in keyed.log)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert keyed.get(f"/benchmarks/{before + 1}")["status"] == "cancelled"


def test_the_python_forecast_keeps_labels_and_warns_of_a_short_series(monkeypatch):
    """Here, since the server can stand in for the call's own workers."""
    monkeypatch.setattr(frames, "scratch", lambda _: options.connect(os.environ["CURVECAST_URL"]))
    by_label = {1: pool(1, days=40), 2: pool(2, days=9)}
    pools = pd.concat(by_label, names=["unique_id", None])[["time", "value"]].droplevel(1)
    scope = {"curvecast": frames, "pools": pools}
    with pytest.warns(UserWarning, match="2 has too little history"):
        exec(examples("python.md", "python")[1], scope)
    made, young = scope["forecasts"].itertuples()
    assert (made.borrowed, young.borrowed) == (False, True)
    assert (made.series, made.target_time) == (1, pd.Timestamp("2025-01-03", tz="UTC"))
