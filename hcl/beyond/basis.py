"""What Soft NGLVQ sees of a table: soft granules, linear terms and indicators."""

from functools import partial
from typing import Any

import numpy as np

from hcl._scaling import RankScaler, ranges
from hcl._validation import Array
from hcl.beyond.columns import Column
from hcl.nglvq.granules import min_max

N_REFERENCE = 8  # The reference values of each numeric column.
# The larger a function is, the smaller its weight can be, and the less the ridge holds it back.
# These scales penalise linear terms less than nonlinear ones, and suited the development sets best.
LINE, GRANULE, INDICATOR = 2.0, 0.4, 0.8


def soft_granules(values: Array, reference: Array, delta: float) -> Array:
    """``[sample, column, reference value]``: the mean granule over radii from 0 to ``2 delta``."""
    return np.maximum(1 - np.abs(values[:, :, None] - reference) / (2 * delta), 0)


class Basis:
    """The functions of one column, of which each of its curves is a weighted sum.

    A number gives its scaled value and, if the column has more than two values, its soft granule.
    A category gives an indicator, and so does a missing value. Each function has the mean 0 over
    the training samples.
    """

    def __init__(self, column: Column, delta: float, scaling: str, with_granules: bool) -> None:
        self.column, self.delta, self.size = column, delta, len(column.levels)
        if not len(column.quantiles):
            return
        quantiles = column.quantiles[:, None]
        if scaling == "rank":
            self._scale: Any = RankScaler(quantiles)
        else:
            low, span = ranges(quantiles)
            self._scale = partial(min_max, low=low, span=span)
        can_bend = len(np.unique(column.quantiles)) > 2
        self._slope = LINE if can_bend else 1.0
        # Evenly spaced, since the quantiles of a column that is nearly constant would coincide.
        grid = (np.arange(N_REFERENCE) + 0.5) / N_REFERENCE
        self._reference = grid if can_bend and with_granules else grid[:0]
        self._mean = self._of_numbers(column.quantiles).mean(axis=1, keepdims=True)
        self.size += len(self._mean)

    def _of_numbers(self, values: Array) -> Array:
        scaled = self._scale(values[:, None]).T
        # Being neighbours is symmetric, and in this order the samples come on the last axis.
        granules = soft_granules(self._reference[:, None], scaled, self.delta)[:, 0]
        return np.vstack([self._slope * scaled, GRANULE * granules])

    def __call__(self, values: Array) -> Array:
        """``[function, sample]``, for the column's coded ``values``."""
        levels = INDICATOR * (self.column.indicators(values) - self.column.proportions[:, None])
        if not len(self.column.quantiles):
            return levels
        numbers = self._of_numbers(values) - self._mean
        numbers[:, np.isnan(values)] = 0
        return np.vstack([numbers, levels])


def granular_vectors(bases: list[Basis], coded: Array) -> tuple[Array, list[slice]]:
    """All columns' functions as ``[sample, function]``, and the slice that each column fills.

    They are in single precision, which halves the time and the memory.
    """
    ends = np.cumsum([basis.size for basis in bases])
    slices = [slice(end - basis.size, end) for basis, end in zip(bases, ends)]
    functions = np.empty((ends[-1], len(coded)), dtype=np.float32)
    for basis, values, part in zip(bases, coded.T, slices):
        functions[part] = basis(values)
    return functions.T, slices
