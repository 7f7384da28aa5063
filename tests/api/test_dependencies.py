"""A query is checked before anything is looked up or stored."""

import pytest

from tests.support.checks import refusal
from tests.support.server import pool


@pytest.mark.parametrize(
    "path",
    ["/pools/usdc/forecast?days=30", "/forecasts?x=1", "/pools?_=1", "/forecasts?model=a&model=b"],
)
def test_an_unknown_or_repeated_parameter_is_refused(server, path):
    assert "query" in refusal(server.http.get(path), 422)


def test_a_misspelt_parameter_is_refused(server):
    assert "`simulated`" in refusal(server.send("typo", pool(days=20), simulate=True), 422)
    refusal(server.send("typo", pool(days=20), fake=True), 422)
    assert "`horizon_hours`" in refusal(server.http.get("/pools/typo/forecast?horizon=48"), 422)
    assert "`series`" in refusal(server.http.get("/leaderboard?pool=typo"), 422)
