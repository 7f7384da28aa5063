"""A model that a Python caller passed as an object, such as one defined in a notebook.

It travels to the workers as a pickle among its settings. No request can name it: only a caller in
the service's own process can add one.
"""

from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from typing import Any, ClassVar

import cloudpickle
import numpy as np

from app.errors import Invalid
from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Rows
from app.forecasting.models.base import Files, Model, ModelSettings

STATE_FILE = "model.pickle"


def pickled(label: str, given: Any) -> str:
    """Of a `Model`, a class of one, or anything with scikit-learn's `fit` and `predict`."""
    model = given() if isinstance(given, type) else given
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise Invalid(f"{label} is not a model's name, a curvecast.Model or a regressor.")
    try:
        return b64encode(cloudpickle.dumps(model)).decode()
    except Exception as error:
        raise Invalid(f"{label} cannot be pickled for the workers: {error}") from None


@dataclass(kw_only=True)
class Notebook(Model):
    pickle: str = ""
    settled: dict[str, Any] = field(default_factory=dict)
    """What validation chose for the model inside."""

    stops_early: ClassVar[bool] = True

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        given = cloudpickle.loads(b64decode(self.pickle))
        self._model: Model = given if isinstance(given, Model) else _Regressor(regressor=given)
        vars(self._model).update(self.settled, seed=self.seed)
        self._model.fit(rows, validation if self._model.stops_early else None)

    def predict(self, rows: Rows) -> Floats:
        return self._model.predict(rows)

    def chosen(self) -> ModelSettings:
        return {"settled": dict(self._model.chosen())}

    def drivers(self, rows: Rows) -> Floats | None:
        return self._model.drivers(rows)

    def save(self) -> Files:
        return {STATE_FILE: cloudpickle.dumps(self._model)}

    def load(self, files: Files) -> None:
        self._model = cloudpickle.loads(files[STATE_FILE])


@dataclass(kw_only=True)
class _Regressor(Model):
    regressor: Any

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        if hasattr(self.regressor, "get_params"):
            from sklearn.base import clone

            self.regressor = clone(self.regressor)  # It may have been fitted on the test rows.
            given = self.regressor.get_params()
            unseeded = [k for k, v in given.items() if k.endswith("random_state") and v is None]
            self.regressor.set_params(**dict.fromkeys(unseeded, self.seed))
        self.regressor.fit(rows.features, rows.target)

    def predict(self, rows: Rows) -> Floats:
        return np.ravel(self.regressor.predict(rows.features))
