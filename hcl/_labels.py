"""Class codes, and the stratified folds of an estimator's inner cross-validation."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import check_classification_targets

from hcl._validation import Array, check_count

# The predicted class's probability is kept this factor above any other, to break ties.
TIE_BREAK = 1 + 1e-9
# With this many copies per distinct sample, the features are discrete. New samples will repeat the
# old ones too, so a duplicate in another fold is no leak.
DISCRETE_COPIES = 5


class ClassNumbering:
    """Gives each class a *code*: 0 for the class that appears first in ``y``, 1 for the next, ...

    Estimators work on codes, so that the classes' names affect neither random draws nor ties. They
    report results in sorted order, as scikit-learn does. This object translates between the two.

    Examples
    --------
    >>> numbering = ClassNumbering(["pear", "apple", "pear"])
    >>> numbering.classes.tolist(), numbering.encode(["pear", "apple"]).tolist()
    (['apple', 'pear'], [0, 1])
    """

    def __init__(self, y: ArrayLike) -> None:
        self.classes, first_samples = np.unique(y, return_index=True)
        self._place_of_code = np.argsort(first_samples)
        self._code_of_place = np.argsort(self._place_of_code)

    def encode(self, labels: ArrayLike) -> Array:
        """The codes of ``labels``."""
        return self._code_of_place[self.classes.searchsorted(np.asarray(labels))]

    def decode(self, codes: Array) -> Array:
        """The labels that ``codes`` stand for."""
        return self.classes[self.places(codes)]

    def places(self, codes: Array) -> Array:
        """The positions of these ``codes`` in the sorted ``classes``."""
        return self._place_of_code[codes]

    def to_sorted_order(self, per_code: ArrayLike, axis: int = 0) -> Array:
        """Reorder values that are listed by code, so that they follow the sorted ``classes``."""
        return np.take(per_code, self._code_of_place, axis=axis)

    def to_code_order(self, per_class: ArrayLike, axis: int = 0) -> Array:
        """The reverse of `to_sorted_order`."""
        return np.take(per_class, self._place_of_code, axis=axis)

    def per_class(self, name: str, setting: Any) -> Array:
        """A parameter's entry for each code, from one entry, a sorted sequence or a dict."""
        if isinstance(setting, Mapping):
            entries = [setting.get(label) for label in self.classes.tolist()]
        else:
            entries = list(setting) if np.ndim(setting) else [setting] * len(self.classes)
        if len(entries) != len(self.classes):
            raise ValueError(f"{name} has {len(entries)} entries for {len(self.classes)} classes.")
        return self.to_code_order(np.array(entries, dtype=object))

    def counts(self, name: str, setting: Any) -> Array:
        """`per_class`, for positive integers."""
        entries = self.per_class(name, setting)
        for entry in entries:
            check_count(name, entry)
        return entries.astype(int)

    def probabilities(self, scores: Array, winners: Array) -> Array:
        """Normalise ``scores[sample, code]``, in sorted order, with ``winners`` the largest."""
        scores, winning = scores.astype(float), (np.arange(len(scores)), winners)
        winners_scores = scores[winning]
        scores[winning] = 0
        scores[winning] = np.maximum(winners_scores, TIE_BREAK * scores.max(axis=1))
        return self.to_sorted_order(scores / scores.sum(axis=1, keepdims=True), axis=1)


def class_codes(y: ArrayLike) -> Array:
    """Each sample's class code."""
    return ClassNumbering(y).encode(y)


def number_classes(y: Array) -> tuple[ClassNumbering, Array]:
    """The numbering of training labels, which must hold two classes or more, and their codes."""
    check_classification_targets(y)
    numbering = ClassNumbering(y)
    if len(numbering.classes) < 2:
        raise ValueError("y holds only one class; at least two classes are needed.")
    return numbering, numbering.encode(y)


def inner_folds(
    codes: Array, n_folds: int, rng: np.random.RandomState, groups: ArrayLike | None = None
) -> Iterator[tuple[Array, Array]]:
    """Stratified folds for classes of any size, each with every class among its training samples.

    Class by class, the samples or their ``groups`` go to the folds in turn. A group is stratified
    by its rarest class. If a class lies entirely in one fold, its groups are never held out.
    """
    group_of_sample = np.arange(len(codes)) if groups is None else group_numbers(groups, codes)
    rarest_first = np.argsort(np.bincount(codes)[codes], kind="stable")
    _, first_samples = np.unique(group_of_sample[rarest_first], return_index=True)
    class_of_group = codes[rarest_first[first_samples]]

    shuffled = rng.permutation(len(class_of_group))
    by_class = shuffled[np.argsort(class_of_group[shuffled], kind="stable")]
    fold_of_group = np.empty(len(by_class), dtype=int)
    fold_of_group[by_class] = np.arange(len(by_class)) % n_folds
    for fold in range(n_folds):
        held_out = fold_of_group[group_of_sample] == fold
        lost = np.bincount(codes[~held_out], minlength=codes.max() + 1) == 0
        held_out &= ~np.isin(group_of_sample, group_of_sample[lost[codes]])
        if held_out.any():
            yield np.flatnonzero(~held_out), np.flatnonzero(held_out)


def inner_groups(X: Array, groups: ArrayLike | None, used: Array) -> Array:
    """What inner folds must keep together among ``X[used]``: the ``groups``, or else duplicates.

    Duplicates in different folds would leak, and favour whichever model overfits most.
    """
    if groups is not None:
        return group_numbers(groups, X)[used]
    numbers = pd.factorize(np.array([sample.tobytes() for sample in X[used]], dtype=object))[0]
    copies = len(used) / (numbers.max() + 1)
    return numbers if copies < DISCRETE_COPIES else np.arange(len(used))


def stratified_subsample(codes: Array, size: int, least: int, rng: np.random.RandomState) -> Array:
    """The indices of about ``size`` samples, and if possible ``least`` or more of each class."""
    fraction = size / len(codes)
    drawn = []
    for code in range(codes.max() + 1):
        members = np.flatnonzero(codes == code)
        count = max(least, int(fraction * len(members)))
        drawn.append(rng.permutation(members)[:count])
    return np.concatenate(drawn)


def group_numbers(groups: ArrayLike, samples: Array) -> Array:
    """The ``groups`` of the ``samples``, numbered from 0."""
    check_consistent_length(groups, samples)
    return pd.factorize(np.ravel(groups), use_na_sentinel=False)[0]
