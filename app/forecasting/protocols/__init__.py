"""The ways to run a benchmark. The command line reads their names, so each is imported on use."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from app.forecasting.protocols.base import Protocol

ProtocolName = Literal["standard", "curve-paper", "crypto-paper"]


def protocol_named(name: ProtocolName) -> "Protocol":
    """`curve-paper` is `CURVE_PAPER` in curve_paper.py."""
    module = name.replace("-", "_")
    return getattr(import_module(f"{__name__}.{module}"), module.upper())
