import os
import shutil
import warnings
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import matplotlib.pyplot as plt
import nbformat
import papermill
import pytest
import yaml
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from traitlets.config import Config

from hcl.publish import kernel, reference, site, verdicts
from hcl.publish.notebooks import Notebook
from hcl.study import catalogue, page

PARAMETERS = """name: str = "scores"  # The table's name
dataset: str = "iris"  # Data
new_rows: str = ""  # More data
estimator: str = ""  # As module:Name
reduction: str = "rao"  # Or None
datasets: list[str] = ["iris"]  # Several
seed: int = 0  # Seed"""
SET_UP = """import pandas as pd
from hcl.study import page
from hcl.study.exercises import expect, self_check"""
# What `page.keep_file` does, for chapters that need none of the slow imports.
QUICK_SET_UP = """from hcl.study import RESULT
def keep_file(name, text):
    display({RESULT: {"name": name, "text": text}, "text/plain": ""}, raw=True)"""


def run_cell(shell, cell):
    """Gives a code cell the outputs that a kernel would, or raises what papermill would."""
    with capture_output() as captured:
        done = shell.run_cell(cell.source, store_history=True)
    cell.execution_count = done.execution_count
    if error := done.error_before_exec or done.error_in_exec:
        name = type(error).__name__
        raise papermill.PapermillExecutionError(
            0, done.execution_count, cell.source, name, error, [captured.stdout]
        )
    for shown in captured.outputs:
        cell.outputs.append(new_output("display_data", shown.data, metadata=shown.metadata or {}))
    for name, text in ("stdout", captured.stdout), ("stderr", captured.stderr):
        if text:
            cell.outputs.append(new_output("stream", name=name, text=text))
    if done.result is not None:
        cell.outputs.append(new_output("execute_result", {"text/plain": repr(done.result)}))


@pytest.fixture
def no_kernel(monkeypatch, tmp_path_factory):
    """Notebooks run in this process, and draw coarsely. A kernel spends seconds on its imports."""

    def execute(notebook, values, environment, folder):
        source = nbformat.read(notebook.path, 4)
        executed = papermill.execute_notebook(source, None, values, prepare_only=True)
        executed.metadata.papermill.update(duration=0, parameters=values)
        config = Config({"HistoryManager": {"enabled": False}})
        shell = InteractiveShell.instance(config=config, ipython_dir=profile)
        try:
            with patch.dict(os.environ, environment), plt.rc_context(), warnings.catch_warnings():
                for cell in executed.cells:
                    if cell.cell_type == "code":
                        run_cell(shell, cell)
        finally:
            shell.cleanup()
            InteractiveShell.clear_instance()
        return executed

    profile = str(tmp_path_factory.mktemp("ipython"))
    plt.switch_backend("agg")
    monkeypatch.setattr(page, "SAVED_DPI", 40)
    monkeypatch.setattr(kernel, "_papermill", execute)


@pytest.fixture
def no_sphinx(monkeypatch):
    """The site is then a copy of the results, and there are no claims or reference pages."""

    def copy_results(stage, executed):
        (stage / "extra/results").mkdir(parents=True, exist_ok=True)
        return shutil.copytree(stage / "extra/results", stage / "site")

    monkeypatch.setattr(site, "build", copy_results)
    monkeypatch.setattr(reference, "generate", lambda *_: {})
    monkeypatch.setattr(verdicts, "result_files", lambda tables: {})


@pytest.fixture
def contents():
    """Reads every file below a folder, hidden ones too."""

    def read(folder):
        files = filter(Path.is_file, folder.rglob("*"))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return read


@pytest.fixture
def held_open(monkeypatch):
    """In its block, a path can be read but not changed, as when Excel has it open on Windows."""

    @contextmanager
    def hold(held):
        def guarded(method):
            def call(*arguments, **options):
                if held in arguments:
                    raise PermissionError(13, "Access is denied", str(held))
                return method(*arguments, **options)

            return call

        with monkeypatch.context() as changes:
            for name in "rename", "replace", "unlink", "write_bytes":
                changes.setattr(Path, name, guarded(getattr(Path, name)))
            yield

    return hold


@pytest.fixture
def chapter(tmp_path, monkeypatch):
    """Writes chapters into an empty book. A cell is code, "md: text", or (tag, either of those)."""
    source, root = catalogue.ROOT, tmp_path / "a {x} checkout"
    shutil.copytree(source / "book", root / "book", ignore=shutil.ignore_patterns("*.md"))
    for name in "_config.yml", "CITATION.cff":
        shutil.copy(source / name, root)
    (root / "notebooks").mkdir()
    (root / "book/intro.md").write_text("# Front\n")
    monkeypatch.setattr(catalogue, "ROOT", root)

    def cell(spec):
        tag, text = spec if isinstance(spec, tuple) else (None, spec)
        new = new_markdown_cell if text.startswith("md: ") else new_code_cell
        return new(text.removeprefix("md: "), metadata={"tags": [tag] if tag else []})

    def write(name, *cells, quick=False, datasets=("iris",)):
        parameters = PARAMETERS.replace('["iris"]', repr(list(datasets)))
        set_up = QUICK_SET_UP if quick else SET_UP
        start = [f"md: # {name.title()}", ("parameters", parameters), ("setup", set_up)]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(
            cells=list(map(cell, [*start, *cells])), metadata={"kernelspec": kernel}
        )
        nbformat.write(notebook, root / f"notebooks/{name}.ipynb")
        files = [{"file": f"notebooks/{path.stem}"} for path in sorted(root.glob("notebooks/*"))]
        parts = [{"caption": "Part", "chapters": files}]
        toc = {"format": "jb-book", "root": "book/intro", "parts": parts}
        (root / "_toc.yml").write_text(yaml.safe_dump(toc))
        return Notebook(name)

    return write
