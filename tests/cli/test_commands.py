"""The docs' examples on a server with a key and the example plug-in, and how commands fail."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from app.forecasting.models.registry import all_models
from tests.cli.running import commands_to, imported, run_all
from tests.support.doc_examples import PLUG_IN, add_files, examples
from tests.support.server import Server, closed_port
from tests.support.stand_ins.outside import CurveStandIn, TickingBinance, source_urls


@pytest.fixture(scope="module")
def plug_in_paths(tmp_path_factory):
    """The example's code, and the record of its entry point that pip would write."""
    site = tmp_path_factory.mktemp("site")
    project = tomllib.loads((PLUG_IN / "pyproject.toml").read_text())["project"]
    (record := site / "curvecast_ridge-0.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    ((group, points),) = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {path}" for name, path in points.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    return [str(site), str(PLUG_IN)]


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, plug_in_paths):
    with (
        CurveStandIn(days=70) as curve,
        TickingBinance(days=40) as binance,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("PYTHONPATH", os.pathsep.join(plug_in_paths), os.pathsep)
        folder = add_files(tmp_path_factory.mktemp("keyed"))
        with Server(folder, api_key="a key", **source_urls(curve, binance)) as server:
            yield server


@pytest.fixture(scope="module")
def curvecast(keyed):
    with commands_to(keyed, keyed.folder) as run:
        yield run


@pytest.fixture(scope="module", autouse=True)
def manual(curvecast):
    """What the page's examples print. The other tests use the series that they store."""
    *everyday, _papers = examples("command-line.md", "sh")
    return run_all(curvecast, everyday)


def test_the_examples_show_and_write_what_the_api_gives(keyed, manual):
    for row in keyed.get("/leaderboard", benchmark=1)["rows"]:
        assert any(
            {row["model"], f"{row['skill']:+.1%}"} <= set(line.split())
            for line in manual.splitlines()
        )
    assert f"{keyed.get('/pools/steth/forecast', benchmark=1)['forecast']:.9g}" in manual
    assert (
        "Flagged: stale" in manual and "Dates were read as dmy" in manual and "FAILED" not in manual
    )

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


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("forecast stet", "Add a pool with `curvecast import` or `curvecast sync`."),
        ("forecast ..", "'..' cannot be a name"),
        ("forecast steth --model lstm", "`curvecast benchmark --pools steth --models lstm"),
        ("forecast --model lstm", "No pool can be ranked"),
        ("benchmark --pools steth --models xgbost", "There is no model 'xgbost'"),
        ("benchmark --pools steth --horizon-hours 0", "Correct --horizon-hours."),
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


def test_a_wrong_key_or_address_is_named(curvecast, keyed, monkeypatch):
    assert "No answer" in curvecast(f"leaderboard --url http://127.0.0.1:{closed_port()}").err
    assert "not Curvecast's" in curvecast(f"leaderboard --url {keyed.settings['curve_url']}").err
    monkeypatch.setenv("CURVECAST_API_KEY", "another")
    assert "Set CURVECAST_API_KEY" in curvecast("leaderboard").err


def test_help_and_the_package_import_no_heavy_library():
    code = "import curvecast, app.cli; app.cli.main()"
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, "--help"], capture_output=True, text=True
    )
    assert "benchmark" in ran.stdout and "typer" in imported(ran.stderr)
    assert not imported(ran.stderr) & {"numpy", "fastapi", "sqlalchemy", "pydantic", "httpx"}
