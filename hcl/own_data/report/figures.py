"""The report's figures. They are narrow, so that their text stays legible on a phone."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hcl.inspection.profiles import Profiles, is_measured
from hcl.inspection.wording import axis_labels, in_words, number
from hcl.own_data.report.effects import steepest
from hcl.study import plots

MAX_LINES = 5  # Of more classes, those whose probabilities vary most are drawn.
N_EXTREMES = 4  # Of many categories, so many are drawn from each end of the probabilities.
MAX_SUBGROUPS, MAX_COUNTED_CLASSES, MAX_NAMED_CLASSES = 8, 10, 30
LINE_HEIGHT = 0.15  # In inches.
TITLE_LINE = 40  # In characters.


def _height(labels: list[str]) -> float:
    """The inches that these labels need, one above the other."""
    n_lines = max(label.count("\n") for label in labels) + 1
    return len(labels) * (0.06 + LINE_HEIGHT * n_lines)


def _panel(height: float) -> tuple[Figure, Any]:
    fig, (ax,) = plots.panels(height=height, width=plots.NARROW)
    return fig, ax


def importances(table: pd.DataFrame) -> Figure:
    """A bar for each column."""
    names = axis_labels(table.index)
    fig, ax = _panel(0.55 + _height(names))
    ax.barh(names, table["loss"], xerr=table["loss_sd"])
    ax.invert_yaxis()
    ax.set(xlabel="balanced accuracy lost")
    return fig


def _curve(ax: Any, curve: pd.DataFrame, name: str) -> None:
    present, missing = curve[curve.index.notna()], curve[curve.index.isna()]
    for label, colour, marker in zip(curve, plots.PALETTE, plots.MARKERS):
        ax.plot(present[label], color=colour, marker=marker, markersize=3)
        ax.hlines(missing[label], present.index.min(), present.index.max(), colour, ":")
    ax.xaxis.set_major_formatter(lambda value, _: number(value))
    ax.locator_params(nbins=4)
    ax.set(xlabel=name + (" (dotted: missing)" if len(missing) else ""), ylabel="probability")


def _categories(ax: Any, curve: pd.DataFrame, name: str) -> None:
    places = np.arange(len(curve))
    for label, colour, marker in zip(curve, plots.PALETTE, plots.MARKERS):
        ax.plot(curve[label], places, marker, color=colour, markersize=5)
    ax.set_yticks(places, axis_labels(map(in_words, curve.index)))
    ax.grid(axis="y", alpha=0.3)
    ax.set(xlabel="probability", ylim=(-0.5, len(curve) - 0.5))
    ax.figure.suptitle(name, fontsize="medium")


def effects(curves: dict[str, pd.DataFrame], X: pd.DataFrame) -> Figure:
    """A panel for each column's partial dependence, all on one scale of probability."""
    stacked = pd.concat(curves.values(), ignore_index=True)
    classes = (stacked.max() - stacked.min()).nlargest(MAX_LINES).index
    limits = stacked[classes].min(axis=None) - 0.03, stacked[classes].max(axis=None) + 0.03
    legend = axis_labels(classes)
    panels, heights = [], [0.1 + _height(legend) / min(len(legend), 2)]
    for name, shown in zip(curves, axis_labels(curves)):
        curve, shown = curves[name][classes], textwrap.fill(shown, TITLE_LINE)
        if is_measured(X[name]):
            panels.append((_curve, curve, shown, "ylim"))
            heights.append(1.1 + _height([shown]))
            continue
        curve = curve.sort_values(steepest(curve)[0])
        if len(curve) > 2 * N_EXTREMES:
            curve = pd.concat([curve.head(N_EXTREMES), curve.tail(N_EXTREMES)])
            shown += " (the extremes)"
        panels.append((_categories, curve, shown, "xlim"))
        heights.append(0.55 + _height([shown]) + _height(axis_labels(curve.index)))

    # Each panel is a subfigure, so that one's long category names do not narrow the others.
    fig = Figure(figsize=(plots.NARROW, sum(heights)), layout="constrained")
    top, *parts = np.ravel(fig.subfigures(len(heights), squeeze=False, height_ratios=heights))
    for part, (draw, curve, shown, probability_axis) in zip(parts, panels):
        ax = part.subplots()
        draw(ax, curve, shown)
        ax.set(**{probability_axis: limits})
    top.legend(ax.lines, legend, loc="center", ncols=2)
    return fig


def confusion(counts: pd.DataFrame) -> Figure:
    """The confusion matrix. The classes are numbered, since their names fit on one axis only."""
    numbers = [str(code + 1) for code in range(len(counts))]
    names = [f"{name} ({code})" for name, code in zip(axis_labels(counts.index), numbers)]
    is_named = len(counts) <= MAX_NAMED_CLASSES
    fig, ax = _panel(0.75 + _height(names) if is_named else plots.NARROW)
    sns.heatmap(
        counts.div(counts.sum(axis=1), axis=0).set_axis(numbers, axis=1),
        annot=counts.to_numpy() if len(counts) <= MAX_COUNTED_CLASSES else None,
        fmt="d",
        cmap="Blues",
        vmin=0,
        vmax=1,
        cbar=False,
        yticklabels=names if is_named else False,
        ax=ax,
    )
    ax.tick_params(rotation=0)
    ax.set(xlabel="predicted class", ylabel="true class")
    return fig


def reliability(bins: pd.DataFrame) -> Figure:
    """How often a class was the true one, against the probability that it was given."""
    fig, ax = _panel(2.2)
    ax.plot([0, 1], [0, 1], ":", color=plots.GREY)
    ax.vlines(bins["probability"], bins["low"], bins["high"])
    ax.plot(bins["probability"], bins["observed"], "o", markersize=4)
    ax.set(xlabel="stated probability", ylabel="observed proportion")
    return fig


def subgroups(profiles: Profiles, numbers: list[int]) -> Figure:
    """These subgroups in the three columns that mark them most."""
    fig, ax = _panel(1)
    profiles.draw(ax, numbers, max_columns=3)
    ax.set(ylabel=None)
    names = [label.get_text() for label in ax.get_yticklabels()]
    slanted = max(label.get_window_extent().height for label in ax.get_xticklabels()) / fig.dpi
    fig.set_figheight(0.5 + _height(names) + slanted)
    return fig
