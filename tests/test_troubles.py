"""A battery of ordinary troubles. With default settings, no classifier may fail on one quietly."""

import numpy as np
import pytest
from sklearn import clone
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler

import hcl
from hcl import critical_sensitivity


def gaussians(n_classes, n_features, gap, n_rows=1200, shares=None):
    rng = np.random.default_rng(0)
    y = rng.choice(n_classes, n_rows, p=shares)
    centres = gap * rng.normal(size=(n_classes, n_features))
    return centres[y] + rng.normal(size=(n_rows, n_features)), y


def changed(change, *settings):
    X, y = gaussians(*settings)
    return change(X), y


def with_wild_row(X):
    X[5] = -999
    return X


def with_copies():
    X, y = gaussians(3, 5, 1, 400)
    return X.repeat(3, axis=0), y.repeat(3)


UNEVEN = np.tile([0, 1, 1, 2, 2, 2], 20)
# The first half of each trains, and the second tests.
TROUBLES = {
    "many classes": gaussians(26, 16, 0.75, 4000),
    "many classes in many dimensions": gaussians(26, 100, 0.45, 2600),
    "many classes in several clumps": make_classification(
        4000, 12, n_informative=8, n_classes=10, random_state=0
    ),
    "overlap": gaussians(8, 5, 0.4, 2400),
    "coarse columns": changed(np.round, 3, 2, 1.5),
    "binary columns": changed(lambda X: 1.0 * (X > 0.5), 4, 12, 1),
    "one row per class, repeated": (np.eye(3)[UNEVEN], UNEVEN),
    "a wild row": changed(with_wild_row, 3, 4, 1.5, 400),
    "long tails": changed(lambda X: np.exp(2 * X), 3, 8, 0.8),
    "1 in 100": gaussians(2, 5, 1.5, 4000, [0.99, 0.01]),
    "duplicates": with_copies(),
    "wide rows": gaussians(3, 600, 0.2, 300),
    "very wide rows": gaussians(5, 1050, 0.2, 400),  # Above Reduction's max_features.
    "noise columns": changed(
        lambda X: np.c_[X, np.random.default_rng(1).normal(size=(1200, 30))], 3, 3, 1.5
    ),
}
KNN = KNeighborsClassifier()
# A wrapper passes outliers on, so the model that it wraps must withstand them.
CLIPPED_BAYES = make_pipeline(RobustScaler(), FunctionTransformer(np.tanh), GaussianNB())
# Each classifier, the score that it aims at, and the baseline that it answers to.
CLASSIFIERS = [
    (hcl.NGLVQClassifier(), accuracy_score, KNN),
    (hcl.LVQClassifier(), accuracy_score, KNN),
    (hcl.HiddenClassClassifier(), critical_sensitivity, KNN),
    (hcl.DCKNNClassifier(), accuracy_score, KNN),
    (hcl.DCKNNClassifier(neighbors="centroids"), accuracy_score, NearestCentroid()),
    (hcl.KMeansKNNClassifier(), accuracy_score, KNN),
    (hcl.SoftNGLVQClassifier(), accuracy_score, KNN),
    (hcl.SoftDCKNNClassifier(), accuracy_score, KNN),
    (hcl.CriticalSensitivityClassifier(), critical_sensitivity, KNN),
    (hcl.SubgroupClassifier(CLIPPED_BAYES), accuracy_score, KNN),
]


@pytest.mark.filterwarnings(
    "ignore:self.within_class_std_dev_", "ignore::RuntimeWarning:sklearn.neighbors"
)
@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize(
    "model, score, baseline", CLASSIFIERS, ids=[repr(c[0]) for c in CLASSIFIERS]
)
def test_within_ten_points_of_the_baseline(model, score, baseline, trouble):
    (X, new), (y, truth) = (np.split(part, 2) for part in TROUBLES[trouble])
    model = clone(model).set_params(random_state=0).fit(X, y)
    expected = score(truth, make_pipeline(StandardScaler(), baseline).fit(X, y).predict(new))
    predicted, probabilities = model.predict(new), model.predict_proba(new)
    assert score(truth, predicted) >= expected - 0.1
    assert (probabilities.argmax(axis=1) == predicted).all()
    assert roc_auc_score(truth == 0, probabilities[:, 0]) > 0.5


@pytest.mark.parametrize(
    "name, spoil", [("iris", lambda row: -999), ("wine", lambda row: 1000 * row)]
)
@pytest.mark.parametrize("model, score, _", CLASSIFIERS, ids=[repr(c[0]) for c in CLASSIFIERS])
def test_one_wild_row_costs_little(model, score, _, name, spoil):
    X, y = (part.to_numpy(copy=True) for part in hcl.load_dataset(name))
    model = clone(model).set_params(random_state=0)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    clean = score(y, cross_val_predict(model, X, y, cv=folds))
    X[5] = spoil(X[5])
    assert score(y, cross_val_predict(model, X, y, cv=folds)) >= clean - 0.1
