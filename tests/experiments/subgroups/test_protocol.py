import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hcl.experiments.subgroups import protocol
from hcl.experiments.subgroups.protocol import FOUND, NONE, TRUE, Design
from hcl.experiments.subgroups.simulation import gain_map, measured_separation, two_pairs
from hcl.study.datasets import as_dataset
from hcl.study.folds import fold_groups, splits

DESIGN = Design(n_mergers=3, max_samples=500, folds=2, seed=0)


def test_random_mergers_are_even_and_differ():
    mergers = protocol.random_mergers(4, 5, 0)
    assert sorted(map(list, mergers)) == [[0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]]
    with pytest.raises(ValueError, match="three classes"):
        protocol.random_mergers(2, 1, 0)


def test_the_class_labels_earn_no_recovery():
    subclasses = np.arange(400) % 4
    assert protocol.recovery(subclasses % 2, subclasses, subclasses % 2) == 0
    assert protocol.recovery(3 - subclasses, subclasses, subclasses % 2) == 1


def test_the_scores_on_glass_are_those_of_scikit_learn():
    data, _ = protocol.read_with_subclasses(["glass"])
    family = {"SVM": protocol.standard_families(2, 0)["SVM"]}
    scores = protocol.run(family, data, DESIGN, merged=True).set_index("variant")
    X, kind = data["glass"]
    folds = splits(kind, 2, 0, fold_groups(data["glass"]))
    for variant, labels in (NONE, np.where(kind <= 3, 1, 7)), (TRUE, kind):
        predicted = cross_val_predict(make_pipeline(StandardScaler(), SVC()), X, labels, cv=folds)
        right = (kind <= 3) == (predicted <= 3)
        expected = right.mean(), min(right[kind == own].mean() for own in set(kind))
        found = scores.loc[variant, ["accuracy", "worst_recall"]]
        assert tuple(found) == pytest.approx(expected, abs=1e-4)


def test_labels_are_subclasses_only_if_merged_and_must_then_have_a_class():
    data = {"glass": as_dataset(two_pairs(6, 0, 40, 0)[:2])}  # Glass has no type 0.
    family = {"SVM": protocol.standard_families(2, 0)["SVM"]}
    assert protocol.run(family, data, DESIGN, merged=False)["variant"].tolist() == [NONE, FOUND]
    with pytest.raises(ValueError, match="in none of the classes"):
        protocol.run(family, data, DESIGN, merged=True)


def test_only_the_crossed_merger_needs_subgroups():
    X, _, corner = two_pairs(6, 180, 240, 0)
    families = {"Naive Bayes": protocol.standard_families(2, 0)["Naive Bayes"]}
    runs = protocol.run(families, {"corners": as_dataset((X[:, :2], corner))}, DESIGN, merged=True)
    accuracy = runs.pivot(index="merger", columns="variant", values="accuracy")
    assert (accuracy[FOUND] - accuracy[NONE] > 0.2).sum() == 1
    assert runs.query("variant == @FOUND")["recovery"].max() > 0.9


def test_the_map_needs_a_rigid_classifier_and_crossed_classes():
    gains = gain_map([6], [0, 180], [200], 2, 0).groupby(["classifier", "angle"])["gain"].mean()
    assert gains.pop(("Linear discriminant", 180)) > 0.3
    assert gains.abs().max() < 0.03


@pytest.mark.parametrize("gap, expected", [(0, 2 / np.sqrt(np.pi / 2 - 1)), (8, 8)])
def test_the_measured_separation_of_one_gaussian_and_of_two(gap, expected):
    X = np.random.default_rng(0).normal(gap * (np.arange(4000) % 2))[:, None]
    assert measured_separation(X, np.arange(4000) // 2000, 0) == pytest.approx(expected, rel=0.04)
