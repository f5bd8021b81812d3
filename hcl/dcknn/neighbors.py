"""The search for neighbours, and their vote (sections 3.4 and 3.6)."""

import numpy as np

from hcl._validation import Array
from hcl.dcknn._fast import NeighborIndex, staged_winners
from hcl.dcknn.clustering import DynamicClustering, KMeansSubgroups


def vote(labels: Array) -> tuple[Array, Array]:
    """Eqs. 23 and 24, for ``labels[query, neighbour]`` listed nearest first.

    Returns the number of votes for each neighbour's label, and the neighbour whose label wins.
    A tie goes to the nearest of the tied neighbours.
    """
    # Shift each query's labels into a range of their own, so that one count serves all queries.
    shifts = (labels.max() + 1) * np.arange(len(labels))
    _, inverse, counts = np.unique(
        labels + shifts[:, None], return_inverse=True, return_counts=True
    )
    support = counts[inverse].reshape(labels.shape)
    return support, support.argmax(axis=1)


class Voters:
    """The neighbours in a ``clustering``: its training samples ``X``, or without them its centres.

    The ``k`` nearest vote, or as many as the method allows if that is fewer.
    """

    def __init__(self, clustering: KMeansSubgroups, X: Array | None, k: int) -> None:
        self.clustering, self.are_centres = clustering, X is None
        self.owners = clustering._numbering.encode(clustering.subgroup_classes_)
        if not isinstance(clustering, DynamicClustering):  # Kmeans-KNN
            self.centres, self.weights = clustering.means_, np.ones_like(clustering.means_)
            by_subgroup = True
        else:
            self.centres = clustering.centroids_ if clustering.as_printed else clustering.means_
            self.weights, by_subgroup = clustering.weights_, clustering.as_printed

        if self.are_centres:
            points, subgroups = self.centres, np.arange(len(self.centres))
            self.k = min(k, clustering.n_subgroups_.min() + 1)
            by_subgroup = False  # Each subgroup would have one vote, and K would not matter.
        else:
            points, subgroups = clustering.scaler_(X), clustering.labels_
            self.k = min(k, len(points))
        self.codes = self.owners[subgroups]
        self.votes_for = subgroups if by_subgroup else self.codes
        self.index = NeighborIndex(points, subgroups, self.weights, self.k)

    def winners(self, found: Array) -> Array:
        """The class code that wins each query's vote, among the neighbours ``found``."""
        _, winners = vote(self.votes_for[found])
        return self.codes[found[np.arange(len(found)), winners]]

    def winners_for_every_k(self, found: Array) -> Array:
        """The `winners` among the first 1, 2, ... neighbours, as ``[K - 1, query]``."""
        winners = staged_winners(self.votes_for[found])
        return self.codes[np.take_along_axis(found, winners, axis=1)].T
