import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from hcl.own_data.report import findings, selection
from hcl.own_data.report.held_out import CrossValidation
from hcl.own_data.report.subgroups import subgroups
from hcl.study import evaluation


def test_a_class_too_small_for_the_folds_is_named():
    with pytest.raises(ValueError, match="'c' has 2 row.*min_class_size 3"):
        findings.class_sizes(pd.Series(list("aaabbbcc")), 3, np.arange(8))


def test_a_class_of_one_subject_is_named():
    with pytest.raises(ValueError, match="'b' are equal, or come from one subject"):
        findings.class_sizes(pd.Series(list("aaabbb")), 2, np.array([0, 1, 2, 3, 3, 3]))


def test_a_class_that_a_fold_cannot_learn_is_named():
    X, labels = pd.DataFrame({"x": range(6)}), pd.Series(list("aaaabb"))
    with pytest.raises(ValueError, match="'b' fell into one fold"):
        CrossValidation(X, labels, np.array([0, 1, 2, 3, 4, 4]), 2, 0)


def outcome(wrong, choose_by="accuracy"):
    """The choice among methods that get the given rows of 400 wrong."""
    rows, y = np.arange(400), np.arange(400) % 2
    predicted = pd.DataFrame({m: y ^ np.isin(rows, own) for m, own in wrong.items()})
    scores = {m: evaluation.scores(evaluation.tally(y, predicted[m], 2)) for m in wrong}
    draws = selection.bootstrap_scores(predicted, y, rows, 0)
    return selection.choose(pd.DataFrame(scores).T, draws, choose_by, np.bincount(y))


def test_a_lead_within_noise_goes_to_the_simpler_method():
    choice = outcome({"SVM": range(40), "Random forest": range(40), "KNN": range(30, 74)})
    assert choice.best == ["SVM", "Random forest"] and choice.chosen == "KNN"
    assert choice.beats_guessing


def test_a_real_lead_stands_although_the_intervals_overlap():
    assert outcome({"Random forest": range(40), "KNN": range(52)}).level == ["Random forest"]


def test_a_lead_of_two_rows_is_noise():
    assert outcome({"Random forest": range(40), "KNN": range(42)}).chosen == "KNN"


def test_simplicity_may_cost_only_two_points():
    choice = outcome({"SVM": range(40), "KNN": range(40, 86), "NGLVQ": range(40, 92)})
    assert choice.level == ["NGLVQ", "KNN", "SVM"] and choice.chosen == "KNN"


def test_a_noisy_method_does_not_pass_a_simpler_and_better_one():
    choice = outcome({"SVM": range(40), "Logistic regression": range(46), "KNN": range(40, 87)})
    assert choice.level == ["KNN", "SVM"] and choice.chosen == "Logistic regression"


def test_the_bootstrap_resamples_subjects():
    subjects = np.arange(400) // 10
    y = subjects % 2
    predicted = pd.DataFrame({"m": y ^ (subjects < 10)})
    spread = selection.bootstrap_scores(predicted, y, subjects, 0)["accuracy", "m"].std()
    assert spread == pytest.approx(np.sqrt(0.75 * 0.25 / 40), rel=0.1)


def test_guessing_is_called_guessing():
    choice = outcome({"KNN": range(0, 400, 2), "SVM": range(1, 400, 2)}, "critical_sensitivity")
    assert choice.score == "balanced_accuracy" and not choice.beats_guessing


@pytest.mark.parametrize("name", ["KNN", "Logistic regression", "SVM"])
def test_rivals_are_weighted_when_the_score_calls_for_it(name):
    y = (np.arange(1000) % 10 == 0) * 1
    X = np.random.default_rng(0).normal(y)[:, None]

    def rare_recall(score):
        model = selection.methods_to_compare(500, 0, score, only=name.lower())[name]
        return model.fit(X[:500], y[:500]).predict(X[500:])[y[500:] == 1].mean()

    assert rare_recall("accuracy") < 0.25 and rare_recall("critical_sensitivity") > 0.45


def test_six_methods_are_compared_and_the_rest_can_be_named():
    for score in evaluation.SCORES:
        assert len(selection.methods_to_compare(100, 0, score).keys() - {selection.BASELINE}) == 6
    assert set(selection.methods_to_compare(100, 0, only="All")) == set(selection.ABOUT)
    assert list(selection.methods_to_compare(100, 0, only="svm, nglvq")) == ["SVM", "NGLVQ"]
    with pytest.raises(ValueError, match="Did you mean 'Random forest'"):
        selection.methods_to_compare(100, 0, only="random forrest")


@pytest.mark.parametrize("n_columns", [3, 40])
def test_the_column_that_matters_comes_first(n_columns):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, n_columns))).add_prefix("x")
    X["home"] = ["rent", "own"] * 100
    labels = X["home"].map({"rent": "a", "own": "b"})
    table = findings.importances(
        LogisticRegression(), CrossValidation(X, labels, np.arange(200), 2, 0)
    )
    assert table.index[0] == "home" and table["loss"].iloc[1] < 0.1 < 0.4 < table["loss"].iloc[0]


class AsksTheFirstColumn(DummyClassifier):
    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


def test_no_column_is_tried_on_the_rows_that_picked_it():
    labels = pd.Series(np.arange(100) % 2)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 60))).add_prefix("x")
    first_half = evaluation.splits(labels, 2, 0)[0][0]
    X["x0"] = labels.where(labels.index.isin(first_half), 0)  # It says nothing in the other half.
    table = findings.importances(
        AsksTheFirstColumn(), CrossValidation(X, labels, np.arange(100), 2, 0)
    )
    assert table.at["x0", "loss"] == 0


def cloud(kind):
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(400, 4))
    values = {
        "round": plain,
        "long": plain + 3 * rng.normal(size=(400, 1)),
        "skewed": np.exp(plain),
        "counts": rng.integers(7, size=(400, 2)),
        "visits": plain[np.arange(400) // 20] + 0.01 * plain,
    }[kind]
    comments = ["ring lost"] * 3 + [None] * 397
    return pd.DataFrame(values).add_prefix("x").assign(comment=comments, sex=list("ffmm") * 100)


@pytest.mark.parametrize("kind", ["round", "long", "skewed", "counts", "visits"])
def test_one_cloud_has_no_subgroups(kind):
    groups = np.arange(400) // (20 if kind == "visits" else 1)
    table, of_row, _ = subgroups(cloud(kind), pd.Series(np.arange(400) // 200), groups, 0)
    assert table.empty and not of_row.any()


@pytest.mark.parametrize("seed", range(3))
def test_real_subgroups_are_found_and_described_in_the_columns_terms(seed):
    X, rich = cloud("round"), np.arange(400) < 80
    X["income"] = (50 + 70 * rich + 8 * X.pop("x0")).round()
    X["home"] = np.where(rich, "own", "rent")
    table, of_row, _ = subgroups(X, pd.Series(["a"] * 200 + ["b"] * 200), np.arange(400), seed)
    assert of_row.tolist() == [1] * 80 + [2] * 120 + [0] * 200
    assert "100% with home own" in table["marked_by"][0]
    assert f"median income {X['income'][rich].median():g} " in table["marked_by"][0]


def test_one_subjects_visits_are_no_subgroup():
    X, labels = cloud("round").iloc[:110, :2], pd.Series(["a"] * 100 + ["b"] * 10)
    X.loc[:39, "x0"] += 10
    assert subgroups(X, labels, np.arange(110), 0)[0]["rows"].tolist() == [40, 60]
    assert subgroups(X, labels, np.r_[[0] * 40, 1:71], 0)[0].empty


def test_a_subgroup_is_kept_only_if_the_searches_agree_on_it(monkeypatch):
    """Two searches share 34 of 40 samples in one subgroup, and 30 of 40 in the other."""
    searches = iter(range(10))

    def search(*_):
        at, members = next(searches), np.zeros((2, 150), dtype=bool)
        members[0, :34] = members[0, 34 + 3 * at : 37 + 3 * at] = True
        members[1, 70:100] = members[1, 100 + 5 * at : 105 + 5 * at] = True
        return members, np.ones((2, 4))

    monkeypatch.setattr("hcl.own_data.report.subgroups._search", search)
    labels = pd.Series(["a"] * 150 + ["b"] * 10)
    table, _, _ = subgroups(cloud("round")[:160], labels, np.arange(160), 0)
    assert table["rows"].tolist() == [37] and table["stability"][0] == pytest.approx(34 / 40)


@pytest.mark.parametrize("n_failures, expected", [(0, [1]), (1, [8 / 9]), (2, [])])
def test_a_search_that_finds_nothing_lowers_the_stability(n_failures, expected, monkeypatch):
    found, nothing = (np.ones((1, 30), bool), np.ones((1, 4))), (np.ones((0, 30), bool), [])
    searches = iter([nothing] * n_failures + [found] * 10)
    monkeypatch.setattr("hcl.own_data.report.subgroups._search", lambda *_: next(searches))
    labels = pd.Series(["a"] * 30 + ["b"] * 10)
    table, _, _ = subgroups(cloud("round")[:40], labels, np.arange(40), 0)
    assert table["stability"].tolist() == pytest.approx(expected)


def test_no_seed_reports_subgroups_that_touch():
    X, labels = cloud("round").iloc[:150, :2], pd.Series(np.arange(150) // 100)
    X.loc[:49, "x0"] += 4
    assert all(subgroups(X, labels, np.arange(150), seed)[0].empty for seed in range(5))


def test_a_column_that_determines_the_label_is_pointed_out():
    X = pd.DataFrame({"ward": [1, 2] * 6, "age": range(12)})
    (note,) = findings.preparation_notes(X, pd.Series(["ill", "well"] * 6))
    assert "'ward' alone determines" in note


def test_a_rare_category_is_not_blown_up():
    rows = evaluation.prepare(pd.DataFrame({"kind": ["usual"] * 99 + ["rare"]}), np.arange(100))
    assert rows.max() == 1
