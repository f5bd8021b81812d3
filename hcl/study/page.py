"""What a notebook puts on its page: computed prose, tables and figures.

Result tables travel inside the executed notebook, so running one writes no file by itself.
"""

import inspect
import io
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown, display
from matplotlib.figure import Figure

from hcl.study import ABOUT, RESULT
from hcl.study.evaluation import by_method
from hcl.study.tables import flat, to_csv

# Dots per inch: a figure is saved with twice the pixels that it is shown at, to stay sharp.
SHOWN_DPI, SAVED_DPI = 110, 220
# Jupyter and the site would otherwise read a reader's "$x$" as maths.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


def text(value: Any) -> str:
    """Someone else's text, escaped so that Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(value).split()))


def listed(values: Iterable[Any]) -> str:
    """Names as escaped text: "a, b and c", or "none"."""
    *rest, last = [text(value) for value in values] or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def say(markdown: str) -> None:
    """Prose with computed numbers. Pass any reader's text through `text`."""
    display(Markdown(markdown))


def source(*definitions: Any) -> None:
    """Show the source code of functions or classes, as it stands in the library."""
    code = "\n\n".join(map(inspect.getsource, definitions))
    say(f"````python\n{code}````")


def notes(lines: Iterable[str]) -> None:
    """A list of plain-text notes, if there are any."""
    if items := [f"- {text(line)}" for line in lines]:
        say("\n".join(items))


def keep(frame: pd.DataFrame, name: str) -> None:
    """Keep a result table, which ``hcl run`` and ``hcl book`` write out as CSV."""
    display({RESULT: {"name": name, "csv": to_csv(frame)}, "text/plain": ""}, raw=True)


def keep_file(name: str, text: str) -> None:
    """Keep a text file, such as "summary.tex", which is written out beside the result tables."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"A kept file needs a plain name such as 'summary.tex', not {name!r}.")
    display({RESULT: {"name": name, "text": text}, "text/plain": ""}, raw=True)


def _show_caption(caption: str, of: str) -> None:
    """The plain-text caption ``of`` the "table" that follows, or of the "figure" before."""
    html = f'<p class="hcl-caption {NO_MATHS}">{escape(caption)}</p>'
    about = {"kind": f"{of} caption"}
    display({"text/html": html, "text/plain": caption}, metadata={ABOUT: about}, raw=True)


def _as_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """A table in which each number of "0.8 ± 0.1", "85 (80 to 90)" or "3 of 5" has a column."""
    number = r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
    pattern = (
        r"^(?P<value>#)%?(?: ± (?P<spread>#)%?| of (?P<total>#)| to (?P<upper>#)%?"
        r"| \((?P<bracketed>#)%?\)| \((?P<low>#)(?: to |–)(?P<high>#)\))?$"
    ).replace("#", number)
    columns = []
    for label, column in cells.items():
        words = column.astype(str).str.replace("−", "-")
        is_given = column.notna() & ~words.isin(["–", ""])
        parts = words.str.extract(pattern).dropna(axis=1, how="all")
        is_text = any(isinstance(cell, str) for cell in column)
        if is_text and "value" in parts and parts["value"][is_given].notna().all():
            unit = " (%)" if words.str.contains("%").any() else ""
            for part, values in parts.items():
                heading = label if part == "value" else f"{label}: {part}"
                columns.append(values.rename(f"{heading}{unit}"))
        else:
            columns.append(column)
    return pd.concat(columns, axis=1) if columns else cells


def _show_table(shown: pd.DataFrame, caption: str, name: str | None, digits: int = 3) -> None:
    cells = flat(shown).rename_axis(columns=None)
    body = cells.to_html(
        index=False, border=0, na_rep="–", float_format=f"{{:.{digits}f}}".format, justify="left"
    )
    # In a narrow column, the whole spread goes below the mean.
    body = body.replace("± ", "±\u00a0")
    html = f'<div class="hcl-table {NO_MATHS}">{body}</div>'
    about = {"kind": "table", "caption": caption, "name": name, "csv": to_csv(_as_numbers(cells))}
    _show_caption(caption, "table")
    bundle = {"text/html": html, "text/plain": cells.to_string(index=False)}
    display(bundle, metadata={ABOUT: about}, raw=True)


def table(frame: pd.DataFrame, caption: str, name: str | None = None, digits: int = 3) -> None:
    """Show a table under a plain-text caption. A ``name`` will `keep` it, and lets prose cite it."""
    if name:
        keep(frame, name)
        frame = flat(frame).rename(columns=lambda label: str(label).replace("_", " "))
    _show_table(frame, caption, name, digits)


def with_spread(mean: Any, spread: Any, digits: int = 3) -> Any:
    """Two like-shaped tables or columns as one of "mean ± spread"."""

    def join(m: float, s: float) -> str:
        if np.isnan(m):
            return "–"
        return f"{m:.{digits}f}" if np.isnan(s) else f"{m:.{digits}f} ± {s:.{digits}f}"

    result = mean.astype(object)
    with np.errstate(invalid="ignore"):
        result[:] = np.vectorize(join, otypes=[object])(mean.astype(float), spread.astype(float))
    return result


def picture(fig: Figure) -> tuple[str, int]:
    """Close a figure. Returns it as a PNG file in base 64, and the width to show it at."""
    fig.set_dpi(SAVED_DPI)
    if layout := fig.get_layout_engine():  # Left to `savefig`, this would cost a second drawing.
        layout.execute(fig)
        fig.set_layout_engine("none")
    buffer = io.BytesIO()
    fig.savefig(buffer, format="png", dpi=SAVED_DPI, metadata={"Software": None})
    plt.close(fig)
    return b64encode(buffer.getvalue()).decode(), round(SHOWN_DPI * fig.get_figwidth())


def svg(fig: Figure) -> str:
    """A figure as an SVG file, which is the same each time."""
    buffer = io.StringIO()
    with plt.rc_context({"svg.hashsalt": "hcl"}):
        fig.savefig(buffer, format="svg", dpi=SAVED_DPI, metadata={"Date": None})
    return buffer.getvalue()


def figure(fig: Figure, caption: str, name: str | None = None, html: str = "") -> None:
    """Show and close a figure. The plain-text caption is also its alternative text.

    A ``name`` lets prose cite it. On a screen, any ``html`` takes the figure's place.
    """
    png, width = picture(fig)
    bundle = {"image/png": png, "text/plain": caption}
    if html:
        bundle["text/html"] = html
    about = {"kind": "figure", "caption": caption, "name": name}
    if os.environ.get("HCL_SVG"):  # Set by ``hcl run``, which saves each figure as a file.
        about["svg"] = svg(fig)
    metadata = {"image/png": {"alt": caption, "width": width}, ABOUT: about}
    display(bundle, metadata=metadata, raw=True)
    _show_caption(caption, "figure")


def percent_table(scores: pd.DataFrame, caption: str, name: str) -> None:
    """Show ``mean`` and ``std`` by dataset and method in per cent, and keep them as ``name``."""
    keep(scores, name)
    shown = by_method(with_spread(100 * scores["mean"], 100 * scores["std"], 1))
    shown.loc["mean"] = (100 * by_method(scores["mean"]).mean()).map("{:.1f}".format)
    caption = f"{caption} Accuracy in per cent, ± its standard deviation over splits."
    _show_table(shown, caption, name)
