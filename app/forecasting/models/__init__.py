"""One file per model family, one small contract, one registry."""
