import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss

from hcl import DCKNNClassifier, KMeansKNNClassifier
from hcl.dcknn import probabilities

MODELS = [
    estimator(neighbors=neighbors, as_printed=as_printed, random_state=0)
    for estimator in (DCKNNClassifier, KMeansKNNClassifier)
    for neighbors in ("points", "centroids")
    for as_printed in (False, True)
]


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


def held_out_loss(model, X, y, n_train):
    model.fit(X[:n_train], y[:n_train])
    found = model.predict_proba(X[n_train:])
    runner_up, winner = np.sort(found)[:, -2:].T
    assert (model.classes_[found.argmax(axis=1)] == model.predict(X[n_train:])).all()
    assert (winner > 1.04 * runner_up).all() and np.allclose(found.sum(axis=1), 1)
    return log_loss(y[n_train:], found)


def test_wide_noise_gives_no_confidence(model):
    X = np.random.default_rng(0).normal(size=(260, 1000))
    assert held_out_loss(model, X, np.arange(260) % 2, 60) < 0.9


def test_easy_classes_give_confidence(model):
    X, y = make_blobs(300, centers=10 * np.eye(3), random_state=0)
    assert held_out_loss(model, X, np.array(["c", "a", "b"])[y], 150) < 0.1


@pytest.mark.parametrize("neighbors", ["points", "centroids"])
@pytest.mark.parametrize("n_train", [600, 7000])
def test_close_to_the_true_posterior(neighbors, n_train):
    rng = np.random.default_rng(0)
    y = (rng.random(n_train + 2000) < 0.3).astype(int)
    X = rng.normal(size=(len(y), 3)) + np.outer(y, [1.5, 0, 0])
    posterior = expit(1.5 * X[:, 0] - 1.5**2 / 2 + np.log(0.3 / 0.7))
    best = log_loss(y[n_train:], posterior[n_train:])  # About 0.42, and the priors give 0.61.
    model = DCKNNClassifier(neighbors=neighbors, random_state=0)
    assert held_out_loss(model, X, y, n_train) < best + 0.08


def test_the_coefficients_of_a_planted_model_are_found():
    rng, planted = np.random.default_rng(0), np.array([0.5, 2, -1, 0])
    terms, winners = rng.normal(size=(8000, 2, 4)) * [1, 1, 1, 5], np.zeros(8000, dtype=int)
    odds = probabilities.MIN_ODDS + np.exp(terms[:, 1] @ planted)
    codes = (rng.random(8000) < 1 / (1 + odds)).astype(int)
    assert probabilities.fit_coefficients(terms, winners, codes) == pytest.approx(planted, abs=0.2)


def test_evidence_by_hand():
    votes, distances, priors = np.array([[0.2, 0.8]]), np.array([[3.0, 1]]), np.array([0.75, 0.25])
    terms = probabilities.evidence(votes, distances, priors, np.array([1]))
    assert terms[0, 0] == pytest.approx([1, 0.6, -np.log(3), 0.5])


@pytest.mark.parametrize("n_samples", [2, 3, 5])
def test_too_few_samples_for_the_folds(model, n_samples):
    X, y = np.arange(n_samples)[:, None], np.arange(n_samples) % 2
    model.set_params(n_neighbors=n_samples if model.neighbors == "points" else 2)
    assert (model.fit(X, y).predict_proba(X).argmax(axis=1) == model.predict(X)).all()


def test_nothing_after_fit_changes_the_probabilities():
    X, y = make_blobs(90, cluster_std=3, random_state=0)
    model = DCKNNClassifier().fit(training := X.copy(), y)
    expected = pickle.loads(pickle.dumps(model)).predict_proba(X)
    training[:] = 0
    assert (model.set_params(beta=2, n_neighbors=1).predict_proba(X) == expected).all()


def test_confidence_falls_from_every_centre_to_the_border():
    corners = np.array([[0, 0], [0, 4], [4, 0], [4, 4]])
    X, corner = make_blobs(600, centers=corners, random_state=0)
    model = DCKNNClassifier(neighbors="centroids", n_subgroups=2, random_state=0)
    model.fit(X, np.isin(corner, [1, 2]))
    assert (model.predict_proba(corners).max(axis=1) > 0.95).all()
    assert (model.predict_proba([[0, 2], [2, 0], [2, 4], [4, 2]]).max(axis=1) < 0.8).all()


def test_the_names_of_the_classes_change_no_probability():
    X, y = make_blobs(150, cluster_std=3, random_state=0)
    model = DCKNNClassifier(n_subgroups=[1, 2, 3], random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    model.set_params(n_subgroups=[3, 2, 1]).fit(X, 2 - y)
    assert (model.predict_proba(X) == expected[:, ::-1]).all()
