"""Chronos-2, a pretrained forecaster, on the series of trailing growth."""

import hashlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from chronos import Chronos2Pipeline
from huggingface_hub import snapshot_download

from app.errors import SourceFailed
from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.rows import Rows
from app.forecasting.data.series import Series
from app.forecasting.models.base import Rule
from app.times import HOUR

REPOSITORY = "amazon/chronos-2"
REVISION = "29ec3766d36d6f73f0696f85560a422f50e8498c"
WEIGHTS_SHA256 = "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42"
BATCH = 32


@dataclass(kw_only=True)
class Chronos(Rule):
    context: int = 512
    """Steps of history, each as long as the series' usual spacing, and an hour at least."""

    def predict(self, rows: Rows) -> Floats:
        return rows.from_growth(rows.each_series(partial(self.growth, horizon=rows.horizon)))

    def growth(self, series: Series, origins: Ints, horizon: int) -> Floats:
        """The median forecast of trailing growth, one horizon after each origin."""
        spacing = np.maximum(series.spacing_at(origins), HOUR)
        steps_ahead = np.maximum(np.rint(horizon / spacing), 1).astype(int)
        growth = np.empty(len(origins))
        for ahead in np.unique(steps_ahead).tolist():
            back = horizon // ahead * np.arange(self.context - 1, -1, -1)
            alike = np.flatnonzero(steps_ahead == ahead)
            for at in np.array_split(alike, -(-len(alike) // BATCH)):
                ends = origins[at, None] - back
                history = series.growth(ends, horizon)
                young = np.isnan(history[:, -1])  # Under a horizon of history, so none is whole.
                history[young] = series.trailing_growth(ends[young], horizon)
                growth[at] = _median(history, ahead)
        return growth


def _median(history: Floats, ahead: int) -> Floats:
    """`history` has a row per origin, with NaN before the series began."""
    # The network works in float32, so it gets each row's departures from its newest value.
    newest = np.nan_to_num(history[:, -1:])
    sizes = np.nan_to_num(np.abs(history - newest)).max(axis=1, keepdims=True)
    scaled = (history - newest) / np.where(sizes > 0, sizes, 1)
    scaled[:, -1] = 0
    quantiles, _ = pipeline().predict_quantiles(
        scaled[:, None, :].astype(np.float32), prediction_length=ahead, quantile_levels=[0.5]
    )
    medians = np.array([float(each[0, -1, 0]) for each in quantiles])
    return newest[:, 0] + medians * sizes[:, 0]


@cache
def pipeline() -> Chronos2Pipeline:
    """The pinned weights, downloaded on first use and loaded once per process."""
    folder = _download()
    with (folder / "model.safetensors").open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != WEIGHTS_SHA256:
            raise SourceFailed(
                f"The weights in {folder} are not those of {REPOSITORY} at {REVISION[:7]}. "
                "Delete that folder, and set HF_ENDPOINT to a hub that has this revision."
            )
    return Chronos2Pipeline.from_pretrained(folder)


def _download() -> Path:
    # Some mirrors serve only the main branch. The checksum holds them to the same weights.
    for revision in (REVISION, "main"):
        try:
            return Path(snapshot_download(REPOSITORY, revision=revision))
        except OSError as error:
            failure = error
    raise SourceFailed(
        f"{REPOSITORY} (480 MB) could not be downloaded. Let this worker reach the Hugging Face "
        "hub, or copy the model into its HF_HOME."
    ) from failure
