"""Splitting each class into subgroups (sections 3.2 and 3.3)."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from hcl._labels import number_classes
from hcl._scaling import Scaler
from hcl._validation import (
    Array,
    Seed,
    check_choice,
    check_count,
    check_number,
    draw_seed,
    read_training,
)
from hcl.dcknn import steps
from hcl.dcknn.algorithm import PRINTED, REPAIRED, Rules, dynamic_clustering
from hcl.dcknn.subgroups import Start, number_across_classes, random_partition, split_class


def _transform(transformer: Any, X: Array) -> Array:
    return np.asarray(transformer.transform(X), dtype=float)


def _is_numbered_from_zero(labels: Array) -> bool:
    used = np.unique(labels)
    return labels.dtype.kind == "i" and np.array_equal(used, np.arange(len(used)))


class KMeansSubgroups(BaseEstimator):
    """Subgroups within each class, by k-means. See `DynamicClustering`, which refines them."""

    def __init__(
        self,
        n_subgroups: Any = "silhouette",
        *,
        max_subgroups: int = 6,
        scaling: Any = "auto",
        as_printed: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_subgroups = n_subgroups
        self.max_subgroups = max_subgroups
        self.scaling = scaling
        self.as_printed = as_printed
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Scale the samples, and split each class."""
        scaled, codes, kmeans = self._split_classes(X, y)
        return self._keep_partition(scaled, codes, kmeans)

    def _split_classes(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, list[Array]]:
        """The scaled samples, their class codes, and each class's k-means labels."""
        check_count("max_subgroups", self.max_subgroups, 2)
        samples, labels = read_training(self, X, y)
        self._numbering, codes = number_classes(labels)
        self.classes_ = self._numbering.classes
        self.scaler_ = self._fit_scaler(samples, labels)
        scaled = self.scaler_(samples)
        self._seed = draw_seed(check_random_state(self.random_state))
        requested = self._numbering.per_class("n_subgroups", self.n_subgroups)
        kmeans = [
            split_class(scaled[codes == code], n_subgroups, self.max_subgroups, self._seed)
            for code, n_subgroups in enumerate(requested)
        ]
        return scaled, codes, kmeans

    def _keep_partition(self, scaled: Array, codes: Array, partition: list[Array]) -> Self:
        self.labels_, owners = number_across_classes(partition, codes)
        self.subgroup_classes_ = self._numbering.decode(owners)
        self.n_subgroups_ = self._numbering.to_sorted_order(np.bincount(owners))
        self.means_ = steps.moments(scaled, self.labels_)[0]
        return self

    def _fit_scaler(self, X: Array, y: Array) -> Any:
        if hasattr(self.scaling, "transform"):
            return partial(_transform, clone(self.scaling).fit(X, y))
        check_choice("scaling, unless it is a transformer,", self.scaling, "auto", "standard", None)
        if self.scaling == "auto":
            return Scaler(X, active=not self.as_printed)
        return Scaler(X, active=self.scaling == "standard")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class DynamicClustering(KMeansSubgroups):
    """Subgroups within each class, each with its own feature weights.

    Parameters
    ----------
    n_subgroups : "silhouette", "elbow", int, sequence or dict, default="silhouette"
        The number of subgroups, or the rule that chooses it. Give one value for all classes, one
        per class in sorted order, or one per label. The rules compare k-means partitions of at most
        1,000 samples. A class never gets more subgroups than it has distinct samples.
    max_subgroups : int, default=6
        The largest number of subgroups that the two rules consider.
    beta : float, default=4.0
        The weights' exponent, above 1. Near 1, one feature takes all the weight, and large values
        make the weights nearly equal.
    max_iter : int, default=100
        The maximum number of iterations. Reaching it gives a ``ConvergenceWarning``.
    scaling : "auto", "standard", None or transformer, default="auto"
        "standard" standardises the features, after compressing extreme outliers, and ``None``
        leaves them as they are. "auto" means "standard", or ``None`` if ``as_printed``. The default
        variance floor, 0.5, is meant for features of unit variance.
    init : "auto", "k-means", "random" or callable, default="auto"
        The initial partition. "auto" means "k-means", or "random" if ``as_printed``. A callable
        ``init(members, counts, seed)`` gets each class's scaled samples and number of subgroups,
        and returns each class's labels, numbered from 0. A classifier's ``predict_proba`` also
        calls it on subsets of the training samples.
    weights : callable or None, default=None
        ``weights(dispersions, variances, beta)`` replaces Eq. 19. It gets the dispersions ``D``,
        up to a factor for each subgroup, and the variances within the subgroups. Both include the
        variance floor. With ``as_printed`` there is no floor, so both can be 0, and ``D`` can be
        infinite. Both arrays and the result have the shape (n_subgroups, n_features). The initial
        weights are its result for arrays of ones.
        Weights that do not minimise the criterion may keep the iteration from converging.
    rules : hcl.dcknn.algorithm.Rules or None, default=None
        The stopping rule, the variance floor and the treatment of Eq. 9. ``None`` means that
        module's ``REPAIRED``, or ``PRINTED`` if ``as_printed``. Vary either with
        ``dataclasses.replace``.
    as_printed : bool, default=False
        Follow our primary interpretation of the paper: raw features, a random start, no variance
        floor, and Eq. 9 as printed, recomputed in each iteration. The first iteration that raises
        the criterion is discarded, and the clustering stops. By default the criterion cannot rise.
    random_state : int, RandomState or None, default=None
        Seeds the initial partition.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_subgroups_ : ndarray of shape (n_classes,)
        The number of subgroups in each class.
    labels_ : ndarray of shape (n_samples,)
        Each training sample's subgroup, numbered across all classes (Eq. 20).
    subgroup_classes_ : ndarray of shape (n_subgroups,)
        Each subgroup's class.
    scaler_ : callable
        Maps samples to the units of the centres below.
    means_, centroids_, weights_ : ndarray of shape (n_subgroups, n_features)
        Each subgroup's mean (Eq. 3), centroid (Eq. 12) and feature weights (Eq. 19). By default a
        feature that is constant in all samples gets no weight.
    opposite_centres_ : ndarray of shape (n_classes, n_features)
        For each class, the centre of the other classes' subgroups (Eq. 9).
    objective_history_ : ndarray of shape (n_iterations + 1,)
        The criterion (Eq. 7, second line), at the start and after each iteration.
    converged_ : bool
        Whether the stopping rule was met.

    References
    ----------
    Sabri et al. (2024), doi:10.1007/s00357-024-09471-5.
    """

    def __init__(
        self,
        n_subgroups: Any = "silhouette",
        *,
        max_subgroups: int = 6,
        beta: float = 4.0,
        max_iter: int = 100,
        scaling: Any = "auto",
        init: str | Start = "auto",
        weights: steps.Weights | None = None,
        rules: Rules | None = None,
        as_printed: bool = False,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_subgroups,
            max_subgroups=max_subgroups,
            scaling=scaling,
            as_printed=as_printed,
            random_state=random_state,
        )
        self.beta = beta
        self.max_iter = max_iter
        self.init = init
        self.weights = weights
        self.rules = rules

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Scale the samples, split each class, and refine the subgroups and their weights."""
        check_number("beta", self.beta, 1, above=True)
        check_count("max_iter", self.max_iter)
        scaled, codes, kmeans = self._split_classes(X, y)
        members = [scaled[codes == code] for code in range(len(self.classes_))]
        state, history, self.converged_ = dynamic_clustering(
            members, self._start(members, kmeans), self.beta, self.max_iter, self._rules()
        )
        self.centroids_ = np.vstack([subgroups.centroids for subgroups in state])
        self.weights_ = np.vstack([subgroups.weights for subgroups in state])
        opposite_centres = [subgroups.opposite_centre for subgroups in state]
        self.opposite_centres_ = self._numbering.to_sorted_order(opposite_centres)
        self.objective_history_, self.n_iter_ = np.array(history), len(history) - 1
        if not self.converged_:
            message = f"The dynamic clustering had not converged after max_iter={self.max_iter}."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self._keep_partition(scaled, codes, [subgroups.labels for subgroups in state])

    def _start(self, members: list[Array], kmeans: list[Array]) -> list[Array]:
        counts = [labels.max() + 1 for labels in kmeans]
        if callable(self.init):
            start = [np.asarray(labels) for labels in self.init(members, counts, self._seed)]
            fits = [labels.shape for labels in start] == [labels.shape for labels in kmeans]
            if not fits or not all(map(_is_numbered_from_zero, start)):
                raise ValueError("init must label each class's samples 0, 1, ..., with no gaps.")
            return start
        check_choice("init, unless it is callable,", self.init, "auto", "k-means", "random")
        if self.init == "random" or (self.init == "auto" and self.as_printed):
            return random_partition(members, counts, self._seed)
        return kmeans

    def _rules(self) -> Rules:
        if not isinstance(self.rules, Rules | None):
            raise ValueError(f"rules must be a Rules object or None; got {self.rules!r}.")
        if not (self.weights is None or callable(self.weights)):
            raise ValueError(f"weights must be a function or None; got {self.weights!r}.")
        rules = self.rules or (PRINTED if self.as_printed else REPAIRED)
        return replace(rules, weights=self.weights or rules.weights)
