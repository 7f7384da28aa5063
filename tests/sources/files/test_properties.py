import csv
import io
import json
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from app.errors import Problem
from app.forecasting.data.series import POOL_PARAMETERS, QUOTES
from app.sources.files import ReadOptions, observations_csv, read_file, to_csv

amounts = st.floats(0, 1e10) | st.just(np.nan)
observations = st.lists(
    st.tuples(
        st.integers(10**15, 17 * 10**14), st.floats(1e-12, 1e11), amounts, st.floats(-1, 9), amounts
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda row: row[0],
).map(
    lambda rows: pd.DataFrame(sorted(rows), columns=["time", "value", "tvl", "apy", "3crv_balance"])
)
TOKENS = [(name, name) for name in ("dai", "0", "virtual", "lp", "usd", "usdc.e")]
TOKENS += [("virtual", "virtual_1")]
kinds = st.sampled_from(["pool", "coin"])


@given(observations, kinds)
def test_a_download_reads_back_bit_for_bit(frame, kind):
    again = read_file(observations_csv(frame, kind), kind, ReadOptions()).frames[""]
    pd.testing.assert_frame_equal(again, frame, check_exact=True)


@given(st.data(), st.sampled_from(TOKENS), st.booleans())
def test_a_download_with_quotes_reads_back_bit_for_bit(data, token, priced):
    balance, price = token
    names = ["apy", *QUOTES, *POOL_PARAMETERS, f"{balance}_balance", f"{price}_price"]
    cells = st.lists(st.floats(0, 1) | st.just(np.nan), min_size=len(names), max_size=len(names))
    frame = pd.DataFrame(data.draw(st.lists(cells, min_size=2, max_size=2)), columns=names)
    frame = frame.fillna({"reward_apr_pct": 49_743.1})[data.draw(st.permutations(names))]
    frame.insert(0, "value", [1.01 if priced else np.nan, np.nan])
    frame.insert(0, "time", [16 * 10**14, 17 * 10**14])
    text = observations_csv(frame, "pool")
    assert priced or price == "virtual" or b"virtual_price" not in text
    items = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for download in (text, json.dumps({"items": items}).encode()):
        again = read_file(download, "pool", ReadOptions()).frames[""]
        pd.testing.assert_frame_equal(again, frame, check_exact=True)


@given(observations, st.sampled_from(",;\t|"), st.sampled_from(".,"), st.randoms())
def test_separator_decimal_mark_and_row_order_change_nothing(frame, separator, mark, chance):
    shuffled = frame.iloc[chance.sample(range(len(frame)), len(frame))]
    text = shuffled.to_csv(index=False, sep=separator, decimal=mark)
    again = read_file(
        text.encode(), "pool", ReadOptions(decimal=mark, value_column="value")
    ).frames[""]
    pd.testing.assert_frame_equal(again, frame, check_exact=True)


@given(st.integers(10**17, 10**22))
def test_on_chain_integers_are_rounded_once(raw):
    for text in (f"t,vp\n1705104000,{raw}", f'{{"t": 1705104000, "vp": {raw}.0}}'):
        frame = read_file(text.encode(), "pool", ReadOptions()).frames[""]
        assert frame["value"][0] == float(Fraction(raw, 10**18))


keys = st.sampled_from(["t", "value", "data", "columns", "index", "0", "balances", "2024-01-13"])
leaves = st.none() | st.floats() | st.text(max_size=3) | st.sampled_from([1705104000, 1, True])
documents = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)
)


@given(documents.map(json.dumps) | st.text('0123456789-/.,;:"\n etv'), kinds)
def test_any_text_is_read_or_refused(text, kind):
    with suppress(Problem):
        frames = read_file(text.encode(), kind, ReadOptions()).frames
        assert all((frame["value"] > 0).all() for frame in frames.values())


def test_text_stays_text_in_a_spreadsheet():
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-2", 'a,"b"\r=c', None], "skill": -0.1 - 0.2})
    header, *rows = csv.reader(io.StringIO(to_csv(frame).decode(), newline=""))
    assert header == ["'=name", "skill"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "'-2", 'a,"b"\r=c', ""]
    assert float(rows[0][1]) == -0.1 - 0.2
