"""The estimators against `paper.py`, and variants made from public pieces."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, StandardScaler

from hcl import LVQClassifier, NGLVQClassifier, load_dataset
from hcl.nglvq import paper
from hcl.nglvq.granules import absolute_distance, relative_distance
from hcl.nglvq.lvq import STARTS

DISTANCES = {"absolute": absolute_distance, "relative": relative_distance}


def arrays(name):
    return (part.to_numpy() for part in load_dataset(name))


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize(
    "name, delta, count, seed",
    [
        ("iris", 0.2, 1, 0),
        ("wine", 0.3, 2, 1),
        ("haberman", 0.1, 3, 2),
        ("glass", 0.02, 1, 3),
        ("iris", 0.9, 4, 4),
    ],
)
def test_as_printed_gives_the_answers_of_the_paper(name, delta, count, seed, distance):
    X, y = arrays(name)
    X, y, new = X[::2], y[::2], np.r_[X[1::2], 3 * X[:5], -X[:5]]
    model = NGLVQClassifier(delta, distance=distance, prototypes_per_class=count, max_iter=200)
    model.set_params(as_printed=True, random_state=seed).fit(X, y)
    q = count * len(set(y))
    result = paper.nglvq(X, y, q, delta, distance=DISTANCES[distance], random_state=seed)
    by_rank = np.take_along_axis(result.prototypes, X.argsort(axis=0).T[None], axis=2)
    assert np.allclose(model.prototypes_, by_rank)
    assert (model.labels_ == result.clusters).all()
    assert (model.predict(new) == paper.predict(result, new)).all()


def test_a_start_and_a_scaling_of_ones_own():
    def class_means(X, y, counts, rng):
        assert X.min() == 0 and X.max() == 1
        return [np.flatnonzero(y == label) for label in np.unique(y)]

    X, y = arrays("iris")
    ranks = QuantileTransformer(n_quantiles=20)
    model = NGLVQClassifier(max_iter=50, init=class_means, scaling=ranks, as_printed=True)
    model.set_params(random_state=0).fit(X, y)
    assert not hasattr(ranks, "quantiles_")

    def scale(X, training):
        return ranks.fit(training).transform(X)

    result = paper.nglvq(X, y, 3, 0.3, 50, start=class_means, scale=scale, random_state=0)
    assert (model.labels_ == result.clusters).all() and model.score(X, y) > 0.8


@pytest.mark.parametrize(
    "scaling, scaler",
    [("min-max", MinMaxScaler()), (None, StandardScaler(with_mean=False, with_std=False))],
)
def test_a_stratified_start_is_made_of_scaled_samples(scaling, scaler):
    X, y = arrays("wine")
    model = LVQClassifier(prototypes_per_class=[1, 2, 3], init="stratified", scaling=scaling)
    model.set_params(learning_rate=0, max_iter=1, random_state=0).fit(X, y)
    assert model.prototypes_per_class_.tolist() == [1, 2, 3]
    assert np.allclose(model.prototypes_, scaler.fit_transform(X)[model.draws_[:6]])


@pytest.mark.parametrize("init", STARTS)
def test_the_paper_takes_each_of_the_estimators_starts(init):
    X, y = load_iris(return_X_y=True)
    model = NGLVQClassifier(prototypes_per_class=[1, 2, 3], max_iter=50, init=init, as_printed=True)
    result = paper.nglvq(X, y, [1, 2, 3], 0.3, 50, start=STARTS[init], random_state=0)
    assert (model.set_params(random_state=0).fit(X, y).labels_ == result.clusters).all()


def test_unscaled_prototypes_are_not_clipped_to_the_unit_interval():
    X, y = arrays("iris")
    model = LVQClassifier(scaling=None, random_state=0).fit(100 * X, y)
    assert model.score(100 * X, y) > 0.93 and model.prototypes_[:, 0].min() > 400


@pytest.mark.parametrize(
    "name, value",
    [
        ("init", "means"),
        ("init", [0]),
        ("scaling", "log"),
        ("scaling", None),
        ("scaling", StandardScaler()),
    ],
)
def test_an_impossible_start_or_scaling_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        NGLVQClassifier(**{name: value}).fit(*arrays("iris"))
