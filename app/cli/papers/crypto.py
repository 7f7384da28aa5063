"""The crypto paper's five tables, its settings and its figure."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from app.cli.papers import figures
from app.cli.papers.report import Report
from app.cli.papers.run import NAIVE, Run, beside, prices, published
from app.client.api import Client
from app.errors import Invalid

TITLE = (
    "On Forecasting Cryptocurrency Prices: "
    "A Comparison of Machine Learning, Deep Learning, and Ensembles"
)
MODELS = ("arima", "knn", "svr", "random_forest", "lstm", "gru", "lstm_gru", "tcn", "tft")
ENSEMBLES_SHOWN = 10
COINS_DRAWN = 6
DIGITS = {
    **dict.fromkeys(("rmse", "mae", "rmse_with", "rmse_without", "rmse_seed_sd"), 5),
    **dict.fromkeys(("mape", "r2", "training_seconds", "inference_ms"), 3),
}


def reproduce(
    client: Client, coins: Sequence[str], out: Path, models: Sequence[str] | None, **request: Any
) -> Report:
    run = Run.of(client, coins=coins, protocol="crypto-paper", models=models or MODELS, **request)
    report = Report(out, TITLE)
    report.text(
        f"{run.summary()} Errors are on min-max scaled prices, averaged over months and then "
        "coins. Columns that start with `paper` are the published figures, whose means are over "
        f"the paper's five coins. `{NAIVE}` is the naive forecast, which the paper leaves out."
    )
    report.caution_unless(run.covers("crypto-table-3"))
    _data(report, run, {name: prices(client, "coin", name) for name in coins})
    _models(report, run)
    try:
        ensembles = client.get(f"/benchmarks/{run.info['id']}/ensembles")
    except Invalid as refusal:
        report.section("Tables 4 and 5: ensembles", f"Left out. {refusal.cause}")
    else:
        _ensembles(report, ensembles)
    _settings(report, run)
    report.finish(run.info["failures"])
    return report


def _data(report: Report, run: Run, closes: dict[str, "pd.Series[float]"]) -> None:
    report.section("Table 1: the coins", "The paper's figures are matched by the coin's name.")
    summary = pd.DataFrame(
        [(name, c.min(), c.max(), c.mean(), c.std(ddof=0)) for name, c in closes.items()],
        columns=["series", "min", "max", "mean", "sd"],
    )
    report.table("table-1", beside(summary, "crypto-table-1", ["series"]), 2)

    report.section(
        "Figure 1: differencing",
        "The Augmented Dickey-Fuller test before and after. A small p-value rejects a unit root.",
    )
    shown = "btc" if "btc" in closes else next(iter(closes))
    figure = figures.differenced(shown + " (simulated)" * run.info["simulated"], closes[shown])
    report.figure("figure-1", figure, "A coin's price and its differences")
    tests = [{"series": name, **test} for name, test in run.info["stationarity"].items()]
    report.table("stationarity", pd.DataFrame(tests), 4)


def _models(report: Report, run: Run) -> None:
    board, scores = (
        each[~each["baseline"] | (each["model"] == NAIVE)] for each in (run.board, run.scores)
    )
    report.section(
        "Table 2: means over the coins",
        f"Ranked by RMSE. The verdict compares absolute errors with those of `{NAIVE}`. Times are "
        "for one fit and one prediction, on different machines. The paper gives the training "
        "times of kNN and SVR as under 0.01 s.",
    )
    spread = ["rmse_seed_sd"] * (run.info["repeats"] > 1)
    table = beside(board, "crypto-table-2", ["model"], *spread, "verdict", "series_count")
    report.table("table-2", table, DIGITS)

    theirs = published("crypto-table-3")
    means = {figures.PAPER: published("crypto-table-2"), figures.OURS: board}
    panels = {"Mean of the five": means} if run.covers("crypto-table-3") else {}
    for name in scores["series"].unique()[:COINS_DRAWN]:
        panels[name.upper()] = {
            figures.PAPER: theirs[theirs["series"] == name],
            figures.OURS: scores[scores["series"] == name],
        }
    title = "RMSE: the paper's results, ours, and the naive forecast"
    figure = figures.comparison(
        title + " (simulated coins)" * run.info["simulated"],
        {label: ("rmse", sources) for label, sources in panels.items()},
    )
    report.figure("comparison", figure, title)

    report.section("Table 3: each coin", "Ranked by RMSE within each coin.")
    ranked = scores.sort_values(["series", "rmse"])
    report.table("table-3", beside(ranked, "crypto-table-3", ["series", "model"]), DIGITS)


def _ensembles(report: Report, found: dict[str, Any]) -> None:
    every = pd.DataFrame(found["rows"])
    every["ensemble"] = [" + ".join(sorted(models)) for models in every["models"]]
    every = beside(every, "crypto-table-4", ["ensemble"], "rank")
    report.data("ensembles", every)
    report.section(
        "Table 4: ensembles",
        f"Our best {ENSEMBLES_SHOWN}, then those of the paper's ten that rank lower here; "
        f"`ensembles.csv` has them all. They use each model's first seed. {found['caution']} "
        f"The naive forecast's RMSE on the same rows is {found['reference']['rmse']:.5f}.",
    )
    shown = every[(every["rank"] <= ENSEMBLES_SHOWN) | every["paper_rmse"].notna()]
    report.table("table-4", shown, DIGITS)

    report.section(
        "Table 5: each model's contribution",
        "The mean RMSE of the ensembles with the model, and of those without it.",
    )
    shares = pd.DataFrame(found["contributions"]).sort_values("improvement_pct", ascending=False)
    report.table("table-5", beside(shares, "crypto-table-5", ["model"]), DIGITS)


def _settings(report: Report, run: Run) -> None:
    report.section("Table A1: settings", "The paper's, or what tuning chose, in the last month.")
    fitted = run.scores[~run.scores["baseline"]]
    settings = [", ".join(f"{k}={v}" for k, v in each.items()) for each in fitted["settings"]]
    grouped = fitted.assign(settings=settings).groupby(["model", "settings"], as_index=False)
    report.table("table-a1", grouped.agg(series=("series", ", ".join)), 0)
