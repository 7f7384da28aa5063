"""The split of a design into training, validation and test rows."""

from dataclasses import dataclass

import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Ints
from app.forecasting.data.design import Design
from app.forecasting.spec import Spec
from app.times import DAY

MIN_ORIGINS = 30
MIN_TRAINING_ROWS = 10
VALIDATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions in a design. The targets of `train` are all known at the first test origin."""

    number: int
    train: Ints
    before_validation: Ints
    """The part of `train` that is known at the first validation origin."""
    validation: Ints
    test: Ints
    start: int
    """The first test origin."""
    price_range: tuple[float, float]
    """The lowest and highest price before the first fold's test."""


def split(design: Design, number: int, folds: int, learns: bool = True) -> Fold:
    """Fold `number` of `folds`, from 0. Its test rows are none if a gap covers them all.

    Where `auto` needs no training, a model that `learns` nothing from this series is tested even
    if there is nothing to learn from.
    """
    usable, origins, series = design.usable, design.origins, design.series
    if len(usable) < MIN_ORIGINS:
        raise _too_short(design, f"{MIN_ORIGINS} observations", len(usable))
    starts = [*_test_starts(design.spec, origins[usable], folds), len(usable)]
    tested = origins[usable[starts[0] :]]
    if problem := design.spec.too_sparse(series.name, int(np.median(series.spacing_at(tested)))):
        raise problem
    if design.history.misread(tested, design.horizon).all():
        raise _too_short(design, "one sound reading in its test period", 0)
    first, start = (int(origins[usable[starts[each]]]) for each in (0, number))
    known = len(design.known_by(first))
    if known < MIN_TRAINING_ROWS and (learns or not design.spec.target.fixed_blend):
        raise _too_short(design, f"{MIN_TRAINING_ROWS} observations before its test period", known)
    train = design.known_by(start)
    validation = train[int((1 - VALIDATION_SHARE) * len(train)) :]
    earlier = design.known_by(origins[validation[0]]) if len(train) else train
    if len(earlier) < MIN_TRAINING_ROWS:
        earlier, validation = train, train[:0]
    test = usable[starts[number] : starts[number + 1]]
    prices = series.values[series.times <= first]
    return Fold(number, train, earlier, validation, test, start, (prices.min(), prices.max()))


def _test_starts(spec: Spec, origins: Ints, folds: int) -> Ints:
    """The position at which each fold's test rows start."""
    if spec.protocol.test_months:  # A prediction belongs to the month of the day that it predicts.
        months = (origins + spec.horizon).astype("datetime64[us]").astype("datetime64[M]")
        return np.searchsorted(months, months[-1] - np.arange(folds - 1, -1, -1))
    first = int((1 - spec.protocol.test_share) * len(origins))
    return first + (len(origins) - first) * np.arange(folds) // folds


def _too_short(design: Design, needed: str, found: int) -> Invalid:
    spec = design.spec
    return Invalid(
        f"{design.series.name} has too little history and was skipped: {spec.protocol.name} "
        f"needs at least {needed} (one an hour at most), each with {spec.warm_up // DAY} days "
        f"behind it and {spec.horizon_hours} hours after it, and found {found}. Add more history."
    )
