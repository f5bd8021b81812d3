"""One weight per class, fitted so that the worst class's recall is as high as it can be."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax

from hcl._validation import Array

BANDWIDTH = 0.4  # How far each decision is smoothed, in standard deviations of the margin.
SOFTNESS = 0.05  # Recalls this close to the worst count in the soft minimum.
RIDGE = 0.005  # Towards the starting offsets. It settles those that nothing else decides.
LEAST_SPREAD = 0.01  # Relative to the margins' size, for scores that hardly vary in a class.
MAX_LOG_TEMPERATURE = 5


def weighted_spread(values: Array, weights: Array) -> float:
    """The standard deviation of all ``values``, under ``weights`` that broadcast to them."""
    weights = np.broadcast_to(weights, values.shape)
    deviations = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(deviations**2, weights=weights)))


def fit_log_weights(scores: Array, codes: Array, weights: Array) -> Array:
    """The offsets ``b`` for which ``argmax(scores + b)`` has the best smoothed worst recall.

    ``scores`` is ``[sample, class]``, ``codes`` the true classes, and ``weights`` the samples'.
    A class with no samples gets 0, and still competes.
    """
    present, truth = np.unique(codes, return_inverse=True)
    if len(present) < 2:
        return np.zeros(scores.shape[1])
    sizes, is_true = np.bincount(truth, weights), codes[:, None] == np.arange(scores.shape[1])
    balanced = weights / sizes[truth]  # They sum to 1 in each class.
    margins = scores[is_true] - np.where(is_true, -np.inf, scores).max(axis=1)
    spread = weighted_spread(margins - np.bincount(truth, balanced * margins)[truth], balanced)
    spread = max(spread, LEAST_SPREAD * np.average(np.abs(margins), weights=weights))
    if spread == 0:
        spread = 1.0
    # As in Silverman's rule for a kernel density estimate, the width falls as n ** (-1 / 5).
    width = BANDWIDTH * np.mean(np.maximum(sizes, 1) ** -0.2)
    is_present = is_true.any(axis=0)

    def loss(b: Array, start: Array) -> tuple[float, Array]:
        decisions = softmax((scores / spread + b) / width, axis=1)
        recalls = np.bincount(truth, balanced * decisions[is_true])
        influence = softmax(-recalls / SOFTNESS)[truth] * balanced
        slope = (influence * decisions[is_true]) @ (decisions - is_true) / width
        shift = b - start
        value = SOFTNESS * logsumexp(-recalls / SOFTNESS) + RIDGE * shift @ shift
        return value, np.where(is_present, slope, 0) + 2 * RIDGE * shift

    # A class that is never predicted has no gradient, so also start from offsets that
    # cancel the scores' bias.
    bias = np.average(scores, axis=0, weights=balanced)
    unbiased = np.where(is_present, bias[is_present].mean() - bias, 0) / spread
    starts = np.zeros(len(bias)), unbiased
    results = [minimize(loss, b, args=(b,), jac=True, method="L-BFGS-B") for b in starts]
    return spread * min(results, key=lambda result: result.fun).x


def fit_temperature(scores: Array, codes: Array, weights: Array) -> float:
    """The ``T`` with which ``softmax(scores / T)`` has the least log loss, if classes count alike."""
    n_classes = scores.shape[1]
    # Smoothed targets, as in Platt scaling: a few samples without an error do not prove certainty.
    label_noise = 1 / (weights.sum() + 2)
    targets = (1 - label_noise) * np.eye(n_classes)[codes] + label_noise / n_classes
    balanced = weights / np.bincount(codes, weights)[codes]

    def log_loss(log_temperature: float) -> float:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        return -balanced @ np.vecdot(targets, logs)

    bounds = -MAX_LOG_TEMPERATURE, MAX_LOG_TEMPERATURE
    return float(np.exp(minimize_scalar(log_loss, bounds=bounds).x))
