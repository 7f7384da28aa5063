"""Callers of the HTTP API, which reach it on a server or within this process."""
