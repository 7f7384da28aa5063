"""The crypto paper's misaligned test windows.

Its code cuts the 1,825 differences at 80% to find the test labels, and cuts the 1,795 windows of
30 at 80% to find their inputs. The cuts fall five days apart. The networks train on aligned pairs,
but each test day is given the difference that was predicted for five days later, from a window in
which the answer is the fifth newest value.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.experiments.runs import NO_FLAW, Variants, run_models
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import Predictions
from app.forecasting.data.series import Series
from app.forecasting.evaluation.scores import score_series
from app.forecasting.models.registry import with_implied
from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.times import DAY

SPEC = Spec(COIN_PRICE, DAY, CRYPTO_PAPER)
RECURRENT = ("lstm", "gru", "lstm_gru")
LATE, ROWS_LATE = "windows five days late", 5
LONG_TRAINING = {"epochs": 200, "patience": 50, "batch_size": 256}
"""As in the authors' code. The paper gives none of the three."""


def measure(
    series: Series, seeds: Sequence[int], models: Sequence[str], long_training: bool = False
) -> Variants:
    """The flaw does not touch training, so both variants score the same fitted models."""
    design = Design.of(series, SPEC)
    runs = run_models(design, with_implied(models), seeds, LONG_TRAINING if long_training else None)
    late = [replace(each, predictions=from_late_windows(each.predictions)) for each in runs]
    return {NO_FLAW: score_series(design, runs), LATE: score_series(design, late)}


def from_late_windows(table: Predictions) -> Predictions:
    """The last five test rows have no later window, and are dropped as in the authors' code."""
    tested = table[table["tested"]]
    rows, later = tested[:-ROWS_LATE], tested[ROWS_LATE:]
    differences = CRYPTO_PAPER.encode(later["forecast"], later["price"], later["scale"])
    rows["forecast"] = CRYPTO_PAPER.decode(differences, rows["price"], rows["scale"])
    return np.concatenate([table[~table["tested"]], rows])
