"""Keeping a series up to date from a live source."""
