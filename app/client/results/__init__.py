"""A finished benchmark as tables and figures, for a paper or a notebook."""

from app.client.results.results import Results

__all__ = ["Results"]
