"""From a request to a queued benchmark with frozen data."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from app.compute.scheduling.plan import Plan
from app.compute.scheduling.task_lifecycle import add_planned
from app.errors import Busy, Invalid, Problem
from app.forecasting.models.registry import DEFAULT_MODELS, with_implied
from app.forecasting.protocols import protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import TOTAL_YIELD
from app.remedies import drop_option
from app.schemas.benchmarks import BenchmarkInfo, BenchmarkRequest
from app.services.benchmarks.cancel import failing_on_error
from app.services.benchmarks.read import describe
from app.services.benchmarks.select_series import select_series
from app.services.benchmarks.variants import requested_models
from app.services.runtime import Runtime
from app.services.series import covariates
from app.services.series.lookup import chosen_target
from app.store import benchmarks, ledger
from app.store.tables import BenchmarkRow
from app.times import HOUR, now

MAX_ACTIVE = 100
DEFAULT_TRIALS = 8


def create(runtime: Runtime, request: BenchmarkRequest, key: str | None = None) -> BenchmarkInfo:
    """With the `key` of an earlier request, this returns that benchmark and starts nothing."""
    with runtime.database.write() as session:
        earlier = benchmarks.with_key(session, key) if key else None
        if earlier and BenchmarkRequest.model_validate_json(earlier.request) != request:
            raise Invalid(
                f"That Idempotency-Key started benchmark {earlier.id}, with another body."
            )
        info = describe(session, earlier or queue_benchmark(session, request, key, runtime.objects))
    runtime.wake()
    return info


def queue_benchmark(
    session: Session,
    request: BenchmarkRequest,
    key: str | None = None,
    objects: Mapping[str, str] | None = None,
    scheduled: bool = False,
) -> BenchmarkRow:
    protocol = protocol_named(request.protocol)
    requested, variants = requested_models(request.models or DEFAULT_MODELS, objects or {})
    folds = protocol.test_months or request.folds or 1
    tune = DEFAULT_TRIALS if request.tune is True else int(request.tune)
    if request.folds not in (None, folds):
        raise Invalid(f"{protocol.name} always has {folds} folds.", drop_option("folds"))
    if tune and not protocol.grids:
        raise Invalid(f"{protocol.name} has no grids to search.", drop_option("tune"))
    if request.test_share and protocol.test_months:
        raise Invalid(f"{protocol.name} always tests whole months.", drop_option("test_share"))
    if request.target == TOTAL_YIELD.name and not protocol.serves:
        raise Invalid(
            f"{protocol.name} forecasts prices, and not total yield.", drop_option("protocol")
        )
    if request.covariates and protocol.window is None:
        raise Invalid(f"{protocol.name} reads only past prices.", drop_option("covariates"))
    if len(benchmarks.active(session)) >= MAX_ACTIVE:
        raise Busy(f"{MAX_ACTIVE} benchmarks are waiting already. Cancel some, or try again later.")

    records = select_series(session, request, protocol.default_kind)
    share = request.test_share
    overrides = {} if share in (None, protocol.test_share) else {"test_share": share}
    target = chosen_target(records[0].kind, request.target)
    resolved = covariates.resolve(session, request.covariates, records)
    spec = Spec(target, request.horizon_hours * HOUR, protocol, overrides, resolved)
    models = with_implied(requested, target)
    benchmark = BenchmarkRow(
        spec=spec,
        models=models,
        variants=variants,
        importance=request.importance,
        folds=folds,
        seed=request.seed,
        repeats=request.repeats,
        tune=tune,
        simulated=records[0].simulated,
        scheduled=scheduled,
        idempotency_key=key,
        request=request.model_dump_json(),
        created=now(),
    )
    benchmarks.add(session, benchmark, records)
    named = [(each.kind, each.name) for each in records]
    plan = Plan(spec, named, models, folds, request.repeats, tune, variants)
    add_planned(session, benchmark.id, plan)
    if not (any(each.active_sync for each in records) or covariates.are_syncing(session, resolved)):
        _freeze(session, benchmark.id, waited=False)
    return benchmark


def freeze_waiting(runtime: Runtime) -> None:
    """Let the benchmarks start whose syncs have ended."""
    with runtime.database.read() as session:
        waiting = [each for each in benchmarks.active(session) if not each.frozen]
        ready = [each.id for each in waiting if not _awaits_sync(session, each)]
    for benchmark_id in ready:
        with (
            failing_on_error(runtime, benchmark_id, "Freezing"),
            runtime.database.write() as session,
        ):
            _freeze(session, benchmark_id, waited=True)
        runtime.wake()


def _awaits_sync(session: Session, benchmark: BenchmarkRow) -> bool:
    own = benchmarks.has_active_sync(session, benchmark.id)
    return own or covariates.are_syncing(session, benchmark.spec.covariates)


def _freeze(session: Session, benchmark_id: int, waited: bool) -> None:
    if not (benchmark := benchmarks.if_active(session, benchmark_id)):
        return
    benchmark.frozen = True
    try:
        joiner = covariates.Joiner(session, benchmark.spec.covariates, benchmark.simulated)
    except Problem as problem:
        ledger.close(session, "failed", problem.cause, benchmark_id=benchmark_id)
        return
    for member in benchmarks.members(session, benchmark_id, with_series=True):
        sync = member.series.sync if member.series and waited else None
        if sync and sync.status == "failed" and not sync.succeeded:
            reason = f"The sync of {member.name} failed: {sync.error}"
        elif sync and sync.status == "cancelled" and not sync.succeeded:
            reason = f"The first sync of {member.name} was cancelled."
        elif member.series and (checksum := joiner.snapshot(member.series)):
            member.snapshot = checksum
            continue
        else:
            reason = f"{member.name} has no observations: it was deleted, or its source had none."
        ledger.close(session, "failed", reason, benchmark_id=benchmark_id, series=member.name)
    for name in joiner.blank[:1]:  # The scores would say that it adds nothing.
        reason = f"The covariate {name} has no value at any row. Check that the dates overlap."
        ledger.close(session, "failed", reason, benchmark_id=benchmark_id)
