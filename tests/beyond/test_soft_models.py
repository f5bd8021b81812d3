from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.preprocessing import minmax_scale, scale

from hcl import CriticalSensitivityClassifier, SoftDCKNNClassifier, SoftNGLVQClassifier, granulate
from hcl.beyond.basis import LINE, granular_vectors
from hcl.beyond.coordinates import Coordinates, cross_fitted
from hcl.beyond.soft_granules import loss_and_gradient, soft_granules
from hcl.beyond.soft_neighbors import LABEL_NOISE, START, vote_loss
from hcl.beyond.weighted_samples import read_weighted_samples
from hcl.hidden.reduction import rao_directions

MODELS = [SoftNGLVQClassifier, SoftDCKNNClassifier]


def test_a_soft_granule_is_the_mean_over_radii():
    X = np.random.default_rng(0).random((6, 2))
    mean = np.mean([granulate(X, radius) for radius in np.linspace(0, 0.6, 601)], axis=0)
    assert np.allclose(soft_granules(X, X.T, 0.3), mean, atol=0.002)


def test_the_granules_loss_and_gradient():
    rng = np.random.default_rng(0)
    granules, parameters, weights = rng.random((9, 4)), rng.normal(size=(5, 5)), rng.random(9)
    own = np.array([0, 0, 1, 1, 2])[:, None] == np.arange(9) % 3

    def by_definition(flat):
        w, b = flat.reshape(5, 5)[:, :4], flat.reshape(5, 5)[:, 4]
        proportions = softmax(granules @ w.T + b, axis=1)
        return -weights @ np.log((proportions * own.T).sum(axis=1)) + 0.15 * (w**2).sum()

    loss, gradient = loss_and_gradient(parameters, granules, own, weights, 0.3)
    assert loss == pytest.approx(by_definition(parameters.ravel()))
    assert np.allclose(
        gradient.ravel(), approx_fprime(parameters.ravel(), by_definition), atol=1e-5
    )


def test_one_prototype_per_class_is_logistic_regression_on_granules():
    X, y = make_classification(200, 5, n_informative=3, n_classes=3, random_state=0)
    model = SoftNGLVQClassifier(1, alpha=1, adaptive=False, max_iter=500).fit(X, y)
    granules = granular_vectors(model._bases, X)[0].astype(float)
    oracle = LogisticRegression(tol=1e-8, max_iter=1000).fit(granules, y)
    assert np.allclose(model.predict_proba(X), oracle.predict_proba(granules), atol=0.005)


def test_curves_add_up_to_the_scores_and_are_in_the_features_units():
    rng = np.random.default_rng(0)
    X = rng.uniform([100, 0], [200, 1], size=(600, 2))
    model = SoftNGLVQClassifier(1, random_state=0).fit(X, abs(X[:, 0] - 140) < 15)
    inside = model.curves_[model.prototype_labels_.argmax()]
    assert model.feature_values_[0, inside[0].argmax()] == pytest.approx(140, abs=6)
    assert np.ptp(inside[1]) < np.ptp(inside[0]) / 5
    rest = model.prototype_scores(model.feature_values_.T).T - model.curves_.sum(axis=1)
    assert np.ptp(rest, axis=1).max() < 1e-4


def test_the_votes_loss_and_gradient():
    rng = np.random.default_rng(0)
    X, weights, query_weights = rng.normal(size=(8, 3)), rng.random((8, 3)), rng.random(8)
    votes, agree = (1 - np.eye(8)) * rng.random(8), np.arange(8)[:, None] % 2 == np.arange(8) % 2

    def by_definition(flat):
        strength = votes * np.exp(-(flat.reshape(8, 3) * (X[:, None] - X) ** 2).sum(axis=2))
        return -query_weights @ np.log(
            (strength * agree).sum(axis=1) / strength.sum(axis=1) + LABEL_NOISE
        )

    loss, gradient = vote_loss(weights, X, X, votes, agree, query_weights)
    assert loss == pytest.approx(by_definition(weights.ravel()))
    assert np.allclose(gradient.ravel(), approx_fprime(weights.ravel(), by_definition), atol=1e-5)


def test_weights_find_the_telling_features_and_neighbours_explain_the_vote():
    X = np.random.default_rng(0).normal(size=(500, 6))
    y = X[:, 0] * X[:, 1] > 0
    model = SoftDCKNNClassifier(random_state=0).fit(X[:400], y[:400])
    shared = model.weights_.mean(axis=0)
    assert shared[:2].min() > 5 * shared[2:].max() and model.score(X[400:], y[400:]) > 0.9
    proportions, rows = model.neighbor_votes(X[400:])
    assert np.allclose(
        (proportions * y[rows]).sum(axis=1), model.predict_proba(X[400:])[:, 1], atol=LABEL_NOISE
    )
    assert model.kneighbors(X[:9])[1][:, 0].tolist() == list(range(9))


def test_a_subjects_own_samples_do_not_sharpen_the_vote():
    rng = np.random.default_rng(0)
    subjects = np.arange(600) // 4
    X = rng.normal(size=(150, 3))[subjects] + 0.01 * rng.normal(size=(600, 3))
    y = rng.integers(2, size=150)[subjects]
    model = SoftDCKNNClassifier(random_state=0)
    leaky, honest = (
        log_loss(y[400:], model.fit(X[:400], y[:400], groups=groups).predict_proba(X[400:]))
        for groups in (None, subjects[:400])
    )
    assert honest < 0.7 * leaky


def test_copies_of_a_continuous_sample_count_as_one_subject():
    original = np.arange(180) // 3
    X, y = np.random.default_rng(0).normal(size=(60, 3))[original], original % 2
    model = SoftDCKNNClassifier(random_state=0)
    assert np.allclose(model.fit(X, y).weights_, model.fit(X, y, groups=original).weights_)


def test_a_discrete_sample_does_not_vote_on_itself():
    X, y = np.random.default_rng(0).integers(9, size=(100, 8)), np.arange(100) % 2
    model = SoftDCKNNClassifier(rao=False, random_state=0)
    assert np.allclose(model.fit(X, y).weights_, model.fit(X, y, groups=np.arange(100)).weights_)


@pytest.mark.parametrize("estimator", MODELS)
def test_balanced_weights_even_out_the_recalls(estimator):
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.1
    X = rng.normal(y[:, None], size=(4000, 2))
    plain, balanced = (
        recall_score(y[2000:], model.fit(X[:1000], y[:1000]).predict(X[2000:]), average=None)
        for model in (estimator(random_state=0), estimator(class_weight="balanced", random_state=0))
    )
    assert plain.min() < 0.4 and balanced.min() > 0.65


@pytest.mark.parametrize(
    "estimator",
    [*MODELS, pytest.param(partial(CriticalSensitivityClassifier, cv=2), id="worst class")],
)
@pytest.mark.parametrize("n, m, n_classes", [(60, 1000, 2), (200, 50, 2), (90, 200, 3)])
def test_noise_gives_no_confidence(estimator, n, m, n_classes):
    X, y = np.random.default_rng(0).normal(size=(n + 120, m)), np.arange(n + 120) % n_classes
    model = estimator(random_state=0).fit(X[:n], y[:n])
    assert log_loss(y[n:], model.predict_proba(X[n:])) < np.log(n_classes) + 0.2


@pytest.mark.parametrize("estimator", MODELS)
def test_wide_data_with_a_signal_and_a_rare_class(estimator):
    y = np.arange(400) % 5 == 0
    X = np.random.default_rng(0).normal(size=(400, 500))
    X[y, :50] += 0.9
    model = estimator(random_state=0).fit(X[:100], y[:100])
    assert recall_score(y[100:], model.predict(X[100:]), average=None).min() > 0.8
    assert log_loss(y[100:], model.predict_proba(X[100:])) < 0.15


@pytest.mark.parametrize("estimator", MODELS)
def test_repeated_measurements_of_noise_give_no_confidence(estimator):
    rng, subjects = np.random.default_rng(0), np.arange(900) // 6
    X = rng.normal(size=(150, 60))[subjects] + 0.1 * rng.normal(size=(900, 60))
    y = subjects % 2
    model = estimator(random_state=0).fit(X[:360], y[:360], groups=subjects[:360])
    assert log_loss(y[360:], model.predict_proba(X[360:])) < 0.9


def test_cross_fitting_on_the_training_samples_gives_raos_coordinates():
    X, codes = scale(np.random.default_rng(0).normal(size=(30, 50))), np.arange(30) % 3
    rao, everything = X @ rao_directions(X, codes, 7.0), np.arange(30)
    assert np.allclose(cross_fitted(X, codes, rao, 7.0, [(everything, everything)]), rao)


@pytest.mark.parametrize(
    "model",
    [SoftNGLVQClassifier(), SoftDCKNNClassifier(), SoftDCKNNClassifier(rao=False)],
    ids=repr,
)
def test_columns_that_are_rarely_not_zero(model):
    model.set_params(random_state=0)
    rng = np.random.default_rng(0)
    category = rng.integers(60, size=600)
    X, y = np.eye(60)[category], category % 2
    assert model.fit(X, y).score(X, y) == 1

    y = np.tile([1, 2] + [0] * 118, 20)
    X = np.c_[rng.normal(size=2400), np.array([0, -1, 1])[y]]
    model.fit(X[:1200], y[:1200])
    assert (model.predict(X[1200:]) == y[1200:]).all()


def test_the_curve_of_a_rare_value_is_shown():
    y = np.arange(1000) < 8
    X = np.c_[np.random.default_rng(0).normal(size=1000), 5 * y]
    model = SoftNGLVQClassifier(1, random_state=0).fit(X, y)
    curve = model.curves_[model.prototype_labels_.argmax(), 1]
    assert model.feature_values_[1, curve.argmax()] == 5


def test_a_few_subjects_with_labels_that_vary_still_teach_the_weights():
    X = np.random.default_rng(0).normal(size=(1200, 10))
    y = X[:, 0] * X[:, 1] > 0
    model = SoftDCKNNClassifier(random_state=0).fit(X[:600], y[:600], groups=np.arange(600) % 4)
    assert model.score(X[600:], y[600:]) > 0.92


def test_subgroups_with_different_relevant_features_learn_different_weights():
    # Class k is one subgroup, which is narrow and off centre in feature k and noise in the others.
    rng, y = np.random.default_rng(0), np.arange(600) % 4
    X = rng.normal(size=(600, 4))
    X[np.arange(600), y] = rng.normal(1.5, 0.1, 600)
    model = SoftDCKNNClassifier(n_subgroups=1, alpha=0.3, rao=False, random_state=0).fit(X, y)
    assert (model.weights_.argmax(axis=1) == model.subgroup_classes_).all()
    shared = model.set_params(subgroup_deviation=0).fit(X, y).weights_
    assert (shared == shared[0]).all()


def test_a_linear_basis_on_min_max_scaling_is_logistic_regression():
    X, y = make_classification(200, 5, n_informative=3, n_classes=3, random_state=0)
    settings = {"basis": "linear", "scaling": "minmax", "alpha": LINE**2, "adaptive": False}
    model = SoftNGLVQClassifier(1, max_iter=500, **settings).fit(X, y)
    oracle = LogisticRegression(tol=1e-8, max_iter=1000).fit(minmax_scale(X), y)
    assert np.allclose(model.predict_proba(X), oracle.predict_proba(minmax_scale(X)), atol=0.005)
    assert model.curves_.shape == (3, 5, 50)


def test_standard_scaling_gives_the_weighted_distance_of_standardised_features():
    X, y = np.random.default_rng(0).exponential(size=(60, 2)) ** 0.7, np.arange(60) % 2
    model = SoftDCKNNClassifier(scaling="standard", subgroup_deviation=0, rao=False).fit(X, y)
    distances, found = model.kneighbors(X)
    assert np.allclose(distances, (scale(X)[:, None] - scale(X)[found]) ** 2 @ model.weights_[0])


def test_a_repeated_discrete_sample_is_not_held_out():
    X, y = np.random.default_rng(0).integers(5, size=(20, 50)), np.arange(20) % 2
    samples = read_weighted_samples(SoftDCKNNClassifier(), X, y, np.repeat([1, 2], 10))
    coordinates = Coordinates(samples, rao=True, scaling="rank", seed=0)
    is_unchanged = np.isclose(coordinates.training[1], coordinates(samples.X)[1])
    assert (is_unchanged[:, 0] == (samples.counts == 2)).all()


def test_wide_data_hardly_sharpens_the_vote():
    X, y = np.random.default_rng(0).normal(size=(40, 500)), np.arange(40) % 2
    model = SoftDCKNNClassifier(rao=False, random_state=0).fit(X + 0.4 * y[:, None], y)
    assert model.weights_.sum(axis=1).max() < 1.1 * START


@pytest.mark.parametrize("estimator", MODELS)
def test_sample_weights_give_no_confidence_about_noise(estimator):
    X, y = np.random.default_rng(0).normal(size=(260, 300)), np.arange(260) % 2
    model = estimator(random_state=0).fit(X[:60], y[:60], np.full(60, 3))
    assert log_loss(y[60:], model.predict_proba(X[60:])) < 0.9
