"""The rule for verdicts, on examples by hand and on simulated runs with a known answer."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, ttest_1samp

from hcl import load_dataset
from hcl.experiments import hidden, intervals, nglvq
from hcl.experiments.claims import dcknn as dcknn_claims
from hcl.experiments.claims import hidden as hidden_claims
from hcl.experiments.claims import nglvq as nglvq_claims
from hcl.experiments.claims import rule
from hcl.experiments.claims.rule import FAILS, HOLDS, UNCLEAR, Claim
from hcl.experiments.dcknn import BASELINES, ONE_ATTRIBUTE, VERSIONS, Case
from hcl.experiments.intervals import Estimate, exact
from hcl.experiments.seeds import independent_seeds
from hcl.publish import trial


@pytest.mark.parametrize(
    "estimate, beats, reaches",
    [
        (Estimate(0.002, 0.001, 0.003), HOLDS, HOLDS),
        (exact(0), FAILS, HOLDS),
        (exact(0.89 - 0.9), FAILS, HOLDS),  # Exactly the margin, but for rounding.
        (Estimate(0.002, -0.001, 0.005), UNCLEAR, HOLDS),
        (Estimate(-0.002, -0.02, 0.016), UNCLEAR, UNCLEAR),
        (Estimate(-0.01, -0.02, 0), FAILS, UNCLEAR),
        (Estimate(-0.03, -0.04, -0.02), FAILS, FAILS),
        (intervals.mean([0.5]), UNCLEAR, UNCLEAR),
    ],
)
def test_one_check(estimate, beats, reaches):
    assert rule.outcome(estimate, 0.01, "beats") == beats
    assert rule.outcome(estimate, 0.01, "reaches") == reaches


def test_the_margin_is_a_point_or_a_row():
    assert (rule.margin(50), rule.margin(500)) == (0.02, 0.01)


@pytest.mark.parametrize(
    "scope, expected", [("every", "nnnpppr"), ("most", "nnnnrrr"), ("many", "nnrrrrr")]
)
def test_counting_six_checks(scope, expected):
    found = [rule.verdict([[HOLDS] * n + [FAILS] * (6 - n)], scope) for n in range(7)]
    assert "".join(verdict[0] for verdict in found) == expected


def test_unclear_checks_matter_only_if_they_could_change_the_verdict():
    assert rule.verdict([[HOLDS, HOLDS, UNCLEAR]], "most") == rule.REPRODUCED
    assert rule.verdict([[HOLDS, FAILS, UNCLEAR]], "most") == rule.INCONCLUSIVE
    assert rule.verdict([[FAILS, FAILS, UNCLEAR]], "most") == rule.NOT_REPRODUCED


def test_readings():
    no, doubtful, partly_or_fully = [FAILS, FAILS], [FAILS, UNCLEAR], [HOLDS, UNCLEAR]
    assert rule.verdict([no, no], "every") == rule.NOT_REPRODUCED
    assert rule.verdict([no, doubtful], "every") == rule.INCONCLUSIVE
    assert rule.verdict([no, partly_or_fully], "every") == rule.DEPENDS
    assert rule.verdict([], "every") == rule.UNCHECKED


@pytest.mark.parametrize(
    "held, cases, run, expected",
    [
        (2, 4, "abcd", rule.INCONCLUSIVE),  # The fifth dataset could make it three of five.
        (1, 4, "abcd", rule.NOT_REPRODUCED),
        (4, 8, "abcd", rule.INCONCLUSIVE),  # With two cases a dataset, six of ten.
        (3, 8, "abcd", rule.NOT_REPRODUCED),
        (2, 5, "abcde", rule.NOT_REPRODUCED),
        (1, 1, "a", rule.REPRODUCED),
    ],
)
def test_a_claim_does_not_fail_for_want_of_a_dataset(held, cases, run, expected):
    checks = {str(case): (exact(1 if case < held else -1), 0.01) for case in range(cases)}
    claim = Claim("id", "§1", "", "", "", scope="most")
    verdicts, _ = rule.judge("paper", [(claim, {"printed": checks})], list("abcde"), list(run))
    assert verdicts["verdict"].item() == expected
    assert verdicts["not_run"].item() == ", ".join("abcde"[len(run) :])


def test_repairs_are_shown_and_never_counted():
    readings = {"printed": {"d": (exact(-1), 0.01)}, rule.REPAIRED: {"d": (exact(1), 0.01)}}
    verdicts, checks = rule.judge("paper", [(Claim("id", "§1", "", "", ""), readings)])
    assert verdicts["verdict"].item() == rule.NOT_REPRODUCED
    assert checks["outcome"].tolist() == [FAILS, HOLDS]


@pytest.mark.parametrize("gain, right", [(0.02, rule.REPRODUCED), (-0.02, rule.NOT_REPRODUCED)])
@pytest.mark.parametrize("runs, least", [(3, 0), (60, 98)])
def test_few_runs_are_inconclusive_and_not_wrong(gain, right, runs, least):
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(100):
        checks = [intervals.mean(rng.normal(gain, 0.03, runs)) for _ in range(7)]
        found[rule.verdict([[rule.outcome(c, 0.01, "beats") for c in checks]], "most")] += 1
    assert set(found) <= {right, rule.INCONCLUSIVE} and found[right] >= least


def test_intervals_cover_the_truth():
    samples = np.random.default_rng(0).normal(size=(200, 2, 100))
    assert intervals.mean(samples[0, 0])[1:] == pytest.approx(
        ttest_1samp(samples[0, 0], 0).confidence_interval()
    )
    tops = [intervals.quantile(first, 0.95) for first, _ in samples]
    gaps = [intervals.spread_difference(2 * first, second) for first, second in samples[:60]]
    for estimates, truth in (tops, norm.ppf(0.95)), (gaps, 1):
        assert np.mean([low <= truth <= high for _, low, high in estimates]) > 0.88
        assert np.median([high - low for _, low, high in estimates]) < 1.5


def test_neighbouring_seeds_share_no_run():
    assert not set(independent_seeds(0, 100)) & {
        *independent_seeds(1, 100),
        *independent_seeds(0, 100, 1),
    }


def by_id(verdicts):
    return verdicts.set_index("id")["verdict"]


def test_nglvq_claims_on_planted_scores():
    """NGLVQ beats raw LVQ and loses to scaled LVQ, and two bad starts spoil the mixture's mean."""
    level = {"NGLVQ absolute": 0.97, "NGLVQ relative": 0.96, "LVQ raw": 0.8, "LVQ": 0.99}
    scores = {nglvq.variant(m, runs): v for m, v in level.items() for runs in nglvq.RUNS}
    scores |= {"Agglomerative": 0.8867, "K-means": 0.8867, "Gaussian mixture": 0.9667}
    rows = [
        (seed, method, 0.5 if seed < 2 and method == "Gaussian mixture" else value)
        for seed in range(100)
        for method, value in scores.items()
    ]
    table = pd.DataFrame(rows, columns=["seed", "method", "purity"]).eval(
        "ARI = purity\nNMI = purity"
    )
    sweep = pd.DataFrame({"seed": [0, 0, 1, 1], "delta": [0.2, 0.4] * 2, "purity": [0.9, 0.89] * 2})
    sweep = sweep.assign(dataset="iris", method="NGLVQ absolute")
    data = {"iris": load_dataset("iris")}
    verdicts, checks = nglvq_claims.verdicts(sweep, table.assign(dataset="iris"), data)
    found = by_id(verdicts)
    assert found["nglvq-beats-lvq"] == rule.DEPENDS
    assert found["nglvq-accuracies"] == found["nglvq-classical-methods"] == rule.REPRODUCED
    assert found["nglvq-absolute-distance"] == rule.REPRODUCED
    assert checks.set_index("id").at["nglvq-radius-matters", "outcome"] == FAILS
    assert found["nglvq-radius-matters"] == rule.INCONCLUSIVE  # One dataset of seven.
    assert found["nglvq-wine-wdbc"] == rule.UNCHECKED


@pytest.mark.parametrize("good_runs, expected", [(20, HOLDS), (0, FAILS)])
def test_a_printed_gap_is_compared_with_our_runs_and_not_their_mean(good_runs, expected):
    learners = [nglvq.variant(m, runs) for m in nglvq.LEARNERS for runs in nglvq.RUNS]
    rows = [
        (seed, method, 0.9 if method in nglvq.CLASSICAL or seed < good_runs else 0.5)
        for seed in range(100)
        for method in learners + nglvq.CLASSICAL
    ]
    table = pd.DataFrame(rows, columns=["seed", "method", "purity"]).assign(dataset="wine")
    sweep = table.query("method == @nglvq.ABSOLUTE").assign(delta=0.2)
    scores = table.assign(ARI=table["purity"], NMI=table["purity"])
    checks = nglvq_claims.verdicts(sweep, scores, {"wine": load_dataset("wine")})[1]
    assert set(checks.query("id == 'nglvq-wine-wdbc'")["outcome"]) == {expected}


def test_iris_under_leave_one_out_is_a_reproduction():
    data, protocol = {"iris": load_dataset("iris")}, hidden.Protocol([], [2], 5, 150, 3, 0)
    trained = hidden.training_sweeps(data, protocol)
    validated = hidden.validated_sweeps(data, protocol, 1)
    rivals = pd.DataFrame({"repeat": [0, 0, 1, 1], "method": [hidden.DEFAULT, "perfect"] * 2})
    rivals = rivals.assign(dataset="iris", accuracy=1, critical_sensitivity=1)
    verdicts, checks = hidden_claims.verdicts(trained, validated, rivals, data)
    found = by_id(verdicts)
    assert found["hidden-iris-leave-one-out"] == found["hidden-no-class-omitted"] == rule.REPRODUCED
    assert found["hidden-iris-training"] == rule.DEPENDS
    assert found["hidden-little-change"] == rule.REPRODUCED
    # At 0.09, scikit-learn's DBSCAN keeps 39, 38 and 31 rows of the three classes.
    assert checks.query("id == 'hidden-iris-best'")["margin"].tolist() == [1 / 31, 0.02, 0.02]
    assert verdicts.set_index("id").at["hidden-iris-best", "not_run"] == ""  # It needs no other.
    assert checks.query("id == 'hidden-comparable'")["outcome"].tolist() == [FAILS, HOLDS]
    assert found["hidden-comparable"] == rule.INCONCLUSIVE


@pytest.mark.parametrize("rival_repeats", [2, 5])
def test_ten_folds_are_paired_with_the_rivals_by_repeat(rival_repeats):
    data, protocol = {"wine": load_dataset("wine")}, hidden.Protocol([], [2], 5, 0, 3, 0)
    validated = hidden.validated_sweeps(data, protocol, 3)
    validated["accuracy"] = 0.9 + 0.02 * validated["repeat"]
    rivals = pd.DataFrame({"repeat": range(rival_repeats), "dataset": "wine"})
    rivals = rivals.assign(accuracy=0.8 + 0.02 * rivals["repeat"], critical_sensitivity=1)
    rivals = pd.concat(rivals.assign(method=method) for method in (hidden.DEFAULT, "rival"))
    trained = hidden.training_sweeps(data, protocol)
    checks = hidden_claims.verdicts(trained, validated, rivals, data)[1]
    check = checks.query("id == 'hidden-comparable' and reading == 'as printed'")
    assert check[["estimate", "low", "high"]].to_numpy() == pytest.approx(0.1)


@pytest.mark.parametrize(
    "winner, expected, on_one_noisy_set",
    [
        ("DC-KNN1", rule.NOT_REPRODUCED, rule.INCONCLUSIVE),
        ("DC-KNN2 late stop", rule.DEPENDS, rule.DEPENDS),
    ],
)
def test_dcknn_claims_on_planted_scores(winner, expected, on_one_noisy_set):
    methods = BASELINES + [f"DC-KNN{n} {version}".strip() for n in (1, 2) for version in VERSIONS]
    names = ["wdbc", "ilpd", "Computers", "ScreenType", "StarLightCurves", "yeast-n"]
    columns = {"dataset": [*names, f"yeast-n{ONE_ATTRIBUTE}"], "method": methods}
    columns |= {"seed": range(5), "K": [1, 2]}
    runs = pd.MultiIndex.from_product(columns.values(), names=[*columns]).to_frame(index=False)
    runs["accuracy"] = runs["method"].map({winner: 0.9, "KNN": 0.8}).fillna(0.7)
    endings = pd.DataFrame(columns=["dataset", "version", "converged", "unchanged_by_units"])
    cases = [Case(name, None, np.zeros(569), None, np.arange(190), 0) for name in names]
    found = by_id(dcknn_claims.verdicts(runs, endings, cases)[0])
    assert found["dcknn-beats-baselines"] == found["dcknn-centroids-best"] == expected
    assert found["dcknn-noise"] == on_one_noisy_set
    assert found["dcknn-little-data"] == rule.UNCHECKED


def test_the_small_datasets_are_those_of_at_most_400_rows():
    sizes = {name: len(load_dataset(name)[1]) for name in dcknn_claims.DATASETS[:-2]}
    assert {name for name, size in sizes.items() if size <= 400} == set(dcknn_claims.SMALL)


def test_the_trial_objects_to_a_reversal_and_not_to_a_doubt():
    steady = pd.DataFrame(rule.REPRODUCED, list("abcdefgh"), range(5))
    steady.loc["a", 1] = rule.INCONCLUSIVE
    assert trial.faults(steady) == []
    steady.loc["b", 2] = rule.NOT_REPRODUCED
    assert trial.faults(steady) == ["b changes between two firm verdicts."]
    steady.loc[["c", "d"], 1] = rule.INCONCLUSIVE
    assert len(trial.faults(steady)) == 3
