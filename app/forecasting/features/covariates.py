"""Features from the further columns that a spec names."""

from collections.abc import Sequence

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.series import Series
from app.times import DAY


def covariate_features(series: Series, origins: Ints, names: Sequence[str]) -> dict[str, Floats]:
    """Each column's newest known value at the origin, and its change over the last day."""
    columns: dict[str, Floats] = {}
    for name in names:
        newest, before = (series.last_known(series.extra(name), origins - ago) for ago in (0, DAY))
        columns |= {f"covariate_{name}": newest, f"covariate_{name}_change_1d": newest - before}
    return columns
