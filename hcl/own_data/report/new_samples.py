"""Checks on a file of new samples: which of them look broken, and which labels they come with."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hcl._validation import Array
from hcl.inspection.wording import number
from hcl.own_data.files import columns
from hcl.own_data.files.spelling import matching

# A value is far out if it passes the training range by this proportion of the distance from the
# median to that end. For a few hundred normal values, that is five standard deviations.
FAR_OUT = 0.75
MAX_FAULTS = 3  # The most that are spelt out for one sample.


def _faults(new: pd.Series, training: pd.Series) -> Iterator[tuple[Any, str]]:
    """The samples with an unusual value in one column, and what is unusual about it."""
    if not pd.api.types.is_numeric_dtype(training):
        for sample, value in new[new.notna() & ~new.isin(training)].items():
            yield sample, f"{new.name} is {value}, an unseen category"
        return
    low, median, high = training.min(), training.median(), training.max()
    is_far = (new < low - FAR_OUT * (median - low)) | (new > high + FAR_OUT * (high - median))
    if low >= 0:  # A code such as -999 is not far from 0 among incomes, but it is no income.
        is_far |= new <= -1
    outside = f"far outside the training range of {number(low)} to {number(high)}"
    for sample, value in new[is_far].items():
        yield sample, f"{new.name} is {number(value)}, {outside}"


def cautions(rows: pd.DataFrame, X: pd.DataFrame) -> list[str]:
    """For each of the new ``rows``, why it is unlike the training samples ``X``, or nothing."""
    found: dict[Any, list[str]] = {sample: [] for sample in rows.index}
    n_missing, width = rows.isna().sum(axis=1), X.shape[1]
    usual = X.isna().sum(axis=1).quantile(0.95)  # In a sparse table, many gaps are ordinary.
    is_sparse = (n_missing > max(width / 2, usual)) | (n_missing == width)
    for sample, count in n_missing[is_sparse].items():
        found[sample].append(f"mostly missing ({count} of {width} values)")
    for name in X:
        for sample, fault in _faults(rows[name], X[name]):
            found[sample].append(fault)
    for faults in found.values():
        if len(faults) > MAX_FAULTS:
            faults[MAX_FAULTS:] = [f"and {len(faults) - MAX_FAULTS} more"]
    return ["; ".join(faults) for faults in found.values()]


def given_labels(cells: pd.DataFrame, labels: pd.Series) -> tuple[Array, list[str]]:
    """The class codes in the new file's column of labels, or -1; and its labels that are no class."""
    names = matching(str(labels.name), list(cells))
    if len(names) != 1:
        return np.full(len(cells), -1), []
    classes, text = pd.Series(labels.unique()), columns.as_text(cells[names[0]])
    spellings = columns.as_text(classes).tolist()
    alike = {cell: matching(cell, spellings) for cell in text.unique()}
    known = {cell: spellings.index(found[0]) for cell, found in alike.items() if len(found) == 1}
    codes = text.map(known)
    if pd.api.types.is_numeric_dtype(classes):
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        codes = codes.fillna(values.map({float(value): code for code, value in classes.items()}))
    unknown = text[codes.isna() & ~text.isin(columns.BLANK)]
    return codes.fillna(-1).to_numpy(int), unknown.unique().tolist()


def by_class(predicted: Array, given: Array, classes: pd.Index) -> pd.DataFrame:
    """How often each class was predicted and, if any labels were ``given``, how well it was found."""
    table = pd.DataFrame({"predicted": np.bincount(predicted, minlength=len(classes))})
    if (given >= 0).any():
        table["labelled"] = np.bincount(given[given >= 0], minlength=len(classes))
        table["recall"] = pd.Series(predicted == given).groupby(given).mean()
    return table.set_axis(classes.rename("class"))
