"""What our repairs change, measured against the printed methods."""

from collections.abc import Mapping
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from hcl._validation import Array
from hcl.dcknn.classifiers import DCKNNClassifier
from hcl.dcknn.clustering import DynamicClustering
from hcl.dcknn.neighbors import vote
from hcl.nglvq.classifiers import NGLVQClassifier
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation, models
from hcl.study.datasets import read
from hcl.study.evaluation import TIE
from hcl.study.parallel import grid_table

MODES = {"as printed": True, "repaired": False}


def printed_and_repaired(data: Mapping[str, Dataset], folds: int, seed: int) -> pd.DataFrame:
    """Held-out scores of each paper's classifier in both modes, and of KNN."""
    repaired, printed = models.paper_methods(seed), {}
    for name, model in repaired.items():
        printed[f"{name} printed"] = clone(model).set_params(as_printed=True)
    methods = printed | repaired | {"KNN": KNeighborsClassifier()}
    return evaluation.summarise(evaluation.cross_validate(methods, data, folds, seed))


def troubles(seed: int) -> dict[str, Dataset]:
    """Ordinary data on which the printed methods fail, or did so in part."""
    rng = np.random.default_rng(seed)

    def gaussians(n_classes: int, n_features: int, gap: float, n_samples: int) -> Dataset:
        y = np.arange(n_samples) % n_classes
        centres = gap * rng.normal(size=(n_classes, n_features))
        X = centres[y] + rng.normal(size=(n_samples, n_features))
        return Dataset(pd.DataFrame(X), pd.Series(y))

    iris, species = read("iris")
    iris.iloc[5] = -999
    normal, classes = gaussians(3, 8, 0.8, 600)
    return {
        "Iris with one row of −999": Dataset(iris, species),
        "long tails": Dataset(np.exp(2 * normal).round(6), classes),  # Alike on any processor.
        "26 classes": gaussians(26, 16, 0.75, 1300),
        "8 classes that overlap": gaussians(8, 5, 0.4, 800),
    }


def first_prototypes(n_runs: int, seed: int) -> pd.DataFrame:
    """Runs of NGLVQ on Iris at the paper's size, as printed and repaired."""
    return grid_table(_first_prototypes, [({}, (read("iris"), n_runs, seed))], "runs")


def _first_prototypes(data: Dataset, n_runs: int, seed: int) -> pd.DataFrame:
    (X, y), rows = evaluation.arrays(data), []
    for (mode, as_printed), run in product(MODES.items(), range(n_runs)):
        model = NGLVQClassifier(
            prototypes_per_class=1, max_iter=200, as_printed=as_printed, random_state=seed + run
        ).fit(X, y)
        rows.append((mode, model.prototypes_per_class_.min() == 0, model.score(X, y)))
    return pd.DataFrame(rows, columns=["mode", "lacks a class", "accuracy"])


def convergence(data: Mapping[str, Dataset], seed: int) -> pd.DataFrame:
    """How the dynamic clustering ends, by dataset and mode, with three subgroups per class."""
    tasks = [({"dataset": name}, (dataset, seed)) for name, dataset in data.items()]
    return grid_table(_endings, tasks, "clusterings").set_index(["dataset", "mode"])


def _endings(data: Dataset, seed: int) -> pd.DataFrame:
    X, y = evaluation.arrays(data)
    X, rows = StandardScaler().fit_transform(X), []
    for mode, as_printed in MODES.items():
        fit = DynamicClustering(3, scaling=None, as_printed=as_printed, random_state=seed).fit(X, y)
        centres = fit.centroids_ if as_printed else fit.means_
        outside = (centres < X.min(axis=0) - TIE) | (centres > X.max(axis=0) + TIE)
        largest = fit.weights_.max(axis=1).mean()
        rows.append((mode, fit.converged_, fit.n_iter_, outside.mean(), largest))
    measures = ["converged", "iterations", "centres out of range", "largest weight"]
    return pd.DataFrame(rows, columns=["mode", *measures])


def _vote_both_ways(X: Array, y: Array, new: Array, seed: int) -> dict[str, Array]:
    model = DCKNNClassifier(random_state=seed).fit(X, y)
    subgroups = model.labels_[model.kneighbors(new)[1]]
    winners = subgroups[np.arange(len(new)), vote(subgroups)[1]]
    return {"by class": model.predict(new), "by subgroup": model.subgroup_classes_[winners]}


def votes(data: Mapping[str, Dataset], folds: int, seed: int) -> pd.DataFrame:
    """The repaired DC-KNN1's held-out accuracy, ``[dataset, way of voting]``."""
    methods = {"votes": partial(_vote_both_ways, seed=seed)}
    scores = evaluation.summarise(evaluation.cross_validate(methods, data, folds, seed))
    return evaluation.by_method(scores["accuracy"])
