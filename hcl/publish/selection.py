"""Which cells of an executed notebook a run's page shows, and what it opens with."""

import re

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from hcl.publish.changes import Rerun
from hcl.publish.outputs import SHOWING, about, kept, tags
from hcl.study.page import text

_EXERCISE_TAGS = {"stub", "solution", "check"}
_EXERCISE = re.compile(r"^(:::+)\{admonition\} Exercise.*?^\1$", re.MULTILINE | re.DOTALL)


def _sections(cells: list[NotebookNode]) -> list[list[NotebookNode]]:
    """The title's line, the introduction, and each section but the exercises."""
    title, _, first = cells[0].source.partition("\n")
    sections = [[new_markdown_cell(title)], []]
    for cell in [nbformat.from_dict(cells[0] | {"source": first}), *cells[1:]]:
        if _EXERCISE_TAGS & tags(cell):
            continue
        if cell.cell_type != "markdown":
            sections[-1].append(nbformat.from_dict(cell))
            continue
        for part in re.split(r"(?m)^(?=## )", _EXERCISE.sub("", cell.source)):
            if part.startswith("## "):
                sections.append([])
            sections[-1].append(nbformat.from_dict(cell | {"source": part}))
    return [cells for cells in sections if not cells[0].source.startswith("## Exercises")]


def _said_instead(section: list[NotebookNode]) -> str | None:
    """What a section said in place of its tables and figures, which may be nothing. None if it ran."""
    code = [cell for cell in section if cell.cell_type == "code"]
    if not any(f"{function}(" in cell.source for cell in code for function in SHOWING):
        return None
    shown = [output for cell in code for output in cell.outputs if not kept(output)]
    if not shown:
        return ""
    if len(shown) > 1 or about(shown[0]):
        return None
    return shown[0].get("data", {}).get("text/markdown") or None


def rerun(executed: NotebookNode, changed: Rerun) -> NotebookNode:
    """A chapter that opens with what changed, less its exercises and the sections that did not run."""
    title, cells, *sections = _sections(executed.cells)
    opening = changed.opening()
    for section in sections:
        if (reason := _said_instead(section)) is None:
            cells += section
        else:
            heading = section[0].source.partition("\n")[0].removeprefix("## ")
            opening += f"\n\nThe section “{heading}” is left out. {reason}"
    if "Exercise" in changed.notebook.source:
        opening += f"\n\nThe exercises are in the book, and in `{changed.notebook.path.name}`."
    return nbformat.from_dict({"cells": [*title, new_markdown_cell(f"{opening}\n\n---"), *cells]})


def report(executed: NotebookNode, title: str) -> NotebookNode:
    """A notebook under another ``title``, without exercises and the cells tagged ``book-only``."""
    _, introduction, *sections = _sections(executed.cells)
    cells = [new_markdown_cell(f"# {text(title)}")]
    for section in introduction, *sections:
        if section is introduction or _said_instead(section) != "":
            cells += [cell for cell in section if "book-only" not in tags(cell)]
    return nbformat.from_dict({"cells": cells})
