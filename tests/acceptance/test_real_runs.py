"""The runs on UST and stETH, and a calm half-year, from upload to ranking."""

import pandas as pd
import pytest

from benchmarks.risk import CALM, RUN, as_upload


def warnings(server, name):
    return [each for each in server.get(f"/pools/{name}/events")["items"] if each["kind"] in RUN]


@pytest.mark.parametrize(("name", "by"), [("ust-3crv", "2022-05-08"), ("steth-eth", "2022-05-14")])
def test_a_run_is_flagged_in_time_and_for_as_long_as_it_lasts(server, data, name, by):
    server.upload(name, as_upload(data / f"balances/runs/{name}.csv"))
    starts = [each["start"] for each in warnings(server, name) if each["end"] is None]
    assert "2022-05-07" < min(starts) <= f"{by}T00:00:00Z"
    for target in ("virtual_price", "total_yield"):
        assert "imbalance" in server.get(f"/pools/{name}/forecast", target=target)["flags"]
    assert name in [each["name"] for each in server.get("/forecasts")["unranked"]]


def test_calm_pools_are_seldom_flagged(server, data):
    count, span = 0, pd.Timedelta(0)
    for file in data.glob(CALM):
        server.upload(file.stem, as_upload(file))
        stored = server.get(f"/pools/{file.stem}")
        count += len(warnings(server, file.stem))
        span += pd.Timestamp(stored["last"]) - pd.Timestamp(stored["first"])
    assert 0 < count / (span.days / 365) <= 2.5


@pytest.mark.parametrize("own", ["virtual_price", "base_apy_pct"])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("balance_0,price_0,balance_1,price_1", ["0", "1"]),
        ("dai_balance,dai_price,cusdc_balance,cusdc_price", ["dai", "cusdc"]),
    ],
)
def test_the_chart_has_each_coins_share_and_price(server, own, header, names):
    lines = [f"2025-01-0{day},1.01,300,1,5000,0.02" for day in range(1, 6)]
    name = f"{own}-{names[0]}".replace("_", "-")
    server.upload(name, "\n".join([f"timestamp,{own},{header}", *lines]))
    coins = server.get(f"/pools/{name}/history", days=2)["coins"]
    assert [(each["name"], each["share"]["values"], each["price"]["values"]) for each in coins] == [
        (names[0], [75] * 3, [1] * 3),
        (names[1], [25] * 3, [0.02] * 3),
    ]
