"""Scores for many settings of DBSCAN, from one spanning tree per fold (section 3.4)."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import check_X_y

from hcl._labels import ClassNumbering, number_classes
from hcl._progress import progress
from hcl._validation import Array, Seed, check_count, check_number
from hcl.hidden.clustering import DensityTree, distinct_rows
from hcl.hidden.reduction import Reduction
from hcl.hidden.training import Training

NO_CLASS = -1  # The prediction of a setting that has no cluster.
SCORES = ["critical_sensitivity", "accuracy", "n_hidden", "n_outliers", "proven_optimal"]


class Clustering(NamedTuple):
    """The result of one setting of DBSCAN."""

    table: Array
    hidden_of_query: Array
    n_outliers: int


def clusterings(
    training: Training, sizes: list[int], radii: list[float], queries: Array
) -> Iterator[Clustering]:
    """The clustering for each ``min_samples`` in ``sizes``, and within that for each radius.

    For speed, a radius that changes nothing yields the previous object again.
    """
    for min_samples in sizes:
        tree = training.tree(min_samples)
        last_stage, last_outliers = -1, -1
        for eps, stage in zip(radii, tree.stages(radii)):
            if stage != last_stage:
                labels = tree.labels(eps)
                n_outliers = int(np.count_nonzero(labels[training.point_of_sample] < 0))
                if n_outliers != last_outliers:  # The same count means the same outliers.
                    of_sample, of_query = training.representatives(labels, queries)
                result = Clustering(training.table(labels[of_sample]), labels[of_query], n_outliers)
                last_stage, last_outliers = stage, n_outliers
            yield result


def predict_codes(training: Training, clustering: Clustering) -> tuple[Array, bool]:
    """The queries' class codes, and whether they come from a union that is proven optimal."""
    table, hidden, _ = clustering
    if not table.size:
        return np.full(len(hidden), NO_CLASS), True
    columns = table[:, hidden]
    if np.count_nonzero(columns) == len(hidden):  # Pure hidden classes need no solver.
        return columns.argmax(axis=0), True
    union = training.union(table)
    return union.assignment[hidden], union.proven_optimal


def training_scores(
    samples: Array, truth: Array, reducer: Reduction, sizes: list[int], radii: list[float]
) -> pd.DataFrame:
    """Each setting's scores on its own table. ``truth`` holds class codes."""
    Z = reducer.fit_transform(samples, truth)
    training = Training(Z, truth, attach_outliers=not reducer.as_printed)
    records = []
    for table, _, n_outliers in clusterings(training, sizes, radii, queries=Z[:0]):
        union = training.union(table)
        scores = union.critical_sensitivity, union.accuracy
        records.append((*scores, table.shape[1], n_outliers, union.proven_optimal))
    return pd.DataFrame(records, columns=SCORES)


def held_out_scores(
    samples: Array,
    truth: Array,
    reducer: Reduction,
    sizes: list[int],
    radii: list[float],
    folds: Iterable[tuple[Array, Array]],
) -> pd.DataFrame:
    """Each setting's scores on the pooled predictions of the ``folds``."""
    n_settings, n_classes = len(sizes) * len(radii), truth.max() + 1
    correct, tested, facts = np.zeros((n_settings, n_classes)), np.zeros(n_classes), []
    for train, test in folds:
        numbering = ClassNumbering(truth[train])  # A fold may lack a class.
        codes = numbering.encode(truth[train])
        Z = reducer.fit_transform(samples[train], codes)
        training = Training(Z, codes, attach_outliers=not reducer.as_printed)
        answers, of_fold, previous = [], [], None
        for clustering in clusterings(training, sizes, radii, reducer.transform(samples[test])):
            if clustering is not previous:
                answer, is_proven = predict_codes(training, clustering)
                previous = clustering
            answers.append(answer)
            of_fold.append((clustering.table.shape[1], clustering.n_outliers, is_proven))
        facts.append(np.array(of_fold))

        predicted = np.array(answers)  # [setting, test sample]
        right = (predicted != NO_CLASS) & (numbering.decode(predicted) == truth[test])
        in_class = np.eye(n_classes)[truth[test]]
        correct += right @ in_class
        tested += in_class.sum(axis=0)
    worst_recall = np.min(correct[:, tested > 0] / tested[tested > 0], axis=1)
    accuracy = correct.sum(axis=1) / tested.sum()
    n_hidden, n_outliers, proportion_proven = np.mean(facts, axis=0).T
    scores = worst_recall, accuracy, n_hidden, n_outliers, proportion_proven == 1
    return pd.DataFrame(dict(zip(SCORES, scores)))


def edge_radii(Z: Array, count: int) -> Array:
    """Radii that run geometrically from the spanning tree's short edges to its long ones."""
    points, point_of_sample = distinct_rows(Z)
    short, long = DensityTree(points, np.bincount(point_of_sample), 2).radii(np.array([0.05, 1]))
    return np.geomspace(short, long, count)


def epsilon_sweep(
    X: ArrayLike,
    y: ArrayLike,
    eps: Sequence[float] | Array,
    min_samples: Sequence[int] | Array = (2,),
    *,
    reduction: str | None = "rao",
    n_components: int | None = None,
    cv: Any = None,
    groups: ArrayLike | None = None,
    as_printed: bool = False,
    random_state: Seed = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Score `HiddenClassClassifier` at every pair of ``min_samples`` and ``eps``.

    Parameters
    ----------
    X, y : array-like
        The samples and their labels.
    eps, min_samples : sequences
        The settings to try.
    reduction, n_components, as_printed, random_state, verbose
        As in `HiddenClassClassifier`, but without "auto". The reduction is refitted in every fold.
    cv : None, int or splitter, default=None
        ``None`` scores the training set. As printed, that score, accuracy included, covers only
        the samples that DBSCAN keeps. Anything else scores the pooled held-out predictions.
    groups : array-like or None, default=None
        Each sample's subject, for a splitter such as ``GroupKFold``. A number for ``cv`` then makes
        stratified folds that keep each subject together.

    Returns
    -------
    DataFrame
        One row per pair, with ``min_samples``, ``eps``, ``critical_sensitivity``, ``accuracy``,
        ``n_hidden``, ``n_outliers`` and ``proven_optimal``. Under cross-validation the two counts
        are means over the training folds. A fold with no cluster gets every sample wrong.

    Examples
    --------
    >>> from hcl import epsilon_sweep
    >>> sweep = epsilon_sweep([[0], [1], [8], [9]], [0, 0, 1, 1], eps=[0.1, 3.0, 50.0])
    >>> sweep["n_hidden"].tolist(), sweep["accuracy"].tolist()
    ([0, 2, 1], [0.0, 1.0, 0.5])
    """
    radii, sizes = np.ravel(eps).tolist(), np.ravel(min_samples).tolist()
    if not radii or not sizes:
        raise ValueError("eps and min_samples each need at least one value.")
    for radius in radii:
        check_number("eps", radius, 0)
    for size in sizes:
        check_count("min_samples", size, 2)
    samples, labels = check_X_y(X, y, dtype=np.float64)
    _, truth = number_classes(labels)
    reducer = Reduction(reduction, n_components, as_printed=as_printed, random_state=random_state)
    reducer.set_output(transform="default")
    if cv is None:
        scores = training_scores(samples, truth, reducer, sizes, radii)
    else:
        if groups is not None and isinstance(cv, Integral):
            cv = StratifiedGroupKFold(cv)
        folds = check_cv(cv, labels, classifier=True).split(samples, labels, groups)
        counted = progress(folds, "folds", verbose)
        scores = held_out_scores(samples, truth, reducer, sizes, radii, counted)
    scores.insert(0, "min_samples", np.repeat(sizes, len(radii)))
    scores.insert(1, "eps", np.tile(radii, len(sizes)))
    return scores
