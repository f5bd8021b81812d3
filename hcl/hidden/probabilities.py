"""Probabilities that agree with the union, from distances to each class's hidden classes."""

import numpy as np
from scipy.special import softmax

from hcl._validation import Array
from hcl.hidden.clustering import nearest

# The temperatures to try, highest first, as multiples of the median margin.
TEMPERATURES = np.geomspace(30, 0.01, 28)
# A few held-out samples can be correct by chance, so we take the highest temperature whose total
# cross-entropy is within this of the minimum.
LOSS_TOLERANCE = 1.0


def margins(points: Array, owners: Array, queries: Array, n_classes: int) -> Array:
    """``[query, class]``: ``sqrt(d^2 - d_min^2)``, which is 0 for the nearest class.

    ``d`` is the distance to the nearest of the ``points`` assigned to the class. A class with no
    points gets the largest margin. The square root prevents overconfidence far from the data.
    """
    squares = np.full((len(queries), n_classes), np.nan)
    for code in np.unique(owners):
        assigned = points[owners == code]
        squares[:, code] = np.square(queries - assigned[nearest(assigned, queries)]).sum(axis=1)
    squares = np.where(np.isnan(squares), np.nanmax(squares, axis=1, keepdims=True), squares)
    return np.sqrt(squares - squares.min(axis=1, keepdims=True))


def smoothed_softmax(margins: Array, temperature: float, n_samples: int) -> Array:
    """A softmax, mixed with one pseudo-count per class so that no probability is zero."""
    counts = n_samples * softmax(-margins / temperature, axis=1) + 1
    return counts / (n_samples + margins.shape[1])


def fit_temperature(margins: Array, codes: Array, n_samples: int) -> float:
    """Fit the temperature to held-out ``margins`` by cross-entropy, weighting classes equally."""
    if not margins.any():
        return np.inf
    weights = 1 / np.bincount(codes)[codes]
    weights /= weights.mean()
    temperatures, losses = TEMPERATURES * np.median(margins[margins > 0]), []
    for temperature in temperatures:
        probabilities = smoothed_softmax(margins, temperature, n_samples)
        losses.append(-weights @ np.log(probabilities[np.arange(len(codes)), codes]))
    return float(temperatures[np.argmax(losses <= np.min(losses) + LOSS_TOLERANCE)])
