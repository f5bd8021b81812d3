"""Class decomposition: any classifier, trained on the subgroups that k-means finds in each class."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from hcl._kmeans import kmeans, refine
from hcl._labels import inner_folds, inner_groups, number_classes
from hcl._progress import progress
from hcl._scaling import Scaler
from hcl._validation import Array, Seed, check_choice, draw_seed, read_samples, seeded_clone
from hcl.beyond.wrapping import Wrapper, decision_scores, settings_named, take_params, take_samples
from hcl.preprocessing import preprocessor

CANDIDATES = (1, 2, 4, 8, 16)  # The numbers of subgroups per class that "auto" tries.
N_FOLDS = 3
MIN_SIZE = 5  # So that a classifier can estimate a subgroup's spread, or split it into five folds.
# A split must raise the accuracy by this many standard errors. On the development datasets, 1 let
# chance splits through, and 2 missed real ones in small samples.
STANDARD_ERRORS = 1.5


def split_classes(
    X: Array, codes: Array, counts: Array, seed: int, min_size: int = MIN_SIZE
) -> Array:
    """Each sample's subgroup, numbered class by class. Class ``c`` gets at most ``counts[c]``."""
    rng, subgroups = np.random.default_rng(seed), np.full(len(X), -1)
    for code, count in enumerate(counts):
        members = X[codes == code]
        most = max(len(members) // min_size, 1)
        labels, centres = kmeans(members, min(count, most), rng)
        while len(centres) > 1 and np.bincount(labels).min() < min_size:
            smallest = np.bincount(labels).argmin()
            labels, centres = refine(members, np.delete(centres, smallest, axis=0))
        subgroups[codes == code] = subgroups.max() + 1 + labels
    return subgroups


def class_of_subgroups(subgroups: Array, codes: Array) -> Array:
    """The class code of each subgroup."""
    return codes[np.unique(subgroups, return_index=True)[1]]


def predict_classes(model: Any, X: Any, owners: Array) -> tuple[Array, Array]:
    """From a model of subgroups, each class's probability and the predicted class code.

    ``owners`` holds each subgroup's class. A model without probabilities is taken to be certain.
    """
    membership = np.eye(owners.max() + 1)[owners]
    predicted = np.ravel(model.predict(X))
    if not hasattr(model, "predict_proba"):
        return membership[predicted], owners[predicted]
    probabilities = model.predict_proba(X)
    summed = probabilities @ membership
    # Some classifiers, such as NearestCentroid, do not decide by their own probabilities.
    overruled = probabilities[np.arange(len(predicted)), predicted] < probabilities.max(axis=1)
    return summed, np.where(overruled, owners[predicted], summed.argmax(axis=1))


def is_clear_gain(gains: Array, groups: Array) -> bool:
    """Whether the samples' ``gains`` add up to more than chance, if ``groups`` are independent."""
    by_group = np.bincount(groups, gains)
    return bool(by_group.sum() > STANDARD_ERRORS * np.sqrt(np.square(by_group).sum()))


def _has_probabilities(wrapper: Any) -> bool:
    return hasattr(getattr(wrapper, "estimator_", wrapper.estimator), "predict_proba")


def _has_only_scores(wrapper: Any) -> bool:
    model = getattr(wrapper, "estimator_", wrapper.estimator)
    return hasattr(model, "decision_function") and not hasattr(model, "predict_proba")


class SubgroupClassifier(Wrapper):
    """Clusters each class, trains a classifier on the subgroups, and adds up their probabilities.

    This is class decomposition. It helps a rigid classifier, such as a linear one, where a class
    consists of separate subgroups that no one boundary of that kind can enclose.

    Parameters
    ----------
    estimator : classifier
        Any classifier for several classes, or a pipeline. It receives ``X`` unchanged, so scale
        the features for it as usual. The clustering standardises its own copy, and accepts text
        and missing values if a pipeline does. Give ``class_weight``, ``priors`` and
        ``class_prior`` for the classes: they are passed on to the subgroups.
    n_subgroups : "auto", int, list or dict, default="auto"
        The most subgroups for every class, or for each. No class is split into subgroups of fewer
        than five samples. "auto" tries 1, 2, 4, 8 and 16 in three inner folds, and takes the most
        accurate if it beats no subgroups by 1.5 standard errors. It passes over a number that
        ``estimator`` cannot be fitted with, and costs up to 16 fits.
    random_state : int, RandomState or None, default=None
        Decides the clusters and the folds, and seeds any part of ``estimator`` with no seed.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_subgroups_ : ndarray of shape (n_classes,)
        The number of subgroups in each class.
    subgroup_classes_ : ndarray of shape (n_subgroups_.sum(),)
        The label of each subgroup's class.
    labels_ : ndarray of shape (n_samples,)
        Each training sample's subgroup, as an index into `subgroup_classes_`.
    estimator_ : classifier
        The model, fitted on `labels_`.

    References
    ----------
    Vilalta, Achari and Eick (2003). Class decomposition via clustering: a new framework for
    low-variance classifiers. Third IEEE International Conference on Data Mining, 673-676.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from hcl import SubgroupClassifier
    >>> X, blob = make_blobs(200, centers=[[-2], [0], [2]], cluster_std=0.2, random_state=0)
    >>> model = SubgroupClassifier(LogisticRegression(), random_state=0).fit(X, blob == 1)
    >>> model.n_subgroups_.tolist(), model.score(X, blob == 1)
    ([2, 2], 1.0)
    """

    __metadata_request__fit = {"groups": True}  # With metadata routing, no need to ask for it.

    def __init__(
        self,
        estimator: Any,
        n_subgroups: Any = "auto",
        random_state: Seed = None,
        *,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_subgroups = n_subgroups
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Choose the number of subgroups, cluster each class, and fit the model on the subgroups.

        The inner folds keep ``groups`` together, or else duplicates. The model gets ``groups`` if
        its ``fit`` takes them. All other ``params``, such as ``sample_weight``, go to it alone.
        """
        if not hasattr(self.estimator, "__sklearn_tags__") or not is_classifier(self.estimator):
            raise ValueError(f"estimator must be a classifier; got {self.estimator!r}.")
        if isinstance(self.estimator, FrozenEstimator):
            raise ValueError("estimator may not be frozen: it has to learn the subgroups.")
        table, labels = self._read(X, y)
        self._numbering, codes = number_classes(labels)
        self.classes_ = self._numbering.classes
        samples = X if hasattr(X, "columns") else table
        coordinates, everyone = self._coordinates(samples, table), np.arange(len(codes))
        together = inner_groups(coordinates, groups, everyone)
        seed = draw_seed(check_random_state(self.random_state))
        params = self._route(params, groups=groups)

        def fit_on(train: Array, n_subgroups: Any) -> tuple[Any, Array]:
            """A model of the subgroups among the ``train`` samples, and those samples' subgroups."""
            counts = self._numbering.counts("n_subgroups", n_subgroups)
            subgroups = split_classes(coordinates[train], codes[train], counts, seed)
            model = seeded_clone(self.estimator, seed)
            model.set_params(**self._per_subgroup(subgroups, codes[train]))
            own_params = take_params(params, train, len(codes))
            model.fit(take_samples(samples, train), subgroups, **own_params)
            return model, subgroups

        choices = [self.n_subgroups]
        if isinstance(self.n_subgroups, str):
            check_choice("n_subgroups", self.n_subgroups, "auto")
            choices = self._ranked_counts(fit_on, samples, codes, together, seed)
        for choice in choices:
            try:
                self.estimator_, self.labels_ = fit_on(everyone, choice)
                break
            except ValueError:  # A subgroup may be too small for the model, though not in a fold.
                if choice is choices[-1]:
                    raise
        self._owners = class_of_subgroups(self.labels_, codes)
        self.subgroup_classes_ = self._numbering.decode(self._owners)
        self.n_subgroups_ = self._numbering.to_sorted_order(np.bincount(self._owners))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class whose subgroups are together the most probable.

        If the model has no probabilities, or decides against them, it is the class of the subgroup
        that the model predicts.
        """
        queries = self._queries(X)
        _, codes = predict_classes(self.estimator_, queries, self._owners)
        return self._numbering.decode(codes)

    @available_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> Array:
        """The sum over each class's subgroups, raised if need be to make `predict` the largest."""
        queries = self._queries(X)
        summed, codes = predict_classes(self.estimator_, queries, self._owners)
        return self._numbering.probabilities(summed, codes)

    @available_if(_has_only_scores)
    def decision_function(self, X: ArrayLike) -> Array:
        """For a model without probabilities, the score of each class's best subgroup."""
        queries = self._queries(X)
        scores = decision_scores(self.estimator_, queries)
        best = [scores[:, self.subgroup_classes_ == label].max(axis=1) for label in self.classes_]
        return best[1] - best[0] if len(best) == 2 else np.column_stack(best)

    def _read(self, X: ArrayLike, *y: ArrayLike, reset: bool = True) -> Any:
        """Check the data. Text and missing values pass if the model may be able to use them."""
        has_pipeline = any(isinstance(part, Pipeline) for part in self.get_params().values())
        if has_pipeline or get_tags(self.estimator).input_tags.allow_nan:
            if isinstance(X, pd.DataFrame) and any(dtype.kind not in "iuf" for dtype in X.dtypes):
                X = X.astype(object)  # Or scikit-learn casts categories beside booleans to numbers.
            return read_samples(self, X, *y, reset=reset, dtype=None, ensure_all_finite=False)
        return read_samples(self, X, *y, reset=reset)

    def _queries(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        table = self._read(X, reset=False)
        return X if hasattr(X, "columns") else table

    def _coordinates(self, samples: Any, table: Array) -> Array:
        """The standardised numbers that k-means works on."""
        if table.dtype.kind not in "biuf" or not np.isfinite(table).all():
            table = preprocessor(scale=False).set_output(transform="default").fit_transform(samples)
        numbers = table.astype(float)
        return Scaler(numbers)(numbers)

    def _per_subgroup(self, subgroups: Array, codes: Array) -> dict[str, Any]:
        """The model's parameters that refer to classes, restated for the subgroups."""
        owners, class_sizes = class_of_subgroups(subgroups, codes), np.bincount(codes)
        proportions = np.bincount(subgroups) / class_sizes[owners]
        restated: dict[str, Any] = {}
        for name, value in settings_named(self.estimator, "class_weight").items():
            weights = self._class_weights(value, codes)
            restated[name] = dict(enumerate(weights[owners].tolist()))
        for name, value in settings_named(self.estimator, "priors", "class_prior").items():
            if np.ndim(value):
                priors = self._numbering.per_class(name, value).astype(float)
                restated[name] = priors[owners] * proportions
        return restated

    def _class_weights(self, class_weight: Any, codes: Array) -> Array:
        """Each class code's weight."""
        if class_weight == "balanced_subsample":
            class_weight = "balanced"
        labels = self._numbering.decode(codes)
        weights = compute_class_weight(class_weight, classes=self.classes_, y=labels)
        return self._numbering.to_code_order(weights)

    def _ranked_counts(
        self, fit_on: Callable[..., Any], samples: Any, codes: Array, together: Array, seed: int
    ) -> list[int]:
        """The numbers of subgroups that clearly beat 1 in inner folds, best first, and then 1."""
        folds = list(inner_folds(codes, N_FOLDS, np.random.RandomState(seed), together))
        weights = np.ones(len(codes))  # A model with class weights is judged with them.
        for class_weight in settings_named(self.estimator, "class_weight").values():
            weights = self._class_weights(class_weight, codes)[codes]

        right = {}
        for count in progress(CANDIDATES, "numbers of subgroups", self.verbose):
            if count * MIN_SIZE > np.bincount(codes).max():
                break
            hits = np.zeros(len(codes))
            try:
                for train, test in folds:
                    model, subgroups = fit_on(train, count)
                    owners = class_of_subgroups(subgroups, codes[train])
                    _, predicted = predict_classes(model, take_samples(samples, test), owners)
                    hits[test] = predicted == codes[test]
            except ValueError:  # Too few samples for this model. Any other fault will recur.
                break
            right[count] = weights * hits
        better = [count for count in right if is_clear_gain(right[count] - right[1], together)]
        return [*sorted(better, key=lambda count: -right[count].sum()), 1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        wrapped = get_tags(self.estimator).input_tags
        tags.input_tags.allow_nan = wrapped.allow_nan
        tags.input_tags.positive_only = wrapped.positive_only
        return tags
