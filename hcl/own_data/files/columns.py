"""From a column's cells to numbers, categories or labels."""

from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from hcl.own_data.files import numerals
from hcl.own_data.files.table import HEAD, Table

MAX_CLASSES = 100
FEW_VALUES = 20  # Up to this many repeated values can be categories, whatever they look like.
MIN_OCCURRENCES = 3  # Of many whole numbers, a rarer one suggests a count and not a class.
MAX_DECIMAL_CLASSES = 10  # More labels than this with decimals are a measurement.
MAX_TESTED_VALUES = 3_000  # These are enough to tell numbers from text.
MOSTLY_NUMERALS = 2 / 3  # Above this proportion of a column's values, its words are mistakes.
# BLANK cells are missing in any column, and the other MISSING cells only among numbers.
BLANK = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?", "<NA>", "<null>"}
MISSING = {word.casefold() for word in BLANK} | {"-", "–", "—", "--", ".", "none", "missing"}
UNCOMPUTED = "#UNCOMPUTED!"  # Our own error code, for a formula that has no stored value.
ERRORS = {UNCOMPUTED, *"#DIV/0! #REF! #VALUE! #NAME? #NUM! #NULL! #SPILL! #CALC!".split()}
MAX_EXACT = 2**53  # Floats hold every whole number below this.


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _cell_text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if _is_number(cell) else str(cell)


def as_text(cells: pd.Series) -> pd.Series:
    """Cells of any type as text, with missing values empty."""
    if pd.api.types.infer_dtype(cells) != "string":
        cells = cells.astype(object).map(_cell_text, na_action="ignore")
    return cells.astype(str).where(cells.notna(), "").str.strip()


def declared_text(cells: pd.Series) -> pd.Series:
    """A column of declared categories as text. Only what the file marks as missing is NaN."""
    text = cells.astype(str) if pd.api.types.infer_dtype(cells) == "string" else as_text(cells)
    return text.where(cells.notna())


def refuse_errors(cells: pd.Series, table: Table) -> None:
    """Stop at a cell that a spreadsheet failed to compute."""
    if pd.api.types.is_numeric_dtype(cells) or cells.name in table.categorical:
        return
    if len(failed := cells[cells.isin(ERRORS)]):
        line, code = failed.index[0], failed.iloc[0]
        place = f"line {line}"
        if table.letters:
            place = f"the cell {table.letters[list(table.cells).index(cells.name)]}{line}"
        cause, remedy = f"{code!r}, a formula's error,", "Correct or empty those cells"
        if code == UNCOMPUTED:
            cause, remedy = "a formula with no stored value", "Open and save the file in Excel"
        raise ValueError(
            f"{place} has {cause} in the column {cells.name!r} ({len(failed)} such cell(s)). "
            f"{remedy}, or name the column in ignore."
        )


def _decimal_mark(digits: dict[str, str], text: pd.Series, table: Table) -> str:
    """A column's own mark. For 1.234 or 1,234, the rest of the file may settle it."""
    fitting = numerals.marks(list(digits.values()))
    if len(fitting) == 1:
        return fitting.pop()
    with_comma = [cell for cell in digits if "," in digits[cell]]
    marked = with_comma or [cell for cell in digits if "." in digits[cell]]
    if not marked or (fitting and not with_comma and table.separator in (",", "")):
        return "."
    if fitting and table.mark:
        if table.mark not in marked[0]:
            table.warn(f"Chose the other columns' decimal mark for {text.name!r}.")
        return table.mark
    if fitting and not with_comma and table.separator != ";":
        return "."
    raise ValueError(
        f"the decimal mark of the column {text.name!r} is unclear, as in {marked[0]!r} on line "
        f"{(text == marked[0]).idxmax()}. Use one mark, and no thousands separator."
    )


def numbers(cells: pd.Series, table: Table) -> tuple[pd.Series, str]:
    """A column as numbers, and their unit. Names the first cell that is no number."""
    unit = ""
    if pd.api.types.is_numeric_dtype(cells):
        values = cells if cells.dtype in (np.int64, np.float64) else cells.astype(float)
    elif cells.dtype == object and (stored := cells.map(_is_number)).any():
        # A workbook's numeric cells are never parsed again as text.
        typed, unit = numbers(as_text(cells.mask(stored)), table)
        values = cells.where(stored).astype(float).fillna(typed)
    elif table.mark == "." and cells.astype(str).str.fullmatch(numerals.PLAIN["."]).all():
        values = cells.astype(float)
    else:
        text = as_text(cells)
        known = [cell for cell in text.unique().tolist() if cell.casefold() not in MISSING]
        parts = {cell: split for cell in known if (split := numerals.split(cell))}
        if len(strays := text[text.isin(set(known) - set(parts))]):
            raise ValueError(
                f"the column {cells.name!r} holds numbers, but line {strays.index[0]} has "
                f"{strays.iloc[0]!r} ({len(strays)} such cell(s)). Correct or empty those cells."
            )
        if len(units := {own for _, own in parts.values()}) > 1:
            raise ValueError(f"the column {cells.name!r} mixes the units {sorted(units)}. Use one.")
        digits = {cell: own for cell, (own, _) in parts.items()}
        mark, unit = _decimal_mark(digits, text, table), "".join(units)
        values = text.map({c: numerals.value(own, mark) for c, own in digits.items()}).astype(float)
    if values.dtype == np.int64:
        return values, unit
    if np.isinf(values.to_numpy()).any():
        line = np.isinf(values).idxmax()
        raise ValueError(f"line {line} has 'inf' in the column {cells.name!r}. Empty that cell.")
    whole = is_whole(values) and values.notna().all() and values.abs().max() < MAX_EXACT
    return values.astype(np.int64) if whole else values, unit


def is_whole(values: pd.Series) -> bool:
    """Whether a typed column holds whole numbers, gaps aside."""
    if values.dtype.kind != "f":
        return values.dtype.kind == "i"
    return not (values.to_numpy() > np.floor(values.to_numpy())).any()


def holds_codes(cells: pd.Series) -> bool:
    """Whether text has leading zeros, as postcodes do, and no decimal or negative number."""
    text = as_text(cells.drop_duplicates())
    is_padded = text.str.fullmatch(r"0\d+").any()
    return is_padded and not text.str.fullmatch(r"[-+]?\d*[.,]\d+|-\d+").any()


def holds_numbers(cells: pd.Series, table: Table) -> bool:
    """Whether a column is meant as numbers, even if some of its cells are not."""
    if pd.api.types.is_numeric_dtype(cells):
        return True
    sample = as_text(cells.iloc[:: 1 + len(cells) // HEAD])
    is_text = not any(map(numerals.split, sample.unique())) and not sample.isin(BLANK).all()
    if is_text or holds_codes(cells):
        return False
    counts = as_text(cells).value_counts(sort=False)
    counts = counts[~counts.index.str.lower().isin(MISSING)].iloc[:MAX_TESTED_VALUES]
    allows_lists = table.separator != ";" and table.mark != ","
    if allows_lists and numerals.could_be_lists(counts.index):
        return not any("," in cell for cell in counts.index)
    units = numerals.units(counts.index)
    words = [cell for cell in counts.index if cell not in units]
    if not words and len(set(units.values())) <= 1:
        return True
    # A few repeated values such as 0, 1, 2, 3+ or 1a, 1b, 2a are categories. A lone word is a typo.
    typos = [word for word in words if counts[word] == 1 and not numerals.split(word.strip("+<>"))]
    are_few = len(counts) <= min(FEW_VALUES, counts.sum() / 2)
    if not units or (are_few and not typos):
        return False
    usual_unit = mode(units.values())
    alike = counts[[cell for cell, unit in units.items() if unit == usual_unit]]
    return len(alike) / len(counts) > MOSTLY_NUMERALS or alike.sum() > counts.sum() / 2


def _na_is_a_code(words: pd.Index) -> bool:
    """Whether NA stands among codes such as EU and APAC, and so may be North America."""
    others = words[~words.isin(BLANK | {"TRUE", "FALSE", "YES", "NO"})]
    return "NA" in words and len(others) > 0 and others.str.fullmatch("[A-Z]{2,5}").all()


def categories(text: pd.Series, table: Table, literal: bool = False) -> pd.Series:
    """Text with blanks as NaN. A word in lower, upper and title case is one value.

    Case is left alone where it may carry meaning, as in AaBb or Aa, and in a ``literal`` column.
    """
    words = text.value_counts().index
    blank = {""} if literal else BLANK
    if _na_is_a_code(words):
        blank = blank - {"NA"}
    if words.isin(blank).any():
        text, words = text.mask(text.isin(blank)), words[~words.isin(blank)]
    if len(text) > HEAD and text.iloc[:HEAD].is_unique:
        return text  # These are names, not categories.
    # What looks the same is the same: an accent as a character of its own, or a no-break space.
    normal = words.str.normalize("NFC").str.replace("\u00a0", " ")
    if not normal.equals(words):
        return categories(text.map(dict(zip(words, normal))), table, literal)
    clashing = words[words.str.lower().duplicated(keep=False)].tolist()
    plain = all(w in (w.lower(), w.upper(), w.title(), w.capitalize()) for w in clashing)
    if literal or not clashing or not plain or words.str.lower().nunique() == 1:
        return text
    commonest = {word.lower(): word for word in reversed(clashing)}
    merged = {w: commonest[w.lower()] for w in clashing if len(w) > 2 or w.lower() == "no"}
    if changes := [f"{word!r} as {to!r}" for word, to in merged.items() if word != to]:
        table.warn(f"In {text.name!r}, read {', '.join(changes[:5])}.")
    return text.map(merged).fillna(text) if changes else text


def _undeclared_labels(cells: pd.Series, table: Table, literal: bool) -> pd.Series:
    """Labels as whole numbers, booleans or text, whichever their cells suggest."""
    text = as_text(cells)
    if not literal and _na_is_a_code(pd.Index(text.unique())):
        raise ValueError(
            f"the label 'NA' on line {(text == 'NA').idxmax()} could be a class or a missing value. "
            f"If it is a class, name {cells.name!r} in keep. If not, empty those cells."
        )
    found = categories(text, table, literal).dropna()
    sizes = found.value_counts()
    values = pd.Series(pd.to_numeric(sizes.index.str.replace(",", "."), "coerce"), sizes.index)
    if not literal and values.count() > 1 and sizes[values.notna()].sum() > len(found) / 2:
        for word in sizes.index[values.isna()]:
            if word.casefold() in MISSING - {"none"}:
                found, sizes, values = found[found != word], sizes.drop(word), values.drop(word)
            elif word.startswith("#") or sizes[word] == 1:
                raise ValueError(
                    f"the target {cells.name!r} holds numbers, but line {(text == word).idxmax()} "
                    f"has {word!r}. Correct or empty that cell."
                )
    if whole := (values % 1 == 0).all():
        is_continuous = len(sizes) > FEW_VALUES and sizes.min() < MIN_OCCURRENCES
    else:
        is_varied = len(sizes) > MAX_DECIMAL_CLASSES or sizes.min() == 1
        is_continuous = values.notna().all() and is_varied
    if is_continuous:
        raise ValueError(
            f"the target {cells.name!r} looks continuous, with {len(sizes)} different numbers. "
            "Name the column that holds the classes as target, or cut this one into a few ranges."
        )
    if whole and not sizes.index.str.match(r"0\d").any() and values.abs().max() < MAX_EXACT:
        return found.map(values).astype(np.int64)
    is_boolean = set(sizes.index.str.lower()) == {"true", "false"}
    return found.str.lower() == "true" if is_boolean else found


def labels(cells: pd.Series, table: Table, literal: bool) -> pd.Series:
    """The labels that are present."""
    refuse_errors(cells, table)
    if cells.name in table.categorical:
        found = pd.Series(cells.dropna().tolist(), cells.dropna().index, name=cells.name)
    else:
        found = _undeclared_labels(cells, table, literal)
    if len(found) < len(cells):
        blank = as_text(cells.drop(found.index))
        table.warn(
            f"Dropped {len(blank)} row(s) with no label, from line {blank.index[0]}: "
            f"they hold {', '.join(repr(cell) if cell else 'nothing' for cell in blank.unique())}."
        )
    if not 2 <= found.nunique() <= MAX_CLASSES:
        raise ValueError(
            f"the target {cells.name!r} has {found.nunique()} class(es); it needs at least 2, and "
            f"the limit is {MAX_CLASSES}. Name another column as target, or merge classes."
        )
    return found
