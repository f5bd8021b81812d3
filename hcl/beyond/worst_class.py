"""Tuning any classifier's decision for its worst class.

The linear relaxation of the optimal union has one dual variable per class, and its solution
gives each hidden class to the class with the largest weighted proportion. This module applies
that rule to a classifier's scores, and fits the weights on samples that the classifier has not
seen.
"""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.utils import assert_all_finite, check_random_state, column_or_1d, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from hcl._labels import group_numbers, inner_folds, number_classes
from hcl._progress import progress
from hcl._validation import Array, Seed, check_count, draw_seed, read_weights, seeded_clone
from hcl.beyond.class_weights import fit_log_weights, fit_temperature, weighted_spread
from hcl.beyond.default_model import SoftCommittee
from hcl.beyond.wrapping import Wrapper, decision_scores, take_params, take_samples

Folds = list[tuple[Array, Array]]  # The indices of each fold's training and test samples.
PROBABILITY_FLOOR = 1e-3  # So that a weight can overrule a probability of 0.


def _positive_softmax(scores: Array) -> Array:
    """The softmax along the last axis, with no entry rounded to 0."""
    return np.maximum(softmax(scores, axis=-1), np.finfo(float).tiny)


class CriticalSensitivityClassifier(Wrapper):
    """Predicts the class with the largest weighted probability, weighted for the worst class.

    Parameters
    ----------
    estimator : classifier or None, default=None
        Anything with ``predict_proba`` or ``decision_function``. It receives ``X`` unchanged.
        ``None`` averages Soft NGLVQ and a few extra trees, both with class weights, and takes
        tables with text and missing values. A ``FrozenEstimator`` is not refitted: give `fit` a
        validation set.
    cv : int or splitter, default=5
        The folds that give held-out scores. A number makes stratified folds that allow classes
        of any size, and keep ``groups`` together. A class of one sample cannot be held out, so its
        weight is not tuned.
    n_jobs : int or None, default=None
        How many folds to fit side by side.
    random_state : int, RandomState or None, default=None
        Decides the folds, and seeds the default model and any part of ``estimator`` with no seed.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, with any others that a frozen model knows.
    class_weights_ : ndarray of shape (n_classes,)
        Positive, with sum 1. They multiply the probabilities, as `predict_proba` describes.
    estimator_ : classifier
        The model, refitted on all samples.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from hcl import CriticalSensitivityClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> CriticalSensitivityClassifier(GaussianNB()).fit(X, y).class_weights_.shape
    (3,)
    """

    # With metadata routing, both reach this estimator without being asked for.
    __metadata_request__fit = {"sample_weight": True, "groups": True}

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Score every sample out of fold, fit the weights, and refit the model on all samples.

        ``sample_weight`` weights the recalls, and ``groups`` go to the splitter. The model gets
        either if its ``fit`` takes it, and all other ``params``. With metadata routing enabled, it
        gets what it has requested.
        """
        samples, labels = self._read(X, y)
        weights = read_weights(sample_weight, len(labels))
        rng = check_random_state(self.random_state)
        if not any(hasattr(self._wrapped(), m) for m in ("predict_proba", "decision_function")):
            raise ValueError("estimator needs a predict_proba or a decision_function method.")
        if isinstance(self.estimator, FrozenEstimator):
            if unknown := set(labels.tolist()) - set(self.estimator.classes_.tolist()):
                raise ValueError(f"y holds classes that the frozen model does not know: {unknown}.")
            self._number(np.concatenate([labels, self.estimator.classes_]))
            self.estimator_, tested = self.estimator, np.arange(len(labels))
            scores = self._scores(self.estimator_, samples)
        else:
            self._number(labels[weights > 0])
            folds = self._folds(samples, labels, weights, groups, rng)
            given_weights = None if sample_weight is None else weights
            params = self._route(params, sample_weight=given_weights, groups=groups)
            model = seeded_clone(self._wrapped(), draw_seed(rng))
            self.estimator_ = clone(model).fit(samples, labels, **params)
            scores, tested = self._held_out_scores(model, samples, labels, params, folds)
        counted = weights[tested] > 0
        self._tune(scores[counted], labels[tested[counted]], weights[tested[counted]])
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """The classes' probabilities after reweighting, whose largest is the prediction.

        With the model's probabilities ``p`` and the `class_weights_` ``w``, they are
        ``w * (p + 0.001)``, rescaled to sum to 1. By Bayes' rule that is the posterior in a
        population whose classes are ``w`` times as frequent, so it overstates the chance of a
        class with a large weight. ``estimator_.predict_proba`` gives ``p``. The default model is
        itself class-weighted, so its ``p`` treats all classes as equally frequent.

        For a model with only decision scores ``s``, they are ``w * exp(s / T)``, rescaled, where
        the temperature ``T`` minimises the held-out log loss with all classes counting alike.
        An exact tie goes to the class that came first in training, whatever its name.
        """
        check_is_fitted(self)
        scores = self._scores(self.estimator_, X)
        weighted = _positive_softmax(scores / self._unit + self._log_weights)
        return self._numbering.probabilities(weighted, weighted.argmax(axis=1))

    def predict(self, X: ArrayLike) -> Array:
        """The class with the largest weighted probability."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _wrapped(self) -> Any:
        return SoftCommittee() if self.estimator is None else self.estimator

    def _number(self, labels: Array) -> None:
        self._numbering, _ = number_classes(labels)
        self.classes_ = self._numbering.classes

    def _tune(self, scores: Array, labels: Array, weights: Array) -> None:
        """Set the class weights from held-out scores."""
        codes = self._numbering.encode(labels)
        self._unit = 1.0
        if hasattr(self.estimator_, "predict_proba") or len(scores) == 0:
            offsets = fit_log_weights(scores, codes, weights)
        else:  # Decision scores have no natural unit. The temperature changes no prediction.
            spread = weighted_spread(scores, weights[:, None])
            if spread == 0:
                spread = 1.0
            offsets = fit_log_weights(scores / spread, codes, weights)
            temperature = fit_temperature(scores / spread + offsets, codes, weights)
            self._unit, offsets = spread * temperature, offsets / temperature
        self._log_weights = offsets
        self.class_weights_ = self._numbering.to_sorted_order(_positive_softmax(offsets))

    def _read(self, X: ArrayLike, y: ArrayLike) -> tuple[Any, Array]:
        """The samples, which the model will check, and the checked labels."""
        samples, labels = validate_data(self, X, y, skip_check_array=True)
        labels = column_or_1d(labels, warn=True)
        assert_all_finite(labels, input_name="y")
        if not len(labels):
            raise ValueError("There are no samples to fit.")
        if not hasattr(samples, "__getitem__"):
            samples = np.asarray(samples)
        return indexable(samples, labels)

    def _folds(
        self, samples: Any, labels: Array, weights: Array, groups: Any, rng: np.random.RandomState
    ) -> Folds:
        if not isinstance(self.cv, Integral):
            return list(check_cv(self.cv, labels, classifier=True).split(samples, labels, groups))
        check_count("cv", self.cv, 2)
        kept = np.flatnonzero(weights > 0)
        codes, subjects = self._numbering.encode(labels[kept]), None
        if groups is not None:
            subjects = group_numbers(groups, labels)[kept]
        folds = inner_folds(codes, int(self.cv), rng, subjects)
        return [(kept[train], kept[test]) for train, test in folds]

    def _held_out_scores(
        self, model: Any, samples: Any, labels: Array, params: dict[str, Any], folds: Folds
    ) -> tuple[Array, Array]:
        """The scores of each fold's test samples, and those samples' indices."""

        def score_fold(train: Array, test: Array) -> Array:
            own_params = take_params(params, train, len(labels))
            fitted = clone(model)
            fitted.fit(take_samples(samples, train), labels[train], **own_params)
            return self._scores(fitted, take_samples(samples, test))

        tasks = (delayed(score_fold)(train, test) for train, test in folds)
        results = Parallel(self.n_jobs, return_as="generator")(tasks)
        parts = list(progress(results, "folds", self.verbose, len(folds)))
        tested = np.array([index for _, test in folds for index in test], dtype=int)
        return np.vstack([np.empty((0, len(self.classes_))), *parts]), tested

    def _scores(self, model: Any, X: Any) -> Array:
        """Log-probabilities or decision scores, with a column for each class code."""
        if hasattr(model, "predict_proba"):
            known = np.log(np.asarray(model.predict_proba(X), dtype=float) + PROBABILITY_FLOOR)
        else:
            known = decision_scores(model, X)
        # A user's splitter may leave a class out of a fold, and a class may have no weight.
        scores = np.full((len(known), len(self.classes_)), known.min(), dtype=float)
        counted = np.isin(model.classes_, self.classes_)
        scores[:, self._numbering.encode(model.classes_[counted])] = known[:, counted]
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        wrapped = get_tags(self._wrapped()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = wrapped.sparse, wrapped.allow_nan
        return tags
