"""Every model by name. Nothing here imports a model's library until `ModelEntry.load` is called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from app.errors import Invalid
from app.forecasting.targets import VIRTUAL_PRICE, Target

if TYPE_CHECKING:
    from app.forecasting.models.base import Model

Role = Literal["classical", "quantum"]
Training = Literal["rule", "pretrained", "local", "global", "blend"]
"""A rule has nothing to learn. A local model learns from one series, and a global one from all."""
DEFAULT_MODEL = "auto"
DEFAULT_MODELS = ("xgboost", DEFAULT_MODEL)
BASELINES = ("no_change", "trailing_1d", "trailing_7d", "median_7d")
PLUG_IN_GROUP = "curvecast.models"
NOTEBOOK = "notebook"
"""The base of every model that a Python caller passes as an object."""


@dataclass(frozen=True)
class ModelEntry:
    path: str
    """`module:Class`; a leading dot means this package."""
    summary: str
    cost: int = 1
    """Rough training time, so that the longest tasks start first."""
    training: Training = "local"
    stochastic: bool = False
    role: Role = "classical"
    """Which workers run it."""
    components: Sequence[str] = ()
    """The models of a blend. Each of its benchmarks runs them too."""
    extra: str | None = None
    """The optional extra, and its module, that the model needs."""

    def load(self) -> type["Model"]:
        return resolve_name(__package__ + self.path if self.path.startswith(".") else self.path)

    def components_for(self, target: Target) -> Sequence[str]:
        return (
            [*target.prior_weights] if self.components and target.fixed_blend else self.components
        )

    @property
    def trains(self) -> bool:
        """Whether it needs an artifact to forecast."""
        return self.training in ("local", "global")

    @property
    def serves_untested(self) -> bool:
        """Whether it can forecast a series that it was not trained on."""
        return self.training != "local"

    @property
    def installed(self) -> bool:
        return self.extra is None or find_spec(self.extra) is not None


# `trailing_1d` is left out: any weight on it would carry a lone jump forward as a rate.
_AUTO = ("pooled_xgboost", "xgboost", "smoothing", "median_7d", "no_change")
# fmt: off
# ruff: noqa: E501
_BUILT_IN = {
    "auto": ModelEntry(".auto:Auto", "A blend fitted on validation rows", 0, "blend", components=_AUTO),
    "no_change": ModelEntry(".baselines:NoChange", "The price stays where it is", 0, "rule"),
    "trailing_1d": ModelEntry(".baselines:TrailingDay", "The last day repeats", 0, "rule"),
    "trailing_7d": ModelEntry(".baselines:TrailingWeek", "The last week's mean day", 0, "rule"),
    "median_7d": ModelEntry(".baselines:MedianWeek", "The last week's median day", 0, "rule"),
    "smoothing": ModelEntry(".smoothing:Smoothing", "Robust smoothing of growth", 1, "rule"),
    "random_forest": ModelEntry(".forest:RandomForest", "Random forest", 4, stochastic=True),
    "xgboost": ModelEntry(".boosting:XGBoost", "Boosted trees, one set per series", 3, stochastic=True),
    "pooled_xgboost": ModelEntry(".boosting:GlobalXGBoost", "Boosted trees trained across series", 9, "global", stochastic=True),
    "arima": ModelEntry(".arima:Arima", "Autoregressive moving average", 2),
    "knn": ModelEntry(".knn_svr:NearestNeighbours", "Nearest neighbours"),
    "svr": ModelEntry(".knn_svr:SupportVectors", "Support vector regression"),
    "lstm": ModelEntry(".nets.recurrent:LSTM", "Long short-term memory network", 6, stochastic=True),
    "gru": ModelEntry(".nets.recurrent:GRU", "Gated recurrent network", 6, stochastic=True),
    "lstm_gru": ModelEntry(".nets.recurrent:Hybrid", "LSTM and GRU side by side", 8, stochastic=True),
    "transformer": ModelEntry(".nets.transformer:Transformer", "Transformer encoder", 8, stochastic=True),
    "tcn": ModelEntry(".nets.tcn:TCN", "Temporal convolutional network", 5, stochastic=True),
    "tft": ModelEntry(".nets.tft:TFT", "Temporal fusion transformer", 9, stochastic=True),
    "qnn": ModelEntry(".quantum.qnn:QNN", "Variational quantum circuit", 4, stochastic=True, role="quantum"),
    "qsvm_qnn": ModelEntry(".quantum.qsvm:QSVMQNN", "Quantum kernel with a variational head", 5, stochastic=True, role="quantum"),
    "qnn_twin": ModelEntry(".quantum.twin:ClassicalTwin", "The QNN with a small classical network for its circuit", 2, stochastic=True, role="quantum"),
    "chronos": ModelEntry(".chronos:Chronos", "Chronos-2 on trailing growth", 9, "pretrained", extra="chronos"),
}
_NOTEBOOK = ModelEntry("app.forecasting.training.notebook:Notebook", "From Python", 3, stochastic=True)
# fmt: on


@cache
def all_models() -> dict[str, ModelEntry]:
    """The built-in models, then those of other packages."""
    plug_ins = {
        point.name.lower(): ModelEntry(point.value, f"Plug-in from {point.module}", stochastic=True)
        for point in entry_points(group=PLUG_IN_GROUP)
    }
    return _BUILT_IN | {name: each for name, each in plug_ins.items() if name not in _BUILT_IN}


def base_model(name: str) -> str:
    """A variant, which has settings of its own, is named `model:label`."""
    return name.partition(":")[0]


def find(name: str) -> ModelEntry | None:
    if (base := base_model(name)) == name:
        return all_models().get(name)
    entry = _NOTEBOOK if base == NOTEBOOK else all_models().get(base)
    if not entry or entry.training in ("rule", "blend"):  # These have no settings.
        return None
    # An artifact keeps a variant's settings, so even a pretrained one needs to be fitted.
    return replace(entry, training="local") if entry.training == "pretrained" else entry


def lookup(name: str) -> ModelEntry:
    if entry := find(name):
        return entry
    raise Invalid(f"There is no model {name!r}. Choose from {', '.join(all_models())}.")


def checked_names(names: Iterable[str]) -> list[str]:
    """The names in lower case and without repeats, if each can be run."""
    wanted = list(dict.fromkeys(name.strip().lower() for name in names))
    for name in wanted:
        if not (entry := lookup(name)).installed:
            raise Invalid(f"{name} needs an extra: pip install '.[{entry.extra}]' in the checkout.")
    return wanted


def with_implied(names: Sequence[str], target: Target = VIRTUAL_PRICE) -> list[str]:
    """The baselines are in every benchmark, and a blend brings its components."""
    components = (each for name in names for each in lookup(name).components_for(target))
    return list(dict.fromkeys([*BASELINES, *components, *names]))
