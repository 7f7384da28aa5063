"""Routes that start and follow benchmarks."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from app.api.dependencies import Service
from app.schemas.base import Id, Name
from app.schemas.benchmarks import BenchmarkInfo, BenchmarkList, BenchmarkRequest, ModelList
from app.services.benchmarks import read as benchmarks
from app.services.benchmarks import submit as queueing

router = APIRouter(tags=["benchmarks"])


@router.post("/benchmarks", status_code=202)
def start_benchmark(
    runtime: Service,
    response: Response,
    asked: BenchmarkRequest | None = None,
    idempotency_key: Annotated[Name | None, Header()] = None,
) -> BenchmarkInfo:
    """Train and test models in the background. Repeating an Idempotency-Key starts nothing new."""
    created = queueing.create(runtime, asked or BenchmarkRequest(), idempotency_key)
    response.headers["Location"] = f"/benchmarks/{created.id}"
    return created


@router.get("/benchmarks")
def list_benchmarks(
    runtime: Service, limit: Annotated[int, Query(ge=1, le=200)] = 100, before: Id | None = None
) -> BenchmarkList:
    items = benchmarks.newest(runtime, limit, before)
    following = f"/benchmarks?limit={limit}&before={items[-1].id}" if len(items) == limit else None
    return BenchmarkList(items=items, next=following)


@router.get("/benchmarks/{id}")
def read_benchmark(runtime: Service, id: Id) -> BenchmarkInfo:
    """Its progress, and the reason for each failure."""
    return benchmarks.read(runtime, id)


@router.post("/benchmarks/{id}/cancel")
def cancel_benchmark(runtime: Service, id: Id) -> BenchmarkInfo:
    return benchmarks.cancel(runtime, id)


@router.delete("/benchmarks/{id}", status_code=204)
def delete_benchmark(runtime: Service, id: Id) -> None:
    """Its leaderboard, predictions and artifacts go. A running one is stopped."""
    benchmarks.delete(runtime, id)


@router.get("/models")
def list_models() -> ModelList:
    return benchmarks.list_models()
