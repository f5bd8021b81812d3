"""The protocol of the test on untouched tables, checked on other data."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hcl.experiments import untouched
from hcl.experiments.rivals import MixtureDiscriminant, TunedSVM
from hcl.own_data.files.records import Dataset
from hcl.publish.notebooks import Notebook
from hcl.study import datasets, record
from hcl.study.catalogue import ROOT


def test_one_component_is_linear_discriminant_analysis():
    X, y = load_wine(return_X_y=True)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    found = MixtureDiscriminant(1, ridge=0).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_one_class_is_a_tied_gaussian_mixture():
    X, _ = make_blobs(400, centers=[[0, 0], [4, 0]], random_state=0)
    expected = GaussianMixture(2, covariance_type="tied", tol=1e-12, random_state=0).fit(X).means_
    found = MixtureDiscriminant(2, ridge=0).fit(X, np.zeros(len(X))).means_
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), atol=1e-3)


@pytest.mark.parametrize("model", [MixtureDiscriminant(2), TunedSVM()])
def test_the_rivals_separate_a_class_of_two_subgroups(model):
    X, blob = make_blobs(120, centers=[[-2], [0], [2]], cluster_std=0.2, random_state=0)
    assert model.fit(X[::2], blob[::2] == 1).score(X[1::2], blob[1::2] == 1) == 1


def test_the_draw_keeps_proportions_and_leaves_out_tiny_classes():
    y = pd.Series(np.repeat(["b", "a", "c"], [700, 280, 20]), index=range(1000, 0, -1))
    X, codes = untouched.draw(Dataset(y.to_frame("copy"), y), 100, seed=0)
    assert np.bincount(codes).tolist() == [28, 70]
    assert X["copy"].tolist() == np.array(["a", "b"])[codes].tolist()
    assert X.index.is_unique


def test_the_scores_are_those_of_scikit_learn():
    data, model = datasets.read("haberman"), LogisticRegression()
    X, y = untouched.draw(data, 200, seed=1)
    folds = StratifiedKFold(3, shuffle=True, random_state=1)
    pipeline = make_pipeline(StandardScaler(), model)
    probabilities = cross_val_predict(pipeline, X, y, cv=folds, method="predict_proba")
    predicted = probabilities.argmax(axis=1)
    worst = recall_score(y, predicted, average=None).min()
    found = untouched.score(data, untouched.Method(model), 200, 3, seed=1).iloc[0]
    expected = [np.mean(predicted == y), log_loss(y, probabilities), worst]
    np.testing.assert_allclose(found[["accuracy", "log loss", "worst recall"]], expected, atol=1e-5)


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr(untouched, "find_spec", lambda name: None)
    monkeypatch.delenv("HCL_RECORD")
    monkeypatch.setenv("HCL_RECORD_MODE", record.FRESH)


def test_the_extra_and_the_chapter_match_the_protocol():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["rivals"] == list(untouched.EXTRA.values())
    assert Notebook("untouched_data").values({})["tables"] == list(untouched.listed().index)


def test_without_the_extra_even_a_fresh_run_keeps_the_record(no_extra):
    shapes, runs = untouched.run({"Auto": untouched.read("Auto")}, 1500, 3, seed=0)
    assert shapes[["samples", "features", "classes"]].values.tolist() == [[392, 7, 3]]
    assert list(runs["method"]) == list(untouched.methods(0))


def test_a_run_that_is_not_recorded_asks_for_the_extra(no_extra):
    with pytest.raises(ValueError, match="pip install catboost=="):
        untouched.run({"Auto": untouched.read("Auto")}, 1500, 3, seed=1)


def test_a_misspelt_table_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'Heating'"):
        untouched.read("Heatin")
