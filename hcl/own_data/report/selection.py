"""The model comparison on a user's table: which methods are compared, and which is chosen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

from hcl._validation import Array
from hcl.beyond.worst_class import CriticalSensitivityClassifier
from hcl.experiments.your_data_contest import BalancedKNN
from hcl.own_data.files.spelling import fold, matching, suggest
from hcl.own_data.report.uncertainty import ONE_SIDED_RISK
from hcl.study import evaluation, models

LARGE_FILE = 10_000  # Above this many samples the SVM is left out, and the slow methods economise.
LARGE_FILE_SETTINGS: dict[str, dict[str, float]] = {
    "Random forest": {"n_estimators": 50, "max_samples": 3000},
    "Gradient boosting": {"max_iter": 50, "learning_rate": 0.2, "max_bins": 63},
    "Worst-class tuned": {"cv": 2},
}
N_RESAMPLES = 1000
UNDRAWN_WEIGHT = 1e-12  # For a subject that a resample lacks, so that no class is ever empty.
MAX_COST_OF_SIMPLICITY = 0.02  # With a small class, far larger differences are not significant.
BASELINE = "Commonest class"
EVERY_METHOD = "all"
# What each method does, from the simplest to the most complex: by how much it stores to decide.
ABOUT = {
    BASELINE: "gives every sample the commonest class, whatever its features",
    "Logistic regression": "scores each class by a weighted sum of the features",
    "NGLVQ": "gives a sample the class of the nearest of a few learnt prototypes",
    "DC-KNN2": "splits each class into subgroups, and takes the class of the nearest centre",
    "Soft NGLVQ": "scores each class, or each of its subgroups, by a sum of one curve per column",
    "Hidden classes": "clusters the samples, and gives each cluster the class that helps the worst",
    "KNN": "lets the most similar training samples vote",
    "DC-KNN1": "lets the most similar samples vote, with feature weights for each subgroup",
    "Soft DC-KNN": "weighs the votes of similar training samples by a distance that it learns",
    "SVM": "draws a smooth boundary between the classes, resting on the samples nearest to it",
    "Random forest": "averages many decision trees, each grown on a resample of the data",
    "Gradient boosting": "adds up small decision trees, each correcting the errors of those before",
    "Worst-class tuned": "averages two models, and weights the classes to lift the worst recall",
}
# One method of each kind. The papers' methods seldom win, and are run only on request.
USUAL = [BASELINE, "Logistic regression", "Soft NGLVQ", "SVM", "Random forest", "Gradient boosting"]


def _every_method(n_samples: int, seed: int, choose_by: str) -> dict[str, Any]:
    """Default settings, scaled to the file. Classes weigh alike if the score counts them alike."""
    class_weight = None if choose_by == "accuracy" else "balanced"
    methods = models.paper_methods(seed) | models.soft_methods(seed, class_weight)
    methods["Worst-class tuned"] = CriticalSensitivityClassifier(random_state=seed)
    methods |= models.standard_methods(seed, class_weight) | {BASELINE: DummyClassifier()}
    n_neighbors = int(np.clip(n_samples // 5, 1, 5))
    methods["KNN"] = (BalancedKNN if class_weight else KNeighborsClassifier)(n_neighbors)
    methods["Gradient boosting"].set_params(min_samples_leaf=int(np.clip(n_samples // 10, 1, 20)))
    methods["SVM"].set_params(break_ties=True)  # So that its scores agree with its answers.
    if n_samples > LARGE_FILE:
        for name, settings in LARGE_FILE_SETTINGS.items():
            methods[name].set_params(**settings)
    return methods


def methods_to_compare(
    n_samples: int, seed: int, choose_by: str = evaluation.SE, only: str = ""
) -> dict[str, Any]:
    """The usual methods, or ``only`` those that are named with commas between them, or "all"."""
    if choose_by not in evaluation.SCORES:
        raise ValueError(f"choose_by is {choose_by!r}. {suggest(choose_by, evaluation.SCORES)}")
    methods = _every_method(n_samples, seed, choose_by)
    if fold(only) == EVERY_METHOD:
        names = list(ABOUT)
    elif only:
        return {name: methods[name] for name in map(_method_name, only.split(","))}
    else:
        names = [*USUAL, "Worst-class tuned" if choose_by == evaluation.SE else "Soft DC-KNN"]
    return {name: methods[name] for name in names if name != "SVM" or n_samples <= LARGE_FILE}


def _method_name(typed: str) -> str:
    if not (named := matching(typed, ABOUT)):
        raise ValueError(f"There is no method {typed.strip()!r}. {suggest(typed, ABOUT)}")
    return named[0]


def bootstrap_scores(predicted: pd.DataFrame, y: Array, groups: Array, seed: int) -> pd.DataFrame:
    """Scores ``[draw, (score, method)]`` when the subjects are resampled, alike for all methods."""
    rng, right = np.random.default_rng(seed), (predicted.to_numpy() == y[:, None]).astype(float)
    members = csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    n_groups, draws = groups.max() + 1, []
    for _ in range(N_RESAMPLES):
        times_drawn = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
        weighted = members * (times_drawn[groups] + UNDRAWN_WEIGHT)
        hits, sizes = weighted @ right, weighted.sum(axis=1)
        recall = hits / sizes[:, None]
        draws.append(np.r_[hits.sum(axis=0) / sizes.sum(), recall.mean(axis=0), recall.min(axis=0)])
    return pd.DataFrame(draws, columns=pd.MultiIndex.from_product([evaluation.SCORES, predicted]))


@dataclass(frozen=True)
class Choice:
    """The outcome of the comparison."""

    score: str  # What decided it.
    best: list[str]  # The methods with the highest score, simplest first.
    level: list[str]  # Those and all that are not significantly worse, simplest first.
    chosen: str
    beats_guessing: bool


def choose(scores: pd.DataFrame, draws: pd.DataFrame, choose_by: str, sizes: Array) -> Choice:
    """The simplest method that is neither significantly nor much worse than the best.

    ``draws`` are the `bootstrap_scores`, and ``sizes`` the numbers of samples in the classes.
    """
    if not scores[choose_by].any():  # Every method misses some class altogether.
        choose_by = "balanced_accuracy"
    names = [name for name in ABOUT if name in scores.index and name != BASELINE] or [BASELINE]
    values = scores.loc[names, choose_by]
    best = values.index[values >= values.max() - evaluation.TIE].tolist()
    leads = draws[choose_by][names].rsub(draws[choose_by][best[0]], axis=0)
    level = [n for n in names if n in best or leads[n].quantile(ONE_SIDED_RISK) <= evaluation.TIE]
    least = values.max() - MAX_COST_OF_SIMPLICITY - evaluation.TIE
    good_enough = next(name for name in level if values[name] >= least)
    # A method can escape significance by being noisy. It must not pass a simpler and better one.
    chosen = next(name for name in names if values[name] >= values[good_enough] - evaluation.TIE)
    # Any way of guessing has a balanced accuracy of one over the number of classes. The best of
    # many methods passes that by luck more often than one does, so they divide the risk.
    chance, risk = 1 / len(sizes), ONE_SIDED_RISK / len(names)
    luck = ndtri(1 - risk) * chance * np.sqrt((chance * (1 - chance) / sizes).sum())
    beats_guessing = (
        scores["balanced_accuracy"][chosen] > chance + luck
        and draws["balanced_accuracy"][chosen].quantile(risk) > chance
    )
    return Choice(choose_by, best, level, chosen, bool(beats_guessing))
