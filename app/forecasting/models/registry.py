"""Every model by name. Nothing here imports a model's library until `Spec.load` is called."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from app.errors import Invalid
from app.forecasting.data.series import Kind
from app.times import DAY

if TYPE_CHECKING:
    from app.forecasting.models.base import Model

AUTO = "auto"
BASELINES = ("no_change", "trailing_1d", "trailing_7d", "median_7d")
DEFAULT_MODELS = ("xgboost", AUTO)
PLUG_IN_GROUP = "curvecast.models"


@dataclass(frozen=True)
class Spec:
    path: str
    """`module:Class`; a leading dot means this package."""
    summary: str
    cost: int = 1
    """Rough training time, so that the longest tasks start first."""
    trains: bool = True
    stochastic: bool = False
    pooled: bool = False
    quantum: bool = False
    extra: str | None = None
    """The optional extra, and its module, that the model needs."""

    def load(self) -> type["Model"]:
        return resolve_name(__package__ + self.path if self.path.startswith(".") else self.path)

    @property
    def is_rule(self) -> bool:
        """Whether it needs neither training nor a model library, so that any process can run it."""
        return not (self.trains or self.extra)

    @property
    def installed(self) -> bool:
        return self.extra is None or find_spec(self.extra) is not None


# fmt: off
_BUILT_IN = {
    "no_change": Spec(".baselines:NoChange", "The price stays where it is", 0, trains=False),
    "trailing_1d": Spec(".baselines:TrailingDay", "The last day repeats", 0, trains=False),
    "trailing_7d": Spec(".baselines:TrailingWeek", "The last week's mean day", 0, trains=False),
    "median_7d": Spec(".baselines:MedianWeek", "The last week's median day", 0, trains=False),
    "smoothing": Spec(".smoothing:Smoothing", "Robust smoothing of growth", trains=False),
    "random_forest": Spec(".forest:RandomForest", "Random forest", 4, stochastic=True),
    "xgboost": Spec(".boosting:XGBoost", "Boosted trees, one set per series", 3, stochastic=True),
    "pooled_xgboost": Spec(".boosting:PooledXGBoost", "Boosted trees trained across series", 9, stochastic=True, pooled=True),  # noqa: E501
    "arima": Spec(".arima:Arima", "Autoregressive moving average", 2),
    "knn": Spec(".knn_svr:NearestNeighbours", "Nearest neighbours"),
    "svr": Spec(".knn_svr:SupportVectors", "Support vector regression"),
    "lstm": Spec(".nets.recurrent:LSTM", "Long short-term memory network", 6, stochastic=True),
    "gru": Spec(".nets.recurrent:GRU", "Gated recurrent network", 6, stochastic=True),
    "lstm_gru": Spec(".nets.recurrent:Hybrid", "LSTM and GRU side by side", 8, stochastic=True),
    "transformer": Spec(".nets.transformer:Transformer", "Transformer encoder", 8, stochastic=True),
    "tcn": Spec(".nets.tcn:TCN", "Temporal convolutional network", 5, stochastic=True),
    "tft": Spec(".nets.tft:TFT", "Temporal fusion transformer", 9, stochastic=True),
    "qnn": Spec(".quantum.qnn:QNN", "Variational quantum circuit", 4, stochastic=True, quantum=True),  # noqa: E501
    "qsvm_qnn": Spec(".quantum.qsvm:QSVMQNN", "Quantum kernel with a variational head", 5, stochastic=True, quantum=True),  # noqa: E501
    "chronos": Spec(".chronos:Chronos", "Chronos-2 on trailing growth", 9, trains=False, extra="chronos"),  # noqa: E501
}
# fmt: on


@cache
def specs() -> dict[str, Spec]:
    """The built-in models, then those of other packages. `auto` blends them and has no spec."""
    plug_ins = {
        point.name.lower(): Spec(point.value, f"Plug-in from {point.module}", stochastic=True)
        for point in entry_points(group=PLUG_IN_GROUP)
    }
    taken = {*_BUILT_IN, AUTO}
    return _BUILT_IN | {name: spec for name, spec in plug_ins.items() if name not in taken}


def reference_for(kind: Kind, horizon: int) -> str:
    """The baseline that skill is measured against. Nobody would carry one day over a week."""
    if kind == "coin":
        return "no_change"
    return "trailing_1d" if horizon < 7 * DAY else "trailing_7d"


def checked_names(names: Iterable[str]) -> list[str]:
    """The names in lower case and without repeats, or an error that lists the valid ones."""
    wanted = list(dict.fromkeys(name.strip().lower() for name in names))
    valid = [*specs(), AUTO]
    for name in wanted:
        if name not in valid:
            raise Invalid(f"There is no model {name!r}. Choose from {', '.join(valid)}.")
        if name != AUTO and not (spec := specs()[name]).installed:
            raise Invalid(f"{name} needs an extra: pip install '.[{spec.extra}]' in the checkout.")
    return wanted
