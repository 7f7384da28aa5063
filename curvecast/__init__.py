"""Curvecast from Python: `benchmark`, `forecast`, `rank` or `plan` a DataFrame, or add a `Model`.

Each name is imported on first use, so a plug-in loads only the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from app import __version__
from app.errors import Problem

if TYPE_CHECKING:
    from app.client.frame_plan import Plan, plan
    from app.client.frames import benchmark, forecast, rank
    from app.client.results import Results
    from app.forecasting.data.rows import Rows
    from app.forecasting.models.base import Files, Model
    from app.forecasting.models.checks import check_model
    from app.forecasting.models.estimator import Estimator
else:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'curvecast' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


__all__ = [
    "Estimator",
    "Files",
    "Model",
    "Plan",
    "Problem",
    "Results",
    "Rows",
    "__version__",
    "benchmark",
    "check_model",
    "forecast",
    "plan",
    "rank",
]

_HOMES = {
    "Estimator": "app.forecasting.models.estimator",
    "Files": "app.forecasting.models.base",
    "Model": "app.forecasting.models.base",
    "Plan": "app.client.frame_plan",
    "Results": "app.client.results",
    "Rows": "app.forecasting.data.rows",
    "benchmark": "app.client.frames",
    "check_model": "app.forecasting.models.checks",
    "forecast": "app.client.frames",
    "plan": "app.client.frame_plan",
    "rank": "app.client.frames",
}


def __dir__() -> list[str]:
    return __all__
