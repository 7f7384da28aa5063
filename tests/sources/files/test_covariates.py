import re

import numpy as np
import pytest

from app.errors import Invalid
from app.sources.files import ReadOptions, read_file, read_frame
from tests.support.drivers import as_csv, planted

POOL = planted(days=12).drop(columns="eth")
FLOW = np.linspace(-2.5, 3, len(POOL))
NAMES = ["Gas (gwei)", "температура", "a,b", "price", "value", "time", "dai_balance", "Base APY"]


def read(data, kind="pool", **options):
    return read_file(data, kind, ReadOptions(**options))


@pytest.mark.parametrize("name", [*NAMES, "volume", "pool", "simulated", "=1+1"])
def test_any_numeric_column_is_kept_under_its_name(name):
    parsed = read(as_csv(POOL.assign(**{name: FLOW})), covariates=[name])
    assert [*parsed.frames[""]] == ["time", "value", f"covariate({name})"]
    assert parsed.frames[""].iloc[:, 2].tolist() == FLOW.tolist()
    assert (parsed.how.covariates, parsed.how.ignored_columns) == ([name], [])


def test_a_typeset_minus_is_read():
    parsed = read(as_csv(POOL.assign(flow="\u22122.5")), covariates=["flow"])
    assert set(parsed.frames[""]["covariate(flow)"]) == {-2.5}


def test_parquet_keeps_covariates_and_lists_every_other_column():
    data = POOL.assign(a=FLOW, b=1, note="x", nested=[[1]] * len(POOL)).to_parquet()
    how = read(data, covariates=["A, b"]).how
    assert (how.covariates, how.ignored_columns) == (["a", "b"], ["note", "nested"])


def test_a_covariate_is_neither_the_price_nor_a_series():
    table = POOL.rename(columns={"virtual_price": "steth"}).assign(peg=1.001)
    parsed = read(as_csv(table), covariates=["peg"])
    assert (parsed.how.value_column, [*parsed.frames]) == ("steth", [""])


def test_an_optional_covariate_may_be_missing_and_leaves_our_columns_their_role():
    options = ReadOptions(optional_covariates=["eth", "tvl", "volume"])
    frame = read_frame(POOL.assign(tvl=5.0, volume=FLOW), "pool", options).frames[""]
    assert [*frame][2:] == ["tvl", "covariate(volume)"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"covariates": ["gas"]}, "has no column 'gas'. Choose one of 'date'"),
        ({"covariates": ["note"]}, "At line 2, 'x' in column 'note' is not a finite number"),
        ({"covariates": ["c0"], "value_column": "c0"}, "two roles"),
        ({"covariates": [f"c{n}" for n in range(21)]}, "at most 20 covariates"),
    ],
)
def test_a_bad_covariate_is_refused_with_its_cause(options, cause):
    table = POOL.assign(note="x", **{f"c{n}": 1 for n in range(21)})
    with pytest.raises(Invalid, match=re.escape(cause)):
        read(as_csv(table), **options)


def test_only_a_file_that_plainly_holds_candles_is_marked():
    closes = POOL.rename(columns={"virtual_price": "close"})
    assert not read(as_csv(closes), "coin").how.candles
    assert read(as_csv(closes), "coin", candles=True).how.candles
    assert read(as_csv(closes.assign(open=1.0)), "coin").how.candles
