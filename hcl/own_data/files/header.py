"""Which of a file's rows is the header, and which are data."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from statistics import mode

from hcl.own_data.files import numerals
from hcl.own_data.files.columns import MISSING
from hcl.own_data.files.spelling import fold
from hcl.own_data.files.table import MAX_CELLS, MAX_ROWS, Row, Table, check_size

MIN_REPEATS = 4  # In a column of categories, the average word occurs at least this often.
YEARS = range(1900, 2100)
MAX_TESTED_COLUMNS = 50  # These are enough to tell a row of data from a title.


def _is_known(cell: str) -> bool:
    return cell.casefold() not in MISSING


def is_sentence(cell: str) -> bool:
    """Whether a cell reads like a title, a question or a remark, and not like a name."""
    return len(cell.split()) > 2 or ": " in cell


def _fits(rows: list[list[str]], width: int) -> list[list[bool]]:
    """For each row, whether each of its cells is like the rest of its column.

    Missing cells and columns of free text are left out.
    """
    fits: list[list[bool]] = [[] for _ in rows]
    for j in {*range(min(width, MAX_TESTED_COLUMNS)), width - 1}:
        column = {i: row[j] for i, row in enumerate(rows) if j < len(row) and _is_known(row[j])}
        counts = Counter(column.values())
        units = numerals.units(counts)
        if units and sum(counts[cell] for cell in units) >= len(column) / 2:
            unit = mode(units[cell] for cell in reversed(column.values()) if cell in units)
            usual = {cell for cell in units if units[cell] == unit or counts[cell] > 1}
        elif len(counts) <= len(column) / MIN_REPEATS:
            usual = {cell for cell in counts if counts[cell] > 1}
        else:
            continue
        for i, cell in column.items():
            fits[i].append(cell in usual)
    return fits


def _numbers_as_names(cells: list[str], fits: list[bool]) -> bool:
    """Whether numbers name the columns: pandas' 0, 1, 2, or wavelengths or years beside a word."""
    cells = list(filter(_is_known, cells))
    numbers = [float(cell) for cell in cells if cell.replace(".", "", 1).isdecimal()]
    enough = len(numbers) > 2 or all(number in YEARS for number in numbers)
    in_order = enough and len({a < b for a, b in pairwise(numbers)}) == 1
    words = any(not numerals.split(cell) for cell in cells) and not all(fits)
    return cells == [str(j) for j in range(len(cells))] or (in_order and words)


def _first_of_data(fits: list[list[bool]]) -> int:
    """The first row in which most cells fit, and enough to rule out chance. Or else the last."""
    judged = max(map(len, fits))
    for i, own in enumerate(fits):
        if sum(own) > max(len(own) / 2, judged / 4) and sum(own) >= min(2, judged):
            return i
    return len(fits) - 1


def find_header(head: list[Row], sought: set[str], table: Table) -> tuple[list[str], int]:
    """The columns' names, empty if there is no header, and the data's first line."""
    if len(head) < 2 and not any(numerals.split(cell) for _, cells in head for cell in cells):
        raise ValueError("it holds no table: a header and rows, with a feature and a label.")
    lines, rows = [line for line, _ in head], [cells for _, cells in head]
    filled = [sum(map(bool, cells)) for cells in rows]
    width = mode(len(cells) for cells in reversed(rows))
    fits = _fits(rows, width)
    first = _first_of_data(fits)
    full = [i for i in range(first + 1) if filled[i] >= max(min(2, width), filled[first] / 2)]

    def evidence(i: int) -> tuple[int, ...]:
        """The evidence that a row is the header, the strongest first."""
        names = sought & {fold(cell) for cell in rows[i] if i < first or not all(fits[i])}
        is_remark = rows[i][0].startswith("# ") or any(fits[i])
        is_full = filled[i] >= filled[first] - 1  # The corner above the row names may be empty.
        # Where no row can be told to be data, these would only prefer one data row to another.
        style = (filled[i], not any(map(is_sentence, rows[i]))) if any(fits[first]) else ()
        return len(names), i < first, is_full, not is_remark, *style

    at = max(full, key=evidence, default=first)
    is_named, is_above = evidence(at)[:2]
    if not is_named and not is_above and not _numbers_as_names(rows[at], fits[at]):
        table.has_header = False
        return [""] * len(rows[at]), lines[at]
    # A row of units, or a survey's questions: nothing in it is like the data.
    start = at + 1
    while start < first and len(fits[start]) > 1 and not any(fits[start]):
        start += 1
    if not is_named and any(evidence(i) == evidence(at) for i in range(at + 1, start)):
        raise ValueError(
            f"line {lines[at]} or line {lines[at + 1]} could be the header. Name the label's "
            "column as target, or delete the other line."
        )
    if at:
        table.note(f"Skipped {at} title line(s) above the header on line {lines[at]}.")
    if start > at + 1:
        table.note(f"Skipped {start - at - 1} more header line(s), from line {lines[at + 1]}.")
    names, body = rows[at], rows[start:]
    if body and all(len(cells) == len(names) + 1 and cells[-1] for cells in body):
        names = ["", *names]  # R leaves out the header's cell above the row names.
    return names, lines[start] if body else lines[-1] + 1


def data_lines(rows: Iterable[Row], names: list[str], table: Table) -> tuple[list[int], set[int]]:
    """The lines of those ``rows`` that are data, and the places of the others among ``rows``."""
    lines: list[int] = []
    others, remarks = set(), []
    width, first_name = len(names), names[0]
    most = min(MAX_ROWS, MAX_CELLS // width)
    for place, (line, cells) in enumerate(rows):
        is_odd = len(cells) != width or cells[0] == first_name or not cells[-1].strip(" \t-")
        if is_odd:
            cells = [cell.strip() for cell in cells]
            filled = [cell for cell in cells if cell]
            misshapen = len(cells) < width or any(cells[width:])
            is_header = cells[:width] == names and not all(map(numerals.split, filled))
            is_remark = misshapen and filled and (len(filled) == 1 or filled[0].startswith("#"))
            is_rule = width > 2 and not "".join(filled).strip("-")
            if is_header or is_remark or is_rule or not filled:
                others.add(place)
                if filled:
                    remarks.append(line)
                continue
            if misshapen:
                raise ValueError(
                    f"line {line} has {len(cells)} cells, but the table has {width} columns. "
                    "Correct the line, or put quotes around values that contain the separator."
                )
        lines.append(line)
        if len(lines) > most:
            check_size(len(lines), width)
    if not lines:
        raise ValueError("it holds no table: there is no row under its header.")
    if remarks:
        count, first = len(remarks), remarks[0]
        table.warn(f"Dropped {count} remark(s) or repeated header(s), from line {first}.")
    return lines, others
