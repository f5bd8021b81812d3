"""Whether a recomputed table agrees with the record's."""

import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from hcl.study.record import MEASURED, RUN, WARNINGS


class Tolerance(NamedTuple):
    """Limits on relative differences. The book's page on rerunning states them too."""

    run: float  # A run differs if one of its columns changes by more than this.
    proportion: float  # So many of a table's runs may differ, rounded up.
    mean: float  # No column's mean may change by more.


SAME_MACHINE = Tolerance(run=1e-6, proportion=0, mean=1e-6)
# Another processor rounds differently, which can lead an iterative method to another optimum.
OTHER_MACHINE = Tolerance(run=0.05, proportion=0.3, mean=0.05)
SMALLEST_SCALE = 0.01  # Or a rounding error that doubles would count as a large change.


def _changes(old: pd.Series, new: pd.Series, runs: pd.Series) -> tuple[pd.Series, float]:
    """One column's relative change in each run, and that of its mean."""
    unequal = (old != new) & ~(old.isna() & new.isna())
    if old.dtype.kind not in "iuf" or new.dtype.kind not in "iuf":
        return unequal.groupby(runs).mean(), float(unequal.mean())
    finite = np.isfinite(old) & np.isfinite(new)
    sizes = old.abs().where(finite, 0)
    scale = max(sizes.mean(), SMALLEST_SCALE)
    scales = sizes.groupby(runs).transform("mean").clip(lower=scale)
    change = (new - old).where(finite, unequal * scales)  # A value that goes missing counts fully.
    return (change.abs() / scales).groupby(runs).mean(), abs(change.mean()) / scale


def assess(old: pd.DataFrame, new: pd.DataFrame, tolerance: Tolerance) -> tuple[bool, str]:
    """Whether two tables agree, and what differs, if anything. Without runs, each row is one."""
    if list(old) != list(new):
        return False, f"the columns {sorted(set(old) ^ set(new))} differ, or their order does"
    if RUN not in old:
        old, new = old.assign(**{RUN: old.index}), new.assign(**{RUN: new.index})
    before, after = set(old[RUN]), set(new[RUN])
    if before != after:
        return False, f"missing: {len(after - before)}, left over: {len(before - after)}"

    # Within a run, rows are paired in order. One without a partner meets missing values.
    old, new = (table.set_index([RUN, table.groupby(RUN).cumcount()]) for table in (old, new))
    old, new = old.align(new)
    runs = old.index.to_frame()[RUN]
    columns = [name for name in old if name != WARNINGS and not re.search(MEASURED, name)]
    changes = {name: _changes(old[name], new[name], runs) for name in columns}
    by_run = pd.DataFrame({name: change[0] for name, change in changes.items()})
    if not by_run.to_numpy().any():
        return True, ""
    means = pd.Series({name: change[1] for name, change in changes.items()})
    n_differing = (by_run > tolerance.run).any(axis=1).sum()
    n_allowed = math.ceil(tolerance.proportion * len(by_run))
    run, column = by_run.stack().idxmax()
    labels = [value for value in old.loc[run].iloc[0] if isinstance(value, str)]
    return bool(n_differing <= n_allowed and means.max() <= tolerance.mean), (
        f"{n_differing} of {len(by_run)} differ by more than {tolerance.run:g} ({n_allowed} may). "
        f"The largest relative change is {by_run.at[run, column]:.2g}, in {column!r} of "
        f"{labels[:3] or run}; that of a mean is {means.max():.2g}, in {means.idxmax()!r}"
    )
