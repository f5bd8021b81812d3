"""A reader's classifier under the paper's protocol. Its candidates play the part of the settings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hcl._labels import class_codes
from hcl._validation import Array
from hcl.experiments.hidden.protocol import Protocol, Splits, ten_folds
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation
from hcl.study.evaluation import SE, tally_rows
from hcl.study.folds import fold_groups
from hcl.study.parallel import grid_table


def _pooled(estimator: Any, data: Dataset, splits: Splits) -> Array:
    """The tally of an estimator's predictions on all the test samples of ``splits``."""
    y, groups = class_codes(data.y), fold_groups(data)
    predicted = [evaluation.predict_fold("", estimator, data, groups, *s)[""] for s in splits]
    tested = np.concatenate([test for _, test in splits])
    return evaluation.tally(y[tested], np.concatenate(predicted), data.n_classes)


def _merit(tally: Array) -> tuple[float, float]:
    scores = evaluation.scores(tally)
    return scores[SE], scores["accuracy"]


def _your_tallies(
    candidates: list[Any], data: Dataset, protocol: Protocol, repeats: int, folds: int
) -> pd.DataFrame:
    def best_tally(splits: Splits) -> Array:
        return max((_pooled(model, data, splits) for model in candidates), key=_merit)

    def chosen_within(train: Array) -> Any:
        inner = [(train[a], train[b]) for a, b in ten_folds(data.y.iloc[train], protocol.seed)]
        return max(candidates, key=lambda model: _merit(_pooled(model, data, inner)))

    everything = np.arange(data.n_samples)
    rows = tally_rows(best_tally([(everything, everything)]), method="training", repeat=0)
    for repeat, seed in enumerate(protocol.seeds(data, repeats)):
        tally = best_tally(protocol.splits(data, seed))
        rows += tally_rows(tally, method="cross-validation", repeat=repeat)
    for train, test in evaluation.repeated_splits(data, folds, protocol.seed, 0):
        model = chosen_within(train) if len(candidates) > 1 else candidates[0]
        rows += tally_rows(_pooled(model, data, [(train, test)]), method="held out", repeat=0)
    return pd.DataFrame(rows)


def scores(
    candidates: list[Any], data: Mapping[str, Dataset], protocol: Protocol, repeats: int, folds: int
) -> list[pd.DataFrame]:
    """By dataset, the best candidate's scores in training, under cross-validation, and held out."""
    tasks = [
        ({"dataset": name}, (candidates, dataset, protocol, repeats, folds))
        for name, dataset in data.items()
    ]
    tallies = evaluation.with_tallies(grid_table(_your_tallies, tasks, "your estimator"))
    summary = evaluation.summarise(tallies)
    return [summary.xs(stage, level="method") for stage in tallies["method"].unique()]
