"""What every estimator promises."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter

import hcl

PAPERS = [
    hcl.NGLVQClassifier(),
    hcl.NGLVQClassifier(distance="relative"),
    hcl.LVQClassifier(),
    hcl.HiddenClassClassifier(),
    hcl.DCKNNClassifier(),
    hcl.DCKNNClassifier(neighbors="centroids"),
    hcl.KMeansKNNClassifier(),
]
DEFAULTS = [
    *PAPERS,
    hcl.SoftNGLVQClassifier(),
    hcl.SoftDCKNNClassifier(),
    hcl.CriticalSensitivityClassifier(),
]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def quicker(model):
    """A clone with fewer steps or folds, for the promises that do not depend on their number."""
    if isinstance(model, hcl.LVQClassifier | hcl.NGLVQClassifier):
        return clone(model).set_params(max_iter=100)
    if isinstance(model, hcl.CriticalSensitivityClassifier):
        return clone(model).set_params(cv=2)
    return clone(model)


PRINTED = [quicker(model).set_params(as_printed=True) for model in PAPERS]


@pytest.fixture(params=DEFAULTS, ids=repr)
def default(request):
    return clone(request.param).set_params(random_state=0)


@pytest.fixture
def model(default):
    return quicker(default)


def blobs(spread=1.0, n=90):
    centres = [[0, 0, 0, 0], [8, 8, 0, 0], [0, 8, 8, 8]]
    return make_blobs(n, centers=centres, cluster_std=spread, random_state=0)


@parametrize_with_checks(
    [
        *map(quicker, DEFAULTS),
        PRINTED[0],
        PRINTED[3],
        PRINTED[4],
        hcl.HiddenClassClassifier(clusterer=KMeans(4)),
        hcl.CriticalSensitivityClassifier(LogisticRegression()),
        hcl.CriticalSensitivityClassifier(RidgeClassifier(), cv=2),
        hcl.SubgroupClassifier(GaussianNB()),
        hcl.SubgroupClassifier(RidgeClassifier(), 2),
        hcl.DynamicClustering(),
        hcl.Reduction(),
        hcl.Reduction("whiten"),
    ]
)
# One check gives a class no weight, and naive Bayes then takes the logarithm of its prior.
@pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:sklearn.naive_bayes")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_pipeline_search_and_pickle(model):
    X, y = blobs()
    frame, y = pd.DataFrame(X, columns=list("abcd")), np.array(["z", "m", "a"])[y]
    grid = {f"{type(model).__name__.lower()}__random_state": [0, 1]}
    scoring = make_scorer(hcl.critical_sensitivity)
    with config_context(transform_output="pandas"):
        search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, scoring=scoring, cv=2)
        search.fit(frame, y)
        assert search.best_score_ > 0.8
        assert (pickle.loads(pickle.dumps(search)).predict(frame) == search.predict(frame)).all()


@pytest.mark.parametrize("names", [["z", "m", "a"], [70, -3, 5], [True, False, False]])
def test_class_names_change_nothing(model, names):
    X, y = blobs(spread=5)
    X, names = X.round(), np.array(names)
    y = y.clip(max=1) if names.dtype == bool else y
    expected = names[clone(model).fit(X[:60], y[:60]).predict(X)]
    predicted = model.fit(X[:60], names[y[:60]]).predict(X)
    assert predicted.dtype == names.dtype and (predicted == expected).all()


def test_units_change_nothing(model):
    X, y = blobs(spread=5)
    X = np.c_[X, np.arange(90) >= 60]  # Constant in training, but not in the queries.
    expected = clone(model).fit(X[:60], y[:60]).predict(X)
    for scale, shift in (1000, 0), (1, 1e8), (1e-170, 0), (1e170, 0):
        moved = X * [scale, 1, 1, 1, scale] + [0, shift, 0, 0, shift]
        assert (model.fit(moved[:60], y[:60]).predict(moved) == expected).all(), (scale, shift)


@pytest.mark.parametrize("name", ["cmc", "transfusion"])
def test_units_do_not_decide_the_ties_of_whole_numbers(name):
    X, y = hcl.load_dataset(name)
    moved = X + np.eye(X.shape[1])[0] * 1e8
    for model in hcl.HiddenClassClassifier(random_state=0), hcl.DCKNNClassifier(random_state=0):
        expected = model.fit(X[::2], y[::2]).predict(X)
        assert (model.fit(moved[::2], y[::2]).predict(moved) == expected).all()


AWKWARD = {
    "constant": lambda X, y: (np.c_[X, np.full(len(X), 0.1)], y),
    "collinear": lambda X, y: (np.c_[X, 250 * X[:, 0], X[:, 1], X.sum(axis=1)], y),
    "conflicts": lambda X, y: (np.r_[X[:3], X], np.r_[(y[:3] + 1) % 3, y]),
    "wide": lambda X, y: (np.tile(X, 50) + np.random.default_rng(0).normal(size=(90, 200)), y),
    "lone row": lambda X, y: (np.r_[[[20, -9, 4, 4]], X], np.r_[3, y]),
    "one flat class": lambda X, y: (np.where(y[:, None] == 0, 0.0, X), y),
    "all flat": lambda X, y: (np.eye(3)[y], y),
    "float32": lambda X, y: (X.astype(np.float32), y),
    "offset": lambda X, y: (X + 1e12, y),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_data(model, kind):
    X, y = AWKWARD[kind](*blobs())
    # A mislabelled row can become a subgroup, and so a centroid, inside another class.
    floor = 0.8 if getattr(model, "neighbors", "") == "centroids" else 0.9
    assert model.fit(X[:65], y[:65]).score(X[65:], y[65:]) >= floor


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("printed", PRINTED, ids=repr)
def test_as_printed_never_gives_nan(printed, kind):
    X, y = AWKWARD[kind](*blobs())
    fitted = clone(printed).set_params(random_state=0).fit(X, y)
    assert set(fitted.predict(X)) <= set(y)
    for value in vars(fitted).values():
        assert not (isinstance(value, np.ndarray) and np.isnan(value).any())


def test_rows_that_are_all_alike(model):
    assert len(set(model.fit(np.ones((12, 2)), [0, 1] * 6).predict(np.ones((3, 2))))) == 1


@pytest.mark.parametrize("far", [1e3, 1e30, 1e300])
def test_far_queries_take_the_near_side(model, far):
    X = np.r_[np.linspace(0, 1, 20), np.linspace(3, 4, 20)][:, None]
    model.fit(X, [0] * 20 + [1] * 20)
    assert model.predict([[-far], [far]]).tolist() == [0, 1]


def test_bad_data_is_named(model):
    X, y = blobs()
    for value, cause in (np.nan, "NaN"), (np.inf, "infinity"):
        if cause == "NaN" and get_tags(model).input_tags.allow_nan:
            continue
        with pytest.raises(ValueError, match=cause):
            model.fit(np.r_[X[1:], [[value] * 4]], y)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, 0 * y)


@pytest.mark.parametrize("kind", ["str", "category", "Float64"])
def test_text_and_missing_values_point_to_the_preprocessor(model, kind):
    if get_tags(model).input_tags.allow_nan:
        pytest.skip("The model takes such tables itself.")
    X, y = blobs()
    table = pd.DataFrame(X, columns=list("abcd"))
    spoilt = table.assign(d=pd.Series([None if kind == "Float64" else "x"] * 90, dtype=kind))
    with pytest.raises(ValueError, match=r"hcl\.preprocessor"):
        model.fit(spoilt, y)
    with pytest.raises(ValueError, match=r"hcl\.preprocessor"):
        model.fit(table, y).predict(spoilt)


def test_no_model_is_confident_about_noise(default):
    X, y = np.random.default_rng(0).normal(size=(360, 1000)), np.arange(360) % 2
    assert log_loss(y[60:], default.fit(X[:60], y[:60]).predict_proba(X[60:])) < 0.9


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_and_subjects_do_not_make_a_model_confident(default, jitter):
    rng, subject = np.random.default_rng(0), np.arange(400) // 4
    X = rng.normal(size=(100, 5))[subject] + jitter * rng.normal(size=(400, 5))
    y = rng.integers(2, size=100)[subject]
    takes_groups = jitter and has_fit_parameter(default, "groups")
    default.fit(X, y, **({"groups": subject} if takes_groups else {}))
    assert log_loss(np.arange(500) % 2, default.predict_proba(rng.normal(size=(500, 5)))) < 1


@pytest.mark.parametrize(
    "estimator, name, values",
    [
        (hcl.NGLVQClassifier, "delta", [-0.1, 2, np.nan, "a"]),
        (hcl.NGLVQClassifier, "distance", ["l2", None, []]),
        (hcl.NGLVQClassifier, "learning_rate", [-1, 1.5]),
        (hcl.LVQClassifier, "prototypes_per_class", [0, 1.5, True]),
        (hcl.LVQClassifier, "max_iter", [-1]),
        (hcl.LVQClassifier, "as_printed", ["false"]),
        (hcl.HiddenClassClassifier, "eps", [0, -1, "best", 1e-9]),
        (hcl.HiddenClassClassifier, "min_samples", [1, 1000]),
        (hcl.HiddenClassClassifier, "reduction", ["lda"]),
        (hcl.HiddenClassClassifier, "n_components", [0]),
        (hcl.HiddenClassClassifier, "clusterer", ["kmeans"]),
        (hcl.DCKNNClassifier, "beta", [1, 0, np.inf]),
        (hcl.DCKNNClassifier, "n_subgroups", [0, "gap", [2, 2], {0: 1}, 2.5]),
        (hcl.DCKNNClassifier, "n_neighbors", [0, 1000]),
        (hcl.KMeansKNNClassifier, "neighbors", ["means"]),
        (hcl.SoftNGLVQClassifier, "delta", [0, 2]),
        (hcl.SoftNGLVQClassifier, "class_weight", ["even", {0: -1}]),
        (hcl.SoftDCKNNClassifier, "alpha", [-1, None]),
        (hcl.SoftDCKNNClassifier, "n_subgroups", [0, [1, 2]]),
        (partial(hcl.SubgroupClassifier, GaussianNB()), "n_subgroups", [0, "gap", [2, 2], 2.5]),
        (hcl.SubgroupClassifier, "estimator", [StandardScaler(), None, "lda"]),
        (hcl.CriticalSensitivityClassifier, "cv", [1]),
        (hcl.CriticalSensitivityClassifier, "estimator", [StandardScaler()]),
    ],
)
def test_impossible_parameters_are_named(estimator, name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            estimator(**{name: value}).fit(*blobs())


def test_progress_is_shown_only_on_request(model, capsys):
    X, y = blobs()
    for verbose in False, True:
        model.set_params(verbose=verbose).fit(X, y).predict(X.repeat(20, axis=0))
        assert bool(capsys.readouterr().err) == verbose
