"""Our change: the radii and the Voronoi cells among which ``eps="auto"`` chooses."""

from collections.abc import Iterator

import numpy as np

from hcl._kmeans import kmeans, nearest_centre
from hcl._validation import Array
from hcl.hidden.clustering import DensityTree
from hcl.hidden.training import Training
from hcl.hidden.union import Union, contingency

CELL_COUNTS = 1, 2, 2, 3, 3, 4  # Each class is split by k-means once for each of these.
N_COMBINATIONS = 48  # The number of combinations of the classes' splits to try.
# Those counts suit a class of this size. A larger class gets a multiple of them, up to a limit, and
# is subsampled beyond that.
SAMPLES_PER_CLASS, MAX_MULTIPLE = 300, 4
SAMPLES_PER_CELL = 6  # With fewer, a Voronoi cell's counts are mostly chance.


def balanced_union(table: Array) -> Array:
    """The union with the best balanced accuracy. It needs no solver, so it can rank candidates.

    Each hidden class goes to the class that has the largest proportion of its samples there.
    """
    return (table / np.maximum(table.sum(axis=1, keepdims=True), 1)).argmax(axis=0)


def held_out_recall(
    table: Array, codes: Array, hidden: Array, folds: list[Array], neighbours: Array | None = None
) -> float:
    """The classes' mean recall, when each fold in turn is left out of the contingency ``table``.

    A held-out sample takes the hidden class of its entry in ``neighbours``, or else keeps its own.
    It counts as an error if that is an outlier, or if the rest of the table has no such sample.
    """
    correct, tested = np.zeros((2, len(table)))
    for test in folds:
        rest = table - contingency(codes[test], hidden[test], *table.shape)
        taken = hidden[test] if neighbours is None else hidden[neighbours[test]]
        held = contingency(codes[test], taken, *table.shape)
        winners = balanced_union(rest)
        hits = held[winners, np.arange(len(winners))] * rest.any(axis=0)
        correct += np.bincount(winners, hits, minlength=len(table))
        tested += np.bincount(codes[test], minlength=len(table))
    return float(np.mean(correct[tested > 0] / tested[tested > 0])) if folds else 0.0


def _candidate_radii(tree: DensityTree, n_samples: int, n_classes: int) -> Iterator[float]:
    # The lowest quantile leaves a few clusters per class, however many samples there are.
    lowest = min(3 * n_classes / n_samples, 0.2)
    quantiles = np.r_[np.geomspace(lowest, 0.5, 12), 0.6, 0.7, 0.8, 0.9, 1]
    yield from np.unique(tree.radii(quantiles)).tolist()
    if tree.core.min() <= tree.tiny:  # Samples repeat, so each distinct sample can be a cluster.
        yield tree.tiny


def choose_eps(
    training: Training, tree: DensityTree, folds: list[Array], neighbours: Array | None = None
) -> tuple[float, float]:
    """The radius with the best `held_out_recall`, and that recall."""
    recalls = {}
    for eps in _candidate_radii(tree, len(training.codes), training.codes.max() + 1):
        hidden = training.hidden(tree.labels(eps))
        table = training.table(hidden)
        recalls[eps] = held_out_recall(table, training.codes, hidden, folds, neighbours)
    return max(recalls.items(), key=lambda pair: pair[1])


def class_kmeans(Z: Array, codes: Array, count: int, seed: int) -> Array:
    """``count`` k-means centres in each class, or fewer in a class that is too small for them."""
    rng, centres = np.random.default_rng(seed), []
    for code in range(codes.max() + 1):
        members = rng.permutation(Z[codes == code])[: SAMPLES_PER_CLASS * MAX_MULTIPLE]
        most = max(1, len(members) // SAMPLES_PER_CELL)
        centres.append(kmeans(members, min(count, most), rng)[1])
    return np.vstack(centres)


def cell_centres(Z: Array, codes: Array, seed: int) -> Array:
    """A few k-means centres in each class. Each centre's Voronoi cell is a hidden class.

    One radius cannot suit many classes, or classes of different density. Section 2.5 allows
    hidden classes that are formed using the labels, as these are. A union can assign only whole
    Voronoi cells, so we try several sets of centres, and keep the one whose class recalls have the
    highest mean less standard deviation.
    """
    rng, n_classes = np.random.default_rng(seed), codes.max() + 1
    members, splits = [], []
    for code in range(n_classes):
        drawn = rng.permutation(Z[codes == code])[: SAMPLES_PER_CLASS * MAX_MULTIPLE]
        counts = np.multiply(CELL_COUNTS, max(1, len(drawn) // SAMPLES_PER_CLASS))
        counts = counts.clip(max=max(1, len(drawn) // SAMPLES_PER_CELL))
        members.append(drawn)
        splits.append([kmeans(drawn, count, rng)[1] for count in counts])
    samples = np.vstack(members)
    classes = np.arange(n_classes).repeat([len(drawn) for drawn in members])

    def worst_recall(centres: Array) -> float:
        table = contingency(classes, nearest_centre(samples, centres), n_classes, len(centres))
        recalls = Union(table, balanced_union(table)).sensitivities
        # For two classes this is the minimum. For more, it is a less noisy substitute.
        return recalls.mean() - recalls.std()

    combinations = rng.integers(len(CELL_COUNTS), size=(N_COMBINATIONS, n_classes))
    combinations[: len(CELL_COUNTS)] = np.arange(len(CELL_COUNTS))[:, None]  # All classes alike.
    candidates = (np.vstack([sets[i] for sets, i in zip(splits, picks)]) for picks in combinations)
    return max(candidates, key=worst_recall)
