"""Losses, jumps and bad readings are found from past rows, and are never taken for yield."""

from dataclasses import replace

import numpy as np
import pytest

from app.forecasting.data.design import Design
from app.forecasting.data.predictions import COLUMNS
from app.forecasting.data.series import Series, apy_pct
from app.forecasting.events.detectors import PRICE_DETECTORS, events, flags
from app.forecasting.events.history import History
from app.forecasting.forecast import Component, Forecaster, forecast
from app.forecasting.protocols import protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import VIRTUAL_PRICE, default_target
from app.forecasting.training import local_models
from app.forecasting.training.fitted import Fitted
from app.sources.files import ReadOptions, read_file
from app.times import DAY, HOUR, YEAR
from tests.support.server import NEW_YEAR_2025, pool

SPEC, NO_ERRORS = Spec(VIRTUAL_PRICE), np.zeros(0, COLUMNS)
SMOOTHING = Fitted.train("smoothing", {}, [])
FEES = Series.from_frame("fees", VIRTUAL_PRICE, pool(1))


def made_of(steps, spacing=6 * HOUR):
    times = NEW_YEAR_2025 + spacing * np.arange(len(steps))
    return Series("pool", VIRTUAL_PRICE, times, np.exp(np.cumsum(steps)))


def scaled(series, factor, start, end=None):
    values = series.values.copy()
    values[start:end] *= factor
    return replace(series, values=values)


def price_events(series):
    return events(History.of(series), PRICE_DETECTORS)


def kinds(series):
    return [each.kind for each in price_events(series)]


def in_force(series):
    return [*flags(price_events(series))]


def served(series):
    newest = Design.of(series, SPEC).at_newest()
    return newest[0], SMOOTHING.growth(newest)


def expected_apy(series):
    design, median = served(series)
    smoothing = Forecaster(["smoothing"], [Component("smoothing", 1, medians=median)], NO_ERRORS)
    (estimate,) = forecast(design, design.origins[-1:], [smoothing])
    return apy_pct(estimate.mean.item(), DAY)


@pytest.fixture(scope="module")
def real_pools(data):
    files = sorted(data.glob("pools/*.csv"))
    frames = (read_file(each.read_bytes(), "pool", ReadOptions()).frames[""] for each in files)
    return [Series.from_frame("real", VIRTUAL_PRICE, frame) for frame in frames]


def check_planted_faults(pools):
    random = np.random.default_rng(0)
    for clean in pools:
        usual, rows = expected_apy(clean), len(clean.times)
        for _ in range(24):
            size = random.choice([0.003, np.exp(random.uniform(np.log(0.003), 0))])
            # Half are among the last ten rows, where they do the most harm.
            row = rows - 1 - random.integers(random.choice([10, rows - 1]))
            rises, lasts = random.random(2) < 0.5
            factor = 1 + size if rises else 1 / (1 + size)
            faulty = scaled(clean, factor, row, None if lasts else row + 1)
            kind = ("jump" if rises else "loss") if lasts or row == rows - 1 else "bad_reading"
            assert kinds(faulty) == [kind], (size, row)
            assert expected_apy(faulty) <= 1.15 * usual, (kind, size, row)


def test_a_fault_of_any_size_anywhere_in_a_simulated_pool_is_found_and_raises_no_rate():
    check_planted_faults(Series.from_frame("made", VIRTUAL_PRICE, pool(seed)) for seed in range(6))


@pytest.mark.parametrize("seed", range(8))
def test_chance_bursts_in_a_daily_pool_do_not_make_a_jump_a_harvest(seed):
    bursty = Series.from_frame("made", VIRTUAL_PRICE, pool(seed, 120, DAY))
    assert "jump" in in_force(scaled(bursty, 1.003, -1))
    assert expected_apy(scaled(bursty, 1.003, -1)) <= 1.15 * expected_apy(bursty)


def test_a_fault_of_any_size_anywhere_in_a_real_pool_is_found_and_raises_no_rate(real_pools):
    check_planted_faults(real_pools)


def test_the_real_pools_have_no_faults_in_their_prices(real_pools):
    assert [kinds(each) for each in real_pools] == [[]] * 8


@pytest.mark.parametrize(("factor", "kind", "days"), [(1.01, "jump", 7), (0.7, "loss", 30)])
def test_a_flag_lasts_its_time(factor, kind, days):
    faulty, start = scaled(FEES, factor, 100), FEES.times[100]
    (event,) = price_events(faulty)
    assert (event.kind, event.start, event.end) == (kind, start, start + days * DAY)
    assert in_force(faulty.until(event.end - 1)) == [kind]
    assert in_force(faulty.until(event.end)) == []


@pytest.mark.parametrize("rows", [1, 2, 11])
def test_a_loss_that_is_undone_was_a_bad_reading(rows):
    faulty = scaled(FEES, 0.5, 300, 300 + rows)
    assert in_force(faulty.until(FEES.times[299 + rows])) == ["loss"]
    (event,) = price_events(faulty)
    assert (event.kind, event.start) == ("bad_reading", FEES.times[300 + rows])
    assert History.of(faulty).cleaned.values[-1] == pytest.approx(FEES.values[-1], rel=1e-12)


def test_what_is_left_after_a_partial_recovery_is_still_a_loss():
    faulty = scaled(scaled(FEES, 0.6, 350), 1.5, 352)
    assert (kinds(faulty), in_force(faulty)) == (["loss", "bad_reading"], ["loss"])


def test_a_jump_spread_over_dense_rows_is_one_jump():
    steps = np.full(6_000, 3e-7)
    usual = expected_apy(made_of(steps, HOUR // 12))
    steps[-200:-190] += 0.001
    assert kinds(made_of(steps, HOUR // 12)) == ["jump"]
    assert expected_apy(made_of(steps, HOUR // 12)) == pytest.approx(usual, rel=0.15)


def test_a_slow_slide_is_a_loss():
    assert in_force(made_of([2e-5] * 200 + [-0.001] * 12 + [2e-5] * 20)) == ["loss"]


@pytest.mark.parametrize(
    ("apy", "days", "wobble", "fees"),
    [(0.16, 7, 0, 0), (0.18, 7, 0.15, 0), (0.4, 7, 0, 1e-5), (0.06, 30, 0, 0)],
)
def test_regular_harvests_are_yield(apy, days, wobble, fees):
    steps = np.full(4 * 210 + 1, float(fees))
    paid = steps[4 * days :: 4 * days]
    paid += np.log1p(apy) * days / 365 * np.random.default_rng(0).lognormal(0, wobble, len(paid))
    assert kinds(made_of(steps)) == []
    true = apy_pct(steps[1:].mean(), 6 * HOUR)
    assert expected_apy(made_of(steps)) == pytest.approx(true, rel=0.15)


@pytest.mark.parametrize("rows", [(-57, -29, -1), (-270, -100, -1)])
def test_three_donations_to_a_pool_that_had_no_harvests_are_jumps(rows):
    donated = FEES
    for row in rows:
        donated = scaled(donated, 1.01, row)
    assert kinds(donated) == ["jump"] * 3


def test_a_harvest_does_not_hide_a_loss_before_it():
    harvested = made_of(np.where(np.arange(600) % 28 == 27, 0.0035, 0))
    assert in_force(scaled(harvested, 0.995, 579)) == ["loss"]
    assert kinds(scaled(harvested, 0.995, 579, 580)) == ["bad_reading"]


@pytest.mark.parametrize("factor", [0.999, 1.001, 1.0027])
def test_a_small_reading_that_is_exactly_undone_is_bad_too(factor):
    faulty = scaled(FEES, factor, -5, -4)
    assert kinds(faulty) == ["bad_reading"]
    assert expected_apy(faulty) == pytest.approx(expected_apy(FEES), rel=0.1)


def test_a_jump_that_a_gap_hides_sets_no_rate():
    times = 6 * HOUR * np.append(np.arange(200), 320)
    clean = Series("pool", VIRTUAL_PRICE, times, 1.01 ** (times / YEAR))
    assert expected_apy(scaled(clean, 1.005, -1)) == pytest.approx(expected_apy(clean), rel=0.02)


def test_a_price_that_only_rises_has_no_bad_reading():
    assert "bad_reading" not in kinds(made_of(np.full(60, 0.003), DAY))


def test_a_donation_among_harvests_is_still_a_jump():
    steps = np.where(np.arange(600) % 28 == 27, 0.003, 0)
    for row in (560, 570, 587):
        donated = scaled(made_of(steps), 1.004, row)
        assert "jump" in kinds(donated)
        assert expected_apy(donated) <= 1.15 * expected_apy(made_of(steps))


@pytest.mark.parametrize("rows_after", [1, 40])
def test_growth_across_a_months_gap_is_yield(rows_after):
    times = 6 * HOUR * np.append(np.arange(200), 199 + 4 * 31 + np.arange(rows_after))
    series = Series("pool", VIRTUAL_PRICE, times, 1.04 ** (times / YEAR))
    assert (kinds(series), expected_apy(series)) == ([], pytest.approx(4, rel=0.02))


def test_a_crypto_pools_small_falls_are_no_events():
    random = np.random.default_rng(0)
    steps = random.exponential(1e-4, 1_500) - (random.random(1_500) < 0.05) * 1e-3
    assert kinds(made_of(steps)) == []


def test_noise_is_erratic_until_a_month_after_it_ends_and_then_is_cleaned():
    steps = np.full(500, 2.5e-5)
    noisy = scaled(made_of(steps), np.random.default_rng(0).normal(1, 0.02, 100), 200, 300)
    assert in_force(noisy.until(noisy.times[400])) == ["erratic"]
    assert (kinds(noisy), in_force(noisy)) == (["erratic"], [])
    assert expected_apy(noisy) == pytest.approx(expected_apy(made_of(steps)), rel=0.02)


def test_a_pool_that_stops_earning_is_flagged():
    steps = [2e-5] * 100 + [0] * 41
    assert (in_force(made_of(steps[:-4])), in_force(made_of(steps))) == ([], ["no_fees"])


def troubled():
    """One of each: a bad tick, a bad spell, a jump, a loss, harvests that begin, and noise."""
    series = scaled(scaled(FEES, 1.2, 100, 101), 0.5, 140, 146)
    series = scaled(scaled(series, 1.01, 170), 0.9, 200)
    for row in (220, 238, 257, 276):
        series = scaled(series, 1.004, row)
    return scaled(series, np.random.default_rng(0).normal(1, 0.02, 40), 320)


def test_each_origin_is_tested_on_just_what_would_have_been_served_then():
    series = troubled()
    design = Design.of(series, SPEC)
    tested = SMOOTHING.growth((design, np.arange(len(series.times))))
    for row in (99, 100, 101, 143, 146, 170, 171, 230, 250, 276, 321, 325, 330, 359):
        then, median = served(series.until(series.times[row]))
        assert median[0] == pytest.approx(tested[row], rel=1e-9)
        for name, column in design.columns.items():
            assert then.columns[name][-1] == pytest.approx(column[row], abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("row", [100, 143, 250, 322])
def test_no_later_row_changes_an_outcome_that_was_known(row):
    series = troubled()
    whole, then = (Design.of(s, SPEC) for s in (series, series.until(series.times[row])))
    assert np.array_equal(whole.growth[then.usable], then.growth[then.usable])


@pytest.mark.parametrize(("kind", "protocol"), [("coin", "standard"), ("pool", "curve-paper")])
def test_coins_and_the_papers_protocols_see_every_move(kind, protocol):
    series = replace(scaled(FEES, 0.7, 340), target=default_target(kind))
    design = Design.of(series, Spec(series.target, DAY, protocol_named(protocol)))
    rows = local_models.evaluate("trailing_1d", {}, design, 0, 1).predictions
    assert (rows["actual"].min(), rows["forecast"].min()) == pytest.approx([np.log(0.7)] * 2, 1e-3)
