import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import hcl
from hcl.inspection.wording import axis_labels, number

MODELS = [
    hcl.NGLVQClassifier(prototypes_per_class=[2, 1]),
    hcl.LVQClassifier(prototypes_per_class=[2, 1]),
    hcl.HiddenClassClassifier(None, eps=1.3),
    hcl.DCKNNClassifier(n_subgroups=[2, 1]),
    hcl.KMeansKNNClassifier(n_subgroups=[2, 1]),
    hcl.SoftDCKNNClassifier(n_subgroups=[2, 1]),
    hcl.SubgroupClassifier(LogisticRegression(), [2, 1]),
    hcl.SubgroupClassifier(SVC(), [2, 1]),
]


def patients(sizes, seed):
    """The ill are young tenants or old owners, and the well are between. Only the old lack tests."""
    rng, kind = np.random.default_rng(seed), np.repeat([0, 1, 2], sizes)
    columns = {
        "age": np.array([20, 80, 50])[kind] + rng.integers(-3, 4, len(kind)),
        "home": np.array(["rent", "own", "shared"])[kind],
        "test": np.where(kind == 1, np.nan, rng.random(len(kind))),
    }
    X = pd.DataFrame(columns, index=rng.permutation(len(kind)))
    return X, pd.Series(np.where(kind == 2, "well", "ill"), X.index)


def fitted(model, X, y):
    return make_pipeline(hcl.preprocessor(), clone(model).set_params(random_state=0)).fit(X, y)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_planted_subgroups_are_described_in_new_samples_own_terms(model):
    model, (X, y) = fitted(model, *patients([40, 60, 80], 0)), patients([11, 21, 31], 1)
    table = hcl.describe_subgroups(model, X, y).set_index("size").sort_index()
    assert table["class"].to_dict() == {11: "ill", 21: "ill", 31: "well"}
    assert (table["accuracy"] == 1).all()
    assert table["rest"].tolist() == ["of its class", "of its class", "other classes"]
    young, old = X["age"].iloc[:11].median(), X["age"].iloc[11:32].median()
    assert set(table.at[21, "marked_by"].split("; ")) == {
        f"median age {old:g} (rest {young:g})",
        "100% with home own (rest 0%)",
        "100% with test missing (rest 0%)",
    }


@pytest.mark.parametrize(
    "model, attribute",
    [
        (hcl.NGLVQClassifier(), "labels_"),
        (hcl.HiddenClassClassifier(), "hidden_classes_"),
        (hcl.DCKNNClassifier(n_subgroups=4), "labels_"),
        (hcl.KMeansKNNClassifier(n_subgroups=4), "labels_"),
    ],
)
def test_the_training_samples_fall_where_the_model_put_them(model, attribute):
    X, y = (np.asarray(part) for part in hcl.load_dataset("wine"))
    model = clone(model).set_params(random_state=0).fit(X, y)
    table = hcl.describe_subgroups(model, X, y)
    sizes = np.bincount(getattr(model, attribute), minlength=len(table))
    assert table["size"].tolist() == sizes.tolist()
    assert (table["size"] * table["accuracy"]).sum() / len(y) == pytest.approx(model.score(X, y))


def test_soft_prototypes_are_the_corners_of_xor():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(300, 2))
    X = pd.DataFrame(100 * corners + rng.normal(size=(300, 2)), columns=["east", "north"])
    y = corners.sum(axis=1) == 1
    model = hcl.SoftNGLVQClassifier(prototypes_per_class=2, random_state=0).fit(X, y)
    table = hcl.describe_subgroups(model, X, y)
    assert sorted(table["size"]) == sorted(np.bincount(corners @ [1, 2]))


def test_a_soft_model_needs_no_pipeline():
    X, y = patients([40, 60, 80], 0)
    model = hcl.SoftDCKNNClassifier(n_subgroups=[2, 1], random_state=0).fit(X, y)
    table = hcl.describe_subgroups(model, X, y).set_index("size")
    assert "100% with home rent (rest 0%)" in table.at[40, "marked_by"]


def test_a_subgroup_without_samples_is_listed_and_not_drawn():
    model, (X, y) = fitted(MODELS[3], *patients([40, 60, 80], 0)), patients([1, 0, 0], 1)
    assert sorted(hcl.describe_subgroups(model, X, y)["size"]) == [0, 0, 1]
    assert len(hcl.plot_subgroups(model, X, y, ax=plt.Figure().subplots()).get_yticks()) == 2


def test_equal_medians_give_way_to_means():
    X, y = pd.DataFrame({"visits": [0, 0, 0, 4, 6] + [0] * 5}), ["a"] * 5 + ["b"] * 5
    table = hcl.describe_subgroups(hcl.KMeansKNNClassifier(n_subgroups=1).fit(X, y), X, y)
    assert table["marked_by"].tolist() == ["mean visits 2 (rest 0)", "mean visits 0 (rest 2)"]


def test_a_column_that_hardly_differs_is_not_named():
    X = pd.DataFrame({"age": range(20), "pulse": [*range(60, 70), *range(61, 71)]})
    y = ["a"] * 10 + ["b"] * 10
    table = hcl.describe_subgroups(hcl.KMeansKNNClassifier(n_subgroups=1).fit(X, y), X, y)
    assert table["marked_by"][0] == "median age 4.5 (rest 14.5)"


def test_wrong_arguments_are_named():
    X, y = patients([20, 20, 20], 0)
    for function in hcl.describe_subgroups, hcl.plot_subgroups:
        with pytest.raises(TypeError, match="LogisticRegression has no subgroups"):
            function(fitted(LogisticRegression(), X, y), X, y)
        with pytest.raises(NotFittedError):
            function(hcl.LVQClassifier(), X, y)
        with pytest.raises(ValueError, match="does not know: {'dead'}"):
            function(fitted(MODELS[0], X, y), X, y.replace("ill", "dead"))
    assert not plt.get_fignums()


def test_the_plot_shows_own_units_and_takes_no_name_for_maths():
    X, y = patients([40, 60, 80], 0)
    X, y = X.rename(columns={"age": r"$\age$"}), y.replace("well", r"$\well$")
    model, ax, settings = fitted(MODELS[4], X, y), plt.Figure().subplots(), repr(plt.rcParams)
    model.set_params(kmeansknnclassifier__n_subgroups={"ill": 2, r"$\well$": 1}).fit(X, y)
    assert hcl.plot_subgroups(model, X, y, ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert repr(plt.rcParams) == settings and not plt.get_fignums()
    across = [label.get_text() for label in ax.get_xticklabels()].index(r"$\age$")
    down = [label.get_text()[3:] for label in ax.get_yticklabels()].index("ill (60)")
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert float(cells[across, down]) == X.iloc[40:100, 0].median()


def test_long_names_stay_distinct():
    start, end = (
        "The primary substance of abuse on record: ",
        ", as reported by the patient at admission",
    )
    names = [start + drug + end for drug in ("alcohol", "heroin", "cocaine")] + ["x" * 99]
    assert len(set(axis_labels(names))) == 4
    assert len(axis_labels(names[:1])[0]) <= 60 and axis_labels([1.5]) == ["1.5"]


def test_numbers_are_short():
    values = -0.0, 0.123456, 1999.0, 1234567.8, 3e20
    assert list(map(number, values)) == ["0", "0.1235", "1999", "1,234,568", "3e+20"]
