"""The reports of the experiments: each paper's flaws, real pools, and the circuit's twin."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd

from app.cli import terminal, views
from app.cli.papers import crypto, curve
from app.cli.papers.report import Report
from app.cli.papers.run import NAIVE, as_frame, beside, published
from app.cli.terminal import Json
from app.errors import Invalid
from app.experiments import circuit, crypto_flaws, curve_flaws
from app.experiments.runs import Variants, checked_models, under_protocols
from app.forecasting.data.series import Series
from app.forecasting.evaluation.scores import leaderboard_rows
from app.forecasting.models.registry import BASELINES
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.targets import VIRTUAL_PRICE

CONTROL = "trailing_7d"
COUNTS = {"test_rows": 0}
SKILL = ["protocol", "model", "skill", "skill_lower", "skill_upper", "verdict", "direction_pct"]
NAIVE_NOTE = (
    f"Columns that start with `paper` are the published figures, and `naive` is `{NAIVE}` on the "
    "same test rows."
)


@dataclass(frozen=True, eq=False)
class Experiment:
    variants: Variants
    """The scores on every series that was not skipped."""
    names: set[str]
    seeds: Sequence[int]
    failures: list[Json]

    @classmethod
    def run(
        cls,
        measure: Callable[[Series, Sequence[int]], Variants],
        series: Sequence[Series],
        seeds: Sequence[int],
    ) -> Self:
        """A series counts in every variant or in none, so that their means compare."""
        variants: Variants = defaultdict(list)
        names, failures = set(), []
        with terminal.progress_bar() as show:
            for done, each in enumerate(series):
                show(f"Training on {each.name}", done / len(series))
                try:
                    for variant, scores in measure(each, seeds).items():
                        variants[variant] += scores
                    names.add(each.name)
                except Invalid as problem:
                    failures.append({"series": each.name, "model": "all", "reason": problem.cause})
        if not names:
            raise Invalid(f"No series could be tested. {failures[0]['reason']}")
        views.failures(failures)
        return cls(variants, names, seeds, failures)

    def report(self, out: Path, title: str) -> Report:
        report = Report(out, title)
        report.text(f"{len(self.names)} series. Seeds: {', '.join(map(str, self.seeds))}.")
        return report

    def board(self, key: str, models: Sequence[str]) -> pd.DataFrame:
        """A row for each variant, named in the column `key`, and each of `models`."""
        rows = []
        for variant, scores in self.variants.items():
            by_model = {row["model"]: row for row in leaderboard_rows(scores)}
            rows += [{key: variant, **by_model[model]} for model in models]
        return as_frame(rows)

    def flaws(self, models: Sequence[str], table: str, measures: Sequence[str]) -> pd.DataFrame:
        """Each measure is ours, then that in a published table, then the naive forecast's."""
        ours = beside(self.board("flaw", models), table, ["model"], "flaw", "test_rows")
        naive = self.board("flaw", [NAIVE]).set_index("flaw").add_prefix("naive_")
        columns = [prefix + name for name in measures for prefix in ("", "paper_", "naive_")]
        return ours.join(naive, on="flaw")[["flaw", "model", *columns, "test_rows"]]


def curve_report(
    pools: Sequence[Series], out: Path, names: Sequence[str] | None, seeds: Sequence[int]
) -> Report:
    models = checked_models(names or curve.MODELS)
    found = Experiment.run(partial(curve_flaws.measure, models=models), pools, seeds)
    report = found.report(out, curve.TITLE)
    report.caution_unless(found.names == set(published("curve-table-2")["series"]))
    report.section(
        "One flaw at a time",
        f"`{curve_flaws.IN_ROWS}`: lags, windows and the horizon count rows and not hours. "
        f"`{curve_flaws.EARLY}`: every model but the trees lacks the newest row. The authors' "
        f"code has `{curve_flaws.BOTH}`. Errors are on the percentage return. {NAIVE_NOTE}",
    )
    table = found.flaws(models, "curve-table-1", ["direction_pct", "mae"])
    report.table("flaws", table, curve.DIGITS | COUNTS)
    report.finish(found.failures)
    return report


def crypto_report(
    coins: Sequence[Series],
    out: Path,
    names: Sequence[str] | None,
    seeds: Sequence[int],
    long_training: bool,
) -> Report:
    models = checked_models([*(names or crypto_flaws.RECURRENT), CONTROL])
    measure = partial(crypto_flaws.measure, models=models, long_training=long_training)
    found = Experiment.run(measure, coins, seeds)
    report = found.report(out, crypto.TITLE)
    report.caution_unless(found.names == set(published("crypto-table-3")["series"]))
    if long_training:
        settings = ", ".join(f"{k}={v}" for k, v in crypto_flaws.LONG_TRAINING.items())
        report.text(f"The networks are trained as in the authors' code: {settings}.")
    report.section(
        "With and without the flaw",
        f"`{crypto_flaws.LATE}`: each test day gets the difference predicted from a window that "
        f"holds its answer. `{CONTROL}` is a control: it averages the newest seven days, so it "
        f"must gain from that. Errors are on min-max scaled prices. {NAIVE_NOTE}",
    )
    table = found.flaws(models, "crypto-table-2", ["rmse", "mae"])
    report.table("flaws", table, crypto.DIGITS | COUNTS)
    report.finish(found.failures)
    return report


def real_pools_report(
    pools: Sequence[Series], out: Path, names: Sequence[str] | None, seeds: Sequence[int]
) -> Report:
    models = checked_models([*(names or curve.MODELS), *BASELINES])
    measure = partial(under_protocols, models=models, protocols=[CURVE_PAPER])
    found = Experiment.run(measure, pools, seeds)
    report = found.report(out, "The Curve paper's recipe on real pools")
    _skills(report, found, models)
    report.finish(found.failures)
    return report


def circuit_report(pools: Sequence[Series], out: Path, seeds: Sequence[int]) -> Report:
    measure = partial(under_protocols, models=circuit.MODELS, protocols=circuit.PROTOCOLS)
    found = Experiment.run(measure, pools, seeds)
    report = found.report(out, "Does the circuit add anything?")
    report.section(
        "The QNN against its classical twin",
        "Skill is the share of the twin's error that the QNN removes, as a geometric mean over "
        "the pools. Errors are averaged over the seeds. The 95% intervals and the p-values allow "
        "for there being one test for each protocol.",
    )
    gaps = [{"protocol": name, **circuit.gap(scores)} for name, scores in found.variants.items()]
    report.table("gap", pd.DataFrame(gaps), 3)
    _skills(report, found, circuit.MODELS)
    report.finish(found.failures)
    return report


def _skills(report: Report, found: Experiment, models: Sequence[str]) -> None:
    report.section(
        "Beside the naive forecast",
        f"Skill is the share of `{VIRTUAL_PRICE.reference}`'s error that a model removes, as a "
        "geometric mean over the pools, with its 95% interval. A real pool's price almost always "
        "rises, so direction says little.",
    )
    report.table("skill", found.board("protocol", models)[SKILL], 3)
