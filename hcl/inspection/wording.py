"""A user's numbers and names, made short enough for a sentence or an axis."""

import textwrap
from collections.abc import Iterable
from typing import Any

import pandas as pd

LINE = 22  # The characters in one line of a label.


def number(value: float) -> str:
    """Four significant digits, or a whole number written out."""
    if 1000 <= abs(value) < 1e12:
        return f"{value:.0f}" if abs(value) < 10_000 else f"{value:,.0f}"
    return f"{value + 0.0:.4g}"  # Adding zero takes the sign off -0.0.


def in_words(value: Any) -> str:
    """A cell's value as text."""
    if pd.isna(value):
        return "missing"
    return number(value) if isinstance(value, float) else str(value)


def _without_middle(name: str, length: int) -> str:
    if len(name) <= length:
        return name
    return f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def axis_labels(names: Iterable[Any], length: int = 60) -> list[str]:
    """Names wrapped into short lines, and cut to ``length`` as far as they stay distinct."""
    whole = [" ".join(str(name).split()) for name in names]
    while len({_without_middle(name, length) for name in whole}) < len(set(whole)):
        length += LINE
    return [textwrap.fill(_without_middle(name, length), LINE) for name in whole]
