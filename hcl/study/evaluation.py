"""Cross-validation in which nothing is learnt from the held-out samples."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from hcl._labels import ClassNumbering, class_codes
from hcl._validation import Array, check_count
from hcl.own_data.files.records import Dataset
from hcl.preprocessing import preprocessor
from hcl.study.datasets import as_dataset
from hcl.study.folds import fold_groups, splits
from hcl.study.folds import row_groups as row_groups  # The notebooks take it from here.
from hcl.study.parallel import grid_table
from hcl.study.record import StandIn

KEYS = ["dataset", "method"]
SE = "critical_sensitivity"
SCORES = ["accuracy", "balanced_accuracy", SE]
TIE = 1e-9  # Scores this close differ only by rounding.
MARGIN = 0.01  # Methods that differ by less than a percentage point are equivalent.
# An estimator, or a function of the training samples, their class codes and the test samples that
# returns predictions by name.
Method = Any


def prepare(X: pd.DataFrame, train: Array, scale: bool = True) -> Array:
    """All samples as numbers, through a `preprocessor` fitted on the ``train`` samples alone."""
    if all(dtype.kind in "iuf" for dtype in X.dtypes) and not X.isna().to_numpy().any():
        values = X.to_numpy(float)  # The same result, without the pipeline's overhead.
        if not scale:
            return values
        return np.asarray(StandardScaler().fit(values[train]).transform(values))
    X = X.set_axis(range(X.shape[1]), axis=1)  # scikit-learn refuses names of mixed types.
    return preprocessor(scale).set_output(transform="default").fit(X.iloc[train]).transform(X)


def arrays(data: Dataset | tuple[Any, ...]) -> tuple[Array, Array]:
    """A whole dataset as unscaled numbers and class codes, for uses that hold nothing out."""
    X, y = data[0], data[1]
    return prepare(X, np.arange(len(X)), scale=False), class_codes(y)


def thinned(n_samples: int, most: int) -> slice:
    """Evenly spaced samples, no more than ``most``."""
    return slice(None, None, math.ceil(n_samples / most))


def group_arguments(estimator: Any, groups: Array) -> dict[str, Array]:
    """What ``estimator.fit`` needs to keep ``groups`` together in folds of its own, if it can."""
    repeats = len(np.unique(groups)) < len(groups)
    return {"groups": groups} if repeats and has_fit_parameter(estimator, "groups") else {}


def fit_on_labels(
    estimator: Any, X: Array, labels: Array, groups: Array, numbering: ClassNumbering
) -> Callable[[Array], Array]:
    """Fit a clone of ``estimator``. Returns a function that predicts class codes.

    The estimator sees the user's own labels, because parameters such as ``class_weight`` name them.
    """
    model = clone(estimator).fit(X, labels, **group_arguments(estimator, groups))

    def predict_codes(new: Array) -> Array:
        predicted = np.ravel(model.predict(new))
        if not np.isin(predicted, numbering.classes).all():
            raise ValueError(f"{estimator!r} predicts values that are not classes of y.")
        return numbering.encode(predicted)

    return predict_codes


def tally(truth: Array, predicted: Array, n_classes: int) -> Array:
    """Two rows: how many samples of each class were right, and how many there were."""
    right = np.bincount(truth, truth == predicted, n_classes)
    return np.array([right, np.bincount(truth, minlength=n_classes)])


def scores(tallied: Array) -> dict[str, float]:
    """Accuracy, balanced accuracy and critical sensitivity, from a `tally`."""
    right, sizes = tallied[:, tallied[1] > 0]
    recalls = right / sizes
    values = right.sum() / sizes.sum(), recalls.mean(), recalls.min()
    return dict(zip(SCORES, map(float, values)))


def score_table(tallies: pd.Series) -> pd.DataFrame:
    """A row of `scores` for each tally."""
    return pd.DataFrame(map(scores, tallies), tallies.index)


def repeated_splits(data: Dataset, folds: int, seed: int, repeat: int) -> list[tuple[Array, Array]]:
    """The folds of one ``repeat`` of cross-validation, counting from 0."""
    groups = fold_groups(data)
    rng = np.random.RandomState(seed)  # One stream, so that no two seeds share a repeat.
    return [splits(data.y, folds, rng, groups) for _ in range(repeat + 1)][-1]


def predict_fold(
    name: str, method: Method, data: Dataset, groups: Array, train: Array, test: Array
) -> dict[str, Array]:
    """By name, the class codes that a method predicts for one fold's ``test`` samples."""
    X, labels = prepare(data.X, train), data.y.to_numpy()
    numbering = ClassNumbering(labels)
    if callable(method):
        return method(X[train], numbering.encode(labels[train]), X[test])
    return {name: fit_on_labels(method, X[train], labels[train], groups[train], numbering)(X[test])}


def tally_rows(counts: Array, **columns: Any) -> list[dict[str, Any]]:
    """A `tally` as a row for each class, so that the record can hold it."""
    return [
        columns | {"class": code, "right": int(right), "size": int(size)}
        for code, (right, size) in enumerate(counts.T)
    ]


def with_tallies(table: pd.DataFrame) -> pd.DataFrame:
    """The reverse of `tally_rows`: one row for each tally, with the array in the column "tally"."""
    starts = np.flatnonzero(table["class"] == 0)
    tallies = np.split(table[["right", "size"]].to_numpy(float).T, starts[1:], axis=1)
    rows = table.iloc[starts].drop(columns=["class", "right", "size"])
    return rows.reset_index(drop=True).assign(tally=tallies)


def _cross_validation(
    name: str, method: Method, data: Dataset, folds: int, seed: int, repeat: int
) -> pd.DataFrame:
    codes, groups, rows = class_codes(data.y), fold_groups(data), []
    for fold, (train, test) in enumerate(repeated_splits(data, folds, seed, repeat)):
        for label, predicted in predict_fold(name, method, data, groups, train, test).items():
            counts = tally(codes[test], predicted, data.n_classes)
            rows += tally_rows(counts, fold=fold, method=label)
    return pd.DataFrame(rows)


def cross_validate(
    methods: Mapping[str, Method],
    data: Mapping[str, Dataset | tuple[Any, ...]],
    folds: int,
    seed: int,
    repeats: int = 1,
) -> pd.DataFrame:
    """Every method on the same prepared folds: one row per dataset, repeat, method and fold.

    Equal samples, and a subject's, stay in one fold.
    """
    check_count("repeats", repeats)
    datasets = {
        label: given if isinstance(given, StandIn) else as_dataset(given)
        for label, given in data.items()
    }
    tasks = [
        ({"dataset": label, "repeat": repeat}, (name, method, dataset, folds, seed, repeat))
        for label, dataset in datasets.items()
        for repeat in range(repeats)
        for name, method in methods.items()
    ]
    return with_tallies(grid_table(_cross_validation, tasks, "folds"))


def summarise(records: pd.DataFrame) -> pd.DataFrame:
    """Scores by dataset and method, each with its standard deviation over the folds.

    A score pools the folds' predictions within a repeat, and averages the repeats: the worst
    recall in a single fold is biased low when a class has only a few samples there.
    """
    by_fold = records.set_index([*KEYS, "repeat"])["tally"]
    by_repeat = by_fold.groupby([*KEYS, "repeat"], sort=False).sum()
    means = score_table(by_repeat).groupby(KEYS, sort=False).mean()
    spreads = score_table(by_fold).groupby(KEYS, sort=False).std()
    return means.join(spreads.add_suffix("_sd"))


def by_method(values: pd.Series) -> pd.DataFrame:
    """Values indexed by (dataset, method) as a table, with both in their order of appearance."""
    table = values.unstack().reindex(index=values.index.unique(0), columns=values.index.unique(1))
    return table.rename_axis(columns=None)
