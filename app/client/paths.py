"""The API's paths. The command line imports this as it starts, so it imports next to nothing."""

from urllib.parse import quote

from app.forecasting.targets import Kind


def series_path(kind: Kind, name: str) -> str:
    # The service stores a slash as a dash, and a URL would resolve a name that is only dots.
    return f"/{kind}s/{quote(name.replace('/', '-'), safe='').replace('.', '%2E')}"
