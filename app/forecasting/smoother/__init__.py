"""Simple forecasting rules and their weighted mean: a model, and also a set of features."""
