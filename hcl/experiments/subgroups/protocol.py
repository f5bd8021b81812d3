"""The gain from subgroups on real data, with and without known subclasses."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC

from hcl._labels import class_codes, stratified_subsample
from hcl._validation import Array, check_count
from hcl.beyond.subgroups import SubgroupClassifier, class_of_subgroups, predict_classes
from hcl.experiments.subgroups.simulation import measured_separation
from hcl.inspection.membership import membership
from hcl.own_data.files.records import Dataset
from hcl.study import models
from hcl.study.datasets import read_many
from hcl.study.evaluation import group_arguments, prepare
from hcl.study.folds import fold_groups, splits
from hcl.study.parallel import grid_table

NONE, FOUND, AUTO, TRUE = "no subgroups", "found", "auto", "true subclasses"
RIGID = ["Nearest centroid", "Naive Bayes", "Linear discriminant", "Logistic regression"]
FLEXIBLE = ["KNN", "SVM", "Random forest"]
N_TREES = 30
MIN_SUBCLASS = 9  # Smaller ones are left out. This is the size of the smallest type of glass.
# Where the labels are natural subclasses: the labels that make up each class.
NATURAL: dict[str, list[list[Any]]] = {
    "glass": [[1, 2, 3], [5, 6, 7]],
    "olive": [
        ["East-Liguria", "West-Liguria", "Umbria"],
        ["Coast-Sardinia", "Inland-Sardinia"],
        ["Calabria", "North-Apulia", "South-Apulia", "Sicily"],
    ],
}
Problem = tuple[pd.DataFrame, Array, Array, Array]  # Features, classes, subclasses and fold groups.
# `membership`, or None to use ``labels_``. It is an argument because it reaches all our classifiers,
# and an edit to one of those should not outdate the standard classifiers' recorded runs.
Finder = Callable[..., tuple[Array, Array]] | None


@dataclass(frozen=True)
class Design:
    """The settings that all runs share."""

    n_mergers: int
    max_samples: int
    folds: int
    seed: int


def read_with_subclasses(
    names: list[str], min_size: int = MIN_SUBCLASS
) -> tuple[dict[str, Any], list[str]]:
    """`read_many`, where "digits" is scikit-learn's copy of the handwritten digits."""
    others = [name for name in names if name != "digits"]
    data, notes = read_many(others, min_class_size=min_size) if others else ({}, [])
    if "digits" in names:
        data["digits"] = Dataset(*load_digits(return_X_y=True, as_frame=True))
    return data, notes


def standard_families(n_subgroups: int, seed: int) -> dict[str, dict[str, Any]]:
    """By classifier, its variants. Only the rigid ones are cheap enough for `AUTO`."""
    classifiers = [
        NearestCentroid(),
        GaussianNB(var_smoothing=0.01),  # Or a feature that is constant in a subgroup decides all.
        LinearDiscriminantAnalysis(),
        LogisticRegression(max_iter=1000, tol=1e-3),
        KNeighborsClassifier(),
        SVC(),
        RandomForestClassifier(N_TREES, random_state=seed),
    ]
    families = {}
    for name, model in zip(RIGID + FLEXIBLE, classifiers):
        found = SubgroupClassifier(model, n_subgroups, seed)
        families[name] = {NONE: model, FOUND: found, TRUE: model}
        if name in RIGID:
            families[name][AUTO] = SubgroupClassifier(model, "auto", seed)
    return families


def paper_families(seed: int) -> dict[str, dict[str, Any]]:
    """The papers' methods with our defaults, and where they allow it with one subgroup a class."""
    families = {name: {FOUND: model} for name, model in models.paper_methods(seed).items()}
    for family in families.values():
        for parameter in {"prototypes_per_class", "n_subgroups"} & set(family[FOUND].get_params()):
            family[NONE] = clone(family[FOUND]).set_params(**{parameter: 1})
    return families


def random_mergers(n_labels: int, count: int, seed: int) -> list[Array]:
    """Up to ``count`` different ways to deal the labels evenly into two classes."""
    check_count("n_mergers", count)
    if n_labels < 3:
        raise ValueError("A dataset needs three classes or more to have them merged.")
    rng = np.random.default_rng(seed)
    draws = [class_codes(rng.permutation(n_labels) % 2) for _ in range(20 * count)]
    return [np.array(merger) for merger in dict.fromkeys(map(tuple, draws))][:count]


def problems(name: str, data: Dataset, design: Design, merged: bool) -> Iterator[Problem]:
    """The same stratified subsample with each merger's classes: `NATURAL` ones, or else random."""
    rng = np.random.RandomState(design.seed)
    used = np.sort(stratified_subsample(class_codes(data.y), design.max_samples, MIN_SUBCLASS, rng))
    subclasses, labels = pd.factorize(data.y.iloc[used])
    if not merged:
        mergers = [np.arange(len(labels))]
    elif classes := NATURAL.get(name):
        class_of_label = {label: code for code, parts in enumerate(classes) for label in parts}
        if unknown := set(labels) - set(class_of_label):
            raise ValueError(f"The labels {unknown} are in none of the classes {classes}.")
        mergers = [class_codes([class_of_label[label] for label in labels])]
    else:
        mergers = random_mergers(len(labels), design.n_mergers, design.seed)
    for merger in mergers:
        yield data.X.iloc[used], merger[subclasses], subclasses, fold_groups(data)[used]


def recovery(found: Array, subclasses: Array, codes: Array) -> float:
    """The adjusted Rand index within each class that has several subclasses, averaged.

    Over all samples at once, the class labels alone would earn much of the index.
    """
    members = [codes == code for code in np.unique(codes)]
    split = [in_class for in_class in members if len(np.unique(subclasses[in_class])) > 1]
    indices = [adjusted_rand_score(subclasses[in_class], found[in_class]) for in_class in split]
    return float(np.mean(indices)) if indices else np.nan


def _held_out(
    variant: str, unfitted: Any, problem: Problem, design: Design, find: Finder
) -> dict[str, float]:
    """One model's scores, from the pooled predictions of all folds."""
    table, codes, subclasses, groups = problem
    predicted, recovered = np.empty_like(codes), []
    for train, test in splits(subclasses, design.folds, design.seed, groups):
        model, X, y = clone(unfitted), prepare(table, train), codes[train]
        if variant == TRUE:
            known = class_codes(subclasses[train])
            model.fit(X[train], known)
            _, predicted[test] = predict_classes(model, X[test], class_of_subgroups(known, y))
            continue
        model.fit(X[train], y, **group_arguments(model, groups[train]))
        predicted[test] = model.predict(X[test])
        if variant != NONE:
            found = find(model, X[train], y)[0] if find else model.labels_
            recovered.append(recovery(found, subclasses[train], y))
    right = pd.Series(predicted == codes)
    return {
        "accuracy": right.mean(),
        "worst_recall": right.groupby(subclasses).mean().min(),
        "recovery": pd.Series(recovered, dtype=float).mean(),
    }


def _subgroup_scores(
    name: str, data: Dataset, design: Design, merged: bool, family: dict[str, Any], find: Finder
) -> pd.DataFrame:
    with warnings.catch_warnings():
        # NearestCentroid warns of a constant feature, which its predictions do not depend on.
        warnings.filterwarnings("ignore", "self.within_class_std_dev_")
        rows = [
            {"merger": merger, "variant": variant}
            | _held_out(variant, model, problem, design, find)
            for merger, problem in enumerate(problems(name, data, design, merged))
            for variant, model in family.items()
            if merged or variant != TRUE
        ]
    return pd.DataFrame(rows).round(4)


def run(
    families: Mapping[str, dict[str, Any]], data: Mapping[str, Any], design: Design, merged: bool
) -> pd.DataFrame:
    """Pooled held-out scores by dataset, method, merger and variant.

    If ``merged``, the datasets' labels are subclasses, which only the variant `TRUE` gets to see.
    """
    tasks = []
    for name, dataset in data.items():
        for method, family in families.items():
            find = None if isinstance(family[FOUND], SubgroupClassifier) else membership
            arguments = name, dataset, design, merged, family, find
            tasks.append(({"dataset": name, "method": method}, arguments))
    return grid_table(_subgroup_scores, tasks, "datasets and methods")


def _separation(name: str, data: Dataset, design: Design, merged: bool) -> pd.DataFrame:
    values = [
        measured_separation(prepare(table, np.arange(len(codes))), codes, design.seed)
        for table, codes, _, _ in problems(name, data, design, merged)
    ]
    return pd.DataFrame({"measured_separation": [round(np.mean(values), 2)]})


def separations(data: Mapping[str, Any], design: Design, merged: bool) -> pd.Series:
    """By dataset, the `measured_separation`, averaged over the mergers."""
    tasks = [({"dataset": name}, (name, table, design, merged)) for name, table in data.items()]
    return grid_table(_separation, tasks, "datasets").set_index("dataset")["measured_separation"]
