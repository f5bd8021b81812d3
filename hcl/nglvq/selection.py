"""Our addition: choosing the number of prototypes by cross-validation.

Training every candidate would be slow. A candidate is therefore scored by its k-means centres,
which already show whether there are enough prototypes to follow the classes' shapes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import pairwise_distances_argmin

from hcl._labels import inner_folds, inner_groups, stratified_subsample
from hcl._validation import Array
from hcl.nglvq.learning import subgroups

N_FOLDS = 3
# The folds hold at most this many samples, or this many for each class if that is more.
MAX_SAMPLES, MAX_SAMPLES_PER_CLASS = 3000, 300
MAX_INITIAL_COUNT, MAX_COUNT = 32, 64  # Prototypes per class.
STANDARD_ERRORS = 2  # More prototypes must raise the held-out accuracy by this much.


class Fold(NamedTuple):
    """One fold of the inner cross-validation."""

    train: Array  # The indices of the training samples.
    test: Array  # The indices of the held-out samples.
    test_groups: Array  # The held-out samples' groups, numbered from 0.
    seed: int  # For k-means.

    def start(self, X: Array, codes: Array, counts: Array) -> tuple[list[Array], Array]:
        """The k-means subgroups, as indices into ``X[train]``, and their classes."""
        own_codes = codes[self.train]
        members = subgroups(X[self.train], own_codes, counts, self.seed)
        return members, own_codes[[indices[0] for indices in members]]


def validation_folds(X: Array, codes: Array, groups: ArrayLike | None, seed: int) -> list[Fold]:
    """Stratified folds over a bounded number of samples. Groups or duplicates stay in one fold."""
    rng = np.random.RandomState(seed)
    size = max(MAX_SAMPLES, MAX_SAMPLES_PER_CLASS * (codes.max() + 1))
    kept = stratified_subsample(codes, size, N_FOLDS, rng)
    together = inner_groups(X, groups, kept)
    folds = inner_folds(codes[kept], N_FOLDS, rng, together)
    return [Fold(kept[train], kept[test], together[test], seed) for train, test in folds]


def initial_counts(codes: Array) -> Array:
    """Per class, ``sqrt(size / 3)``: a larger class gets both more and larger subgroups."""
    return np.sqrt(np.bincount(codes) / 3).astype(int).clip(1, MAX_INITIAL_COUNT)


def choose_counts(X: Array, codes: Array, folds: list[Fold]) -> Array:
    """The prototypes per class: the `initial_counts`, doubled while held-out accuracy rises."""
    best = counts = initial_counts(codes)
    if not folds:
        return best
    most = np.minimum(np.bincount(codes), MAX_COUNT)
    best_correct = _held_out_correct(X, codes, folds, counts)
    while (counts < most).any():
        counts = np.minimum(2 * counts, most)
        correct = _held_out_correct(X, codes, folds, counts)
        gains = correct - best_correct
        if gains.sum() <= 0:
            break
        standard_error = np.linalg.norm(gains)  # Of their sum, as in McNemar's test.
        if gains.sum() > STANDARD_ERRORS * standard_error:
            best, best_correct = counts, correct
    return best


def _held_out_correct(X: Array, codes: Array, folds: list[Fold], counts: Array) -> Array:
    """For each group, how many of its samples are nearest to a subgroup mean of their class."""
    correct = []
    for fold in folds:
        members, classes = fold.start(X, codes, counts)
        means = np.array([X[fold.train[indices]].mean(axis=0) for indices in members])
        nearest = pairwise_distances_argmin(X[fold.test], means)
        correct.append(classes[nearest] == codes[fold.test])
    groups = np.concatenate([fold.test_groups for fold in folds])
    return np.bincount(groups, np.concatenate(correct))
