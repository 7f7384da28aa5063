"""Calling an outside API: pauses, retries and shared replies."""
