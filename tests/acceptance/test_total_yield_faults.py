"""Total yield on histories with gaps, losses, absurd quotes and parts that start or stop."""

import numpy as np
import pytest

from app.times import DAY
from tests.support.server import NEW_YEAR_2025, pool
from tests.support.yields import yield_file

MONTH = {"target": "total_yield", "horizon_hours": 720}
WEEK = {"target": "total_yield", "horizon_hours": 168}


@pytest.fixture
def scratch(server):
    """A name for one test's pool."""
    yield "scratch"
    server.http.delete("/pools/scratch")


@pytest.mark.parametrize("hole_days", [4, 35])
def test_quotes_in_a_gap_of_the_prices_hide_no_loss(server, scratch, hole_days):
    frame = pool(days=90)
    ago = (NEW_YEAR_2025 - frame["time"]) / DAY
    frame.loc[ago < 2, "value"] *= 0.7
    server.upload(scratch, frame[~ago.between(2, 2 + hole_days)])
    server.upload(scratch, yield_file(60, end="2024-12-31 23:00", tvl_usd=None))
    left_out = {
        each["name"]: each["flags"] for each in server.get("/forecasts", **WEEK)["unranked"]
    }
    assert "loss" in left_out[scratch]


def test_weekly_prices_give_the_base_beside_daily_rewards(server, scratch):
    server.upload(scratch, pool(days=140, step=7 * DAY))
    alone = server.get("/pools/scratch/forecast", **WEEK)["today"]["base"]
    server.upload(scratch, yield_file(140, end="2025-01-05 23:00", base_apy_pct=None, tvl_usd=None))
    reply = server.get("/pools/scratch/forecast", **WEEK)
    assert (reply["today"]["base"], reply["flags"]) == (pytest.approx(alone, rel=0.05), ["stale"])


def test_an_absurd_quote_is_a_bad_reading_and_moves_nothing(server, scratch):
    def forecast(base):
        server.upload(scratch, yield_file(60, base_apy_pct=base), replace=True)
        reply = server.get("/pools/scratch/forecast", **WEEK)
        return [reply[key] for key in ("forecast", "lower", "upper", "baseline")]

    base = np.full(60, 0.3)
    assert forecast(base) == pytest.approx(forecast(np.where(np.arange(60) == 56, 260_000, base)))
    event, _stale = server.get("/pools/scratch/events")["items"]
    assert (event["kind"], event["start"][:10]) == ("bad_reading", "2024-12-29")


@pytest.mark.parametrize("column", ["reward_apr_pct", "staking_apy_pct"])
def test_a_part_that_has_stopped_is_not_forecast(server, scratch, column):
    quotes = {"reward_apr_pct": 0.0, column: [*[20.0] * 58, 0, 0]}
    server.upload(scratch, yield_file(60, **quotes))
    assert server.get("/pools/scratch/forecast", **MONTH)["apy_pct"] == pytest.approx(2)


def test_rates_from_before_a_long_gap_are_not_projected(server, scratch):
    server.upload(scratch, yield_file(60, end="2024-06-01", base_apy_pct=20.0, reward_apr_pct=30.0))
    server.upload(scratch, yield_file(2))
    reply = server.get("/pools/scratch/forecast", **WEEK)
    assert reply["expected_apy_pct"] == pytest.approx(reply["trailing_apy_pct"], rel=0.1)


def test_a_pool_with_no_known_part_is_not_shown_as_earning_nothing(server, scratch):
    server.upload(scratch, yield_file(60, end="2024-12-25"))
    server.upload(scratch, pool(days=1)[-1:])
    refused = server.http.get("/pools/scratch/forecast", params=WEEK)
    assert (refused.status_code, "No part" in refused.json()["detail"]) == (422, True)


def test_new_rewards_make_total_yield_untested_and_leave_the_price_tested(server, scratch):
    server.upload(scratch, pool(days=60))
    for request in ({}, {"target": "total_yield"}):
        server.benchmark(pools=[scratch], models=["smoothing"], **request)
    server.upload(scratch, yield_file(60, end="2024-12-31 23:00", tvl_usd=None))
    replies = (
        server.get("/pools/scratch/forecast", model="smoothing", target=target)
        for target in ("virtual_price", "total_yield")
    )
    assert [each["borrowed"] for each in replies] == [False, True]


def test_the_backtest_bears_a_loss_just_before_a_gap(server, scratch):
    frame = pool(days=120).assign(reward_apr_pct=4.0)
    ago = (NEW_YEAR_2025 - frame["time"]) / DAY
    frame.loc[ago < 30, "value"] *= 0.7
    server.upload(scratch, frame[~ago.between(22, 26)])
    server.upload("sound", pool(1, days=120))
    ended = server.benchmark(pools=[scratch, "sound"], models=["smoothing"], test_share=0.5, **WEEK)
    replayed = server.get(f"/benchmarks/{ended['id']}/backtest", pools="scratch,sound")
    server.http.delete(f"/benchmarks/{ended['id']}")
    assert replayed["strategies"][-1]["return_pct"] < -10


def test_a_boost_counts_the_crv_that_begins_next_week(server, scratch):
    server.upload(scratch, yield_file(30, crv_apr_pct=0.0, next_crv_apr_pct=10.0))
    plain, boosted = (server.get("/pools/scratch/forecast", boost=b, **MONTH) for b in (1, 2))
    assert boosted["today"] == plain["today"]
    assert boosted["parts"]["rewards"] > 1.5 * plain["parts"]["rewards"]
