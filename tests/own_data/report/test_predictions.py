import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from hcl import SoftNGLVQClassifier, load_dataset
from hcl.own_data.report import effects, new_samples, predictions, selection
from hcl.own_data.report.held_out import CrossValidation
from hcl.study import evaluation
from hcl.study.tables import to_csv

QUICK_SETTINGS = {
    "Random forest": {"n_estimators": 10},
    "Gradient boosting": {"max_iter": 10},
    "Worst-class tuned": {"cv": 2},
}


def cross_validated(name, X, y, groups=None):
    """The folds, a method and its held-out scores, as the report makes them."""
    methods = selection.methods_to_compare(len(X), 0, only=name)
    methods[name].set_params(**QUICK_SETTINGS.get(name, {}))
    held_out = CrossValidation(X, y, np.arange(len(X)) if groups is None else groups, 2, 0)
    return held_out, methods[name], held_out.answers(methods)[1][name]


def held_out_probabilities(name, X, y):
    held_out, method, scores = cross_validated(name, X, y)
    return held_out.probabilities(method, scores)


def final_model(held_out, method, scores):
    """The method fitted on all samples, and its calibrated probabilities."""
    model = predictions.fitted(method, held_out.X, held_out.labels, held_out.groups)
    return model, predictions.calibrated(model, scores, held_out.labels)


@pytest.mark.parametrize("name", selection.ABOUT)
def test_every_method_labels_rows_as_its_program_does(name):
    X, y = load_dataset("iris")
    groups, program = evaluation.fold_groups((X, y)), {}
    held_out, method, scores = cross_validated(name, X, y, groups)
    model, calibrated = final_model(held_out, method, scores)
    options = {"groups": groups, "min_class_size": 1, "folds": 2, "seed": 0}
    exec(predictions.program(method, "iris", {}, **options), program)
    assert model.predict(X.head()).tolist() == program["predictions"].tolist()
    assert np.allclose(calibrated(X.head()), program["probabilities"])


@pytest.mark.filterwarnings("ignore:Grouped")
def test_the_program_keeps_subjects_together_and_small_classes_out(tmp_path):
    x, path = np.random.default_rng(0).normal(size=61), tmp_path / "it's.csv"
    frame = pd.DataFrame({"id": np.arange(61) // 2, "x": x, "y": list("aabb") * 15 + ["c"]})
    frame.to_csv(path, index=False)
    (method,), program = selection.methods_to_compare(60, 0, only="Hidden classes").values(), {}
    options = {"groups": frame["id"], "min_class_size": 2, "folds": 2, "seed": 0}
    exec(code := predictions.program(method, str(path), {}, **options, new_rows=str(path)), program)
    assert code.count("classify__groups") == 2 and len(program["predictions"]) == 61
    assert program["model"].classes_.tolist() == ["a", "b"]


def rare_illness(size):
    y = pd.Series(np.where(np.arange(size) % 20, "well", "ill"))
    noise = np.random.default_rng(0).normal(size=(size, 2))
    return pd.DataFrame(noise, columns=["a", "b"]).add(y == "ill", axis=0), y


@pytest.mark.parametrize("name", ["Logistic regression", "SVM", "KNN", "DC-KNN2"])
def test_probabilities_follow_the_files_class_proportions(name):
    X, y = rare_illness(2000)
    held_out, method, scores = cross_validated(name, X[:1000], y[:1000])
    _, calibrated = final_model(held_out, method, scores)
    for table in held_out.probabilities(method, scores), calibrated(X[1000:]):
        assert table["ill"].mean() == pytest.approx(0.05, abs=0.015)
        assert table["ill"][::20].mean() > 1.2 * table["ill"].mean()


def test_no_label_of_a_fold_reaches_its_probabilities(monkeypatch):
    X, y = rare_illness(200)
    splits = evaluation.splits(y, 3, 0)
    monkeypatch.setattr(evaluation, "splits", lambda *_: splits)
    train, test = splits[0]
    changed = y.mask(y.index.isin(test), np.random.default_rng(0).permutation(y))
    changed[0] = y[0]  # The classes keep their order of appearance.
    before, after = (held_out_probabilities("SVM", X, labels) for labels in (y, changed))
    assert np.allclose(before.iloc[test], after.iloc[test])
    assert not np.allclose(before.iloc[train], after.iloc[train])


def test_recognising_a_subject_earns_no_confidence():
    subjects = np.arange(60).repeat(8)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3))[subjects])
    held_out, method, scores = cross_validated("KNN", X, pd.Series(subjects % 2), subjects)
    assert held_out.probabilities(method, scores).max(axis=None) < 0.9


@pytest.mark.parametrize("labels", ["aabb", "aaaaaabb", "aaaabbbbcc"])
@pytest.mark.parametrize("name", ["SVM", "KNN"])
def test_the_smallest_classes_get_probabilities(name, labels):
    X, y = rare_illness(len(labels))[0], pd.Series(list(labels))
    table = held_out_probabilities(name, X, y)
    assert list(table) == sorted(set(labels)) and np.allclose(table.sum(axis=1), 1)


def test_a_files_own_numbers_come_back_as_they_were():
    cells = pd.DataFrame({"a": ["-1,5", "=1+1", "-1+1"], "b": [0.1234567890123, -2.5, None]})
    lines = to_csv(predictions.beside_cells(cells, pd.DataFrame({"b": [1, 2, 3]}))).splitlines()
    assert lines == ["a,b (in the file),b", '"-1,5",0.1234567890123,1', "'=1+1,-2.5,2", "'-1+1,,3"]


def tenants():
    """Age raises the risk, and so do renting and a missing test. The pulse does nothing."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(20, 81, 2000), "pulse": rng.normal(70, 9, 2000)})
    X["home"] = rng.choice(["rent", "own"], 2000, p=[0.7, 0.3])
    X["test"] = np.where(rng.random(2000) < 0.2, np.nan, rng.random(2000))
    logit = (X["age"] - 50) / 10 + 3 * (X["home"] == "rent") + 3 * X["test"].isna() - 2.7
    return X, pd.Series(np.where(logit > rng.logistic(size=2000), "ill", "well")), logit


def test_partial_dependence_recovers_the_true_effects():
    X, y, logit = tenants()
    _, calibrated = final_model(*cross_validated("Logistic regression", X, y))
    curves = {name: effects.partial_dependence(calibrated, X, name, 0) for name in X}
    for age, stated in curves["age"]["ill"].items():
        true = 1 / (1 + np.exp(-logit + (X["age"] - age) / 10))
        assert stated == pytest.approx(true.mean(), abs=0.05)
    assert effects.steepest(curves["home"][["ill"]]) == ("ill", "own", "rent")
    assert np.isnan(effects.steepest(curves["test"][["ill"]])[2])


@pytest.mark.parametrize("method", [LogisticRegression(), SoftNGLVQClassifier(1, random_state=0)])
def test_reasons_name_the_columns_that_favour_the_label(method):
    X, y, _ = tenants()
    model = predictions.fitted(method, X, y, np.arange(len(X)))
    rows = pd.DataFrame([[22, 70, "rent", 0.5], [58, 70, "rent", None]], columns=X.columns)
    young, untested = (text.split("; ") for text in effects.reasons(model, X, rows, list(X)))
    assert model.predict(rows).tolist() == ["well", "ill"]
    assert young[0] == f"age is 22 (median {X['age'].median():g})" and "home is rent" not in young
    assert untested[0] == "test is missing" and "home is rent" in untested


@pytest.mark.parametrize("block", [1, effects.BLOCK])
def test_each_change_is_made_alone_and_to_a_copy(block, monkeypatch):
    monkeypatch.setattr(effects, "BLOCK", block)
    X = pd.DataFrame({"a": [1, 2], "b": [10, 20]})
    sums = effects.with_each_change(lambda table: table.sum(axis=1), X, [("a", 0), ("b", [5, 7])])
    assert sums.tolist() == [[[10], [20]], [[6], [9]]] and X.sum().tolist() == [3, 30]


def test_broken_samples_get_a_caution_and_ordinary_ones_none():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kg": rng.normal(75, 12, 1400), "income": rng.lognormal(10, 1, 1400)})
    table["home"] = rng.choice(["rent", "own", None], 1400)
    X, ordinary = table[:400], table[400:]
    assert sum(map(bool, new_samples.cautions(ordinary, X))) <= 2
    broken = [[165, 9e3, "own"], [75, -999, "own"], [75, 9e3, "boat"], [np.nan, np.nan, None]]
    found = new_samples.cautions(pd.DataFrame(broken, columns=X.columns), X)
    starts = "kg is 165, far", "income is -999, far", "home is boat, an unseen", "mostly missing"
    assert all(map(str.startswith, found, starts))


def test_gaps_are_ordinary_in_a_sparse_table():
    X = pd.DataFrame(np.where(np.eye(4), 1.0, np.nan))
    assert new_samples.cautions(X.reindex([0, 9]), X) == ["", "mostly missing (4 of 4 values)"]


@pytest.mark.parametrize(
    "classes, cells",
    [(["ill", "well"], [" WELL", "ill", "", "7"]), ([1, 2], ["2.0", "1", "NA", "7"])],
)
def test_a_new_files_labels_are_matched_to_the_classes(classes, cells):
    labels = pd.Series(classes, name="outcome")
    codes, unknown = new_samples.given_labels(pd.DataFrame({"Outcome": cells}), labels)
    assert codes.tolist() == [1, 0, -1, -1] and unknown == ["7"]
    table = new_samples.by_class(np.array([0, 0, 0, 1]), codes, pd.Index(classes))
    assert table.to_numpy().tolist() == [[3, 1, 1], [1, 1, 0]]


def test_a_label_that_could_be_either_of_two_classes_is_not_scored():
    cells, labels = pd.DataFrame({"type": ["ab", "AB", "Ab"]}), pd.Series(["ab", "AB"], name="type")
    codes, unknown = new_samples.given_labels(cells, labels)
    assert codes.tolist() == [0, 1, -1] and unknown == ["Ab"]
