"""What a serving worker runs: its artifacts on the newest observations, and then the forecast."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, NamedTuple

import structlog
from cachetools import LRUCache

from app.compute.worker.job import library_versions
from app.errors import Unavailable
from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.forecast import Component, Forecast, Forecaster, forecast_newest
from app.forecasting.models.registry import Role, lookup
from app.forecasting.spec import Spec
from app.forecasting.training.fitted import Fitted
from app.store.artifacts import Artifact

LOADED_BYTES = 256 << 20
DRIVERS_LISTED = 8
ANY_PROCESS = None
"""In place of a role, for rules: they need no model library."""
log = structlog.get_logger()


@dataclass(frozen=True, eq=False)
class ForecastJob:
    series: Series
    spec: Spec
    forecaster: Forecaster
    reference: Forecaster

    def waiting_for(self, role: Role | None) -> list[Component]:
        """The components that have yet to predict on a worker of this role."""
        components = (*self.forecaster.components, *self.reference.components)
        entries = ((each, lookup(each.model)) for each in components if each.medians is None)
        return [c for c, e in entries if role == (ANY_PROCESS if e.training == "rule" else e.role)]


class NotLoaded(NamedTuple):
    """Artifacts that this worker does not hold: call again with them."""

    checksums: set[str]


Result = tuple[Forecast, dict[str, Any]] | ForecastJob | Unavailable
"""A job comes back if a component needs a worker of another role, or a refit."""

_loaded = LRUCache[str, tuple[Fitted, int]](LOADED_BYTES, lambda each: min(each[1], LOADED_BYTES))


def run(
    jobs: Sequence[ForecastJob], role: Role | None, artifacts: Mapping[str, Artifact | str]
) -> list[Result] | NotLoaded:
    """In `artifacts`, text in place of an artifact says why it could not be read."""
    checksums = {each.artifact for job in jobs for each in job.waiting_for(role) if each.artifact}
    held: dict[str, Fitted | str] = {key: _loaded[key][0] for key in checksums & _loaded.keys()}
    if missing := checksums - held.keys() - artifacts.keys():
        return NotLoaded(missing)
    held |= {each: _load(each, artifacts[each]) for each in checksums - held.keys()}
    return [_run(job, role, held) for job in jobs]


def preload(models: Iterable[str]) -> bool:
    """Import these models' libraries before a caller has to wait for them."""
    for name in models:
        lookup(name).load()
    return True


def _run(job: ForecastJob, role: Role | None, held: Mapping[str, Fitted | str]) -> Result:
    design = Design.of(job.series, job.spec)
    newest = design.at_newest()
    for each in [*job.waiting_for(role), *(job.waiting_for(ANY_PROCESS) if role else ())]:
        try:
            fitted = held[each.artifact] if each.artifact else _untrained(each.model)
            if isinstance(fitted, Fitted):
                each.medians, each.drivers = fitted.growth(newest), fitted.drivers(newest)
            else:
                each.fault = fitted
        except Exception as error:
            log.exception("forecast failed", model=each.model, series=job.series.name)
            cause = f"{type(error).__name__}: {error}"[:300]
            return Unavailable(f"{each.model} could not forecast: {cause}")
    if any(each.medians is None for each in job.forecaster.components):
        return job
    made, breakdown = forecast_newest(design, job.forecaster, job.reference)
    return made, _details(job.forecaster) | {"breakdown": breakdown and asdict(breakdown)}


def _details(forecaster: Forecaster) -> dict[str, Any]:
    """What the reply says of how the forecast was made."""
    weights, effects = defaultdict[str, float](float), defaultdict[str, float](float)
    for each in forecaster.components:
        weights[each.model] += each.weight
        for feature, effect in each.drivers.items():
            effects[feature] += each.weight * effect
    largest = sorted(effects, key=lambda name: -abs(effects[name]))[:DRIVERS_LISTED]
    verdict = forecaster.scores.get("verdict")
    return {
        "components": weights,
        "drivers": [{"feature": n, "effect_bps": 1e4 * effects[n]} for n in largest if effects[n]],
        "skill": None if verdict == "erratic data" else forecaster.scores.get("skill"),
        "verdict": verdict,
        "borrowed": forecaster.past is None,
    }


def _load(checksum: str, artifact: Artifact | str) -> Fitted | str:
    if isinstance(artifact, str):
        return artifact
    # scikit-learn's pickles are only good for the version that wrote them.
    writer = artifact.manifest["libraries"]["scikit-learn"]
    reader = library_versions()["scikit-learn"]
    if writer != reader and any(name.endswith(".joblib") for name in artifact.files):
        return f"was written by scikit-learn {writer}, not {reader}"
    try:
        fitted = Fitted.load(artifact.files)
    except Exception as error:
        return f"does not load in this version ({type(error).__name__})"
    _loaded[checksum] = fitted, sum(map(len, artifact.files.values()))
    return fitted


@cache
def _untrained(name: str) -> Fitted | None:
    """None for a model that needs an artifact."""
    return None if lookup(name).trains else Fitted.train(name, {}, [])
