import io
import re
import subprocess

import pandas as pd
import pytest

from app.times import DAY
from tests.support.doc_examples import ROOT
from tests.support.server import pool

TIMED = ("model", "outside", "rank", "training_seconds", "inference_ms", "settings")


@pytest.fixture(scope="module")
def run(server):
    lost = pool(1, days=80, step=DAY)
    lost.loc[72:, "value"] *= 0.9
    lost.loc[76, "value"] *= 1.5  # A bad reading too.
    server.upload("=lost", lost)
    server.upload("calm", pool(days=80, step=DAY))
    return server.benchmark(models=["smoothing"])["id"]


@pytest.fixture(scope="module")
def own(server, run):
    """Smoothing's predictions, as the cells of their download."""
    text = server.http.get(f"/benchmarks/{run}/predictions?model=smoothing&format=csv").text
    return pd.read_csv(io.StringIO(text), dtype=str)


@pytest.fixture
def send(server, run):
    def post(table, model="mine", **layout):
        data = table if isinstance(table, str) else table.to_csv(index=False, **layout)
        return server.http.post(f"/benchmarks/{run}/predictions?model={model}", content=data)

    return post


def untimed(row):
    return {key: each for key, each in row.items() if key not in TIMED and "train_" not in key}


@pytest.mark.parametrize("query", [{}, {"series": "=lost"}, {"reference": "no_change"}])
def test_a_models_own_predictions_score_exactly_as_it_does(server, run, own, send, query):
    assert send(own.sample(frac=1, random_state=0)).is_success
    board = server.get("/leaderboard", benchmark=run, **query)
    rows = {row["model"]: row for row in board["rows"]}
    assert untimed(rows["mine"]) == pytest.approx(untimed(rows["smoothing"]))
    assert [name for name, row in rows.items() if row["outside"]] == ["mine"]
    assert "nobody has checked for a leak: mine" in board["caution"]


def test_the_origins_are_those_of_the_predictions(server, run, own):
    origins = pd.DataFrame(server.get(f"/benchmarks/{run}/origins")["items"])
    assert origins["origin"].tolist() == own["origin"].tolist()
    assert origins["last"].tolist() == own["last"].map(float).tolist()


def test_it_is_replaced_compared_and_deleted_but_never_served(server, run, own, send):
    def rows():
        return {row["model"]: row for row in server.get("/leaderboard", benchmark=run)["rows"]}

    send(own)
    before = rows()
    flat = own[["series", "origin", "last"]].set_axis(["unique_id", "cutoff", "yhat"], axis=1)
    assert send(flat.assign(yhat=flat["yhat"].str.replace(".", ",")), sep=";").is_success
    assert (rows()["mine"]["mae"], rows()["mine"]["coverage"]) == (before["no_change"]["mae"], None)
    assert untimed(rows()["smoothing"]) == untimed(before["smoothing"])
    for path in (
        "ensembles",
        "wins",
        "backtest?model=mine&amount_usd=1000",
        "predictions?model=mine",
    ):
        assert "mine" in str(server.get(f"/benchmarks/{run}/{path}"))
    assert server.http.get("/pools/calm/forecast?model=mine").status_code == 422
    assert "mine" not in [each["model"] for each in server.get("/pools/calm")["trained"]]

    assert server.http.delete(f"/benchmarks/{run}/predictions?model=smoothing").status_code == 404
    assert server.http.delete(f"/benchmarks/{run}/predictions?model=mine").status_code == 204
    assert "mine" not in rows()


def with_cell(column, text):
    return lambda table: table.assign(**{column: table[column].mask(table.index == 3, text)})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(index=3), "the next after line 4. 1 of the 30 test origins"),
        (lambda table: table[table["series"] != "calm"], "There is no forecast for calm"),
        (lambda table: table.iloc[[0, 1, 1]], "At line 4, .* is there twice"),
        (with_cell("origin", "2024-01-01T00:00:00Z"), "At line 5, .* not a test origin"),
        (with_cell("series", "other"), "At line 5, 'other' .* not a series"),
        *(
            (with_cell("forecast", each), "At line 5, .* finite")
            for each in ("nan", "inf", "", "-1")
        ),
        (with_cell("lower", "9"), "At line 5, .* above upper"),
        (lambda table: table.drop(columns="upper"), "No filled column 'upper'"),
        (lambda table: table.assign(forecast="0.0001"), "Send prices, not returns"),
        (lambda table: table[:0], "no rows|No filled column"),
    ],
)
def test_a_bad_table_is_refused_by_line_and_changes_nothing(server, run, own, send, change, words):
    reply = send(change(own), model="bad")
    assert reply.status_code == 422 and re.search(words, reply.json()["detail"])
    assert "bad" not in server.get(f"/benchmarks/{run}/wins")["models"]


def test_it_cannot_take_one_of_our_names(own, send):
    assert "such as my-lstm" in send(own, model="LSTM").json()["detail"]


def test_the_statsforecast_example(server, run):
    if not (python := ROOT / ".venv/statsforecast/bin/python").exists():
        pytest.skip("install statsforecast into a venv at .venv/statsforecast")
    example = ROOT / "examples/statsforecast/score_ets.py"
    assert example.read_text().partition("\n\n")[2] in (ROOT / "docs/research.md").read_text()
    calm = server.benchmark(pools=["calm"], models=["smoothing"])["id"]
    command = [python, example, server.url, str(calm)]
    ran = subprocess.run(command, capture_output=True, text=True, env={"no_proxy": "127.0.0.1"})
    assert "autoets" in ran.stdout, ran.stderr
    rows = {row["model"]: row for row in server.get("/leaderboard", benchmark=calm)["rows"]}
    assert rows["autoets"]["outside"] and rows["autoets"]["mae"] < rows["no_change"]["mae"]
