"""Executing one notebook in a new kernel."""

import asyncio
import builtins
import json
import logging
import os
import re
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_output

from hcl.publish import Failure, provenance
from hcl.publish.notebooks import Notebook
from hcl.publish.outputs import about, tags
from hcl.study.page import text

# On standard error: a grid's count of a warning, or a single fit that stopped early.
_EARLY_STOP = re.compile(r"In \d+ of \d+ tasks .*|(?<=ConvergenceWarning: ).*")
_BUSY: set[AsyncKernelManager] = set()  # Those whose kernels have started on their cells.


class MissingRun(Failure):
    """A notebook stopped at a run that the record lacks."""


def _transport(folder: Path) -> dict[str, str]:
    """Unix sockets in a private ``folder`` if it can hold them, and encrypted TCP if not."""
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.bind(str(folder / "ipc-probe"))  # Longer than the kernel's ipc-1 to ipc-5.
    except (AttributeError, OSError):  # Windows has none, and a path may have about 100 bytes.
        return {"transport": "tcp", "transport_encryption": "required"}
    return {"transport": "ipc", "ip": str(folder / "ipc")}


def interrupt_all() -> None:
    """Interrupt the kernels that other threads are running."""
    for manager in list(_BUSY):
        if manager.has_kernel and not manager.shutting_down:
            asyncio.run(manager.signal_kernel(signal.SIGINT))  # type: ignore[arg-type]


def without_colours(output: str) -> str:
    """Terminal output without its colour codes."""
    return re.sub(r"\x1b\[[0-9;]*m", "", output)


def execute(
    notebook: Notebook, values: dict[str, Any], environment: dict[str, str] | None = None
) -> NotebookNode:
    """Run a notebook, with these additions to its ``environment``.

    Progress and warnings go to the terminal, and early stops on the page too.
    """
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            log = Path(folder, "runs")
            log.touch()
            additions = {"HCL_RUN_LOG": str(log), **(environment or {})}
            executed = _papermill(notebook, values, additions, Path(folder))
            grids = list(map(json.loads, log.read_text(encoding="utf-8").splitlines()))
    except papermill.PapermillExecutionError as error:
        raise _failure(notebook, values, error) from None
    except RuntimeError as error:  # The kernel died, or never started.
        raise Failure(f"{notebook.name} failed: {error}") from None
    for cell in executed.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code" and cell.source.strip():
            if cell.execution_count is None:  # papermill notes a stop, but returns as usual.
                raise KeyboardInterrupt
            _require_passed_checks(notebook, cell)
            _note_early_stops(cell)
    notes = executed.metadata.papermill
    executed.metadata.papermill = {key: notes[key] for key in ("duration", "parameters")}
    _note_runs(notebook, executed, grids)
    return executed


def _papermill(
    notebook: Notebook, values: dict[str, Any], additions: dict[str, str], folder: Path
) -> NotebookNode:
    # An empty profile keeps the reader's own IPython start-up files out of the results.
    environment = dict(os.environ, IPYTHONDIR=str(folder), PYDEVD_DISABLE_FILE_VALIDATION="1")
    environment |= additions
    if not sys.stderr.isatty():
        environment["TQDM_DISABLE"] = "1"
    bar = {"desc": notebook.name, "leave": False, "mininterval": 1}
    managers: list[AsyncKernelManager] = []

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no installed kernel in sight, "python3" is the interpreter that runs hcl.
            no_kernels = KernelSpecManager(kernel_dirs=[])
            super().__init__(kernel_spec_manager=no_kernels, **_transport(folder), **options)
            managers.append(self)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(env=environment, **options)

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        return papermill.execute_notebook(
            nbformat.read(notebook.path, 4),  # Given a path, papermill would fill in its braces.
            None,
            values,
            kernel_name="python3",
            kernel_manager_class=Manager,
            on_cell_execute=lambda **_: _BUSY.update(managers),
            progress_bar=False if environment.get("TQDM_DISABLE") else bar,
            stderr_file=sys.stderr,
            request_save_on_cell_execute=False,
            # When it is interrupted, ipykernel logs a traceback about its own closed socket.
            extra_arguments=["--log-level=CRITICAL"],
        )
    finally:
        _BUSY.difference_update(managers)


def _is_bad_input(error: papermill.PapermillExecutionError) -> bool:
    """Whether a file is at fault, or our own code or an estimator has refused a value."""
    kind = getattr(builtins, error.ename, Exception)
    if issubclass(kind, OSError) or error.ename == "InvalidParameterError":
        return True
    last_frame = without_colours("".join(error.traceback[-2:-1]))  # The message comes after it.
    in_other_package = re.match(r"File .*site-packages.(?!hcl|sklearn)", last_frame)
    return issubclass(kind, ValueError) and "raise " in last_frame and not in_other_package


def _failure(
    notebook: Notebook, values: dict[str, Any], error: papermill.PapermillExecutionError
) -> Failure:
    cause = "\n".join(without_colours(str(error.evalue)).strip().splitlines()[:8])
    if error.ename == "NotRecorded":
        return MissingRun(f"{notebook.name}: {cause}")
    if values and _is_bad_input(error):  # With the book's parameters, the fault is the notebook's.
        return Failure(f"{notebook.name}: {cause}")
    where = f"{notebook.name} failed in cell {error.exec_count}"
    if line := re.search(r"-+> *\d+ (.*)", without_colours("\n".join(error.traceback))):
        where += f", at: {line[1].strip()}"
    return Failure(f"{where}\n{error.ename}: {cause}")


def _note_runs(notebook: Notebook, executed: NotebookNode, grids: list[dict[str, Any]]) -> None:
    """Say below the parameters whether the long runs were recorded or computed."""
    recorded = sum(grid["recorded"] for grid in grids)
    computed = sum(grid["computed"] for grid in grids)
    executed.metadata.hcl = {"runs": {"recorded": recorded, "computed": computed}}
    if not grids:
        return
    line = "This page's runs were all computed for it."
    if recorded and computed:
        line = (
            f"This page took {recorded:,} of its {recorded + computed:,} runs from the book's "
            "record, and computed the rest."
        )
    elif recorded:
        line = "This page's long runs all come from the book's record."
    machine = provenance.machine(notebook.name).get("machine")
    if machine and any(grid["timed"] and grid["recorded"] for grid in grids):
        line += f" The recorded timings were measured on {machine}."
    cells = [cell for cell in executed.cells if tags(cell) & {"parameters", "injected-parameters"}]
    note = {"text/markdown": f"*{text(line)}*", "text/plain": line}
    cells[-1].outputs.append(new_output("display_data", note))


def _require_passed_checks(notebook: Notebook, cell: NotebookNode) -> None:
    for output in cell.outputs:
        if about(output).get("passed") is False:
            raise Failure(
                f"{notebook.name}: a solution fails its self-check in cell "
                f"{cell.execution_count}.\n{output.data['text/markdown']}"
            )


def _note_early_stops(cell: NotebookNode) -> None:
    """Replace a cell's standard error by a note for each kind of fit that stopped early."""
    stderr = "".join(output.text for output in cell.outputs if output.get("name") == "stderr")
    cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    for stop in dict.fromkeys(_EARLY_STOP.findall(stderr)):
        note = {"text/markdown": f"*Note.* {text(stop)}", "text/plain": stop}
        cell.outputs.append(new_output("display_data", note))
