"""Variants side by side, and what compares them: `reference`, wins and importance."""

import numpy as np
import pytest

from app.times import DAY
from tests.support.server import pool

VARIANTS = [
    {"model": "knn", "label": "Same", "settings": {"neighbours": 20}},
    {"model": "knn", "settings": {"neighbours": 3}},
    {"model": "xgboost", "label": "long", "settings": {"trees": 200}},
    {"model": "xgboost", "label": "blind", "settings": {"trees": 200}, "leave_out": ["volume"]},
]


def led_by_volume(seed):
    """Each day's growth follows the day before's change in volume."""
    frame = pool(seed, days=300, step=DAY)[["time", "value"]]
    changes = np.random.default_rng(seed).normal(0, 0.4, len(frame))
    growth = 1e-4 * np.exp(np.roll(changes, 1))
    return frame.assign(value=np.exp(growth.cumsum()), volume=1e6 * np.exp(changes.cumsum()))


@pytest.fixture(scope="module")
def run(server):
    for seed in range(2):
        server.upload(f"pool-{seed}", led_by_volume(seed))
    ended = server.benchmark(models=["knn", *VARIANTS], importance=True)
    assert ended["status"] == "succeeded", ended["failures"]
    return ended["id"]


def board(server, run, **query):
    return {row["model"]: row for row in server.get("/leaderboard", benchmark=run, **query)["rows"]}


def test_variants_stand_side_by_side_and_are_served_with_their_settings(server, run):
    rows = board(server, run, series="pool-0")
    assert rows["knn:same"]["mae"] == rows["knn"]["mae"] != rows["knn:neighbours-3"]["mae"]
    assert rows["knn:neighbours-3"]["settings"]["neighbours"] == 3
    plain, same, few = (
        server.get("/pools/pool-0/forecast", model=model)["forecast"]
        for model in ("knn", "KNN:same", "knn:neighbours-3")
    )
    assert plain == same != few


def test_the_planted_family_matters_most_and_leaving_it_out_costs(server, run):
    items = server.get(f"/benchmarks/{run}/importance")["items"]
    first, second, *_ = (each for each in items if each["model"] == "xgboost:long")
    assert first["family"] == "volume" and first["importance"] > 1 > second["importance"]
    assert ("xgboost:blind", "volume") not in [(each["model"], each["family"]) for each in items]
    rows = board(server, run, reference="xgboost:long")
    assert (rows["xgboost:long"]["skill"], rows["xgboost:long"]["verdict"]) == (0, "reference")
    assert rows["xgboost:blind"]["verdict"] == "worse"


@pytest.mark.parametrize("series", [None, "pool-1"])
def test_any_reference_gives_what_the_errors_imply(server, run, series):
    query = {"series": series} if series else {}
    usual, other = board(server, run, **query), board(server, run, reference="knn", **query)
    for model, row in usual.items():
        assert 1 - other[model]["skill"] == pytest.approx(
            (1 - row["skill"]) / (1 - usual["knn"]["skill"])
        )
    assert other["trailing_1d"]["p_value"] == pytest.approx(usual["knn"]["p_value"])
    refused = server.http.get("/leaderboard", params={"benchmark": run, "reference": "lstm"})
    assert refused.status_code == 404 and "knn:same" in refused.json()["detail"]


def test_pairwise_wins_count_series_and_ties(server, run):
    found = server.get(f"/benchmarks/{run}/wins")
    pairs = {(each["model"], each["rival"]): each for each in found["items"]}
    assert (found["models"][0], found["models"][-1]) == ("xgboost:long", "no_change")
    assert (pairs["knn", "knn:same"]["ties"], pairs["knn", "knn:same"]["win_rate"]) == (2, 0.5)
    assert all(each["wins"] == pairs[b, a]["losses"] for (a, b), each in pairs.items())


def test_tuning_under_standard_finds_more_trees_on_validation_rows(server, run):
    tuned = server.benchmark(pools=["pool-0"], models=["xgboost"], tune=6)["id"]
    assert board(server, tuned, series="pool-0")["xgboost"]["settings"]["trees"] > 50
    assert "did not measure" in server.http.get(f"/benchmarks/{tuned}/importance").text


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ([{"model": "knn", "settings": {"neighbours": 0}}], "neighbours"),
        ([{"model": "auto", "leave_out": ["calendar"]}], "has no settings"),
        ([{"model": "knn", "leave_out": ["moon"]}], "leave out should be"),
        ([{"model": "knn", "label": "a,b"}], "label"),
        (
            [{"model": "knn", "label": "a", "settings": {"power": p}} for p in (1, 2)],
            "Two variants",
        ),
        (["notebook:mine"], "has no settings"),
        ([{"model": "notebook", "settings": {"pickle": "gAQu"}}], "There is no model"),
        ([{"model": "notebook:mine", "settings": {"pickle": "gAQu"}}], "a plain name"),
        ([" notebook:mine"], "has no settings"),
    ],
)
def test_a_bad_variant_is_refused_and_no_request_carries_code(server, run, models, words):
    reply = server.http.post("/benchmarks", json={"models": models})
    assert reply.status_code == 422 and words in reply.json()["detail"]
