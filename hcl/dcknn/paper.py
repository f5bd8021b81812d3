"""DC-KNN as published (sections 3.3 to 3.6), from the training data to the predictions.

``G[g]`` holds the samples of class ``g``, and ``S`` the queries. The equations are in `steps`.
Where the paper is silent, a comment says what we chose.

Eq. 12 can put a centroid ``Z`` at infinity, so the steps work with ``a = 1 / (Z - Z_G)``, which we
call its slope. Their ``floor`` is an addition of ours, and is 0 here.
"""

from collections.abc import Callable
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from hcl._labels import number_classes
from hcl._validation import Array, Seed, check_choice, draw_seed
from hcl.dcknn import steps
from hcl.dcknn.subgroups import Start, number_across_classes, random_partition, split_class

MAX_SUBGROUPS, MAX_ITER = 6, 100  # Both limits are our choice.


class Partition(NamedTuple):
    """One class's subgroups."""

    U: Array  # Each sample's subgroup.
    Z: Array  # Each subgroup's centroid.
    W: Array  # Each subgroup's feature weights.
    P: float  # The class's part of the criterion (Eq. 10).


def initialise(X: Array, U: Array, Z_G: Array, beta: float, weights: steps.Weights) -> Partition:
    """One class's starting partition, with the centroids of Eq. 12 and equal weights."""
    means, variances = steps.moments(X, U)
    slopes, _ = steps.best_slopes(means - Z_G, variances)
    Z = steps.centroids(slopes, Z_G, means)
    alike = np.ones_like(Z)
    W = weights(alike, alike, beta)  # With Eq. 19, every weight is 1 / m.
    costs = steps.row_costs(X - Z_G, slopes, W**beta, floor=0)
    return Partition(U, Z, W, costs[np.arange(len(X)), U].mean())


def three_steps(X: Array, U: Array, Z_G: Array, beta: float, weights: steps.Weights) -> Partition:
    """One iteration for the samples ``X`` of one class, whose opposite centre is ``Z_G``."""
    # Step 1: the centroids (Eq. 12).
    means, variances = steps.moments(X, U)
    slopes, D = steps.best_slopes(means - Z_G, variances)
    Z = steps.centroids(slopes, Z_G, means)
    # Step 2: the weights (Eq. 19).
    W = weights(D, variances, beta)
    # Step 3: the memberships (Eq. 20).
    costs = steps.row_costs(X - Z_G, slopes, W**beta, floor=0)
    U = steps.allocate(costs, U)
    return Partition(U, Z, W, costs[np.arange(len(X)), U].mean())


def dynamic_clustering(
    G: list[Array], U: list[Array], beta: float, weights: steps.Weights
) -> list[Partition]:
    """Section 3.3: repeat the three steps from the partition ``U``, while the criterion falls."""
    classes = range(len(G))
    # Eq. 9 needs centroids, and Eq. 12 needs Eq. 9, so we start from the subgroups' means.
    Z_G = steps.printed_opposite_centres([steps.moments(G[g], U[g])[0] for g in classes])
    old = [initialise(G[g], U[g], Z_G[g], beta, weights) for g in classes]
    for _ in range(MAX_ITER):
        Z_G = steps.printed_opposite_centres([part.Z for part in old])  # Eq. 9
        new = [three_steps(G[g], old[g].U, Z_G[g], beta, weights) for g in classes]
        change = np.sum([part.P for part in new]) - np.sum([part.P for part in old])  # Eq. 7
        if change > 0:  # We discard an iteration that raises the criterion.
            return old
        if change == 0:
            return new
        old = new
    return old


def tie_order(X: Array, U: Array) -> Array:
    """Our tie-break for equally near samples: by subgroup, but with duplicates interleaved."""
    copies = pd.Series(U).groupby([U, *X.T])
    return np.lexsort((U, (copies.cumcount() + 0.5) / copies.transform("size")))


def dc_knn(
    X: Array,
    y: Array,
    S: Array,
    K: int,
    *,
    variant: int = 1,
    n_subgroups: Any = "silhouette",
    beta: float = 4.0,
    start: Start = random_partition,
    weights: steps.Weights = steps.dispersion_weights,
    distance: Callable[[Array, Array, Array], Array] = steps.weighted_distances,
    random_state: Seed = None,
) -> Array:
    """The classes that DC-KNN1, or with ``variant=2`` DC-KNN2, gives to the queries ``S``.

    ``n_subgroups`` is as in `DynamicClustering`. We lack the paper's ``beta``, and chose 4.
    """
    check_choice("variant", variant, 1, 2)
    X, S = np.asarray(X, dtype=float), np.asarray(S, dtype=float)
    numbering, codes = number_classes(y)
    G = [X[codes == g] for g in range(codes.max() + 1)]
    seed = draw_seed(check_random_state(random_state))

    # Choose the number of subgroups in each class (section 3.5), then cluster (section 3.3).
    rules = numbering.per_class("n_subgroups", n_subgroups)
    c = [split_class(G_g, rule, MAX_SUBGROUPS, seed).max() + 1 for G_g, rule in zip(G, rules)]
    if variant == 2 and K > min(c) + 1:  # Section 3.6
        raise ValueError(f"K={K} exceeds {min(c) + 1}, the smallest number of subgroups plus one.")
    partitions = dynamic_clustering(G, start(G, c, seed), beta, weights)
    U, class_of = number_across_classes([part.U for part in partitions], codes)
    Z = np.vstack([part.Z for part in partitions])
    W = np.vstack([part.W for part in partitions])

    # On a tied vote, `mode` returns the first label, which is the nearest neighbour's.
    if variant == 1:  # Section 3.4: the nearest samples vote for their subgroups.
        order = tie_order(X, U)
        X, W, U = X[order], W[U[order]], U[order]
        nearest = (distance(X, query, W).argsort(kind="stable")[:K] for query in S)  # Eq. 22
        predictions = [class_of[mode(U[found])] for found in nearest]  # Eqs. 23 and 24
    else:  # Section 3.6: the nearest centroids vote for their classes.
        nearest = (distance(Z, query, W).argsort(kind="stable")[:K] for query in S)
        predictions = [mode(class_of[found]) for found in nearest]
    return numbering.decode(np.array(predictions))
