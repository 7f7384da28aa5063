"""Failures that the caller can act on. Each message names the cause and the remedy."""


class Problem(Exception):
    """Reaches HTTP callers as RFC 9457 problem details, and the command line as one line."""

    status = 400


class Unauthorized(Problem):
    status = 401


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


class SourceFailed(Problem):
    """An outside service refused, broke, or answered with something unusable."""

    status = 502


class Unavailable(Problem):
    """The same request should work shortly."""

    status = 503
