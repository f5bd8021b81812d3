"""What sets each subgroup of a table's samples apart, in the table's own names and units."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from hcl._validation import Array
from hcl.inspection.wording import axis_labels, in_words, number
from hcl.preprocessing import MAX_CATEGORIES

N_MARKS = 3  # The most columns in a description.
MARKED = 0.5  # Beyond the first, they must differ by this many standard deviations.
# A cell's shade ends at two standard deviations, and is pale enough for black text.
SHADING: dict[str, Any] = {"cmap": "coolwarm", "vmin": -2, "vmax": 2, "alpha": 0.65}


@dataclass(frozen=True, eq=False)
class Trait:
    """One thing in which samples can differ: a measurement, a category, or a missing value."""

    column: Any
    label: str
    values: Array  # A measurement's are floats, with NaN where missing. Others are booleans.

    @property
    def is_indicator(self) -> bool:
        return self.values.dtype == bool

    def typical(self, members: Array) -> str:
        """The ``members``' median, or the proportion of them that have the trait."""
        values = pd.Series(self.values[members]).dropna()
        if values.empty:
            return "–"
        return f"{values.mean():.0%}" if self.is_indicator else number(values.median())

    def contrast(self, members: Array, rest: Array) -> str:
        """The ``members`` against the ``rest``, in words."""
        ours, other = self.typical(members), self.typical(rest)
        if self.is_indicator:
            return f"{ours} with {self.label} (rest {other})"
        if ours != other:
            return f"median {self.label} {ours} (rest {other})"
        ours, other = (number(float(np.nanmean(self.values[side]))) for side in (members, rest))
        return f"mean {self.label} {ours} (rest {other})"

    def standardised(self) -> pd.Series:
        """The values' standardised ranks, which neither a unit nor an outlier affects."""
        ranks = pd.Series(self.values).rank()
        return (ranks - ranks.mean()) / ranks.std()


def is_measured(column: pd.Series) -> bool:
    """Whether a column holds numbers, and more than two different ones."""
    return pd.api.types.is_numeric_dtype(column) and column.nunique() > 2


def _traits(X: pd.DataFrame) -> Iterator[Trait]:
    for name, column in X.items():
        if is_measured(column):
            yield Trait(name, str(name), column.to_numpy(float, na_value=np.nan))
        else:
            for value in column.value_counts().index[:MAX_CATEGORIES]:
                yield Trait(name, f"{name} {in_words(value)}", column.isin([value]).to_numpy())
        if column.hasnans:
            yield Trait(name, f"{name} missing", column.isna().to_numpy())


def _first_of_each_column(traits: Iterable[Trait]) -> list[Trait]:
    by_column: dict[Any, Trait] = {}
    for trait in traits:
        by_column.setdefault(trait.column, trait)
    return list(by_column.values())


class Profiles:
    """Compares each subgroup with the rest of its class, or a whole class with the other classes.

    ``subgroup`` numbers the samples of ``X`` from 0, and ``classes`` holds each subgroup's class.
    """

    def __init__(self, X: pd.DataFrame, subgroup: Array, classes: Array) -> None:
        self.subgroup, self.classes = subgroup, classes
        self.sizes = np.bincount(subgroup, minlength=len(classes))
        others = ~np.eye(len(classes), dtype=bool)
        siblings = others & (classes[:, None] == classes)
        self.has_siblings = siblings @ self.sizes > 0
        self._rivals = np.where(self.has_siblings[:, None], siblings, others)
        self._differences = {trait: self._difference(trait) for trait in _traits(X)}

    def _difference(self, trait: Trait) -> Array:
        """By subgroup, how many standard deviations it lies from its rivals."""
        values = trait.standardised()
        sums = np.bincount(self.subgroup, values.fillna(0), len(self.classes))
        counts = np.bincount(self.subgroup, values.notna(), len(self.classes))
        with np.errstate(invalid="ignore"):
            gaps = np.nan_to_num(sums / counts - self._rivals @ sums / (self._rivals @ counts))
        # A subgroup is described by the categories that it has, and not by those that it lacks.
        return gaps if trait.is_indicator else np.abs(gaps)

    def _marks(self, subgroup: int) -> list[Trait]:
        """The trait of each column in which a subgroup differs most, the most different first."""
        gaps = {trait: sizes[subgroup] for trait, sizes in self._differences.items()}
        ranked = sorted(gaps, key=lambda trait: -gaps[trait])
        return _first_of_each_column(trait for trait in ranked if gaps[trait] > 0)

    def describe(self, subgroup: int) -> str:
        """The few columns in which a subgroup differs most, in words."""
        marks = self._marks(subgroup)[:N_MARKS]
        if not marks:
            return "no column" if self.sizes[subgroup] else "no samples"
        clear = [trait for trait in marks[1:] if self._differences[trait][subgroup] >= MARKED]
        members, rest = self.subgroup == subgroup, self._rivals[subgroup, self.subgroup]
        return "; ".join(trait.contrast(members, rest) for trait in [marks[0], *clear])

    def draw(self, ax: Any, subgroups: Sequence[int], max_columns: int) -> None:
        """A shaded table of these ``subgroups``, in the columns that mark them most."""
        # Every subgroup's most distinctive column comes before any subgroup's second.
        in_turn = chain.from_iterable(zip_longest(*map(self._marks, subgroups)))
        marks = _first_of_each_column(filter(None, in_turn))
        traits = (marks or list(self._differences))[:max_columns]
        rows = [self.subgroup == subgroup for subgroup in subgroups]
        rows.append(np.ones(len(self.subgroup), dtype=bool))

        ranks = pd.concat([trait.standardised() for trait in traits], axis=1)
        ax.imshow([ranks[row].mean() for row in rows], aspect="auto", **SHADING)
        for across, trait in enumerate(traits):
            for down, row in enumerate(rows):
                ax.text(across, down, trait.typical(row), ha="center", va="center", color="black")
        classes = axis_labels(self.classes[list(subgroups)])
        names = [f"{at}: {name} ({self.sizes[at]:,})" for at, name in zip(subgroups, classes)]
        ax.set_yticks(range(len(rows)), [*names, "all samples"], parse_math=False)
        slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor", "parse_math": False}
        ax.set_xticks(range(len(traits)), axis_labels(trait.label for trait in traits), **slanted)
        ax.set(xlabel="median or proportion (red is high)", ylabel="subgroup: class (size)")
