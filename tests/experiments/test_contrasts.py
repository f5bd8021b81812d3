import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp, wilcoxon

from hcl.experiments import ablation, intervals
from hcl.experiments.contrasts import contrasts, sentence
from hcl.experiments.subgroups.protocol import random_mergers
from hcl.study.datasets import read


def test_the_four_verdicts_and_bonferroni():
    noise = np.linspace(-1, 1, 16) ** 3
    gaps = {
        "up": 0.03 + 0.01 * noise,
        "down": -0.03 + 0.01 * noise,
        "same": 0.001 * noise,
        "wild": 0.1 * noise,
    }
    scores = 0.8 + pd.DataFrame(gaps).assign(base=0)
    table = contrasts(scores, [(name, "base") for name in gaps])
    assert table["verdict"].tolist() == ["better", "worse", "equivalent", "too little data"]
    expected = intervals.pseudomedian(gaps["wild"], 1 - 0.05 / 4)
    assert table.loc[3, ["difference", "low", "high"]].tolist() == pytest.approx(expected)
    assert "not significant (+0.0 points, with an interval from -" in sentence(table.iloc[3])
    assert "in favour of base (-3.0 points" in sentence(table.iloc[1])


@pytest.mark.parametrize("n, risk", [(6, 0.05), (17, 0.05), (17, 0.05 / 8), (40, 0.01)])
def test_the_interval_is_what_scipys_wilcoxon_does_not_reject(n, risk):
    values = np.random.default_rng(n).exponential(size=n)
    _, low, high = intervals.pseudomedian(values, 1 - risk)
    centres = low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9
    rejected = [wilcoxon(values - centre, method="exact").pvalue <= risk for centre in centres]
    assert rejected == [True, False, False, True]


def test_the_pseudomedian_by_hand():
    # The Walsh averages are 0, 1, 2, 5, 6 and 10.
    assert intervals.pseudomedian([0, 2, 10]) == (3.5, -np.inf, np.inf)
    assert intervals.pseudomedian([0, 2, 10], 0.5) == (3.5, 1, 6)


@pytest.mark.parametrize(
    "interval, draw, truth, most",
    [
        (intervals.pseudomedian, lambda rng: rng.standard_cauchy(17), 0, 0.975),
        (intervals.pseudomedian, lambda rng: rng.integers(-2, 3, 17), 0, 1),  # Zeros and ties.
        (intervals.mean, lambda rng: rng.normal(1, size=4), 1, 0.975),
        (lambda v: intervals.quantile(v, 0.9), lambda rng: rng.uniform(size=100), 0.9, 0.985),
    ],
)
def test_intervals_cover_the_truth_95_times_in_100(interval, draw, truth, most):
    rng = np.random.default_rng(0)
    _, low, high = np.transpose([interval(draw(rng)) for _ in range(600)])
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= most


def test_one_large_win_does_not_hide_many_small_ones():
    gaps = np.r_[np.zeros(4), np.linspace(0.005, 0.03, 12), 0.4]
    (row,) = contrasts(pd.DataFrame({"a": gaps, "b": 0}), [("a", "b")]).itertuples()
    assert ttest_1samp(gaps, 0).pvalue > 0.05
    assert (row.verdict, row.test, row.wins, row.ties) == ("better", "Wilcoxon", 13, 4)
    assert row.difference < 0.02 < row.mean == pytest.approx(gaps.mean())


def test_rounding_errors_are_not_wins():
    scores = pd.DataFrame({"a": [0.1 + 0.2] * 12 + [0.5] * 5, "b": 0.3})
    (row,) = contrasts(scores, [("a", "b")]).itertuples()
    assert (row.low, row.wins, row.verdict) == (0, 5, "too little data")


def test_five_datasets_are_too_few_for_wilcoxon_and_get_students_interval():
    gaps = [0.03, 0.05, 0.04, 0.08, 0.06]
    (row,) = contrasts(pd.DataFrame({"a": gaps, "b": 0}), [("a", "b")]).itertuples()
    assert (row.test, row.verdict) == ("Student", "better")
    assert (row.low, row.high) == pytest.approx(ttest_1samp(gaps, 0).confidence_interval())


@pytest.mark.parametrize("n_datasets", [1, 2])
def test_a_tie_is_no_win_and_two_datasets_prove_nothing(n_datasets):
    (row,) = contrasts(pd.DataFrame({"a": [0.9] * n_datasets, "b": 0.9}), [("a", "b")]).itertuples()
    assert (row.wins, row.ties, row.verdict) == (0, n_datasets, "too little data")


def test_ablation_finds_the_part_that_the_data_needs():
    X = np.random.default_rng(0).uniform(size=(600, 4))
    data = {"stripes": (pd.DataFrame(X), pd.Series(np.sin(14 * X[:, 0]) > 0))}
    for variants, needed in (
        (ablation.granule_variants, "no granules"),
        (ablation.neighbor_variants, "no learnt weights"),
    ):
        chosen = {name: variants(0)[name] for name in (ablation.WHOLE, needed, "no ranks")}
        lost = ablation.ablate(chosen, data, 3, 0)[1].set_index("rival")["difference"]
        assert lost[needed] > 0.05 > abs(lost["no ranks"])


def test_subgroups_gain_only_once_crossed_classes_are_merged(tmp_path):
    # Opposite corners of a square get one class, which no additive model can then separate.
    corner = np.arange(200) % 4
    centres = np.empty((4, 2))
    centres[np.argsort(random_mergers(4, 1, 0)[0])] = [[3, 3], [-3, -3], [3, -3], [-3, 3]]
    table = pd.DataFrame(np.random.default_rng(0).normal(centres[corner]), columns=["a", "b"])
    path = tmp_path / "corners.csv"
    table.assign(target=corner).to_csv(path, index=False)
    gains = ablation.subgroup_gains({"corners": read(path)}, [str(path)], 2, 0).set_index("classes")
    assert gains.at["merged", "gain"] > 30 and gains.at["ordinary", "gain"] == 0
    assert gains["chose_subgroups"].to_dict() == {"ordinary": 0, "merged": 1}
