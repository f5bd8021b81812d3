"""The claims, on planted results."""

from dataclasses import replace
from itertools import product

import pandas as pd
import pytest

from hcl.experiments import rule
from hcl.experiments.hidden import claims
from hcl.experiments.hidden import protocol as hidden
from hcl.study.datasets import read
from hcl.study.evaluation import SE
from hcl.study.record import StandIn

# A change is a sweep, some of its settings, and their new score.
TRAINED, VALIDATED, EVERY = "trained", "validated", "eps > 0"
FAILURES = {
    "hidden-iris-training": [(TRAINED, "eps == 0.08", 0.8)],
    "hidden-iris-best": [(TRAINED, "eps == 0.5", 1.0)],
    "hidden-iris-leave-one-out": [(VALIDATED, "eps == 0.08", 0.8)],
    "hidden-single-linkage": [(VALIDATED, "min_samples == 3", 1)],
    "hidden-rao": [(VALIDATED, "reduction == 'rao'", 0.8)],
    "hidden-little-change": [(VALIDATED, EVERY, 0.8)],
    "hidden-radius-carries-over": [(TRAINED, "eps == 0.5", 1.0), (VALIDATED, "eps == 0.5", 0.8)],
    "hidden-comparable": [(VALIDATED, EVERY, 0.8)],
    "hidden-no-class-omitted": [(VALIDATED, EVERY, 0.3)],
}
# The opposite changes, which a check that confused two settings or two sweeps would fail.
SUCCESSES = {
    "hidden-iris-training": [(VALIDATED, EVERY, 0.8), (TRAINED, "eps == 0.5", 0.8)],
    "hidden-iris-best": [(TRAINED, "eps == 0.08", 1.0)],
    "hidden-iris-leave-one-out": [(TRAINED, EVERY, 0.8), (VALIDATED, "eps == 0.5", 0.8)],
    "hidden-single-linkage": [(VALIDATED, "min_samples == 2", 1), (TRAINED, "min_samples == 3", 1)],
    "hidden-rao": [(VALIDATED, "reduction != 'rao'", 0.8)],
    "hidden-little-change": [(TRAINED, EVERY, 0.8)],
    "hidden-radius-carries-over": [(TRAINED, "eps == 0.08", 1.0), (VALIDATED, "eps == 0.5", 0.8)],
    "hidden-comparable": [(TRAINED, EVERY, 0.8)],
    "hidden-no-class-omitted": [(VALIDATED, EVERY, 0.4)],
}


def planted_sweeps(changes, names=("iris",), scores=("accuracy", SE, "outliers_attached")):
    """Both sweeps, if every setting scores 0.95 but for the ``changes`` to these ``scores``."""
    settings = product(names, ["rao", "whiten 2"], [2, 3], [0.08, 0.5])
    sweep = pd.DataFrame(settings, columns=["dataset", *hidden.SETTING])
    sweep = sweep.assign(repeat=0, leave_one_out=True, fewest_kept=50, smallest_class=50)
    sweep["n_outliers"] = 0
    sweep[["accuracy", SE, "outliers_attached"]] = 0.95
    sweeps = {TRAINED: sweep, VALIDATED: sweep.copy()}
    for name, query, score in changes:
        sweeps[name].loc[sweep.eval(query), list(scores)] = score
    return sweeps[TRAINED], sweeps[VALIDATED]


@pytest.fixture
def iris_only(monkeypatch):
    """As if the paper had no other dataset, so that none could overturn a failure."""
    monkeypatch.setattr(claims, "PAPER", replace(claims.PAPER, datasets=["iris"]))
    small_classes = replace(claims.NO_CLASS_OMITTED, datasets=("iris",))
    monkeypatch.setattr(claims, "NO_CLASS_OMITTED", small_classes)
    monkeypatch.setattr(claims, "CHECKED", [*claims.CHECKED[:-1], small_classes])


def judged(trained, validated):
    """The verdicts by id, and the checks, on datasets of three classes whose rivals score 0.9."""
    data = {name: StandIn(name, "", 150, 4, 3) for name in trained["dataset"]}
    verdicts, checks = claims.verdicts(trained, validated, pd.Series(0.9, list(data)), data)
    return verdicts.set_index("id"), checks


def test_every_claim_but_the_missing_tables_has_planted_cases():
    verdicts = judged(*planted_sweeps([]))[0]["verdict"]
    expected = dict.fromkeys(FAILURES, rule.REPRODUCED) | {"hidden-tables": rule.UNCHECKED}
    assert verdicts.to_dict() == expected
    assert {own.id for own in vars(claims).values() if isinstance(own, rule.Claim)} == set(expected)


@pytest.mark.parametrize("claim", FAILURES)
def test_every_claim_can_hold_and_fail(claim, iris_only):
    for changes, expected in (SUCCESSES, rule.REPRODUCED), (FAILURES, rule.NOT_REPRODUCED):
        assert judged(*planted_sweeps(changes[claim]))[0].at[claim, "verdict"] == expected


def test_ignoring_outliers_gives_the_verdict_and_attaching_them_stands_beside_it():
    sweeps = planted_sweeps([(TRAINED, EVERY, 0.8)], scores=[SE])
    found = judged(*sweeps)[0].loc["hidden-iris-training"]
    assert found["verdict"] == rule.NOT_REPRODUCED
    assert found["sensitivity"] == "Reproduced under: outliers attached."


def test_single_linkage_in_training_stands_beside_its_verdict():
    found = judged(*planted_sweeps(FAILURES["hidden-single-linkage"]))[0]
    assert (
        found.at["hidden-single-linkage", "sensitivity"] == "Reproduced under: on the training set."
    )


def test_six_class_glass_counts_for_small_classes_only():
    low = [(VALIDATED, "dataset == 'glass'", 0.1)]
    verdicts, checks = judged(*planted_sweeps(low, ["iris", "glass", "glass_binary"]))
    assert verdicts.at["hidden-no-class-omitted", "verdict"] == rule.PARTLY
    assert checks.query("case == 'glass'")["id"].tolist() == ["hidden-no-class-omitted"]
    assert "glass_binary" not in checks.query("id == 'hidden-no-class-omitted'")["case"].tolist()


def test_missing_datasets_that_could_overturn_a_failure_leave_it_open():
    falls = [(VALIDATED, f"dataset in {claims.DATASETS[:4]}", 0.5)]
    found = judged(*planted_sweeps(falls, claims.DATASETS[:8]))[0].loc["hidden-little-change"]
    assert (found["verdict"], found["sensitivity"]) == (rule.INCONCLUSIVE, "")


def test_each_repeat_of_ten_folds_gives_the_accuracy_at_its_own_best_setting():
    trained, sweep = planted_sweeps([], ["wine"])
    repeats = []
    for repeat, (eps, accuracy) in enumerate([(0.08, 0.7), (0.5, 0.8)]):
        own = sweep.assign(repeat=repeat, leave_one_out=False)
        own.loc[own["eps"] == eps, [SE, "accuracy"]] = 1, accuracy
        repeats.append(own)
    check = judged(trained, pd.concat(repeats))[1].set_index("id").loc["hidden-comparable"]
    assert check["estimate"] == pytest.approx(0.75 - 0.9)
    assert check["high"] == pytest.approx(-0.15 + 12.706 * 0.05, abs=1e-3)  # Student's t, 1 d.f.
    assert check["margin"] == 0.01  # One of all 150 samples is less, unlike one of a class's 50.


def test_iris_is_a_reproduction():
    radii = [step / 100 for step in range(4, 15)]
    data, protocol = {"iris": read("iris")}, hidden.Protocol([], [2], 5, 150, 3, 0, radii)
    trained = hidden.training_sweeps(data, protocol)
    validated = hidden.validated_sweeps(data, protocol, 3)
    assert trained.set_index("eps").loc[[0.08, 0.09], SE].round(2).tolist() == [0.97, 0.97]
    assert validated["eps"].tolist() == radii and validated[SE].min() == pytest.approx(0.9)
    verdicts, checks = judged(trained, validated)
    on_iris = ["hidden-iris-training", "hidden-iris-leave-one-out"]
    assert verdicts.loc[on_iris, "verdict"].tolist() == [rule.REPRODUCED] * 2
    # At 0.09, scikit-learn's DBSCAN keeps 39, 38 and 31 samples of the three classes.
    assert checks.query("id == 'hidden-iris-best'")["margin"].tolist() == [1 / 31, 0.02]


def test_settings_that_were_not_tried_cannot_be_checked():
    sweeps = (own.query("min_samples == 3") for own in planted_sweeps([]))
    verdicts = judged(*sweeps)[0]["verdict"]
    assert set(verdicts.filter(regex="iris|linkage")) == {rule.UNCHECKED}
