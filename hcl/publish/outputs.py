"""Reading what `hcl.study.page` put into an executed notebook."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from nbformat import NotebookNode

from hcl.study import ABOUT, RESULT

# The book offers these for all chapters together, and not for each.
GATHERED = {"claims.csv", "checks.csv"}
SHOWING = ("table", "figure", "slider", "frames")  # How the names of the functions that show end.


def outputs(executed: NotebookNode) -> Iterator[NotebookNode]:
    """Every cell's outputs, in order."""
    for cell in executed.cells:
        yield from cell.get("outputs", [])


def tags(cell: NotebookNode) -> set[str]:
    """A cell's tags."""
    return set(cell.metadata.get("tags", []))


def by_solution(cells: list[NotebookNode]) -> Iterator[tuple[bool, list[NotebookNode]]]:
    """Runs of cells, each with whether it is a solution, which may mix prose and code."""
    for is_solution, run in groupby(cells, lambda cell: "solution" in tags(cell)):
        yield is_solution, list(run)


def about(output: NotebookNode) -> dict[str, Any]:
    """What a figure, table, caption or self-check says of itself. Empty for any other output."""
    return output.get("metadata", {}).get(ABOUT, {})


def numbered(executed: NotebookNode, chapter: int | None) -> Iterator[tuple[NotebookNode, str]]:
    """Each figure, table and caption, with its title: "Figure 3.2", or "Figure 2" in no chapter."""
    prefix = f"{chapter}." if chapter else ""
    seen: Counter[str] = Counter()
    for output in outputs(executed):
        kind = about(output).get("kind", "")
        if kind.startswith(("figure", "table")):
            seen[kind] += 1
            yield output, f"{kind.removesuffix(' caption').title()} {prefix}{seen[kind]}"


def number_captions(executed: NotebookNode, chapter: int | None) -> None:
    """Start each caption with its figure's or table's title."""
    for output, title in numbered(executed, chapter):
        if about(output)["kind"].endswith("caption"):
            data = output.data
            data["text/html"] = data["text/html"].replace(">", f"><strong>{title}.</strong> ", 1)
            data["text/plain"] = f"{title}. {data['text/plain']}"


def anchor(title: str) -> str:
    """The anchor of "Figure 3.2": ``figure-3-2``."""
    return title.lower().replace(" ", "-").replace(".", "-")


def kept(output: NotebookNode) -> dict[str, str]:
    """The table or file that an output carries for the result folder, if it does."""
    return output.get("data", {}).get(RESULT, {})


def tables(executed: NotebookNode) -> dict[str, str]:
    """The tables that a notebook kept, as CSV text by name."""
    return {item["name"]: item["csv"] for item in map(kept, outputs(executed)) if "csv" in item}


def result_files(executed: NotebookNode) -> dict[str, str]:
    """The tables and other files that a notebook kept, by file name."""
    others = {item["name"]: item["text"] for item in map(kept, outputs(executed)) if "text" in item}
    return {f"{name}.csv": csv for name, csv in tables(executed).items()} | others
