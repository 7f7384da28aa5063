"""A trained model with its scaler, and the files that hold the two."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.data.rows import Part, Rows, Scaler
from app.forecasting.models.base import Files, Model, ModelSettings
from app.forecasting.models.registry import lookup
from app.forecasting.training.settings import LEAVE_OUT

STATE_FILE = "fitted.json"


@dataclass(frozen=True, eq=False)
class Fitted:
    name: str
    model: Model | None
    """None if every training target was the same: any regression then predicts that value."""
    scaler: Scaler

    @classmethod
    def train(
        cls,
        name: str,
        settings: ModelSettings,
        train: Sequence[Part],
        validation: Sequence[Part] = (),
    ) -> Self:
        entry = lookup(name)
        model = entry.load()(**{key: each for key, each in settings.items() if key != LEAVE_OUT})
        if not entry.trains:
            return cls(name, model, Scaler.unfitted())
        if not train:  # A global model, if every series is flat.
            return cls(name, None, Scaler.unfitted())
        scaler = Scaler.fit(train, settings.get(LEAVE_OUT, ()))
        rows = Rows(train, scaler)
        if np.ptp(rows.target) == 0 or not scaler.names:
            centre = scaler.target_centre + scaler.target_spread * float(rows.target.mean())
            return cls(name, None, replace(scaler, target_centre=centre))
        model.fit(rows, Rows(validation, scaler) if validation and model.stops_early else None)
        return cls(name, model, scaler)

    def growth(self, part: Part) -> Floats:
        """The log growth forecast for each row."""
        if not len(part[1]):
            return np.empty(0)
        rows = Rows([part], self.scaler, labelled=False)
        predictions = self.model.predict(rows) if self.model else np.zeros(len(rows))
        if not np.isfinite(predictions).all():
            raise FloatingPointError(f"{self.name} predicted NaN or infinity")
        (design, at), growth = part, rows.to_growth(predictions)
        if (may_lose := design.yield_columns.get("may_lose")) is None:
            return growth
        return np.where(may_lose[at], growth, np.maximum(growth, 0))

    def drivers(self, part: Part) -> dict[str, float]:
        """The log growth that each feature added to the first row's forecast, if known."""
        rows = Rows([part], self.scaler, labelled=False)
        if not self.model or (shifts := self.model.drivers(rows)) is None:
            return {}
        prediction = self.model.predict(rows)
        effects = rows.to_growth(prediction) - rows.to_growth(prediction - shifts[0])
        return dict(zip(rows.names, effects.tolist(), strict=True))

    @property
    def chosen(self) -> ModelSettings:
        return self.model.chosen() if self.model else {}

    @property
    def settings(self) -> ModelSettings:
        if not self.model:
            return {}
        return {
            each.name: getattr(self.model, each.name) for each in fields(self.model) if each.init
        }

    def save(self) -> Files:
        settings = self.settings if self.model else None
        state = {"name": self.name, "settings": settings, "scaler": asdict(self.scaler)}
        weights = self.model.save() if self.model else {}
        return {**weights, STATE_FILE: json.dumps(state, default=np.ndarray.tolist).encode()}

    @classmethod
    def load(cls, files: Files) -> Self:
        state: dict[str, Any] = json.loads(files[STATE_FILE])
        model = None
        if state["settings"] is not None:
            model = lookup(state["name"]).load()(**state["settings"])
            model.load(files)
        scaler = state["scaler"]
        arrays: dict[str, Any] = {key: np.array(scaler[key]) for key in ("centres", "spreads")}
        return cls(state["name"], model, Scaler(**scaler | arrays | {"names": (*scaler["names"],)}))
