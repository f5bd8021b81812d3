"""Reading a table as it comes, with text, categories, booleans and missing values.

A table becomes a *coded* array, with one column of floats for each of its columns. A number stays
as it is, a category becomes its position among the column's categories, and NaN means missing.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from hcl._validation import Array
from hcl.preprocessing import MAX_CATEGORIES

UNSEEN = -1  # The code of a category that did not occur in training.
NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}  # In pandas's terms.
N_QUANTILES = 500  # A numeric column's distribution is summarised by this many.


def _find_categories(column: Any) -> list[Any] | None:
    """A column's sorted categories, or None if it holds numbers."""
    if pd.api.types.infer_dtype(column) in NUMBERS and not pd.isna(column).all():
        return None
    try:
        return pd.factorize(column, sort=True)[1].tolist()
    except TypeError as error:
        message = f"Each value of the X argument must be a string, a boolean or a number: {error}"
        raise TypeError(message) from None


def _code_column(column: Any, categories: list[Any] | None, name: str) -> Array:
    if categories is not None:
        positions, found = pd.factorize(column)
        known = {category: code for code, category in enumerate(categories)}
        codes = [known.get(category, UNSEEN) for category in found.tolist()]
        return np.array([*codes, np.nan])[positions]  # A missing value has the position -1.
    if column.dtype == object:
        column = np.where(pd.isna(column), np.nan, column)
    try:
        numbers = np.asarray(column.astype(float))
    except (ValueError, TypeError) as error:
        raise ValueError(f"The column {name!r} held numbers in training: {error}") from None
    if np.isinf(numbers).any():
        raise ValueError(f"The column {name!r} of X contains infinity.")
    return numbers


def column_names(estimator: Any) -> list[str]:
    """The names of the training columns, or else x0, x1, ..."""
    numbered = [f"x{position}" for position in range(estimator.n_features_in_)]
    return list(getattr(estimator, "feature_names_in_", numbered))


def read_table(estimator: Any, X: Any, reset: bool = False) -> Array:
    """``X`` as a coded array. With ``reset``, it is the training table and sets ``categories_``."""
    if not reset:
        check_is_fitted(estimator)
    if isinstance(X, pd.DataFrame) and X.size:
        columns = [column for _, column in X.items()]
    else:
        dtype = object if isinstance(X, list | tuple) else None  # Or numbers would become text.
        columns = list(check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator).T)
    validate_data(estimator, X, reset=reset, skip_check_array=True)  # Their number and names.
    if reset:
        estimator.categories_ = [_find_categories(column) for column in columns]
    coded = map(_code_column, columns, estimator.categories_, column_names(estimator))
    return np.array(list(coded)).T


class Column:
    """The distribution of one coded training column, in which each sample occurs ``counts`` times.

    Attributes
    ----------
    quantiles : ndarray
        Evenly spaced quantiles of the numbers, from the least to the greatest. Empty for categories.
    levels : ndarray
        The codes that get an indicator: the most frequent categories, and NaN if it occurs.
    proportions : ndarray
        The proportion of the samples at each level.
    """

    def __init__(self, values: Array, counts: Array, categories: list[Any] | None) -> None:
        self.categories = categories
        distinct, positions = np.unique(values, return_inverse=True)
        proportions = np.bincount(positions, counts) / counts.sum()
        is_level = np.isnan(distinct)
        self.quantiles = np.empty(0)
        if categories is not None:
            is_level[np.argsort(-proportions, kind="stable")[:MAX_CATEGORIES]] = True
        elif not is_level.all():
            cumulative = proportions[~is_level].cumsum()
            steps = np.linspace(0, cumulative[-1], N_QUANTILES)
            self.quantiles = distinct[cumulative.searchsorted(steps)]
        self.levels, self.proportions = distinct[is_level], proportions[is_level]

    def indicators(self, values: Array) -> Array:
        """``[level, sample]``. An unseen or very rare category sets none."""
        levels = self.levels[:, None]
        return (values == levels) | (np.isnan(values) & np.isnan(levels))

    def distribution(self) -> tuple[Array, Array]:
        """Coded values that stand for the training samples, and the proportion at each."""
        each = (1 - self.proportions.sum()) / N_QUANTILES
        proportions = np.append(np.full(len(self.quantiles), each), self.proportions)
        return np.append(self.quantiles, self.levels), proportions

    def level_names(self) -> list[str]:
        """Each level as text."""
        categories = self.categories or []
        return ["missing" if np.isnan(code) else str(categories[int(code)]) for code in self.levels]


def as_numbers(columns: list[Column], coded: Array) -> Array:
    """For each column its numbers, with the median where one is missing, and its indicators."""
    parts = []
    for column, values in zip(columns, coded.T):
        if len(column.quantiles):
            parts.append(np.where(np.isnan(values), column.quantiles[N_QUANTILES // 2], values))
        parts.extend(column.indicators(values))
    return np.array(parts, dtype=float).T


def number_names(columns: list[Column], names: list[str]) -> list[str]:
    """The names of the columns that `as_numbers` makes."""
    result = []
    for column, name in zip(columns, names):
        if len(column.quantiles):
            result.append(name)
        result.extend(f"{name}: {level}" for level in column.level_names())
    return result


class TableClassifier(ClassifierMixin, BaseEstimator):
    """The base of the classifiers that use `read_table` and define ``predict_proba``."""

    def predict(self, X: ArrayLike) -> Array:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
