"""The chapters as notebooks that stock Jupyter renders, with or without solutions."""

import ast
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from hcl.publish import markup
from hcl.publish.folders import holds, write_whole
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.outputs import SHOWING, by_solution, outputs, tags

_ADMONITION = re.compile(r"^:::+\{admonition\} (.*)\n(?::\w+:.*\n)*((?s:.*?))\n:::+$", re.MULTILINE)
_BOOK_LINK = re.compile(r"\[([^][]+)\]\((?=[^)])([\w./-]+\.(?:md|ipynb))?(?:#[^)\s]*)?\)")
_FOLDED_CODE = {"setup", "check", "hide-input", "remove-input"}


def for_jupyter(
    chapter: NotebookNode, solutions: bool, among_chapters: bool = False
) -> NotebookNode:
    """A copy of a chapter, executed or not, in plain Markdown.

    Only a notebook that is saved ``among_chapters`` keeps its links to the others.
    """

    def link(match: re.Match[str]) -> str:
        file = Path(match[2] or "")
        works = among_chapters and file.stem in all_names()
        return f"[{match[1]}]({file.name})" if works else match[1]

    plain = nbformat.from_dict(chapter)
    plain.cells = _without_stubs(plain.cells) if solutions else _without_solutions(plain.cells)
    for at, cell in enumerate(plain.cells):
        cell.metadata.pop("mystnb", None)
        cell.source = _BOOK_LINK.sub(link, cell.source)  # Computed prose has links too.
        if cell.cell_type == "markdown":
            cell.source = _plain_markdown(plain.cells, at)
        elif _FOLDED_CODE & tags(cell):
            cell.metadata.jupyter = {"source_hidden": True}
    for output in outputs(plain):
        data = output.get("data", {})
        if "image/png" in data:  # Jupyter lets a slider move only once it is run.
            data.pop("text/html", None)
        if "text/markdown" in data:
            data["text/markdown"] = _BOOK_LINK.sub(link, data["text/markdown"])
    return plain


def _without_stubs(cells: list[NotebookNode]) -> list[NotebookNode]:
    for is_solution, (first, *_) in by_solution(cells):
        if is_solution and first.cell_type == "markdown":
            first.source = f"**Solution.**\n\n{first.source}"
    return [cell for cell in cells if "stub" not in tags(cell)]


def _without_solutions(cells: list[NotebookNode]) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    for is_solution, run in by_solution(cells):
        if not is_solution:
            kept += run
        elif "stub" not in tags(kept[-1]):
            kept.append(new_code_cell("# Your answer", id=run[0].id, metadata={"tags": ["stub"]}))
    for cell in kept:
        if "check" in tags(cell):
            cell.update(outputs=[], execution_count=None)  # Its "Correct" was the solution's.
    return kept


def _plain_markdown(cells: list[NotebookNode], at: int) -> str:
    def role(match: re.Match[str]) -> str:
        if match[1] != "numref":
            return markup.role_as_text(match[1], match[2])
        words = _pointer(match[2], cells, at)
        starts_sentence = re.search(r"(\A|\n\n|\n- |[.?!]\**\s)\Z", match.string[: match.start()])
        return words[0].upper() + words[1:] if starts_sentence else words

    source = _ADMONITION.sub(_admonition, cells[at].source)
    source = markup.LABEL.sub(
        lambda match: rf"\tag{{{markup.equation_number(match[1])}}}$$", source
    )
    return markup.ROLE.sub(role, source)


def _admonition(match: re.Match[str]) -> str:
    # Not a block quote, whose marks Jupyter would take for part of any equation inside.
    title, body = match.groups()
    return f"### {title}\n\n{body}" if title.startswith("Exercise") else f"**{title}**\n\n{body}"


def _pointer(name: str, cells: list[NotebookNode], at: int) -> str:
    """Words for a figure or table. A notebook that is run by hand has no numbers to cite."""
    for where, cell in enumerate(cells):
        if cell.cell_type == "code" and name in cell.source and (kind := _kind(name, cell.source)):
            return f"the {kind} {'below' if where > at else 'above'}"
    raise ValueError(f"No figure or table of this chapter is given the name {name!r}.")


def _kind(name: str, code: str) -> str | None:
    """Whether the ``code`` gives this name to a "figure" or to a "table", if to either."""
    for call in ast.walk(ast.parse(code)):
        if isinstance(call, ast.Call) and (function := ast.unparse(call.func)).endswith(SHOWING):
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            if repr(name) in map(ast.unparse, arguments):
                return "table" if function.endswith("table") else "figure"
    return None


def write(folder: Path, solutions: bool) -> Path:
    """Write every chapter into ``folder``, unless that would replace a student's work."""
    wanted, changed = {}, []
    for notebook in map(Notebook, all_names()):
        chapter, path = nbformat.read(notebook.path, 4), folder / notebook.path.name
        wanted[path.name] = nbformat.writes(for_jupyter(chapter, solutions, among_chapters=True))
        if path.exists() and not holds(path, wanted[path.name]):
            other_form = for_jupyter(chapter, not solutions, among_chapters=True)
            if not holds(path, nbformat.writes(other_form)):
                changed.append(path.name)
    if changed:
        raise ValueError(
            f"This would overwrite {', '.join(changed)} in {folder}, which may hold someone's "
            "work. Choose another folder with -o."
        )
    write_whole(wanted, folder)
    return folder
