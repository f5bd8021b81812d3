"""Numbers as people write them: with either decimal mark, thousands separators, and units."""

import re
from collections.abc import Iterable

_SIGNS = str.maketrans({"−": "-", "’": "'", "\u00a0": " ", "\u202f": " ", "\u2009": " "})
_NUMERAL = re.compile(
    r"([-+]?)([$€£¥]?) ?"  # Sign and currency,
    r"([-+]?[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:[eE][-+]?\d+)?)"  # digits,
    r"( ?(?:[%$€£¥°]|[^\W\d])[^\s\d]*\d?|)"  # and unit.
)
_FORMS = {
    mark: re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)(\{mark}\d*)?([eE][-+]?\d+)?")
    for mark, group in (".,", ",.")
}
# The numbers that pandas can parse unaided, by decimal mark.
PLAIN = {mark: rf"[-+]?([0-9]+\{mark}?[0-9]*|\{mark}[0-9]+)([eE][-+]?[0-9]+)?" for mark in ".,"}


def split(cell: str) -> tuple[str, str] | None:
    """A numeral's digits and its unit, which may be empty. ``None`` for other text."""
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return cell, ""
    match = _NUMERAL.fullmatch(cell.translate(_SIGNS))
    if match and marks([match[1] + match[3]]):
        return match[1] + match[3], (match[2] + match[4]).strip()
    return None


def units(cells: Iterable[str]) -> dict[str, str]:
    """The unit of each of those ``cells`` that are numerals."""
    return {cell: parts[1] for cell in cells if (parts := split(cell))}


def marks(digits: list[str]) -> set[str]:
    """The decimal marks under which all these can be read."""
    return {mark for mark, form in _FORMS.items() if all(map(form.fullmatch, digits))}


def value(digits: str, mark: str) -> float:
    """The number that ``digits`` stand for."""
    return float(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(",", "."))


def could_be_lists(cells: Iterable[str]) -> bool:
    """Whether cells read as the ticked boxes of a form: 1,2 and 3 and 2,4, but not 2,2 or 3,0."""
    return all(
        re.fullmatch("[1-9](,[1-9])*", cell) and len(set(cell.split(","))) > cell.count(",")
        for cell in cells
    )


def decimal_mark(columns: Iterable[Iterable[str]]) -> str | None:
    """The one mark that these columns of cells settle. Neither 1,234 nor a list settles any."""
    settled = set()
    for column in map(set, columns):
        found = {cell: parts[0] for cell in column if (parts := split(cell))}
        own = marks([digits for digits in found.values() if not digits.isdecimal()])
        if len(own) == 1 and len(found) >= len(column) // 2 and not could_be_lists(found):
            settled |= own
    return settled.pop() if len(settled) == 1 else None
