"""Fitting models, and predicting their test rows."""
