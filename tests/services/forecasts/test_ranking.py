import pytest

from tests.support.checks import refusal
from tests.support.faulty_pools import CLEAN
from tests.support.server import pool

SIMULATED = {"made-usd": "USD", "made-stable": "USD", "made-eth": "ETH", "made-btc": "BTC"}


def upload_simulated(server):
    for seed, (name, denomination) in enumerate(SIMULATED.items()):
        server.upload(name, pool(seed, days=60), simulated=True, denomination=denomination)


def test_pools_are_ranked_by_expected_yield_and_filtered(empty_server):
    upload_simulated(empty_server)
    assert empty_server.benchmark()["status"] == "succeeded"
    items = empty_server.get("/forecasts")["items"]
    expected = [each["expected_apy_pct"] for each in items]
    assert (len(items), expected) == (len(SIMULATED), sorted(expected, reverse=True))
    assert sum(
        empty_server.get("/pools/made-eth/forecast")["components"].values()
    ) == pytest.approx(1)
    dollars = empty_server.get("/forecasts", denomination="usd")["items"]
    assert {each["name"] for each in dollars} == {"made-usd", "made-stable"}
    largest = max(items, key=lambda each: each["tvl"])
    assert empty_server.get("/forecasts", min_tvl=largest["tvl"])["items"] == [
        largest | {"rank": 1}
    ]


def test_real_pools_are_never_ranked_with_simulated_ones(empty_server):
    upload_simulated(empty_server)
    empty_server.upload("real", pool(days=50))
    ranking = empty_server.get("/forecasts")
    assert ([each["name"] for each in ranking["items"]], ranking["unranked"]) == (["real"], [])
    assert len(empty_server.get("/forecasts", simulated=True)["items"]) == len(SIMULATED)


def test_a_filter_lists_the_pools_whose_value_it_lacks(empty_server):
    empty_server.upload("clean", CLEAN, denomination="USD")
    empty_server.upload("mystery", CLEAN)
    empty_server.upload("frxeth-weth", CLEAN)

    def outcome(**query):
        ranking = empty_server.get("/forecasts", **query)
        reasons = {each["name"]: each["reason"] for each in ranking["unranked"]}
        return [each["name"] for each in ranking["items"]], reasons

    ranked, reasons = outcome(denomination="ETH")
    assert (ranked, [*reasons]) == (["frxeth-weth"], ["mystery"])
    assert "PATCH" in reasons["mystery"]
    assert "TVL is not known" in outcome(min_tvl=1)[1]["clean"]
    reply = empty_server.http.patch("/pools/mystery", json={"denomination": "eth"})
    assert reply.json()["denomination"] == "ETH"
    assert outcome(denomination="ETH") == (["frxeth-weth", "mystery"], {})
    refusal(empty_server.http.patch("/pools/mystery", json={"denomination": "<b>"}), 422)
