"""Columns that name rows or subjects instead of describing them.

Only text, whole numbers and time stamps can be such names. A column's title only supports
what its values show. What merely looks like an identifier is harmless unless it predicts the label.
"""

import re
from enum import Enum, auto

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc
from scipy.stats.contingency import crosstab

from hcl._validation import Array
from hcl.own_data.files.columns import FEW_VALUES, is_whole

NEARLY_ALL = 0.9  # From this proportion of different values on, each row has its own.
MIN_NAMES = 4  # Fewer values can all differ by chance.
MIN_SUBJECTS = 5  # Fewer could not fill the folds.
HANDFUL = 10  # Up to this many values may well be categories, such as wards.
MIN_TIME_STAMP = 10_000  # Days or seconds since an epoch are larger than this, and do not double.
# Average numbers of rows per value: in a run, in a long run, and of one subject at the most.
RUN, LONG_RUN, MAX_VISITS = 1.5, 5, 25
MAX_IMBALANCE = 10  # A value that is this many times commoner than the average names no subject.
MAX_TESTED_ROWS = 4_000  # These are enough to show a leak.
LEVEL = 0.01  # The probability of a needless question about a file of noise.
MIN_EFFECT = 0.02  # A column that explains less of the label's variance cannot inflate a score.
_TITLE = re.compile(
    r"(.* )?(id|uuid|guid|identifier|mrn|pid|usubjid)|id .*|unnamed: \d+( \d+)?|"
    r"(row|record|pat|patient|subj|subject|participant|person|sample|case)"
    r" ?(id|no|nr|num|number|name|code|#)|patient|subject|participant"
)
_COUNTER_TITLE = re.compile(
    r"(.* )?(no|nr|#|№)|[ijkn]|idx|index|num(ber|mer|ero)?|row(names?)?|line|obs(ervation)?|"
    r"record|case|sample|serial|seq|sno|level 0"
)
_QUANTITY_TITLE = re.compile(r"(.* )?(age|dose|time|year|month|week|day|hour)s?\b.*")


class Role(Enum):
    """What a column is."""

    FEATURE = auto()
    ROWS = auto()  # It names the rows, and is dropped.
    SUBJECTS = auto()  # It names subjects that have several rows.
    ROWS_OR_FEATURE = auto()  # The file cannot settle it.
    SUBJECTS_OR_FEATURE = auto()


def _words(title: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.\-\s]+", " ", str(title)).casefold().strip()


def titled_as_id(name: object) -> bool:
    """Whether a title reads like PatientID, pat_nr or subject."""
    return bool(_TITLE.fullmatch(_words(name)))


def _depends(bins: Array, classes: Array, level: float) -> bool:
    """Pearson's test: whether the class proportions differ between the bins, and not weakly."""
    counts = crosstab(bins, classes).count
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(bins)
    statistic = ((counts - expected) ** 2 / expected).sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return statistic - freedom > MIN_EFFECT * len(bins) and chdtrc(freedom, statistic) < level


def _sorted_rows(codes: Array, values: pd.Index) -> Array:
    """A sample of rows by value. It takes whole values, so that a subject keeps its rows."""
    rows = np.flatnonzero((codes >= 0) & (codes % (1 + len(codes) // MAX_TESTED_ROWS) == 0))
    rows = np.random.default_rng(0).permutation(rows)  # The file's own order is no evidence.
    return rows[np.argsort(values[codes[rows]].to_numpy(), kind="stable")]


def _predicts(sorted_classes: Array, level: float) -> bool:
    """Whether the classes follow a column's order: in halves, in sixths, or in batches of five."""
    n, places = len(sorted_classes), np.arange(len(sorted_classes))
    binnings = 2 * places // n, 6 * places // n, places // 5
    return any(_depends(bins, sorted_classes, level) for bins in binnings)


def _ties(codes: Array, classes: Array, hashes: Array, level: float) -> tuple[bool, bool]:
    """Whether rows of equal value always share a class, and whether more than near values do.

    Near values of a measurement share a class about as often as equal ones. Near names do not,
    which McNemar's test shows. The rows come sorted by value.
    """
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    own, near = starts[:-1], starts[1:]
    # Copies of a whole row agree in every column, and so say nothing about this one.
    is_tied = (codes[own] == codes[own + 1]) & (hashes[own] != hashes[own + 1])
    own, near = own[is_tied], near[is_tied]
    with_tie, with_near = classes[own] == classes[own + 1], classes[own] == classes[near]
    gained, lost = (with_tie & ~with_near).sum(), (with_near & ~with_tie).sum()
    chance = ((np.bincount(classes) / len(classes)) ** 2).sum()
    always = with_tie.all() and chance ** len(own) < level
    beyond = gained > 2 * lost and chdtrc(1, (gained - lost) ** 2 / (gained + lost)) < level
    return bool(always), bool(beyond)


def _determines(codes: Array, classes: Array) -> bool:
    """Whether each value goes with one class only, in a sample of the rows."""
    step = 1 + len(codes) // MAX_TESTED_ROWS
    pairs = {(code, label) for code, label in zip(codes[::step], classes[::step]) if code >= 0}
    return len(pairs) == len({code for code, _ in pairs})


def _could_be_times(column: pd.Series) -> bool:
    """Whether decimals could be the times at which the rows were recorded, in that order."""
    first, last = sorted([column.iloc[0], column.iloc[-1]])
    is_large = MIN_TIME_STAMP < first < last < 2 * first
    return is_large and (column.is_monotonic_increasing or column.is_monotonic_decreasing)


def roles_of(X: pd.DataFrame, names: list[str], classes: Array) -> dict[str, Role]:
    """What each of the typed columns ``names`` is, given each row's class code."""
    hashes = pd.util.hash_pandas_object(X, index=False).to_numpy()  # Equal for copies of a row.
    return {name: _role(X[name], classes, hashes, LEVEL / X.shape[1]) for name in names}


def _role(column: pd.Series, classes: Array, hashes: Array, level: float) -> Role:
    """Go through the cases in turn, from a column's plainest signs to its weakest."""
    is_text, is_titled = not pd.api.types.is_numeric_dtype(column), titled_as_id(column.name)
    if not is_text and not is_whole(column):
        leaks = _could_be_times(column) and _predicts(classes, level)
        return Role.ROWS_OR_FEATURE if leaks else Role.FEATURE
    codes, values = column.factorize()
    sizes = np.bincount(codes[codes >= 0])
    n, distinct = sizes.sum(), len(sizes)
    all_differ, most_differ = distinct == n, distinct > n / 2
    is_consecutive = not is_text and values.max() - values.min() < distinct / NEARLY_ALL
    in_runs = n > RUN * distinct and np.count_nonzero(np.diff(codes)) < distinct
    is_counter = is_consecutive and _COUNTER_TITLE.fullmatch(_words(column.name))
    is_quantity = _QUANTITY_TITLE.fullmatch(_words(column.name))

    # A name or a running number for each row.
    if all_differ and n >= MIN_NAMES and (is_titled or is_text):
        return Role.ROWS
    if all_differ and n > MIN_SUBJECTS and is_consecutive:
        if is_counter:
            return Role.ROWS
        # Ages and years can be consecutive too, so only what is clearly of no use is dropped.
        could_be_measured = is_quantity or values.min() not in (0, 1)
        leaks = _predicts(classes[_sorted_rows(codes, values)], level)
        return Role.ROWS_OR_FEATURE if could_be_measured or leaks else Role.ROWS

    # Many repeated values under an identifier's title.
    if is_titled and (distinct > HANDFUL or most_differ):
        return Role.SUBJECTS

    # Values that occur in many rows each are categories, unless they determine the label.
    if distinct <= HANDFUL or (n > MAX_VISITS * distinct and not in_runs):
        in_long_runs = in_runs and distinct >= MIN_SUBJECTS and n > LONG_RUN * distinct
        could_be_subjects = (distinct > HANDFUL or in_long_runs) and distinct > classes.max() + 1
        if could_be_subjects and _determines(codes, classes):
            return Role.SUBJECTS_OR_FEATURE
        leaks = is_titled and _depends(codes, classes, level)
        return Role.SUBJECTS_OR_FEATURE if leaks else Role.FEATURE

    # Many values of a few rows each: do those rows belong together?
    rows = _sorted_rows(codes, values)
    always_agree, often_agree = _ties(codes[rows], classes[rows], hashes[rows], level)
    often_agree = often_agree and sizes.max() <= MAX_IMBALANCE * sizes.mean()
    by_design = in_runs and (sizes.min() == sizes.max() or (always_agree and values[0] == 1))
    if is_text:
        are_subjects = by_design or always_agree or (often_agree and (in_runs or most_differ))
    else:
        are_subjects = is_consecutive and not is_quantity and (by_design or often_agree)
    if are_subjects and distinct >= FEW_VALUES:
        return Role.SUBJECTS
    if always_agree or often_agree:
        return Role.SUBJECTS_OR_FEATURE

    # They do not. What is left is whether the values tell the rows apart.
    if is_text:
        return Role.ROWS if most_differ else Role.FEATURE
    if distinct >= NEARLY_ALL * n and _predicts(classes[rows], level):
        return Role.ROWS if is_counter else Role.ROWS_OR_FEATURE
    return Role.FEATURE


def linked(*keys: Array) -> Array:
    """A number per row. Rows share it if any key joins them, directly or through other rows.

    A key is a code for each row. The code -1 joins none.
    """
    n = len(keys[0])
    rows = np.concatenate([np.flatnonzero(key >= 0) for key in keys])
    nodes = np.concatenate([key[key >= 0] + n * k for k, key in enumerate(keys, start=1)])
    links = coo_array((np.ones(len(rows)), (rows, nodes)), shape=(n * (len(keys) + 1),) * 2)
    return connected_components(links, directed=False)[1][:n]
