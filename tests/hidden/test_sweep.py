from itertools import product

import numpy as np
import pytest
from sklearn import config_context
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut

from hcl import HiddenClassClassifier, critical_sensitivity, epsilon_sweep
from hcl.hidden._fast import levels

X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize(
    "as_printed, reduction, cv, step",
    [
        *product([False, True], ["rao", "whiten", None], [KFold(3)], [1]),
        (False, "whiten", LeaveOneOut(), 7),
        (True, "rao", LeaveOneOut(), 13),
    ],
)
def test_sweep_equals_a_loop_over_the_classifier(as_printed, reduction, cv, step):
    rows, labels = X[::step], np.array([5, 9, 1])[y[::step]]
    shared = dict(reduction=reduction, as_printed=as_printed)
    sweep = epsilon_sweep(rows, labels, [0.5, 0.03, 0.1, 0.2, 1.0], [2, 4], cv=cv, **shared)
    for row in sweep.itertuples():
        predicted = np.full(len(labels), -1)
        for train, test in cv.split(rows):
            model = HiddenClassClassifier(eps=row.eps, min_samples=row.min_samples, **shared)
            try:
                predicted[test] = model.fit(rows[train], labels[train]).predict(rows[test])
            except ValueError as error:
                assert "no cluster" in str(error)
        assert row.accuracy == pytest.approx(np.mean(predicted == labels))
        assert row.critical_sensitivity == pytest.approx(critical_sensitivity(labels, predicted))


def test_groups_reach_the_splitter():
    groups = np.arange(150) % 7
    expected = epsilon_sweep(X, y, [0.3], cv=list(GroupKFold(3).split(X, y, groups)))
    assert epsilon_sweep(X, y, [0.3], cv=GroupKFold(3), groups=groups).equals(expected)
    assert epsilon_sweep(X, y, [0.3], cv=3, groups=y)["accuracy"].item() == 0


def test_sweep_ignores_scikit_learns_output_setting():
    expected = epsilon_sweep(X, y, [0.3], cv=3)
    with config_context(transform_output="pandas"):
        assert epsilon_sweep(X, y, [0.3], cv=3).equals(expected)


def test_printed_score_leaves_outliers_out():
    sweep = epsilon_sweep(X, y, [0.02, 0.08, 0.09], as_printed=True)
    assert sweep["n_outliers"].tolist() == [136, 54, 42]
    assert sweep["critical_sensitivity"].round(2).tolist() == [1, 0.97, 0.97]


def test_default_training_score_counts_every_row():
    model = HiddenClassClassifier(eps=0.2).fit(X, 2 - y)
    row = epsilon_sweep(X, y, [0.2]).iloc[0]
    assert model.union_.counts.sum() == 150 and row.n_outliers == (model.labels_ < 0).sum() > 0
    assert row.accuracy == model.score(X, 2 - y) == model.union_.accuracy


def test_no_cluster_or_a_discarded_class_scores_zero():
    sweep = epsilon_sweep(
        [[0], [1], [9]], [0, 0, 1], [0, 2], [2, 4], reduction=None, as_printed=True
    )
    assert sweep["critical_sensitivity"].tolist() == [0, 0, 0, 0]
    assert sweep["accuracy"].tolist() == [0, 1, 0, 0]


def test_other_clusterers():
    rows, labels = make_moons(200, noise=0.05, random_state=0)
    own = HiddenClassClassifier(None, eps=0.1).fit(rows, labels)
    other = HiddenClassClassifier(None, clusterer=DBSCAN(0.1, min_samples=2)).fit(rows, labels)
    assert (own.predict(rows + 0.2) == other.predict(rows + 0.2)).all()
    cells = HiddenClassClassifier(None, clusterer=KMeans(20), random_state=0).fit(rows, labels)
    assert cells.union_.counts.shape == (2, 20) and cells.score(rows, labels) > 0.98


def test_an_unproven_union_warns(monkeypatch):
    monkeypatch.setattr(levels, "MAX_VARIABLES", 0)
    rows = np.random.default_rng(0).normal(size=(900, 2))
    with pytest.warns(ConvergenceWarning, match="not proven"):
        model = HiddenClassClassifier(None, eps=0.05).fit(rows, np.arange(900) % 5)
    assert not model.union_.proven_optimal


def test_a_setting_is_proven_only_if_every_fold_is(monkeypatch):
    monkeypatch.setattr(levels, "MAX_VARIABLES", 0)
    samples, labels = np.random.default_rng(0).normal(size=(900, 2)), np.arange(900) % 5
    easy, hard = ((np.arange(size), np.arange(100)) for size in (20, 900))
    for folds, is_proven in ([easy], True), ([easy, hard], False):
        sweep = epsilon_sweep(samples, labels, [0.05, 0.8], reduction=None, cv=folds)
        assert sweep["proven_optimal"].tolist() == [is_proven, True]
