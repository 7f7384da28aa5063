"""Which of a benchmark's series and rows make up one board."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from app.errors import NotFound
from app.forecasting.targets import Kind
from app.remedies import drop_option
from app.services.benchmarks.predictions import no_result
from app.services.benchmarks.read import erratic_names
from app.store import benchmarks
from app.store.tables import BenchmarkRow, Json, MemberRow


def requested_members(
    session: Session, benchmark: BenchmarkRow, series: str | None, kind: Kind | None
) -> list[MemberRow]:
    """One series, or all of one kind: by default the pools, if any was scored."""
    members = benchmarks.members(session, benchmark.id)
    if not (members := [each for each in members if series in (None, each.name)]):
        raise no_result(session, benchmark, series, None)
    has_pools = any(m.kind == "pool" for m in members) and (series or board_of(benchmark, "pool"))
    kind = kind or ("pool" if has_pools else "coin")
    if not (members := [each for each in members if each.kind == kind]):
        raise NotFound(f"Benchmark {benchmark.id} has no such {kind}.", drop_option("kind"))
    return members


def board_of(benchmark: BenchmarkRow, kind: Kind) -> list[Json]:
    """Release 0.1.0 kept one board for both kinds."""
    return [row for row in benchmark.leaderboard or () if row.get("kind", kind) == kind]


def left_off_board(benchmark: BenchmarkRow, members: Iterable[MemberRow]) -> list[str]:
    """The erratic series, under a protocol that heeds events. They count if there are no others."""
    return erratic_names(members) if benchmark.spec.protocol.cleans else []


def rivals(rows: Iterable[Json]) -> int:
    """How many tests a verdict is corrected for. Outside models change nobody else's verdict."""
    return max(sum(not row.get("outside") for row in rows) - 1, 1)
