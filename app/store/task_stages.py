"""A benchmark's stages. Each starts once the earlier ones have ended."""

TUNING, FITTING, COMBINING = range(3)
ON_DEMAND = 3
"""For a refit that a forecast asks for later. It is no part of the benchmark's progress."""
