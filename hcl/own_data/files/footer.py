"""Rows under a table that are no data. Totals are found by arithmetic, in any language."""

from contextlib import suppress

import numpy as np
import pandas as pd

from hcl.own_data.files import numerals
from hcl.own_data.files.columns import BLANK, as_text, numbers
from hcl.own_data.files.header import is_sentence
from hcl.own_data.files.roles import ALL_IN_DOUBT
from hcl.own_data.files.table import Table

MAX_FOOTER_ROWS, MAX_TESTED_COLUMNS = 3, 5
MIN_TERMS, SHORT_TABLE = 4, 12  # Among very few rows, one may be the sum of the others by chance.
NARROW_TABLE = 2  # In so few columns of numbers, a sample may equal all the means by chance.
SUM_TOLERANCE, MEAN_TOLERANCE = 0.005, 0.01  # Relative to the sum, and to the standard deviation.


def _totalled_columns(rows: pd.DataFrame, last: pd.Series, table: Table) -> list[str]:
    """The columns in which the ``last`` of the rows holds the sum or the mean of the others."""
    tested, sums, means = 0, [], []
    for name, cell in last.items():
        if tested == MAX_TESTED_COLUMNS or name in table.categorical or not numerals.split(cell):
            continue
        with suppress(ValueError):
            values = numbers(rows[name], table)[0]
            value, above = values.iloc[-1], values.iloc[:-1].dropna().to_numpy()
            tested += 1
            if np.count_nonzero(above) < MIN_TERMS or value in above:
                continue
            is_largest = abs(value) > abs(above).max()
            if is_largest and abs(value - above.sum()) <= SUM_TOLERANCE * abs(value):
                sums.append(name)
            if abs(value - above.mean()) < MEAN_TOLERANCE * above.std():
                means.append(name)
    # In a short table, one sum alone could be chance, unless the row is incomplete too.
    is_narrow = tested <= NARROW_TABLE
    one_is_enough = is_narrow and (len(rows) > SHORT_TABLE or (last == "").any())
    if len(sums) > 1 or (sums and one_is_enough):
        return sums
    return means if len(means) == tested and not is_narrow else []


def _is_no_sample(row: pd.Series, totals: list[str], table: Table, target: str | None) -> bool:
    """Whether a row with ``totals`` has no label, or a new label and a second sign of a total.

    Where there is no ``target``, any cell that is not a number may be the label.
    """
    if target and row[target] in BLANK:
        return True
    names = [target] if target else [name for name in row.index if not numerals.split(row[name])]
    repeats = [
        (as_text(table.cells[name]).str.lower() == row[name].lower()).sum() for name in names
    ]
    return 1 in repeats and (len(totals) > 1 or (row == "").any())


def drop_footer(table: Table, target: str | None, kept: list[str]) -> None:
    """Drop the last lines that hold the sums or the means of those above, or a lone remark."""
    for line in table.cells.index[-MAX_FOOTER_ROWS:].tolist():
        rows, row = table.cells.loc[:line], as_text(table.cells.loc[line])
        is_remark = len(row) > 2 and is_sentence(row.iloc[0]) and not any(row.iloc[1:])
        totals = [] if is_remark else _totalled_columns(rows, row, table)
        doubt = f"line {line} could be a sample, or hold the sums or means of {totals}."
        if is_remark or (totals and _is_no_sample(row, totals, table, target)):
            what = "a remark" if is_remark else "the columns' sums or means"
            table.warn(f"Dropped line {line}, which holds {what}.")
            table.cells = table.cells.drop(index=line)
        elif totals and not target:
            table.warn(f"Kept every row, though {doubt}")
        elif totals and not {*totals, ALL_IN_DOUBT} & set(kept):
            raise ValueError(f"{doubt} Delete a total. For a sample, name {totals[0]!r} in keep.")
