"""The DC-KNN paper's protocol (section 4), which its experiments and simulations share."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from hcl._labels import ClassNumbering, class_codes
from hcl._validation import Array, check_count
from hcl.dcknn.classifiers import DCKNNClassifier, KMeansKNNClassifier
from hcl.dcknn.neighbors import staged_winners
from hcl.experiments.dcknn.variants import Variant
from hcl.experiments.seeds import independent_seeds
from hcl.own_data.files.records import Dataset
from hcl.study import catalogue, evaluation, synthetic
from hcl.study.datasets import read
from hcl.study.parallel import grid_table

PAPERS_SPLITS = 5  # The paper averages over five divisions of each noisy dataset.
FEW_TEST_SAMPLES = 750  # What a side question tests in all, unless five splits hold fewer.
DIGITS = 6  # Of an accuracy in the record.


@dataclass(frozen=True)
class Process:
    """One of `synthetic.PROCESSES`, from which each split draws a dataset of its own."""

    name: str
    n_samples: int
    n_features: int


@dataclass(frozen=True)
class Protocol:
    """How the data is split and prepared, and what all methods share.

    A large test set gives a steadier score, so a dataset stops short of ``n_splits`` once it has
    had ``fewest_splits`` and has tested ``enough_rows`` samples in all.
    """

    n_splits: int
    max_k: int
    seed: int
    n_subgroups: int | str = "silhouette"  # For a `Process` it may also be "true".
    enough_rows: int = 1
    fewest_splits: int = PAPERS_SPLITS
    n_basis: int = 30
    noise: float = 0.0  # The proportion of noisy values in a dataset whose name ends in "-n".
    one_attribute: bool = False  # Whether only one feature gets that noise.
    validating: bool = False  # Whether a third of the training samples replaces the test samples.

    def __post_init__(self) -> None:
        for name in "n_splits", "max_k", "enough_rows":
            check_count(name, getattr(self, name))
        if not 0 <= self.noise <= 1:
            raise ValueError(f"noise must be a proportion from 0 to 1; got {self.noise!r}.")

    def with_few_splits(self) -> "Protocol":
        """The same protocol on its first two to five splits."""
        return replace(
            self,
            n_splits=min(self.n_splits, PAPERS_SPLITS),
            enough_rows=min(self.enough_rows, FEW_TEST_SAMPLES),
            fewest_splits=2,
        )


@dataclass(frozen=True)
class Split:
    """Training samples, test samples, their class codes, and the seed of the methods."""

    X: Array
    y: Array
    queries: Array
    truth: Array
    seed: int
    n_subgroups: int | str

    def accuracies(self, predictions: Iterable[Array]) -> Array:
        """The test accuracy of each of the ``predictions``."""
        return np.mean(np.array(list(predictions)) == self.truth, axis=1)


def is_noisy(name: str) -> bool:
    """Whether this is one of the book's datasets with the paper's noise."""
    return bool(catalogue.known_name(name)) and name.endswith(catalogue.NOISY)


def _with_noise(X: pd.DataFrame, protocol: Protocol, seed: int) -> pd.DataFrame:
    if not protocol.one_attribute:
        return synthetic.add_noise(X, protocol.noise, seed)
    name = X.columns[np.random.default_rng(seed).integers(X.shape[1])]
    return X.assign(**{name: synthetic.add_noise(X[[name]], protocol.noise, seed)[name]})


def _two_to_one(X: Array, y: Array, seed: int, n_subgroups: int | str) -> Split:
    train, test = evaluation.splits(y, 3, seed)[0]
    return Split(X[train], y[train], X[test], y[test], seed, n_subgroups)


def _real_split(data: Dataset, protocol: Protocol, seed: int) -> Split:
    """A table split two to one, or series as spline coefficients in their archive's one split."""
    y = class_codes(data.y)
    if data.n_train:
        train, test = np.split(np.arange(len(y)), [data.n_train])
    else:
        train, test = evaluation.splits(y, 3, seed)[0]
    table = _with_noise(data.X, protocol, seed) if protocol.noise else data.X
    X = evaluation.prepare(table, train, scale=False)
    if data.n_train:
        X = synthetic.spline_coefficients(X, protocol.n_basis)
    return Split(X[train], y[train], X[test], y[test], seed, protocol.n_subgroups)


def _simulated_split(process: Process, protocol: Protocol, seed: int) -> Split:
    X, y, subgroup = synthetic.simulate(process.name, process.n_samples, process.n_features, seed)
    is_known = protocol.n_subgroups == "true"
    return _two_to_one(X, y, seed, len(set(subgroup[y == 0])) if is_known else protocol.n_subgroups)


def splits(source: Dataset | Process, protocol: Protocol) -> Iterator[Split]:
    """The splits of one dataset or process. Each has a seed and noise of its own."""
    for done, seed in enumerate(independent_seeds(protocol.seed, protocol.n_splits), start=1):
        if isinstance(source, Process):
            split = _simulated_split(source, protocol, seed)
        else:
            split = _real_split(source, protocol, seed)
        n_tested = done * len(split.truth)
        if protocol.validating:
            split = _two_to_one(split.X, split.y, seed, split.n_subgroups)
        yield split
        if done >= protocol.fewest_splits and n_tested >= protocol.enough_rows:
            return


class Trial:
    """The public estimators on one split, each scored at every K up to ``max_k``.

    All get the same features, and the same numbers of subgroups.
    """

    def __init__(self, split: Split, max_k: int, standardise: bool) -> None:
        if standardise:
            scale = StandardScaler().fit(split.X).transform
            split = replace(split, X=scale(split.X), queries=scale(split.queries))
        self.split, self.max_k = split, min(max_k, len(split.y))
        self.kmeans = KMeansKNNClassifier(
            self.max_k, n_subgroups=split.n_subgroups, as_printed=True, random_state=split.seed
        ).fit(split.X, split.y)
        # KNN and Kmeans-KNN have the same neighbours, which vote by class or by subgroup.
        found = self.kmeans.kneighbors(split.queries)[1]
        self.baselines = {}
        for name, labels in ("KNN", split.y), ("Kmeans-KNN", self.kmeans.labels_):
            winners = np.take_along_axis(found, staged_winners(labels[found]), axis=1)
            self.baselines[name] = split.accuracies(split.y[winners.T])

    def _fit(self, model: DCKNNClassifier, X: Array, seed: int) -> DCKNNClassifier:
        shared = {"n_neighbors": self.max_k, "n_subgroups": self.kmeans.n_subgroups_}
        # Whether it converged is one of the results.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return clone(model).set_params(random_state=seed, **shared).fit(X, self.split.y)

    def run(self, variant: Variant) -> tuple[dict[str, Array], dict[str, float]]:
        """The four methods' accuracies, and how the first start's clustering ended."""
        split = self.split
        seeds = [split.seed, *independent_seeds(split.seed, variant.n_starts)[1:]]
        firsts = [self._fit(variant.model, split.X, seed) for seed in seeds]
        largest_k = min(self.max_k, *(first.n_subgroups_.min() + 1 for first in firsts))
        seconds = [first.with_centroids(largest_k) for first in firsts]
        curves = dict(self.baselines)
        for name, models in ("DC-KNN1", firsts), ("DC-KNN2", seconds):
            by_start = [split.accuracies(fit.staged_predict(split.queries)) for fit in models]
            curves[name] = np.max(by_start, axis=0)
        return curves, self._ending(firsts[0], variant.checks_units)

    def _ending(self, model: DCKNNClassifier, checks_units: bool) -> dict[str, float]:
        fitted, unchanged = model.clustering_, np.nan
        if checks_units:
            # Powers of two rescale exactly, so that rounding breaks the same ties in both runs.
            units = 2.0 ** np.linspace(-7, 10, self.split.X.shape[1]).round()
            rescaled = self._fit(model, self.split.X * units, self.split.seed)
            unchanged = np.mean(rescaled.labels_ == fitted.labels_)
        history = fitted.objective_history_
        return {
            "subgroups": fitted.n_subgroups_.mean(),
            "iterations": fitted.n_iter_,
            "converged": float(fitted.converged_),
            "rose": float(np.diff(history).max(initial=0) > evaluation.TIE * history[0]),
            "heaviest_weight": fitted.weights_.max(axis=1).mean(),
            "unchanged_by_units": unchanged,
        }


def _row(split: Split, curve: Array) -> dict[str, Any]:
    """One method's accuracies on one split, with a column for each K, which keeps the record small."""
    majority = np.mean(split.truth == np.bincount(split.y).argmax())
    about = {"seed": split.seed, "n_test": len(split.truth), "majority": majority}
    return about | {f"K{k}": accuracy for k, accuracy in enumerate(curve, start=1)}


def _dcknn_variants(
    source: Dataset | Process, protocol: Protocol, variants: Mapping[str, Variant]
) -> pd.DataFrame:
    rows = []
    scalings = {variant.standardise for variant in variants.values()}
    for split in splits(source, protocol):
        trials = {scaled: Trial(split, protocol.max_k, scaled) for scaled in scalings}
        for name, variant in variants.items():
            curves, ending = trials[variant.standardise].run(variant)
            for method, curve in curves.items():
                rows.append({"variant": name, "method": method} | ending | _row(split, curve))
    return pd.DataFrame(rows).round(DIGITS)


def _dcknn_rivals(data: Dataset, protocol: Protocol, candidates: list[Any]) -> pd.DataFrame:
    rows, labels_of = [], ClassNumbering(data.y).decode
    for split in splits(data, protocol):
        models = (clone(model).fit(split.X, labels_of(split.y)) for model in candidates)
        predicted = np.array([np.ravel(model.predict(split.queries)) for model in models])
        rows.append(_row(split, np.mean(predicted == labels_of(split.truth), axis=1)))
    return pd.DataFrame(rows).round(DIGITS)


def _run(
    function: Callable[..., pd.DataFrame], data: Mapping[str, Any], protocol: Protocol, methods: Any
) -> pd.DataFrame:
    tasks = []
    for name, source in data.items():
        if is_noisy(name):  # Each split draws its own noise.
            arguments = read(name.removesuffix(catalogue.NOISY)), protocol, methods
        else:
            arguments = source, replace(protocol, noise=0.0), methods
        tasks.append(({"dataset": name}, arguments))
    wide = grid_table(function, tasks, "splits")
    curves = wide.filter(regex=r"^K\d+$")
    by_k = curves.set_axis(pd.RangeIndex(1, curves.shape[1] + 1, name="K"), axis=1)
    accuracy = by_k.stack().dropna().reset_index("K", name="accuracy")
    return wide.drop(columns=curves.columns).join(accuracy).reset_index(drop=True)


def run(
    data: Mapping[str, Any], protocol: Protocol, variants: Mapping[str, Variant]
) -> pd.DataFrame:
    """Test accuracy by dataset, seed, variant, method and K, beside how the clustering ended.

    Every variant has the methods KNN, Kmeans-KNN, DC-KNN1 and DC-KNN2.
    """
    return _run(_dcknn_variants, data, protocol, variants)


def run_rival(
    data: Mapping[str, Any], protocol: Protocol, name: str, candidates: list[Any]
) -> pd.DataFrame:
    """`run` for a reader's classifier, on raw features. Its ``candidates`` take the place of K."""
    return _run(_dcknn_rivals, data, protocol, candidates).assign(method=name)
