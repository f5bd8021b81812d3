"""The hidden-class classifier as published, in the paper's order and symbols.

``X`` holds the samples, and ``y`` their classes, numbered from 0. `HiddenClassClassifier` with
``as_printed=True`` gives the same answers faster, except that it may pick another of several
equally good unions.
"""

from collections.abc import Callable

import numpy as np
import pulp
from sklearn.cluster import DBSCAN
from sklearn.metrics import pairwise_distances_argmin

from hcl._validation import Array, Seed
from hcl.hidden.reduction import projection, subsample_whitening
from hcl.hidden.union import Union, contingency

ROUNDING = 1e-9  # The first program's optimum must stay feasible in the second, despite rounding.


def reduce(
    X: Array,
    y: Array,
    method: str = "rao",
    D: int | None = None,
    n_star: int = 1000,
    m: int = 500,
    n_red: int = 50,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Eqs. 1-14: ``x_0`` and ``W`` of the map ``z = W' (x - x_0)``, by "rao", "whiten" or "pca"."""
    x_0 = X.mean(axis=0)  # Eq. 2
    X_S = X - x_0
    if X.shape[1] <= n_star:  # Section 3.2
        return x_0, projection(X_S, y, method)[:, :D]
    W_red = subsample_whitening(X_S, m, n_red, random_state)  # Section 3.3
    return x_0, W_red @ projection(X_S @ W_red, y, method)[:, :D]


def dbscan(Z: Array, eps: float, k_min: int) -> Array:
    """Section 2.4: each sample's hidden class, or -1 for an outlier."""
    found = DBSCAN(eps, min_samples=k_min).fit(Z)
    hidden, hard = found.labels_, found.core_sample_indices_
    soft = np.setdiff1d(np.flatnonzero(hidden >= 0), hard)
    # A soft member (border point) within eps of two clusters joins the nearer. The graph of section
    # 2.4 would merge those clusters, but we follow section 3.5, which names the standard DBSCAN.
    if len(soft):
        hidden[soft] = hidden[hard[pairwise_distances_argmin(Z[soft], Z[hard])]]
    return hidden


def new_program(F: Array) -> tuple[pulp.LpProblem, Array, list[pulp.LpAffineExpression]]:
    """The part common to both programs: the binary variables ``x`` and sensitivities ``se``."""
    N, H = F.shape
    program = pulp.LpProblem("union", pulp.LpMaximize)
    x = np.empty((N, H), dtype=object)
    for i, j in np.ndindex(N, H):
        x[i, j] = program.add_variable(f"x_{i}_{j}", cat="Binary")  # Eqs. 23 and 28
    for j in range(H):
        program += pulp.lpSum(x[:, j]) == 1  # Eqs. 21 and 26
    Q = F / np.maximum(F.sum(axis=1, keepdims=True), 1)  # Eq. 15
    se = [pulp.lpSum(Q[i] * x[i]) for i in range(N)]  # Eq. 17
    return program, x, se


def solve(program: pulp.LpProblem, x: Array, F: Array) -> Union:
    """The solver's union. We recompute its scores, as the solver works within a tolerance."""
    program.solve(pulp.HiGHS(msg=False, gapRel=0))
    values = np.array([[variable.value() for variable in row] for row in x])
    return Union(F, values.argmax(axis=0))


def first_program(F: Array) -> float:
    """Eqs. 20-24: the highest critical sensitivity ``se*`` of any union."""
    program, x, se = new_program(F)
    se_star = program.add_variable("se_star", 0, 1)  # Eq. 24
    program += se_star  # Eq. 20
    for se_i in se:
        program += se_i - se_star >= 0  # Eq. 22
    return solve(program, x, F).critical_sensitivity


def second_program(F: Array, se_star: float) -> Union:
    """Eqs. 25-28: the most accurate union in which every class reaches ``se_star``."""
    program, x, se = new_program(F)
    program += pulp.lpSum((F * x).flat)  # Eq. 25, times the number of samples
    for se_i in se:
        program += se_i >= se_star - ROUNDING  # Eq. 27
    return solve(program, x, F)


def classify(
    X: Array,
    y: Array,
    X_new: Array,
    eps: float,
    k_min: int = 2,
    reduce: Callable[[Array, Array], tuple[Array, Array]] = reduce,
    cluster: Callable[[Array, float, int], Array] = dbscan,
) -> tuple[Array, Union]:
    """Section 3: the predicted classes of the samples ``X_new``, and the optimal union.

    To vary a layer, pass another function, such as ``partial(reduce, method="whiten", D=2)``.
    """
    # Layer 1: reduce the dimension.
    x_0, W = reduce(X, y)
    Z = (X - x_0) @ W

    # Layer 2: every cluster is a hidden class, and outliers are ignored.
    hidden = cluster(Z, eps, k_min)
    kept = hidden >= 0
    if not kept.any():
        raise ValueError("Every sample is an outlier, so there is no cluster: raise eps.")

    # Layer 3: unite the hidden classes, first for critical sensitivity and then for accuracy.
    F = contingency(y[kept], hidden[kept], y.max() + 1, hidden.max() + 1)
    se_star = first_program(F)
    union = second_program(F, se_star)

    # The paper is silent on new samples. Each takes the nearest clustered sample's hidden class.
    nearest = pairwise_distances_argmin((X_new - x_0) @ W, Z[kept])
    return union.assignment[hidden[kept][nearest]], union
