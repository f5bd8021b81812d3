"""An executed notebook as Sphinx should see it: figures and tables that it can number."""

import json
import re
from base64 import b64decode
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from hcl.publish import markup
from hcl.publish.contents import chapter_number
from hcl.publish.folders import write_whole
from hcl.publish.outputs import (
    GATHERED,
    about,
    anchor,
    by_solution,
    kept,
    numbered,
    outputs,
    result_files,
    tables,
    tags,
)
from hcl.study.page import text

# What a cell with one of these tags is called on the button that unfolds it.
_FOLDS = {"setup": "set-up", "check": "self-check"}
_RESULTS = "../extra/results"  # From a staged chapter. The site has them as results/.
# For a result with such a cell, "0.8 ± 0.1" or "79.4 (79.8)", the site offers the table's own CSV.
_TWO_NUMBERS = re.compile(r"\d (±|\([-+]?\d)")


def stage(name: str, executed: NotebookNode, folder: Path) -> None:
    """Write a chapter into ``folder``, with its figures' images and its tables' data."""
    chapter = nbformat.from_dict(executed)
    files = _make_directives(chapter, name)
    for cell in chapter.cells:
        if cell.cell_type == "markdown":
            # Sphinx's labels are the whole book's, and not a chapter's.
            cell.source = re.sub(r"\{numref\}`(\w+)`", rf"{{numref}}`{name}-\1`", cell.source)
        elif cell.cell_type == "code":
            _tidy(cell)
    chapter.cells = [
        cell
        for is_solution, run in by_solution(chapter.cells)
        for cell in ([_solution(run)] if is_solution else run)
    ]
    chapter.cells += _more_results(executed, name)
    write_whole(files | {f"{name}.ipynb": nbformat.writes(chapter)}, folder)


def _make_directives(chapter: NotebookNode, name: str) -> dict[str, str | bytes]:
    """Turn the figures and tables into MyST. Returns the files that they then need."""
    files: dict[str, str | bytes] = {}
    numeric = {table for table, csv in tables(chapter).items() if not _TWO_NUMBERS.search(csv)}
    for output, title in numbered(chapter, chapter_number(name)):
        info, stem = about(output), f"shown/{anchor(title)}"
        label = f"{name}-{info['name']}" if info.get("name") else anchor(title)
        if info["kind"] == "figure":
            files[f"{stem}.png"] = b64decode(output.data["image/png"])
            output.data = {"text/markdown": _figure(output, label, f"{stem}.png")}
        elif info["kind"] == "table" and info["name"] in numeric:
            data = f"{_RESULTS}/{name}_{info['name']}.csv"
            output.data = {"text/markdown": _table(output, label, data)}
        elif info["kind"] == "table":
            files[f"{stem}.csv"] = info["csv"]
            output.data = {"text/markdown": _table(output, label, f"{stem}.csv")}
    return files


def figure_again(executed: NotebookNode, name: str, figure: str) -> str:
    """A chapter's named figure as MyST for a page in ``book/``. Empty if there is none."""
    for output, title in numbered(executed, chapter_number(name)):
        if about(output)["kind"] == "figure" and about(output)["name"] == figure:
            return _figure(output, figure, f"../notebooks/shown/{anchor(title)}.png")
    return ""


def _figure(output: NotebookNode, label: str, image: str) -> str:
    caption = about(output)["caption"]
    options = {
        "name": label,
        "alt": json.dumps(" ".join(caption.split()), ensure_ascii=False),
        "width": f"{output.metadata['image/png']['width']}px",  # Sphinx then links the full image.
        "class": "hcl-figure dark-light",  # The dark theme leaves a dark-light image alone.
    }
    lines = [f":::{{figure}} {image}", *(f":{key}: {value}" for key, value in options.items())]
    lines += ["", text(caption)]
    if slider := output.data.get("text/html"):  # The extension puts it in the image's place.
        lines += ["", "```{raw} html", " ".join(slider.splitlines()), "```"]
    return "\n".join([*lines, ":::"])


def _cell(words: str) -> str:
    return "&nbsp;".join(map(text, words.split("\u00a0")))  # `text` would make it a plain space.


def _table(output: NotebookNode, label: str, data: str) -> str:
    rows = BeautifulSoup(output.data["text/html"], "html.parser").find_all("tr")
    header, *body = [
        [_cell(cell.get_text()) for cell in row.find_all(["th", "td"])] for row in rows
    ]
    caption = f"{text(about(output)['caption'])} {{download}}`CSV <{data}>`"
    options = f":name: {label}\n:class: hcl-results"
    return f":::{{table}} {caption}\n{options}\n\n{markup.table(header, body)}:::"


def _tidy(cell: NotebookNode) -> None:
    """Drop the outputs that the page does not show, and fold the cell if its tag says so."""
    cell.outputs = [
        output
        for output in cell.outputs
        if not kept(output) and not about(output).get("kind", "").endswith(("caption", "check"))
    ]
    for tag in tags(cell) & set(_FOLDS):
        cell.metadata.tags = sorted(tags(cell) | {"hide-cell"})
        cell.metadata.mystnb = {
            "code_prompt_show": f"Show the {_FOLDS[tag]}",
            "code_prompt_hide": f"Hide the {_FOLDS[tag]}",
        }


def _solution(cells: list[NotebookNode]) -> NotebookNode:
    """A solution's prose, code and outputs in one fold."""
    parts = []
    for cell in cells:
        if cell.cell_type == "markdown":
            parts.append(cell.source)
            continue
        if not cell.source.startswith("page.say("):
            code = cell.source.partition("\npage.say(")[0]  # The page shows its words right below.
            parts.append(f"```python\n{code}\n```")
        for output in cell.outputs:
            data = output.get("data", {"text/plain": output.get("text")})
            parts.append(data.get("text/markdown") or f"~~~~text\n{data['text/plain']}\n~~~~")
    fold = ["::::{dropdown} Solution", *parts, "::::"]
    return new_markdown_cell("\n\n".join(fold), id=cells[0].id)


def _more_results(executed: NotebookNode, name: str) -> list[NotebookNode]:
    """A last cell that offers the results which no table's caption does, if there are any."""
    shown = [info for info in map(about, outputs(executed)) if info.get("kind") == "table"]
    others = set(result_files(executed)) - GATHERED - {f"{info['name']}.csv" for info in shown}
    links = ", ".join(f"{{download}}`{file} <{_RESULTS}/{name}_{file}>`" for file in sorted(others))
    offer = f":::{{div}} hcl-download\nMore results of this chapter: {links}.\n:::"
    return [new_markdown_cell(offer, id="more-results")] if others else []
