"""What a rerun changed: its parameters, its main result and its checks, beside the book's."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from hcl.publish import markup, provenance
from hcl.publish.notebooks import Notebook
from hcl.study.page import listed, text
from hcl.study.tables import to_csv

FILE, MAIN = "changes.csv", "main_result"
_EMPTY = {  # For a chapter that lacks one of these tables.
    MAIN: "dataset,quantity,value,spread",
    "claims": "id,claim,interpretation,verdict,not_run",
    "checks": "id,reading,case,estimate,outcome",
}
_NUMBERS = ["value", "spread", "estimate"]
_COLUMNS = (
    "id claim dataset case book_value your_value change book_outcome your_outcome book_verdict "
    "your_verdict not_run"
).split()


def read(csv: str) -> pd.DataFrame:
    """A kept table as text, except for the numbers that are compared."""
    table = pd.read_csv(io.StringIO(csv), dtype=str, na_filter=False)
    numbers = table.columns.intersection(_NUMBERS)
    return table.assign(**{name: pd.to_numeric(table[name], errors="coerce") for name in numbers})


def decimals(values: Any) -> int:
    """The decimal places that show the largest of some values to about three digits."""
    largest = np.abs(np.nan_to_num(values)).max()
    return 1 if largest >= 10 else 2 if largest >= 1 else 3


def shown(value: float, spread: float, digits: int, sign: str = "") -> str:
    """A value with its spread, if it has one.

    >>> shown(-0.001, 0.25, 2), shown(1, np.nan, 1, "+"), shown(np.nan, np.nan, 1)
    ('0.00 ± 0.25', '+1.0', '–')
    """
    if np.isnan(value):
        return "–"
    mean = f"{value:{sign}z.{digits}f}"
    return mean if np.isnan(spread) else f"{mean} ± {spread:.{digits}f}"


def as_markdown(tables: dict[str, pd.DataFrame]) -> str:
    """Tables of plain text, each under its title."""
    markdown = "\n\n".join(
        f"**{text(title)}**\n\n{markup.table(map(text, table), table.map(text).to_numpy())}"
        for title, table in tables.items()
    )
    return markdown.replace("± ", "±&nbsp;")  # In a narrow column, the whole spread goes below.


def as_text(tables: dict[str, pd.DataFrame]) -> str:
    """The same for a terminal."""
    return "".join(
        f"\n\n{title}\n{table.to_string(index=False)}" for title, table in tables.items()
    )


class Rerun:
    """A run of a notebook with other ``values``, which kept these ``tables``, beside the book's."""

    def __init__(self, notebook: Notebook, values: dict[str, Any], tables: dict[str, str]) -> None:
        self.notebook, self.values, self.own = notebook, values, tables
        self.book = _EMPTY | provenance.book_values(notebook.name)
        self.own_result = read(tables.get(MAIN, _EMPTY[MAIN]))
        self.book_result = read(self.book[MAIN])
        own, book = (list(t["dataset"].unique()) for t in (self.own_result, self.book_result))
        self.datasets = own + book
        self.new = [name for name in own if book and name not in book]
        self.left_out = [name for name in book if name not in own]

    def main_result(self) -> dict[str, pd.DataFrame]:
        """For each quantity, a table of this run's datasets."""
        keys, tables = ["dataset", "quantity"], {}
        both = self.own_result.merge(self.book_result, "left", keys, suffixes=("", "_book"))
        for quantity, rows in both.groupby("quantity", sort=False):
            shared, digits = rows[["value", "value_book"]].dropna(), decimals(rows["value"])
            if len(shared) > 1:
                mean = {"dataset": f"mean of the {len(shared)} in both", **shared.mean()}
                rows = pd.concat([rows, pd.DataFrame([mean])])
            table = pd.DataFrame(
                {
                    "Dataset": row.dataset,
                    "The book": shown(row.value_book, row.spread_book, digits),
                    "This run": shown(row.value, row.spread, digits),
                    "Change": shown(row.value - row.value_book, np.nan, digits, "+"),
                }
                for row in rows.itertuples()
            )
            tables[str(quantity)] = table if len(shared) else table[["Dataset", "This run"]]
        return tables

    def _dataset_in(self, case: str) -> str:
        """The longest dataset's name that stands as a whole word in a check's ``case``."""
        for name in sorted(self.datasets, key=len, reverse=True):
            if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w.-])", case):
                return name
        return ""

    def checks(self) -> pd.DataFrame:
        """Each claim's checks under the primary interpretation, beside the book's."""
        table, book = _primary_checks(self.own, "your"), _primary_checks(self.book, "book")
        table = table.merge(book[["id", "book_verdict"]].drop_duplicates(), "left", "id")
        values = book[["id", "case", "book_value", "book_outcome"]]
        table = table.merge(values, "left", ["id", "case"])
        table["dataset"] = table["case"].map(self._dataset_in)
        if self.new or self.left_out:  # A check that pools the datasets is then not the book's.
            table.loc[table["dataset"] == "", ["book_value", "book_outcome"]] = np.nan
        table["change"] = table["your_value"] - table["book_value"]
        return table[_COLUMNS]

    def files(self) -> dict[str, str]:
        """The table of changes, if the chapter judges claims."""
        return {FILE: to_csv(self.checks())} if {"claims", "checks"} <= set(self.own) else {}

    def opening(self) -> str:
        """The Markdown that the page opens with."""
        changed = parameters(self.notebook, self.values) or "This run has the book's parameters."
        parts = ["## What changed", changed, as_markdown(self.main_result())]
        if self.new or self.left_out:
            parts.append("Only datasets that both runs have are compared.")
        if self.new:
            parts[-1] += f" New in this run: {listed(self.new)}."
        if self.left_out:
            parts[-1] += f" Left out of this run: {listed(self.left_out)}."
        if self.files() and len(both := self.checks().dropna(subset="book_outcome")):
            n_changed = (both["your_outcome"] != both["book_outcome"]).sum()
            parts.append(
                f"The outcome differs from the book's in {n_changed} of {len(both)} comparable "
                f"checks of the paper's claims. `{FILE}` lists them by claim and dataset."
            )
        return "\n\n".join(parts)


def parameters(notebook: Notebook, values: dict[str, Any]) -> str:
    """A Markdown table of the parameters that differ from the book's, if any do."""
    rows = [
        (f"`{name}`", _typed(notebook.parameters[name].default), _typed(value))
        for name, value in notebook.changed(values).items()
    ]
    return markup.table(["Parameter", "The book", "This run"], rows) if rows else ""


def _typed(value: Any) -> str:
    """A parameter's value as a reader would type it."""
    return text(", ".join(map(str, value)) if isinstance(value, list) else value) or "–"


def _primary_checks(tables: dict[str, str], whose: str) -> pd.DataFrame:
    """A row for each check that counts towards a verdict, and for each claim that has none."""
    claims = read(tables["claims"])[["id", "claim", "interpretation", "verdict", "not_run"]]
    checks = read(tables["checks"]).rename(columns={"reading": "interpretation"})
    table = claims.merge(checks, "left", ["id", "interpretation"]).fillna({"case": ""})
    compared = {"estimate": "value", "outcome": "outcome", "verdict": "verdict"}
    return table.rename(columns={old: f"{whose}_{new}" for old, new in compared.items()})
