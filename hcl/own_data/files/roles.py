"""What becomes of the columns that name rows or subjects, and when the user must be asked."""

import re

import numpy as np
import pandas as pd

from hcl._validation import Array
from hcl.own_data.files.identifiers import Role, linked, roles_of, titled_as_id

NO_GROUPS, ALL_IN_DOUBT = "none", "*"
MAX_GROUP = 0.2  # A group with more than this proportion of the rows would fill a whole fold.


def _with(roles: dict[str, Role], *wanted: Role) -> list[str]:
    return [name for name, own in roles.items() if own in wanted]


def _likeliest(names: list[str]) -> list[str]:
    """Of several columns that could name subjects, those whose titles say so most plainly."""
    titled = [name for name in names if titled_as_id(name)]
    return [n for n in titled if not re.match("(?i)row|record|sample", n)] or titled or names


def _group(X: pd.DataFrame, subjects: list[str]) -> Array:
    """Each row's group: rows that share a subject in any of these columns share a group."""
    groups = linked(*(X[name].factorize()[0] for name in subjects))
    if len(subjects) > 1 and np.bincount(groups).max() > MAX_GROUP * len(X):
        raise ValueError(
            f"any of {subjects} could name the subjects, whose rows must stay in one fold. Name "
            f"one as groups, or set groups to {NO_GROUPS!r}."
        )
    return groups


def _ask(names: list[str], doubt: str, remedy: str) -> None:
    if names:
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        raise ValueError(
            f"the column(s) {', '.join(map(repr, names[:10]))}{more} could be {doubt}. Name a real "
            f"feature in keep ({ALL_IN_DOUBT!r} keeps all that are in doubt), and {remedy}."
        )


def settle(
    X: pd.DataFrame, classes: Array, ignored: list[str], kept: list[str], subjects: list[str] | None
) -> tuple[list[str], list[str], Array | None]:
    """The columns that name rows, those that name subjects, and each row's group.

    ``subjects`` is ``None`` unless the user has said which they are.
    """
    named = [*kept, *(subjects or [])]
    roles = roles_of(X, [name for name in X if name not in named], classes)
    is_settled = subjects is not None
    subjects = _likeliest(_with(roles, Role.SUBJECTS)) if subjects is None else subjects
    roles = {name: own for name, own in roles.items() if name not in [*ignored, *subjects]}
    groups = _group(X, subjects) if subjects else None
    if subjects or is_settled:
        # A subject's traits are harmless now. Its other names still are no features.
        for name in _with(roles, Role.SUBJECTS, Role.SUBJECTS_OR_FEATURE):
            if groups is not None and np.array_equal(X[name].factorize()[0], groups):
                once = np.unique(groups, return_index=True)[1]
                roles |= roles_of(X.iloc[once], [name], classes[once])
            elif not titled_as_id(name):
                roles[name] = Role.FEATURE
            elif roles[name] == Role.SUBJECTS:
                roles[name] = Role.ROWS
    if ALL_IN_DOUBT not in kept:
        doubt = "a measurement, or an identifier that gives the label away"
        _ask(_with(roles, Role.ROWS_OR_FEATURE), doubt, "an identifier in ignore")
        doubt = "a feature, or the name of a subject whose rows must stay in one fold"
        _ask(_with(roles, Role.SUBJECTS_OR_FEATURE), doubt, "a subject as groups or in ignore")
    return _with(roles, Role.ROWS), subjects, groups
