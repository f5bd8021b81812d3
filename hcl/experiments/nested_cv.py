"""Repeated, nested cross-validation of many methods on the same folds."""

import math
import time
from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from hcl._labels import ClassNumbering
from hcl._validation import check_count
from hcl.experiments.contrasts import contrasts_of_gaps
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation
from hcl.study.comparison_results import Comparison
from hcl.study.evaluation import KEYS, SCORES
from hcl.study.folds import fold_groups
from hcl.study.parallel import grid_table

FOLD = [*KEYS, "repeat", "fold"]
TIE_DIGITS = 9  # Candidates whose scores agree this far are tied, and the first is chosen.
Candidates = dict[str, list[Any]]  # By method, the estimators among which tuning chooses.


def nested_fits(
    methods: Candidates,
    data: Mapping[str, Dataset],
    folds: int,
    seed: int,
    n_jobs: int | None = None,
    repeats: int = 1,
    repeat_up_to: float = math.inf,
) -> pd.DataFrame:
    """The `evaluation.tally` of every candidate, in the outer and inner folds.

    A dataset of more than ``repeat_up_to`` samples is divided into folds only once.
    """
    check_count("folds", folds, 3 if any(len(models) > 1 for models in methods.values()) else 2)
    check_count("repeats", repeats)
    tasks = []
    for name, dataset in data.items():
        n_repeats = repeats if dataset.n_samples <= repeat_up_to else 1
        for method, repeat in product(methods, range(n_repeats)):
            marks = {"dataset": name, "method": method, "repeat": repeat}
            tasks.append((marks, (methods[method], dataset, folds, seed, repeat)))
    return evaluation.with_tallies(grid_table(_nested_folds, tasks, "fits", n_jobs))


def _nested_folds(
    candidates: list[Any], data: Dataset, folds: int, seed: int, repeat: int
) -> pd.DataFrame:
    """Train each candidate without one fold and, if there is a choice, without two.

    A model trained without folds i and j is an ``inner`` model for both. Its tally on j helps to
    choose the candidate for ``fold`` i, and the other way round.
    """
    labels, groups = data.y.to_numpy(), fold_groups(data)
    numbering = ClassNumbering(labels)
    codes = numbering.encode(labels)
    tests = [test for _, test in evaluation.repeated_splits(data, folds, seed, repeat)]
    outer = list(combinations(range(folds), 1))
    inner = list(combinations(range(folds), 2)) if len(candidates) > 1 else []
    rows = []
    for left_out in outer + inner:
        train = np.setdiff1d(np.arange(len(labels)), np.concatenate([tests[i] for i in left_out]))
        X = evaluation.prepare(data.X, train)
        for candidate, estimator in enumerate(candidates):
            marks = {"candidate": candidate, "inner": left_out in inner}
            start = time.perf_counter()
            predict = evaluation.fit_on_labels(
                estimator, X[train], labels[train], groups[train], numbering
            )
            # Reversing one fold gives itself, and reversing two gives each the other.
            for tested, served in zip(left_out, reversed(left_out)):
                test = tests[tested]
                tally = evaluation.tally(codes[test], predict(X[test]), data.n_classes)
                seconds = round(time.perf_counter() - start, 5)
                rows += evaluation.tally_rows(tally, **marks, fold=served, seconds=seconds)
    return pd.DataFrame(rows)


def tuned_scores(fits: pd.DataFrame, peek: bool = False) -> pd.DataFrame:
    """`evaluation.summarise`, where each score comes from the candidates that are best for it.

    The inner folds, if a method has any, choose the candidate. With ``peek``, each test fold
    chooses for itself.
    """
    uses_inner_folds = fits.groupby("method")["inner"].transform("any") & (not peek)
    choosing = fits[fits["inner"] == uses_inner_folds]
    pooled = choosing.groupby([*FOLD, "candidate"], sort=False)["tally"].sum()
    merits = evaluation.score_table(pooled).round(TIE_DIGITS).reset_index()
    tables = []
    for score in SCORES:
        winners = merits.loc[merits.groupby(FOLD, sort=False)[score].idxmax(), [*FOLD, "candidate"]]
        chosen = winners.merge(fits[~fits["inner"]])
        tables.append(evaluation.summarise(chosen)[[score, f"{score}_sd"]])
    return pd.concat(tables, axis=1)


def timings(fits: pd.DataFrame) -> pd.DataFrame:
    """The mean seconds for one fit and prediction, ``[dataset, method]``."""
    return evaluation.by_method(fits[~fits["inner"]].groupby(KEYS, sort=False)["seconds"].mean())


def tabulate(fits: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> Comparison:
    """The tables for `nested_fits`, with these ``pairs`` of methods contrasted.

    If one method of a pair has more candidates, only as many of them count as the other has.
    """
    budgets = (fits.groupby("method")["candidate"].max() + 1).rename("candidates")
    shared = [min(budgets[method], budgets[rival]) for method, rival in pairs]
    limits = {*shared, budgets.max()}
    within = {limit: tuned_scores(fits[fits["candidate"] < limit]) for limit in limits}
    scores = within[budgets.max()]
    per_method = scores[SCORES].groupby("method", sort=False)
    spreads = [per_method.median().add_suffix("_median"), per_method.std().add_suffix("_sd")]
    summary = per_method.mean().join(spreads).assign(seconds=timings(fits).median())

    tables = []
    for score in SCORES:
        gaps = {}
        for (method, rival), limit in zip(pairs, shared):
            values = evaluation.by_method(within[limit][score])
            gaps[method, rival] = values[method] - values[rival]
        table = contrasts_of_gaps(gaps)
        table.insert(table.columns.get_loc("test"), "candidates", shared)
        table.insert(0, "score", score)
        tables.append(table)
    pairwise = pd.concat(tables, ignore_index=True)
    return Comparison(scores.join(budgets), summary.join(budgets), pairwise)
