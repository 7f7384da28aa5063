"""A benchmark's figures, from its tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from app.client.results.style import BLUE, GREY, ORANGE, lighten
from app.client.text import printable

LONGEST_LABEL = 32
LOWEST_SKILL = -1  # That is drawn, so that one bad model does not hide the gaps between the others.


def skill(board: pd.DataFrame, reference: str) -> Figure:
    figure, axes = _rows_of(board["model"], width=7)
    for row, each in enumerate(board.to_dict("records")):
        colour = GREY if each["baseline"] else ORANGE if each["outside"] else BLUE
        axes.plot(np.array([each["skill_lower"], each["skill_upper"]], float), [row] * 2, c=colour)
        marker = "o" if each["skill"] > LOWEST_SKILL else "<"
        axes.plot(max(each["skill"], LOWEST_SKILL), row, marker, c=colour, clip_on=False)
    axes.axvline(0, color=GREY, linestyle="--", linewidth=1)
    axes.set_xlim(left=max(axes.get_xlim()[0], LOWEST_SKILL))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"Share of the error of {_text(reference)} removed, with its 95% interval")
    lighten(axes)
    return figure


def wins(rates: pd.DataFrame) -> Figure:
    return _grid(rates, "Share of the series on which the row beats the column", "RdBu", 0, 1)


def importance(table: pd.DataFrame) -> Figure:
    grid = table.pivot(index="family", columns="model", values="importance")
    grid = grid.loc[grid.max(axis=1).sort_values(ascending=False).index]
    title = "Rise in test error when a family of features is shuffled"
    return _grid(grid, title, "Blues", 0, max(float(table["importance"].max()), 0.1))


def predictions(rows: pd.DataFrame) -> Figure:
    """One model's forecasts of growth beside what happened, in a panel for each series."""
    groups = [*rows[rows["scored"]].groupby("series", sort=False)]
    figure = Figure(figsize=(8, 0.8 + 1.9 * len(groups)), layout="constrained")
    for axes, (name, own) in zip(
        figure.subplots(len(groups), squeeze=False).flat, groups, strict=True
    ):
        prices = own[["actual", "forecast", "lower", "upper"]].astype(float)
        change, times = 100 * (prices.div(own["last"], axis=0) - 1), own["target_time"]
        axes.plot(times, change["actual"], c=GREY, linewidth=1, label="Actual")
        axes.plot(times, change["forecast"], c=BLUE, linewidth=1.2, label="Forecast")
        axes.set_ylim(axes.get_ylim())  # A wide interval must not flatten the lines.
        band = (times, change["lower"], change["upper"])
        axes.fill_between(*band, color=BLUE, alpha=0.15, linewidth=0, label="Interval")
        axes.set_title(f"{_text(name)}: {_text(own['model'].iloc[0])}", loc="left", fontsize=10)
        axes.set_ylabel("Change, %")
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
        lighten(axes)
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper right", ncols=3, frameon=False)
    return figure


def _grid(table: pd.DataFrame, title: str, colours: str, least: float, most: float) -> Figure:
    figure, axes = _rows_of(table.index, width=max(3 + 0.6 * table.shape[1], 6.5), extra=1.2)
    image = axes.pcolormesh(
        *(np.arange(size) for size in table.shape[::-1]), table, cmap=colours, vmin=least, vmax=most
    )
    for (row, column), value in np.ndenumerate(table.to_numpy(float)):
        if not np.isnan(value):
            is_dark = sum(image.to_rgba(np.array(value))[:3]) < 1.5
            style = {
                "ha": "center",
                "va": "center",
                "size": 8,
                "c": "white" if is_dark else "black",
            }
            axes.text(column, row, f"{round(100 * value)}%", style)
    axes.set_xticks(range(table.shape[1]), map(_text, table.columns), rotation=40, ha="right")
    axes.set_frame_on(False)
    figure.suptitle(title, fontsize=11)
    return figure


def _rows_of(labels: Iterable[object], width: float, extra: float = 0) -> tuple[Figure, Axes]:
    names = [*map(_text, labels)]
    figure = Figure(figsize=(width, 1 + extra + 0.3 * len(names)), layout="constrained")
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    return figure, axes


def _text(label: object) -> str:
    """Matplotlib would read what is between two dollar signs as a formula."""
    text = printable(label)
    half = LONGEST_LABEL // 2
    short = text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[-half:]}"
    return short.replace("$", r"\$")
