"""Scores. Each takes true labels first, so it works with ``make_scorer``."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_consistent_length, column_or_1d

from hcl._validation import Array, read_weights


def _paired(y_true: ArrayLike, other: ArrayLike) -> tuple[Array, Array]:
    truth, second = column_or_1d(y_true), column_or_1d(other)
    check_consistent_length(truth, second)
    if not len(truth):
        raise ValueError("There are no samples to score.")
    if (truth != truth).any() or (second != second).any():
        raise ValueError("The labels contain NaN.")
    return truth, second


def critical_sensitivity(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The lowest recall among the classes of ``y_true`` (hidden classes, Eq. 19).

    With ``sample_weight``, a recall is a proportion of weight. A class of weight 0 is ignored.

    Examples
    --------
    >>> from hcl import critical_sensitivity
    >>> critical_sensitivity(["a", "a", "b", "b"], ["a", "a", "a", "b"])
    0.5
    """
    truth, predicted = _paired(y_true, y_pred)
    if isinstance(truth[0], str) != isinstance(predicted[0], str):
        raise ValueError("y_true and y_pred mix text labels with numbers.")
    codes = np.unique(truth, return_inverse=True)[1]
    weights = read_weights(sample_weight, len(truth))
    correct, sizes = np.bincount(codes, weights * (truth == predicted)), np.bincount(codes, weights)
    return float(np.min(correct[sizes > 0] / sizes[sizes > 0]))


def purity(y_true: ArrayLike, clusters: ArrayLike) -> float:
    """The proportion of samples that belong to the most frequent class of their cluster.

    Examples
    --------
    >>> from hcl import purity
    >>> purity(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.75
    """
    table = contingency_matrix(*_paired(y_true, clusters), sparse=True)
    return float(table.max(axis=0).sum() / table.sum())
