"""How a column acts on a model's answer: on average, and for a single sample."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from hcl._validation import Array
from hcl.beyond.wrapping import decision_scores
from hcl.inspection.profiles import is_measured
from hcl.inspection.wording import in_words, number
from hcl.own_data.report.predictions import class_scores

CURVE_VALUES, CURVE_CATEGORIES = 12, 50  # The most values at which a column's effect is measured,
CURVE_SAMPLES = 200  # and the samples that it is averaged over.
MIN_SUPPORT = 5  # A value that stands for fewer samples says little of the effect.
N_REASONS = 3
REASON_COLUMNS = 20  # Unless the model explains itself, reasons are sought in so many columns.
REASON_VALUES = 10  # Each is replaced by up to so many values,
MAX_TRIALS = 200_000  # and by as few as two, to stay near this number of predictions.
MINOR = 0.05  # A column with less than this proportion of the leading one's effect is no reason.
BLOCK = 2**22  # Altered tables go to the model together, up to this many cells.
Answer = Callable[[pd.DataFrame], Any]


def usual_values(column: pd.Series, count: int) -> pd.Series:
    """About ``count`` values that stand for a column, and by value the proportion it stands for."""
    sizes = column.value_counts()
    if is_measured(column) and len(sizes) > count:
        levels = (np.arange(count) + 0.5) / count
        # Where most samples share one value, only the distinct values' quantiles show the rest.
        quantiles = [np.quantile(v, levels, method="lower") for v in (column.dropna(), sizes.index)]
        values = np.unique(quantiles[0] if len(set(quantiles[0])) > count / 2 else quantiles)
        nearest = np.searchsorted((values[1:] + values[:-1]) / 2, sizes.index)
        sizes = sizes.groupby(values[nearest]).sum()
    else:
        sizes = sizes.head(count).sort_index()
    if column.hasnans:
        sizes = pd.concat([sizes, pd.Series([column.isna().sum()], [np.nan])])
    return sizes / sizes.sum()


def with_each_change(answer: Answer, X: pd.DataFrame, changes: list[tuple[str, Any]]) -> Array:
    """``answer`` as ``[change, sample, class]``. A change is a column's name and its new values."""
    answers = []
    for block in gen_batches(len(changes), max(1, BLOCK // X.size)):
        tables = [X.copy(deep=False) for _ in changes[block]]
        for table, (name, values) in zip(tables, changes[block]):
            table[name] = values
        answers.append(answer(pd.concat(tables, ignore_index=True)))
    return np.concatenate(answers).reshape(len(changes), len(X), -1)


def partial_dependence(predict: Answer, X: pd.DataFrame, name: str, seed: int) -> pd.DataFrame:
    """The mean probabilities ``[value, class]``, if all samples had that value in this column."""
    usual = usual_values(X[name], CURVE_VALUES if is_measured(X[name]) else CURVE_CATEGORIES)
    common = usual[usual * len(X) >= MIN_SUPPORT]
    values = (common if len(common) > 1 else usual).index
    some = X.sample(min(len(X), CURVE_SAMPLES), random_state=seed)
    answers = with_each_change(predict, some, [(name, value) for value in values])
    return pd.DataFrame(answers.mean(axis=1), values, predict(X.head(1)).columns)


def steepest(curve: pd.DataFrame) -> tuple[Any, Any, Any]:
    """The class whose `partial_dependence` varies most, and the values at its least and its most."""
    label = (curve.max() - curve.min()).idxmax()
    return label, curve[label].idxmin(), curve[label].idxmax()


def as_table(curves: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Several columns' `partial_dependence`, one below the other."""
    worded = {name: curve.rename(index=in_words) for name, curve in curves.items()}
    return pd.concat(worded, names=["column", "value"]).add_prefix("probability_")


def _terms_by_replacement(
    model: Any, X: pd.DataFrame, rows: pd.DataFrame, columns: Sequence[str]
) -> pd.DataFrame:
    """The lead over the runner-up that each label loses when a column takes its usual values."""

    def scores(samples: pd.DataFrame) -> Array:
        if hasattr(model, "decision_function"):  # Unlike probabilities, these do not saturate.
            return decision_scores(model, samples)
        return class_scores(model, samples)

    intact, is_label = scores(rows), model.predict(rows)[:, None] == model.classes_
    runner_up = np.where(is_label, -np.inf, intact).argmax(axis=1)
    signs = is_label - np.eye(len(model.classes_))[runner_up]
    count = int(np.clip(MAX_TRIALS // (len(rows) * len(columns)), 2, REASON_VALUES))
    terms = {}
    for name in columns:
        usual = usual_values(X[name], count)
        replaced = with_each_change(scores, rows, [(name, value) for value in usual.index])
        terms[name] = np.vecdot(intact - np.average(replaced, axis=0, weights=usual), signs)
    return pd.DataFrame(terms)


def reasons(model: Any, X: pd.DataFrame, rows: pd.DataFrame, ranked: Sequence[str]) -> list[str]:
    """For each of the new ``rows``, the columns that most favour its label, in words.

    A model that has ``explain`` gives them exactly. For any other, we try the columns that are
    ``ranked`` first.
    """
    if hasattr(model, "explain"):
        terms = model.explain(rows).iloc[:, : X.shape[1]].set_axis(X.columns, axis=1)
    else:
        terms = _terms_by_replacement(model, X, rows, ranked[:REASON_COLUMNS])
    medians = {name: number(X[name].median()) for name in terms if is_measured(X[name])}

    def reason(name: str, value: Any) -> str:
        shown = in_words(value)
        if pd.isna(value) or name not in medians or medians[name] == shown:
            return f"{name} is {shown}"
        return f"{name} is {shown} (median {medians[name]})"

    found = []
    for sizes, values in zip(terms.to_numpy(), rows[terms.columns].itertuples(index=False)):
        leading = np.argsort(-sizes, kind="stable")[:N_REASONS]
        favourable = leading[sizes[leading] > max(MINOR * sizes.max(), 0)]
        words = "; ".join(reason(terms.columns[j], values[j]) for j in favourable)
        found.append(words or "no single column favours it")
    return found
