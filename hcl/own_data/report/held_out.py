"""Each sample's prediction and probabilities, from models that never saw it or its subject."""

from typing import Any

import numpy as np
import pandas as pd

from hcl._labels import class_codes, inner_folds
from hcl._validation import Array
from hcl.own_data.report.predictions import calibration, class_scores, fitted
from hcl.study import evaluation
from hcl.study.parallel import grid

INNER_FOLDS = 3
CALIBRATION_SAMPLES = 1000  # No further inner fold is fitted once so many have been held out.


class CrossValidation:
    """One division of a table into folds, on which every method is tried."""

    def __init__(
        self, X: pd.DataFrame, labels: pd.Series, groups: Array, folds: int, seed: int
    ) -> None:
        self.X, self.labels, self.groups, self.seed = X, labels.to_numpy(), groups, seed
        self.y, self.classes = pd.factorize(labels)
        self.splits = evaluation.splits(labels, folds, seed, groups)
        for train, _ in self.splits:
            if lost := set(labels) - set(self.labels[train]):
                raise ValueError(
                    f"All samples of the class '{lost.pop()}' fell into one fold, since they come "
                    "from very few subjects. Merge it with another class, or try another seed."
                )

    def _fitted(self, method: Any, train: Array) -> Any:
        return fitted(method, self.X.iloc[train], self.labels[train], self.groups[train])

    def _predict(self, method: Any, train: Array, test: Array) -> tuple[Array, Array]:
        model, samples = self._fitted(method, train), self.X.iloc[test]
        return self.classes.get_indexer(model.predict(samples)), class_scores(model, samples)

    def _in_order(self, by_fold: Any) -> Array:
        tested = np.concatenate([test for _, test in self.splits])
        return np.concatenate(by_fold)[tested.argsort()]

    def answers(self, methods: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Array]]:
        """The predicted class codes ``[sample, method]``, and each method's `class_scores`."""
        tasks = [(method, *split) for split in self.splits for method in methods.values()]
        answers, predicted, scores = grid(self._predict, tasks, "folds"), pd.DataFrame(), {}
        for at, name in enumerate(methods):
            predicted[name], scores[name] = map(self._in_order, zip(*answers[at :: len(methods)]))
        return predicted, scores

    def summary(self, predicted: pd.DataFrame) -> pd.DataFrame:
        """Each method's pooled scores, and their standard deviations over the folds."""
        tallies = [
            (name, evaluation.tally(self.y[test], codes.to_numpy()[test], len(self.classes)))
            for name, codes in predicted.items()
            for _, test in self.splits
        ]
        records = pd.DataFrame(tallies, columns=["method", "tally"]).assign(dataset="", repeat=0)
        return evaluation.summarise(records).loc[""]

    def _inner_calibration(self, method: Any, train: Array) -> Any:
        """A `calibration` from inner folds of the ``train`` samples alone."""
        labels, rng = self.labels[train], np.random.RandomState(self.seed)
        scores, tested = [], np.empty(0, dtype=int)
        for inner, test in inner_folds(class_codes(labels), INNER_FOLDS, rng, self.groups[train]):
            model = self._fitted(method, train[inner])
            scores.append(class_scores(model, self.X.iloc[train[test]]))
            tested = np.r_[tested, test]
            if len(tested) >= CALIBRATION_SAMPLES:
                break
        if not scores:  # Each class is a single subject, so only its proportion can be learnt.
            width = class_scores(self._fitted(method, train), self.X.head(1)).shape[1]
            return calibration(np.zeros((len(labels), width)), labels)
        # A class of one subject cannot be held out. One sample with average scores stands for it.
        untested = np.setdiff1d(labels, labels[tested])
        scores += [np.vstack(scores).mean(axis=0)] * len(untested)
        return calibration(np.vstack(scores), np.concatenate([labels[tested], untested]))

    def probabilities(self, method: Any, scores: Array) -> pd.DataFrame:
        """A method's held-out ``scores`` as calibrated probabilities ``[sample, class]``.

        The other folds' held-out scores cannot calibrate a fold, because they come from models
        that were trained on it. So each fold is calibrated within its own training samples.
        """
        tasks = [(method, train) for train, _ in self.splits]
        maps = grid(self._inner_calibration, tasks, "calibration")
        by_fold = [fit.predict_proba(scores[test]) for fit, (_, test) in zip(maps, self.splits)]
        return pd.DataFrame(self._in_order(by_fold), columns=maps[0].classes_)
