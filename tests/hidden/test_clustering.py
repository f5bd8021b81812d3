import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import rand_score

from hcl.hidden.clustering import DensityTree, distinct_rows


@given(st.integers(0, 9999), st.integers(2, 6), st.sampled_from([1, 9]), st.floats(0.01, 2))
def test_equals_dbscan(seed, min_samples, decimals, eps):
    rng = np.random.default_rng(seed)
    Z = make_blobs(rng.integers(2, 200), rng.integers(1, 4), random_state=seed)[0].round(decimals)
    eps *= np.pi / 3  # Off the lattice of rounded distances.
    points, index = distinct_rows(Z)
    ours = DensityTree(points, np.bincount(index), min_samples).labels(eps)[index]
    theirs = DBSCAN(eps, min_samples=min_samples).fit(Z)
    core = theirs.core_sample_indices_
    assert ((ours < 0) == (theirs.labels_ < 0)).all() and ours.max() == theirs.labels_.max()
    assert rand_score(ours[core], theirs.labels_[core]) == 1
    for row in np.flatnonzero(ours >= 0):
        reach = cdist(Z[[row]], Z[core])[0]
        assert ours[row] in ours[core[np.isclose(reach, reach.min())]]


@pytest.mark.parametrize("features, min_samples", [(1, 2), (1, 5), (2, 2), (3, 4), (8, 20)])
def test_tree_is_minimal_between_distant_blobs(features, min_samples):
    Z = make_blobs(1200, features, centers=30, cluster_std=0.02, random_state=0)[0]
    D = cdist(Z, Z)
    core = np.sort(D)[:, min_samples - 1]
    reach = squareform(np.maximum(D, np.maximum.outer(core, core)), checks=False)
    tree = DensityTree(Z, np.ones(len(Z), dtype=int), min_samples)
    assert np.allclose(np.sort(tree.steps[1:]), linkage(reach, "single")[:, 2])


def test_clusters_are_numbered_as_they_first_appear():
    Z = np.array([50, 0, 90, 20, 70, 21, 1, 51, 91, 35, 71.0])[:, None]
    labels = DensityTree(Z, np.ones(len(Z), dtype=int), 2).labels(1.5)
    assert labels.tolist() == [0, 1, 2, 3, 4, 3, 1, 0, 2, -1, 4]
