import pytest

from app.forecasting.models.checks import planted_series
from tests.forecasting.models.planted import rows_of


@pytest.fixture(scope="module")
def rows():
    return rows_of(planted_series(0, days=300))
