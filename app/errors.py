"""Failures that the caller can act on: a cause in plain words, and perhaps a remedy as data."""

from typing import Self

from app.remedies import IN_PYTHON, RETRY, Remedy, worded


class Problem(Exception):
    """Its `cause` names no route or option, so that every interface can show it.

    As text it has the remedy too, worded for Python. HTTP and the command line word their own.
    """

    status = 400
    remedy: Remedy | None = None

    def __init__(self, cause: str, remedy: Remedy | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy or self.remedy

    def __str__(self) -> str:
        return worded(self.cause, self.remedy, IN_PYTHON)

    def about(self, subject: object) -> Self:
        """The same failure, led by the file or series that it concerns."""
        return type(self)(f"{subject}: {self.cause}", self.remedy)


class Unauthorized(Problem):
    status = 401
    remedy = Remedy(action="use_key")


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class Leak(Invalid):
    """A model used what it could not have known when it forecast."""


class Busy(Problem):
    status = 429
    remedy = RETRY


class SourceFailed(Problem):
    """An outside service refused, broke, or answered with something unusable."""

    status = 502


class Unavailable(Problem):
    """The same request should work shortly."""

    status = 503
    remedy = RETRY
