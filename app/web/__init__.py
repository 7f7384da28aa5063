"""The dashboard and the API's docs page. Every file that they load comes from this server."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles

STATIC = files(__name__) / "static"
# URL path to (package, folder). The folder is found without importing the package.
MOUNTS = {
    "/static/plotly": ("plotly", "package_data"),
    "/static/swagger": ("fastapi_offline", "static"),
    "/static": (__name__, "static"),
}
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; "  # Plotly writes its own style sheets.
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
NO_CACHE = {"Cache-Control": "no-cache"}  # So that an upgrade never mixes old and new modules.
PAGE_HEADERS = {"Content-Security-Policy": POLICY, "Referrer-Policy": "no-referrer", **NO_CACHE}


class NoCacheFiles(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(NO_CACHE)
        return response


def dashboard(request: Request) -> Response:
    settings = request.state.runtime.settings
    access = "key" if settings.api_key or settings.read_only_key else "open"
    page = (STATIC / "index.html").read_text("utf-8").replace("{access}", access)
    return HTMLResponse(page, headers=PAGE_HEADERS)


def docs() -> Response:
    return HTMLResponse((STATIC / "docs.html").read_bytes(), headers=PAGE_HEADERS)


def icon() -> Response:
    return Response((STATIC / "icon.svg").read_bytes(), media_type="image/svg+xml")


def install(app: FastAPI) -> None:
    app.add_api_route("/", dashboard, include_in_schema=False)
    app.add_api_route("/docs", docs, include_in_schema=False)
    app.add_api_route("/favicon.ico", icon, include_in_schema=False)
    for path, folder in MOUNTS.items():
        app.mount(path, NoCacheFiles(packages=[folder]))
