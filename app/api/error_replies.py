"""Every error as RFC 9457 problem details, and never a stack trace."""

from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from app.errors import Problem
from app.schemas.base import ProblemDetails
from app.store import transient_errors

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": meaning,
        "content": {MEDIA_TYPE: {"schema": ProblemDetails.model_json_schema()}},
    }
    for statuses, meaning in (("4XX", "The cause and the remedy"), ("503", "Try again shortly"))
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "2"},
}
log = structlog.get_logger()


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    text = detail.encode(errors="backslashreplace").decode()  # It may quote a lone surrogate.
    body = ProblemDetails(title=HTTPStatus(status).phrase, status=status, detail=text)
    return Response(body.model_dump_json(), status, headers or HEADERS.get(status), MEDIA_TYPE)


def from_error(error: Exception) -> Response:
    match error:
        case Problem():
            return problem(error.status, str(error))
        case RequestValidationError():
            return problem(422, " ".join(map(_sentence, error.errors()[:5])))
        case HTTPException():
            hint = " The calls are listed at /docs." if error.status_code in (404, 405) else ""
            return problem(error.status_code, f"{error.detail}.{hint}", dict(error.headers or {}))
        case _ if transient_errors.is_outage(error):
            log.error("storage failed", reason=str(getattr(error, "orig", error)))
            state = transient_errors.describe(error)
            return problem(503, f"{state}. Nothing was changed. Try again once that is fixed.")
    log.error("request failed", exc_info=error)
    return problem(500, "Curvecast failed. Its log has the cause, under this reply's X-Request-Id.")


def install(app: FastAPI) -> None:
    """The middleware answers for whatever these do not catch."""

    async def handle(_: Request, error: Exception) -> Response:
        return from_error(error)

    for kind in (Problem, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handle)


def _sentence(error: dict[str, Any]) -> str:
    where = ".".join(map(str, error["loc"][1:])) if error["type"] != "json_invalid" else ""
    return f"{where or error['loc'][0]}: {error['msg']}."
