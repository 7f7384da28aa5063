"""Yield histories: columns of quoted rates, with or without a virtual price beside them."""

from app.sources.files.yields.quotes import read_quotes
from app.sources.files.yields.rate_names import Rate, find_rates, has_parts

__all__ = ["Rate", "find_rates", "has_parts", "read_quotes"]
