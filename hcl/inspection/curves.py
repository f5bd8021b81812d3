"""The curves of a soft NGLVQ, in the columns' own names and units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from hcl._validation import Array, check_count
from hcl.beyond.columns import Column, column_names
from hcl.beyond.soft_granules import SoftNGLVQClassifier
from hcl.inspection.wording import axis_labels

PANELS_ACROSS = 3
MAX_BARS = 8  # In a panel of categories, the most frequent.
MAX_SUBGROUPS = 3  # In a panel, those that differ most from their classes.
LEAST_DIFFERENCE = 0.5  # In log-odds: the root mean square gap at which a subgroup is drawn.
MAX_NAME, PANEL_WIDTH = 18, 32  # In characters.
DRAWN_QUANTILES = 0.01, 0.99  # A curve leaves out the most extreme samples.
GREY = "0.55"


def plot_curves(
    model: Any, columns: int | Sequence[Any] = 6, *, classes: Any = None, ax: Any = None
) -> Array:
    """Draw what each column adds to the log-odds in a fitted `SoftNGLVQClassifier`.

    Numbers give curves above a histogram of the training samples, with a diamond for a missing
    value. Categories give bars, with their frequencies. The height 0 is that of an average sample.
    With two classes, the curve is the log-odds of the second against the first. With more, each
    class's curve is relative to the mean of all.

    If a class has several prototypes, its curve is their mean, weighted by their sizes. That is
    only a summary, so the subgroups that differ most from it are drawn too, as dotted lines or as
    dots. `SoftNGLVQClassifier.explain` is exact for any number of prototypes.

    Parameters
    ----------
    model : SoftNGLVQClassifier or Pipeline
        Fitted. For a pipeline, the names and units are those that reach its last step.
    columns : int or sequence, default=6
        How many of the most important columns to draw, or else their names or positions.
    classes : sequence or None, default=None
        The classes to draw. By default, the second of two, or all of more.
    ax : Axes, sequence of Axes or None, default=None
        One for each column. By default they are made in a new figure.

    Returns
    -------
    ndarray of Axes
        One for each column.

    Examples
    --------
    >>> import hcl
    >>> model = hcl.SoftNGLVQClassifier(random_state=0).fit(*hcl.load_dataset("pima"))
    >>> hcl.plot_curves(model, 1)[0].get_xlabel()
    'Plas'
    """
    model, names = _model_and_names(model)
    if isinstance(columns, int | np.integer):
        check_count("columns", columns)
        chosen = np.argsort(-model.feature_importances_, kind="stable")[:columns].tolist()
        if ax is not None:
            chosen = chosen[: np.size(ax)]
    else:
        chosen = _positions(columns, names)
    labels = model.classes_.tolist()
    if classes is None:
        classes = labels[1:] if len(labels) == 2 else labels
    shown = [classes] if np.isscalar(classes) else list(classes)
    if not shown or not set(shown) <= set(labels):
        raise ValueError(f"classes must be among {labels}; got {classes!r}.")

    axes = _new_axes([model.columns_[at] for at in chosen]) if ax is None else np.ravel(ax)
    if len(axes) != len(chosen):
        raise ValueError(f"ax holds {len(axes)} axes for {len(chosen)} columns.")
    legend: dict[str, Any] = {}
    for panel, position in zip(axes, chosen):
        draw = _draw_numbers if len(model.columns_[position].quantiles) else _draw_categories
        legend |= draw(panel, model, position, shown)
        panel.axhline(0, color=GREY, linewidth=0.6)
        panel.set_xlabel(names[position], parse_math=False)
    for panel in axes[::PANELS_ACROSS]:
        panel.set_ylabel("added to the log-odds")
    _add_legend(axes[0], legend, above_figure=ax is None)
    return axes


def _model_and_names(model: Any) -> tuple[SoftNGLVQClassifier, list[str]]:
    last = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(last, SoftNGLVQClassifier):
        raise TypeError(f"plot_curves needs a SoftNGLVQClassifier; got {type(last).__name__}.")
    check_is_fitted(last)
    if last is not model and len(model) > 1 and not hasattr(last, "feature_names_in_"):
        try:
            return last, [str(name) for name in model[:-1].get_feature_names_out()]
        except AttributeError:  # A step that does not name its output.
            pass
    return last, column_names(last)


def _positions(wanted: Any, names: list[str]) -> list[int]:
    """The positions of the ``wanted`` columns, each given by its name or its position."""
    known = {key: position for position, name in enumerate(names) for key in (position, name)}
    keys = [wanted] if isinstance(wanted, str) else list(wanted)
    if not keys or not set(keys) <= set(known):
        raise ValueError(f"columns must be names or positions of columns; got {wanted!r}.")
    return [known[key] for key in keys]


def _new_axes(columns: list[Column]) -> Array:
    import matplotlib.pyplot as plt

    count, across = len(columns), min(len(columns), PANELS_ACROSS)
    down = math.ceil(count / across)
    rows_with_names = {at // across for at, column in enumerate(columns) if column.categories}
    size = 0.8 + 2.4 * across, 0.5 + 2.1 * down + 1.1 * len(rows_with_names)  # In inches.
    _, grid = plt.subplots(
        down, across, figsize=size, sharey=True, squeeze=False, layout="constrained"
    )
    for unused in grid.ravel()[count:]:
        unused.remove()
    return grid.ravel()[:count]


def _curves(model: Any, position: int, values: Array, shown: list[Any]) -> tuple[Array, Array]:
    """The ``shown`` classes' curves and all prototypes', less the other class's or the mean."""
    by_prototype = model.column_scores(position, values)
    membership = (model.classes_[:, None] == model.prototype_labels_) * model.prototype_proportions_
    by_class = membership @ by_prototype
    places = model.classes_.searchsorted(shown)
    mean = np.broadcast_to(by_class.mean(axis=0), by_class.shape)
    rivals = by_class[::-1] if len(by_class) == 2 else mean
    own_rivals = rivals[model.classes_.searchsorted(model.prototype_labels_)]
    return (by_class - rivals)[places], by_prototype - own_rivals


def _distinct_subgroups(model: Any, position: int, shown: list[Any]) -> list[tuple[int, int]]:
    """The prototypes that differ most from their classes here, with their places in ``shown``."""
    values, proportions = model.columns_[position].distribution()
    by_class, by_prototype = _curves(model, position, values, shown)
    found = []
    for place, label in enumerate(shown):
        for prototype in np.flatnonzero(model.prototype_labels_ == label).tolist():
            gap = np.sqrt(proportions @ (by_prototype[prototype] - by_class[place]) ** 2)
            if gap > LEAST_DIFFERENCE:
                found.append((gap * model.prototype_proportions_[prototype], prototype, place))
    return [(prototype, place) for _, prototype, place in sorted(found)[-MAX_SUBGROUPS:]]


def _draw_numbers(ax: Any, model: Any, position: int, shown: list[Any]) -> dict[str, Any]:
    """Draw one numeric column, and return its entries for the legend."""
    column: Column = model.columns_[position]
    low, high = np.quantile(column.quantiles, DRAWN_QUANTILES, method="nearest")
    if low == high:
        low, high = column.quantiles[[0, -1]]
    grid = np.linspace(low, high, 200)
    by_class, by_prototype = _curves(model, position, np.append(grid, np.nan), shown)
    legend = {}
    for place, (label, curve) in enumerate(zip(shown, by_class)):
        (legend[f"class {label}"],) = ax.plot(grid, curve[:-1], color=f"C{place}")
        if len(column.levels):
            beside = high + 0.1 * (high - low)
            (legend["missing value"],) = ax.plot(beside, curve[-1], "D", color=f"C{place}")
    for prototype, place in _distinct_subgroups(model, position, shown):
        curve = by_prototype[prototype]
        (legend["a subgroup"],) = ax.plot(grid, curve[:-1], ":", color=f"C{place}")

    ax.locator_params(axis="x", nbins=4)
    counts, edges = np.histogram(column.quantiles.clip(low, high), bins=25)
    strip = ax.get_xaxis_transform()  # Heights as proportions of the panel.
    heights = 0.15 * counts / counts.max()
    legend["training samples"] = ax.fill_between(
        edges, np.append(heights, 0), step="post", transform=strip, color=GREY, alpha=0.3, lw=0
    )
    return legend


def _draw_categories(ax: Any, model: Any, position: int, shown: list[Any]) -> dict[str, Any]:
    """Draw one column of categories, and return its entries for the legend."""
    column: Column = model.columns_[position]
    frequent = np.sort(np.argsort(-column.proportions, kind="stable")[:MAX_BARS])
    by_class, by_prototype = _curves(model, position, column.levels[frequent], shown)
    ticks, width = np.arange(len(frequent)), 0.8 / len(shown)
    offsets = width * (np.arange(len(shown)) - (len(shown) - 1) / 2)
    legend = {}
    for place, (label, heights) in enumerate(zip(shown, by_class)):
        legend[f"class {label}"] = ax.bar(ticks + offsets[place], heights, width, color=f"C{place}")
    for prototype, place in _distinct_subgroups(model, position, shown):
        heights = by_prototype[prototype]
        (legend["a subgroup's bar"],) = ax.plot(ticks + offsets[place], heights, ".", color=GREY)

    names = axis_labels(np.take(column.level_names(), frequent), MAX_NAME)
    texts = [f"{name} ({part:.0%})" for name, part in zip(names, column.proportions[frequent])]
    is_crowded = len(texts) * max(map(len, texts)) > PANEL_WIDTH
    ax.set_xticks(ticks, texts, parse_math=False, size="small", rotation=90 if is_crowded else 0)
    if len(frequent) < len(column.levels):
        ax.set_title(f"the {len(frequent)} most frequent categories", fontsize="small")
    return legend


def _add_legend(ax: Any, entries: dict[str, Any], above_figure: bool) -> None:
    handles, labels = list(entries.values()), list(entries)
    if above_figure:
        across = len(ax.figure.axes[:PANELS_ACROSS]) + 1
        legend = ax.figure.legend(
            handles, labels, loc="outside upper center", ncols=across, frameon=False
        )
    else:
        legend = ax.legend(handles, labels, fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)
