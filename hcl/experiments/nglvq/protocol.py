"""The NGLVQ paper's experiments (section 5), and the same methods on held-out samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, minmax_scale

from hcl._validation import Array, check_count
from hcl.experiments.seeds import independent_seeds
from hcl.metrics import purity
from hcl.nglvq.classifiers import LVQClassifier, NGLVQClassifier
from hcl.nglvq.granules import granulate
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation
from hcl.study.parallel import grid_table

ABSOLUTE, RELATIVE = GRANULAR = ["NGLVQ absolute", "NGLVQ relative"]
RAW, SCALED = "LVQ raw", "LVQ"
LEARNERS = [*GRANULAR, RAW, SCALED]
CLASSICAL = ["Agglomerative", "Gaussian mixture", "K-means"]
SCORERS = {"purity": purity, "ARI": adjusted_rand_score, "NMI": normalized_mutual_info_score}
SCORES = list(SCORERS)
DIGITS = 4  # As in the paper's tables.
TABLE_RUNS_PER_SWEEP_RUN = 6  # The sweep has many more settings than the tables have methods.
TABLE_RUNS_PER_SENSITIVITY_RUN = 3  # The runs that may miss a class give no verdict.
MAX_GRANULATED_SAMPLES = 200  # Enough to estimate the mean size of a granule.
# Which runs count. Step 2 can leave a class without a prototype, and a complete run is one in
# which it did not.
COMPLETE, EVERY_RUN = "complete", "every run"

Datasets = Mapping[str, Dataset]
Candidates = Mapping[str, list[Any]]  # By method, the estimators among which tuning chooses.


def variant(method: str, runs: str) -> str:
    """A learner's name in the tables, in `COMPLETE` runs or in `EVERY_RUN`."""
    return method if runs == COMPLETE else f"{method}, {runs}"


@dataclass(frozen=True)
class Protocol:
    """The radii to try, and the other settings, which by default are the paper's."""

    deltas: list[float]
    learning_rate: float = 0.2
    max_iter: int = 200
    prototypes_per_class: int = 1

    def __post_init__(self) -> None:
        check_count("prototypes_per_class", self.prototypes_per_class)

    def learner(self, method: str, delta: Any = None, runs: str = COMPLETE) -> Any:
        """One of the `LEARNERS`. With the same seed, all draw the same samples."""
        shared: dict[str, Any] = {
            "prototypes_per_class": self.prototypes_per_class,
            "learning_rate": self.learning_rate,
            "max_iter": self.max_iter,
            # As if every run that missed a class were done again.
            "init": "stratified" if runs == COMPLETE else "random",
            "as_printed": True,
        }
        if method in GRANULAR:
            return NGLVQClassifier(delta, distance=method.split()[1], **shared)
        return LVQClassifier(scaling=None if method == RAW else "min-max", **shared)

    def classical(self, n_classes: int) -> dict[str, Pipeline]:
        """The `CLASSICAL` methods, with as many clusters as a learner has prototypes."""
        count = n_classes * self.prototypes_per_class
        models = AgglomerativeClustering(count), GaussianMixture(count), KMeans(count, n_init=10)
        return dict(zip(CLASSICAL, map(_after_scaling, models)))


def _after_scaling(model: Any) -> Pipeline:
    return make_pipeline(MinMaxScaler(), model)  # Eq. 16


def _seed_parameters(model: Any) -> list[str]:
    return [name for name in model.get_params() if name.endswith("random_state")]


def _seeded(model: Any, seed: int) -> Any:
    """A clone with this seed. Unlike in `seeded_clone`, it replaces a seed that the model has."""
    return clone(model).set_params(**dict.fromkeys(_seed_parameters(model), seed))


def _fit_clusters(model: Any, X: Array, y: Array) -> Array:
    """Fit a model, and return its clusters. A classifier that has none gives its predictions."""
    if not is_classifier(model) and hasattr(model, "fit_predict"):
        return model.fit_predict(X)
    model.fit(X, y)
    last_step = model
    while isinstance(last_step, Pipeline):
        last_step = last_step[-1]
    return last_step.labels_ if hasattr(last_step, "labels_") else model.predict(X)


def _score_runs(data: Dataset, model: Any, seeds: list[int], scores: list[str]) -> pd.DataFrame:
    X, codes = evaluation.arrays(data)

    def run(seed: int) -> dict[str, float]:
        clusters = _fit_clusters(_seeded(model, seed), X, data.y.to_numpy())
        return {score: SCORERS[score](codes, clusters) for score in scores}

    is_random = bool(_seed_parameters(model))  # If it is not, one run stands for all.
    rows = [run(seed) for seed in seeds] if is_random else [run(seeds[0])] * len(seeds)
    return pd.DataFrame(rows).round(DIGITS).assign(seed=seeds)


def _sweep_seeds(n_seeds: int, seed: int) -> list[int]:
    """The seeds on which a setting is chosen. The tables use none of them."""
    check_count("n_seeds", n_seeds)
    return independent_seeds(seed, math.ceil(n_seeds / TABLE_RUNS_PER_SWEEP_RUN), stream=1)


def radius_sweep(data: Datasets, protocol: Protocol, n_seeds: int, seed: int) -> pd.DataFrame:
    """Purity on the training samples, by dataset, distance, radius and seed (Figs. 9-15)."""
    seeds = _sweep_seeds(n_seeds, seed)
    tasks = [
        (
            {"dataset": name, "method": method, "delta": delta},
            (data[name], protocol.learner(method, delta), seeds, ["purity"]),
        )
        for name, method, delta in product(data, GRANULAR, protocol.deltas)
    ]
    return grid_table(_score_runs, tasks, "radii")


def best_radii(sweep: pd.DataFrame) -> pd.Series:
    """The radius with the best mean purity, by dataset and method."""
    return sweep.groupby(["dataset", "method", "delta"])["purity"].mean().unstack().idxmax(axis=1)


def table_scores(
    data: Datasets, protocol: Protocol, radii: pd.Series, n_seeds: int, seed: int
) -> pd.DataFrame:
    """The three `SCORES` of Tables 3-5, by dataset, method and seed."""
    tasks, seeds = [], independent_seeds(seed, n_seeds)
    first_seeds = seeds[: math.ceil(n_seeds / TABLE_RUNS_PER_SENSITIVITY_RUN)]
    for name, dataset in data.items():
        models = {method: protocol.learner(method, radii[name].get(method)) for method in LEARNERS}
        for method, model in (models | protocol.classical(dataset.n_classes)).items():
            tasks.append(({"dataset": name, "method": method}, (dataset, model, seeds, SCORES)))
        for method in *GRANULAR, RAW:
            model = protocol.learner(method, radii[name].get(method), EVERY_RUN)
            columns = {"dataset": name, "method": variant(method, EVERY_RUN)}
            tasks.append((columns, (dataset, model, first_seeds, SCORES)))
    return grid_table(_score_runs, tasks, "tables")


def your_scores(data: Datasets, yours: Candidates, n_seeds: int, seed: int) -> pd.DataFrame:
    """`table_scores` for a reader's classifiers. One of several is chosen as the radius is."""
    seeds = _sweep_seeds(n_seeds, seed), independent_seeds(seed, n_seeds)
    tasks = [
        ({"dataset": name, "method": method}, (data[name], yours[method], *seeds))
        for name, method in product(data, yours)
    ]
    return grid_table(_score_best, tasks, "your estimator")


def _score_best(
    data: Dataset, candidates: list[Any], sweep_seeds: list[int], seeds: list[int]
) -> pd.DataFrame:
    def mean_purity(model: Any) -> float:
        return _score_runs(data, model, sweep_seeds, ["purity"])["purity"].mean()

    return _score_runs(data, max(map(_after_scaling, candidates), key=mean_purity), seeds, SCORES)


def held_out(
    data: Datasets, protocol: Protocol, yours: Candidates, folds: int, seed: int
) -> pd.DataFrame:
    """Accuracy by dataset, method and fold, with the radius chosen on the training samples."""
    methods = {method: [protocol.learner(method)] for method in (RAW, SCALED)}
    for method in GRANULAR:
        methods[method] = [protocol.learner(method, delta) for delta in protocol.deltas]
    methods["NGLVQ default"] = [NGLVQClassifier()]
    for method, candidates in yours.items():
        methods[method] = [_after_scaling(model) for model in candidates]
    tasks = [
        ({"dataset": name, "method": method}, (data[name], methods[method], folds, seed))
        for name, method in product(data, methods)
    ]
    return grid_table(_hold_out, tasks, "held out")


def _hold_out(data: Dataset, candidates: list[Any], folds: int, seed: int) -> pd.DataFrame:
    y, rows = data.y.to_numpy(), []
    for fold, (train, test) in enumerate(evaluation.repeated_splits(data, folds, seed, 0)):
        X = evaluation.prepare(data.X, train, scale=False)
        models = [_seeded(model, seed) for model in candidates]
        purities = [purity(y[train], _fit_clusters(model, X[train], y[train])) for model in models]
        predicted = np.ravel(models[np.argmax(purities)].predict(X[test]))
        rows.append({"fold": fold, "accuracy": np.mean(predicted == y[test])})
    return pd.DataFrame(rows).round(DIGITS)


def describe(data: Datasets, deltas: list[float]) -> pd.DataFrame:
    """What explains the scores, by dataset and radius.

    These are proportions: of the samples in a mean ``granule``, of the samples in the ``majority``
    class, and of the raw features' total variance that the ``widest`` feature has.
    """
    tasks = [({"dataset": name}, (dataset, deltas)) for name, dataset in data.items()]
    return grid_table(_describe_dataset, tasks, "datasets")


def _describe_dataset(data: Dataset, deltas: list[float]) -> pd.DataFrame:
    X, codes = evaluation.arrays(data)
    some = minmax_scale(X)[evaluation.thinned(len(X), MAX_GRANULATED_SAMPLES)]
    variances = X.var(axis=0)
    facts = {
        "granule": [granulate(some.clip(0, 1), delta).mean() for delta in deltas],
        "majority": np.bincount(codes).max() / len(codes),
        "widest": variances.max() / variances.sum(),
    }
    return pd.DataFrame(facts).round(DIGITS).assign(delta=deltas)
