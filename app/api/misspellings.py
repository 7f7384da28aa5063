"""A misspelt query parameter is refused: ignoring it would answer another question."""

from difflib import get_close_matches

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params

from app.api.access import READING
from app.errors import Invalid

OTHER_WORDS = {"pool": "series", "coin": "series", "id": "benchmark"}
_accepted: dict[object, list[str]] = {}


async def refuse_misspellings(request: Request) -> None:
    """A read may carry a parameter that is like none of ours, as proxies and browsers add some."""
    route = request.scope["route"]
    if route.endpoint not in _accepted:
        named = {each.alias for each in get_flat_params(route.dependant)}
        _accepted[route.endpoint] = sorted(named - request.path_params.keys())
    accepted = _accepted[route.endpoint]
    for name in request.query_params.keys() - accepted:
        alike = get_close_matches(OTHER_WORDS.get(name, name.lower()), accepted, n=1)
        if alike or request.method not in READING:
            remedy = f"Did you mean {alike[0]}?" if alike else "The parameters are listed at /docs."
            raise Invalid(f"There is no query parameter {name[:50]!r} here. {remedy}")
