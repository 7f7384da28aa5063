"""Experiments on the two papers. They call `forecasting` directly, and store nothing.

Only the command line may import this package, so no flaw in it can be served or ranked.
"""
