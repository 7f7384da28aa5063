"""An unknown or repeated query parameter is refused: ignoring it would answer another question."""

from difflib import get_close_matches

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params

from app.errors import Invalid

OTHER_WORDS = {"pool": "series", "coin": "series", "id": "benchmark", "days": "horizon_hours"}
_accepted: dict[object, list[str]] = {}


async def refuse_misspellings(request: Request) -> None:
    route = request.scope["route"]
    if route.endpoint not in _accepted:
        named = {each.alias for each in get_flat_params(route.dependant)}
        _accepted[route.endpoint] = sorted(named - request.path_params.keys())
    accepted, given = _accepted[route.endpoint], request.query_params
    for name in given:
        if name not in accepted:
            alike = get_close_matches(OTHER_WORDS.get(name, name.lower()), accepted, n=1)
            remedy = f"Did you mean {alike[0]}?" if alike else "The parameters are listed at /docs."
            raise Invalid(f"There is no query parameter {name[:50]!r} here. {remedy}")
        if len(set(given.getlist(name))) > 1:
            raise Invalid(f"The query gives {name} twice. Give it once; a list takes commas.")
