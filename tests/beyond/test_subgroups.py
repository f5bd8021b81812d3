import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import hcl
from hcl import SubgroupClassifier


def crossed(n=240, spread=0.4):
    """Two classes on the diagonals of a square, and each sample's corner."""
    corners = [[-1, -1], [-1, 1], [1, 1], [1, -1]]
    X, corner = make_blobs(n, centers=corners, cluster_std=spread, random_state=0)
    return X, np.array(["pear", "apple"])[corner % 2], corner


@pytest.mark.parametrize(
    "estimator",
    [LDA(), LinearSVC(), NearestCentroid(), make_pipeline(StandardScaler(), GaussianNB())],
    ids=repr,
)
def test_subgroups_let_a_rigid_classifier_separate_crossed_classes(estimator):
    X, y, _ = crossed(480)
    assert clone(estimator).fit(X[:240], y[:240]).score(X[240:], y[240:]) < 0.75
    model = SubgroupClassifier(estimator, random_state=0).fit(X[:240], y[:240])
    assert model.score(X[240:], y[240:]) > 0.93


def test_the_fitted_attributes_describe_the_subgroups():
    X, y, corner = crossed(spread=0.2)
    model = SubgroupClassifier(LDA(), 2, random_state=0).fit(X, y)
    assert adjusted_rand_score(corner, model.labels_) == 1
    assert (model.subgroup_classes_[model.labels_] == y).all()
    by_subgroup = LDA().fit(X, corner).predict_proba(X / 9)
    assert np.allclose(model.predict_proba(X / 9)[:, 0], by_subgroup[:, [1, 3]].sum(axis=1))
    model.set_params(n_subgroups={"pear": 3, "apple": 1})
    assert model.fit(X, y).n_subgroups_.tolist() == [1, 3]


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        NearestCentroid(),
        LogisticRegression(class_weight={"pear": 3}),
        make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
        GaussianNB(priors=[0.3, 0.7]),
    ],
    ids=repr,
)
@pytest.mark.parametrize("order", [1, -1])
def test_one_subgroup_is_the_classifier_itself(estimator, order):
    rng = np.random.default_rng(0)
    y = np.array(["pear", "pear", "apple"] * 50)[::order]
    X = (rng.normal(size=(150, 3)) + (y == "pear")[:, None]) * [1, 5, 0.2]
    model = SubgroupClassifier(estimator, 1).fit(X, y)
    assert (model.predict(X) == clone(estimator).fit(X, y).predict(X)).all()
    if hasattr(estimator, "predict_proba"):
        assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    else:
        assert not hasattr(model, "predict_proba")
        assert ((model.decision_function(X) > 0) == (model.predict(X) == "pear")).all()


def test_nearest_neighbours_gain_nothing():
    X, y, _ = crossed(spread=1)
    model = SubgroupClassifier(KNeighborsClassifier(), 8, random_state=0).fit(X, y)
    assert np.allclose(model.predict_proba(X), KNeighborsClassifier().fit(X, y).predict_proba(X))


def test_class_weights_and_priors_stay_with_their_classes():
    X, y, _ = crossed()
    counts = {"pear": 3, "apple": 1}
    model = SubgroupClassifier(LogisticRegression(class_weight="balanced"), counts, 0).fit(X, y)
    assert list(model.estimator_.class_weight.values()) == [1, 1, 1, 1]
    model.set_params(estimator=GaussianNB(priors=[0.2, 0.8])).fit(X, y)
    assert model.estimator_.priors[model.subgroup_classes_ == "pear"].sum() == pytest.approx(0.8)


class UnweightedLDA(LDA):
    """Takes class weights and ignores them, so that they affect only the choice of subgroups."""

    def __init__(self, class_weight=None):
        super().__init__()
        self.class_weight = class_weight


def test_a_gain_counts_with_the_weight_of_its_class():
    X, y, _ = crossed()
    X, y = np.r_[X, X[:40] + 20], np.r_[y, ["plum"] * 40]
    for weight, is_split in (1, True), (0, False):
        model = SubgroupClassifier(UnweightedLDA({"apple": weight, "pear": weight}), random_state=0)
        assert (model.fit(X, y).n_subgroups_.max() > 1) == is_split


def test_one_cloud_per_class_is_seldom_split():
    chosen = []
    for seed in range(10):
        X, y = make_blobs(200, centers=[[0, 0, 0], [1, 1, 1]], random_state=seed)
        chosen.append(SubgroupClassifier(LDA(), random_state=seed).fit(X, y).n_subgroups_.max())
    assert chosen.count(1) >= 8


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_and_subjects_do_not_pass_for_subgroups(jitter):
    rng, subject = np.random.default_rng(0), np.arange(240) // 4
    X = rng.normal(size=(60, 5))[subject] + jitter * rng.normal(size=(240, 5))
    y, model = subject % 2, SubgroupClassifier(LDA(), random_state=0)
    assert model.fit(X, y, groups=np.arange(240)).n_subgroups_.max() > 1
    assert model.fit(X, y, groups=subject if jitter else None).n_subgroups_.max() == 1
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), model).fit(X, y, groups=subject)
    assert pipeline[-1].n_subgroups_.max() == 1


def test_units_and_class_names_change_nothing():
    X, y, _ = crossed(spread=0.8)
    first = SubgroupClassifier(LDA(), random_state=0).fit(X, y)
    moved = X * [1000, 1] + [0, 1e6]
    second = clone(first).fit(moved, y == "apple")
    assert first.n_subgroups_.min() > 1 and (first.labels_ == second.labels_).all()
    assert ((first.predict(X) == "apple") == second.predict(moved)).all()


def test_classifiers_that_need_several_samples_of_each_class():
    X, y, _ = crossed(120)
    calibrated = SubgroupClassifier(CalibratedClassifierCV(LDA()), 30, random_state=0).fit(X, y)
    assert np.bincount(calibrated.labels_).min() >= 5
    # This one refuses a class of under twelve samples.
    greedy = CalibratedClassifierCV(LDA(), cv=12, ensemble=False)
    with pytest.raises(ValueError, match="12-fold"):
        SubgroupClassifier(greedy, 8, random_state=0).fit(X, y)
    assert 1 < SubgroupClassifier(greedy, random_state=0).fit(X, y).n_subgroups_.max() < 8


def test_a_pipeline_may_take_text_and_missing_values():
    X, y, _ = crossed()
    table = pd.DataFrame({"side": np.where(X[:, 0] > 0, "right", "left"), "height": X[:, 1]})
    table.loc[::40, "height"] = np.nan
    table = table.astype({"side": "category"}).assign(upper=X[:, 1] > 0)
    pipeline = make_pipeline(hcl.preprocessor(), GaussianNB())
    assert SubgroupClassifier(pipeline, 4, random_state=0).fit(table, y).score(table, y) > 0.9
    with pytest.raises(ValueError, match=r"hcl\.preprocessor"):
        SubgroupClassifier(LDA()).fit(table, y)


def test_sample_weights_reach_the_model():
    X, y, _ = crossed()
    model = SubgroupClassifier(GaussianNB(), random_state=0)
    model.fit(X, y, sample_weight=np.where(y == "pear", 3, 1))
    assert model.estimator_.class_count_[model.subgroup_classes_ == "pear"].sum() == 360


def test_a_frozen_model_is_refused():
    X, y, _ = crossed()
    with pytest.raises(ValueError, match="frozen"):
        SubgroupClassifier(FrozenEstimator(LDA().fit(X, y))).fit(X, y)
