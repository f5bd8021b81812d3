"""The published algorithm, and variants that are built from public names."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gmean
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

from hcl import DCKNNClassifier, DynamicClustering, load_dataset
from hcl.dcknn import paper
from hcl.dcknn.algorithm import PRINTED, REPAIRED

X, y = make_classification(200, 6, n_informative=4, n_classes=3, random_state=0)


def product_one(dispersions, variances, beta):
    """Diday and de Carvalho's constraint, on this paper's criterion."""
    return (gmean(dispersions, axis=1, keepdims=True) / dispersions) ** (1 / beta)


def classical(dispersions, variances, beta):
    """Their own weights, which depend on the variances alone."""
    return gmean(variances, axis=1, keepdims=True) / variances


def by_first_feature(members, counts, seed):
    return [(own[:, 0] > np.median(own[:, 0])).astype(int) for own in members]


@pytest.mark.parametrize("n_subgroups, seed", [("silhouette", 0), ("elbow", 1), (3, 2)])
@pytest.mark.parametrize("name", ["wine", "wdbc", "transfusion", "glass", "heart"])
def test_as_printed_gives_the_papers_answers(name, n_subgroups, seed):
    X, y = (part.to_numpy() for part in load_dataset(name))
    settings = {"n_subgroups": n_subgroups, "random_state": seed}
    for variant, neighbors, k in (1, "points", 6), (2, "centroids", 1), (2, "centroids", 3):
        model = DCKNNClassifier(k, neighbors=neighbors, as_printed=True, **settings)
        expected = paper.dc_knn(X[::2], y[::2], X[1::2], k, variant=variant, **settings)
        assert (model.fit(X[::2], y[::2]).predict(X[1::2]) == expected).all()


def test_the_paper_takes_a_count_for_each_class_and_limits_k_by_the_smallest():
    settings = {"n_subgroups": [4, 2, 3], "random_state": 0}
    model = DCKNNClassifier(3, neighbors="centroids", as_printed=True, **settings).fit(X, y)
    assert (paper.dc_knn(X, y, X + 0.5, 3, variant=2, **settings) == model.predict(X + 0.5)).all()
    with pytest.raises(ValueError, match="K=4 exceeds 3"):
        paper.dc_knn(X, y, X, 4, variant=2, **settings)


def test_the_paper_and_the_estimator_take_the_same_start_and_weights():
    settings = {"weights": product_one, "n_subgroups": 2}
    model = DCKNNClassifier(5, init=by_first_feature, as_printed=True, **settings).fit(X, y)
    expected = paper.dc_knn(X, y, X + 0.5, 5, start=by_first_feature, **settings)
    assert (model.predict(X + 0.5) == expected).all()
    assert np.allclose(model.weights_.prod(axis=1), 1)


def test_with_another_distance_and_whole_classes_the_paper_is_knn():
    def manhattan(A, B, weights):
        return np.abs(A - B).sum(axis=1)

    found = paper.dc_knn(X, y % 2, X + 0.5, 3, n_subgroups=1, distance=manhattan)
    assert (found == KNeighborsClassifier(3, p=1).fit(X, y % 2).predict(X + 0.5)).all()


def test_product_one_weights_by_hand():
    samples = [[0, 0], [2, 8], [10, 0], [14, 4]]  # The variances are 1 and 16, and 4 and 4.
    rules = replace(REPAIRED, floor=0)
    model = DCKNNClassifier(1, n_subgroups=1, scaling=None, weights=classical, rules=rules)
    model.fit(samples, [0, 0, 1, 1])
    assert np.allclose(model.weights_, [[4, 1 / 4], [1, 1]])
    assert model.kneighbors([[1, 2]])[0].item() == pytest.approx(4 * 1**2 + 2**2 / 4)


def test_a_variant_converges_and_ignores_a_constant_feature():
    padded = np.c_[X, np.ones(len(X))]
    model = DCKNNClassifier(weights=product_one, init="random", random_state=0).fit(padded, y)
    assert np.allclose(model.weights_[:, :-1].prod(axis=1), 1) and not model.weights_[:, -1].any()
    assert model.converged_ and model.n_iter_ > 1 and (np.diff(model.objective_history_) <= 0).all()
    assert (model.predict_proba(padded).argmax(axis=1) == model.predict(padded)).all()


def test_the_start_is_kept_if_the_stopping_rule_rejects_every_iteration():
    rules = replace(REPAIRED, rejected=lambda before, after: True)
    model = DynamicClustering(2, init=by_first_feature, rules=rules).fit(X, y)
    above = X[y == y[0], 0] > np.median(X[y == y[0], 0])
    assert model.n_iter_ == 0 and (model.labels_[y == y[0]] == above).all()
    assert np.allclose(model.weights_, 1 / 6)


def test_as_printed_is_a_choice_of_the_public_parts():
    parts = DynamicClustering(init="random", scaling=None, rules=PRINTED, random_state=0)
    printed = DynamicClustering(as_printed=True, random_state=0)
    assert (parts.fit(X, y).weights_ == printed.fit(X, y).weights_).all()
    parts.set_params(init="k-means", scaling="standard", rules=REPAIRED, as_printed=True)
    assert (parts.fit(X, y).weights_ == DynamicClustering(random_state=0).fit(X, y).weights_).all()


def test_a_transformer_scales():
    with config_context(transform_output="pandas"):
        model = DCKNNClassifier(scaling=MinMaxScaler(), random_state=0).fit(X, y)
        found = model.predict(X)
    scaled = MinMaxScaler().fit_transform(X)
    assert (found == model.set_params(scaling=None).fit(scaled, y).predict(scaled)).all()


@pytest.mark.parametrize(
    "name, value",
    [
        ("init", "kmeans"),
        ("init", lambda members, counts, seed: [np.zeros(3, dtype=int)] * 3),
        ("init", lambda members, counts, seed: [np.ones(len(own), dtype=int) for own in members]),
        ("scaling", "minmax"),
        ("weights", "distance"),
        ("weights", lambda dispersions, variances, beta: -variances),
        ("weights", lambda dispersions, variances, beta: np.nan * variances),
        ("rules", "printed"),
    ],
)
def test_an_impossible_part_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        DCKNNClassifier(**{name: value}).fit(X, y)
