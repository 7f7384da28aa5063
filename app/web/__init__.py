"""The dashboard and the API's docs page."""

from fastapi import FastAPI


def install(app: FastAPI) -> None:
    """Add the pages to the application."""
