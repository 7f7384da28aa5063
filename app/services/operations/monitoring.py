"""Readiness and Prometheus metrics."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from prometheus_client import REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily

from app import __version__
from app.errors import Unavailable
from app.forecasting.events.detectors import flags
from app.forecasting.models.registry import Role
from app.forecasting.targets import TARGETS
from app.schemas.operations import Readiness
from app.services.alerts.pool_state import pool_events
from app.services.forecasts.track_record import live_scores
from app.services.runtime import Runtime
from app.store import benchmarks, forecasts, ledger, series
from app.store.alerts import outbox
from app.store.tables import UNSENT, DeliveryStatus
from app.times import SECOND, now


def readiness(runtime: Runtime) -> Readiness:
    """Ready once the database answers and a classical forecast could be made."""
    runtime.database.revision()
    workers = Counter(each.label for each in runtime.cluster.workers)
    refused = sorted({each.version for each in runtime.cluster.incompatible})
    if not workers["classical serve"]:
        others = f" Workers of version {', '.join(refused)} are refused." if refused else ""
        raise Unavailable(f"No classical worker of version {__version__} has joined yet.{others}")
    return Readiness(
        version=__version__,
        coordinating=runtime.lease.held,
        workers=workers,
        refused_versions=refused,
    )


def metrics(runtime: Runtime) -> bytes:
    """This process's counters, then the state that every replica shares."""
    return generate_latest(REGISTRY) + generate_latest(SharedState(runtime))


@dataclass(frozen=True)
class SharedState:
    runtime: Runtime

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self.runtime.database.read() as session:
            queue, active = ledger.queue_length(session), benchmarks.active(session)
            records = series.listed(session)
            served = forecasts.served(session, [t for t in TARGETS.values() if not t.has_parts])
            deliveries = outbox.counts(session)
        workers = Counter((each.label,) for each in self.runtime.cluster.workers)
        ages = {(r.kind, r.name): (now() - r.last_time) / SECOND for r in records if r.last_time}
        waiting = {(role,): queue.get(role, 0) for role in get_args(Role)}
        yield _gauge("queue_tasks", "Tasks waiting or running", "role", waiting)
        yield _gauge("active_benchmarks", "Benchmarks queued or running", "", {(): len(active)})
        yield _gauge("workers", "Worker processes", "duty", workers)
        yield _gauge("data_age_seconds", "Age of the newest observation", "kind series", ages)
        pools = (each for each in records if each.kind == "pool")
        flagged = {(pool.name, kind): 1 for pool in pools for kind in flags(pool_events(pool))}
        yield _gauge("flags", "Flags in force", "pool kind", flagged)
        yield from self._alerts(deliveries)
        live = {
            (each.model, str(each.horizon_hours)): each
            for each in live_scores(served)
            if each.scored and not each.covariates
        }
        for name, field, meaning in (
            ("live_error_bps", "mae", "Mean absolute error of served forecasts"),
            (
                "live_baseline_error_bps",
                "baseline_mae",
                "The reference's error on the same origins",
            ),
            ("live_coverage", "coverage", "Share of outcomes inside the 90% interval"),
        ):
            values = {key: getattr(score, field) for key, score in live.items()}
            yield _gauge(name, meaning, "model horizon_hours", values)

    def _alerts(self, counts: Counter[tuple[str, DeliveryStatus]]) -> Iterator[GaugeMetricFamily]:
        labels = [each.label for each in self.runtime.destinations]
        waiting = {(label,): sum(counts[label, status] for status in UNSENT) for label in labels}
        failed = {(label,): counts[label, "failed"] for label in labels}
        yield _gauge("alerts_waiting", "Alerts not yet delivered", "destination", waiting)
        yield _gauge("alerts_failed", "Undelivered alerts in the record", "destination", failed)


def _gauge(name: str, meaning: str, labels: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"curvecast_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge
