import os
from pathlib import Path

import pandas as pd
import pytest

from app.cli import options, reproduce
from app.cli.benchmarks import PARTIAL
from app.client import local
from tests.cli.running import run_all, write
from tests.support.doc_examples import add_files, examples
from tests.support.server import pool


@pytest.fixture(autouse=True)
def on_the_server(monkeypatch):
    """The server stands in for the temporary database, whose own workers take seconds to start."""
    monkeypatch.setattr(reproduce, "settings", lambda: None)
    monkeypatch.setattr(local, "scratch", lambda _: options.connect(os.environ["CURVECAST_URL"]))


def test_the_papers_reports_set_our_results_beside_theirs(curvecast):
    add_files(Path())
    run_all(curvecast, examples("command-line.md", "sh")[-1:])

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

    assert curvecast("reproduce crypto-flaws my-coins --models knn").code == 0
    flaws = pd.read_csv("crypto-flaws/flaws.csv", index_col=["flaw", "model"])
    assert flaws.loc[("none", "knn"), ["rmse", "paper_rmse", "naive_rmse"]].tolist() == (
        pytest.approx([board["knn"], 0.02332, board["no_change"]], rel=1e-9)
    )


def test_with_no_flaw_an_experiment_gives_the_services_numbers(curvecast, empty_server):
    Path("pools").mkdir()
    write("pools/long.csv", pool(days=200))
    write("pools/short.csv", pool(days=20))
    choices = "--models qnn_twin --seed 3 --repeats 2"
    ran = curvecast(f"reproduce curve-flaws pools {choices}")
    assert ran.code == PARTIAL
    assert "short was skipped: windows of 672 rows need" in ran.err
    assert curvecast(f"reproduce real-pools pools/long.csv {choices}").code == 0
    assert empty_server.get("/benchmarks")["items"] == []

    empty_server.benchmark(
        pools=["long"], models=["qnn_twin"], seed=3, repeats=2, protocol="curve-paper"
    )
    rows = empty_server.get("/leaderboard", protocol="curve-paper")["rows"]
    board = pd.DataFrame(rows).set_index("model")
    flaws = pd.read_csv("curve-flaws/flaws.csv", index_col="flaw")
    assert flaws["mae"].nunique() == 4
    assert flaws.loc["none", ["mae", "naive_mae"]].tolist() == pytest.approx(
        board.loc[["qnn_twin", "no_change"], "mae"].tolist(), rel=1e-9
    )
    skills = pd.read_csv("real-pools/skill.csv", index_col="model").filter(like="skill")
    pd.testing.assert_frame_equal(skills, board.loc[skills.index, skills.columns])


def test_the_circuits_gap_follows_from_the_two_skills(curvecast):
    write("short.csv", pool(days=60))
    assert curvecast("reproduce circuit short.csv --repeats 1").code == 0
    errors = 1 - pd.read_csv("circuit/skill.csv").pivot(index="protocol", columns="model")["skill"]
    gaps = pd.read_csv("circuit/gap.csv", index_col="protocol")
    assert gaps["skill"].to_dict() == pytest.approx(dict(1 - errors["qnn"] / errors["qnn_twin"]))
    assert gaps["skill"].between(gaps["skill_lower"], gaps["skill_upper"], "neither").all()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [("curve-flaws", "No series could be tested"), ("real-pools --models auto", "Leave it out")],
)
def test_an_experiment_that_cannot_run_says_why(curvecast, command, complaint):
    write("short.csv", pool(days=20))
    ran = curvecast(f"reproduce {command} short.csv")
    assert ran.code == 1
    assert complaint in ran.err
