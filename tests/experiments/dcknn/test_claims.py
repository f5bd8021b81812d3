"""The claims, on planted results."""

from dataclasses import replace
from itertools import product

import pandas as pd
import pytest

from hcl import load_dataset
from hcl.experiments import rule
from hcl.experiments.dcknn import claims
from hcl.experiments.dcknn.scores import BASELINES, BOTH
from hcl.experiments.dcknn.variants import BEST_START, PRIMARY
from hcl.study import catalogue

# Accuracies at K = 1 and K = 2. A method that a case does not name is LOW.
LOW, MIDDLE, HIGH, FALLS, RISES = (0.6, 0.6), (0.7, 0.7), (0.8, 0.8), (0.9, 0.5), (0.5, 0.9)
STEADY_BUT_POOR = (0.1, 0.1)
PLANTED = {  # By claim: the results on which it holds, and those on which it fails.
    claims.BEATS: ({"DC-KNN2": RISES}, {"DC-KNN1": MIDDLE, "Kmeans-KNN": HIGH}),
    claims.IMPROVES: ({"DC-KNN1": MIDDLE, "Kmeans-KNN": HIGH}, {"DC-KNN1": HIGH, "KNN": FALLS}),
    claims.CENTROIDS: ({"DC-KNN2": HIGH}, {"DC-KNN2": MIDDLE, "DC-KNN1": HIGH}),
    claims.NOISE: ({"DC-KNN1": HIGH}, {"DC-KNN1": MIDDLE, "Kmeans-KNN": HIGH}),
    claims.LITTLE_DATA: ({"DC-KNN1": HIGH}, {"DC-KNN1": MIDDLE, "Kmeans-KNN": HIGH}),
    claims.ROBUST: (
        dict.fromkeys(BASELINES, FALLS),
        dict.fromkeys(BASELINES, FALLS) | dict.fromkeys(BOTH, STEADY_BUT_POOR),
    ),
    claims.LARGE_K: ({"DC-KNN1": RISES, "KNN": FALLS}, {"DC-KNN1": FALLS, "DC-KNN2": HIGH}),
    claims.CONVERGES: ({"unchanged_by_units": 0.5}, {"converged": 0}),
    claims.SCALING: ({"converged": 0}, {"unchanged_by_units": 0.5}),
}


def runs(planted, datasets, variant=PRIMARY):
    """Runs in which these ``datasets`` give the ``planted`` results on each of 3 splits."""
    rows = [
        (variant, name, method, seed, k, accuracy, 190)
        for name, method, seed in product(datasets, BASELINES + BOTH, range(3))
        for k, accuracy in enumerate(planted.get(method, LOW), 1)
    ]
    table = pd.DataFrame(rows, columns="variant dataset method seed K accuracy n_test".split())
    return table.assign(
        **{name: planted.get(name, 1) for name in ("converged", "unchanged_by_units")}
    )


def verdicts(*tables):
    return claims.verdicts(pd.concat(tables, ignore_index=True))[0].set_index("id")


@pytest.mark.parametrize("claim", PLANTED, ids=lambda claim: claim.id)
def test_a_claim_holds_and_fails_where_it_should(claim, monkeypatch):
    datasets = list(claim.datasets or ["wdbc"])
    monkeypatch.setattr(claims, "PAPER", replace(claims.PAPER, datasets=datasets))
    found = [verdicts(runs(case, datasets)).at[claim.id, "verdict"] for case in PLANTED[claim]]
    assert found == [rule.REPRODUCED, rule.NOT_REPRODUCED]


def test_a_method_that_is_accurate_at_only_one_k_is_not_robust():
    found = claims.leads(runs(dict.fromkeys(BOTH, RISES), ["wdbc"]))
    assert found[claims.ROBUST].tolist() == pytest.approx([-0.1] * 3)


def test_every_other_claim_cannot_be_checked():
    found = pd.concat(
        [verdicts(runs({}, ["iris-n"])), claims.simulation_verdicts()[0].set_index("id")]
    )
    assert set(found["verdict"].drop([claim.id for claim in PLANTED])) == {rule.UNCHECKED}
    defined = {own.id for own in vars(claims).values() if isinstance(own, rule.Claim)}
    assert set(found.index) == defined


def test_only_the_primary_interpretation_decides_and_a_missing_dataset_is_no_failure():
    datasets = ["wdbc", "ilpd", "Computers", "ScreenType", "StarLightCurves", "yeast-n"]
    winning = [runs({"DC-KNN1": HIGH}, datasets, name) for name in (BEST_START, rule.REPAIRED)]
    found = verdicts(runs({}, datasets), *winning)
    assert found.at[claims.BEATS.id, "verdict"] == rule.NOT_REPRODUCED
    assert found.at[claims.BEATS.id, "sensitivity"] == f"Reproduced under: {BEST_START}."
    assert found.at[claims.NOISE.id, "verdict"] == rule.INCONCLUSIVE
    assert found.at[claims.LITTLE_DATA.id, "verdict"] == rule.UNCHECKED
    assert found.index[found["part_of"] == claims.BEATS.id].tolist() == [
        "dcknn-noise",
        "dcknn-little-data",
    ]


def test_the_small_datasets_are_those_of_at_most_400_samples():
    sizes = {name: len(load_dataset(name)[1]) for name in claims.DATASETS[:-3]}
    labels = [
        pd.read_table(path, header=None, usecols=[0]) for path in catalogue.files("Computers")
    ]
    sizes["Computers"] = sum(map(len, labels))  # Its series are slow to read.
    assert {name for name, size in sizes.items() if size <= 400} == set(claims.SMALL)
