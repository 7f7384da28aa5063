"""What routes take from a request: the runtime, the series in its path, and a checked query."""

from difflib import get_close_matches
from typing import Annotated, NamedTuple

from fastapi import Depends, Path, Request
from fastapi.dependencies.utils import get_flat_params

from app.api.error_replies import SEE_DOCS
from app.errors import Invalid
from app.forecasting.targets import Kind
from app.remedies import correct_option, set_option
from app.services.runtime import Runtime

OTHER_WORDS = {"pool": "series", "coin": "series", "id": "benchmark", "days": "horizon_hours"}
_accepted: dict[object, list[str]] = {}


class SeriesName(NamedTuple):
    kind: Kind
    name: str


async def _runtime(request: Request) -> Runtime:
    return request.state.runtime


async def _kind(request: Request) -> Kind:
    return "coin" if request.scope["path"].startswith("/coins") else "pool"


async def _series(request: Request) -> SeriesName:
    ((kind, name),) = request.path_params.items()  # The parameter is named `pool` or `coin`.
    return SeriesName("coin" if kind == "coin" else "pool", name)


async def _pool(pool: Annotated[str, Path(examples=["steth"])]) -> None:
    """Documents the path's parameter."""


async def _coin(coin: Annotated[str, Path(examples=["btc"])]) -> None:
    """Documents the path's parameter."""


PATH_PARAMETERS = {"pool": _pool, "coin": _coin}
RuntimeDep = Annotated[Runtime, Depends(_runtime)]
KindDep = Annotated[Kind, Depends(_kind)]
SeriesDep = Annotated[SeriesName, Depends(_series)]


async def check_query(request: Request) -> None:
    """Refuse an unknown or repeated parameter: ignoring it would answer another question."""
    route = request.scope["route"]
    if route.endpoint not in _accepted:
        named = {each.alias for each in get_flat_params(route.dependant)}
        _accepted[route.endpoint] = sorted(named - request.path_params.keys())
    accepted, given = _accepted[route.endpoint], request.query_params
    for name in given:
        if name not in accepted:
            alike = get_close_matches(OTHER_WORDS.get(name, name.lower()), accepted, n=1)
            remedy = set_option(alike[0]) if alike else SEE_DOCS
            raise Invalid(f"There is no query parameter {name[:50]!r} here.", remedy)
        if len(set(given.getlist(name))) > 1:
            cause = "The query gives a parameter twice. Give it once; a list takes commas."
            raise Invalid(cause, correct_option(name))
