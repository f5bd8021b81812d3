"""From a clustering of the training samples to its table and union."""

import numpy as np

from hcl._validation import Array
from hcl.hidden.clustering import DensityTree, distinct_rows, nearest
from hcl.hidden.union import Union, contingency, optimal_union


class Training:
    """Reduced training samples ``Z``, and the steps common to all their clusterings.

    The classifier and the sweep both work through this class, so they cannot disagree. It
    clusters *points*: equal samples are one point, unless ``merge_duplicates`` is false.
    """

    def __init__(
        self, Z: Array, codes: Array, *, attach_outliers: bool, merge_duplicates: bool = True
    ) -> None:
        self.codes, self.attach_outliers = codes, attach_outliers
        self.points, self.point_of_sample = Z, np.arange(len(Z))
        if merge_duplicates:
            self.points, self.point_of_sample = distinct_rows(Z)
        self._unions: dict[bytes, Union] = {}

    def tree(self, min_samples: int) -> DensityTree:
        """The spanning tree of the points."""
        return DensityTree(self.points, np.bincount(self.point_of_sample), min_samples)

    def representatives(self, labels: Array, queries: Array) -> tuple[Array, Array]:
        """The point whose hidden class each training sample takes, and the same for each query."""
        clustered = np.flatnonzero(labels >= 0)
        if not len(clustered):  # Every point is an outlier, so any will do for a query.
            return self.point_of_sample, np.zeros(len(queries), dtype=int)
        outliers = np.flatnonzero((labels < 0) & self.attach_outliers)
        queries = np.vstack([self.points[outliers], queries])
        found = clustered[nearest(self.points[clustered], queries)]
        of_point = np.arange(len(labels))
        of_point[outliers] = found[: len(outliers)]
        return of_point[self.point_of_sample], found[len(outliers) :]

    def hidden(self, labels: Array) -> Array:
        """Each training sample's hidden class, from the points' cluster ``labels``."""
        return labels[self.representatives(labels, self.points[:0])[0]]

    def table(self, hidden: Array) -> Array:
        """The contingency table of the samples' hidden classes."""
        return contingency(self.codes, hidden, self.codes.max() + 1, hidden.max() + 1)

    def union(self, table: Array) -> Union:
        """The optimal union, solved once for each distinct table."""
        key = table.tobytes()
        if key not in self._unions:
            self._unions[key] = optimal_union(table)
        return self._unions[key]
