"""Confidence intervals for held-out scores, when a subject's samples are not independent.

Every interval is Clopper and Pearson's for a proportion, at an *effective* sample size: the number
of independent samples that would give the same variance (Korn and Graubard, 1998). Unlike a
bootstrap interval, it does not shrink to a point when all the answers are right.
"""

import numpy as np
import pandas as pd
from scipy import stats

from hcl._validation import Array
from hcl.study.evaluation import SCORES, TIE

ONE_SIDED_RISK = 0.025  # At each end of a 95% interval.
N_BINS = 8  # Of a reliability plot.
MIN_BIN = 10  # A bin with fewer samples joins the one before it.


def _effective_size(right: Array, weights: Array, subjects: Array) -> float:
    """The effective sample size of the mean of ``right``, under ``weights`` that sum to 1."""
    subjects, mean = pd.factorize(subjects)[0], weights @ right
    if_independent = 1 / np.square(weights).sum()
    if_subjects_agree = 1 / np.square(np.bincount(subjects, weights)).sum()
    variance = np.square(np.bincount(subjects, weights * (right - mean))).sum()
    if variance < TIE**2:
        return if_subjects_agree
    observed = mean * (1 - mean) / variance
    # Most errors may come from a few subjects, of whom the file has none by chance. So a subject's
    # samples count as more than one only if they still would with one such subject added.
    unseen_variance = 1 / if_subjects_agree**2
    cautious = mean * (1 - mean) / (variance + unseen_variance)
    return min(observed, if_independent, max(cautious, if_subjects_agree))


def interval(
    right: Array, subjects: Array, weights: Array | None = None, upper_risk: float = ONE_SIDED_RISK
) -> tuple[float, float]:
    """The interval for the proportion of answers that are ``right``, under any ``weights``."""
    weights = np.ones(len(right)) if weights is None else weights
    weights = weights / weights.sum()
    size = _effective_size(right, weights, subjects)
    hits, misses = size * (weights @ right), size * (weights @ ~right)
    low = stats.beta.ppf(ONE_SIDED_RISK, hits, misses + 1) if hits else 0.0
    high = stats.beta.isf(upper_risk, hits + 1, misses) if misses else 1.0
    return low, high


def _recall_intervals(right: Array, y: Array, groups: Array, upper_risk: float) -> Array:
    """``[class, low or high]``."""
    members = [y == code for code in range(y.max() + 1)]
    ends = [interval(right[mask], groups[mask], upper_risk=upper_risk) for mask in members]
    return np.array(ends)


def recalls(predicted: pd.DataFrame, labels: pd.Series, groups: Array) -> pd.DataFrame:
    """Recall by method and class, with its 95% interval. ``predicted`` holds class codes."""
    y, classes = pd.factorize(labels)
    tables = {}
    for method, answers in predicted.items():
        right = answers.to_numpy() == y
        low, high = _recall_intervals(right, y, groups, ONE_SIDED_RISK).T
        recall = np.bincount(y, right) / np.bincount(y)
        columns = {"recall": recall, "low": low, "high": high}
        tables[method] = pd.DataFrame(columns, classes.astype(str))
    return pd.concat(tables, names=["method", "class"])


def score_intervals(
    predicted: pd.DataFrame, y: Array, groups: Array
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The low and the high ends ``[method, score]`` of each score's 95% interval.

    The worst recall is at least the lowest of the classes' lower ends, unless the interval of the
    truly worst class is too high. But any class can be unlucky and give too low an upper end, so
    there the classes share the risk (Bonferroni).
    """
    low, high = {}, {}
    for method, answers in predicted.items():
        right = answers.to_numpy() == y
        accuracy = interval(right, groups)
        balanced = interval(right, groups, weights=1 / np.bincount(y)[y])
        worst = _recall_intervals(right, y, groups, ONE_SIDED_RISK / (y.max() + 1)).min(axis=0)
        low[method], high[method] = zip(accuracy, balanced, worst)
    return pd.DataFrame(low, SCORES).T, pd.DataFrame(high, SCORES).T


def reliability(probabilities: pd.DataFrame, labels: pd.Series, groups: Array) -> pd.DataFrame:
    """By bin of probability: its mean, and how often the class was the true one, with an interval.

    Each sample counts once for every class that ``probabilities`` has a column for.
    """
    stated = probabilities.to_numpy().ravel()
    is_true = (labels.to_numpy()[:, None] == probabilities.columns.to_numpy()).ravel()
    subjects = groups.repeat(probabilities.shape[1])
    bins = np.digitize(stated, np.arange(1, N_BINS) / N_BINS)
    is_large = np.bincount(bins) >= MIN_BIN
    merged = is_large.cumsum().clip(min=1)[bins]  # Only a large bin starts a new number.
    rows = []
    for in_bin in (merged == number for number in np.unique(merged)):
        low, high = interval(is_true[in_bin], subjects[in_bin])
        rows.append((stated[in_bin].mean(), is_true[in_bin].mean(), low, high, in_bin.sum()))
    return pd.DataFrame(rows, columns=["probability", "observed", "low", "high", "size"])
