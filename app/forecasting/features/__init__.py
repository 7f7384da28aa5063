"""Columns that describe a series at each origin, from observations at or before it."""
