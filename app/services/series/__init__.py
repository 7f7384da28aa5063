"""Storing, reading and correcting pools and coins."""
