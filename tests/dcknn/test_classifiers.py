from statistics import mode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import clone
from sklearn.datasets import make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from hcl import DCKNNClassifier, DynamicClustering, KMeansKNNClassifier
from hcl.dcknn.classifiers import vote
from hcl.dcknn.neighbors import NeighborIndex

X, y = make_classification(400, 8, n_informative=5, n_classes=3, random_state=0)


@given(st.integers(0, 999), st.integers(1, 5), st.floats(1.05, 12))
def test_repaired_criterion_never_rises(seed, n_subgroups, beta):
    samples = np.random.default_rng(seed).exponential(size=(60, 4)).round(1)
    model = DynamicClustering(n_subgroups, beta=beta, random_state=seed)
    history = model.fit(samples, np.arange(60) % 3).objective_history_
    assert model.converged_ and (np.diff(history) <= 1e-12 * history[0]).all()
    assert np.allclose(model.weights_.sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("as_printed, floor", [(False, 0.5), (True, 0)])
def test_history_ends_on_the_criterion(as_printed, floor):
    model = DynamicClustering(2, as_printed=as_printed, random_state=0).fit(X, y)
    z, w = model.centroids_[model.labels_], model.weights_[model.labels_]
    terms = w**4 * ((model.scaler_(X) - z) ** 2 + floor) / (z - model.opposite_centres_[y]) ** 2
    expected = (terms.sum(axis=1) / np.bincount(y)[y]).sum()
    assert model.objective_history_[-1] == pytest.approx(expected)
    assert len(model.objective_history_) == model.n_iter_ + 1


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        assert not DynamicClustering(3, max_iter=1, random_state=0).fit(X, y).converged_


@pytest.mark.parametrize("rule", ["silhouette", "elbow", [2, 3], {"b": 3, "a": 2}])
def test_number_of_subgroups(rule):
    samples, blob = make_blobs(250, centers=20 * np.eye(5), shuffle=False, random_state=0)
    model = DynamicClustering(rule, random_state=0).fit(samples, np.where(blob < 3, "b", "a"))
    assert model.n_subgroups_.tolist() == [2, 3]


@pytest.mark.parametrize("n, features", [(40, 3), (3000, 2), (3000, 12)])
@pytest.mark.parametrize("kind", ["plain", "ties", "tight", "far"])
def test_search_equals_brute_force(n, features, kind):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(n, features)), rng.normal(size=(1100, features))
    if kind == "ties":
        points, queries = points.round(), queries.round()
    elif kind == "tight":  # Differences that single precision cannot see.
        points, queries = np.sign(points) + 1e-9 * points, np.sign(queries) + 1e-9 * queries
    elif kind == "far":
        queries *= 1e6
    groups, weights = np.arange(n) % 3, rng.dirichlet(np.ones(features), 3)
    distances, found = NeighborIndex(points, groups, weights, 7).query(queries)
    every = np.array([((q - points) ** 2 * weights[groups]).sum(axis=1) for q in queries])
    assert np.allclose(distances, np.sort(every)[:, :7], rtol=1e-9, atol=1e-24)
    assert np.allclose(np.take_along_axis(every, found, 1), np.sort(every)[:, :7], 1e-9, 1e-24)
    assert all(len(set(own)) == 7 for own in found)


@pytest.mark.parametrize("others", [20, 3000])
def test_copies_vote_in_proportion(others):
    rest = np.random.default_rng(0).normal(9, size=(others, 2))
    samples, labels = (
        np.r_[np.zeros((50, 2)), rest],
        np.r_[[0] * 10, [1] * 40, np.arange(others) % 2],
    )
    model = DCKNNClassifier(n_subgroups=2, random_state=0).fit(samples, labels)
    assert sorted(labels[model.kneighbors([[0, 0]])[1][0]]) == [0, 1, 1, 1, 1]


def test_equal_weights_give_knn():
    model = DCKNNClassifier(beta=1e12, random_state=0).fit(X[:300], y[:300])
    Z = StandardScaler().fit(X[:300]).transform(X)
    knn = KNeighborsClassifier().fit(Z[:300], y[:300])
    assert (model.kneighbors(X[300:])[1] == knn.kneighbors(Z[300:])[1]).all()
    votes = np.sort(knn.predict_proba(Z[300:]))
    untied = votes[:, -1] > votes[:, -2]
    assert not untied.all() and (model.predict(X[300:]) == knn.predict(Z[300:]))[untied].all()


def test_vote_by_hand():
    support, winner = vote(np.array([[2, 0, 0, 1], [3, 1, 1, 3]]))
    assert support.tolist() == [[1, 2, 2, 1], [2, 2, 2, 2]] and winner.tolist() == [1, 0]


def test_a_vote_by_subgroup_splits_a_class():
    samples, labels = [[-1.0], [-1.1], [1.0], [1.1], [0.5], [0.6], [0.7]], list("aaaabbb")
    settings = dict(n_neighbors=7, n_subgroups=[2, 1], random_state=0)
    assert KMeansKNNClassifier(**settings).fit(samples, labels).predict([[0]]) == "b"
    assert DCKNNClassifier(**settings).fit(samples, labels).predict([[0]]) == "a"


@pytest.mark.parametrize("estimator", [DCKNNClassifier, KMeansKNNClassifier])
def test_one_search_serves_every_k(estimator):
    staged = estimator(6, random_state=0).fit(X[:300], y[:300]).staged_predict(X[300:])
    for k, predicted in enumerate(staged, start=1):
        model = estimator(k, random_state=0).fit(X[:300], y[:300])
        assert (predicted == model.predict(X[300:])).all()
        assert (predicted == model.predict_proba(X[300:]).argmax(axis=1)).all()


def test_centroids_as_neighbours():
    model = DCKNNClassifier(neighbors="centroids", n_subgroups=2, random_state=0).fit(X, y)
    distances = (model.weights_ * (model.scaler_(X)[:, None] - model.means_) ** 2).sum(axis=2)
    assert (model.predict(X) == model.subgroup_classes_[distances.argmin(axis=1)]).all()
    with pytest.raises(ValueError, match="subgroups plus one"):
        model.set_params(n_neighbors=4).fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("as_printed", [False, True])
def test_the_mode_decides_the_vote(as_printed):
    model = DCKNNClassifier(9, n_subgroups=3, as_printed=as_printed, random_state=0).fit(X, y)
    found = model.kneighbors(X)[1]
    by_class = np.array([mode(own) for own in y[found]])
    by_subgroup = model.subgroup_classes_[[mode(own) for own in model.labels_[found]]]
    assert (by_class != by_subgroup).any()
    assert (model.predict(X) == (by_subgroup if as_printed else by_class)).all()


@pytest.mark.parametrize("as_printed", [False, True])
def test_with_centroids_equals_a_fit_with_centroids(as_printed):
    first = DCKNNClassifier(as_printed=as_printed, random_state=0).fit(X, y)
    before = first.predict_proba(X)
    second = first.with_centroids(2)
    assert (second.predict_proba(X) == clone(second).fit(X, y).predict_proba(X)).all()
    assert second.neighbors == "centroids" and (first.predict_proba(X) == before).all()


@pytest.mark.parametrize("classes, expected", [([0, 1, 2, 3], [1] * 4), ([0, 1, 1, 0], [2, 2])])
def test_centroids_keep_subgroups_only_where_they_help(classes, expected):
    samples, corner = make_blobs(200, centers=[[0, 0], [0, 9], [9, 0], [9, 9]], random_state=0)
    model = DCKNNClassifier(neighbors="centroids", random_state=0)
    assert model.fit(samples, np.take(classes, corner)).n_subgroups_.tolist() == expected
