"""Train and test one model across many series, with no row that was unknown at the cutoff."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from time import perf_counter

import numpy as np

from app.errors import Invalid
from app.forecasting.data.design import Design
from app.forecasting.data.folds import MIN_TRAINING_ROWS, Fold, split
from app.forecasting.data.rows import Part
from app.forecasting.models.base import ModelSettings
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.local_models import Evaluation, predict_fold
from app.times import DAY

MAX_CUTOFFS = 8
FIRST_GAP = 7 * DAY
MAX_TRAINING_ROWS = 60_000
END_OF_TIME = np.iinfo(np.int64).max


def evaluate_global(
    name: str,
    settings: ModelSettings,
    designs: Sequence[Design],
    number: int,
    folds: int,
    slot: int,
    importance: bool = False,
) -> dict[str, Evaluation]:
    """Test the series that use the fold's cutoff number `slot`, which may be none."""
    splits: dict[Design, Fold] = {}
    for design in designs:
        with suppress(Invalid):  # A short series is not tested, but others may learn from it.
            splits[design] = split(design, number, folds, learns=False)
    trained = {each: fold for each, fold in splits.items() if len(fold.train) >= MIN_TRAINING_ROWS}
    cutoffs = _cutoffs([f.start for d, f in trained.items() if d.growth[f.train].any()])
    # A series with too few rows of its own is tested if others had some by then.
    earliest = min(cutoffs, default=END_OF_TIME)
    splits = {d: f for d, f in splits.items() if d in trained or f.start >= earliest}
    tested = {
        design: fold
        for design, fold in splits.items()
        if max(np.searchsorted(cutoffs, fold.start, side="right") - 1, 0) == slot
    }

    results = {}
    # Only a flat series can start before the first cutoff, and it has no model to use.
    for design in [each for each in tested if not cutoffs or tested[each].start < cutoffs[0]]:
        flat = Fitted.train(name, settings, [])
        fold = tested.pop(design)
        results[design.series.name] = predict_fold(flat, flat, settings, design, fold, 0)
    if not tested:
        return results

    started, cutoff = perf_counter(), cutoffs[slot]
    starts = [
        design.origins[fold.validation[0]]
        for design, fold in tested.items()
        if len(fold.validation) and design.growth[design.known_by(cutoff)].any()
    ]
    validation_start = int(min([*starts, cutoff]))
    early = _known_by(designs, validation_start)
    held_out = _known_by(designs, cutoff, since=validation_start)
    validated = Fitted.train(name, settings, early, held_out)
    settings = {**settings, **validated.chosen}
    fitted = Fitted.train(name, settings, _known_by(designs, cutoff))
    seconds = (perf_counter() - started) / len(tested)

    for design, fold in tested.items():
        unseen = fold.validation[design.origins[fold.validation] >= validation_start]
        own, key = replace(fold, validation=unseen), design.series.name
        results[key] = predict_fold(validated, fitted, settings, design, own, seconds, importance)
    return results


def refit_global(name: str, settings: ModelSettings, designs: Sequence[Design]) -> Fitted:
    return Fitted.train(name, settings, _known_by(designs, END_OF_TIME))


def training_horizons(designs: Sequence[Design]) -> float:
    """How much history `refit_global` learns from, in horizons."""
    return sum(
        float(np.minimum(np.diff(design.origins[at]) / design.horizon, 1).sum())
        for design, at in _informative(designs, END_OF_TIME)
    )


def _cutoffs(starts: Sequence[int]) -> list[int]:
    """Chosen from the earliest on, so that no later series can move an earlier cutoff.

    The least gap doubles each time, since the more a model has seen the slower it goes stale.
    """
    cutoffs: list[int] = []
    for start in sorted(starts):
        if not cutoffs or start >= cutoffs[-1] + FIRST_GAP * 2 ** (len(cutoffs) - 1):
            cutoffs.append(start)
    return cutoffs[:MAX_CUTOFFS]


def _known_by(designs: Sequence[Design], cutoff: int, since: int = 0) -> list[Part]:
    """The rows to learn from, evenly thinned if there are very many."""
    parts = _informative(designs, cutoff, since) or _informative(designs, cutoff, since, noise=True)
    stride = -(-sum(len(at) for _, at in parts) // MAX_TRAINING_ROWS)
    return [(design, at[::-stride][::-1]) for design, at in parts]


def _informative(
    designs: Sequence[Design], cutoff: int, since: int = 0, noise: bool = False
) -> list[Part]:
    """The rows outside flat spells and, unless `noise`, outside erratic ones."""
    parts = []
    for design in designs:
        at = design.known_by(cutoff)
        kept = (design.scale[at] > 0) & (design.origins[at] >= since)
        parts.append((design, at[kept & (noise | ~design.history.noisy(design.known_at[at]))]))
    return [(design, at) for design, at in parts if len(at)]
