"""Which series a benchmark request means."""

from sqlalchemy import Connection

from app.errors import Invalid, TooLarge
from app.forecasting.data.series import Kind
from app.schemas.benchmarks import MAX_BENCHMARK_SERIES, BenchmarkRequest
from app.schemas.syncs import SyncRequest
from app.services.series.lookup import choices, normalised, require
from app.services.syncs import submit as sync
from app.sources import catalogue
from app.store import series
from app.store.database import Record


def select_series(connection: Connection, asked: BenchmarkRequest) -> list[Record]:
    """A named series that has a source but no data is queued for a sync."""
    if asked.pools is None and asked.coins is None:
        chosen = _everything(connection, "pool") or _everything(connection, "coin")
        if asked.protocol == "crypto-paper":
            chosen = _everything(connection, "coin") or chosen
    else:
        chosen = _named(connection, "pool", asked.pools) + _named(connection, "coin", asked.coins)
    if not chosen:
        raise Invalid(
            "There is nothing to benchmark. Upload a pool with POST /pools/{name}/observations, or "
            'name one from the catalogue, as in {"pools": ["steth"]}.'
        )
    if len(chosen) > MAX_BENCHMARK_SERIES:
        raise TooLarge(f"A benchmark takes at most {MAX_BENCHMARK_SERIES:,} series. Name fewer.")
    simulated = [each.name for each in chosen if each.simulated]
    if 0 < len(simulated) < len(chosen):
        raise Invalid(
            f"Real and simulated series never share a benchmark. Leave out {choices(simulated)}, "
            "or benchmark only those."
        )
    if len({each.name for each in chosen}) < len(chosen):
        raise Invalid("A pool and a coin have the same name. Benchmark them separately.")
    return chosen


def _everything(connection: Connection, kind: Kind) -> list[Record]:
    found = series.listed(connection, kind)
    usable = [each for each in found if each.observations or each.status in series.SYNCING]
    return [each for each in usable if not each.simulated] or usable


def _named(connection: Connection, kind: Kind, names: list[str] | None) -> list[Record]:
    chosen = []
    for name in sorted({normalised(each) for each in names or ()}):
        record = series.find(connection, kind, name)
        if not (record and record.observations):
            if (record and record.wanted) or catalogue.find(kind, name):
                record = sync.queue(connection, kind, name, SyncRequest())
            elif record:
                raise Invalid(
                    f"{name} has no observations left. Add some with "
                    f"POST /{kind}s/{{name}}/observations."
                )
        chosen.append(record or require(connection, kind, name))
    return chosen
