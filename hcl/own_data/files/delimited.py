"""Text files: CSV and its relatives. We find the table, and pandas parses it."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from hcl.own_data.files import numerals
from hcl.own_data.files.columns import BLANK, holds_codes, is_whole
from hcl.own_data.files.header import data_lines, find_header
from hcl.own_data.files.spelling import fold
from hcl.own_data.files.table import HEAD, Row, Table, check_size

Dialect = dict[str, Any]  # Options that the csv module and pandas share.
SPACE_PENALTY = 2.1  # Spaces also occur inside cells, so they must fit over twice as many rows.


def _from_line(text: bytes, start: int) -> io.BytesIO:
    stream = io.BytesIO(text)
    for _ in range(start - 1):
        stream.readline()
    return stream


def _rows(text: bytes, dialect: Dialect, start: int = 1) -> Iterator[Row]:
    """Each row with its line. A quoted cell may span lines, but may not contain a whole row."""
    reader = csv.reader(map(bytes.decode, _from_line(text, start)), **dialect)
    done, separator = 0, dialect["delimiter"]
    try:
        for cells in reader:
            spans_lines = reader.line_num > done + 1
            if spans_lines and max(cell.count(separator) for cell in cells) >= len(cells):
                raise csv.Error
            yield start + done, cells
            done = reader.line_num
    except csv.Error:
        raise ValueError(
            f"line {start + done} opens a quotation mark that is never closed."
        ) from None


def _head(text: bytes, dialect: Dialect, start: int = 1) -> list[Row]:
    rows = ((line, [c.strip() for c in cells]) for line, cells in _rows(text, dialect, start))
    return list(islice((row for row in rows if any(row[1])), HEAD))


def _separator(text: bytes) -> str:
    """The separator that gives most of the first rows one width above 1."""

    def agreement(separator: str) -> tuple[float, int]:
        lines = map(bytes.decode, islice(io.BytesIO(text), HEAD))
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # The full reading names the line.
            widths.update(len(cells) for cells in rows if len(cells) > 1)
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return count / SPACE_PENALTY if separator == " " else count, width

    shapes = {separator: agreement(separator) for separator in "\t;|, "}
    best = max(shapes, key=lambda separator: shapes[separator][0])
    check_size(columns=shapes[best][1])
    return best


def _is_regular(text: bytes, separator: str, start: int, names: list[str]) -> bool:
    """Speed only: whether every line from ``start`` on is plainly a row of data."""
    sign = separator.encode()
    # Keep only separators, line ends, and the quotes that enclose either.
    other_bytes = bytes(range(256)).translate(None, sign + b'"\n')
    punctuation = text.translate(None, other_bytes).replace(b'""', b"")
    if set(_from_line(punctuation, start)) != {sign * (len(names) - 1) + b"\n"}:
        return False
    like_header = rb'[ "]*%b[ "]*[%b]' % (re.escape(names[0].encode()), sign)
    blank = rb'[-\t "%b]*\n' % sign
    odd_line = re.compile(rb"\n(?:%b|%b)" % (like_header, blank))
    return not odd_line.search(text, _from_line(text, start).tell() - 1)


def _has_leading_zeros(text: bytes, separator: str) -> bool:
    """Speed only: whether any cell may start with a zero that a digit follows."""
    codes = np.frombuffer(text, np.uint8)
    starts_cell = (codes[:-2] <= ord('"')) | (codes[:-2] == ord(separator))
    following = codes[2:][starts_cell & (codes[1:-1] == ord("0"))]
    return text.startswith(b"0") or bool(((following >= ord("0")) & (following <= ord("9"))).any())


def read_text(text: bytes, sought: set[str], verbatim: bool) -> Table:
    """The table in UTF-8 ``text``. Its ``sought`` columns stay text, or all if ``verbatim``."""
    table = Table(separator=_separator(text))
    dialect: Dialect = {"delimiter": table.separator, "skipinitialspace": True}
    names, start = find_header(_head(text, dialect), sought, table)
    head = [cells for _, cells in _head(text, dialect, start)]
    while not names[-1] and not any(any(cells[len(names) - 1 :]) for cells in head):
        names = names[:-1]  # Separators at the ends of the lines.

    lines: Sequence[int]
    if _is_regular(text, table.separator, start, names):
        lines, others = range(start, text.count(b"\n") + 1), set[int]()
        check_size(len(lines), len(names))
    else:
        lines, others = data_lines(_rows(text, dialect, start), names, table)

    def parse(numeric: set[int], as_written: set[int]) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                _from_line(text, start),
                names=range(len(names)),
                usecols=numeric | as_written,
                skiprows=others or None,
                index_col=False,
                dtype=dict.fromkeys(as_written, str),
                na_values=dict.fromkeys(numeric, BLANK),
                keep_default_na=False,
                decimal=table.mark or ".",
                **dialect,
            )

    columns = [set(column) - BLANK for column in zip_longest(*head, fillvalue="")][: len(names)]
    table.mark = numerals.decimal_mark(columns)
    # Between semicolons, 1.234 may well be a thousand. It stays text, for `numbers` to judge.
    trusted = not verbatim and (table.mark or table.separator != ";")
    plain = re.compile(numerals.PLAIN[table.mark or "."])
    numeric = {j for j, own in enumerate(columns) if trusted and all(map(plain.fullmatch, own))}
    numeric -= {j for j, name in enumerate(names) if fold(name) in sought} or {len(names) - 1}
    cells = parse(numeric, set(range(len(names))) - numeric)
    # Read again what proved to hold more than plain numbers, or may have lost leading zeros.
    mixed = {j for j in numeric if cells[j].dtype.kind not in "iuf"}
    whole = {j for j in numeric if is_whole(cells[j])}
    may_be_codes = whole if whole and _has_leading_zeros(text, table.separator) else set()
    if again := mixed | may_be_codes:
        for j, as_written in parse(set(), again).items():
            if j in mixed or holds_codes(as_written):
                cells[j] = as_written
    table.cells = cells.set_axis(pd.Index(lines)).set_axis(names, axis=1)
    return table
