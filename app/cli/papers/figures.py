"""The reports' figures."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from app.cli.papers.run import NAIVE
from app.client.results.style import BLUE, GREEN, GREY, ORANGE, lighten

PAPER, OURS, NOISE = "Paper", "Curvecast", "Curvecast on white noise"
MARKS = {PAPER: (ORANGE, "D"), OURS: (BLUE, "o"), NOISE: (GREEN, "s")}
Sources = Mapping[str, pd.DataFrame]


def comparison(title: str, panels: Mapping[str, tuple[str, Sources]]) -> Figure:
    """A panel for each label: one measure of every model by each source, and the naive forecast."""
    ours = next(iter(panels.values()))[1][OURS]
    models = [each for each in ours["model"] if each != NAIVE]
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    size = (2.5 + 3.2 * columns, 0.8 + rows * (0.8 + 0.36 * len(models)))
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(wspace=0.08))
    for at, (label, (measure, sources)) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, at + 1)
        _dots(axes, models, measure, sources)
        axes.set_xlabel(label, parse_math=False)
        axes.tick_params(labelleft=at % columns == 0)
    figure.suptitle(title)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    return figure


def differenced(name: str, prices: "pd.Series[float]") -> Figure:
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(prices, color=BLUE, linewidth=1, label="Close")
    axes.plot(prices.diff(), color=ORANGE, linewidth=0.7, label="Change from the close before")
    axes.set_title(f"{name}: the price and its differences", parse_math=False)
    axes.set_ylabel("Price")
    axes.legend(frameon=False)
    lighten(axes)
    return figure


def _dots(axes: Axes, models: list[str], measure: str, sources: Sources) -> None:
    for at, (source, frame) in enumerate(sources.items()):
        values = frame.set_index("model")[measure].astype(float).reindex(models)
        nudge = 0.2 * (at - (len(sources) - 1) / 2)  # Or equal values would hide each other.
        colour, marker = MARKS[source]
        places = [row + nudge for row in range(len(models))]
        axes.scatter(values, places, s=30, color=colour, marker=marker, label=source, zorder=3)
    for naive in sources[OURS].loc[sources[OURS]["model"] == NAIVE, measure]:
        axes.axvline(naive, color=GREY, linestyle="--", linewidth=1, label="No change")
    axes.set_yticks(range(len(models)), models)
    axes.set_ylim(len(models) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.margins(x=0.08)
    lighten(axes)
