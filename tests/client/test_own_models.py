from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import curvecast
from tests.support.doc_examples import examples
from tests.support.server import environment, pool


def test_the_documented_objects_are_benchmarked_served_and_saved(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", environment())
    monkeypatch.chdir(tmp_path)
    by_label = {"<A>": pool(1, days=60), "B": pool(2, days=60)}
    scope = {
        "pools": pd.concat(by_label, names=["unique_id", None])[["time", "value"]].droplevel(1)
    }
    own, saving = examples("research.md", "python")[0], examples("research.md", "python")[-1]
    exec(own + saving, scope)
    results = scope["results"]
    verdicts = results.leaderboard.set_index("model")["verdict"]
    assert {"ridge", "Median", "knn:near"} <= {*verdicts.index} & {*results.forecasts["model"]}
    assert verdicts["smoothing"] == "reference" and results.failures.empty
    assert {*results.importance["model"]} == {"ridge", "Median", "knn:near"}
    assert "<table" in results._repr_html_() and "Skill is against smoothing" in repr(results)
    assert "pickle" not in Path("tables/scores.csv").read_text()
    assert r"\textless{}A\textgreater{} & ridge" in Path("tables/scores.tex").read_text()
    assert Path("tables/predictions.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"models": [Ridge(1), Ridge(2)]}, "Two models are called Ridge"),
        ({"models": {"auto": Ridge()}}, "Two models are called auto"),
        ({"models": [3]}, "not a model's name"),
        ({"models": {"model": "knn", "setings": {}}}, "setings"),
        ({"models": Ridge(), "reference": "auto"}, "not among the models"),
    ],
)
def test_a_bad_choice_of_models_is_refused_before_any_work(arguments, words):
    with pytest.raises(curvecast.Problem, match=words):
        curvecast.benchmark(None, **arguments)
