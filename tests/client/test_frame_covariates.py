import numpy as np
import pandas as pd
import pytest

from app.client.frame_covariates import CovariateChoice
from app.sources.files import ReadOptions, read_frame

DAYS = pd.date_range("2024-01-01", periods=4)


@pytest.mark.parametrize(
    ("name", "known"), [("Adj Close", [np.nan, 1, 2, 3]), ("gas", [1, 2, 3, 4])]
)
def test_a_series_of_closes_is_known_a_day_later(name, known):
    parsed = read_frame(pd.DataFrame({"time": DAYS, "virtual_price": 1.0}), "pool", ReadOptions())
    CovariateChoice.of({"x": pd.Series([1.0, 2, 3, 4], DAYS, name=name)}).join(parsed, None)
    np.testing.assert_equal(parsed.frames[""]["covariate(x)"].to_numpy(), known)
