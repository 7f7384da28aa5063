"""Scores, significance tests and ensembles, from test predictions."""
