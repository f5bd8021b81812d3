"""NGLVQ as published (section 4.2), with every granule written out in full.

``NGLVQClassifier(as_printed=True)`` gives the same answers for the same settings and seed. This
version needs time and memory in proportion to the square of the number of samples.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from hcl._validation import Array, Seed
from hcl.nglvq.granules import absolute_distance, centroid, granulate, min_max
from hcl.nglvq.learning import Start, attract, random_samples, repel

Distance = Callable[[Array, Array], Array]
Scale = Callable[[Array, Array], Array]


def normalise(X: Array, training: Array) -> Array:
    """Eq. 16, with each feature's minimum and range in the ``training`` samples."""
    return min_max(X, training.min(axis=0), np.ptp(training, axis=0))


class Result(NamedTuple):
    """What `nglvq` finds, and the settings that `predict` needs."""

    clusters: Array  # Each training sample's nearest prototype.
    prototypes: Array  # [prototype, feature, reference sample]
    prototype_labels: Array
    X: Array
    delta: float
    distance: Distance
    scale: Scale


def nglvq(
    X: Array,
    y: Array,
    q: int | list[int],
    delta: float,
    N: int = 200,
    eta: float = 0.2,
    *,
    distance: Distance = absolute_distance,
    start: Start = random_samples,
    scale: Scale = normalise,
    random_state: Seed = None,
) -> Result:
    """Learn ``q`` prototypes in ``N`` steps, with the radius ``delta`` and initial rate ``eta``.

    For a ``start`` that draws from each class, such as `learning.stratified_samples`, number the
    classes from 0 and give ``q`` as a list with one count per class.
    """
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    rng = check_random_state(random_state)

    # Step 1: scale the features (Eq. 16) and granulate the samples (Eqs. 1-4).
    scaled = scale(X, X)
    G = granulate(scaled, delta)

    # Step 2: each prototype starts as one random sample. Our other starts average several (Eq. 13).
    members = start(scaled, y, q, rng)
    mu = np.array([centroid(G[indices]) for indices in members])
    labels = y[[indices[0] for indices in members]]

    # Step 3: a random sample moves its nearest prototype, at a rate that falls linearly.
    for t, r in enumerate(rng.randint(len(X), size=N)):
        j = distance(G[r], mu).argmin()  # Eq. 11 or Eq. 12
        rate = eta * (1 - t / N)
        if y[r] == labels[j]:
            mu[j] = attract(mu[j], G[r], rate)  # Eq. 14
        else:
            mu[j] = repel(mu[j], G[r], rate)  # Eq. 15

    # Step 4: every sample joins the cluster of its nearest prototype.
    return Result(assign(G, mu, distance), mu, labels, X, delta, distance, scale)


def assign(G: Array, mu: Array, distance: Distance) -> Array:
    """The nearest of the prototypes ``mu`` to each granular vector of ``G``."""
    return np.array([distance(vector, mu).argmin() for vector in G])


def predict(result: Result, X_new: Array) -> Array:
    """The class of each new sample's nearest prototype. The paper itself stops at the clusters."""
    reference = result.scale(result.X, result.X)
    new = result.scale(np.asarray(X_new, dtype=float), result.X)
    G = granulate(new, result.delta, reference)
    return result.prototype_labels[assign(G, result.prototypes, result.distance)]
