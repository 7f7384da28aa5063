"""Keeps the libraries of trained models imported on the serving workers."""

from contextlib import suppress

from app.compute.roles import Worker
from app.compute.scheduling.plan import role_of
from app.compute.worker import inference
from app.errors import Unavailable
from app.forecasting.models.registry import specs
from app.services.runtime import Runtime
from app.store import forecasts


class Warmer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._seen: tuple[set[str], list[Worker]] | None = None

    def warm(self) -> None:
        cluster, database = self._runtime.cluster, self._runtime.database
        servers = [each for each in cluster.workers if not each.trains]
        with database.read() as connection:
            models = forecasts.models_with_artifacts(connection) & specs().keys()
        for name in models:
            cluster.want(role_of(name))
        if (state := (models, servers)) == self._seen:
            return
        for worker in servers:
            with suppress(Unavailable):  # A forecast will then say what is wrong.
                own = [name for name in models if role_of(name) == worker.role]
                cluster.call(worker, inference.warm, own)
        self._seen = state
