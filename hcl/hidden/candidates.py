"""Our change: scoring hidden classes by inner cross-validation, refitting LDA in each fold."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from hcl._labels import inner_folds, inner_groups, stratified_subsample
from hcl._validation import Array
from hcl.hidden.choice import balanced_union, cell_centres, class_kmeans
from hcl.hidden.clustering import nearest
from hcl.hidden.probabilities import fit_temperature, margins
from hcl.hidden.reduction import Reduction
from hcl.hidden.training import Training
from hcl.hidden.union import contingency

N_FOLDS = 3
# The inner folds use at most this many samples, divided equally among the classes. A class's
# allowance is never below the second number.
MAX_SAMPLES, MIN_ALLOWANCE = 2000, 100
# The best candidate's score has selection bias. So it must lead the first candidate's recall
# by this much, and by two standard errors.
LEAST_LEAD = 0.03
FEW_CELLS, MANY_CELLS = 2, 32  # Centres per class.


def inner_splits(
    X: Array, codes: Array, groups: ArrayLike | None, rng: np.random.RandomState
) -> list[tuple[Array, Array]]:
    """Training and test indices that keep ``groups`` together, or without them, duplicates."""
    allowance = max(MAX_SAMPLES // (codes.max() + 1), MIN_ALLOWANCE)
    used = np.sort(stratified_subsample(codes, size=0, least=allowance, rng=rng))
    folds = inner_folds(codes[used], N_FOLDS, rng, inner_groups(X, groups, used))
    return [(used[train], used[test]) for train, test in folds]


class Fold(NamedTuple):
    """The indices of an inner fold's samples, and their coordinates."""

    train: Array
    test: Array
    Z_train: Array
    Z_test: Array


class Space:
    """A reduction of all training samples, ``Z``, and the same within each inner fold."""

    def __init__(
        self, reduction: Reduction, X: Array, codes: Array, splits: list[tuple[Array, Array]]
    ) -> None:
        self.reduction, self.codes, self.n_classes = reduction, codes, codes.max() + 1
        self.Z = reduction.fit(X, codes).transform(X)
        self.tested = np.zeros(len(X), dtype=bool)
        self.folds = []
        for train, test in splits:
            both = np.r_[train, test]
            Z = self.Z[both]
            if reduction.method == "rao":  # The other reductions do not use the labels.
                Z = clone(reduction).fit(X[train], codes[train]).transform(X[both])
            self.folds.append(Fold(train, test, *np.split(Z, [len(train)])))
            self.tested[test] = True

    @cached_property
    def neighbours(self) -> Array:
        """For each held-out sample, the index of the nearest training sample of its fold."""
        found = np.arange(len(self.Z))
        for fold in self.folds:
            found[fold.test] = fold.train[nearest(fold.Z_train, fold.Z_test)]
        return found

    def mean_recall(self, predicted: Array) -> float:
        """The classes' mean recall on the held-out samples, given a class for every sample."""
        if not self.folds:
            return 0.0
        truth = self.codes[self.tested]
        return np.average(predicted[self.tested] == truth, weights=1 / np.bincount(truth)[truth])


class HiddenClasses(NamedTuple):
    """The second layer. A query takes the label of the nearest of the ``points``."""

    points: Array
    point_labels: Array
    sample_labels: Array  # An outlier has -1.
    hidden: Array  # The same, after any outliers have been attached.


@dataclass
class Candidate:
    """One way to form hidden classes in a space: Voronoi cells, or the clusters of a clusterer."""

    space: Space
    # For each inner fold: points in its coordinates, and the class that its union assigns to each.
    in_folds: list[tuple[Array, Array]]
    n_centres: int = 0  # Per class, for Voronoi cells.
    clusters: HiddenClasses | None = None
    eps: float | None = None

    @cached_property
    def recall(self) -> float:
        """The mean recall, when each held-out sample takes the class of its nearest point."""
        predicted = np.zeros_like(self.space.codes)
        for fold, (points, owners) in zip(self.space.folds, self.in_folds):
            predicted[fold.test] = owners[nearest(points, fold.Z_test)]
        return self.space.mean_recall(predicted)

    @property
    def recall_to_beat(self) -> float:
        """The recall that is clearly above both this candidate's and that of guessing."""
        space = self.space
        sizes = np.bincount(space.codes[space.tested], minlength=space.n_classes).clip(min=1)
        largest_standard_error = np.sqrt(np.sum(0.25 / sizes)) / space.n_classes
        return max(self.recall, 1 / space.n_classes) + max(LEAST_LEAD, 2 * largest_standard_error)

    def temperature(self) -> float:
        """The softmax's temperature, fitted to the held-out samples."""
        space = self.space
        found = np.zeros((len(space.codes), space.n_classes))
        for fold, (points, owners) in zip(space.folds, self.in_folds):
            found[fold.test] = margins(points, owners, fold.Z_test, space.n_classes)
        return fit_temperature(found[space.tested], space.codes[space.tested], len(space.codes))


def _owners(codes: Array, hidden: Array) -> Array:
    return balanced_union(contingency(codes, hidden, codes.max() + 1, hidden.max() + 1))


def cells_candidate(space: Space, n_centres: int, seed: int) -> Candidate:
    """Voronoi cells. Their centres depend on the labels, so each fold finds its own."""
    in_folds = []
    for fold in space.folds:
        codes = space.codes[fold.train]
        centres = class_kmeans(fold.Z_train, codes, n_centres, seed)
        occupied, hidden = np.unique(nearest(centres, fold.Z_train), return_inverse=True)
        in_folds.append((centres[occupied], _owners(codes, hidden)))
    return Candidate(space, in_folds, n_centres)


def final_cells(space: Space, n_centres: int, seed: int) -> HiddenClasses:
    """The non-empty Voronoi cells of all samples. If few, `cell_centres` picks their number."""
    if n_centres == FEW_CELLS:
        centres = cell_centres(space.Z, space.codes, seed)
    else:
        centres = class_kmeans(space.Z, space.codes, n_centres, seed)
    occupied, hidden = np.unique(nearest(centres, space.Z), return_inverse=True)
    return HiddenClasses(centres[occupied], np.arange(len(occupied)), hidden, hidden)


def clusters_candidate(
    space: Space, training: Training, labels: Array, eps: float | None = None
) -> Candidate:
    """The ``labels`` that DBSCAN at ``eps``, or another clusterer, gave to the training points."""
    if labels.max() < 0:
        raise ValueError(
            'Every sample is an outlier, so there is no cluster: raise eps, or use eps="auto".'
        )
    hidden, in_folds = training.hidden(labels), []
    for fold in space.folds:  # The clusters stay, but only the fold's training samples count.
        seen = hidden[fold.train]
        if seen.max() < 0:  # With no cluster, the fold can only guess the first class.
            in_folds.append((fold.Z_train[:1], np.zeros(1, dtype=int)))
        else:
            owners = _owners(space.codes[fold.train], seen)
            in_folds.append((fold.Z_train[seen >= 0], owners[seen[seen >= 0]]))
    kept, of_sample = labels >= 0, labels[training.point_of_sample]
    clusters = HiddenClasses(training.points[kept], labels[kept], of_sample, hidden)
    return Candidate(space, in_folds, clusters=clusters, eps=eps)


def preferred(first: Candidate, others: Iterable[Candidate]) -> Candidate:
    """The ``first`` candidate, unless the best of the ``others`` leads it clearly."""
    if first.recall_to_beat >= 1:
        return first
    best = max(others, key=lambda candidate: candidate.recall, default=first)
    return best if best.recall > first.recall_to_beat else first
