"""The report on a user's table: what was read, and what the chosen model does."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import confusion_matrix

from hcl._validation import Array
from hcl.own_data.files.records import Dataset
from hcl.own_data.report.effects import with_each_change
from hcl.own_data.report.held_out import CrossValidation
from hcl.own_data.report.predictions import fitted
from hcl.preprocessing import MAX_CATEGORIES
from hcl.study import evaluation

SHUFFLED_COLUMNS = 30  # The most columns whose permutation importance a fold measures.
SHUFFLED_ROWS = 1000  # It is measured on about this many held-out samples.
SHUFFLES = 3
N_LEADING = 3  # The columns whose effects are shown,
LEAST_LOSS = 0.005  # if shuffling them costs at least this, and more than it varies.
SMALL_CLASS = 20  # With fewer subjects, a recall's interval can be over 40 points wide.


def class_sizes(labels: pd.Series, folds: int, groups: Array) -> pd.DataFrame:
    """Each class's size and proportion. Refuses a class that is too small for the folds."""
    sizes = labels.value_counts(sort=False)
    if sizes.min() < folds:
        advice = "Correct its label, merge it with another class, or use fewer folds."
        if (sizes >= folds).sum() > 1:
            advice += f" Or leave small classes out with '-p min_class_size {folds}'."
        raise ValueError(
            f"The class '{sizes.idxmin()}' has {sizes.min()} row(s), too few to split into "
            f"{folds} folds. {advice}"
        )
    subjects = pd.Series(groups).groupby(labels).nunique()
    if subjects.min() < 2:
        raise ValueError(
            f"All rows of the class '{subjects.idxmin()}' are equal, or come from one subject, so "
            "none can be held out. Remove that class, or name another column as groups."
        )
    return pd.DataFrame({"rows": sizes, "share": sizes / len(labels)}).rename_axis("class")


def preparation_notes(X: pd.DataFrame, labels: pd.Series) -> list[str]:
    """What will be encoded or filled in, and what may make the scores too high."""
    notes, gaps = [], []
    for name, column in X.items():
        missing, distinct = column.isna().sum(), column.nunique()
        if distinct == 1 and not missing:
            notes.append(f"The column {name!r} has the same value in every row.")
        elif not pd.api.types.is_numeric_dtype(column):
            note = f"Encoded {name!r} as {distinct} categories"
            if distinct > MAX_CATEGORIES:
                note += f", pooling all but the commonest {MAX_CATEGORIES}"
            if missing:
                note += f", and one more for its {missing} missing value(s)"
            notes.append(f"{note}.")
        elif missing:
            gaps.append(f"{missing} value(s) of {name!r}")
    if gaps:
        notes.append(
            f"Filled in {', '.join(gaps)}. They were missing, and are marked as such, so "
            "that a model can learn from their absence."
        )
    return notes + [
        f"The column {name!r} alone determines the label. If it would not be known in "
        "advance, leave it out with the parameter 'ignore'."
        for name in determining_columns(X, labels)
    ]


def determining_columns(X: pd.DataFrame, labels: pd.Series) -> list[str]:
    """The columns with repeated values, each of which occurs in one class only."""
    repeating = (X.nunique() <= len(X) / 4) & X.notna().all()
    return [name for name in X.columns[repeating] if labels.groupby(X[name]).nunique().max() == 1]


def confusion(labels: pd.Series, predicted: Array) -> pd.DataFrame:
    """Samples counted by ``[true class, predicted class]``."""
    y, classes = pd.factorize(labels)
    names = classes.astype(str)
    return pd.DataFrame(confusion_matrix(y, predicted), names.rename("true class"), names)


def _promising(X: pd.DataFrame, y: Array, seed: int) -> list[str]:
    """All columns, or of a wide table those that a quick forest uses most."""
    if X.shape[1] <= SHUFFLED_COLUMNS:
        return list(X)
    rows = evaluation.thinned(len(X), SHUFFLED_ROWS)
    forest = ExtraTreesClassifier(random_state=seed).fit(X.iloc[rows].rank().fillna(0), y[rows])
    use = pd.Series(forest.feature_importances_, X.columns)
    return use.nlargest(SHUFFLED_COLUMNS).index.tolist()


def importances(method: Any, held_out: CrossValidation) -> pd.DataFrame:
    """The held-out balanced accuracy that is lost when each column is shuffled, largest first.

    In a wide table each fold picks the columns to try from its own training samples. A column loses
    nothing in a fold that does not pick it, and is left out if none does.
    """
    X, y, n_classes = held_out.X, held_out.y, len(held_out.classes)
    rng = np.random.default_rng(held_out.seed)
    whole = np.zeros((2, n_classes))
    changes: dict[str, Array] = {}  # By column, what each of its shuffles did to that tally.
    for train, test in held_out.splits:
        model = fitted(method, X.iloc[train], y[train], held_out.groups[train])
        test = rng.permutation(test)[:SHUFFLED_ROWS]
        intact = evaluation.tally(y[test], model.predict(X.iloc[test]), n_classes)
        whole += intact
        copies = X.iloc[np.tile(test, SHUFFLES)]
        names = _promising(X.iloc[train], y[train], held_out.seed)
        shuffles = [(name, rng.permutation(copies[name].to_numpy())) for name in names]
        for name, answers in zip(names, with_each_change(model.predict, copies, shuffles)):
            by_shuffle = answers.reshape(SHUFFLES, -1)
            tallies = [evaluation.tally(y[test], predicted, n_classes) for predicted in by_shuffle]
            changes[name] = changes.get(name, 0) + np.array(tallies) - intact
        if whole[1].sum() >= SHUFFLED_ROWS:
            break
    before = evaluation.scores(whole)["balanced_accuracy"]
    after = [
        [evaluation.scores(whole + change)["balanced_accuracy"] for change in by_shuffle]
        for by_shuffle in changes.values()
    ]
    losses = before - pd.DataFrame(after, pd.Index(changes, name="column"))
    table = pd.DataFrame({"loss": losses.mean(axis=1), "loss_sd": losses.std(axis=1)})
    return table.sort_values("loss", ascending=False, kind="stable")


def leading_columns(importances: pd.DataFrame) -> list[str]:
    """The few columns that clearly matter."""
    is_clear = importances["loss"] > importances["loss_sd"].clip(lower=LEAST_LOSS)
    return importances.index[is_clear][:N_LEADING].tolist()


def row_by_row(
    data: Dataset, predicted: Array, subgroup: Array, probabilities: pd.DataFrame
) -> pd.DataFrame:
    """Each sample's line in the file, label, held-out prediction, subgroup and probabilities."""
    table = pd.DataFrame({"line": data.lines, "label": data.y})
    table["prediction"] = data.y.unique()[predicted]
    table["subgroup"] = pd.Series(subgroup, dtype="Int64").mask(subgroup == 0)
    return table.join(probabilities.add_prefix("probability_"))
