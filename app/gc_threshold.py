"""A higher threshold for garbage collection, set only in Curvecast's own processes."""

import gc


def raise_gc_threshold() -> None:
    """At Python's default rate, collecting takes a fifth of the time that torch takes to import."""
    gc.set_threshold(20_000)
