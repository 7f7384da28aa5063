"""Keeps the libraries of trained models imported on the serving workers."""

from contextlib import suppress

from app.compute.cluster.roles import Worker
from app.compute.worker import inference
from app.errors import Unavailable
from app.forecasting.models.registry import find, lookup
from app.services.runtime import Runtime
from app.store import forecasts


class Preloader:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._seen: tuple[set[str], list[Worker]] | None = None

    def step(self) -> None:
        cluster, database = self._runtime.cluster, self._runtime.database
        servers = [each for each in cluster.workers if not each.trains]
        with database.read() as session:
            models = {*filter(find, forecasts.models_with_artifacts(session))}
        for name in models:
            cluster.ensure_started(lookup(name).role)
        if (state := (models, servers)) == self._seen:
            return
        for worker in servers:
            with suppress(Unavailable):  # A forecast will then say what is wrong.
                own = [name for name in models if lookup(name).role == worker.role]
                cluster.call(worker, inference.preload, own)
        self._seen = state
