"""From a file or a frame to observations."""

from dataclasses import dataclass

import pandas as pd

from app.forecasting.series import Kind
from app.sources.files.options import HowRead, ReadOptions


@dataclass(frozen=True, eq=False)
class Reading:
    frames: dict[str, pd.DataFrame]
    """Observations by series label; the one label is "" when no column names the series."""
    skipped: dict[str, int]
    how: HowRead


def read_file(data: bytes, kind: Kind, options: ReadOptions) -> Reading:
    raise NotImplementedError


def read_frame(frame: pd.DataFrame, kind: Kind, options: ReadOptions) -> Reading:
    raise NotImplementedError
