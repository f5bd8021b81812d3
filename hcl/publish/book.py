"""Building the book: run the notebooks, then replace the site and the results."""

import json
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode

from hcl.publish import Failure, citation, kernel, outputs, provenance, schedule, site, verdicts
from hcl.publish.folders import transaction, write_whole
from hcl.publish.notebooks import Notebook, all_names
from hcl.study import record

WORK = ".hcl"  # In the output folder: staging, and the mark that the folder is ours.
RESULT_NAMES = f"{WORK}/results.json"  # The files that the last build put into results/.
MAX_STAGE_SECONDS = 3600  # An older staging folder was left by a build that was killed.


def read_overrides(path: Path | None) -> dict[str, dict[str, Any]]:
    """The checked contents of a parameter file: notebook, then parameter, then value."""
    try:
        given = (yaml.safe_load(path.read_text(encoding="utf-8-sig")) if path else None) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(given, dict) or not all(isinstance(v or {}, dict) for v in given.values()):
        raise ValueError(f"{path} must map each notebook's name to its parameters.")
    notebooks = [(Notebook(str(name)), values or {}) for name, values in given.items()]
    return {notebook.name: notebook.check(values) for notebook, values in notebooks}


def _executed(overrides: dict[str, dict[str, Any]], fresh: bool) -> dict[str, NotebookNode]:
    """Every notebook: the quick ones side by side, then those with runs to compute on all cores."""
    notebooks = list(map(Notebook, all_names()))
    executed: dict[str, NotebookNode] = {}
    environment = schedule.ONE_CORE | (schedule.ALL_COMPUTED if fresh else schedule.ONLY_RECORDED)

    def keep(name: str, done: NotebookNode) -> None:
        executed[name], seconds = done, done.metadata.papermill["duration"]
        print(f"[{len(executed):2}/{len(notebooks)}] {name}: {seconds:.0f} s", flush=True)

    def run_if_quick(notebook: Notebook) -> None:
        values = overrides.get(notebook.name, {})
        if notebook.changed(values) or (fresh and provenance.machine(notebook.name)):
            return
        try:
            keep(notebook.name, kernel.execute(notebook, values, environment))
        except kernel.MissingRun as error:
            if record.mode() == record.ONLY:
                raise Failure(f"{error} Renew it with 'hcl record'.") from None

    schedule.side_by_side(run_if_quick, notebooks)
    for notebook in notebooks:
        if notebook.name not in executed:
            print(f"Computing {notebook.name}", flush=True)
            keep(notebook.name, schedule.execute(notebook, overrides.get(notebook.name, {}), fresh))
    return {notebook.name: executed[notebook.name] for notebook in notebooks}


def build(folder: Path, overrides: dict[str, dict[str, Any]], fresh: bool = False) -> Path:
    """Build ``folder/html`` and ``folder/results``. Returns the front page."""
    work, html = folder / WORK, folder / "html"
    if html.exists() and not work.exists():
        raise ValueError(
            f"{html} was not made by hcl and would be replaced. Choose another folder."
        )
    citation.bibtex()  # A fault in CITATION.cff should show now, and not after every notebook.
    work.mkdir(parents=True, exist_ok=True)
    executed = _executed(overrides, fresh)
    results = _results(executed)
    for stage in work.glob("tmp*"):
        if time.time() - stage.stat().st_mtime > MAX_STAGE_SECONDS:
            shutil.rmtree(stage, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=work, ignore_cleanup_errors=True) as temporary:
        print("Building the pages", flush=True)
        stage = Path(temporary, "stage").resolve()
        site.stage(stage, executed, results)
        built = site.build(stage, executed)
        with transaction() as undo:
            if html.exists():
                previous = html.rename(Path(temporary, "previous"))
                undo.callback(previous.rename, html)
            built.rename(html)
            undo.callback(html.rename, built)
            _write_results(folder, results)
    return html / "index.html"


def _results(executed: dict[str, NotebookNode]) -> dict[str, str]:
    """Each chapter's files under its own name, and the claims of all."""
    files = {
        f"{name}_{file}": content
        for name, notebook in executed.items()
        for file, content in outputs.result_files(notebook).items()
        if file not in outputs.GATHERED
    }
    tables = {name: outputs.tables(notebook) for name, notebook in executed.items()}
    return files | verdicts.result_files(tables)


def _write_results(folder: Path, results: dict[str, str]) -> None:
    # Tables of an earlier build that this one did not make would pass for current results.
    listing = folder / RESULT_NAMES
    earlier = json.loads(listing.read_text()) if listing.exists() else []
    stale = [f"results/{name}" for name in earlier if name not in results]
    files = {f"results/{name}": content for name, content in results.items()}
    write_whole(files | {RESULT_NAMES: json.dumps(list(results))}, folder, stale)
