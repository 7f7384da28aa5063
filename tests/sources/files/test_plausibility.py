"""Rates, coins and truncated prices are refused, and valid files that resemble them are read."""

import json

import numpy as np
import pandas as pd
import pytest

from app.errors import Invalid
from app.sources.files import ReadOptions, read_file, read_frame

DAYS = pd.date_range("2022-01-01", periods=400)
POOL = np.exp(np.random.default_rng(0).lognormal(-10, 0.5, len(DAYS)).cumsum() + 0.02)


def read(text, kind="pool", **options):
    data = text if isinstance(text, bytes) else text.encode()
    return read_file(data, kind, ReadOptions(**options))


def table(cells, name="virtual_price"):
    """With no final line break."""
    return f"date,{name}\n" + "\n".join(f"{d:%F},{c}" for d, c in zip(DAYS, cells, strict=False))


def kind_offered(text, sent_as):
    with pytest.raises(Invalid) as refused:
        read(text, sent_as)
    assert refused.value.remedy["action"] == "set_kind"
    return refused.value.remedy["kind"]


def as_pool(values):
    frame = pd.DataFrame({"unique_id": "a", "ds": DAYS[: len(values)], "y": values})
    return read_frame(frame, "pool", ReadOptions())


@pytest.mark.parametrize("kind", ["pool", "coin"])
@pytest.mark.parametrize(
    "name", ["Supply APR", "supplyapr", "apy", "7d Yield", "Value (%)", "borrowRate", "percent"]
)
def test_a_rate_is_no_price_unless_the_caller_says_so(name, kind):
    text = table([1.01, 1.02], name)
    with pytest.raises(Invalid, match=r"yield history.*value_column"):
        read(text, kind)
    assert read(text, kind, value_column=name).frames[""]["value"].tolist() == [1.01, 1.02]


@pytest.mark.parametrize("name", ["exchange_rate", "yield_token_price", "apricot", "flow"])
def test_a_name_that_only_resembles_a_rate_is_read(name):
    assert read(table([1.01, 1.02], name)).how.value_column == name


@pytest.mark.parametrize("share", [{}, {"pricePerShare": None}, {"pricePerShare": 1.02}])
def test_a_yield_sites_chart_is_no_coin(share):
    row = {"timestamp": "2024-01-13T23:01:00.000Z", "tvlUsd": 5e6, "apy": 1.3, "apyBase": 1.1}
    with pytest.raises(Invalid, match="yield history"):
        read(json.dumps({"status": "success", "data": [row | {"il7d": None} | share]}), "coin")


def test_real_yield_histories_are_never_prices(data):
    paths = list(data.glob("yields/*.csv"))
    assert paths
    for path in paths:
        with pytest.raises(Invalid, match="yield history"):
            read(path.read_bytes(), "coin")


def test_real_coins_are_no_pools_with_or_without_their_candles(data):
    paths = [*data.glob("coins/*.csv"), *data.glob("exports/*[bB][tT][cC]*")]
    assert len(paths) == 12
    for path in paths:
        (frame,) = read(path.read_bytes(), "coin").frames.values()
        whole, bare = path.read_bytes(), frame[["time", "value"]]
        cut = b"".join(whole.splitlines(keepends=True)[:4])
        texts = [whole, cut, bare.to_csv(index=False)]
        if bare["value"].iloc[-1] > 5:  # A few prices near 1 could be a pool's.
            texts.append(bare.tail(2).to_csv(index=False))
        for text in texts:
            assert kind_offered(text, sent_as="pool") == "coin"


def test_real_pools_are_no_coins(data):
    exports = ("3pool-raw-units.csv", "curve-stats-usdt.json", "steth-analyst.parquet")
    paths = [*(data / "exports" / each for each in exports), next(data.glob("yields/*.csv"))]
    for path in paths:
        assert kind_offered(path.read_bytes(), sent_as="coin") == "pool"


def test_real_and_noisy_pools_are_pools_under_any_name(data):
    for path in [*data.glob("pools/*.csv"), *data.glob("paper-pools/*.csv")]:
        assert as_pool(pd.read_csv(path)["virtual_price"][: len(DAYS)]).frames


@pytest.mark.parametrize("noise", [0, 0.001, 0.02])
@pytest.mark.parametrize("factor", [1, 0.7, 50])
def test_a_pool_with_noise_a_loss_or_a_jump_is_a_pool(noise, factor):
    for chance in map(np.random.default_rng, range(10)):
        values = POOL * chance.normal(1, noise, len(POOL))
        values[chance.integers(1, len(POOL)) :] *= factor
        assert as_pool(values).frames["a"]["value"].tolist() == values.tolist()


@pytest.mark.parametrize("level", [0.001, 1, 40_000])
def test_a_random_walk_is_a_coin_unless_the_caller_says_otherwise(level):
    for chance in map(np.random.default_rng, range(10)):
        text = table(level * np.exp(chance.normal(0, 0.02, len(DAYS)).cumsum()), "close") + "\n"
        with pytest.raises(Invalid, match="looks like a coin"):
            read(text)
    assert read(text, value_column="close").frames


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        *((list(map(str, POOL)), kept) for kept in (1, 2, 3, 5, 9)),
        ([f"{each:.6f}" for each in POOL], 4),
        ([f"{each * 1e18:.0f}" for each in POOL], 15),
        ([f"{each * 6e4:.2f}" for each in POOL], 3),
    ],
)
def test_a_last_price_cut_short_is_refused_by_its_line(cells, kept):
    text = table([*cells[:-1], cells[-1][:kept]])
    with pytest.raises(Invalid, match=r"line 401, .* cut short"):
        read(text)
    assert read(text + "\n").frames and read(text, value_column="2").frames


@pytest.mark.parametrize("digits", [2, 4, 6, 9, 17])
@pytest.mark.parametrize("order", [1, -1])
def test_a_complete_file_needs_no_final_line_break(digits, order):
    for rows in range(1, len(POOL), 13):
        header, *lines = table((POOL[:rows] / POOL[0]).round(digits)).split("\n")
        assert len(read("\n".join([header, *lines[::order]])).frames[""]) == rows


@pytest.mark.parametrize("values", [[1.0211, 1.0212, 1.0213, 0.71], [1.05, 1.04, 1.04, 1.0]])
def test_a_round_loss_is_not_taken_for_truncation(values):
    assert read(table(values)).frames[""]["value"].tolist() == values


def test_a_rate_under_a_pools_name_is_no_price():
    with pytest.raises(Invalid, match="a rate"):
        read(table([3.1, 3.15, 3.08, 3.2, 3.02, 3.11], "steth") + "\n")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [([2301.55, 2350.25, 2410.75, 2400], "coin"), ([1.012345, 1.012456, 1.012567, 1.02], "pool")],
)
def test_a_typed_file_may_end_on_a_round_price(cells, kind):
    assert read(table(cells, "price"), kind).frames[""]["value"].tolist() == cells


def test_a_price_beside_rates_and_a_gentle_random_walk_are_read():
    text = "date,lp_price,apy,apr\n2024-01-01,1.01,0.03,0.03\n"
    assert read(text).how.value_column == "lp_price"
    assert as_pool(1 + np.random.default_rng(0).normal(1e-4, 3e-4, 200).cumsum()).frames
