"""``hcl run``: one notebook's page and results, in a folder that may hold other things."""

import json
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from hcl.publish import changes, outputs, selection
from hcl.publish.contents import chapter_number
from hcl.publish.folders import checksum, rescued, stale_files, write_whole
from hcl.publish.notebooks import REPORT, Notebook
from hcl.publish.schedule import execute
from hcl.publish.standalone import render
from hcl.publish.students import for_jupyter
from hcl.study import catalogue


def run(notebook: Notebook, values: dict[str, Any], folder: Path, fresh: bool = False) -> Path:
    """Write the executed notebook, its page and its tables into ``folder``. Returns the page.

    Only what an earlier run of the same notebook wrote is replaced or, if stale, removed.
    """
    check_folder(notebook, values, folder)  # Refuse now, and not after the wait.
    folder.mkdir(parents=True, exist_ok=True)
    files, main_result = results(notebook, values, fresh)
    with rescued(files, notebook.name):
        stale = check_folder(notebook, values, folder, list(files))
        write_whole(files, folder, stale)
    page = folder / f"{notebook.name}.html"
    print(f"Wrote {page}{main_result}")
    return page


def results(notebook: Notebook, values: dict[str, Any], fresh: bool) -> tuple[dict[str, str], str]:
    """Run a notebook. Returns its files by name, and its main result for the terminal."""
    executed = execute(notebook, values, fresh, HCL_SVG="1")
    rerun = changes.Rerun(notebook, values, outputs.tables(executed))
    report = notebook.report_title(values)
    chapter = None if report else chapter_number(notebook.name)
    shown = selection.report(executed, report) if report else selection.rerun(executed, rerun)
    files = _vector_files(shown, notebook.name) | rerun.files() | outputs.result_files(executed)
    files[f"{notebook.name}.html"] = render(shown, notebook, chapter, report or notebook.title)

    for output in outputs.outputs(executed):
        outputs.about(output).pop("svg", None)
    outputs.number_captions(executed, chapter)
    plain = for_jupyter(executed, solutions=True)
    plain.metadata.hcl = {
        "sources": _sources(plain),
        "files": {name: checksum(content) for name, content in files.items()},
        "inputs": _inputs(notebook, values),
    }
    files[notebook.path.name] = nbformat.writes(plain)
    return files, changes.as_text(rerun.main_result())


def _vector_files(shown: NotebookNode, name: str) -> dict[str, str]:
    """Each figure as SVG, under its own name or else its number."""
    figures = [about for about in map(outputs.about, outputs.outputs(shown)) if "svg" in about]
    return {
        f"{name}_{figure['name'] or number}.svg": figure["svg"]
        for number, figure in enumerate(figures, start=1)
    }


def check_folder(
    notebook: Notebook, values: dict[str, Any], folder: Path, wanted: list[str] | None = None
) -> list[str]:
    """Refuse if writing the ``wanted`` files would lose anything. Returns the stale files."""
    earlier, written = earlier_run(notebook, folder)
    if earlier and notebook.name == REPORT:
        _require_same_input(notebook, values, earlier, folder)
    if wanted is None:  # Until the notebook has run, an earlier run is the only guide to its files.
        wanted = [notebook.path.name, f"{notebook.name}.html", *written]
    return stale_files(folder, written, wanted, notebook.input_files(values))


def earlier_run(notebook: Notebook, folder: Path) -> tuple[NotebookNode | None, dict[str, str]]:
    """The notebook that a run saved in ``folder``, and the checksums of the files that it wrote."""
    saved, page = folder / notebook.path.name, folder / f"{notebook.name}.html"
    try:
        earlier = nbformat.from_dict(json.loads(saved.read_text(encoding="utf-8")))
        if set(earlier.metadata.papermill) != {"duration", "parameters"}:
            return None, {}  # Plain papermill records more.
        notes = earlier.metadata.setdefault("hcl", {})  # Version 0.1 wrote none.
        written = notes.get("files")
        if written is None:  # Before version 0.3, the notebook's own tables were the only record.
            files = outputs.result_files(earlier)
            written = {name: checksum(content) for name, content in files.items()}
            written[page.name] = checksum(page.read_bytes() if page.is_file() else "")
        if notes.get("sources") in (None, _sources(earlier)):
            written[saved.name] = checksum(saved.read_bytes())
        return earlier, written
    except (OSError, ValueError, AttributeError, KeyError):
        return None, {}


def _digest(paths: list[Path], texts: list[str] | None = None) -> str:
    """One checksum of these files' contents and these texts."""
    contents = [checksum(path.read_bytes()) for path in paths if path.is_file()]
    return checksum(json.dumps([contents, texts]))


def _sources(notebook: NotebookNode) -> str:
    """A checksum that shows whether a reader has edited the cells."""
    return _digest([], ["".join(cell.source) for cell in notebook.cells])


def _inputs(notebook: Notebook, values: dict[str, Any]) -> dict[str, list[str]]:
    """By parameter, checksums of an input's path and of its content."""
    found = {}
    for name, value in notebook.values(values).items():
        if name in ("dataset", "new_rows") and value:
            try:
                paths = catalogue.files(value)
            except ValueError:  # An earlier run's input may have gone.
                paths = [Path(value)]
            found[name] = [_digest([], [str(path.resolve()) for path in paths]), _digest(paths)]
    return found


def _require_same_input(
    notebook: Notebook, values: dict[str, Any], earlier: NotebookNode, folder: Path
) -> None:
    """A file that was corrected or moved is the same input, and any other is not."""
    parameters = earlier.metadata.papermill["parameters"]
    before = earlier.metadata.hcl.get("inputs") or _inputs(notebook, parameters)
    for name, now in _inputs(notebook, values).items():
        if name in before and not set(now) & set(before[name]):
            raise ValueError(
                f"This would overwrite the results for another file, "
                f"{notebook.values(parameters)[name]!r}, in {folder}. Choose another folder with -o."
            )
