"""The model that `CriticalSensitivityClassifier` tunes when it is given none."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.ensemble import ExtraTreesClassifier

from hcl._scaling import Scaler
from hcl._validation import Array
from hcl.beyond.columns import TableClassifier, as_numbers, read_table
from hcl.beyond.soft_granules import SoftNGLVQClassifier
from hcl.beyond.weighted_samples import read_weighted_samples

N_TREES = 20  # Few, because tuning fits the committee six times.


class SoftCommittee(TableClassifier):
    """The mean probabilities of Soft NGLVQ and a few extra trees, which err in different ways."""

    __metadata_request__fit = {"sample_weight": True, "groups": True}

    def __init__(self, class_weight: Any = "balanced", random_state: int | None = None) -> None:
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        self.soft_nglvq_ = SoftNGLVQClassifier(**self.get_params()).fit(X, y, sample_weight, groups)
        samples = read_weighted_samples(self, X, y, sample_weight)
        self._numbering, self.classes_ = samples.numbering, samples.numbering.classes
        # Trees work in single precision, so they need scaled features. They see class codes, so
        # that the classes' names change nothing.
        numbers = as_numbers(samples.columns, samples.X)
        self._columns, self._scale = samples.columns, Scaler(numbers)
        trees = ExtraTreesClassifier(N_TREES, min_samples_leaf=2, random_state=self.random_state)
        self.trees_ = trees.fit(self._scale(numbers), samples.codes, samples.weights)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        coded = read_table(self, X)
        by_trees = self.trees_.predict_proba(self._scale(as_numbers(self._columns, coded)))
        by_curves = self._numbering.to_code_order(self.soft_nglvq_.predict_proba(X), axis=1)
        mean = (by_trees + by_curves) / 2
        return self._numbering.probabilities(mean, mean.argmax(axis=1))
