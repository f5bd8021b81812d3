"""A method fitted on a user's table, its calibrated probabilities, and a program for the same."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

import hcl
from hcl._validation import Array
from hcl.preprocessing import preprocessor
from hcl.study import evaluation

LOG_OFFSET = 0.001  # Added to a probability before its logarithm is taken.


def _is_ours(method: Any) -> bool:
    return type(method).__name__ in hcl.__all__


def _takes_raw_table(method: Any) -> bool:
    return _is_ours(method) and get_tags(method).input_tags.allow_nan


def _fit_arguments(method: Any, groups: Array) -> dict[str, Array]:
    prefix = "" if _takes_raw_table(method) else "classify__"
    arguments = evaluation.group_arguments(method, groups)
    return {prefix + key: value for key, value in arguments.items()}


def fitted(method: Any, X: pd.DataFrame, labels: Any, groups: Array) -> Any:
    """The ``method``, behind the preprocessor if it needs one, fitted on these samples."""
    model = clone(method)
    if not _takes_raw_table(method):
        model = Pipeline([("prepare", preprocessor()), ("classify", model)])
    return model.fit(X, labels, **_fit_arguments(method, groups))


def class_scores(model: Any, X: pd.DataFrame) -> Array:
    """What `calibration` starts from: log-probabilities, or else the model's decision scores."""
    if hasattr(model, "predict_proba"):
        return np.log(model.predict_proba(X) + LOG_OFFSET)
    return np.column_stack([model.decision_function(X)])


def calibration(held_out_scores: Array, labels: Any) -> LogisticRegression:
    """A map from `class_scores` to probabilities: Platt scaling, for any number of classes.

    A model that weights its classes overstates the probability of a rare one. The regression's
    intercepts restore the proportions that the classes have among the ``labels``.
    """
    return LogisticRegression(max_iter=1000).fit(held_out_scores, labels)


def calibrated(model: Any, held_out_scores: Array, labels: Any) -> Callable[..., pd.DataFrame]:
    """A function that gives a fitted model's calibrated probabilities ``[sample, class]``."""
    platt = calibration(held_out_scores, labels)

    def probabilities(X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(platt.predict_proba(class_scores(model, X)), columns=platt.classes_)

    return probabilities


def beside_cells(cells: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A file's own ``cells``, and then the ``added`` columns."""
    # As text, a long number keeps all its digits in the CSV file.
    given = cells.reset_index(drop=True).astype(object).map(str, na_action="ignore")
    given = given.rename(columns={name: f"{name} (in the file)" for name in added})
    return pd.concat([given, added], axis=1)


_PROGRAM = """\
import numpy as np
{imports}
from hcl.study.evaluation import row_groups, splits

X, y, groups = load_dataset({dataset!r}{options}, return_groups=True)
{selection}groups = row_groups(X, groups)  # Equal samples stay in one fold too.
model = {model}
model.fit(X, y{fit_groups})
folds = splits(y, {folds}, {seed}, groups)
held_out = cross_val_predict(model, X, y, cv=folds, method={scoring!r}{cv_groups})
calibration = LogisticRegression(max_iter=1000).fit({held_out_scores}, y)

rows = {rows}
predictions = model.predict(rows)
probabilities = calibration.predict_proba({new_scores})
print(predictions)"""
_PIPELINE = """{!r}
model = Pipeline([("prepare", preprocessor()), ("classify", model)])"""
_LARGE_CLASSES = """\
large = y.map(y.value_counts()) >= {}
X, y, groups = X[large], y[large], groups[large]
"""


def _imports(method: Any) -> str:
    names = {
        "sklearn.linear_model": {"LogisticRegression"},
        "sklearn.model_selection": {"cross_val_predict"},
        "hcl": {"load_dataset", "load_rows"},
    }
    if not _takes_raw_table(method):
        names["sklearn.pipeline"] = {"Pipeline"}
        names["hcl"].add("preprocessor")
    module = "hcl" if _is_ours(method) else type(method).__module__.partition("._")[0]
    names.setdefault(module, set()).add(type(method).__name__)
    ours_last = sorted(names, key=lambda module: (module.startswith("hcl"), module))
    return "\n".join(f"from {key} import {', '.join(sorted(names[key]))}" for key in ours_last)


def program(
    method: Any,
    dataset: str,
    reading: dict[str, str],
    *,
    groups: Array,
    min_class_size: int,
    folds: int,
    seed: int,
    new_rows: str = "",
) -> str:
    """Python code that fits ``method`` on the whole file, and labels ``new_rows`` or its own."""
    rows = 'X.head()  # For a file of new rows: load_rows("new.csv", like=X)'
    if new_rows:
        encoding = f", encoding={reading['encoding']!r}" if reading.get("encoding") else ""
        rows = f"load_rows({new_rows!r}, like=X{encoding})"
    scoring, scores = "decision_function", "np.column_stack([{}])"
    if hasattr(method, "predict_proba"):
        scoring, scores = "predict_proba", f"np.log({{}} + {LOG_OFFSET})"
    keyword = next(iter(_fit_arguments(method, groups)), None)
    return _PROGRAM.format(
        imports=_imports(method),
        dataset=dataset,
        options="".join(f", {key}={value!r}" for key, value in reading.items() if value),
        selection=_LARGE_CLASSES.format(min_class_size) if min_class_size > 1 else "",
        model=repr(method) if _takes_raw_table(method) else _PIPELINE.format(method),
        fit_groups=f", {keyword}=groups" if keyword else "",
        cv_groups=f", params={{{keyword!r}: groups}}" if keyword else "",
        folds=folds,
        seed=seed,
        scoring=scoring,
        held_out_scores=scores.format("held_out"),
        new_scores=scores.format(f"model.{scoring}(rows)"),
        rows=rows,
    )
