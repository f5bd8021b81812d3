"""Training prototypes by likelihood."""

from dataclasses import dataclass

import numpy as np

from hcl._validation import Array
from hcl.beyond.optimiser import descend_with_curvature
from hcl.beyond.subgroups import class_of_subgroups, split_classes

LEAST_SCORE = -60  # Relative to the largest logit. A lower one would underflow in single precision.
LEAST_UNCERTAINTY = 0.01  # Keeps the estimated curvature above 0 where the classes are separable.
SPLIT_STEPS = 5  # Of L-BFGS, in which new prototypes learn their subgroups.


def _exponentials(parameters: Array, granules: Array) -> Array:
    """``exp`` of the scores ``[..., prototype, sample]``, relative to each sample's best."""
    flat = parameters.reshape(-1, parameters.shape[-1])
    scores = flat[:, :-1] @ granules.T
    scores += flat[:, -1:]
    scores = scores.reshape(*parameters.shape[:-1], -1)
    scores -= scores.max(axis=-2, keepdims=True)
    return np.exp(np.maximum(scores, LEAST_SCORE, out=scores), out=scores)


def loss_and_gradient(
    parameters: Array,
    granules: Array,
    own: Array,
    weights: Array,
    ridge: float | Array,
    pooling: Array | None = None,
) -> tuple[float, Array]:
    """The cross-entropy of the samples' classes, plus a ridge.

    Each line of ``parameters`` is a prototype's ``w`` and then its ``b``. Its score for a granular
    vector ``g`` is ``w . g + b``. ``own[prototype, sample]`` says whether the two share a class.
    The ridge pulls the ``w`` towards 0, or towards their classes' weights ``pooling @ w``.
    With a leading axis on ``parameters`` and ``weights``, the losses of several models are added.
    """
    exponentials = _exponentials(parameters, granules)
    own_exponentials = exponentials * own
    total, own_total = exponentials.sum(axis=-2), own_exponentials.sum(axis=-2)
    # The probability less the responsibility, which is the probability given the true class.
    exponentials *= (weights / total)[..., None, :]
    own_exponentials *= (weights / own_total)[..., None, :]
    residuals = np.subtract(exponentials, own_exponentials, out=exponentials)

    w = parameters[..., :-1]
    ridge_gradient = ridge * (w if pooling is None else w - pooling @ w)
    cross_entropy = np.sum(weights * np.log(total / own_total), dtype=float)
    loss = cross_entropy + np.vdot(w, ridge_gradient) / 2
    by_w = (residuals.reshape(-1, len(granules)) @ granules).reshape(w.shape) + ridge_gradient
    return loss, np.concatenate([by_w, residuals.sum(axis=-1, keepdims=True)], axis=-1)


@dataclass(frozen=True)
class Prototypes:
    """The prototypes' ``classes``, and their ``parameters[model, prototype]`` after ``n_steps``."""

    classes: Array
    parameters: Array
    n_steps: int = 0


class Trainer:
    """Trains several models, which differ only in the samples' ``weights[model, sample]``.

    The models of all inner folds then share one matrix product in each step, which is much quicker
    than one for each fold.
    """

    def __init__(self, granules: Array, codes: Array, weights: Array) -> None:
        self.granules, self.codes, self.weights = granules, codes, weights.astype(np.float32)
        typical = self.weights.mean(axis=0)
        # The weighted sum of squares of what each parameter multiplies. For the bias that is 1.
        of_functions = np.einsum("i,ij,ij->j", typical, granules, granules)
        self.scatter = np.append(of_functions, typical.sum())

    def mean_loss(self, prototypes: Prototypes, weights: Array) -> float:
        """The mean cross-entropy, under any ``weights[model, sample]``."""
        exponentials = _exponentials(prototypes.parameters, self.granules)
        own_total = (exponentials * (prototypes.classes[:, None] == self.codes)).sum(axis=1)
        return np.average(np.log(exponentials.sum(axis=1) / own_total), weights=weights)

    def start(self) -> Prototypes:
        """One prototype per class, with flat curves that predict the classes' frequencies."""
        classes = np.arange(self.codes.max() + 1)
        parameters = np.zeros((len(self.weights), len(classes), len(self.scatter)), np.float32)
        totals = self.weights @ (self.codes[:, None] == classes)
        parameters[..., -1] = np.log(totals / totals.sum(axis=1, keepdims=True))
        return Prototypes(classes, parameters)

    def train(
        self, start: Prototypes, ridge: float | Array, max_iter: int, own: Array | None = None
    ) -> Prototypes:
        """Minimise the loss. By default a sample's ``own`` prototypes are all those of its class."""
        classes = start.classes
        is_own = (classes[:, None] == self.codes if own is None else own).astype(np.float32)
        ridges = np.full(self.granules.shape[1], ridge, dtype=np.float32)
        # A prototype's weights are its class's plus a deviation, and both have the ridge. For k
        # prototypes, the class's weights with the least penalty are their sum divided by k + 1.
        same_class = classes[:, None] == classes
        sizes = same_class.sum(axis=1)
        pooling = np.where(same_class & (sizes > 1), 1 / (sizes + 1), 0).astype(np.float32)
        # The cross-entropy's curvature is the scatter times p (1 - p), which the loss approximates.
        uncertainty = max(self.mean_loss(start, self.weights), LEAST_UNCERTAINTY) / len(classes)
        curvature = uncertainty * self.scatter + np.append(ridges, np.mean(ridge))
        curvature = np.where(curvature > 0, curvature, 1).astype(np.float32)

        def objective(trial: Array) -> tuple[float, Array]:
            return loss_and_gradient(trial, self.granules, is_own, self.weights, ridges, pooling)

        best, n_steps = descend_with_curvature(objective, start.parameters, curvature, max_iter)
        return Prototypes(classes, best, n_steps)

    def split(self, additive: Prototypes, counts: Array, ridge: float, seed: int) -> Prototypes:
        """Copy each class's prototype for its k-means subgroups, and train the copies on those."""
        subgroups = split_classes(self.granules.astype(float), self.codes, counts, seed, min_size=1)
        classes = class_of_subgroups(subgroups, self.codes)
        parameters = additive.parameters[:, classes]
        parameters[..., -1] += np.log(np.bincount(subgroups) / np.bincount(self.codes)[classes])
        own = np.arange(len(classes))[:, None] == subgroups
        return self.train(Prototypes(classes, parameters), ridge, SPLIT_STEPS, own)
