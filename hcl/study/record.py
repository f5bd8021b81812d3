"""The record of the book's long runs, which `parallel.grid_table` reads and writes.

A run is one task of a grid. Its rows are stored under the checksum of its code and arguments, so
a run that differs in anything is not found, and is computed.

Five environment variables, which the ``hcl`` command sets, say what to do:

- ``HCL_RECORD``: the folder to read. By default it is ``data/record``, and empty means none.
- ``HCL_RECORD_MODE``: `ONLY`, `FRESH` or `CHECK`. By default, what is not recorded is computed.
- ``HCL_RECORD_TO``: a folder to write every run to.
- ``HCL_RUN_LOG``: a file that gets a line for each grid, with its numbers of runs.
- ``HCL_STAND_INS``: if set, recorded runs may stand in for a dataset that is not installed.
"""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from hcl.own_data.files.records import Dataset
from hcl.study import catalogue, fingerprint

RUN, WARNINGS = "run", "run_warnings"  # The record's own columns.
FOLDER = catalogue.DATA / "record"
STAND_INS = "stand_ins"  # The name of the table of datasets that are not bundled.
MEASURED = "seconds|megabytes"  # A column with this in its name depends on the machine.
ONLY = "only"  # A run that is not recorded is an error.
FRESH = "fresh"  # Every run is computed, unless its dataset is not installed.
CHECK = "check"  # The record is written as by FRESH, while the notebook gets its runs as by ONLY.
_IGNORED = ContextVar("ignored", default=False)


class NotRecorded(LookupError):
    """The record lacks a run that cannot be computed, or that may not be."""


@dataclass(frozen=True)
class StandIn:
    """What the record knows of a dataset that is not installed: enough to find its runs."""

    name: str
    checksum: str
    n_samples: int
    n_features: int
    n_classes: int


@contextmanager
def ignored() -> Iterator[None]:
    """Within this block, the mode is `FRESH` and nothing is written."""
    token = _IGNORED.set(True)
    try:
        yield
    finally:
        _IGNORED.reset(token)


def read_table(source: Path | io.StringIO) -> pd.DataFrame:
    """One of the record's files. Only an empty cell is a missing value."""
    return pd.read_csv(
        source,
        dtype={RUN: str, WARNINGS: str, "checksum": str},
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )


def location() -> Path | None:
    """The folder of the record, if there is one to read."""
    folder = os.environ.get("HCL_RECORD", FOLDER)
    return Path(folder) if folder else None


def mode() -> str:
    """`ONLY`, `FRESH`, `CHECK`, or empty."""
    return FRESH if _IGNORED.get() else os.environ.get("HCL_RECORD_MODE", "")


def _files(name: str) -> list[Path]:
    """The tables of this name, from every chapter's folder."""
    folder = location()
    return sorted(folder.rglob(f"{name}-*.csv.gz")) if folder else []


def find(name: str, runs: set[str]) -> list[pd.DataFrame]:
    """The rows of those of the ``runs`` that are recorded, each run once."""
    found, missing = [], set(runs)
    for path in _files(name):
        if not missing:
            break
        table = read_table(path)
        if len(rows := table[table[RUN].isin(missing)]):
            found.append(rows)
            missing -= set(rows[RUN].unique())
    return found


def write(name: str, table: pd.DataFrame) -> None:
    """Add a table to the record that is being written, if one is."""
    if not (folder := os.environ.get("HCL_RECORD_TO")) or _IGNORED.get():
        return
    text = table.to_csv(index=False, lineterminator="\n")
    reread = read_table(io.StringIO(text))
    for column in table.columns.drop(WARNINGS, errors="ignore"):
        given, stored = table[column], reread[column]
        if not ((given == stored) | (given.isna() & stored.isna())).all():
            raise ValueError(f"The column {column!r} of {name} would change in a CSV file.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    number = len(list(Path(folder).glob(f"{name}-*.csv.gz"))) + 1
    without_date = {"method": "gzip", "mtime": 0}
    path = Path(folder, f"{name}-{number}.csv.gz")
    table.to_csv(path, index=False, lineterminator="\n", compression=without_date)


def log(recorded: int, computed: int, timed: bool) -> None:
    """Note how many of a grid's runs were recorded and computed, and if they hold measurements."""
    if path := os.environ.get("HCL_RUN_LOG"):
        line = json.dumps({"recorded": recorded, "computed": computed, "timed": timed})
        with open(path, "a", encoding="utf-8") as file:
            print(line, file=file)


def remember(name: str, data: Dataset | StandIn) -> None:
    """Write down what will stand in for a dataset where it is not installed."""
    if isinstance(data, Dataset):
        shape = data.n_samples, data.n_features, data.n_classes
        data = StandIn(name, fingerprint.of_dataset(data), *shape)
    write(STAND_INS, pd.DataFrame([asdict(data)]))


def stand_in(name: str) -> StandIn | None:
    """The stand-in that was remembered under this name, if there is one."""
    rows = (row for path in _files(STAND_INS) for row in read_table(path).to_dict("records"))
    return next((StandIn(**row) for row in rows if row["name"] == name), None)
