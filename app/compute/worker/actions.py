"""What a training worker runs. Data comes in and bytes go out: no database, and no disk."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from time import perf_counter
from typing import Any

import structlog
from cachetools import LRUCache

from app import __version__
from app.errors import Invalid, Leak, Problem
from app.forecasting.data import predictions
from app.forecasting.data.design import Design
from app.forecasting.data.series import Kind, Series
from app.forecasting.models.auto import blend_fold
from app.forecasting.models.base import ModelSettings
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.training import global_models as pooling
from app.forecasting.training import local_models as pipeline
from app.forecasting.training.fitted import Fitted
from app.store import parquet
from app.store.artifacts import Artifact
from app.times import HOUR

LIBRARIES = ("numpy", "scikit-learn", "xgboost", "xgboost-cpu", "torch", "pennylane", "statsmodels")
CACHED_ROWS = 800_000  # With their features, about 500 MB.
log = structlog.get_logger()


@dataclass(frozen=True)
class Snapshot:
    name: str
    kind: Kind
    checksum: str
    data: bytes


@dataclass(frozen=True, kw_only=True)
class Job:
    action: str
    model: str
    kind: Kind
    series: str
    protocol: str
    horizon: int
    folds: int
    fold: int
    slot: int
    settings: ModelSettings
    serves: bool = False
    """Whether to refit on all the rows afterwards."""
    snapshots: Sequence[Snapshot] = ()
    components: Sequence[Mapping[str, Mapping[str, Any]]] = ()
    """For `auto`: in each fold, each component's stored output."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    outputs: Sequence[dict[str, Any]] = field(default_factory=list)
    result: Mapping[str, Any] | None = None
    artifact: Artifact | None = None
    evidence: float | None = None
    """How much history a pooled artifact learnt from."""
    error: str | None = None
    leaked: bool = False
    seconds: float = 0.0


def run(jobs: Sequence[Job]) -> list[Outcome]:
    """Never raises: one job's failure is its own outcome."""
    outcomes = []
    for job in jobs:
        started = perf_counter()
        try:
            outcome = _ACTIONS[job.action](job)
        except Problem as problem:
            outcome = Outcome(error=str(problem), leaked=isinstance(problem, Leak))
        except Exception as error:
            log.exception("task failed", model=job.model, series=job.series)
            outcome = Outcome(error=f"{job.model} failed: {type(error).__name__}: {error}"[:500])
        outcomes.append(replace(outcome, seconds=perf_counter() - started))
    return outcomes


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": sys.version.split()[0], "curvecast": __version__}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


# Features are computed once per series and worker, not once per model.
_designs = LRUCache[tuple[object, ...], Design](CACHED_ROWS, lambda each: len(each.origins))


def _designs_of(job: Job) -> list[Design]:
    designs = []
    for each in job.snapshots:
        key = (each.name, each.kind, each.checksum, job.protocol, job.horizon)
        if (design := _designs.get(key)) is None:
            series = Series.from_frame(each.name, each.kind, parquet.decode(each.data))
            design = Design.of(series, PROTOCOLS[job.protocol], job.horizon)
            with suppress(ValueError):  # Larger than the whole cache.
                _designs[key] = design
        designs.append(design)
    return designs


def _trial(job: Job) -> Outcome:
    error = pipeline.validation_error(job.model, job.settings, _designs_of(job)[0], job.folds)
    return Outcome(result={"settings": job.settings, "mse": error})


def _describe(job: Job) -> Outcome:
    from app.forecasting.evaluation.stationarity import stationarity

    design = _designs_of(job)[0]
    design.fold(0, job.folds)  # Refuses a series that is too short.
    return Outcome(result=stationarity(design.series.values))


def _fit(job: Job) -> Outcome:
    tested = pipeline.evaluate(job.model, job.settings, _designs_of(job)[0], job.fold, job.folds)
    served = _refit(replace(job, settings=tested.settings)) if job.serves else Outcome()
    outputs = [_output(job.series, job.fold, tested)]
    return replace(served, outputs=outputs, result={"settings": tested.settings})


def _pool(job: Job) -> Outcome:
    designs = _designs_of(job)
    tested = pooling.evaluate_pooled(
        job.model, job.settings, designs, job.fold, job.folds, job.slot
    )
    outputs = [_output(name, job.fold, each) for name, each in tested.items()]
    chosen = {"settings": [*tested.values()][-1].settings} if tested else None
    return Outcome(outputs=outputs, result=chosen)


def _blend(job: Job) -> Outcome:
    outputs = []
    for fold, stored in enumerate(job.components):
        tables = {name: predictions.from_bytes(stored[name]["predictions"]) for name in stored}
        table, weights = blend_fold(job.kind, job.horizon, tables)
        timings = ("training_seconds", "inference_seconds")
        facts = {key: sum(each["facts"][key] for each in stored.values()) for key in timings}
        blended = pipeline.Evaluation(table, {"weights": weights}, facts)
        outputs.append(_output(job.series, fold, blended))
    return Outcome(outputs=outputs)


def _refit(job: Job) -> Outcome:
    designs = _designs_of(job)
    if not designs:
        raise Invalid("The data behind this model is gone. Run a new benchmark.")
    fitted: Fitted
    if job.series:
        fitted = pipeline.refit(job.model, job.settings, designs[0])
    else:
        fitted = pooling.refit_pooled(job.model, job.settings, designs)
    manifest = {
        "model": job.model,
        "settings": fitted.settings,
        "seed": job.settings["seed"],
        "protocol": job.protocol,
        "horizon_hours": job.horizon // HOUR,
        "data": [each.checksum for each in job.snapshots],
        "libraries": library_versions(),
    }
    evidence = None if job.series else pooling.evidence(designs)
    return Outcome(artifact=Artifact(manifest, fitted.save()), evidence=evidence)


def _output(series: str, fold: int, tested: pipeline.Evaluation) -> dict[str, Any]:
    facts = {**tested.facts, "settings": tested.settings}
    table = predictions.to_bytes(tested.predictions)
    return {"series": series, "fold": fold, "facts": facts, "predictions": table}


_ACTIONS: dict[str, Callable[[Job], Outcome]] = {
    "trial": _trial,
    "describe": _describe,
    "fit": _fit,
    "pool": _pool,
    "blend": _blend,
    "refit": _refit,
}
