"""Speed only: exact nearest neighbours when each subgroup has its own weights, for every K.

The result is that of sorting `steps.weighted_distances` (Eq. 22), as `paper.dc_knn` does.
You can skip this file.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils import gen_batches

from hcl._progress import progress, thread_pools
from hcl._validation import Array
from hcl.dcknn.steps import weighted_distances

TREE_FEATURES = 6  # With more features, k-d trees are slower than the matrix product.
TREE_POINTS = 500  # They are also slower with fewer points per group than this.
BLOCK = 32  # Scores are screened in blocks of this many points.
# A bound for a tree's search is widened by these tolerances, because the search excludes the bound
# itself, and rounding must not hide a tie with the k-th neighbour, even at distance 0.
BOUND_RTOL, BOUND_ATOL = 1e-6, 1e-150
UNDERFLOW = 1e-36  # Single precision cannot tell scores apart below this.


def _threads() -> int:
    """As many threads as scikit-learn's own searches would use here."""
    pools = thread_pools().select(user_api="openmp").info()
    return min((pool["num_threads"] for pool in pools), default=1)


def _count_copies(points: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Sort the points by group. Returns the order, and each one's duplicate number and count."""
    # Equal points get equal keys and so end up side by side. Square roots are used because
    # different integer points seldom give the same weighted sum of them.
    keys = np.vecdot(points, np.sqrt(np.arange(2, points.shape[1] + 2)))
    order = np.lexsort((keys, groups))
    in_order = np.column_stack([points, groups])[order]
    starts_run = np.r_[True, np.diff(in_order, axis=0).any(axis=1)]
    run = starts_run.cumsum() - 1
    copy = np.arange(len(order)) - np.flatnonzero(starts_run)[run]
    return order, copy, np.bincount(run)[run]


class NeighborIndex:
    """Finds the ``k`` nearest ``points``, each measured with the weights of its group.

    Where groups hold duplicates of one point, the duplicates are interleaved in proportion to their
    numbers, so that the k nearest are representative. Other ties go to the lower group.
    """

    def __init__(self, points: Array, groups: Array, weights: Array, k: int) -> None:
        self.k, self.weights = k, weights
        order, copy, n_copies = _count_copies(points, groups)
        needed = copy < k
        self.indices = order[needed]
        self.tie_rank = ((copy + 0.5) / n_copies)[needed]
        self.points, self.groups = points[self.indices], groups[self.indices]
        bounds = self.groups.searchsorted(np.arange(len(weights) + 1))
        self.slices = [slice(*pair) for pair in zip(bounds, bounds[1:])]
        self.centre = self.points.mean(axis=0)
        self.unit = np.abs(self.points - self.centre).max() or 1.0
        self.trees = []
        if points.shape[1] <= TREE_FEATURES and len(self.indices) > TREE_POINTS * len(weights):
            self.trees = [
                KDTree((self.points[part] - self.centre) * np.sqrt(w), leafsize=32)
                for part, w in zip(self.slices, weights)
            ]
        else:
            x = (self.points - self.centre) / self.unit
            lengths = np.vecdot(x**2, weights[self.groups])
            self.single = np.c_[x, np.ones(len(x)), lengths].astype(np.float32)

    def query(self, queries: Array, verbose: bool = False) -> tuple[Array, Array]:
        """The neighbours' weighted squared distances and their indices, nearest first."""
        search = self._search_trees if self.trees else self._search_product
        size = 8192 if self.trees else max(32, min(1024, 2**21 // len(self.indices)))
        batches = [queries[batch] for batch in gen_batches(len(queries), size)]
        if len(batches) == 1:
            results = [search(queries)]
        else:
            with ThreadPoolExecutor(_threads()) as pool, thread_pools().limit(limits=1):
                results = list(progress(pool.map(search, batches), "search", verbose, len(batches)))
        distances, found = map(np.concatenate, zip(*results))
        return distances, self.indices[found]

    def _rank_exactly(self, queries: Array, query: Array, point: Array) -> tuple[Array, Array]:
        """Measure the shortlisted pairs in double precision, and keep each query's best."""
        distances = np.empty(len(point))
        for part in gen_batches(len(point), max(1, 2**16 // queries.shape[1])):
            near = point[part]
            distances[part] = weighted_distances(
                queries[query[part]], self.points[near], self.weights[self.groups[near]]
            )
        order = np.lexsort((point, self.tie_rank[point], distances, query))
        firsts = query[order].searchsorted(np.arange(len(queries)))
        best = order[firsts[:, None] + np.arange(self.k)]
        return distances[best], point[best]

    def _search_product(self, queries: Array) -> tuple[Array, Array]:
        """Shortlist by one single-precision matrix product per group."""
        q = (queries - self.centre) / self.unit
        n, depth = len(self.indices), min(BLOCK, max(1, len(self.indices) // (8 * self.k)))
        n_blocks = math.ceil(n / depth)
        scores = np.empty((depth * n_blocks, len(q)), dtype=np.float32)
        scores[n:] = np.inf
        lengths = self.weights @ (q**2).T
        factors = np.ones((q.shape[1] + 2, len(q)), dtype=np.float32)
        for part, w, length in zip(self.slices, self.weights, lengths):
            factors[:-2], factors[-2] = (-2 * w * q).T, length
            np.matmul(self.single[part], factors, out=scores[part])
        stacked = scores.reshape(depth, n_blocks, len(q))
        lowest = np.ascontiguousarray(stacked.min(axis=0).T)
        # At least k points score this low. A score is off by less than a few roundings per
        # feature of |x|^2 + |q|^2, and |x|^2 <= 2 distance + 2 |q|^2: widen the bound by that.
        bound = np.partition(lowest, self.k - 1, axis=1)[:, self.k - 1]
        error = 4 * (q.shape[1] + 4) * float(np.finfo(np.float32).eps)
        bound = bound + error * (2 * np.abs(bound) + 3 * lengths.max(axis=0)) + UNDERFLOW
        query, block = np.divmod(np.flatnonzero(lowest <= bound[:, None]), n_blocks)
        pair, level = np.nonzero(stacked[:, block, query].T <= bound[query, None])
        return self._rank_exactly(queries, query[pair], level * n_blocks + block[pair])

    def _search_trees(self, queries: Array) -> tuple[Array, Array]:
        """Search each query's most promising group, then the others within the bound it gives."""
        q, roots = queries - self.centre, np.sqrt(self.weights)
        distances = np.full((len(q), self.k), np.inf)
        found = np.zeros(distances.shape, dtype=int)

        def visit(group: int, active: Array, bound: float) -> None:
            ranks = np.arange(1, self.k + 1)
            tree, start = self.trees[group], self.slices[group].start
            new, at = tree.query(q[active] * roots[group], ranks, distance_upper_bound=bound)
            hit = np.isfinite(new[:, 0])
            active = active[hit]
            new, at = np.c_[distances[active], new[hit]], np.c_[found[active], at[hit] + start]
            tie_ranks = self.tie_rank.take(at, mode="clip")
            best = np.arange(len(new))[:, None], np.lexsort((at, tie_ranks, new))[:, : self.k]
            distances[active], found[active] = new[best], at[best]

        centres = [self.points[part][::16].mean(axis=0) for part in self.slices]
        to_centres = [weighted_distances(queries, *pair) for pair in zip(centres, self.weights)]
        nearest_group = np.argmin(to_centres, axis=0)
        for group in range(len(self.trees)):
            visit(group, np.flatnonzero(nearest_group == group), np.inf)
        # A search takes one bound for all its queries, so batch those with similar bounds.
        for batch in np.array_split(np.argsort(distances[:, -1]), min(8, len(q))):
            for group in range(len(self.trees)):
                bound = distances[batch, -1].max() * (1 + BOUND_RTOL) + BOUND_ATOL
                visit(group, batch[nearest_group[batch] != group], bound)
        return distances**2, found


def staged_winners(labels: Array) -> Array:
    """`vote`'s winning neighbour among the first 1, 2, ... neighbours, as ``[query, K - 1]``."""
    support = np.zeros(labels.shape, dtype=int)
    winners = np.empty(labels.shape, dtype=int)
    for k in range(labels.shape[1]):
        # The next neighbour adds a vote to the earlier ones with its label, and has their total.
        agree = labels[:, : k + 1] == labels[:, [k]]
        support[:, :k] += agree[:, :k]
        support[:, k] = agree.sum(axis=1)
        winners[:, k] = support[:, : k + 1].argmax(axis=1)
    return winners
