"""Whether the QNN's circuit adds anything: the QNN against its classical twin."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.forecasting.evaluation.metrics import error_ratio
from app.forecasting.evaluation.scores import Score, by_model, skill_and_verdict
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.protocols.standard import STANDARD

MODELS = ("qnn", "qnn_twin")
PROTOCOLS = (STANDARD, CURVE_PAPER)


def gap(scores: Sequence[Score]) -> dict[str, Any]:
    """The QNN's skill with the twin as its reference, and the leaderboard's test of that."""
    quantum, classical = (by_model(scores)[name] for name in MODELS)
    paired = [_against(own, twin) for own, twin in zip(quantum, classical, strict=True)]
    return skill_and_verdict(paired, rivals=len(PROTOCOLS))


def _against(own: Score, reference: Score) -> Score:
    ratio = error_ratio(own.metrics["mae"] or 0, reference.metrics["mae"] or 0)
    errors, _, counts = own.losses.sums
    losses = replace(own.losses, sums=np.array([errors, reference.losses.sums[0], counts]))
    return replace(own, ratio=float(ratio), losses=losses)
