"""A benchmark, from its request to its results."""
