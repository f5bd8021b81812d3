"""Estimates with confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from hcl._validation import Array

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A value, and the ends of its confidence interval."""

    value: float
    low: float
    high: float

    def minus(self, number: float) -> "Estimate":
        """The estimate of this quantity less a known ``number``."""
        return Estimate(self.value - number, self.low - number, self.high - number)

    def negated(self) -> "Estimate":
        """The estimate of minus this quantity."""
        return Estimate(-self.value, -self.high, -self.low)


def exact(value: float) -> Estimate:
    """A value that no random number went into."""
    return Estimate(value, value, value)


def mean(values: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """The mean with Student's interval. One value alone says nothing of its own spread."""
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return Estimate(sample.mean(), -np.inf, np.inf)
    half = stats.t.ppf((1 + confidence) / 2, len(sample) - 1) * stats.sem(sample)
    return Estimate(sample.mean(), sample.mean() - half, sample.mean() + half)


def pseudomedian(values: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """Hodges and Lehmann's estimate, with the interval of Wilcoxon's signed-rank test.

    The estimate is the median of the Walsh averages, which are the means of all pairs of values.
    The interval holds every centre of symmetry that the test does not reject. Zeros and ties stay
    in, and can only raise its coverage, since it includes its ends. With too few values the test
    rejects nothing, and the interval is infinite.
    """
    sample = np.asarray(values, dtype=float)
    first, second = np.triu_indices(len(sample))
    averages = np.sort((sample[first] + sample[second]) / 2)
    tails = _signed_rank_probabilities(len(sample)).cumsum()
    n_rejected = np.count_nonzero(tails <= (1 - confidence) / 2)
    ends = np.r_[-np.inf, averages, np.inf]
    return Estimate(float(np.median(averages)), ends[n_rejected], ends[-1 - n_rejected])


def _signed_rank_probabilities(n: int) -> Array:
    """The probability of each sum 0, 1, 2, ... if each of the ranks 1 to n is added or not."""
    probabilities = np.ones(1)
    for rank in range(1, n + 1):
        probabilities = (np.pad(probabilities, (0, rank)) + np.pad(probabilities, (rank, 0))) / 2
    return probabilities


def quantile(values: ArrayLike, proportion: float) -> Estimate:
    """A quantile, with the distribution-free interval between two of the sorted values."""
    sample = np.asarray(values, dtype=float)
    low, high = stats.quantile_test(sample, p=proportion).confidence_interval(CONFIDENCE)
    low = -np.inf if np.isnan(low) else low
    high = np.inf if np.isnan(high) else high
    return Estimate(float(np.quantile(sample, proportion)), low, high)
