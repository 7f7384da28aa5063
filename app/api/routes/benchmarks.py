"""Routes that start and follow benchmarks."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from app.api.dependencies import RuntimeDep
from app.schemas.base import Id, Name
from app.schemas.benchmarks import BenchmarkInfo, BenchmarkList, BenchmarkRequest, ModelList
from app.services.benchmarks import cancel, read, submit

router = APIRouter(tags=["benchmarks"])


@router.post("/benchmarks", status_code=202)
def start_benchmark(
    runtime: RuntimeDep,
    response: Response,
    body: BenchmarkRequest | None = None,
    idempotency_key: Annotated[Name | None, Header()] = None,
) -> BenchmarkInfo:
    """Train and test models in the background. Repeating an Idempotency-Key starts nothing new."""
    created = submit.create(runtime, body or BenchmarkRequest(), idempotency_key)
    response.headers["Location"] = f"/benchmarks/{created.id}"
    return created


@router.get("/benchmarks")
def list_benchmarks(
    runtime: RuntimeDep, limit: Annotated[int, Query(ge=1, le=200)] = 100, before: Id | None = None
) -> BenchmarkList:
    items = read.newest(runtime, limit, before)
    following = f"/benchmarks?limit={limit}&before={items[-1].id}" if len(items) == limit else None
    return BenchmarkList(items=items, next=following)


@router.get("/benchmarks/{id}")
def read_benchmark(runtime: RuntimeDep, id: Id) -> BenchmarkInfo:
    """Its progress, and the reason for each failure."""
    return read.get_benchmark(runtime, id)


@router.post("/benchmarks/{id}/cancel")
def cancel_benchmark(runtime: RuntimeDep, id: Id) -> BenchmarkInfo:
    return cancel.cancel(runtime, id)


@router.delete("/benchmarks/{id}", status_code=204)
def delete_benchmark(runtime: RuntimeDep, id: Id) -> None:
    """Its leaderboard, predictions and artifacts go. A running one is stopped."""
    cancel.delete(runtime, id)


@router.get("/models")
def list_models() -> ModelList:
    return read.list_models()
