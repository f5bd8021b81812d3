"""Training data as distinct samples, each with a weight."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_X_y

from hcl._labels import (
    DISCRETE_COPIES,
    ClassNumbering,
    class_codes,
    group_numbers,
    inner_folds,
    number_classes,
)
from hcl._validation import Array, read_weights
from hcl.beyond.columns import Column, read_table

MAX_DISCRETE_VALUES = 20  # A feature with more distinct values counts as continuous.
MAX_COPIES = 30  # A discrete sample's weight is divided among the folds in at most so many parts.


@dataclass(frozen=True)
class WeightedSamples:
    """The distinct training samples, in sorted order.

    A model that is fitted on these cannot depend on the order of the samples, and treats a weight
    of 2 exactly like a repeated sample.
    """

    X: Array  # Coded, as `read_table` gives it.
    columns: list[Column]
    codes: Array
    counts: Array  # The sample weights of each sample's copies, added up.
    class_weights: Array  # The weight of each sample's class.
    subjects: Array | None  # A number that is the same for samples that must be held out together.
    indices: Array  # Where a copy of each sample stands in the training data.
    numbering: ClassNumbering

    @property
    def weights(self) -> Array:
        """How much each sample counts."""
        return self.counts * self.class_weights


def _starts_a_run(rows: Array) -> Array:
    """Whether each row differs from the one before. Missing values count as equal."""
    is_equal = (rows[1:] == rows[:-1]) | (np.isnan(rows[1:]) & np.isnan(rows[:-1]))
    return np.r_[True, ~is_equal.all(axis=1)]


def read_weighted_samples(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None = None,
) -> WeightedSamples:
    """Check an estimator's training data and its ``class_weight``, and merge equal samples."""
    data = read_table(estimator, X, reset=True)
    _, labels = check_X_y(data, y, ensure_all_finite=False, estimator=estimator)
    weights = read_weights(sample_weight, len(data))
    group_codes = np.zeros(len(data)) if groups is None else group_numbers(groups, data)

    keys = np.column_stack([data, class_codes(labels), group_codes])
    order = np.lexsort(keys.T[::-1])
    order = order[weights[order] > 0]
    is_first = _starts_a_run(keys[order])
    firsts, counts = order[is_first], np.bincount(is_first.cumsum() - 1, weights[order])
    X, labels = data[firsts], labels[firsts]
    columns = [Column(values, counts, levels) for values, levels in zip(X.T, estimator.categories_)]

    numbering, codes = number_classes(labels)
    setting = estimator.class_weight
    if isinstance(setting, str) and setting == "balanced":
        by_code = counts.sum() / (len(numbering.classes) * np.bincount(codes, counts))
    else:
        by_class = compute_class_weight(setting, classes=numbering.classes, y=labels)
        by_code = numbering.to_code_order(by_class)
    if not (np.isfinite(by_code) & (by_code > 0)).all():
        raise ValueError(f"class_weight must be positive; got {setting!r}.")

    # Equal samples count as one subject, or each would predict the other. That is no leak if all
    # features are discrete, because new samples then repeat old ones too.
    subjects = None
    if groups is not None:
        subjects = group_codes[firsts]
    elif any(len(np.unique(values)) > MAX_DISCRETE_VALUES for values in X.T):
        subjects = _starts_a_run(X).cumsum()
    return WeightedSamples(X, columns, codes, counts, by_code[codes], subjects, firsts, numbering)


def held_out_weights(samples: WeightedSamples, n_folds: int, rng: np.random.RandomState) -> Array:
    """``[fold, sample]``: the weight that each inner fold holds out.

    Subjects and equal samples stay together. The exception is discrete data in which most samples
    recur many times, as new ones then will: there the copies are divided among the folds. If
    nothing can be held out, there is one fold of zeros.
    """
    subjects, copies = samples.subjects, np.ones(len(samples.X), dtype=int)
    if subjects is None:
        subjects = _starts_a_run(samples.X).cumsum()
        n_distinct = subjects[-1]
        if samples.counts.sum() >= DISCRETE_COPIES * n_distinct:
            subjects, copies = None, np.ceil(samples.counts.clip(max=MAX_COPIES)).astype(int)
    original = np.repeat(np.arange(len(copies)), copies)
    folds = inner_folds(samples.codes[original], n_folds, rng, subjects)
    held_out = [np.bincount(original[test], minlength=len(copies)) for _, test in folds]
    if not held_out:
        return np.zeros((1, len(copies)))
    return np.array(held_out) / copies * samples.weights
