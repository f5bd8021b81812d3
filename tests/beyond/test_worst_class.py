import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy.stats import norm
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from sklearn.svm import SVC

from hcl import (
    CriticalSensitivityClassifier,
    SoftNGLVQClassifier,
    critical_sensitivity,
    load_dataset,
)
from hcl.beyond.class_weights import fit_temperature


@pytest.mark.parametrize("prior, gap", [(0.1, 2), (0.01, 1)])
def test_finds_the_minimax_threshold_of_two_gaussians(prior, gap):
    rng = np.random.default_rng(0)
    y = rng.random(40_000) < prior
    X = rng.normal(gap * y)[:, None]
    model = CriticalSensitivityClassifier(GaussianNB(), random_state=0).fit(X[::2], y[::2])
    score = critical_sensitivity(y[1::2], model.predict(X[1::2]))
    assert score == pytest.approx(norm.cdf(gap / 2), abs=0.04)
    assert model.class_weights_[1] > model.class_weights_[0]
    assert model.class_weights_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "base", [LogisticRegression(), RidgeClassifier(), SVC(), KNeighborsClassifier(25)], ids=repr
)
def test_raises_the_worst_of_four_classes(base):
    X, y = make_classification(
        4000, 6, n_informative=4, n_classes=4, weights=[0.6, 0.25, 0.1], random_state=0
    )
    tuned = CriticalSensitivityClassifier(base, random_state=0).fit(X[:2000], y[:2000])
    before = critical_sensitivity(y[2000:], tuned.estimator_.predict(X[2000:]))
    assert critical_sensitivity(y[2000:], tuned.predict(X[2000:])) > before + 0.1


@pytest.mark.parametrize("cv", [5, KFold(3)])
def test_classes_smaller_than_the_folds(cv):
    y = np.array([3, 2, 2] + [0, 1] * 20)
    X = np.eye(4)[y] * 9 + np.random.default_rng(0).normal(size=(43, 4))
    model = CriticalSensitivityClassifier(LogisticRegression(), cv=cv, random_state=0).fit(X, y)
    assert (model.class_weights_ > 0).all() and model.score(X[3:], y[3:]) > 0.9


def test_wrapped_pipeline_sees_the_frame_and_the_labels():
    X = pd.DataFrame({"colour": ["red", "blue"] * 10})
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]))
    base = make_pipeline(encoder, LogisticRegression(class_weight={"hot": 2, "cold": 1}))
    assert CriticalSensitivityClassifier(base).fit(X, ["hot", "cold"] * 10).predict(X)[1] == "cold"


def test_weights_are_fitted_out_of_fold():
    # On its own training samples a forest is always right, and would seem to need no weights.
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.1
    X = rng.normal(y[:, None], size=(2000, 3))
    forest = ExtraTreesClassifier(30)
    tuned = CriticalSensitivityClassifier(forest, random_state=0).fit(X[:1000], y[:1000])
    assert tuned.class_weights_[1] > 3 * tuned.class_weights_[0]
    before = critical_sensitivity(y[1000:], tuned.estimator_.predict(X[1000:]))
    assert critical_sensitivity(y[1000:], tuned.predict(X[1000:])) > before + 0.2


def test_the_default_model_takes_raw_samples_and_gives_labels():
    X, y = load_dataset("wine")
    y = y.map(dict(zip(y.unique(), "zam")))
    model = CriticalSensitivityClassifier(random_state=0).fit(X[::2], y[::2]).estimator_
    assert model.score(X[1::2], y[1::2]) > 0.95


X3, y3 = make_classification(
    600, 6, n_informative=4, n_classes=3, weights=[0.7, 0.2], random_state=0
)


@pytest.mark.parametrize(
    "wrap", [lambda m: m, make_pipeline, lambda m: FrozenEstimator(make_pipeline(m).fit(X3, y3))]
)
def test_scores_of_pairs_of_classes_are_refused(wrap):
    with pytest.raises(ValueError, match="ovr"):
        CriticalSensitivityClassifier(wrap(SVC(decision_function_shape="ovo"))).fit(X3, y3)


def test_a_frozen_model_is_tuned_on_a_validation_set_that_lacks_a_class():
    y = np.arange(3000) % 3
    X = np.random.default_rng(0).normal(np.array([30, 0, 2])[y])[:, None]
    biased = GaussianNB(priors=[0.1, 0.89, 0.01]).fit(X, y)
    tuned = CriticalSensitivityClassifier(FrozenEstimator(biased)).fit(X[y > 0], y[y > 0])
    assert tuned.classes_.tolist() == [0, 1, 2]
    assert critical_sensitivity(y, tuned.predict(X)) == pytest.approx(norm.cdf(1), abs=0.03)
    with pytest.raises(ValueError, match="does not know"):
        tuned.fit(X, y + 1)


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
def test_tuples_and_arrow_tables(estimator):
    model = CriticalSensitivityClassifier(estimator, cv=2, random_state=0)
    array, y = X3[:150], y3[:150]
    expected = model.fit(array, y).predict(array)
    for X in tuple(map(tuple, array)), pyarrow.table(dict(zip("abcdef", array.T))):
        assert (model.fit(X, y).predict(X) == expected).all()


def test_the_default_model_is_the_mean_of_soft_nglvq_and_extra_trees():
    # The classes' weights are 2, 2 and 0.5, so that rounding cannot make the trees differ.
    y = np.repeat([2, 0, 1], [20, 20, 80])
    X = np.random.default_rng(0).normal(y[:, None], size=(120, 3))
    model = CriticalSensitivityClassifier(cv=2, random_state=0).fit(X, y).estimator_
    settings = {"class_weight": "balanced", "random_state": model.random_state}
    by_curves = SoftNGLVQClassifier(**settings).fit(X, y).predict_proba(X)
    trees = ExtraTreesClassifier(20, min_samples_leaf=2, **settings).fit(scale(X), y)
    assert np.allclose(model.predict_proba(X), (by_curves + trees.predict_proba(scale(X))) / 2)


def test_sample_weights_reach_the_steps_of_a_pipeline():
    pipeline, weights = make_pipeline(StandardScaler(), GaussianNB()), 1 + y3
    fitted = CriticalSensitivityClassifier(pipeline).fit(X3, y3, weights).estimator_
    assert np.allclose(fitted[0].mean_, np.average(X3, axis=0, weights=weights))
    assert np.allclose(fitted[1].class_count_, np.bincount(y3, weights))


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_keep_a_subjects_samples_from_scoring_each_other(cv):
    rng, subjects = np.random.default_rng(0), np.arange(900) // 3
    y = (rng.random(300) < 0.15)[subjects]
    X = rng.normal(y[::3, None], size=(300, 2))[subjects]
    model = CriticalSensitivityClassifier(
        KNeighborsClassifier(15, weights="distance"), cv=cv, random_state=0
    )
    weights = model.fit(X, y, groups=subjects).class_weights_
    assert weights[1] > 3 * weights[0]


def test_sample_weights_decide_which_samples_the_recalls_count():
    y = np.arange(4000) % 2
    X = np.random.default_rng(0).normal(2 * y)[:, None]
    frozen = FrozenEstimator(GaussianNB().fit(X, y))
    hard_samples_count = np.where((y == 1) & (X[:, 0] < 1.5), 20, 1)
    weights = CriticalSensitivityClassifier(frozen).fit(X, y, hard_samples_count).class_weights_
    assert weights[1] > 1.5 * weights[0]


def test_metadata_routing():
    weights, groups = 1 + np.arange(600) % 3, np.arange(600) // 4
    with config_context(enable_metadata_routing=True):
        for estimator in None, GaussianNB().set_fit_request(sample_weight=True):
            model = CriticalSensitivityClassifier(estimator, cv=GroupKFold(2), random_state=0)
            routed = make_pipeline(model).fit(X3, y3, sample_weight=weights, groups=groups)[-1]
            with config_context(enable_metadata_routing=False):
                direct = clone(model).fit(X3, y3, weights, groups)
            assert np.allclose(routed.predict_proba(X3), direct.predict_proba(X3))
        unweighted = CriticalSensitivityClassifier(
            GaussianNB().set_fit_request(sample_weight=False)
        )
        priors = unweighted.fit(X3, y3, sample_weight=1 + y3).estimator_.class_prior_
        assert np.allclose(priors, np.bincount(y3) / 600)


def test_jobs_change_nothing():
    fits = [
        CriticalSensitivityClassifier(GaussianNB(), n_jobs=n, random_state=0).fit(X3, y3)
        for n in (1, 2)
    ]
    assert (fits[0].class_weights_ == fits[1].class_weights_).all()


def test_probabilities_are_the_models_under_reweighted_classes():
    names = np.array(["z", "a", "m"])[y3]
    model = CriticalSensitivityClassifier(KNeighborsClassifier(), random_state=0).fit(X3, names)
    weighted = model.class_weights_ * (model.estimator_.predict_proba(X3) + 0.001)
    assert np.allclose(model.predict_proba(X3), weighted / weighted.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("gap", [0, 1, 3])
def test_decision_scores_become_the_posterior_of_two_gaussians(gap):
    y = np.arange(4000) % 2
    X = np.random.default_rng(0).normal(gap * y)[:, None]
    model = CriticalSensitivityClassifier(RidgeClassifier(), random_state=0).fit(X, y)
    posterior = 1 / (1 + np.exp(-gap * (X[:, 0] - gap / 2)))
    assert log_loss(y, model.predict_proba(X)) == pytest.approx(log_loss(y, posterior), abs=0.005)
    assert (model.predict_proba([[-1e9], [1e9]]) > 0).all()


def test_true_log_likelihoods_need_no_temperature_whatever_the_classes_sizes():
    # The small class is the wider one, so that its errors would be outweighed if it counted less.
    y = (np.arange(20_000) < 2000).astype(int)
    x = np.random.default_rng(0).normal(0, 1 + 2 * y)
    scores = norm.logpdf(x[:, None], 0, [1, 3])
    assert fit_temperature(scores, y, np.ones(20_000)) == pytest.approx(1, abs=0.08)
