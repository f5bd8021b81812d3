"""Ablations of the soft models: remove one part at a time, and measure the accuracy lost."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.pipeline import FeatureUnion, make_pipeline

from hcl._labels import class_codes
from hcl.beyond.soft_granules import SoftNGLVQClassifier
from hcl.beyond.soft_neighbors import SoftDCKNNClassifier
from hcl.dcknn.classifiers import DCKNNClassifier
from hcl.experiments.contrasts import contrasts
from hcl.experiments.subgroups.protocol import random_mergers, read_with_subclasses
from hcl.hidden.reduction import Reduction
from hcl.nglvq.classifiers import NGLVQClassifier
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation
from hcl.study.folds import fold_groups
from hcl.study.parallel import grid_table

WHOLE = "the whole model"
RIGID = 1e6  # A ridge so strong that only the weights' common factor is learnt.


def granule_variants(seed: int) -> dict[str, Any]:
    """Soft NGLVQ, whole and with one part taken out. Without the likelihood, it has LVQ's rule."""
    return {
        WHOLE: SoftNGLVQClassifier(random_state=seed),
        "no likelihood": NGLVQClassifier(random_state=seed),
        "no granules": SoftNGLVQClassifier(basis="linear", random_state=seed),
        "no ranks": SoftNGLVQClassifier(scaling="minmax", random_state=seed),
        "no subgroups": SoftNGLVQClassifier(1, random_state=seed),
        "no adaptive ridge": SoftNGLVQClassifier(adaptive=False, random_state=seed),
    }


def neighbor_variants(seed: int) -> dict[str, Any]:
    """Soft DC-KNN, whole and with one part taken out. Without the likelihood, it is DC-KNN1."""
    with_rao = FeatureUnion([("own", "passthrough"), ("rao", Reduction())])
    return {
        WHOLE: SoftDCKNNClassifier(random_state=seed),
        "no likelihood": make_pipeline(with_rao, DCKNNClassifier(n_subgroups=3, random_state=seed)),
        "no learnt weights": SoftDCKNNClassifier(alpha=RIGID, random_state=seed),
        "no ranks": SoftDCKNNClassifier(scaling="standard", random_state=seed),
        "no subgroups": SoftDCKNNClassifier(subgroup_deviation=0, random_state=seed),
        "no Rao": SoftDCKNNClassifier(rao=False, random_state=seed),
    }


def ablate(
    variants: Mapping[str, Any], data: Mapping[str, Dataset], folds: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Held-out accuracy ``[dataset, variant]``, and the `contrasts` of the whole with each part."""
    records = evaluation.cross_validate(variants, data, folds, seed)
    accuracy = evaluation.by_method(evaluation.summarise(records)["accuracy"])
    return accuracy, contrasts(accuracy, [(WHOLE, name) for name in variants if name != WHOLE])


def _subgroup_gains(data: Dataset, merge: bool, folds: int, seed: int) -> pd.DataFrame:
    """For each fold, the default's accuracy less the additive model's, in points."""
    X, y, groups = data.X, class_codes(data.y), fold_groups(data)
    if merge:
        (merger,) = random_mergers(data.n_classes, 1, seed)
        y = merger[y]
    rows = []
    for train, test in evaluation.repeated_splits(data, folds, seed, 0):
        model = SoftNGLVQClassifier(random_state=seed)
        training = X.iloc[train], y[train]
        subjects = evaluation.group_arguments(model, groups[train])
        accuracy = additive = model.fit(*training, **subjects).score(X.iloc[test], y[test])
        chose_subgroups = model.prototypes_per_class_.max() > 1
        if chose_subgroups:
            model.set_params(prototypes_per_class=1).fit(*training, **subjects)
            additive = model.score(X.iloc[test], y[test])
        rows.append((100 * (accuracy - additive), float(chose_subgroups)))
    return pd.DataFrame(rows, columns=["gain", "chose_subgroups"])


def subgroup_gains(
    ordinary: Mapping[str, Dataset], merged: list[str], folds: int, seed: int
) -> pd.DataFrame:
    """By dataset, what Soft NGLVQ gains from its subgroups, and how often it chooses any.

    The classes of the datasets named in ``merged`` are first dealt at random into two.
    """
    to_merge, _ = read_with_subclasses(merged, min_size=1)
    tasks = [
        ({"classes": kind, "dataset": name}, (data, kind == "merged", folds, seed))
        for kind, datasets in {"ordinary": ordinary, "merged": to_merge}.items()
        for name, data in datasets.items()
    ]
    runs = grid_table(_subgroup_gains, tasks, "subgroups")
    by_dataset = runs.groupby(["classes", "dataset"], sort=False)
    return by_dataset.mean().assign(spread=by_dataset["gain"].std()).reset_index()
