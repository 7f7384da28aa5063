"""A protocol is a recipe for a benchmark: its features, labels, split, presets and measure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from app.forecasting.arrays import Floats, Ints
from app.forecasting.data.predictions import Predictions
from app.forecasting.data.series import Series
from app.forecasting.protocols import ProtocolName
from app.forecasting.targets import Kind

Columns = dict[str, Floats]


class Offset(NamedTuple):
    """A forecast among the features, which boosting starts from and learns the errors of."""

    forecast: str
    usual_error: str
    """Like `forecast`, the name of a feature that is encoded as the labels are."""


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: ProtocolName
    default_kind: Kind = "pool"
    """What a benchmark takes first if it names no series."""
    serves: bool = False
    """Whether its models are made ready for forecasts. A paper's are fitted only on request."""

    cleans: bool = False
    """Whether a pool's losses, jumps and bad readings are taken out of what models see."""
    warm_up_days: int = 7  # Every baseline needs a week behind its origin.
    features: Callable[[Series, Ints, int], Columns]
    """(series, origins, horizon) to the same named columns for any series; NaN where unknown."""
    offset: Offset | None = None
    window: int | None
    """Steps that a sequence model sees. None if the features are one sequence already."""
    scaling: Literal["z-score", "min-max"]
    feature_limit: float = 1e4
    """Scaled features are clipped to this size."""
    encode: Callable[[Floats, Floats, Floats], Floats]
    """(log growth, price at its start, trailing scale) to the label that models learn."""
    decode: Callable[[Floats, Floats, Floats], Floats]

    test_share: float = 0.2
    test_months: int | None = None
    """If set, the last calendar months are tested instead, each as a fold."""
    refits_after_validation: bool = False
    """Otherwise a model that stops early is tested as it stopped, without the validation rows."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    grids: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    """What `tune` searches, by model and setting. Each list starts with the usual value."""

    measure: Callable[[Floats, Predictions], Floats]
    """(log growth, its rows of predictions) to the value on which errors are measured."""
    unit: str
    ranking: Literal["skill", "directional_accuracy", "rmse"]
    scores_each_fold: bool = False
    tests_stationarity: bool = False
