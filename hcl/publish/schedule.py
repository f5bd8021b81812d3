"""Executing notebooks with the record or without it, alone or side by side."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from nbformat import NotebookNode

from hcl.publish import kernel
from hcl.publish.notebooks import Notebook
from hcl.study import catalogue, record
from hcl.study.parallel import default_jobs

STAND_INS = {"HCL_STAND_INS": "1"}
ONLY_RECORDED = STAND_INS | {"HCL_RECORD_MODE": record.ONLY}
ALL_COMPUTED = {"HCL_RECORD_MODE": record.FRESH}
ONE_CORE = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    "HCL_JOBS": "1",
    "TQDM_DISABLE": "1",  # The bars of several notebooks would overwrite each other.
}


def execute(
    notebook: Notebook, values: dict[str, Any], fresh: bool = False, **environment: str
) -> NotebookNode:
    """Run one notebook. The record stands in for absent datasets if it has all of their runs."""
    if fresh:
        return kernel.execute(notebook, values, environment | ALL_COMPUTED)
    any_absent = not all(map(catalogue.files, notebook.datasets(values)))
    needs_new_runs = {"seed", "estimator"} & set(notebook.changed(values))
    if not (any_absent and needs_new_runs):
        try:
            return kernel.execute(notebook, values, environment | STAND_INS)
        except kernel.MissingRun as error:
            print(f"{error} Running again without the datasets that are absent.", flush=True)
    return kernel.execute(notebook, values, environment)


def side_by_side(work: Callable[[Notebook], None], notebooks: list[Notebook]) -> None:
    """Do each notebook's ``work`` in a thread, with one notebook on each core.

    A failure or an interruption stops all the others, and returns when their kernels have gone.
    """
    with ThreadPoolExecutor(default_jobs()) as pool:
        futures = [pool.submit(work, notebook) for notebook in notebooks]
        try:
            pending = set(futures)
            while pending:
                # Without a timeout, Windows would not notice Ctrl+C.
                done, pending = wait(pending, 1, FIRST_EXCEPTION)
                for future in done:
                    future.result()  # Raises the work's error.
        finally:
            running = {future for future in futures if not future.cancel()}
            while running:
                kernel.interrupt_all()  # Repeated, since a kernel ignores it between two cells.
                running = wait(running, 2).not_done
