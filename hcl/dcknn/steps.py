"""The criterion of the dynamic clustering and its three minimising steps (Eqs. 1-21).

The steps work on one class at a time. Its opposite centre ``z_G`` is the paper's global centroid of
the other classes. A subgroup's centroid ``z`` is represented by its slope ``a = 1 / (z - z_G)``.
A sample's term in the criterion is then ``(a (x - z_G) - 1)^2 + floor a^2``, which needs no
division. The variance ``floor`` is our addition, and is 0 in the paper.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from hcl._validation import Array

# A slope times its gap is the ratio gap^2 / (gap^2 + variance). Below this, the gap is rounding
# error, and Eq. 12 would divide by zero: that is its pole.
ON_THE_POLE = 1e-24
# Stands in for an infinite logarithm, which softmax cannot subtract from itself.
HUGE = 1e300

# Computes the weights from the dispersions, variances and beta. Arrays are [subgroup, feature].
Weights = Callable[[Array, Array, float], Array]


def opposite_centres(centres: list[Array], as_printed: bool = False) -> Array:
    """Eq. 9: for each class, the mean of the other classes' subgroup ``centres``.

    As printed, each class's sum is also multiplied by its number of subgroups.
    """
    counts = np.array([len(Z) for Z in centres])
    sums = np.array([Z.sum(axis=0) * (len(Z) if as_printed else 1) for Z in centres])
    return (sums.sum(axis=0) - sums) / (counts.sum() - counts)[:, None]


def printed_opposite_centres(centres: list[Array]) -> Array:
    """Eq. 9 exactly as it is printed."""
    return opposite_centres(centres, as_printed=True)


def moments(X: Array, labels: Array) -> tuple[Array, Array]:
    """Each subgroup's mean (Eq. 3) and variance."""
    groups = [X[labels == label] for label in range(labels.max() + 1)]
    # Measuring from the first sample makes the variance of a constant feature exactly 0.
    shifted = [group - group[0] for group in groups]
    means = [group[0] + rest.mean(axis=0) for group, rest in zip(groups, shifted)]
    return np.array(means), np.array([rest.var(axis=0) for rest in shifted])


def best_slopes(gaps: Array, variances: Array) -> tuple[Array, Array]:
    """Eqs. 11 and 12: the optimal slopes, and the mean squared error of each.

    ``gaps`` are the subgroup means minus the opposite centre, and ``variances`` include any floor.
    The error is Eq. 13's dispersion ``D``, up to a factor common to a subgroup's features. It is
    infinite where all samples equal the opposite centre, which gives Eq. 19's first case.
    """
    second = gaps**2 + variances
    slopes = np.divide(gaps, second, out=np.zeros_like(gaps), where=second > 0)
    return slopes, np.divide(variances, second, out=np.full_like(gaps, np.inf), where=second > 0)


def centroids(slopes: Array, opposite: Array, means: Array) -> Array:
    """Eq. 12's centroids ``z_G + 1 / a``. Where the gap is zero, the subgroup's mean is used."""
    regular = np.abs(slopes * (means - opposite)) > ON_THE_POLE
    return np.where(regular, opposite + 1 / np.where(regular, slopes, 1), means)


def best_weights(dispersions: Array, beta: float) -> Array:
    """Eqs. 13-19: weights proportional to ``D^(-1 / (beta - 1))``, summing to 1 in each subgroup.

    If some features have ``D = 0``, all the weight is divided equally among them.
    """
    with np.errstate(divide="ignore"):
        logits = -np.log(dispersions) / (beta - 1)
    return softmax(logits.clip(-HUGE, HUGE), axis=-1)


def dispersion_weights(dispersions: Array, variances: Array, beta: float) -> Array:
    """The paper's choice of `Weights`: `best_weights`, which needs only the dispersions."""
    return best_weights(dispersions, beta)


def row_costs(offsets: Array, slopes: Array, powers: Array, floor: float) -> Array:
    """Eqs. 7, 10 and 21: each sample's cost in each subgroup, before division by the class size.

    ``offsets`` are the samples minus the opposite centre, and ``powers`` are ``weights ** beta``.
    """
    costs = [np.square(offsets * slope - 1) @ power for slope, power in zip(slopes, powers)]
    return np.column_stack(costs) + floor * (powers * slopes**2).sum(axis=1)


def allocate(costs: Array, labels: Array) -> Array:
    """Eqs. 4 and 20: assign each sample to the subgroup of lowest cost. On a tie it stays.

    A subgroup that would be left empty keeps the sample whose cost would have fallen least.
    """
    regret = costs[np.arange(len(costs)), labels] - costs.min(axis=1)
    moved = np.where(regret > 0, costs.argmin(axis=1), labels)
    while not (sizes := np.bincount(moved, minlength=costs.shape[1])).all():
        empty = sizes.argmin()
        moved[np.where(labels == empty, regret, np.inf).argmin()] = empty
    return moved


def weighted_distances(A: Array, B: Array, weights: Array) -> Array:
    """Eqs. 6, 8 and 22: ``sum_j w_j (a_j - b_j)^2``, for samples that broadcast together."""
    return np.vecdot(np.square(A - B), weights)
