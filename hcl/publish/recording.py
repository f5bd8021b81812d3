"""``hcl record``: writing the record of the long runs, and checking it."""

import gzip
import io
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from hcl.publish import Failure, agreement, kernel, outputs, provenance, schedule
from hcl.publish.folders import write_whole
from hcl.publish.notebooks import Notebook, all_names
from hcl.study import record

_NEEDS_DATA = (
    "Those runs are outdated, and only the dataset can renew them. The book's page on datasets "
    "says how to get it, and to set HCL_DATA. This chapter's record is unchanged."
)


def _folder() -> Path:
    if folder := record.location():
        return folder
    raise ValueError("HCL_RECORD is empty, so there is no record.")


def _left_over() -> list[Path]:
    """The folders of chapters that the book no longer has."""
    folders = (path.parent for path in sorted(_folder().glob(f"*/{provenance.FILE}")))
    return [folder for folder in folders if folder.name not in all_names()]


def _stored(chapter: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (_folder() / chapter).glob("*.csv*")}


def _made(notebook: Notebook, **environment: str) -> tuple[dict[str, bytes], dict[str, int]]:
    """The tables that a chapter's folder should hold, and its counts of runs."""
    with tempfile.TemporaryDirectory() as folder:
        environment |= schedule.STAND_INS | {"HCL_RECORD_TO": folder}
        executed = kernel.execute(notebook, {}, environment)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    tables = outputs.tables(executed)
    files |= {
        f"{name}.csv": tables[name].encode() for name in provenance.BOOK_VALUES if name in tables
    }
    return files, executed.metadata.hcl.runs


def _table(name: str, content: bytes) -> pd.DataFrame:
    text = gzip.decompress(content) if name.endswith(".gz") else content
    return record.read_table(io.StringIO(text.decode()))


def _stood_in_for(files: dict[str, bytes]) -> set[str]:
    """The datasets that a chapter's tables can stand in for."""
    tables = [_table(name, files[name]) for name in files if name.startswith(record.STAND_INS)]
    return {name.partition(",")[0] for table in tables for name in table["name"]}


def write(notebooks: list[Notebook], fresh: bool) -> Path:
    """Rewrite the folders of these chapters, or of all. Each has the machine to itself."""
    for notebook in notebooks or map(Notebook, all_names()):
        folder, earlier = _folder() / notebook.name, _stored(notebook.name)
        try:
            files, runs = _made(notebook, HCL_RECORD_MODE=record.FRESH if fresh else "")
        except kernel.MissingRun as error:
            raise Failure(f"{error} {_NEEDS_DATA}") from None
        if lost := (_stood_in_for(earlier) - _stood_in_for(files)) & set(notebook.datasets({})):
            raise Failure(f"{notebook.name} would lose its runs on {min(lost)}. {_NEEDS_DATA}")
        machines = [provenance.machine(notebook.name)] if runs["recorded"] else []
        if runs["computed"] or not any(machines):
            machines.append(provenance.this_machine())
        if files:
            about = json.dumps(provenance.merged(machines), indent=1) + "\n"
            write_whole(files | {provenance.FILE: about}, folder, earlier.keys() - files.keys())
        elif (folder / provenance.FILE).exists():
            shutil.rmtree(folder)
        counts = f"runs computed {runs['computed']}, reused {runs['recorded']}"
        print(f"{notebook.name}: {counts}", flush=True)
    if not notebooks:
        for folder in _left_over():
            shutil.rmtree(folder)
    return _folder()


def _checked(notebook: Notebook) -> tuple[bool, list[str]]:
    """Whether a chapter's folder is what the code gives, and what there is to say about it."""
    try:
        made, runs = _made(notebook, HCL_RECORD_MODE=record.CHECK, **schedule.ONE_CORE)
    except kernel.MissingRun as error:
        return False, [str(error)]
    stored = _stored(notebook.name)
    lines = [f"{name} is missing" for name in sorted(made.keys() - stored.keys())]
    lines += [f"{name} is left over" for name in sorted(stored.keys() - made.keys())]
    passed = not lines
    same_machine = provenance.machine(notebook.name) == provenance.this_machine()
    for name in sorted(made.keys() & stored.keys()):
        old, new = _table(name, stored[name]), _table(name, made[name])
        # The book's values come from the recorded runs, so they are the same on any machine.
        exact = same_machine or record.RUN not in old
        tolerance = agreement.SAME_MACHINE if exact else agreement.OTHER_MACHINE
        agrees, differences = agreement.assess(old, new, tolerance)
        passed = passed and agrees
        if differences:
            lines.append(f"{name} {'agrees' if agrees else 'DISAGREES'}: {differences}")
    if stored and not same_machine:
        lines.append("It was recorded with another processor or other versions.")
    if runs["recorded"]:
        lines.append(f"Runs not recomputed, as their dataset is not installed: {runs['recorded']}")
    return passed, lines


def check(notebooks: list[Notebook]) -> None:
    """Recompute these chapters' runs, or all, and fail unless the record is what they give."""
    failed = [] if notebooks else [f"{folder.name} (left over)" for folder in _left_over()]
    notebooks = notebooks or list(map(Notebook, all_names()))
    # The size of its record is a guide to a chapter's time, and the longest should start first.
    notebooks.sort(key=lambda notebook: -sum(map(len, _stored(notebook.name).values())))

    def report(notebook: Notebook) -> None:
        passed, lines = _checked(notebook)
        heading = f"{notebook.name}: {'passed' if passed else 'FAILED'}"
        print("\n    ".join([heading, *lines]), flush=True)
        if not passed:
            failed.append(notebook.name)

    schedule.side_by_side(report, notebooks)
    if failed:
        raise Failure(
            f"The record is not what the code gives for {', '.join(failed)}. 'hcl record' renews "
            "outdated runs and the book's values, and 'hcl record --fresh' renews every run."
        )
