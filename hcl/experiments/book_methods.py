"""The methods of the book's comparison, and the settings that each is tuned over."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis

from hcl._validation import Array, check_count
from hcl.dcknn.classifiers import KMeansKNNClassifier
from hcl.nglvq.classifiers import LVQClassifier
from hcl.study import models

# NCA's time grows with the square of the samples. On seven development sets, 600 samples and 25
# iterations took six times as long as these limits, and were no more accurate.
NCA_SAMPLES, NCA_ITERATIONS = 400, 10
MAX_CANDIDATES = 10


def _values(parameter: str, *values: Any) -> list[dict[str, Any]]:
    return [{parameter: value} for value in values]


_NEIGHBORS = _values("n_neighbors", 15, 1, 3, 9, 7, 11, 21, 13, 17)
_LEAVES = _values("min_samples_leaf", 3, 10, 2, 5, 20, 4, 7, 15, 30)
# By method, the settings that are tried after its default, in this order.
ALTERNATIVES = {
    "NGLVQ": _values("delta", 0.2, 0.45, 0.1, 0.6, 0.25, 0.35, 0.15, 0.5, 0.05),
    "LVQ": _values("prototypes_per_class", 1, 16, 2, 4, 8, 32, 3, 6, 12),
    "Hidden classes": _values("reduction", None, "rao", "whiten")
    + [{"reduction": name, "n_components": n} for name in ("pca", "whiten") for n in (2, 4, 8)],
    "DC-KNN1": _NEIGHBORS,
    "DC-KNN2": _values("beta", 2, 8, 3, 16, 6, 1.5, 12, 2.5, 32),
    "Kmeans-KNN": _NEIGHBORS,
    "Soft NGLVQ": _values("delta", 0.3, 0.1, 0.5, 0.2, 0.4, 0.25, 0.7, 0.07, 1),
    "Soft DC-KNN": _values("alpha", 1, 15, 0.3, 50, 7, 2, 0.1, 30, 150),
    "KNN": _NEIGHBORS,
    "NCA": _NEIGHBORS,
    "Logistic regression": _values("C", 0.1, 10, 0.01, 100, 0.3, 3, 0.03, 30, 0.003),
    "SVM": _values("C", 10, 0.3, 3, 100, 0.1, 30, 0.5, 2, 300),
    "Random forest": _LEAVES,
    "Extra trees": _LEAVES,
    "Gradient boosting": _values("max_leaf_nodes", 4, 10, 2, 20, 3, 6, 15, 8, 63),
}


class NCAClassifier(ClassifierMixin, BaseEstimator):
    """Neighbourhood components analysis on some of the samples, and then KNN on all of them."""

    def __init__(self, n_neighbors: int = 5, random_state: int | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        some = np.random.default_rng(self.random_state).permutation(len(X))[:NCA_SAMPLES]
        self.nca_ = NeighborhoodComponentsAnalysis(max_iter=NCA_ITERATIONS).fit(X[some], y[some])
        self.knn_ = KNeighborsClassifier(self.n_neighbors).fit(self.nca_.transform(X), y)
        return self

    def predict(self, X: Array) -> Array:
        return self.knn_.predict(self.nca_.transform(X))


def candidates(n_candidates: int, seed: int, n_trees: int = 100) -> dict[str, list[Any]]:
    """The papers' methods and baselines, our soft models, and the standard classifiers.

    Each comes in ``n_candidates`` settings, of which the first is its default.
    """
    check_count("n_candidates", n_candidates)
    if n_candidates > MAX_CANDIDATES:
        raise ValueError(
            f"The book's methods have {MAX_CANDIDATES} candidates each, so {n_candidates} would be "
            "an unfair advantage. Use fewer or, in compare, with_book=False."
        )
    methods: dict[str, Any] = models.paper_methods(seed) | {
        "LVQ": LVQClassifier(random_state=seed),
        "Kmeans-KNN": KMeansKNNClassifier(random_state=seed),
        **models.soft_methods(seed),
        **models.standard_methods(seed),
        "NCA": NCAClassifier(random_state=seed),
        "Extra trees": ExtraTreesClassifier(n_trees, random_state=seed),
    }
    methods["Random forest"].set_params(n_estimators=n_trees)
    methods["Gradient boosting"].set_params(max_iter=n_trees)
    settings = {name: [{}, *ALTERNATIVES[name]][:n_candidates] for name in methods}
    return {
        name: [clone(model).set_params(**setting) for setting in settings[name]]
        for name, model in methods.items()
    }
