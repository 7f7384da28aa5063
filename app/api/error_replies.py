"""Every error as RFC 9457 problem details, and never a stack trace."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from app import bad_fields
from app.errors import Problem
from app.remedies import RETRY, Remedy
from app.schemas.problems import ProblemDetails, explained
from app.store import transient_errors

MEDIA_TYPE = "application/problem+json"
_SCHEMA = ProblemDetails.model_json_schema(ref_template="#/components/schemas/{model}")
del _SCHEMA["$defs"]  # Replies use `Remedy` too, so it is among the components.
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": meaning,
        "content": {MEDIA_TYPE: {"schema": _SCHEMA}},
    }
    for statuses, meaning in (("4XX", "The cause and the remedy"), ("503", "Try again shortly"))
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "2"},
}
SEE_DOCS = Remedy(action="look_up", subject="calls")
log = structlog.get_logger()


def from_error(error: Exception) -> Response:
    match error:
        case Problem():
            return _reply(error.status, error)
        case RequestValidationError():
            # A location starts with where the field was sent: the body, the query or the path.
            errors = [each | {"loc": each["loc"][1:]} for each in error.errors()]
            return _reply(422, bad_fields.refusal(errors))
        case HTTPException():
            remedy = SEE_DOCS if error.status_code in (404, 405) else None
            return _reply(error.status_code, Problem(f"{error.detail}.", remedy), error.headers)
        case _ if transient_errors.is_outage(error):
            log.error("storage failed", reason=str(getattr(error, "orig", error)))
            state = transient_errors.describe(error)
            cause = f"{state}. Nothing was changed. Try again once that is fixed."
            return _reply(503, Problem(cause, RETRY))
    log.error("request failed", exc_info=error)
    cause = "Curvecast failed. Its log has the cause, under this reply's X-Request-Id."
    return _reply(500, Problem(cause))


def install(app: FastAPI) -> None:
    """The middleware answers for whatever these do not catch."""

    async def handle(_: Request, error: Exception) -> Response:
        return from_error(error)

    for kind in (Problem, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handle)


def _reply(status: int, problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    title = HTTPStatus(status).phrase
    body = ProblemDetails(title=title, status=status, **explained(problem, "detail"))
    return Response(body.model_dump_json(), status, headers or HEADERS.get(status), MEDIA_TYPE)
