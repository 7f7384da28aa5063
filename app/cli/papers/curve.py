"""The Curve paper's two tables, and the same benchmark on white noise as a control."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app.cli.papers import figures
from app.cli.papers.report import Report
from app.cli.papers.run import NAIVE, Run, beside, prices, published
from app.client.api import Client

TITLE = "Benchmarking Classical and Quantum Models for DeFi Yield Prediction on Curve Finance"
MODELS = ("random_forest", "xgboost", "lstm", "transformer", "qnn", "qsvm_qnn")
NOISE_SIZE = 0.02
NOISE_TIMES = pd.date_range("2024-01-01", periods=1_460, freq="6h", tz="UTC")
"""A year of six-hourly rows, like each of the paper's files."""
DIGITS = {"mae": 4, "rmse": 4, "train_mae": 4, "train_rmse": 4, "step_sd_pct": 4}
MEASURES = {"Test MAE": "mae", "Test RMSE": "rmse", "Direction right, %": "direction_pct"}


def reproduce(
    client: Client,
    pools: Sequence[str],
    out: Path,
    models: Sequence[str] | None,
    noise_series: int,
    **request: Any,
) -> Report:
    request |= {"protocol": "curve-paper", "models": models or MODELS}
    run = Run.of(client, pools=pools, **request)
    noise = _add_noise(client, noise_series, request["seed"], taken=pools)
    control = Run.of(client, pools=noise, **request)

    report = Report(out, TITLE)
    report.text(
        f"{run.summary()} Errors are on the percentage return. Columns that start with `paper` "
        "are the published figures, whose means are over the paper's own 28 files. "
        f"`{NAIVE}` is the naive forecast; the paper has no baselines."
    )
    report.caution_unless(run.covers("curve-table-2"))
    report.section("Table I: means over the pools", "Ranked by direction, as in the paper.")
    report.table("table-1", _means(run), DIGITS)
    sources = {
        figures.PAPER: published("curve-table-1"),
        figures.OURS: run.board[~run.board["baseline"] | (run.board["model"] == NAIVE)],
        figures.NOISE: control.board,
    }
    title = "The paper's results, ours, and ours on white noise"
    panels = {label: (measure, sources) for label, measure in MEASURES.items()}
    marked = title + " (simulated pools)" * run.info["simulated"]
    report.figure("comparison", figures.comparison(marked, panels), title)

    report.section(
        "Control: Table I on white noise",
        f"{control.summary()} Each value is 1 plus independent Gaussian noise of {NOISE_SIZE:.0%}. "
        "A model can learn only that a high reading tends to be followed by a lower one. That "
        "gives about 75% on direction and an RMSE of 2.0 at best, and says nothing about yield.",
    )
    report.table("white-noise", _means(control), DIGITS)
    report.section(
        "How the series move",
        "Means over series. In white noise, half of the steps fall, and each step has a "
        "correlation of -0.5 with the next. A stable pool's virtual price almost never falls.",
    )
    report.table("steps", _steps(client, {"the files": pools, "white noise": noise}), DIGITS)

    report.section("Table II: each pool", "The paper's figures are matched by the pool's name.")
    by_pool = run.scores[~run.scores["baseline"] | run.scores["model"].isin([NAIVE, "trailing_1d"])]
    report.table("table-2", beside(by_pool, "curve-table-2", ["series", "model"]), DIGITS)
    report.finish(run.info["failures"] + control.info["failures"])
    return report


def _means(run: Run) -> pd.DataFrame:
    spread = ["mae_seed_sd"] * (run.info["repeats"] > 1)
    return beside(run.board, "curve-table-1", ["model"], *spread, "series_count")


def _add_noise(client: Client, count: int, seed: int, taken: Sequence[str]) -> list[str]:
    random = np.random.default_rng(seed)
    unused = (f"white-noise-{number}" for number in range(count + len(taken)))
    names = [each for each in unused if each not in taken][:count]
    for name in names:
        values = 1 + random.normal(0, NOISE_SIZE, len(NOISE_TIMES))
        table = pd.DataFrame({"timestamp": NOISE_TIMES, "virtual_price": values})
        client.upload("pool", table.to_parquet(), name=name, simulated=True)
    return names


def _steps(client: Client, groups: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    rows = []
    for group, names in groups.items():
        for name in names:
            steps = 100 * prices(client, "pool", name).pct_change().dropna()
            rows.append(
                {
                    "data": group,
                    "step_sd_pct": steps.std(),
                    "steps_that_fall_pct": 100 * (steps < 0).mean(),
                    "correlation_with_next": steps.autocorr() if steps.nunique() > 2 else np.nan,
                }
            )
    return pd.DataFrame(rows).groupby("data", as_index=False, sort=False).mean()
