import os
from pathlib import Path

import pandas as pd
import pytest

from app.cli import options, reproduce
from app.client import local
from tests.cli.running import run_all
from tests.support.doc_examples import add_files, examples


def test_the_papers_reports_set_our_results_beside_theirs(curvecast, monkeypatch):
    # The server stands in for the temporary database, whose own workers take seconds to start.
    monkeypatch.setattr(reproduce, "settings", lambda: None)
    monkeypatch.setattr(local, "scratch", lambda _: options.connect(os.environ["CURVECAST_URL"]))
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
