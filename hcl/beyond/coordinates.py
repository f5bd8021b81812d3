"""The coordinates that Soft DC-KNN sees: scaled features, and Rao's discriminants of them."""

import numpy as np
from sklearn.linear_model import Ridge

from hcl._labels import inner_folds
from hcl._scaling import RankScaler, Scaler, ranges
from hcl._validation import Array
from hcl.beyond.columns import as_numbers
from hcl.beyond.weighted_samples import WeightedSamples
from hcl.hidden.reduction import choose_ridge, rao_directions

SHRINK_BELOW = 25  # With fewer samples per feature, the ridge on the features' parameters grows.
CROSS_FIT_BELOW = 5  # With fewer samples per feature, Rao's coordinates are cross-fitted.
FOLDS = 5
RANK_TOLERANCE = 1e-6  # A singular value below this proportion of the largest is rounding error.


def cross_fitted(
    X: Array, codes: Array, rao: Array, ridge: float, folds: list[tuple[Array, Array]]
) -> Array:
    """The coordinates ``rao``, with each held-out sample's recomputed from the other folds.

    Rao's directions could turn or flip if each fold found its own. But the coordinates are linear
    combinations of a ridge regression's predictions of the class indicators, so we keep the
    combinations and refit the regression. ``X`` is standardised.
    """
    indicators = np.eye(codes.max() + 1)[codes, 1:]

    def predictions(train: Array | slice, test: Array | slice) -> Array:
        slopes = Ridge(ridge).fit(X[train], indicators[train]).coef_
        return (X[test] - X[train].mean(axis=0)) @ np.atleast_2d(slopes).T

    in_sample = predictions(slice(None), slice(None))
    combinations = np.linalg.lstsq(in_sample, rao, rcond=RANK_TOLERANCE)[0]
    held_out = rao.copy()
    for train, test in folds:
        held_out[test] = predictions(train, test) @ combinations
    return held_out


class Coordinates:
    """The scaled features and, with ``rao``, Rao's discriminants (the LDA projection) of those.

    Weights can only stretch one coordinate at a time. Rao's coordinates mix the features, and so
    let the model see a boundary that runs obliquely.

    Attributes
    ----------
    training : pair of ndarrays
        Both kinds of coordinate for the training samples. With few samples per feature, Rao's
        directions separate any labels that they were fitted on, so these are then cross-fitted.
    ridge_factor : float
        How much stronger the ridge on the features' parameters should be. It is at least 1.
    """

    def __init__(self, samples: WeightedSamples, rao: bool, scaling: str, seed: int) -> None:
        X = as_numbers(samples.columns, samples.X)
        self._scale = RankScaler(X) if scaling == "rank" else Scaler(X)
        scaled = self._scale(X)
        n_features = np.count_nonzero(ranges(scaled)[1])
        n_samples = _independent_labels(samples)
        self.ridge_factor = max(1.0, SHRINK_BELOW * n_features / n_samples)

        self._centre, self._directions = scaled.mean(axis=0), np.empty((scaled.shape[1], 0))
        self.training = scaled, scaled @ self._directions
        if not rao or n_features == 0:
            return
        centred = scaled - self._centre
        ridge = choose_ridge(centred, samples.codes)
        self._directions = rao_directions(centred, samples.codes, ridge)
        projected = centred @ self._directions
        if n_samples < CROSS_FIT_BELOW * n_features:
            rng = np.random.RandomState(seed)
            folds = list(inner_folds(samples.codes, FOLDS, rng, samples.subjects))
            if samples.subjects is None:  # Holding out one copy of a sample would leave another.
                folds = [(train, test[samples.counts[test] < 2]) for train, test in folds]
            standardised = centred * Scaler(centred).factor
            projected = cross_fitted(standardised, samples.codes, projected, ridge, folds)
        self.training = scaled, projected

    def __call__(self, X: Array) -> tuple[Array, Array]:
        """Both kinds of coordinate for new samples, as `as_numbers` gives them."""
        scaled = self._scale(X)
        return scaled, (scaled - self._centre) @ self._directions


def _independent_labels(samples: WeightedSamples) -> float:
    """The number of samples, where a subject whose samples all have one class counts only once."""
    copies = np.maximum(samples.counts, 1)
    if samples.subjects is None:
        return copies.sum()
    _, first, subject = np.unique(samples.subjects, return_index=True, return_inverse=True)
    is_mixed = np.bincount(subject, samples.codes != samples.codes[first][subject]) > 0
    return np.where(is_mixed, np.bincount(subject, copies), 1).sum()
