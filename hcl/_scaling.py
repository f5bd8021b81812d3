"""Scaling that makes a feature's unit and origin irrelevant, and is robust to outliers."""

import math

import numpy as np

from hcl._validation import Array

# A query further than this many ranges from the data is clipped. Otherwise rounding would make
# every training sample equally distant, and the squares could overflow.
FAR = 1e9
# A column whose values differ by no more than this many floating-point steps is constant.
ROUNDING_STEPS = 4
# A column's trimmed range leaves out this proportion at each end. An outlier lies more than FENCE
# times that range outside it, which for normal data is eight standard deviations from the mean.
TRIMMED, FENCE = 0.05, 2
MIN_TRIMMED = 20  # Fewer samples are not trimmed.
MAX_SAMPLES = 2000  # Ranks and quantiles are estimated from this many samples.


def ranges(X: Array) -> tuple[Array, Array]:
    """Each column's minimum and range. A range that is only rounding error counts as 0."""
    low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
    span = high - low
    rounding = ROUNDING_STEPS * np.spacing(np.maximum(abs(low), abs(high)))
    return low, np.where(span > rounding, span, 0.0)


def _sorted_subsample(X: Array) -> Array:
    if len(X) > MAX_SAMPLES:  # A fixed draw, since every k-th sample could be of one class.
        X = X[np.random.default_rng(0).choice(len(X), MAX_SAMPLES, replace=False)]
    return np.sort(X, axis=0)


def _trimmed_ranges(in_order: Array, proportion: float) -> tuple[Array, Array]:
    """The start and width of sorted columns, without a ``proportion`` of the values at each end."""
    skipped = math.ceil(proportion * len(in_order)) if len(in_order) >= MIN_TRIMMED else 0
    return ranges(in_order[[skipped, -1 - skipped]])


class Scaler:
    """Standardises columns, or with ``active=False`` leaves them as they are.

    It differs from scikit-learn's scaler in two ways. A constant column maps to 0 in new samples
    too, because it has no variance to divide by. Also, outliers, such as -999 for "missing", are
    compressed and keep only their order. They would otherwise squeeze all other samples together.
    """

    def __init__(self, X: Array, active: bool = True) -> None:
        low, span = ranges(X)
        self.varies = span > 0
        self.centre, self.factor = np.zeros(X.shape[1]), np.ones(X.shape[1])
        reach = FAR * (span if active else span.max())
        self._limits = low - reach, low + reach
        self._has_outliers = np.zeros(X.shape[1], dtype=bool)
        if not active:
            return
        start, width = _trimmed_ranges(_sorted_subsample(X), TRIMMED)
        bottom, top = start - FENCE * width, start + (1 + FENCE) * width
        self._has_outliers = (width > 0) & ((low < bottom) | (low + span > top))
        self._fences = bottom[self._has_outliers], top[self._has_outliers]
        self._width = width[self._has_outliers]
        if self._has_outliers.any():
            X = self._compress_outliers(X)
            low, span = ranges(X)
        # Dividing by the range first keeps the squares finite in any unit.
        unit = (X - low) / np.where(self.varies, span, 1)
        self.centre = low + span * unit.mean(axis=0)
        self.factor = self.varies / np.where(self.varies, span * unit.std(axis=0), 1)

    def _compress_outliers(self, X: Array) -> Array:
        """Beyond the fences, a value grows by a tenth of the trimmed range for each factor of e."""
        compressed = np.clip(X, *self._limits)
        if self._has_outliers.any():
            fenced = np.clip(compressed[:, self._has_outliers], *self._fences)
            overshoot = (compressed[:, self._has_outliers] - fenced) / self._width
            beyond = self._width * np.arcsinh(10 * overshoot) / 10
            compressed[:, self._has_outliers] = fenced + beyond
        return compressed

    def __call__(self, X: Array) -> Array:
        return (self._compress_outliers(X) - self.centre) * self.factor


class RankScaler:
    """Maps each column into [0, 1], as the mean of a value's rank and its min-max scaled value.

    Ranks are robust to outliers and long tails. Min-max scaling keeps the gaps between clusters,
    which ranks would close. Its range runs from the 1st to the 99th percentile.
    """

    def __init__(self, X: Array) -> None:
        in_order = _sorted_subsample(X)
        low, span = ranges(X)
        start, width = _trimmed_ranges(in_order, 0.01)
        start, width = np.where(width > 0, start, low), np.where(width > 0, width, span)
        self._knots = []
        for j, column in enumerate(in_order.T):
            values, counts = np.unique(column, return_counts=True)
            ranks = (counts.cumsum() - counts / 2) / len(column)  # Ties get their mean rank.
            self._knots.append((values, ranks) if span[j] else (values[:1], np.zeros(1)))
        self._start, self._width = start, width

    def column(self, j: int, values: Array) -> Array:
        """Scaled ``values`` of the ``j``-th column."""
        start, width = self._start[j], self._width[j]
        sizes = (np.clip(values, start, start + width) - start) / (width if width > 0 else 1)
        return (np.interp(values, *self._knots[j]) + sizes) / 2

    def __call__(self, X: Array) -> Array:
        scaled = np.empty(X.shape)
        for j in range(X.shape[1]):
            scaled[:, j] = self.column(j, X[:, j])
        return scaled
