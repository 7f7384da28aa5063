"""The settings that a caller may give each model, and their limits.

They are declared here, and not on the models, so that a request is checked with no model library
imported. A test keeps them equal to the models' fields.
"""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from app.errors import Invalid
from app.forecasting.data.covariates import CovariateFit
from app.forecasting.models.base import ModelSettings
from app.forecasting.models.registry import base_model, lookup

LEAVE_OUT = "leave_out"
"""Beside a model's own settings: the families of features that it must do without."""


def _whole(least: int, most: int) -> Any:
    return Annotated[int, Field(ge=least, le=most)]


def _real(least: float, most: float) -> Any:
    return Annotated[float, Field(ge=least, le=most)]


def _table(types: Mapping[str, Any]) -> Any:
    """A mapping with any of these keys."""
    keys = TypedDict("Settings", types, total=False)  # type: ignore[misc]
    return with_config(ConfigDict(extra="forbid", strict=True))(keys)


_SHARE, _RATE, _UNITS = _real(0.01, 1), _real(1e-6, 1), _whole(1, 512)
_OPTIONAL_UNITS, _LAYERS, _ACTIVATION = _whole(0, 512), _whole(1, 8), Literal["tanh", "relu"]
_TRAINING = {"epochs": _whole(1, 500), "patience": _whole(1, 500), "learning_rate": _RATE}
_NET = _TRAINING | {
    "loss": Literal["mse", "mae"],
    "batch_size": _whole(8, 4096) | None,
    "weight_decay": _real(0, 10),
    "dropout": _real(0, 0.9),
}
_CIRCUIT = _TRAINING | {
    "batches": _whole(1, 100),
    "loss": Literal["absolute", "squared"],
    "bandwidth": _real(0.01, 10),
}
_MARGIN = {"penalty": _real(1e-4, 1e4), "epsilon": _real(0, 10)}
_BOOSTER = {
    "objective": Literal["reg:absoluteerror", "reg:squarederror", "reg:pseudohubererror"],
    "max_depth": _whole(1, 12),
    "max_bin": _whole(2, 1024),
    **dict.fromkeys(("subsample", "colsample_bytree"), _SHARE),
    **dict.fromkeys(("min_child_weight", "lambda", "alpha", "gamma"), _real(0, 1e4)),
}
_BOOSTING = {
    "trees": _whole(1, 5_000),
    "learning_rates": Annotated[list[_RATE], Field(min_length=1, max_length=5)],  # type: ignore[valid-type]
    "patience": _whole(0, 5_000),
    "parameters": _table(_BOOSTER),
    "covariate_fit": CovariateFit | None,
}
SETTINGS: dict[str, dict[str, Any]] = {
    "random_forest": {
        "trees": _whole(1, 1_000),
        "criterion": Literal["absolute_error", "squared_error"],
        "max_depth": _whole(1, 200) | None,
        "max_features": _SHARE | Literal["sqrt", "log2"],
        "min_leaf_rows": _whole(1, 10_000),
        "rows_per_tree": _whole(10, 20_000),
        "max_rows": _whole(10, 1_000_000) | None,
    },
    "xgboost": _BOOSTING,
    "pooled_xgboost": _BOOSTING | {"covariate_fit": Literal["plain", "fast"] | None},
    "arima": {
        "p": _whole(0, 7),
        "d": _whole(0, 1),
        "q": _whole(0, 7),
        "max_steps": _whole(30, 20_000),
    },
    "knn": {
        "neighbours": _whole(1, 1_000),
        "weights": Literal["uniform", "distance"],
        "power": _whole(1, 2),
        "max_rows": _whole(10, 20_000),
    },
    "svr": {
        **_MARGIN,
        "kernel": Literal["rbf", "linear", "poly", "sigmoid"],
        "degree": _whole(1, 7),
        "gamma": _real(1e-6, 100) | Literal["scale", "auto"],
        "max_rows": _whole(10, 10_000),
    },
    "lstm": {
        **_NET,
        "hidden": _UNITS,
        "layers": _LAYERS,
        "kernel": _whole(1, 32),
        **dict.fromkeys(("filters", "dense"), _OPTIONAL_UNITS),
    },
    "gru": _NET | {"hidden": _UNITS, "activation": _ACTIVATION, "dense": _OPTIONAL_UNITS},
    "lstm_gru": {
        **_NET,
        **dict.fromkeys(("first_lstm", "second_lstm", "gru"), _UNITS),
        **dict.fromkeys(("lstm_dense", "gru_dense"), _OPTIONAL_UNITS),
        "activation": _ACTIVATION,
    },
    "transformer": {
        **_NET,
        "layers": _LAYERS,
        "heads": _whole(1, 16),
        "hidden": _UNITS,
        "feed_forward": _whole(1, 2_048),
    },
    "tcn": {
        **_NET,
        "layers": _LAYERS,
        "filters": _UNITS,
        "kernel": _whole(1, 32),
        "dense": _OPTIONAL_UNITS,
    },
    "tft": {
        **_NET,
        "hidden": _UNITS,
        "layers": _LAYERS,
        "heads": _whole(1, 16),
        "embedding": _whole(1, 64),
    },
    "qnn": _CIRCUIT,
    "qnn_twin": _CIRCUIT,
    "qsvm_qnn": _CIRCUIT | _MARGIN | {"kernel_rows": _whole(10, 5_000)},
    "chronos": {"context": _whole(16, 2_048)},
}


@cache
def settings_schema(model: str) -> dict[str, Any]:
    return TypeAdapter(_table(SETTINGS[model])).json_schema() if model in SETTINGS else {}


def check_settings(model: str, given: ModelSettings) -> None:
    """A plug-in's are left to `check_plug_in_settings`, on the worker that imports it."""
    if model in SETTINGS:
        _check(model, SETTINGS[model], given)


def check_plug_in_settings(model: str, given: ModelSettings) -> None:
    if given and base_model(model) not in SETTINGS:
        hints = get_type_hints(plug_in := lookup(model).load())
        types = {each.name: hints[each.name] for each in fields(plug_in) if each.name != "seed"}
        _check(model, types | {LEAVE_OUT: list[str]}, given)


def layered(model: str, preset: ModelSettings, *changes: ModelSettings) -> dict[str, Any]:
    """The preset with each of the changes in turn. A mapping changes key by key."""
    settings = dict(preset)
    for name, value in (item for each in changes for item in each.items()):
        if isinstance(value, Mapping):
            usual = settings.get(name) or getattr(lookup(model).load()(), name, None) or {}
            value = {**usual, **value}
        settings[name] = value
    return settings


def _check(model: str, types: Mapping[str, Any], given: ModelSettings) -> None:
    try:
        TypeAdapter(_table(types)).validate_python(given)
    except ValidationError as failure:
        error = failure.errors()[0]
        name = ".".join(str(each) for each in error["loc"] if each in {*types, *_BOOSTER})
        if error["type"] != "extra_forbidden":
            raise Invalid(f"{model}'s setting {name}: {error['msg']}.") from None
        known = [each for each in types if each != "parameters"]
        known += [f"parameters.{each}" for each in _BOOSTER] if "parameters" in types else []
        unknown = str(error["loc"][-1])[:50]
        raise Invalid(f"{model} has no setting {unknown!r}. It has {', '.join(known)}.") from None
