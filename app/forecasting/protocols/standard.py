"""Our own protocol: everything scale-free, so that series can learn from each other."""

import numpy as np

from app.forecasting.arrays import Floats
from app.forecasting.features.standard import scale_free_features
from app.forecasting.protocols.base import Offset, Protocol


def _encode(growth: Floats, start: Floats, scale: Floats) -> Floats:
    # Bursts are hundreds of times a usual day. asinh compresses them, and keeps the median.
    return np.arcsinh(growth / np.where(scale > 0, scale, np.inf))


def _decode(value: Floats, start: Floats, scale: Floats) -> Floats:
    return np.sinh(np.clip(value, -30, 30)) * scale


STANDARD = Protocol(
    name="standard",
    serves=True,
    cleans=True,
    features=scale_free_features,
    offset=Offset("smoothed", "spread"),
    encode=_encode,
    decode=_decode,
    scaling="z-score",
    feature_limit=6,
    window=8,
    refits_after_validation=True,
    measure=lambda growth, rows: 1e4 * growth,
    unit="basis points",
    ranking="skill",
)
