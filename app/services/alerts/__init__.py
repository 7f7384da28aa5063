"""Watching pools, and telling people when one turns bad."""
