"""Routes that follow Curve's pools by rule, and search its live list."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.dependencies import RuntimeDep
from app.schemas.following import Following, Rule, SearchQuery, SearchResult
from app.services.following import rule
from app.services.following.search import search
from app.services.following.status import status

router = APIRouter(tags=["following"])


@router.put("/follow", status_code=202)
def follow(runtime: RuntimeDep, body: Rule) -> Following:
    """Follow every Curve pool that meets the rule. Recent history comes first, then the rest."""
    rule.change(runtime, body)
    return status(runtime)


@router.get("/follow")
def read_following(runtime: RuntimeDep) -> Following:
    return status(runtime)


@router.delete("/follow")
def stop_following(runtime: RuntimeDep) -> Following:
    """The pools and their data stay. The syncs that the rule queued are cancelled."""
    rule.stop(runtime)
    return status(runtime)


@router.get("/catalogue/search")
def search_pools(runtime: RuntimeDep, query: Annotated[SearchQuery, Query()]) -> SearchResult:
    """Search Curve's live list of pools by coin. It stores nothing."""
    return search(runtime, query)
