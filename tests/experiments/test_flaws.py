import ast
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

import app
from app.errors import Invalid
from app.experiments import crypto_flaws, curve_flaws, runs
from app.forecasting.data.design import Design
from app.forecasting.data.folds import split
from app.forecasting.data.predictions import tabulate
from app.forecasting.data.rows import Rows, Scaler
from app.forecasting.data.series import Series
from app.forecasting.features.indicators import calendar
from app.forecasting.models.checks import START
from app.forecasting.models.registry import checked_names
from app.forecasting.targets import COIN_PRICE, VIRTUAL_PRICE
from app.schemas.benchmarks import BenchmarkRequest
from app.times import DAY, HOUR

RANDOM = np.random.default_rng(0)
NOISE = Series(
    "noise", VIRTUAL_PRICE, START + 6 * HOUR * np.arange(1460), RANDOM.normal(1, 0.02, 1460)
)
WALK = Series(
    "walk", COIN_PRICE, START + DAY * np.arange(500), np.exp(RANDOM.normal(0, 0.03, 500).cumsum())
)


def test_counted_in_rows_a_day_is_24_rows_and_the_calendar_is_real():
    design, row, prices = curve_flaws.counted_in_rows(NOISE), 1000, NOISE.values
    features = {name: column[row] for name, column in design.columns.items()}
    assert design.growth[row] == pytest.approx(np.log(prices[row + 24] / prices[row]))
    assert features["price_lag_24h"] == pytest.approx(prices[row - 24])
    assert features["price_mean_168h"] == pytest.approx(prices[row - 167 : row + 1].mean())
    assert features["month_sin"] == calendar(NOISE.times)["month_sin"][row]
    assert len(split(design, 0, 1).test) == 153  # As in the authors' results.


def test_an_early_window_lacks_the_newest_row_and_keeps_its_label():
    sound = Design.of(NOISE, curve_flaws.SPEC)
    scaler, at = Scaler.fit([(sound, sound.usable)]), np.array([1000])
    on_time, early = (
        Rows([(each, at)], scaler) for each in (sound, curve_flaws.one_row_early(sound))
    )
    np.testing.assert_array_equal(early.windows[0, 1:], on_time.windows[0, :-1])
    np.testing.assert_array_equal(early.features[0].astype(np.float32), on_time.windows[0, -2])
    assert early.target == on_time.target


def test_one_row_early_a_model_can_only_guess_on_noise_unless_it_is_spared(monkeypatch):
    monkeypatch.setattr(curve_flaws, "SEE_NEWEST_ROW", (*curve_flaws.SEE_NEWEST_ROW, "svr"))
    direction = {
        (flaw, score.model): score.metrics["directional_accuracy"]
        for flaw, scores in curve_flaws.measure(NOISE, [0], ["knn", "svr"]).items()
        for score in scores
    }
    for sound, early in (("none", "one row early"), ("counted in rows", "both")):
        assert direction[sound, "knn"] > 0.6 > direction[early, "knn"]
        assert direction[sound, "svr"] == direction[early, "svr"]


def test_a_late_window_holds_the_answer_as_its_fifth_newest_value():
    design = Design.of(WALK, crypto_flaws.SPEC)
    fold = split(design, 0, 12)
    fifth_newest = design.columns["difference_4d_ago"][fold.test]
    repeated = tabulate(design, fold.test, np.log1p(fifth_newest / design.prices[fold.test]), fold)
    late = crypto_flaws.from_late_windows(repeated)
    np.testing.assert_array_equal(late["origin"], repeated["origin"][:-5])
    np.testing.assert_allclose(late["forecast"], late["actual"])
    assert not np.allclose(repeated["forecast"], repeated["actual"])


def test_long_training_changes_only_the_networks_settings(monkeypatch):
    seen, evaluate = {}, runs.evaluate

    def note_settings(model, settings, *fold):
        seen[model] = settings
        return evaluate("no_change", {}, *fold)

    monkeypatch.setattr(runs, "evaluate", note_settings)
    crypto_flaws.measure(WALK, [7], ["lstm", "knn"], long_training=True)
    presets = crypto_flaws.CRYPTO_PAPER.presets
    assert seen["lstm"] == presets["lstm"] | crypto_flaws.LONG_TRAINING | {"seed": 7}
    assert seen["knn"] == presets["knn"] | {"seed": 7}


@pytest.mark.parametrize(
    "flaw", [curve_flaws.IN_ROWS, curve_flaws.EARLY, curve_flaws.BOTH, crypto_flaws.LATE]
)
def test_no_request_can_name_a_flaw(flaw):
    for request in ({"flaw": flaw}, {"protocol": flaw}):
        with pytest.raises(ValidationError):
            BenchmarkRequest(**request)
    with pytest.raises(Invalid, match="There is no model"):
        checked_names([flaw])


def test_only_the_command_line_knows_the_experiments_and_they_cannot_store():
    root = Path(app.__file__).parent
    users = {
        path.relative_to(root).parts[0]
        for path in root.rglob("*.py")
        if "app.experiments" in path.read_text()
    }
    assert users == {"cli", "experiments"}
    used = {
        node.module.split(".")[1]
        for path in (root / "experiments").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("app.")
    }
    assert used == {"errors", "experiments", "forecasting", "times"}
