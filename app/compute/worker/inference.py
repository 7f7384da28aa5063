"""What a serving worker runs: persisted artifacts on the newest observations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import structlog
from cachetools import LRUCache

from app.compute.worker.actions import library_versions
from app.forecasting.data.design import Design
from app.forecasting.data.series import Series
from app.forecasting.models.registry import specs
from app.forecasting.protocols import PROTOCOLS
from app.forecasting.training.fitted import Fitted
from app.store.artifacts import Artifact

LOADED_BYTES = 256 << 20
log = structlog.get_logger()


@dataclass(frozen=True)
class Question:
    series: Series
    protocol: str
    horizon: int
    models: Mapping[str, str | None]
    """Each model's artifact checksum; None for a model with nothing to learn."""


@dataclass(frozen=True)
class Answer:
    growth: float = 0.0
    drivers: Mapping[str, float] = field(default_factory=dict)
    error: str | None = None
    unusable: bool = False
    """Whether the error is that the artifact has to be retrained."""


@dataclass(frozen=True)
class Reply:
    answers: Sequence[Mapping[str, Answer]] = ()
    needs: Sequence[str] = ()
    """Artifacts that this worker does not hold: ask again with them."""


_loaded = LRUCache[str, tuple[Fitted, int]](LOADED_BYTES, lambda each: min(each[1], LOADED_BYTES))


def predict(questions: Sequence[Question], artifacts: Mapping[str, Artifact | str]) -> Reply:
    """In `artifacts`, text in place of an artifact says why it could not be read."""
    checksums = {each for question in questions for each in question.models.values() if each}
    held: dict[str, Fitted | str] = {
        each: _loaded[each][0] for each in checksums if each in _loaded
    }
    if needs := sorted(checksums - held.keys() - artifacts.keys()):
        return Reply(needs=needs)
    held |= {each: _load(each, artifacts[each]) for each in checksums - held.keys()}
    return Reply([_answer_all(question, held) for question in questions])


def warm(models: Iterable[str]) -> bool:
    """Import these models' libraries before a caller has to wait for them."""
    for name in models:
        specs()[name].load()
    return True


def _load(checksum: str, artifact: Artifact | str) -> Fitted | str:
    if isinstance(artifact, str):
        return artifact
    # scikit-learn's pickles are only good for the version that wrote them.
    writer, reader = (
        each["scikit-learn"] for each in (artifact.manifest["libraries"], library_versions())
    )
    if writer != reader and any(name.endswith(".joblib") for name in artifact.files):
        return f"was written by scikit-learn {writer}, not {reader}"
    try:
        fitted = Fitted.load(artifact.files)
    except Exception as error:
        return f"does not load in this version ({type(error).__name__})"
    _loaded[checksum] = fitted, sum(map(len, artifact.files.values()))
    return fitted


@cache
def _untrained(name: str) -> Fitted:
    return Fitted.train(name, {}, [])


def _answer_all(question: Question, held: Mapping[str, Fitted | str]) -> dict[str, Answer]:
    design = Design.at_newest(question.series, PROTOCOLS[question.protocol], question.horizon)
    newest = (design, np.array([len(design.origins) - 1]))
    answers = {}
    for name, checksum in question.models.items():
        try:
            fitted = held[checksum] if checksum else _untrained(name)
            if isinstance(fitted, str):
                answers[name] = Answer(error=fitted, unusable=True)
            else:
                answers[name] = Answer(float(fitted.growth(newest)[0]), fitted.drivers(newest))
        except Exception as error:
            log.exception("forecast failed", model=name, series=question.series.name)
            answers[name] = Answer(error=f"{type(error).__name__}: {error}"[:300])
    return answers
