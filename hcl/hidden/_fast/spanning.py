"""The minimum spanning tree of mutual-reachability distances, in linear memory.

The mutual reachability of two points is the largest of their distance and their two core
distances: the smallest ``eps`` at which DBSCAN links them by a hard connection. The result is
that of any spanning-tree routine on the full matrix of those distances.
"""

import heapq

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from hcl._validation import Array

GROWTH = 4  # Each new search lists this many times the neighbours of the last.
LISTED_PER_POINT = 8  # Longer lists are worth a try while they total this many entries per point.


class _LightestEdges:
    """For each component, the lightest edge to another component that has been found so far."""

    def __init__(self, component: Array, core: Array) -> None:
        self.component, self.core = component, core
        self.weight = np.full(component.max() + 1, np.inf)
        self.source, self.target = np.zeros((2, len(self.weight)), dtype=int)

    def update(self, sources: Array, distances: Array, targets: Array) -> Array:
        """Consider the edges from ``sources`` to their listed ``targets``, nearest first.

        Returns the sources that are unresolved: they might have a lighter edge beyond their list.
        """
        home = self.component[sources]
        weights = np.maximum(np.maximum(distances, self.core[targets]), self.core[sources, None])
        weights[self.component[targets] == home[:, None]] = np.inf
        best = np.arange(len(sources)), weights.argmin(axis=1)
        np.minimum.at(self.weight, home, weights[best])
        wins = weights[best] == self.weight[home]
        self.source[home[wins]] = sources[wins]
        self.target[home[wins]] = targets[best][wins]
        lower_bound = np.maximum(distances[:, -1], self.core[sources])
        return sources[lower_bound < self.weight[home]]

    def edges(self) -> Array:
        """Rows ``(point, point, weight)``, for the components that found an edge."""
        return np.column_stack([self.source, self.target, self.weight])[np.isfinite(self.weight)]


def _search_longer_lists(
    lightest: _LightestEdges, tree: KDTree, unresolved: Array, listed: int
) -> Array:
    """List more neighbours of the ``unresolved`` points while that is cheap. Returns those left."""
    listed *= GROWTH
    while 0 < listed * len(unresolved) <= LISTED_PER_POINT * tree.n and listed <= tree.n:
        unresolved = lightest.update(unresolved, *tree.query(tree.data[unresolved], listed))
        listed *= GROWTH
    return unresolved


def _search_among(lightest: _LightestEdges, points: Array, sources: Array, targets: Array) -> None:
    """Find the lightest edges from ``sources`` to ``targets``, which lie in other components."""
    tree, listed = KDTree(points[targets], balanced_tree=False), 2
    while len(sources) and listed < GROWTH * len(targets):
        limit = lightest.weight[lightest.component[sources]].max()
        distances, found = tree.query(points[sources], listed, distance_upper_bound=limit)
        sources = lightest.update(sources, distances, targets.take(found, mode="clip"))
        listed *= GROWTH


def _search_other_components(lightest: _LightestEdges, points: Array, unresolved: Array) -> None:
    """Settle the ``unresolved`` points, with a few trees in place of one per component.

    Number their components from 1, and all others 0. Two different numbers differ in some bit, so
    searching across each bit's divide reaches every point outside one's own component.
    """
    open_components = np.unique(lightest.component[unresolved])
    numbers = np.zeros(len(lightest.weight), dtype=int)
    numbers[open_components] = np.arange(1, len(open_components) + 1)
    for bit in range(len(open_components).bit_length()):
        side = (numbers[lightest.component] >> bit) & 1
        for value in np.unique(side[unresolved]):
            sources, targets = unresolved[side[unresolved] == value], np.flatnonzero(side != value)
            _search_among(lightest, points, sources, targets)


def spanning_edges(tree: KDTree, core: Array, distances: Array, neighbours: Array) -> Array:
    """Rows ``(point, point, weight)`` that contain a minimum spanning tree (Boruvka's algorithm).

    In each round every component but the largest takes its lightest edge out. The lists of
    nearest ``neighbours`` settle most of that, and further searches the rest.
    """
    component, edges = np.arange(tree.n), np.empty((0, 3))
    while component.max() > 0:
        lightest = _LightestEdges(component, core)
        active = np.flatnonzero(component != np.bincount(component).argmax())
        unresolved = lightest.update(active, distances[active], neighbours[active])
        unresolved = _search_longer_lists(lightest, tree, unresolved, neighbours.shape[1])
        _search_other_components(lightest, tree.data, unresolved)

        edges = np.concatenate([edges, lightest.edges()])
        ends = edges[:, :2].T.astype(int)
        graph = coo_array((np.ones(len(edges)), ends), shape=(tree.n, tree.n))
        component = connected_components(graph, directed=False)[1]
    return edges


def prim_order(edges: Array, n: int) -> tuple[Array, Array]:
    """Each point's place in Prim's order over ``edges``, and the weight of the edge to each place.

    That order finishes a cluster before the next, so at every ``eps`` a cluster is contiguous.
    """
    both = np.concatenate([edges, edges[:, [1, 0, 2]]])
    both = both[np.argsort(both[:, 0], kind="stable")]
    starts = both[:, 0].searchsorted(np.arange(n + 1)).tolist()
    adjacent = list(zip(both[:, 2].tolist(), both[:, 1].astype(int).tolist()))
    place, heap = [-1] * n, [(np.inf, 0)]
    steps: list[float] = []
    while heap:
        weight, point = heapq.heappop(heap)
        if place[point] < 0:
            place[point] = len(steps)
            steps.append(weight)
            for edge in adjacent[starts[point] : starts[point + 1]]:
                if place[edge[1]] < 0:
                    heapq.heappush(heap, edge)
    return np.array(place), np.array(steps)
