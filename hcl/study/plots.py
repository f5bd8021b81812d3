"""The book's look, and the figures that several chapters draw."""

import math
import warnings
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from hcl._validation import Array

# Okabe and Ito's colour-blind-safe colours, then some of Tol's.
PALETTE = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #332288 #882255 #999933 #000000".split()
GREY, OUTLIER, MARKERS = "#8a8a8a", "#c4c4c4", "os^DvP*X<>"
WIDE, NARROW = 7.2, 4.2  # A figure's width in inches: the page's, and one that suits a phone too.
_METHODS = {
    "NGLVQ relative": "#56B4E9",
    "NGLVQ": "#0072B2",
    "LVQ": "#332288",
    "Hidden classes": "#009E73",
    "DC-KNN1": "#D55E00",
    "DC-KNN2": "#E69F00",
    "Kmeans-KNN": "#882255",
    "Soft NGLVQ": "#44AA99",
    "Soft DC-KNN": "#999933",
    "KNN": "#000000",
    "Worst-class tuned": "#CC79A7",
}

_STYLE: dict[Any, Any] = {
    "figure.dpi": 120,
    "figure.facecolor": "white",  # So that a figure stays legible in the dark theme.
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": plt.cycler(color=PALETTE),  # type: ignore[attr-defined]
    "legend.frameon": False,
    "text.parse_math": False,  # A reader's "$x$" is text.
}


def use_book_style() -> None:
    """Give all later figures the book's look. Each chapter calls this once."""
    plt.rcParams.update(_STYLE)
    warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")


def colour(method: str) -> str:
    """A method's colour throughout the book. Other classifiers are grey."""
    return next((c for name, c in _METHODS.items() if method.startswith(name)), GREY)


def line_style(method: str) -> dict[str, Any]:
    """A method's line: dashed for a printed or raw variant."""
    dashed = method.endswith(("printed", "raw"))
    return {"color": colour(method), "linestyle": "--" if dashed else "-", "label": method}


def by_method(methods: pd.Series) -> dict[str, Any]:
    """Arguments that make seaborn's ``lineplot`` give each of ``methods`` its `line_style`."""
    dashed = {m: line_style(m)["linestyle"] == "--" for m in methods.unique()}
    return {
        "hue": methods,
        "style": methods,
        "palette": {method: colour(method) for method in dashed},
        "dashes": {method: (4, 2) if is_dashed else "" for method, is_dashed in dashed.items()},
    }


def panels(
    count: int = 1, columns: int = 3, height: float = 2.7, width: float = WIDE, **shared: Any
) -> tuple[Figure, Any]:
    """A figure, page-wide by default, with a flat list of ``count`` axes."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    fig, axes = plt.subplots(
        rows, columns, figsize=(width, height * rows), squeeze=False, layout="constrained", **shared
    )
    for spare in axes.ravel()[count:]:
        spare.remove()
    return fig, axes.ravel()[:count]


def legend_above(fig: Figure, ax: Axes, columns: int = 4) -> None:
    """One legend for all panels."""
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=columns)
    for panel in fig.axes:
        if legend := panel.get_legend():
            legend.remove()


def plane(X: Array) -> Array:
    """Two coordinates to draw samples in: the standardised principal components."""
    standardised = StandardScaler().fit_transform(np.asarray(X))
    components = PCA(min(2, *standardised.shape), random_state=0).fit_transform(standardised)
    return np.c_[components, np.zeros(len(X))][:, :2]


def group_colours(groups: Array) -> Array:
    """A colour for each sample's group, and grey for outliers (-1). Colours repeat after ten."""
    return np.where(groups < 0, OUTLIER, np.take(PALETTE, groups, mode="wrap"))


def scatter(
    ax: Axes,
    xy: Array,
    groups: Array,
    classes: Array | None = None,
    axis: str = "component",
    size: float = 14,
) -> None:
    """Samples coloured by group and shaped by class."""
    classes = groups if classes is None else classes
    colours = group_colours(groups)
    for code in np.unique(classes):
        in_class = classes == code
        marker = MARKERS[code % len(MARKERS)]
        x, y = xy[in_class, 0], xy[in_class, 1]
        ax.scatter(x, y, c=colours[in_class].tolist(), marker=marker, s=size, linewidths=0)
    ax.set(xlabel=f"{axis} 1", ylabel=f"{axis} 2")


def flat_tree(ax: Axes, place: Array, steps: Array, groups: Array, cut: float) -> None:
    """A reachability plot: at each sample's ``place``, the spanning tree's edge that reaches it.

    The ``cut`` is a horizontal line, and each run of edges below it is a cluster. The axis is
    nearly logarithmic, so that one long edge does not hide the edges near the line.
    """
    reached = place > 0  # No edge leads to the first sample.
    colours = group_colours(groups[reached]).tolist()
    ax.vlines(place[reached], 0, steps[place[reached]], colors=colours)
    ax.set(xlabel="samples, in the order of a walk over the tree", ylabel="edge length")
    edges = steps[np.isfinite(steps)]
    longest = edges.max(initial=0)
    ax.set_ylim(0, 1.1 * longest or 1)
    typical = float(np.median(edges)) if edges.size else 0
    ax.set_yscale("asinh", linear_width=typical or 1)
    ticks = sorted({0, *(float(f"{length:.1g}") for length in (typical, longest / 2))})
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.axhline(cut, color="black", linestyle="--", linewidth=1.2)


def dots(ax: Axes, mean: pd.Series, spread: pd.Series, label: str) -> None:
    """One dot per method, top to bottom, with a bar of plus and minus ``spread``."""
    for row, (method, value) in enumerate(mean.items()):
        error = np.nan_to_num(spread[method])
        ax.errorbar(value, row, xerr=error, fmt="o", color=colour(str(method)))
    ax.set_yticks(range(len(mean)), mean.index)
    ax.set(xlabel=label, ylim=(len(mean) - 0.5, -0.5))
    ax.grid(axis="x", alpha=0.3)


def score_dots(scores: pd.DataFrame, height: float = 2.0) -> Figure:
    """Accuracy beside critical sensitivity, for one dataset's rows of `evaluation.summarise`."""
    fig, axes = panels(2, height=height, sharey=True)
    for ax, score in zip(axes, ["accuracy", "critical_sensitivity"]):
        dots(ax, scores[score], scores[f"{score}_sd"], score.replace("_", " "))
    return fig


def curves_by_k(runs: pd.DataFrame) -> Figure:
    """Mean accuracy against K, with a panel per dataset and a line per method."""
    datasets = runs.groupby("dataset", sort=False)
    fig, axes = panels(len(datasets), height=2.6 if len(datasets) < 4 else 1.9)
    for ax, (name, rows) in zip(axes, datasets):
        styles = by_method(rows["method"])
        sns.lineplot(rows, x="K", y="accuracy", errorbar=None, lw=1.2, ax=ax, **styles)
        ax.set(title=name, xlabel="K", ylabel="accuracy")
        ax.xaxis.get_major_locator().set_params(integer=True)
    legend_above(fig, axes[0], 3)
    return fig


def interval_plot(table: pd.DataFrame, band: float, score: str, labels: list[str] | None) -> Figure:
    """Each method less its rival, with the interval, over a grey ``band`` either side of 0.

    Whatever the ``labels`` call the rows, the figure says which method "better" refers to.
    """
    fig, (ax,) = panels(height=1.0 + 0.26 * len(table))
    ax.axvspan(-100 * band, 100 * band, facecolor="#eee", linewidth=0)
    ax.axvline(0, color="black", lw=0.8)
    beside: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "va": "center"}
    for place, row in enumerate(table.itertuples()):
        low, high, note = 100 * row.low, 100 * row.high, row.verdict
        if np.isfinite(high):
            ax.hlines(place, low, high, colour(row.method))
            note = f"{low:+z.2f} to {high:+z.2f}: {row.verdict}".replace("-", "−")
        ax.plot(100 * row.difference, place, "o", markersize=4, color=colour(row.method))
        ax.annotate(note, (1.02, place), **beside)
    ax.set_yticks(range(len(table)), labels or table["method"] + " − " + table["rival"])
    subject = table["method"].iloc[0] if table["method"].nunique() == 1 else "the first method"
    ax.set_title(f"Verdicts are on {subject}, which is better to the right", loc="left")
    ax.set_xlabel(f"difference in {score.replace('_', ' ')}, in points")
    ax.set_ylim(len(table) - 0.5, -0.5)
    return fig
