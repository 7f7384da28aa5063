"""Gradient-boosted trees."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import xgboost

from app.forecasting.models.base import Files, Model, Settings
from app.forecasting.rows import Rows
from app.forecasting.series import Floats

WEIGHTS_FILE = "booster.ubj"


@dataclass(kw_only=True)
class XGBoost(Model):
    trees: int = 150
    learning_rates: list[float] = field(default_factory=lambda: [0.05])
    """Validation picks one."""
    patience: int = 20
    parameters: dict[str, Any] = field(
        default_factory=lambda: {
            "objective": "reg:absoluteerror",
            "max_depth": 3,
            "min_child_weight": 10,
            "subsample": 0.8,
            "colsample_bytree": 0.6,
            "max_bin": 64,
        }
    )

    stops_early: ClassVar[bool] = True

    def fit(self, rows: Rows, validation: Rows | None = None) -> None:
        bins = self.parameters.get("max_bin", 256)
        train = xgboost.QuantileDMatrix(rows.features, rows.target, max_bin=bins, nthread=1)
        stopping: dict[str, Any] = {}
        if validation:
            held_out = xgboost.DMatrix(validation.features, validation.target, nthread=1)
            stopping = {"evals": [(held_out, "validation")], "early_stopping_rounds": self.patience}
        boosters = {
            rate: xgboost.train(
                self.parameters | {"eta": rate, "seed": self.seed, "nthread": 1},
                train,
                self.trees,
                verbose_eval=False,
                **stopping,
            )
            for rate in self.learning_rates[: None if validation else 1]
        }
        self._rate = min(boosters, key=lambda rate: boosters[rate].best_score if validation else 0)
        best = boosters[self._rate]
        self._booster = best[: best.best_iteration + 1] if validation else best

    def predict(self, rows: Rows) -> Floats:
        return self._booster.inplace_predict(rows.features)

    def drivers(self, rows: Rows) -> Floats:
        table = xgboost.DMatrix(rows.features, nthread=1)
        return self._booster.predict(table, pred_contribs=True)[:, :-1]

    def chosen(self) -> Settings:
        return {"trees": self._booster.num_boosted_rounds(), "learning_rates": [self._rate]}

    def save(self) -> Files:
        return {WEIGHTS_FILE: bytes(self._booster.save_raw("ubj"))}

    def load(self, files: Files) -> None:
        self._booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(files[WEIGHTS_FILE]))


@dataclass(kw_only=True)
class PooledXGBoost(XGBoost):
    trees: int = 300
