"""Serving forecasts, ranking pools by them, and scoring them afterwards."""
