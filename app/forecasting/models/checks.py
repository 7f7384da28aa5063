"""The checks that every model passes, a plug-in included: `check_model("its_name")`.

Each runs the real pipeline on small seeded series, and raises AssertionError if the model fails.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from app.errors import Leak
from app.forecasting.arrays import Floats
from app.forecasting.data.design import Design
from app.forecasting.data.predictions import scored_rows
from app.forecasting.data.series import EXTRAS, Series
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import BASELINES, all_models, lookup
from app.forecasting.protocols.base import Protocol
from app.forecasting.protocols.standard import STANDARD
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE, VIRTUAL_PRICE
from app.forecasting.training.fitted import Fitted
from app.forecasting.training.global_models import evaluate_global, refit_global
from app.forecasting.training.local_models import Evaluation, evaluate, refit
from app.times import DAY, HOUR

START = 19_000 * DAY
SEED = 7
SPEC = Spec(VIRTUAL_PRICE)
USUAL_GROWTH = 1e-4
SINGLE_PRECISION = 1e-4 * USUAL_GROWTH  # Float32 sums differ with the size of their batch.
LEARNT = 0.85
"""On a planted signal, a model's error must be under this share of the best baseline's."""


def same_seed_same_numbers(name: str) -> None:
    again = _evaluate(name, _pools())
    _require(
        np.array_equal(again.predictions["forecast"], _evaluated(name).predictions["forecast"]),
        f"{name} gave different forecasts from the same seed and data. "
        "Draw every random number from `self.seed`.",
    )


def survives_save_and_load(name: str) -> None:
    fitted, pool = _served(name), _pools()[0]
    _require(
        np.array_equal(_forecast(Fitted.load(fitted.save()), pool), _forecast(fitted, pool)),
        f"{name} forecasts differently after save and load. Save all that `fit` learnt.",
    )


def ignores_later_rows(name: str) -> None:
    before = _evaluated(name).predictions
    cut = scored_rows(before)["origin"][2]
    after = _evaluate(name, [_rewritten(pool, cut) for pool in _pools()]).predictions
    first, second = (each["forecast"][each["origin"] <= cut] for each in (before, after))
    _require(
        np.allclose(first, second, rtol=0, atol=SINGLE_PRECISION),
        f"{name} changed an earlier prediction when later rows were rewritten. "
        "`predict` may read neither `rows.target` nor anything after a row's origin.",
    )


def serves_what_it_tested(name: str) -> None:
    fitted, pool = _served(name), _pools()[0]
    design = Design.of(pool, SPEC)
    among_others = fitted.growth((design, np.arange(len(design.origins))[-10:]))[-1]
    _require(
        abs(_forecast(fitted, pool)[0] - among_others) <= SINGLE_PRECISION,
        f"{name} forecasts a row differently alone and among others. No row may affect another's.",
    )


def forecasts_flat_as_flat(name: str) -> None:
    flat = [replace(pool, values=np.full(len(pool.times), 1.02)) for pool in _pools()]
    forecasts = [_evaluate(name, flat).predictions["forecast"], _forecast(_served(name), flat[0])]
    _require(
        not np.concatenate(forecasts).any(), f"{name} forecast a move for a price that never moved."
    )


def forecasts_without_optional_columns(name: str) -> None:
    pool = _pools()[0]
    newest_blank = {key: np.append(column[:-1], np.nan) for key, column in pool.extras.items()}
    for extras in (newest_blank, {}):
        _require(
            abs(_forecast(_served(name), replace(pool, extras=extras))[0]) < 100 * USUAL_GROWTH,
            f"{name} gave an absurd forecast when the optional columns were blank.",
        )


def learns_a_planted_signal(name: str, protocol: Protocol = STANDARD) -> None:
    if not lookup(name).trains:
        return
    spec = Spec(COIN_PRICE, DAY, protocol, {"test_months": None})  # A month is too few rows.
    series = [planted_series(seed) for seed in range(2)]
    errors = {}
    for each in (name, *BASELINES):
        rows = scored_rows(_evaluate(each, series, spec).predictions)
        errors[each] = np.abs(rows["forecast"] - rows["actual"]).mean()
    errors["the best constant"] = np.abs(np.median(rows["actual"]) - rows["actual"]).mean()
    error = errors.pop(name)
    rival = min(errors, key=errors.__getitem__)
    _require(
        error < LEARNT * errors[rival],
        f"{name} did not learn a planted autoregressive signal under {protocol.name}: its error "
        f"is {error / errors[rival]:.2f} times that of {rival}, and must be under {LEARNT}.",
    )


CHECKS: tuple[Callable[[str], None], ...] = (
    same_seed_same_numbers,
    survives_save_and_load,
    ignores_later_rows,
    serves_what_it_tested,
    forecasts_flat_as_flat,
    forecasts_without_optional_columns,
    learns_a_planted_signal,
)


def check_model(name: str) -> None:
    """Run every check on a registered model, and stop at the first that it fails."""
    _require(
        name in all_models(),
        f"{name!r} is not registered. The models are {', '.join(all_models())}.",
    )
    _evaluated.cache_clear()  # The model may have been edited since the last call.
    _served.cache_clear()
    for check in CHECKS:
        check(name)


def planted_series(seed: int, days: int = 500) -> Series:
    """Each day undoes most of the one before: no baseline can follow that, and any model can."""
    growth = np.random.default_rng(seed).normal(0, USUAL_GROWTH, days)
    for day in range(1, days):
        growth[day] -= 0.9 * growth[day - 1]
    return Series(
        f"see-saw-{seed}", COIN_PRICE, START + DAY * np.arange(days), np.exp(growth.cumsum())
    )


def _require(holds: bool | np.bool_, message: str) -> None:
    if not holds:  # `python -O` would drop an assert statement.
        raise AssertionError(message)


def _evaluate(name: str, series: Sequence[Series], spec: Spec = SPEC) -> Evaluation:
    """Test on the first series. A global model learns from the others too."""
    settings: ModelSettings = {**spec.settings_for(name), "seed": SEED}
    designs = [Design.of(each, spec) for each in series]
    try:
        if lookup(name).training == "global":
            return evaluate_global(name, settings, designs, 0, 1, slot=0)[series[0].name]
        return evaluate(name, settings, designs[0], 0, 1)
    except Leak as leak:
        raise AssertionError(str(leak)) from None


@cache
def _evaluated(name: str) -> Evaluation:
    return _evaluate(name, _pools())


@cache
def _served(name: str) -> Fitted:
    settings, designs = _evaluated(name).settings, [Design.of(pool, SPEC) for pool in _pools()]
    if lookup(name).training == "global":
        return refit_global(name, settings, designs)
    return refit(name, settings, designs[0])


def _forecast(fitted: Fitted, series: Series) -> Floats:
    return fitted.growth(Design.of(series, SPEC).at_newest())


def _pools(rows: int = 110) -> list[Series]:
    """Two pools, read about every six hours, with gaps in every optional column."""
    random = np.random.default_rng(SEED)
    times = START + 6 * HOUR * np.arange(rows) + random.integers(HOUR, size=rows)
    pools = []
    for name in ("first", "second"):
        regime = 1 + 0.6 * np.sin(np.arange(rows) / 5 + random.uniform(0, 6))
        growth = USUAL_GROWTH / 4 * regime * random.lognormal(0, 0.4, rows)
        extras = {
            key: np.where(random.random(rows) < 0.1, np.nan, random.lognormal(1, 0.2, rows))
            for key in (*EXTRAS, "a_balance", "b_balance")
        }
        pools.append(Series(name, VIRTUAL_PRICE, times, np.exp(growth.cumsum()), extras))
    return pools


def _rewritten(series: Series, after: int) -> Series:
    factor = np.where(series.times > after, 1.01 + 0.005 * np.sin(np.arange(len(series.times))), 1)
    extras = {key: column * factor**50 for key, column in series.extras.items()}
    return replace(series, values=series.values * factor, extras=extras)
