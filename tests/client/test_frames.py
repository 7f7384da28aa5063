import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import curvecast
from app.client import frame_session, frames
from app.client.api import remote
from tests.support.doc_examples import examples
from tests.support.server import environment, pool

# No `__main__` guard, and a running event loop as in a notebook.
SCRIPT = """
import asyncio, pickle, sys

async def cell(code):
    exec(code, globals())

asyncio.run(cell({example!r}))
with open(sys.argv[1], "wb") as file:
    pickle.dump(results, file)
"""
PRICES = pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=3), "y": [1.0, 1.1, 1.2]})


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """Runs the page's first example."""
    folder = tmp_path_factory.mktemp("python")
    (folder / "script.py").write_text(SCRIPT.format(example=examples("python.md", "python")[0]))
    (empty := folder / "empty").mkdir()
    ran = subprocess.run(
        [sys.executable, folder / "script.py", folder / "results"],
        cwd=empty,
        env=environment(database_url="sqlite:///untouched.db") | {"TMPDIR": str(empty)},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    ran.left = [each.name for each in empty.rglob("*") if "dask" not in str(each)]
    ran.results = pickle.loads((folder / "results").read_bytes())
    return ran


def test_a_wide_frame_keeps_its_simulated_mark_and_gets_flags(monkeypatch):
    monkeypatch.setattr(os, "environ", environment())
    prices = np.exp(1e-4 * np.arange(60))
    wide = pd.DataFrame(
        {"Sound": prices, "Lost": prices * np.where(np.arange(60) < 58, 1, 0.7), "simulated": True},
        pd.date_range("2024-01-01", periods=60),
    )
    made = curvecast.forecast(wide, "smoothing", covariates={"peer": -wide["Sound"]})
    assert (made := made.set_index("series"))["covariates"].tolist() == [["peer"], ["peer"]]
    assert made["flags"].to_dict() == {"Sound": ["stale"], "Lost": ["loss", "stale"]}
    assert made["simulated"].all()
    assert made["expected_apy_pct"].tolist() == pytest.approx([3.72, 3.72], rel=0.01)


def test_no_data_is_left_behind_and_no_request_is_logged(manual):
    assert manual.left == []
    assert "skill" in manual.stdout and "request" not in manual.stdout


def test_the_leaderboard_follows_from_the_predictions(manual):
    results = manual.results
    rows = results.predictions.query("model == 'smoothing'")
    errors = 1e4 * (rows["forecast"] / rows["actual"] - 1).abs().groupby(rows["series"]).mean()
    assert set(errors.index) == set(results.scores["series"]) == {"Pool-A", "Pool-B"}
    board = results.leaderboard.set_index("model")
    assert board.loc["smoothing", "mae"] == pytest.approx(errors.mean(), rel=1e-3)
    assert (results.unit, board["rank"].tolist()) == ("basis points", [1, 2, 3, 4, 5])
    assert (rows["target_time"] - rows["origin"] == pd.Timedelta(days=1)).all()
    assert results.failures.empty


def test_forecasts_start_from_the_newest_row(manual):
    made = manual.results.forecasts
    assert made["model"].tolist() == ["smoothing"] * 2 and made["simulated"].all()
    assert (made["as_of"] == pd.Timestamp("2024-04-29", tz="UTC")).all()
    assert made.eval("last < lower < forecast < upper").all()


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (PRICES["y"], {}, "must be a pandas DataFrame"),
        (PRICES.assign(y=[1, -1, 1]), {}, "row 2"),
        (PRICES, {"models": "xgbost"}, "no model 'xgbost'"),
        (PRICES, {"horizon": 3}, "no option 'horizon'"),
        (PRICES, {"value_column": "close"}, "close"),
        (PRICES, {"level": 90}, "level"),
        (PRICES, {"kind": "coins"}, "'pool' or 'coin'"),
        (PRICES, {"horizon_hours": 0}, "horizon_hours"),
    ],
)
def test_bad_input_is_a_problem_that_names_it(data, arguments, message, monkeypatch):
    monkeypatch.setattr("os.environ", environment())
    with pytest.raises(curvecast.Problem, match=f"(?i){message}"):
        curvecast.benchmark(data, **arguments)


def test_every_exported_name_resolves():
    assert all(getattr(curvecast, name) for name in dir(curvecast))
    assert not hasattr(curvecast, "benchmarks")


@pytest.fixture
def on_a_server(empty_server, monkeypatch):
    """It stands in for the temporary database, whose own workers take seconds to start."""
    monkeypatch.setattr(os, "environ", environment() | {"no_proxy": "127.0.0.1"})
    monkeypatch.setattr(frame_session, "scratch", lambda *_: remote(empty_server.url, None))


def test_the_python_forecast_keeps_labels_and_warns_of_a_short_series(on_a_server):
    by_label = {1: pool(1, days=40), 2: pool(2, days=9)}
    pools = pd.concat(by_label, names=["unique_id", None])[["time", "value"]].droplevel(1)
    scope = {"curvecast": frames, "pools": pools}
    with pytest.warns(UserWarning, match="2 has too little history"):
        exec(examples("python.md", "python")[1], scope)
    made, young = scope["forecasts"].itertuples()
    assert (made.borrowed, young.borrowed) == (False, True)
    assert (made.series, made.target_time) == (1, pd.Timestamp("2025-01-03", tz="UTC"))


def quotes(days, **columns):
    times = pd.date_range(end="2025-01-01", periods=days)
    return pd.DataFrame({"date": times, "base_apy_pct": 2.0, **columns})


def test_the_ranking_keeps_labels_and_lists_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(os, "environ", environment())
    pools = pd.concat(
        [
            quotes(30, pool="Fees Only", denomination="USD"),
            quotes(30, pool="USDC/GHO", denomination="USD", reward_apr_pct=5.0),
            quotes(30, pool="Ether", denomination="ETH", reward_apr_pct=9.0),
            quotes(3, pool="New", denomination="USD", reward_apr_pct=50.0),
        ]
    )
    ranking = curvecast.rank(pools, target="total_yield", horizon_hours=720, denomination="usd")
    assert ranking["series"].tolist() == ["USDC/GHO", "Fees Only", "New"]
    assert ranking["rank"].isna().tolist() == [False, False, True]
    assert ranking["rewards_apy_pct"].isna().tolist() == [False, True, True]
    assert "too little history" in ranking["reason"].iloc[-1]


def test_the_ranking_example_counts_rewards(on_a_server):
    by_label = {"Pool-A": pool(1, days=10), "Pool-B": pool(2, days=10)}
    pools = pd.concat(by_label, names=["unique_id", None])[["time", "value"]].droplevel(1)
    scope = {"curvecast": frames, "pools": pools, "np": np, "days": by_label["Pool-A"]}
    exec(examples("python.md", "python")[2], scope)
    assert scope["ranking"]["rewards_apy_pct"].tolist() == pytest.approx([3, 1.5], rel=0.3)


def test_total_yield_too_short_to_test_is_forecast_and_marked(on_a_server):
    (made,) = frames.forecast(quotes(10), target="total_yield", horizon_hours=720).itertuples()
    assert (made.borrowed, made.partial, made.parts["rewards"]) == (True, True, None)
    assert made.expected_apy_pct == pytest.approx(2, rel=0.2)


def test_the_plan_example_keeps_the_callers_labels(on_a_server):
    by_label = {"Pool-A": pool(1, days=10), "Pool-B": pool(2, days=10)}
    pools = pd.concat(by_label, names=["unique_id", None])[["time", "value"]].droplevel(1)
    scope = {"curvecast": curvecast, "rewarded": pools.assign(reward_apr_pct=5.0)}
    exec(examples("python.md", "python")[3], scope)
    held = scope["plan"].allocations.set_index("series")
    assert held["amount_usd"].sum() == pytest.approx(500_000)
    assert held.loc["Pool-B", "held_usd"] == 100_000 and "<table" in scope["plan"]._repr_html_()
