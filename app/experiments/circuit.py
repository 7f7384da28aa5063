"""Whether the QNN's circuit adds anything: the QNN against its classical twin."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from app.forecasting.evaluation.metrics import error_ratio, skill
from app.forecasting.evaluation.scores import Score
from app.forecasting.evaluation.significance import Losses, compare
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.protocols.standard import STANDARD

MODELS = ("qnn", "qnn_twin")
PROTOCOLS = (STANDARD, CURVE_PAPER)


def gap(scores: Sequence[Score]) -> dict[str, Any]:
    """The QNN's skill with the twin as its reference, and the leaderboard's test of that."""
    quantum, classical = ([each for each in scores if each.model == name] for name in MODELS)
    pairs = list(zip(quantum, classical, strict=True))
    ratios = [error_ratio(own.metrics["mae"] or 0, twin.metrics["mae"] or 0) for own, twin in pairs]
    lead = float(skill(np.array(ratios)))
    losses = [_against(own.losses, twin.losses) for own, twin in pairs]
    return {"skill": lead, **asdict(compare(lead, losses, len(PROTOCOLS)))}


def _against(model: Losses, reference: Losses) -> Losses:
    errors, _, counts = model.sums
    return replace(model, sums=np.array([errors, reference.sums[0], counts]))
