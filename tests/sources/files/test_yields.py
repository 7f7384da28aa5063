"""Yield histories: their names, units, blanks and impossible rates."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from app.errors import Invalid
from app.sources.files import ReadOptions, read_file, read_frame

NAN = np.nan


def table(header, *rows):
    lines = (f"2024-01-{13 + day},{row}" for day, row in enumerate(rows))
    return "\n".join([f"date,{header}", *lines, ""])


def read(text, **options):
    data = text if isinstance(text, bytes) else text.encode()
    return read_file(data, "pool", ReadOptions(**options))


def assert_holds(reading, label="", **columns):
    """Exactly these columns, beside a price that is blank unless it is given."""
    frame = reading.frames[label].drop(columns="time")
    expected = pd.DataFrame({"value": NAN} | columns, dtype=float)
    pd.testing.assert_frame_equal(frame, expected, check_like=True, check_exact=True)


def test_real_histories_match_their_files(data):
    paths = list(data.glob("yields/*.csv"))
    assert len(paths) == 31
    for path in paths:
        given = pd.read_csv(path).drop(columns="timestamp")
        given.columns = given.columns.str.replace(r"(balance|price)_(\d)", r"\2_\1", regex=True)
        reading = read(path.read_bytes())
        assert_holds(reading, **given.rename(columns={"tvl_usd": "tvl"}))
        assert (reading.how.value_column, reading.how.rates) == (None, "percent")
        assert not (reading.how.notes or reading.how.ignored_columns)


@pytest.mark.parametrize("as_csv", [False, True])
def test_defillamas_blanks_follow_from_its_total(as_csv):
    rates = [(3.3, 1.1, 2.2), (1.5, 1.5, None), (4, None, 4), (7, None, None), (3.3, 1.1, None)]
    rows = [
        {"timestamp": f"2024-01-1{day}T23:01:00.000Z", "tvlUsd": 5e6, "apy": total}
        | {"apyBase": base, "apyReward": reward, "il7d": None, "apyBase7d": 9, "pricePerShare": 1.1}
        for day, (total, base, reward) in enumerate(rates)
    ]
    reply = json.dumps({"status": "success", "data": rows})
    reading = read(pd.DataFrame(rows).rename(columns=str.upper).to_csv() if as_csv else reply)
    assert_holds(reading, tvl=5e6, base_apy_pct=[1.1, 1.5, 0, 1.1], reward_apr_pct=[2.2, 0, 4, 2.2])
    assert reading.skipped == {"": 1}


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        *((n, "base_apy_pct") for n in ("Base APY", "base vAPY", "apy_base", "APY (base)", "vAPY")),
        *((n, "reward_apr_pct") for n in ("rewards APR", "tAPR", "apy_reward", "Incentives APR")),
        ("Rewards tAPR (CRV + incentives)", "reward_apr_pct"),
        ("Staking APY", "staking_apy_pct"),
        ("Next CRV APR", "next_crv_apr_pct"),
    ],
)
def test_usual_spellings_in_every_way_of_giving_the_unit(name, stored):
    for reading in (
        read(table(name, "4.2%", "0")),
        read(table(f"{name} (%)", "4.2", "0")),
        read(table(f"{name} (%)", "4.2 %", "0"), rates="fraction"),
        read(table(name, "4.2", "0"), rates="percent"),
        read(table(name, "0.042", "0"), rates="fraction"),
        read(f"My pool;\nDatum;{name} in %\n13.01.2024;4,2\n14.01.2024;0\n"),
    ):
        assert_holds(reading, **{stored: [4.2, 0]})


@pytest.mark.parametrize(
    "text",
    [
        table("base_apy", 0.03, 0.04, 0.05),
        table("base_apy", 28.49),
        table("base_apy", "3%", 0.04),
        table("base_apy,reward_apr", "0.03,12", "0.04,12", "0.05,12"),
        table("base_apy_pct,reward_apr", "3,0.05", "3,0.05", "3,0.05"),
    ],
)
def test_an_unclear_unit_is_asked_for(text):
    with pytest.raises(Invalid, match=r"line \d.*percent or a fraction.*rates='percent'"):
        read(text)


def test_a_plain_unit_is_not_asked_for():
    assert_holds(read(table("base_apy", 0, 0)), base_apy_pct=[0, 0])
    reading = read(table("base_apy,reward_apr", "3,0.5", "0.9,0.5", "2849,49743"))
    assert_holds(reading, base_apy_pct=[3, 0.9, 2849], reward_apr_pct=[0.5, 0.5, 49743])


def test_a_workbooks_percent_format_outweighs_its_header():
    def workbook(number_format):
        with pd.ExcelWriter(data := io.BytesIO(), engine="openpyxl") as writer:
            pd.DataFrame({"date": ["2024-01-13"], "Base APY (%)": 0.042}).to_excel(writer)
            writer.sheets["Sheet1"]["C2"].number_format = number_format
        return data.getvalue()

    assert_holds(read(workbook("0.000")), base_apy_pct=[0.042])
    with pytest.raises(Invalid, match="a workbook holds"):
        read(workbook("0.00%"))
    assert_holds(read(workbook("0.0%"), rates="fraction"), base_apy_pct=[4.2])


def test_a_rate_is_compounded_as_its_part_is_stored():
    reading = read(table("Base APR,Reward APY", "10%,10.515578%"))
    assert reading.frames[""].iloc[0, 2:].tolist() == pytest.approx([10.515578, 10])
    assert [note.split()[-4] for note in reading.how.notes] == ["APY,", "APR,"]


def test_rewards_are_the_crv_and_the_extras_where_no_column_holds_them_all():
    reading = read(table("CRV APR %,Max CRV APR %", "2,5"))
    assert_holds(reading, crv_apr_pct=[2], reward_apr_pct=[2])
    assert "'Max CRV APR %'" in reading.how.notes[-1]
    reading = read(table("CRV APR %,Extra rewards APR %", "2,1", "2,"))
    assert_holds(reading, crv_apr_pct=[2, 2], reward_apr_pct=[3, 2])


def test_a_total_is_never_base_and_never_makes_up_rewards():
    assert_holds(read(table("total_apy %,reward_apr %", "5,3")), base_apy_pct=[2], reward_apr_pct=3)
    assert_holds(read(table("apy,apyBase", "5,2")), base_apy_pct=[2])
    assert_holds(read(table("base_apy %,reward_apr %", "2,")), base_apy_pct=[2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("apy,tvl", "3,5000"), "yield history.*'base_apy_pct'"),
        (table("apy,apyBase,apyReward", "3,,"), "no rates.*'base_apy_pct'"),
        (table("APY %,Rewards APR %", "5,3"), "'base_apy' or 'total_apy'"),
        (table("Base APY %,Fee APY %", "5,3"), "could each be the same rate"),
        (table("CRV APR %,Rewards APR %", "5,3"), "line 2.*'extra_reward_apr'"),
        (table("base_apy_pct", -99, -100), "line 3.*-100% or less"),
        (table("reward_apr_pct", 1, -0.1), "line 3.*negative"),
        (table("base_apy_pct", 1, "inf"), "line 3.*not a finite number"),
        (table("base_apy_pct", 1, "soon"), "line 3.*not a finite number"),
        (table("reward_apr_pct", 1e6, 1e7), "line 3.*limit of 1,000,000%"),
        (table("base_apr_pct", 1, 900_000), "line 3.*limit of 1,000,000% as an APY"),
        (table("base_apy_pct,pool", "1,a", ",b"), "no rate or price.*line 3"),
        (table("vp,base_apy_pct", "1.01,1") + ",,2\n", "line 3.*is not a time"),
        (table("vp,base_apy", "1.01,0.03", ",0.03"), "line 3.*only yields, give the unit"),
        (table("vp,base_apy_pct", "1.01,1", "0,1"), "line 3.*is not a price"),
        ("date,vAPY %\n" + "".join(f"2024-01-13,{x}\n" for x in (1, "", 2)), "line 2 and .*line 4"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        read(text)


def test_rows_with_no_quote_are_skipped_and_repeats_are_joined():
    text = table("base_apy_pct,reward_apr_pct,tvl", "-1,,5", ",n/a,6") + "2024-01-13,-1,2,5\n"
    reading = read(text)
    assert_holds(reading, base_apy_pct=[-1], reward_apr_pct=[2], tvl=[5])
    assert reading.skipped == {"": 1}


def test_each_pool_of_a_long_frame_has_only_what_it_was_given():
    frame = pd.DataFrame({"pool": list("aab"), "date": pd.date_range("2024-01-13", periods=3)})
    frame = frame.assign(virtual_price=[1.01, NAN, NAN], base_apy_pct=[NAN, 2, 3])
    reading = read_frame(frame.assign(reward_apr_pct=[4, 5, NAN]), "pool", ReadOptions())
    assert_holds(reading, "a", value=[1.01, NAN], base_apy_pct=[NAN, 2], reward_apr_pct=[4, 5])
    assert_holds(reading, "b", base_apy_pct=[3])


def test_a_doubtful_column_beside_a_price_is_left_out_with_a_note():
    text = table("vp,base_apy,CRV APR,Staking APY,fee", "1.01,0.03,2% to 5%,3%,0.04")
    reading = read(text)
    assert_holds(reading, value=[1.01], apy=[0.03], staking_apy_pct=[3])
    assert (reading.how.ignored_columns, len(reading.how.notes)) == (["CRV APR", "fee"], 3)
    reading = read(table("vp,base_apy", "1.01,0.03"), rates="fraction")
    assert_holds(reading, value=[1.01], apy=[0.03], base_apy_pct=[3])
    assert reading.how.rates == "fraction"


@pytest.mark.parametrize("others", ["crv_price,x", "price_0,price_1", "boost,peg"])
def test_other_numbers_in_a_yield_history_are_no_prices(others):
    reading = read(table(f"base_apy_pct,reward_apr_pct,{others}", "1,2,1.01,1.02", "1,2,1.01,1.02"))
    assert_holds(reading, base_apy_pct=[1, 1], reward_apr_pct=[2, 2])


def test_a_price_beside_its_balance_is_that_tokens():
    columns = "DAI Balance,DAI Price (USD)"
    with pytest.raises(Invalid, match="No column of prices"):
        read(table(columns, "5,1.01"))
    reading = read(table(f"{columns},lp_balance,lp_price", "5,1.01,7,1.02"))
    assert_holds(reading, value=[1.02], dai_balance=[5], dai_price=[1.01], lp_balance=[7])
