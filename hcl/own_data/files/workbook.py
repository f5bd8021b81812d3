"""Excel workbooks. Cells that failed to compute are kept as their error codes."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from hcl.own_data.files import numerals
from hcl.own_data.files.columns import UNCOMPUTED, as_text
from hcl.own_data.files.header import data_lines, find_header
from hcl.own_data.files.spelling import fold
from hcl.own_data.files.table import HEAD, MAX_ROWS, Table, check_size, unpacking

Merged = list[tuple[int, int, int]]  # Each range's first row, the row after its last, its column.


def _read_xls(path: Path, book: pd.ExcelFile, name: Any) -> tuple[pd.DataFrame, Merged]:
    from xlrd import error_text_from_code, open_workbook

    sheet = open_workbook(path, formatting_info=True).sheet_by_name(name)
    cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
    for i, j in zip(*cells.isna().to_numpy().nonzero()):
        cells.iat[i, j] = error_text_from_code[sheet.cell_value(i, j)]
    return cells, [bounds[:3] for bounds in sheet.merged_cells]


def _stored_value(cell: Any) -> Any:
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # A code that is shown with zeros.
    return "" if cell.data_type == "str" else cell.value  # A formula may give the empty string.


def _read_xlsx(path: Path, book: pd.ExcelFile, name: Any) -> tuple[pd.DataFrame, Merged]:
    from openpyxl import load_workbook

    book.book[name].reset_dimensions()  # Some programs declare them wrongly.
    rows = islice(book.book[name].rows, MAX_ROWS + HEAD + 1)
    cells = pd.DataFrame([dict(enumerate(map(_stored_value, row))) for row in rows], dtype=object)
    if cells.notna().all(axis=None) or cells.notna().any(axis=1).sum() > MAX_ROWS + HEAD:
        return cells, []
    # Merged cells and uncomputed formulas look empty, until the workbook is loaded in full.
    with path.open("rb") as file:
        sheet = load_workbook(file)[name]
    for i, j in zip(*cells.isna().to_numpy().nonzero()):
        if sheet.cell(i + 1, j + 1).data_type == "f":
            cells.iat[i, j] = UNCOMPUTED
    merged = [(r.min_row - 1, r.max_row, r.min_col - 1) for r in sheet.merged_cells.ranges]
    return cells.loc[: cells.last_valid_index()].fillna(""), merged


def _best_sheets(book: pd.ExcelFile, sought: set[str]) -> list[Any]:
    """Of the sheets with a table, the visible ones that hold most of the ``sought`` names."""
    tops = pd.read_excel(book, None, nrows=HEAD, header=None, dtype=object, na_filter=False)
    merits = {}
    for name, top in tops.items():
        wide_rows = (top != "").sum(axis=1) > 1  # A sheet of notes has no two such rows.
        if book.engine == "xlrd":
            is_visible = not book.book.sheet_by_name(name).visibility
        else:
            is_visible = book.book[name].sheet_state == "visible"
        if len(tops) == 1 or wide_rows.sum() > 1:
            merits[name] = is_visible, len(sought & set(map(fold, top.to_numpy().flat)))
    return [name for name in merits if merits[name] == max(merits.values())]


def read_workbook(path: Path, sought: set[str]) -> Table:
    """The table in a workbook. ``sought`` are folded names that its header may hold."""
    with unpacking("an Excel workbook"), pd.ExcelFile(path) as book:
        from openpyxl.utils import get_column_letter

        chosen = _best_sheets(book, sought)
        if len(chosen) == 1:
            read_sheet = _read_xls if book.engine == "xlrd" else _read_xlsx
            sheet, merged = read_sheet(path, book, chosen[0])
    if len(chosen) != 1:
        raise ValueError(f"it needs one sheet with a table, but has {chosen or 'none'}.")
    check_size(len(sheet) - HEAD, sheet.shape[1])
    for top, end, column in merged:
        if top < len(sheet) and column < sheet.shape[1]:
            sheet.iloc[top:end, column] = sheet.iat[top, column]
    sheet = sheet.loc[:, (sheet != "").any()].set_axis(sheet.index + 1)
    table = Table(letters=[get_column_letter(j + 1) for j in sheet.columns])
    table.note(f"Read the sheet {chosen[0]!r}.")
    rows = list(zip(sheet.index, sheet.apply(as_text).to_numpy().tolist()))
    names, start = find_header([row for row in rows if any(row[1])][:HEAD], sought, table)
    table.cells = sheet.loc[data_lines(rows[start - 1 :], names, table)[0]].set_axis(names, axis=1)
    top_cells = table.cells[:HEAD].to_numpy().T
    table.mark = numerals.decimal_mark([c for c in own if isinstance(c, str)] for own in top_cells)
    return table
