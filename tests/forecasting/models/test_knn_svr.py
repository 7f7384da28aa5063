import numpy as np
import pytest

from app.forecasting.data.rows import Rows
from app.forecasting.models.knn_svr import NearestNeighbours, SupportVectors


@pytest.mark.parametrize("kind", [NearestNeighbours, SupportVectors])
def test_only_the_newest_rows_are_kept(rows, kind):
    ((design, at),) = rows.parts
    capped, newest = kind(max_rows=50), kind()
    capped.fit(rows)
    newest.fit(Rows([(design, at[-50:])], rows.scaler))
    np.testing.assert_array_equal(capped.predict(rows), newest.predict(rows))
