"""DC-KNN1, DC-KNN2 and the paper's baseline, Kmeans-KNN (sections 3.4 to 3.6)."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from hcl._labels import inner_groups, stratified_subsample
from hcl._validation import Array, Seed, check_choice, check_count, read_queries, read_training
from hcl.dcknn.algorithm import Rules
from hcl.dcknn.clustering import DynamicClustering, KMeansSubgroups
from hcl.dcknn.neighbors import Voters, vote  # noqa: F401  (notebooks import vote from here)
from hcl.dcknn.probabilities import FOLDS, MAX_SAMPLES, Calibration
from hcl.dcknn.steps import Weights
from hcl.dcknn.subgroups import Start

DEFAULT_K = {"points": 5, "centroids": 1}
K_LIMITS = {
    "points": "the number of samples",
    "centroids": "the smallest number of subgroups plus one",
}


class _NeighborClassifier(ClassifierMixin, BaseEstimator):
    """Fits a clustering, then classifies by the nearest samples or centres of its subgroups."""

    def _fit(
        self, kind: type, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, **changes: Any
    ) -> Self:
        """Fit with a clustering of this ``kind``, which gets our parameters and any ``changes``."""
        check_choice("neighbors", self.neighbors, *DEFAULT_K)
        samples, labels = read_training(self, X, y)
        shared = {name: getattr(self, name) for name in kind().get_params()}
        self.clustering_ = kind(**shared | changes).fit(samples, labels)
        for name, value in vars(self.clustering_).items():
            if name.endswith("_"):
                setattr(self, name, value)
        self._numbering, seed = self.clustering_._numbering, self.clustering_._seed
        self._choose_voters(samples if self.neighbors == "points" else None)

        codes = self._numbering.encode(labels)
        kept = stratified_subsample(codes, MAX_SAMPLES, FOLDS, np.random.RandomState(seed))
        together = inner_groups(samples, groups, kept)
        self._calibration = Calibration(self._voters, samples[kept], codes[kept], together, seed)
        return self

    def _choose_voters(self, X: Array | None) -> None:
        if self.n_neighbors is not None:
            check_count("n_neighbors", self.n_neighbors)
        voters = Voters(self.clustering_, X, self.n_neighbors or DEFAULT_K[self.neighbors])
        if self.n_neighbors is not None and self.n_neighbors > voters.k:
            limit = f"{voters.k}, {K_LIMITS[self.neighbors]}"
            raise ValueError(f"n_neighbors={self.n_neighbors} exceeds {limit}.")
        self._voters, self.n_neighbors_ = voters, voters.k

    def with_centroids(self, n_neighbors: int = 1) -> Self:
        """A fitted copy whose neighbours are the centres, which saves clustering a second time."""
        check_is_fitted(self)
        model = copy.copy(self).set_params(neighbors="centroids", n_neighbors=n_neighbors)
        model._choose_voters(None)
        model._calibration = replace(self._calibration, voters=model._voters)
        return model

    def kneighbors(self, X: ArrayLike) -> tuple[Array, Array]:
        """The weighted squared distances (Eq. 22) to the neighbours, and their indices."""
        queries = read_queries(self, X)
        return self._voters.index.query(self.clustering_.scaler_(queries), self.verbose)

    def predict(self, X: ArrayLike) -> Array:
        """The winner of the vote. A tie goes to the nearest of the tied neighbours."""
        _, found = self.kneighbors(X)
        return self._numbering.decode(self._voters.winners(found))

    def staged_predict(self, X: ArrayLike) -> Iterator[Array]:
        """The predictions for K = 1, 2, ..., ``n_neighbors``, from a single search."""
        _, found = self.kneighbors(X)
        yield from self._numbering.decode(self._voters.winners_for_every_k(found))

    def predict_proba(self, X: ArrayLike) -> Array:
        """Calibrated probabilities, among which the class that `predict` gives is the largest.

        The first call calibrates them, by three-fold cross-validation on at most about 6,000
        training samples. A rare class that wins the vote on weak evidence still gets the largest
        probability, which can be too high. See `hcl.dcknn.probabilities`.
        """
        queries = read_queries(self, X)
        by_code = self._calibration.probabilities(queries, self.verbose)
        return self._numbering.to_sorted_order(by_code, axis=1)


class DCKNNClassifier(_NeighborClassifier):
    """Nearest neighbours under the weights that `DynamicClustering` gives each subgroup.

    The fitted clustering is ``clustering_``. Its attributes are also the classifier's own.

    Parameters
    ----------
    n_neighbors : int or None, default=None
        The number of neighbours that vote. ``None`` means 5 for DC-KNN1 and 1 for DC-KNN2, which
        allows at most the smallest number of subgroups plus one. With ``None`` and a rule for
        ``n_subgroups``, the default DC-KNN2 splits the classes only if that raises the training
        accuracy by more than a standard error.
    neighbors : {"points", "centroids"}, default="points"
        Whether the neighbours are training samples (DC-KNN1) or subgroup centres (DC-KNN2).
    n_subgroups, max_subgroups, beta, max_iter, scaling, init, weights, rules, random_state
        As in `DynamicClustering`.
    verbose : bool, default=False
        Whether to show the progress of the search for neighbours.
    as_printed : bool, default=False
        Follow our primary interpretation of the paper. The clustering runs as printed, on raw
        features. DC-KNN1 votes by subgroup (Eq. 23) instead of by class, and DC-KNN2 uses Eq. 12's
        centroids instead of the subgroups' means.

    References
    ----------
    Sabri et al. (2024), doi:10.1007/s00357-024-09471-5.

    Examples
    --------
    >>> from hcl import DCKNNClassifier
    >>> model = DCKNNClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> model.predict([[2], [100]]).tolist()
    ['a', 'b']

    This variant starts from a random partition. Its weights minimise the criterion with their
    product, and not their sum, held at 1, as in the adaptive distances of Diday and de Carvalho.

    >>> from scipy.stats import gmean
    >>> from hcl import DCKNNClassifier
    >>> def product_one(dispersions, variances, beta):
    ...     return (gmean(dispersions, axis=1, keepdims=True) / dispersions) ** (1 / beta)
    >>> variant = DCKNNClassifier(1, n_subgroups=1, init="random", weights=product_one)
    >>> variant = variant.fit([[0, 0], [1, 4], [8, 1], [9, 3]], ["a", "a", "b", "b"])
    >>> variant.weights_.prod(axis=1).round(6).tolist()
    [1.0, 1.0]
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        neighbors: str = "points",
        n_subgroups: Any = "silhouette",
        max_subgroups: int = 6,
        beta: float = 4.0,
        max_iter: int = 100,
        scaling: Any = "auto",
        init: str | Start = "auto",
        weights: Weights | None = None,
        rules: Rules | None = None,
        as_printed: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.neighbors = neighbors
        self.n_subgroups = n_subgroups
        self.max_subgroups = max_subgroups
        self.beta = beta
        self.max_iter = max_iter
        self.scaling = scaling
        self.init = init
        self.weights = weights
        self.rules = rules
        self.as_printed = as_printed
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find the subgroups and index the neighbours. Calibration keeps ``groups`` together."""
        self._fit(DynamicClustering, X, y, groups)
        is_ours_to_choose = isinstance(self.n_subgroups, str) and self.n_neighbors is None
        if self.neighbors == "centroids" and is_ours_to_choose and not self.as_printed:
            # The silhouette splits even a single cluster, and the means of its pieces are noisier
            # than its own. So subgroups must beat unsplit classes by a standard error.
            whole = clone(self).set_params(n_subgroups=1).fit(X, y).score(X, y)
            if self.score(X, y) <= whole + np.sqrt(whole * (1 - whole) / len(self.labels_)):
                self._fit(DynamicClustering, X, y, groups, n_subgroups=1)
        return self


class KMeansKNNClassifier(_NeighborClassifier):
    """The DC-KNN paper's baseline: k-means within each class, then Euclidean neighbours.

    Samples vote by subgroup, which is the only difference from ordinary KNN.

    Parameters
    ----------
    n_neighbors, neighbors, n_subgroups, max_subgroups, scaling, random_state, verbose
        As in `DCKNNClassifier`.
    as_printed : bool, default=False
        Use raw features. By default they are standardised.

    Attributes
    ----------
    classes_, n_subgroups_, labels_, subgroup_classes_, scaler_, means_
        As in `DynamicClustering`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        neighbors: str = "points",
        n_subgroups: Any = "silhouette",
        max_subgroups: int = 6,
        scaling: Any = "auto",
        as_printed: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.neighbors = neighbors
        self.n_subgroups = n_subgroups
        self.max_subgroups = max_subgroups
        self.scaling = scaling
        self.as_printed = as_printed
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find the subgroups and index the neighbours. Calibration keeps ``groups`` together."""
        return self._fit(KMeansSubgroups, X, y, groups)
