import re

import numpy as np
import pytest

from tests.support.yields import yield_file

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def pools(server):
    share = np.append(np.full(117, 0.5), [0.75, 0.85, 0.9])
    files = {
        "calm": yield_file(),
        HOSTILE: yield_file(reward_apr_pct=np.append(np.full(113, 5.0), np.full(7, 8.0))),
        "run": yield_file(balance_0=1e6 * share, balance_1=1e6 * (1 - share)),
    }
    for name, file in files.items():
        server.upload(name, file, denomination="USD")
    server.upload("ether", yield_file(), denomination="ETH")
    return server


def test_it_has_the_ranking_what_changed_the_flags_and_the_plan(pools):
    report = pools.get("/report", hold="run:1000")
    assert [each["name"] for each in report["ranking"]["items"]] == [HOSTILE, "calm"]
    (change,) = report["changes"]
    assert change["name"] == HOSTILE
    apys = 100 * (1.02 * np.exp([0.05, 0.08]) - 1)
    assert [change["previous_apy_pct"], change["apy_pct"]] == pytest.approx(apys)
    assert ("run", "imbalance") in [(each["name"], each["kind"]) for each in report["flags"]]
    assert report["plan"] == pools.get("/plan", hold="run:1000")


def test_with_no_money_it_covers_every_denomination(pools):
    report = pools.get("/report")
    assert report["plan"] is None and len(report["ranking"]["items"]) == 3


@pytest.mark.parametrize("query", [{}, {"amount_usd": 5000}, {"min_tvl": 1e9}])
def test_the_page_loads_nothing_and_names_stay_text(pools, query):
    page = pools.http.get("/report", params=query | {"format": "html"}).text
    assert not re.search(r"<(img|script|link)|url\(|https?:", page)
    assert ("&lt;img src=x" in page) == ("min_tvl" not in query)
    assert "cannot see a contract exploit coming" in page
