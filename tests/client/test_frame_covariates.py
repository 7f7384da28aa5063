import numpy as np
import pandas as pd
import pytest

import curvecast
from app.client.frame_covariates import CovariateChoice
from app.sources.files import ReadOptions, read_frame
from tests.support.drivers import planted

TABLE = planted(days=12).assign(note="x")


def test_an_outside_series_is_joined_at_its_stamps_and_outside_candles_a_step_later():
    eth = TABLE.set_index("date")["eth"]
    outside = {"short": -eth, "candles": pd.DataFrame({"open": 1.0, "close": eth})}
    parsed = read_frame(TABLE, "pool", ReadOptions())
    CovariateChoice.of(outside).join(parsed, None)
    np.testing.assert_array_equal(parsed.frames[""]["covariate(short)"], -eth)
    np.testing.assert_array_equal(parsed.frames[""]["covariate(candles)"], eth.shift())
    assert CovariateChoice.of(["gas", eth]).request == ["gas", "column:eth"]


def test_a_ranking_takes_no_covariates_and_names_the_columns_that_it_left():
    with pytest.raises(curvecast.Problem, match="no option 'covariates'"):
        curvecast.rank(TABLE, covariates=["eth"])
    with pytest.warns(UserWarning, match=r"not used: eth, note\.$") as caught:
        curvecast.rank(TABLE)
    assert caught[0].filename == __file__
