"""The second layer: DBSCAN for every ``eps`` from one spanning tree (section 2.4)."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from hcl._kmeans import nearest_centre
from hcl._validation import Array
from hcl.hidden._fast.spanning import prim_order, spanning_edges

# Distances that differ by less than this fraction of the data's extent differ only by rounding.
ROUNDING = 1e-7
# A radius is this multiple of its edge, so that edges that differ by rounding are treated alike.
ABOVE_THE_EDGE = 1.001
# Edges within this ratio of the longest count as the longest.
NEARLY_THE_LONGEST = 1.01
N_NEIGHBOURS = 16  # The nearest neighbours contain most edges of the spanning tree.
# A k-d tree is faster only for many points in few dimensions. Otherwise we compute all distances.
FEW_POINTS, FEW_DIMENSIONS, PAIRS_PER_BLOCK = 200, 8, 100_000


def distinct_rows(Z: Array) -> tuple[Array, Array]:
    """The distinct rows in order of first appearance, and each row's index among them."""
    order = np.lexsort(Z.T)  # Equal rows end up side by side, the earliest first.
    starts_run = np.r_[True, (np.diff(Z[order], axis=0) != 0).any(axis=1)]
    earliest_of_run = order[starts_run]
    earliest_copy = np.empty_like(order)
    earliest_copy[order] = earliest_of_run[starts_run.cumsum() - 1]
    kept, index = np.unique(earliest_copy, return_inverse=True)
    return Z[kept], index


class DensityTree:
    """All DBSCAN clusterings of the distinct ``points``, which occur ``copies`` times each.

    At ``min_samples=2`` this is single linkage (SLINK). A border point, the paper's soft member,
    joins its nearest core point and never connects two clusters.

    Attributes
    ----------
    core : ndarray
        The ``eps`` from which each point is a core point, the paper's hard member.
    place, steps : ndarray
        The reachability plot: each point's position in Prim's order of the minimum spanning tree,
        and the edge weights in that order.
    tiny : float
        Distances up to this one count as rounding error.
    """

    def __init__(self, points: Array, copies: Array, min_samples: int) -> None:
        n, self.tiny = len(points), ROUNDING * (np.ptp(points, axis=0).max() or 1)
        listed = np.arange(1, min(n, max(min_samples, N_NEIGHBOURS)) + 1)
        # In a k-d tree's order, points that are near in space are near in memory too.
        order = KDTree(points, balanced_tree=False).indices
        tree, copies, back = KDTree(points[order]), copies[order], np.argsort(order)
        distances, neighbours = tree.query(tree.data, listed)
        enough = copies[neighbours].cumsum(axis=1) >= min_samples
        self.core = np.where(enough, distances, np.inf).min(axis=1)
        self.place, self.steps = np.arange(n), np.full(n, np.inf)
        if enough.any():
            edges = spanning_edges(tree, self.core, distances, neighbours)
            self.place, self.steps = prim_order(edges, n)
        self.core, self.place = self.core[back], self.place[back]
        # A point that is not core has fewer than min_samples points within eps.
        self._near = order[neighbours[back, :min_samples]]
        self._joins = np.maximum(distances[back, :min_samples], self.core[self._near])
        # A clustering changes when an edge or a core point appears, or a border point joins one.
        border = self._joins[self._joins < self.core[:, None]]
        self._events = np.sort(np.concatenate([self.core, self.steps, border]))

    def stages(self, radii: Sequence[float]) -> list[int]:
        """An integer for each of the ``radii``. Equal integers imply the same clustering."""
        return self._events.searchsorted(radii, "right").tolist()

    def labels(self, eps: float) -> Array:
        """Each point's cluster, numbered from 0, or -1 for an outlier."""
        # In Prim's order, a new cluster starts at each core point that a long edge leads to.
        is_core = self.core <= eps
        opens = self.steps > eps
        opens[self.place[~is_core]] = False
        labels = np.where(is_core, opens.cumsum()[self.place] - 1, -1)

        # Any other point joins the nearest core point within eps, if there is one.
        others = np.flatnonzero(~is_core)
        reached = self._joins[others] <= eps
        joined = self._near[others, reached.argmax(axis=1)]  # If none, the point itself.
        labels[others] = labels[joined]

        # Number the clusters by first appearance. Where edges tie, Prim's order depends on
        # rounding, which would then decide between equally good unions.
        clustered = np.flatnonzero(labels >= 0)
        first_point = np.full(labels.max() + 1, len(labels))
        np.minimum.at(first_point, labels[clustered], clustered)
        rank = first_point.argsort().argsort()
        labels[clustered] = rank[labels[clustered]]
        return labels

    def radii(self, quantiles: Array) -> Array:
        """Values of ``eps`` just above quantiles of the edge weights, so they suit any unit."""
        edges = np.sort(self.steps[1:])
        # The shortest join copies of one sample, and the longest would merge everything.
        edges = edges[(edges > self.tiny) & (edges < edges.max(initial=0) / NEARLY_THE_LONGEST)]
        chosen = np.zeros(len(quantiles))
        if len(edges):
            chosen = edges[(quantiles * (len(edges) - 1)).astype(int)]
        first_cluster = self.core.min()
        return np.maximum(chosen, first_cluster) * ABOVE_THE_EDGE + self.tiny


def _tie_break(n_dimensions: int) -> Array:
    """A fixed direction in which no two integer points have the same projection.

    In integer data a query often lies midway between two points, and rounding would make
    the nearer one depend on the features' units. A tiny step in this direction decides instead.
    Pi keeps the components from being rational multiples of each other.
    """
    return 1 / np.sqrt(np.arange(n_dimensions) + np.pi)


def nearest(points: Array, queries: Array) -> Array:
    """For each query, the index of the nearest point."""
    points, queries = points - points[0], queries - points[0]
    queries += ROUNDING * np.abs(points).max() * _tie_break(points.shape[1])
    if len(points) > FEW_POINTS and points.shape[1] <= FEW_DIMENSIONS:
        return KDTree(points, balanced_tree=False).query(queries)[1]
    blocks = np.array_split(queries, 1 + len(queries) * len(points) // PAIRS_PER_BLOCK)
    return np.concatenate([nearest_centre(block, points) for block in blocks])
