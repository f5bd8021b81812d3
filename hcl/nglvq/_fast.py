"""Speed only: granules as intervals, and prototypes as step functions. You can skip this file.

It computes what `paper.py` does, without writing out a granule. Among sorted reference values, a
granule is one interval of ranks. A prototype is a weighted sum of the granules that training uses,
so it is constant between their ends. With ``I`` the sum of ``clip(p, 0, 1)`` over a granule ``g``::

    |g xor p| = sum(|p|)       + |g| - 2 I
    |g or p|  = sum(max(p, 0)) + |g| - I

so one running sum per prototype and feature gives either distance in constant time.
"""

import numpy as np

from hcl._validation import Array


def rank_intervals(reference: Array, values: Array, radius: float) -> tuple[Array, Array]:
    """The granules of ``values`` in one feature, as ranges ``start:stop`` of sorted ``reference``.

    As in `granulate`, a value with no neighbour takes the granule of the nearest reference value.
    """
    start = reference.searchsorted(values - radius, "left")
    stop = reference.searchsorted(values + radius, "right")
    empty = start == stop
    if empty.any():
        sides = reference.take([start[empty] - 1, start[empty]], mode="clip")
        nearest = np.where(values[empty] <= sides.mean(axis=0), sides[0], sides[1])
        start[empty], stop[empty] = rank_intervals(reference, nearest, radius)
    return start, stop


class GranularPrototypes:
    """Prototypes that start as the mean granular vectors of their ``members`` among ``X``.

    ``reference`` holds each feature's sorted reference values, and ``radii`` its radius.
    """

    def __init__(
        self, reference: Array, radii: Array, relative: bool, X: Array, members: list[Array]
    ) -> None:
        self.reference, self.radii, self.relative = reference, radii, relative
        n = reference.shape[1]
        cuts, ends = [], []
        for feature, column in enumerate(X.T):
            start, stop = rank_intervals(reference[feature], column, radii[feature])
            cuts.append(np.unique(np.concatenate([[0, n], start, stop])))
            ends.append(cuts[-1].searchsorted([start, stop]).astype(np.min_scalar_type(n)))
        self._ends = np.stack(ends, axis=-1)  # [first or last step, sample, feature]
        # Features with fewer cuts are padded with steps of no width.
        self.cuts = np.full((len(cuts), max(map(len, cuts))), n)
        for padded, cut in zip(self.cuts, cuts):
            padded[: len(cut)] = cut
        self.widths = np.diff(self.cuts).astype(float)
        self._steps = np.arange(self.widths.shape[1], dtype=self._ends.dtype)
        self._offsets = np.arange(len(cuts)) * self.cuts.shape[1]  # Into flattened tables.
        self._ranks = self.cuts.ravel().astype(float)

        self.values = np.empty((len(members), *self.widths.shape))
        self.running = np.zeros((*self.cuts.shape, len(members)))
        self.totals = np.zeros((2, len(cuts), len(members)))  # sum(|p|) and sum(max(p, 0))
        for prototype, samples in enumerate(members):
            self.values[prototype] = self._mean_granule(samples)
            self._update_sums(prototype)

    def _mean_granule(self, samples: Array) -> Array:
        """Eq. 13: at each step, the proportion of the granules whose interval covers it."""
        opened, closed = (
            np.bincount(steps.ravel(), minlength=self.cuts.size)
            for steps in self._ends[:, samples] + self._offsets
        )
        return (opened - closed).reshape(self.cuts.shape).cumsum(axis=1)[:, :-1] / len(samples)

    def _update_sums(self, prototype: int) -> None:
        values = self.values[prototype]
        self.totals[0, :, prototype] = absolute = np.vecdot(np.abs(values), self.widths)
        if self.relative:
            self.totals[1, :, prototype] = (absolute + np.vecdot(values, self.widths)) / 2
        inside = np.minimum(np.maximum(values, 0), 1) * self.widths
        self.running[:, 1:, prototype] = inside.cumsum(axis=1)

    def _terms(self, totals: Array, sizes: Array, overlap: Array) -> Array:
        """The terms in the sum of Eq. 11 or Eq. 12, with the prototypes on the last axis."""
        outside = sizes[:, None] - overlap
        differing = totals[0] + outside - overlap
        return differing / (totals[1] + outside) if self.relative else differing

    def nearest(self, sample: int) -> int:
        """The prototype that is closest to a sample's granular vector."""
        first, last = self._ends[:, sample] + self._offsets
        running = self.running.reshape(self.cuts.size, -1)
        overlap = running.take(last, axis=0) - running.take(first, axis=0)
        terms = self._terms(self.totals, self._ranks[last] - self._ranks[first], overlap)
        return terms.sum(axis=0).argmin()

    def move(self, prototype: int, sample: int, rate: float, reach: float) -> None:
        """`attract` a prototype to a sample, or `repel` it if ``rate`` is negative."""
        first, last = self._ends[:, sample, :, None]
        values = self.values[prototype]
        granules = (self._steps >= first) & (self._steps < last)
        values += rate * (granules - values)  # Rounded as in `attract`, so that ties stay ties.
        if rate < 0:
            values.clip(-reach, 1 + reach, out=values)
        self._update_sums(prototype)

    def _running_sum(self, feature: int, ranks: Array) -> Array:
        """``[rank, prototype]``: the clipped prototypes' sums up to any ``ranks``."""
        cuts = self.cuts[feature]
        step = np.maximum(cuts.searchsorted(ranks) - 1, 0)
        heights = self.values[:, feature].T.clip(0, 1)
        return self.running[feature, step] + (ranks - cuts[step])[:, None] * heights[step]

    def distances(self, X: Array) -> Array:
        """``[sample, prototype]``: Eq. 11 or Eq. 12, for any scaled samples."""
        total = np.zeros((len(X), len(self.values)))
        for feature, column in enumerate(X.T):
            # Search for the distinct values in order, and measure each distinct granule once.
            values, value_of_sample = np.unique(column, return_inverse=True)
            start, stop = rank_intervals(self.reference[feature], values, self.radii[feature])
            is_new = np.r_[True, np.diff(start + stop) != 0]
            start, stop = start[is_new], stop[is_new]
            overlap = self._running_sum(feature, stop) - self._running_sum(feature, start)
            terms = self._terms(self.totals[:, feature], stop - start, overlap)
            total += terms.take((is_new.cumsum() - 1)[value_of_sample], axis=0)
        divisor = X.shape[1] if self.relative else self.reference.size
        return np.maximum(total, 0) / divisor

    def dense(self) -> Array:
        """The prototypes written out, as ``[prototype, feature, rank]``."""
        widths = self.widths.ravel().astype(int)
        flat = self.values.reshape(len(self.values), -1).repeat(widths, axis=1)
        return flat.reshape(len(self.values), *self.reference.shape)
