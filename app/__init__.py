"""Curvecast: leak-free benchmarks and forecasts for Curve Finance pools."""

__version__ = "0.1.0"
