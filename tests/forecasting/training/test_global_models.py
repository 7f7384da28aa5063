"""Global models, and `auto` on top of them, from prices to intervals."""

from dataclasses import replace

import numpy as np
import pytest

from app.forecasting.data import predictions
from app.forecasting.data.design import Design
from app.forecasting.data.series import EXTRAS, Series
from app.forecasting.features.standard import scale_free_features
from app.forecasting.intervals import bounds
from app.forecasting.models.registry import lookup
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE, default_target
from app.forecasting.training import local_models
from app.forecasting.training.blends import evaluate_blend
from app.forecasting.training.global_models import MAX_CUTOFFS, evaluate_global, refit_global
from app.times import DAY, HOUR

COMPONENTS = lookup("auto").components
START = 19_000 * DAY


def pool(name, steps, spacing=DAY, delay=0, kind="pool"):
    times = START + delay + spacing * np.arange(len(steps))
    return Series(name, default_target(kind), times, np.exp(np.cumsum(steps)))


def fees(seed, count=150, **options):
    """Noisy, skewed growth around a level that wanders."""
    random = np.random.default_rng(seed)
    logs = np.cumsum(random.normal(0, 0.05, count)) + random.normal(0, 0.6, count)
    return pool(f"fees{seed}", 1e-5 * np.exp(logs), **options)


def designs_of(series, horizon=DAY):
    return [Design.of(each, Spec(each.target, horizon)) for each in series]


def evaluations(model, designs):
    if lookup(model).training != "global":
        return {each.series.name: local_models.evaluate(model, {}, each, 0, 1) for each in designs}
    slots = [evaluate_global(model, {}, designs, 0, 1, slot) for slot in range(MAX_CUTOFFS)]
    return {name: each for slot in slots for name, each in slot.items()}


def benchmark(series, horizon=DAY):
    """The predictions of `auto` and its components, by series and model."""
    designs = designs_of(series, horizon)
    results = {model: evaluations(model, designs) for model in COMPONENTS}
    tables = {}
    for design in designs:
        own = {model: results[model][design.series.name] for model in COMPONENTS}
        own["auto"] = evaluate_blend("auto", design.spec, own)
        tables[design.series.name] = {model: each.predictions for model, each in own.items()}
    return tables


def published(table, until=np.inf):
    rows = table[table["tested"] & (table["origin"] <= until)]
    return np.array([rows["forecast"], *bounds(table, rows)])


def error(table, forecast="forecast"):
    rows = predictions.scored_rows(table)
    return np.abs(rows["actual"] - rows[forecast]).mean()


@pytest.fixture(scope="module")
def pools():
    return [fees(0), fees(1, 600, spacing=7 * HOUR), fees(2, delay=3 * DAY), fees(3, delay=9 * DAY)]


@pytest.fixture(scope="module")
def tables(pools):
    return benchmark(pools)


def test_auto_beats_repeating_the_last_day(tables):
    ratios = [error(each["auto"]) / error(each["auto"], "previous") for each in tables.values()]
    assert np.mean(ratios) < 0.87


@pytest.mark.parametrize(("day", "flatten"), [(123, False), (124, True), (143, False)])
def test_rewriting_the_future_moves_no_prediction_or_interval(pools, tables, day, flatten):
    instant = START + day * DAY

    def rewritten(series):
        later = np.cumsum(series.times > instant)
        held = np.exp(0 if flatten else 0.01 * later) * series.values[later == 0][-1]
        return replace(series, values=np.where(later, held, series.values))

    after = benchmark([rewritten(each) for each in pools])
    assert published(after["fees0"]["auto"], instant).size
    assert (published(after["fees0"]["auto"]) != published(tables["fees0"]["auto"])).any()
    for name, models in tables.items():
        for model, table in models.items():
            np.testing.assert_array_equal(
                published(after[name][model], instant), published(table, instant)
            )


def test_a_pool_that_wakes_later_does_not_move_earlier_cutoffs():
    early = [fees(seed, 60, delay=seed * DAY) for seed in range(MAX_CUTOFFS + 1)]
    dead, awake = (
        evaluations("pooled_xgboost", designs_of([*early, pool("late", steps, delay=99 * DAY)]))
        for steps in (np.zeros(60), np.linspace(0, 1e-4, 60))
    )
    for each in early:
        assert dead[each.name].predictions.tobytes() == awake[each.name].predictions.tobytes()


def test_a_dead_pool_stays_put_and_leaves_the_others_unchanged(pools, tables):
    after = benchmark([pool("dead", np.zeros(150), delay=-DAY), *pools])
    assert not any(published(table).any() for table in after["dead"].values())
    for name, models in tables.items():
        for model, table in models.items():
            assert after[name][model].tobytes() == table.tobytes()


@pytest.mark.parametrize("rate", [0, 1e-7])
@pytest.mark.parametrize("day", [50, 110, 135])
def test_a_lone_jump_is_not_extrapolated(rate, day):
    steps = np.full(150, rate)
    steps[day] = 0.01
    forecast = benchmark([pool("jump", steps), fees(0)])["jump"]["auto"]["forecast"]
    assert np.abs(forecast).max() <= 4 * rate


@pytest.mark.parametrize(
    ("period", "spacing", "horizon"), [(72, 24, 24), (168, 24, 24), (24, 2, 6), (22, 6, 24)]
)
def test_step_wise_yield_is_forecast_on_its_schedule(period, spacing, horizon):
    updates = np.arange(600) * spacing // period
    series = pool("steps", 1e-4 * np.diff(updates, prepend=0), spacing * HOUR)
    table = benchmark([series], horizon * HOUR)["steps"]["auto"]
    assert error(table) < 0.3 * error(table, "previous")


@pytest.mark.parametrize("kind", ["pool", "coin"])
def test_auto_stays_near_no_change_on_random_walks(kind):
    steps = np.random.default_rng(0).normal(0, 0.02, (4, 400))
    walks = benchmark([pool(f"walk{n}", each, kind=kind) for n, each in enumerate(steps)])
    ratios = [error(each["auto"]) / error(each["no_change"]) for each in walks.values()]
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)


def test_a_week_ahead_is_forecast_at_a_week_of_growth(pools):
    for each in benchmark(pools[:2], 7 * DAY).values():
        assert error(each["auto"]) < 0.5 * error(each["no_change"])


def test_a_young_pool_gets_its_own_rate_from_the_global_model(pools):
    fitted = refit_global("pooled_xgboost", {}, designs_of(pools))
    young = pool("young", 2e-3 * np.random.default_rng(0).normal(1, 0.02, 14))
    newest = Design.of(young, Spec(VIRTUAL_PRICE)).at_newest()
    assert fitted.growth(newest)[0] == pytest.approx(2e-3, rel=0.03)
    drivers = fitted.drivers(newest)
    assert max(drivers, key=drivers.get) == "smoothed"


@pytest.mark.parametrize("horizon", [6 * HOUR, DAY])
def test_ninety_days_give_the_same_features_as_the_whole_series(horizon):
    whole = fees(0, 1_000, spacing=5 * HOUR)
    kept = whole.times >= whole.times[-1] - 90 * DAY
    tail = replace(whole, times=whole.times[kept], values=whole.values[kept])
    served = scale_free_features(tail, tail.times[-1:], horizon)
    for name, column in scale_free_features(whole, whole.times, horizon).items():
        np.testing.assert_allclose(served[name], column[-1:], rtol=1e-6, err_msg=name)


@pytest.mark.parametrize("column", [*EXTRAS, "a_balance"])
def test_every_optional_column_feeds_the_features(column):
    def features(extras):
        series = replace(fees(0), extras=extras)
        return np.array([*scale_free_features(series, series.times[-1:], DAY).values()])

    extras = dict.fromkeys([*EXTRAS, "a_balance", "b_balance"], np.ones(150))
    assert np.isfinite(features(extras)).all()
    assert (features(extras) != features(extras | {column: np.arange(1.0, 151)})).any()
