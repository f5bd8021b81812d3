"""Plain LVQ as a scikit-learn estimator. NGLVQ inherits everything but the prototypes from it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from hcl._labels import number_classes
from hcl._progress import progress
from hcl._scaling import RankScaler, ranges
from hcl._validation import (
    Array,
    Seed,
    check_choice,
    check_count,
    check_number,
    draw_seed,
    read_queries,
    read_training,
)
from hcl.nglvq.granules import min_max
from hcl.nglvq.learning import (
    PointPrototypes,
    Prototypes,
    Start,
    kmeans_start,
    learn,
    random_samples,
    stratified_samples,
)
from hcl.nglvq.probabilities import fit_temperature, probabilities
from hcl.nglvq.selection import Fold, choose_counts, initial_counts, validation_folds

STEPS_PER_PROTOTYPE = 100
DISTANCES_PER_BLOCK, MIN_BLOCK = 2**18, 1024  # Samples are measured in blocks, to save memory.
STARTS = {"k-means": kmeans_start, "random": random_samples, "stratified": stratified_samples}


class LVQClassifier(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator
):
    """Learning vector quantisation on scaled features: the NGLVQ paper's baseline.

    Parameters
    ----------
    prototypes_per_class, learning_rate, max_iter, init, scaling, as_printed, random_state, verbose
        As in `NGLVQClassifier`. Both scale alike, and with the same seed use the same samples. Here
        the scaled features need not lie in [0, 1].

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_features)
        The prototypes, in scaled units.
    classes_, prototype_labels_, prototypes_per_class_, labels_, draws_, data_min_, data_range_
        As in `NGLVQClassifier`.
    """

    def __init__(
        self,
        *,
        prototypes_per_class: Any = None,
        learning_rate: float = 0.2,
        max_iter: int | None = None,
        init: str | Start = "auto",
        scaling: Any = "auto",
        as_printed: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.init = init
        self.scaling = scaling
        self.as_printed = as_printed
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the prototypes and cluster the training samples.

        Samples in one of the ``groups``, such as a subject's, stay in the same inner fold.
        """
        check_number("learning_rate", self.learning_rate, 0, 1)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter)
        samples, labels = read_training(self, X, y, dtype=[np.float64, np.float32])
        self._numbering, codes = number_classes(labels)
        self.classes_ = self._numbering.classes
        self.data_min_, self.data_range_ = ranges(samples)
        start, self._scaler = self._chosen_start(), self._fit_scaler(samples)
        scaled = self._scale(samples)
        self._new_prototypes = self._fit_representation(scaled, samples.dtype)

        rng = check_random_state(self.random_state)
        folds = [] if self.as_printed else validation_folds(scaled, codes, groups, draw_seed(rng))
        if self.prototypes_per_class is None:
            counts = choose_counts(scaled, codes, folds)
        else:
            counts = self._numbering.counts("prototypes_per_class", self.prototypes_per_class)
        held_out = [self._held_out_distances(scaled, codes, counts, fold) for fold in folds]

        self._train(scaled, codes, start(scaled, codes, counts, rng), rng)
        self.labels_, distances = self._nearest(self._prototypes, self._classes, scaled)
        self._priors = np.bincount(codes) / len(codes)
        # The training samples are misleadingly near the prototypes that were made from them, so
        # the probabilities are calibrated on held-out samples wherever there are any.
        if folds:
            distances = np.concatenate(held_out)
            codes = np.concatenate([codes[fold.test] for fold in folds])
        self._temperature = fit_temperature(distances, codes, self._priors)
        return self

    @property
    def prototypes_(self) -> Array:
        """The prototypes as ``[prototype, feature]``, in scaled units."""
        check_is_fitted(self)
        return self._prototypes.values

    def transform(self, X: ArrayLike) -> Array:
        """The distance from each sample to each prototype."""
        scaled = self._scale(read_queries(self, X))
        return np.concatenate(list(self._distances_in_blocks(self._prototypes, scaled)))

    def predict(self, X: ArrayLike) -> Array:
        """The class of the nearest prototype. A tie does not depend on the classes' names."""
        scaled = self._scale(read_queries(self, X))
        nearest, _ = self._nearest(self._prototypes, self._classes, scaled)
        return self.prototype_labels_[nearest]

    def predict_proba(self, X: ArrayLike) -> Array:
        """A calibrated softmax of the negative distances to each class's nearest prototype."""
        scaled = self._scale(read_queries(self, X))
        nearest, distances = self._nearest(self._prototypes, self._classes, scaled)
        by_code = probabilities(distances, self._priors, self._temperature)
        return self._numbering.probabilities(by_code, self._classes[nearest])

    def _chosen_start(self) -> Start:
        if callable(self.init):
            return self.init
        check_choice("init, unless it is a function,", self.init, "auto", *STARTS)
        if self.init == "auto":
            return random_samples if self.as_printed else kmeans_start
        return STARTS[self.init]

    def _fit_scaler(self, X: Array) -> Callable[[Array], ArrayLike]:
        if hasattr(self.scaling, "transform"):
            return clone(self.scaling).fit(X).transform
        name = "scaling, unless it is a transformer,"
        check_choice(name, self.scaling, "auto", "rank", "min-max", None)
        if self.scaling is None:
            return np.asarray
        if self.scaling == "min-max" or (self.scaling == "auto" and self.as_printed):
            return partial(min_max, low=self.data_min_, span=self.data_range_)
        return RankScaler(X)

    def _scale(self, X: Array) -> Array:
        return np.asarray(self._scaler(X), dtype=float)

    def _train(
        self, X: Array, codes: Array, members: list[Array], rng: np.random.RandomState
    ) -> None:
        """Start each prototype as the mean of its ``members``, and apply the learning rule."""
        first = [indices[0] for indices in members]
        self._classes, self._n_features_out = codes[first], len(members)
        self.prototype_labels_ = self._numbering.decode(self._classes)
        per_code = np.bincount(self._classes, minlength=len(self.classes_))
        self.prototypes_per_class_ = self._numbering.to_sorted_order(per_code)

        n_counted = len(members)
        if self.prototypes_per_class is None:  # Further prototypes gain little from more steps.
            n_counted = min(n_counted, int(initial_counts(codes).sum()))
        self.n_iter_ = self.max_iter or STEPS_PER_PROTOTYPE * n_counted
        draws = rng.randint(len(X), size=self.n_iter_)
        self.draws_ = np.concatenate([first, draws])

        # The prototypes are given only the samples that training uses, numbered from 0.
        used = np.unique(np.concatenate([*members, draws]))
        members = [used.searchsorted(indices) for indices in members]
        self._prototypes = self._new_prototypes(X[used], members)
        steps = progress(used.searchsorted(draws).tolist(), "steps", self.verbose)
        learn(
            self._prototypes, self._classes, steps, codes[used], self.learning_rate, self.as_printed
        )

    def _held_out_distances(self, X: Array, codes: Array, counts: Array, fold: Fold) -> Array:
        """The distances from a fold's held-out samples to each class's initial prototypes."""
        members, classes = fold.start(X, codes, counts)
        prototypes = self._new_prototypes(X[fold.train], members)
        return self._nearest(prototypes, classes, X[fold.test])[1]

    def _nearest(self, prototypes: Prototypes, classes: Array, X: Array) -> tuple[Array, Array]:
        """Each sample's nearest prototype, and its distance to the nearest one of each class."""
        of_class = [classes == code for code in range(len(self.classes_))]
        nearest, by_class = [], []
        for distances in self._distances_in_blocks(prototypes, X):
            nearest.append(distances.argmin(axis=1))
            by_class.append([distances[:, mask].min(axis=1, initial=np.inf) for mask in of_class])
        return np.concatenate(nearest), np.hstack(by_class).T

    def _distances_in_blocks(self, prototypes: Prototypes, X: Array) -> Iterator[Array]:
        size = max(MIN_BLOCK, DISTANCES_PER_BLOCK // len(prototypes.values))
        for block in gen_batches(len(X), size):
            yield prototypes.distances(X[block])

    def _fit_representation(self, X: Array, dtype: np.dtype) -> Callable[..., Any]:
        """The constructor of `Prototypes` for the scaled samples ``X``. Plain LVQ has points."""
        return PointPrototypes
