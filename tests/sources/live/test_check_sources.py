import pytest

from app.sources.live import check
from tests.support.stand_ins.llama import LlamaStandIn
from tests.support.stand_ins.outside import endpoints


def failed(curve, binance):
    return [each.assumption for each in check(endpoints(curve, binance)) if not each.ok]


def test_sources_that_behave_as_assumed_pass(curve, binance):
    with LlamaStandIn(curve) as llama:
        findings = check(endpoints(curve, binance, llama=llama))
    assert [each for each in findings if not each.ok] == []
    assert {each.service for each in findings} == {"curve", "curve-api", "binance", "defillama"}


@pytest.mark.parametrize(
    ("field", "factor", "assumption"),
    [
        ("base_daily_apr", 100, "The base APY is a fraction"),
        ("virtual_price", 1e-8, "The virtual price is scaled by 1e18"),
        ("fee", 1e-10, "Fees are scaled by 1e10"),
        ("a", 0, "Snapshots give the amplification"),
    ],
)
def test_a_changed_unit_is_found(curve, binance, field, factor, assumption):
    for row in curve.pool("3pool").snapshots + curve.pool("steth").snapshots:
        row[field] = row[field] and row[field] * factor
    assert failed(curve, binance) == [assumption]


def test_a_3pool_that_earns_nothing_fails_no_check(curve, binance):
    for row in curve.pool("3pool").snapshots:
        row.update(virtual_price=1.04e18, base_daily_apr=0)
    assert failed(curve, binance) == []


def test_a_yield_that_cannot_be_compared_does_not_pass(curve, binance):
    curve.pool("steth").snapshots.clear()
    assert failed(curve, binance) == ["The base APY is a fraction"]


def test_raw_balances_lost_prices_and_shifted_candles_are_found(curve, binance):
    for _, row in curve.pool("3pool").holdings:
        row["balances"][0] *= 1e18
        row["token_prices"] = None
    for row in binance.candles["BTCUSDT"]:
        row[0] -= 3_600_000
    assert failed(curve, binance) == [
        "Balances are whole tokens",
        "Coin prices come in USD",
        "Candles are UTC days",
    ]


def test_one_source_failing_does_not_hide_the_others(curve, binance):
    curve.outage = "500"
    findings = check(endpoints(curve, binance))
    assert all(each.ok == (each.service == "binance") for each in findings)
    assert "HTTP 500" in findings[0].detail
