"""Total yield: its index, the forecast of each of its parts, and the chance that it falls."""
