"""A few planned comparisons of methods, over datasets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hcl.experiments import intervals
from hcl.experiments.intervals import CONFIDENCE, Estimate
from hcl.study.evaluation import MARGIN, TIE

BETTER, WORSE, EQUIVALENT, UNSETTLED = "better", "worse", "equivalent", "too little data"
WILCOXON, STUDENT = "Wilcoxon", "Student"
COLUMNS = [
    "method",
    "rival",
    "difference",  # Hodges and Lehmann's estimate under Wilcoxon's test, and else the mean.
    "low",
    "high",
    "median",
    "wins",
    "ties",
    "losses",
    "verdict",
    "test",
    "mean",
]


def _verdict(difference: Estimate) -> str:
    """What an interval shows. A figure of the intervals therefore cannot disagree with it."""
    if -MARGIN < difference.low and difference.high < MARGIN:
        return EQUIVALENT
    if difference.low > TIE:
        return BETTER
    return WORSE if difference.high < -TIE else UNSETTLED


def contrasts(scores: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """For each pair of columns of ``scores[dataset, method]``, the first less the second."""
    return contrasts_of_gaps({(a, b): scores[a] - scores[b] for a, b in pairs})


def contrasts_of_gaps(gaps_by_pair: Mapping[tuple[str, str], pd.Series]) -> pd.DataFrame:
    """A row for each pair of methods, from their differences on the datasets.

    The pairs are one family: their intervals are widened so that all of them hold together with
    95% confidence (Bonferroni). Each further pair therefore costs power.
    """
    confidence = 1 - (1 - CONFIDENCE) / max(len(gaps_by_pair), 1)
    rows = []
    for pair, all_gaps in gaps_by_pair.items():
        gaps = all_gaps.mask(all_gaps.abs() <= TIE, 0).dropna()
        difference, test = _difference(gaps, confidence)
        counts = (gaps > 0).sum(), (gaps == 0).sum(), (gaps < 0).sum()
        verdict = _verdict(difference)
        rows.append((*pair, *difference, gaps.median(), *counts, verdict, test, gaps.mean()))
    return pd.DataFrame(rows, columns=COLUMNS)


def _difference(gaps: pd.Series, confidence: float) -> tuple[Estimate, str]:
    """Wilcoxon's interval, or Student's if there are too few datasets for it, and which it is.

    The number of datasets alone decides, so that the results cannot choose their own test.
    """
    if len(gaps) < 3 and not gaps.std() > TIE:  # Two equal gaps would pass for certainty.
        return Estimate(gaps.mean(), -np.inf, np.inf), STUDENT
    by_ranks = intervals.pseudomedian(gaps, confidence)
    if np.isfinite(by_ranks.high):
        return by_ranks, WILCOXON
    return intervals.mean(gaps, confidence), STUDENT


def sentence(contrast: pd.Series) -> str:
    """One row of `contrasts` in words, without a full stop."""
    method, rival = contrast["method"], contrast["rival"]
    findings = {
        BETTER: f"is significant, in favour of {method}",
        WORSE: f"is significant, in favour of {rival}",
        EQUIVALENT: "is less than one point",
        UNSETTLED: "is not significant",
    }
    points, low, high = (100 * contrast[column] for column in ("difference", "low", "high"))
    interval = f"an interval from {low:+z.1f} to {high:+z.1f}"
    if not np.isfinite(high):
        interval = "too few datasets for an interval"
    return (
        f"The difference between {method} and {rival} {findings[contrast['verdict']]} "
        f"({points:+z.1f} points, with {interval}; "
        f"won {contrast['wins']}, tied {contrast['ties']}, lost {contrast['losses']})"
    )
