"""Which models and denominations a benchmark can backtest, whichever is asked for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy.orm import Session

from app.errors import Problem
from app.forecasting.allocation.backtest import overlapping
from app.forecasting.data.predictions import Predictions, scored_rows
from app.forecasting.models.registry import BASELINES, DEFAULT_MODEL
from app.remedies import Remedy
from app.store import benchmarks
from app.store.tables import BenchmarkRow, MemberRow


class Offer:
    def __init__(
        self,
        session: Session,
        benchmark: BenchmarkRow,
        pools: Sequence[MemberRow],
        replays_plan: bool,
    ) -> None:
        names = {each.name for each in pools}
        scores = benchmarks.scores(session, benchmark.id)
        self._results = [(s["series"], s["model"]) for s in scores if s["series"] in names]
        self._benchmark = benchmark
        finished = {model for _, model in self._results}
        self.models = [m for m in (*benchmark.models, *benchmark.outside_models) if m in finished]
        self.denominations = _denominations(session, benchmark, pools, replays_plan)

    def default_model(self, pools: Sequence[MemberRow]) -> str:
        """The first of the usual ones that finished on most of `pools`.

        Not the leaderboard's winner: that was picked on the very rows that this would trade on.
        """
        names = {each.name for each in pools}
        finished = Counter(model for name, model in self._results if name in names)
        trained = self._benchmark.models[len(BASELINES) :]
        usual = (DEFAULT_MODEL, *trained, self._benchmark.spec.reference)
        return max(usual, key=finished.__getitem__)

    @contextmanager
    def with_refusals(self) -> Iterator[None]:
        """A refusal within it that has no remedy of its own says what else can be chosen."""
        try:
            yield
        except Problem as problem:
            problem.remedy = problem.remedy or Remedy(
                action="choose_backtest", models=self.models, denominations=self.denominations
            )
            raise


def _denominations(
    session: Session, benchmark: BenchmarkRow, pools: Sequence[MemberRow], replays_plan: bool
) -> list[str]:
    """Judged by the reference's rows, which every pool that has any result has."""
    reference, target = benchmark.spec.reference, benchmark.spec.target
    found = benchmarks.predictions(session, benchmark.id, [reference])
    usable = defaultdict[str, dict[str, Predictions]](dict)
    for pool in pools:
        if pool.name in found and pool.series and (unit := pool.series.denomination):
            rows, tvl = (
                scored_rows(found[pool.name][reference]),
                pool.series.summary_for(target).get("tvl"),
            )
            if tvl if replays_plan else not rows["unranked"].all():
                usable[unit][pool.name] = rows
    # The plan can hold one pool against cash. Choosing the top pools takes two at once.
    return sorted(unit for unit, own in usable.items() if replays_plan or len(overlapping(own)) > 1)
