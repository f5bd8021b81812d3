import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve

from hcl.own_data.report import uncertainty


@pytest.mark.parametrize("visits", [1, 5])
def test_a_recalls_interval_counts_subjects_and_not_their_samples(visits):
    labels = pd.Series(np.repeat(["z"] * 20 + ["a"] * 10, visits))
    predicted = pd.DataFrame({"m": np.repeat([0] * 15 + [1] * 15, visits)})
    table = uncertainty.recalls(predicted, labels, np.arange(30).repeat(visits)).loc["m"]
    for name, right, size in ("z", 15, 20), ("a", 10, 10):
        interval = binomtest(right, size).proportion_ci(method="exact")
        assert table.loc[name].tolist() == pytest.approx([right / size, *interval])


def test_twenty_right_answers_are_not_certainty():
    y = np.arange(20) % 2
    low, high = uncertainty.score_intervals(pd.DataFrame({"m": y}), y, np.arange(20))
    assert low.loc["m"].tolist() == pytest.approx([0.025 ** (1 / n) for n in (20, 20, 10)])
    assert high.loc["m"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "subjects_per_class, recalls, visits, widest",
    [
        ([20] * 6, [0.8] * 6, 1, 0.5),
        ([100, 10], [0.8, 0.8], 1, 0.5),
        ([100, 10], [0.99, 0.5], 1, 0.7),
        ([10, 10], [0.95, 0.95], 20, 0.5),
        ([100, 100], [0.9, 0.7], 5, 0.2),
    ],
)
def test_all_three_intervals_cover_the_truth(subjects_per_class, recalls, visits, widest):
    rng, n_trials = np.random.default_rng(0), 500
    groups = np.arange(sum(subjects_per_class)).repeat(visits)
    y = np.repeat(range(len(recalls)), subjects_per_class)[groups]
    # Nine in ten samples share their subject's luck.
    own, shared, mix = rng.random((3, len(y), n_trials))
    luck = np.where(mix < 0.9, shared[groups], own)
    chance = np.array(recalls)[y]
    predicted = pd.DataFrame(np.where(luck < chance[:, None], y[:, None], -1))
    low, high = uncertainty.score_intervals(predicted, y, groups)
    truth = [chance.mean(), np.mean(recalls), min(recalls)]
    assert ((low <= truth) & (high >= truth)).mean().min() >= 0.93
    assert (high - low).mean().max() < widest


def test_reliability_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    stated = rng.random(1000)
    labels = pd.Series(np.where(rng.random(1000) < stated**2, "ill", "well"))
    table = uncertainty.reliability(pd.DataFrame({"ill": stated}), labels, np.arange(1000))
    expected = calibration_curve(labels == "ill", stated, n_bins=uncertainty.N_BINS)
    assert np.allclose(table[["observed", "probability"]].T, expected)


def test_reliability_counts_subjects_and_joins_small_bins():
    stated = np.repeat([0.1] * 20 + [0.3] + [0.9] * 10, 5)
    labels = pd.Series(np.repeat(["ill"] * 4 + ["well"] * 17 + ["ill"] * 10, 5))
    table = uncertainty.reliability(pd.DataFrame({"ill": stated}), labels, np.arange(31).repeat(5))
    assert table["size"].tolist() == [105, 50]
    expected = [binomtest(*counts).proportion_ci(method="exact") for counts in [(4, 21), (10, 10)]]
    assert np.allclose(table[["low", "high"]], expected)
