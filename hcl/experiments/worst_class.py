"""Tuning for the worst class, against exact unions and against the usual remedies."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from hcl._validation import Array
from hcl.beyond.worst_class import CriticalSensitivityClassifier
from hcl.hidden.classifier import HiddenClassClassifier
from hcl.hidden.union import contingency, optimal_union
from hcl.metrics import critical_sensitivity
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation, models

TUNED, UNTUNED, THRESHOLD = "Worst-class tuned", "Same model, untuned", "Threshold tuner"
SMOTED = "SMOTE, logistic"
N_TREES, N_ROUNDS = 50, 30  # Of the forests, and of boosting.
INNER_FOLDS = 3  # For every tuning. The default of 5 would take half as long again.


def unions_of_two_gaussians(cell_counts: list[int], n_samples: int, seed: int) -> pd.DataFrame:
    """The exact union's critical sensitivity on its training samples, and on new ones.

    The classes are N(0, 1) with 200 samples and N(2, 1) with 50, cut into intervals of equal counts.
    """
    rng, rows = np.random.default_rng(seed), []
    y, means = np.repeat([0, 1], [200, 50]), np.array([0, 2])
    for n_cells, _ in product(cell_counts, range(n_samples)):
        x = rng.normal(means[y])
        cuts = np.quantile(x, np.arange(1, n_cells) / n_cells)
        union = optimal_union(contingency(y, cuts.searchsorted(x), 2, n_cells))
        probabilities = np.diff(norm.cdf(np.r_[-np.inf, cuts, np.inf] - means[:, None]))
        recalls = [probabilities[i, union.assignment == i].sum() for i in (0, 1)]
        rows.append((n_cells, "on the training samples", union.critical_sensitivity))
        rows.append((n_cells, "on new samples", min(recalls)))
    return pd.DataFrame(rows, columns=["cells", "scored", evaluation.SE])


def weighted_methods(seed: int) -> dict[str, Any]:
    """The standard classifiers that take class weights."""
    methods = models.standard_methods(seed, class_weight="balanced")
    del methods["KNN"]
    methods["Random forest"].set_params(n_estimators=N_TREES)
    methods["Gradient boosting"].set_params(max_iter=N_ROUNDS)
    return methods


def _tuned_and_untuned(
    X: Array, y: Array, new: Array, model: Any, names: tuple[str, str], seed: int
) -> dict[str, Array]:
    """A model's predictions with the tuning and without, under these two ``names``."""
    tuned = CriticalSensitivityClassifier(model, cv=INNER_FOLDS, random_state=seed).fit(X, y)
    return {names[0]: tuned.predict(new), names[1]: tuned.estimator_.predict(new)}


def _with_threshold(X: Array, y: Array, new: Array, model: Any) -> dict[str, Array]:
    """The predictions of scikit-learn's threshold tuner, for two classes."""
    scoring, folds = make_scorer(critical_sensitivity), min(INNER_FOLDS, np.bincount(y).min())
    tuner = TunedThresholdClassifierCV(model, scoring=scoring, cv=folds)
    return {THRESHOLD: tuner.fit(X, y).predict(new)}


def _with_smote(X: Array, y: Array, new: Array, seed: int) -> dict[str, Array]:
    """The predictions of logistic regression after SMOTE has evened out the classes."""
    smote = SMOTE(k_neighbors=int(np.clip(np.bincount(y).min() - 1, 1, 5)), random_state=seed)
    return {SMOTED: make_pipeline(smote, LogisticRegression(max_iter=1000)).fit(X, y).predict(new)}


def remedies(data: Mapping[str, Dataset], folds: int, repeats: int, seed: int) -> pd.DataFrame:
    """The `evaluation.cross_validate` records of our tuning and of its rivals."""
    weighted = weighted_methods(seed)
    methods: dict[str, Any] = {
        TUNED: partial(_tuned_and_untuned, model=None, names=(TUNED, UNTUNED), seed=seed)
    }
    for name, model in weighted.items():
        names = f"{name}, tuned", name
        methods[name] = partial(_tuned_and_untuned, model=model, names=names, seed=seed)
    methods[SMOTED] = partial(_with_smote, seed=seed)
    methods["Balanced forest"] = BalancedRandomForestClassifier(N_TREES, random_state=seed)
    methods["Hidden classes"] = HiddenClassClassifier(random_state=seed)
    records = [evaluation.cross_validate(methods, data, folds, seed, repeats)]
    tallies = records[0].groupby("dataset")["tally"].first()  # Each has a column for each class.
    if binary := {name: data[name] for name in data if tallies[name].shape[1] == 2}:
        tuner = {THRESHOLD: partial(_with_threshold, model=weighted["Logistic regression"])}
        records.append(evaluation.cross_validate(tuner, binary, folds, seed, repeats))
    return pd.concat(records, ignore_index=True)


def by_single_folds(records: pd.DataFrame) -> pd.Series:
    """By method, the mean of each fold's own worst recall."""
    worst = evaluation.score_table(records["tally"])[evaluation.SE]
    return worst.groupby(records["method"]).mean()
