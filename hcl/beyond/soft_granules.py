"""Granule prototypes that are trained by likelihood."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import entr, logsumexp, softmax
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from hcl._validation import Array, Seed, check_choice, check_count, check_number
from hcl.beyond.basis import Basis, granular_vectors, soft_granules
from hcl.beyond.columns import TableClassifier, column_names, read_table
from hcl.beyond.likelihood import Trainer, loss_and_gradient
from hcl.beyond.optimiser import one_thread
from hcl.beyond.selection import choose, relevances
from hcl.beyond.weighted_samples import read_weighted_samples

__all__ = ["SoftNGLVQClassifier", "loss_and_gradient", "soft_granules"]

N_CURVE_VALUES = 50  # The values of each column at which ``curves_`` is given.


def _is_auto(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "auto"


class SoftNGLVQClassifier(TableClassifier):
    """NGLVQ's prototypes, trained as robust soft LVQ trains its own. This method is ours.

    Each prototype scores a sample by a sum of curves, one per column. A softmax turns the scores
    into probabilities, and a class's probability is the sum of its prototypes'. The table may hold
    text, categories, booleans and missing values. `explain` splits a prediction among the columns,
    and `plot_curves` draws the curves.

    Parameters
    ----------
    prototypes_per_class : "auto", int, sequence or dict, default="auto"
        "auto" starts with one per class, which is an additive model, and takes more only while
        they lower the log loss in inner folds. Otherwise as in `NGLVQClassifier`.
    delta : float, default=0.15
        The mean radius of the granules, for features scaled to [0, 1].
    alpha : "auto" or float, default="auto"
        The strength of the ridge. Larger values give flatter curves. "auto" weakens it for as long
        as the log loss in inner folds falls.
    adaptive : bool, default=True
        Whether the final fit weakens the ridge on the columns that mattered in the inner folds, and
        strengthens it on the others.
    scaling : {"rank", "minmax"}, default="rank"
        How each number is mapped into [0, 1]: by the mean of its rank and its trimmed min-max
        value, or by Eq. 16.
    basis : {"granules", "linear"}, default="granules"
        Whether a number's curve has the soft granule's entries beside its linear term.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the samples' weights, as elsewhere in scikit-learn.
    max_iter : int, default=20
        The most steps of L-BFGS in the final fit. Stopping there gives no warning.
    random_state : int, RandomState or None, default=None
        Decides the inner folds, and the subgroups at which the prototypes start.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    alpha_ : float
        The ridge that was chosen or given.
    prototypes_per_class_ : ndarray of shape (n_classes,)
        The number of prototypes that each class got.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        Each prototype's class.
    prototype_proportions_ : ndarray of shape (n_prototypes,)
        Each prototype's mean responsibility for the training samples of its class.
    categories_ : list of length n_features
        Each column's sorted categories, or None for a column of numbers.
    columns_ : list of length n_features
        Each column's distribution in training, from which `plot_curves` draws its density.
    feature_importances_ : ndarray of shape (n_features,)
        The root mean square of each column's curves, less their mean, as a proportion of all.
    feature_values_ : ndarray of shape (n_features, 50)
        Quantiles of each column, in its own units. They are NaN for a column of categories.
    curves_ : ndarray of shape (n_prototypes, n_features, 50)
        What each of those values adds to each prototype's score, relative to an average sample.
    n_iter_ : int
        The steps taken in the final fit.

    References
    ----------
    Seo and Obermayer (2003), doi:10.1162/089976603321891819.

    Grandvalet (1998), doi:10.1007/978-1-4471-1599-1_27.

    Examples
    --------
    >>> from hcl import SoftNGLVQClassifier
    >>> model = SoftNGLVQClassifier(random_state=0).fit([[0], [1], [8], [9]], list("aabb"))
    >>> model.predict([[2], [100]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        prototypes_per_class: Any = "auto",
        *,
        delta: float = 0.15,
        alpha: float | str = "auto",
        adaptive: bool = True,
        scaling: str = "rank",
        basis: str = "granules",
        class_weight: Any = None,
        max_iter: int = 20,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.delta = delta
        self.alpha = alpha
        self.adaptive = adaptive
        self.scaling = scaling
        self.basis = basis
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the settings in inner folds that keep ``groups`` together, and fit on all samples."""
        check_number("delta", self.delta, 0, 1, above=True)
        if not _is_auto(self.alpha):
            check_number("alpha", self.alpha, 0)
        check_choice("adaptive", self.adaptive, False, True)
        check_choice("scaling", self.scaling, "rank", "minmax")
        check_choice("basis", self.basis, "granules", "linear")
        check_count("max_iter", self.max_iter)
        samples = read_weighted_samples(self, X, y, sample_weight, groups)
        self._numbering, self.classes_ = samples.numbering, samples.numbering.classes
        ridge = None if _is_auto(self.alpha) else float(self.alpha)
        counts = None
        if not _is_auto(self.prototypes_per_class):
            counts = self._numbering.counts("prototypes_per_class", self.prototypes_per_class)

        self.columns_, with_granules = samples.columns, self.basis == "granules"
        self._bases = [Basis(c, self.delta, self.scaling, with_granules) for c in self.columns_]
        granules, slices = granular_vectors(self._bases, samples.X)
        rng = check_random_state(self.random_state)
        with one_thread():
            start, self.alpha_ = choose(granules, samples, ridge, counts, rng, self.verbose)
            relevance = relevances(granules, slices, start) if self.adaptive else 1
            trainer = Trainer(granules, samples.codes, samples.weights[None])
            fitted = trainer.train(start, self.alpha_ / relevance, self.max_iter)

        w, self._biases = fitted.parameters[0, :, :-1], fitted.parameters[0, :, -1].astype(float)
        self._weights = [w[:, part].astype(float) for part in slices]
        self._classes, self.n_iter_ = fitted.classes, fitted.n_steps
        self.prototype_labels_ = self._numbering.decode(self._classes)
        self.prototypes_per_class_ = self._numbering.to_sorted_order(np.bincount(self._classes))
        scores = granules @ w.T + self._biases
        sizes = samples.counts @ self._responsibilities(scores, samples.codes)
        self.prototype_proportions_ = sizes / np.bincount(self._classes, sizes)[self._classes]
        return self

    def column_scores(self, column: int, values: Array) -> Array:
        """``[prototype, value]``: what ``values`` of the column at this position add to the scores.

        A category is given by its position in ``categories_``, and a missing value as NaN.
        """
        return self._weights[column] @ self._bases[column](np.asarray(values, dtype=float))

    def _curves_at(self, coded: Array) -> Iterator[Array]:
        """For each column in turn, its `column_scores` at the samples' values."""
        return (self.column_scores(column, values) for column, values in enumerate(coded.T))

    def _scores(self, coded: Array) -> Array:
        return sum(self._curves_at(coded), start=self._biases[:, None]).T

    def _responsibilities(self, scores: Array, codes: Array) -> Array:
        """``[sample, prototype]``: the softmax within the class that ``codes`` gives each sample."""
        return softmax(np.where(codes[:, None] == self._classes, scores, -np.inf), axis=1)

    @property
    def feature_values_(self) -> Array:
        """``[column, value]``: evenly spaced quantiles, from the least value to the greatest."""
        check_is_fitted(self)
        values = np.full((self.n_features_in_, N_CURVE_VALUES), np.nan)
        levels = np.linspace(0, 1, N_CURVE_VALUES)
        for row, column in zip(values, self.columns_):
            if len(column.quantiles):
                row[:] = np.quantile(column.quantiles, levels, method="nearest")
        return values

    @property
    def curves_(self) -> Array:
        """The curves as ``[prototype, column, value in feature_values_]``."""
        return np.stack(list(self._curves_at(self.feature_values_.T)), axis=1)

    @property
    def feature_importances_(self) -> Array:
        """How much each column's curves vary over the training samples. They add up to 1."""
        check_is_fitted(self)
        sizes = self.prototype_proportions_ / len(self.classes_)
        spreads = np.empty(self.n_features_in_)
        for position, column in enumerate(self.columns_):
            values, proportions = column.distribution()
            curves = self.column_scores(position, values)
            deviations = curves - sizes @ curves
            spreads[position] = np.sqrt(sizes @ deviations**2 @ proportions)
        return spreads / spreads.sum() if spreads.any() else spreads

    def prototype_scores(self, X: ArrayLike) -> Array:
        """Each prototype's score for each sample. The most similar prototype scores highest."""
        return self._scores(read_table(self, X))

    def predict_proba(self, X: ArrayLike) -> Array:
        """The sum of each class's prototypes' probabilities."""
        by_prototype = softmax(self.prototype_scores(X), axis=1)
        by_class = by_prototype @ np.eye(len(self.classes_))[self._classes]
        return self._numbering.probabilities(by_class, by_class.argmax(axis=1))

    def explain(self, X: ArrayLike) -> pd.DataFrame:
        """Split each prediction into one term per column of ``X``, and a ``baseline``.

        A row adds up exactly to the log-odds of the predicted class against the runner-up, so a
        positive term speaks for the prediction. A class's score is the mean of its prototypes'
        scores under their responsibilities, plus the entropy of those. A column's term is its part
        of that mean for the predicted class, less the same for the runner-up. The baseline holds
        the biases and the entropies. With one prototype per class, a term depends on its own
        column alone. If ``X`` has a column named "baseline", ours gets a trailing underscore.
        """
        coded = read_table(self, X)
        scores = self._scores(coded)
        codes = range(len(self.classes_))
        by_class = [logsumexp(scores[:, self._classes == code], axis=1) for code in codes]
        first, second = np.argsort(-np.array(by_class), axis=0, kind="stable")[:2]
        ours, theirs = self._responsibilities(scores, first), self._responsibilities(scores, second)
        contrast = ours - theirs
        terms = [np.vecdot(contrast, curves.T) for curves in self._curves_at(coded)]
        baseline = contrast @ self._biases + (entr(ours) - entr(theirs)).sum(axis=1)

        names, index = column_names(self), None
        if isinstance(X, pd.DataFrame):
            names, index = list(X.columns), X.index
        last = "baseline"
        while last in names:
            last += "_"
        return pd.DataFrame(np.column_stack([*terms, baseline]), index, [*names, last])
