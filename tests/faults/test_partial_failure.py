"""A model that really raises on the workers, for one series of three."""

import numpy as np
import pandas as pd
import pytest

import curvecast
from tests.support.server import environment, pool


def test_a_model_that_fails_on_one_series_is_ranked_last_and_serves_the_rest(monkeypatch):
    class Picky(curvecast.Model):
        def fit(self, rows, validation=None):
            if rows.parts[0][0].series.name == "b":
                raise ValueError("not this one")

        def predict(self, rows):
            return np.zeros(len(rows))

    monkeypatch.setattr("os.environ", environment())
    by_label = {name: pool(seed, days=60) for seed, name in enumerate("abc")}
    pools = pd.concat(by_label, names=["unique_id", None])[["time", "value"]].droplevel(1)
    with pytest.warns(UserWarning, match="Picky on b"):
        results = curvecast.benchmark(pools, ["smoothing", Picky()], reference="Picky")

    last = results.tables()["leaderboard"].iloc[-1]
    assert (last["model"], last["series_count"], last["verdict"]) == ("Picky", 2, "reference")
    assert "not this one" in results.failures["reason"].item()
    assert results.forecasts.query("model == 'Picky'")["series"].tolist() == ["a", "c"]
    against = results.wins.query("rival == 'Picky'")
    assert (against["wins"] + against["ties"] + against["losses"] == 2).all()
