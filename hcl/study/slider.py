"""A figure with a slider. Its frames are drawn in advance, so it needs no kernel or network."""

from collections.abc import Callable, Sequence
from html import escape

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hcl._validation import Array
from hcl.study import page, plots
from hcl.study.evaluation import thinned

MAX_POINTS = 2000  # More would only hide each other.
_SHOW_FRAME = (
    "const box = this.closest('.hcl-slider'), frames = box.querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.hidden = i != this.value);"
    "box.querySelector('output').textContent = this.ariaValueText = frames[this.value].alt"
)


def frames(
    draw: Callable[[int], Figure],
    titles: Sequence[str],
    caption: str,
    start: int = 0,
    name: str | None = None,
) -> None:
    """Show the figure ``draw(i)`` and the read-out ``titles[i]`` for the slider's position ``i``.

    Print shows the frame ``start``. A ``name`` lets prose cite the figure.
    """
    figures, pictures = [], []
    for i in range(len(titles)):
        figures.append(draw(i))
        pictures.append(page.picture(figures[i]))
    images = "".join(
        f'<img src="data:image/png;base64,{png}" alt="{escape(title)}" width="{width}"'
        f"{'' if i == start else ' hidden'}>"
        for i, (title, (png, width)) in enumerate(zip(titles, pictures))
    )
    first, (_, width) = escape(titles[start]), pictures[start]
    html = (
        f'<div class="hcl-slider {page.NO_MATHS}" style="max-width:{width}px">'
        f'<label style="display:block">Drag to change the figure<input type="range" min="0" '
        f'max="{len(titles) - 1}" value="{start}" aria-valuetext="{first}" autocomplete="off" '
        f'style="display:block;width:100%;margin:0" oninput="{_SHOW_FRAME}"></label>'
        f'<output style="display:block">{first}</output>{images}</div>'
    )
    page.figure(figures[start], caption, name, html)


def slider(
    xy: Array,
    classes: Array,
    groups: list[Array],
    bars: pd.DataFrame,
    bar_label: str,
    caption: str,
    start: int = 0,
    name: str | None = None,
    above: Callable[[Axes, int], None] | None = None,
) -> None:
    """`frames` of a scatter plot above a bar chart.

    Frame ``i`` colours the samples by ``groups[i]`` and draws the bars in row ``i`` of ``bars``,
    whose index holds the read-outs. ``above(ax, i)`` draws one more panel on top.
    """
    shown = thinned(len(xy), MAX_POINTS)
    bar_names, longest = list(map(str, bars.columns)), bars.max().max()
    heights = [2.3, 0.55 + 0.17 * len(bar_names)]
    if above:
        heights.insert(0, 1.6)

    def draw(i: int) -> Figure:
        fig = plt.figure(figsize=(plots.NARROW, sum(heights)), layout="constrained")
        # In subfigures, the bars' long names take no width from the other panels.
        parts = fig.subfigures(len(heights), height_ratios=heights, squeeze=False)
        axes = [part.subplots() for part in parts.ravel()]
        if above:
            above(axes[0], i)
        plots.scatter(axes[-2], xy[shown], groups[i][shown], classes[shown])
        axes[-1].barh(bar_names[::-1], bars.iloc[i].to_numpy()[::-1], color=plots.GREY)
        axes[-1].set(xlabel=bar_label, xlim=(0, 1.05 * longest or 1))
        return fig

    frames(draw, list(map(str, bars.index)), caption, start, name)
