"""Train one model on many series, with no row that was unknown at the cutoff."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from time import perf_counter

import numpy as np

from app.errors import Invalid
from app.forecasting.data.design import Design, Fold
from app.forecasting.data.rows import Part
from app.forecasting.models.base import ModelSettings
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.local_models import Evaluation, predict_fold
from app.times import DAY

MAX_CUTOFFS = 8
FIRST_GAP = 7 * DAY
MAX_POOLED_ROWS = 60_000
END_OF_TIME = np.iinfo(np.int64).max


def evaluate_pooled(
    name: str,
    settings: ModelSettings,
    designs: Sequence[Design],
    number: int,
    folds: int,
    slot: int,
) -> dict[str, Evaluation]:
    """Test the series that use the fold's cutoff number `slot`, which may be none."""
    splits: dict[Design, Fold] = {}
    for design in designs:
        with suppress(Invalid):  # A short series is not tested, but others may learn from it.
            splits[design] = design.fold(number, folds)
    cutoffs = _cutoffs(
        [fold.start for design, fold in splits.items() if design.growth[fold.train].any()]
    )
    served = {
        design: fold
        for design, fold in splits.items()
        if max(np.searchsorted(cutoffs, fold.start, side="right") - 1, 0) == slot
    }

    results = {}
    # Only a flat series can start before the first cutoff, and it has no model to use.
    for design in [each for each in served if not cutoffs or served[each].start < cutoffs[0]]:
        flat = Fitted.train(name, settings, [])
        results[design.series.name] = predict_fold(
            flat, flat, settings, design, served.pop(design), 0
        )
    if not served:
        return results

    started, cutoff = perf_counter(), cutoffs[slot]
    starts = [
        design.origins[fold.validation[0]]
        for design, fold in served.items()
        if len(fold.validation) and design.growth[design.known_by(cutoff)].any()
    ]
    probe_cutoff = int(min([*starts, cutoff]))
    early = _known_by(designs, probe_cutoff)
    held_out = _known_by(designs, cutoff, since=probe_cutoff)
    probe = Fitted.train(name, settings, early, held_out)
    settings = {**settings, **probe.chosen}
    fitted = Fitted.train(name, settings, _known_by(designs, cutoff))
    seconds = (perf_counter() - started) / len(served)

    for design, fold in served.items():
        unseen = replace(
            fold, validation=fold.validation[design.origins[fold.validation] >= probe_cutoff]
        )
        results[design.series.name] = predict_fold(probe, fitted, settings, design, unseen, seconds)
    return results


def refit_pooled(name: str, settings: ModelSettings, designs: Sequence[Design]) -> Fitted:
    return Fitted.train(name, settings, _known_by(designs, END_OF_TIME))


def evidence(designs: Sequence[Design]) -> float:
    """How much `refit_pooled` has to learn from: sound history, in horizons."""
    return sum(
        float(np.minimum(np.diff(design.origins[at]) / design.horizon, 1).sum())
        for design, at in _without_noise(_moving(designs, END_OF_TIME))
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
    moving = _moving(designs, cutoff, since)
    parts = _without_noise(moving) or moving
    stride = -(-sum(len(at) for _, at in parts) // MAX_POOLED_ROWS)
    return [(design, at[::-stride][::-1]) for design, at in parts]


def _moving(designs: Sequence[Design], cutoff: int, since: int = 0) -> list[Part]:
    """Flat spells teach nothing."""
    known = ((design, design.known_by(cutoff)) for design in designs)
    parts = ((d, at[(d.scale[at] > 0) & (d.origins[at] >= since)]) for d, at in known)
    return [(design, at) for design, at in parts if len(at)]


def _without_noise(parts: Sequence[Part]) -> list[Part]:
    """What a model learns from an erratic price would harm the other series."""
    sound = ((d, at[~d.history.noisy(d.known_at[at])]) for d, at in parts)
    return [(design, at) for design, at in sound if len(at)]
