from dataclasses import replace
from functools import cache, partial
from statistics import stdev

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hcl import compare, load_dataset
from hcl.experiments import book_methods, crossing, nested_cv
from hcl.experiments.compare import imported
from hcl.study import evaluation, record
from hcl.study.comparison_results import Comparison
from hcl.study.datasets import read

DATA = {"pima": read("pima")}
CANDIDATES = [KNeighborsClassifier(k) for k in (7, 9, 11, 13)]
SPLITS = [evaluation.repeated_splits(DATA["pima"], 3, 0, repeat) for repeat in range(2)]


@pytest.fixture(scope="module")
def pima_fits():
    with record.ignored():
        return nested_cv.nested_fits({"KNN": CANDIDATES}, DATA, 3, 0, n_jobs=1, repeats=2)


@cache
def confusion(candidate, repeat, tested, left_out):
    """A candidate's confusion matrix on one fold, after training without it and ``left_out``."""
    X, y = (part.to_numpy() for part in DATA["pima"])
    train, test = SPLITS[repeat][tested]
    train = np.intersect1d(train, SPLITS[repeat][left_out][0])
    model = make_pipeline(StandardScaler(), candidate).fit(X[train], y[train])
    return confusion_matrix(y[test], model.predict(X[test]))


@pytest.mark.parametrize("peek", [False, True])
@pytest.mark.parametrize(
    "name, score",
    [
        ("accuracy", lambda matrix: matrix.trace() / matrix.sum()),
        (evaluation.SE, lambda matrix: min(matrix.diagonal() / matrix.sum(axis=1))),
    ],
)
def test_nested_scores_equal_a_plain_double_loop(pima_fits, name, score, peek):
    def held_out(repeat, fold):
        choosing = {fold} if peek else {0, 1, 2} - {fold}
        pooled = [sum(confusion(own, repeat, i, fold) for i in choosing) for own in CANDIDATES]
        best = CANDIDATES[np.argmax([score(matrix) for matrix in pooled])]
        return confusion(best, repeat, fold, fold)

    first, second = ([held_out(repeat, fold) for fold in range(3)] for repeat in range(2))
    found = nested_cv.tuned_scores(pima_fits, peek).iloc[0]
    assert found[name] == pytest.approx((score(sum(first)) + score(sum(second))) / 2)
    assert found[f"{name}_sd"] == pytest.approx(stdev(map(score, first + second)))


def test_a_pair_with_a_smaller_budget_leaves_the_scores_tuned(pima_fits):
    untuned = pima_fits[pima_fits["candidate"] == 0].assign(method="Untuned")
    fits = pd.concat([pima_fits, untuned], ignore_index=True)
    scores = nested_cv.tabulate(fits, [("KNN", "Untuned")]).scores.loc["pima", evaluation.SCORES]
    tuned = nested_cv.tuned_scores(pima_fits).iloc[0][evaluation.SCORES].tolist()
    assert scores.loc["KNN"].tolist() == tuned != scores.loc["Untuned"].tolist()


def test_untuned_repeats_equal_plain_cross_validation_even_if_a_fold_lacks_a_class():
    X, y = load_dataset("iris")
    methods, data = {"KNN": KNeighborsClassifier(1)}, {"d": (X[:103], y[:103])}
    expected = evaluation.summarise(evaluation.cross_validate(methods, data, 4, 0, repeats=3))
    found = compare(methods, data, repeats=3, with_book=False).scores
    pd.testing.assert_frame_equal(found[expected.columns], expected)


def test_only_small_datasets_are_repeated_and_a_new_method_costs_only_itself(tmp_path, monkeypatch):
    for name in "HCL_RECORD", "HCL_RECORD_TO":
        monkeypatch.setenv(name, str(tmp_path))
    data, methods = DATA | {"iris": read("iris")}, {"KNN": CANDIDATES[:2]}
    first = nested_cv.nested_fits(methods, data, 3, 0, repeats=2, repeat_up_to=150)
    assert first.groupby("dataset")["repeat"].nunique().to_dict() == {"iris": 2, "pima": 1}
    more = methods | {"Guess": [DummyClassifier()]}
    second = nested_cv.nested_fits(more, data, 3, 0, repeats=2, repeat_up_to=150)
    recorded = second[second["method"] == "KNN"].reset_index(drop=True)
    pd.testing.assert_frame_equal(recorded, first)  # Even the seconds are the same.


@pytest.mark.parametrize("budget", [1, 3])
def test_the_books_methods_get_your_budget(budget, monkeypatch):
    everyone = book_methods.candidates
    monkeypatch.setattr(book_methods, "candidates", lambda *a: {"KNN": everyone(*a)["KNN"]})
    mine = [KNeighborsClassifier(k) for k in (5, 1, 15)][:budget]
    result = compare({"Mine": mine, "Untuned": mine[0]}, ["sonar"], folds=3)
    assert result.scores.loc["sonar", "Mine"].equals(result.scores.loc["sonar", "KNN"])
    assert result.summary["candidates"].tolist() == [budget, 1, budget]
    assert result.pairwise["candidates"].tolist() == [1, budget, 1] * 3
    assert (result.pairwise["difference"] == 0).all()


def test_every_method_has_ten_different_candidates_and_no_more():
    for own in book_methods.candidates(10, 0).values():
        assert len(set(map(repr, own))) == 10
    with pytest.raises(ValueError, match="with_book=False"):
        compare({"Mine": CANDIDATES * 3}, ["iris"])


@pytest.mark.parametrize("names", [[0, 1], ["well", "ill"]])
@pytest.mark.parametrize("first", [0, 1])
def test_a_classifier_sees_your_own_labels(names, first):
    codes = np.r_[first, np.arange(99) % 4 == 0]
    data = np.arange(100.0)[:, None], np.array(names)[codes]
    methods = {"Ill": DummyClassifier(strategy="constant", constant=names[1])}
    result = compare(methods, {"d": data}, with_book=False)
    summary = evaluation.summarise(evaluation.cross_validate(methods, {"d": data}, 4, 0))
    assert result.summary["accuracy"].item() == summary["accuracy"].item() == codes.mean()


def test_names_of_columns_and_pandas_output_change_nothing():
    X, y = load_dataset("wine")
    X = X.assign(odd=np.where(X.index % 2, "yes", None))
    methods = {"KNN": KNeighborsClassifier()}
    run = partial(compare, methods, folds=2, with_book=False)
    expected = run({"d": (X, y)}).scores
    with config_context(transform_output="pandas"):
        for names in X.columns, range(100, 114), [*range(13), "odd"]:
            assert run({"d": (X.set_axis(names, axis=1), y)}).scores.equals(expected)
    assert run({"d": (X, y)}, n_jobs=2).scores.equals(expected)


@pytest.mark.parametrize(
    "data, cause",
    [
        ({"d": (csr_array(np.eye(8)), [0, 1] * 4)}, "toarray"),
        ({"d": (np.eye(8), [0, 1] * 3)}, "inconsistent numbers"),
        ({"d": (np.eye(8), [0, 1, 1, None] * 2)}, "lacks the label"),
        ([(np.eye(8), [0, 1] * 4)], "needs a name"),
    ],
)
def test_data_that_cannot_be_used_is_named(data, cause):
    with pytest.raises(ValueError, match=cause):
        compare({"KNN": KNeighborsClassifier()}, data)


def test_your_classifier_meets_the_books_on_the_same_folds(tmp_path, monkeypatch):
    monkeypatch.setattr(book_methods, "candidates", partial(book_methods.candidates, n_trees=2))
    X, y = load_dataset("wine")
    name = "=my_$knn$ & co"
    result = compare({name: KNeighborsClassifier()}, {"w": (X.to_numpy(), list(y))}, folds=2)
    assert (result.scores.loc["w", name] == result.scores.loc["w", "KNN"]).all()
    assert result.pairwise.query("method == @name and rival == 'KNN'")["ties"].tolist() == [1, 1, 1]
    result.save(tmp_path)
    assert pd.read_csv(tmp_path / "summary.csv")["method"][0] == f"'{name}"
    assert r"Dataset & =my\_$knn$ \& co & NGLVQ" in (tmp_path / "summary.tex").read_text()
    assert "<svg" in (tmp_path / "pairwise_accuracy.svg").read_text()
    with pytest.raises(FileExistsError):
        replace(result, pairwise=result.pairwise[:0]).save(tmp_path)  # No figures, to save time.


def test_the_latex_table_by_hand():
    index = pd.MultiIndex.from_product([["[a]_1", "5$ ~\n\\x"], [r"$\beta_1$ 5%", "$1 & $2", "c"]])
    values = {"balanced_accuracy": [0.9, 0.5, 1, 0.7001, 0.7, 1], "balanced_accuracy_sd": 0.012}
    result = Comparison(pd.DataFrame(values, index), pd.DataFrame(), pd.DataFrame())
    assert result.latex("balanced_accuracy", index.unique(1)[:2]).splitlines() == [
        r"\begin{tabular}{lcc}",
        r"\toprule",
        r"Dataset & $\beta_1$ 5\% & $1 \& $2 \\",
        r"\midrule",
        r"{[}a]\_1 & \textbf{90.0} $\pm$ 1.2 & 50.0 $\pm$ 1.2 \\",
        r"5\$ \textasciitilde{} \textbackslash{}x & \textbf{70.0} $\pm$ 1.2"
        r" & \textbf{70.0} $\pm$ 1.2 \\",
        r"\midrule",
        r"Mean & \textbf{80.0} & 60.0 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    with pytest.raises(ValueError, match="score"):
        result.latex("recall")
    with pytest.raises(ValueError, match="methods must list"):
        result.latex("balanced_accuracy", ["d"])


def test_copies_of_a_row_stay_in_one_fold():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(100, 3)).repeat(3, 0), rng.integers(2, size=100).repeat(3)
    result = compare({"1-NN": KNeighborsClassifier(1)}, {"noise": noise}, with_book=False)
    assert result.summary["accuracy"].item() < 0.65


@pytest.mark.parametrize("path", ["nowhere:Model", "sklearn.svm:Nothing", "math:pi"])
def test_an_estimator_that_cannot_be_had_is_named(path):
    with pytest.raises(ValueError, match=path):
        imported(path, 0)


def test_the_union_helps_the_worst_class_of_other_cells():
    scores = crossing.crossed_scores({"t": read("transfusion")}, 3, 0).loc["t"]
    worst = scores[evaluation.SE]
    assert worst["NGLVQ's prototypes"] > worst["NGLVQ's prototypes, no union"] + 0.1
