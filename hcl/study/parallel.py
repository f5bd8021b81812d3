"""Running an experiment's grid on all cores, or on a Dask cluster."""

import os
import re
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hcl.study import fingerprint, record
from hcl.study.record import RUN, WARNINGS, NotRecorded

# Warning filters and thread limits belong to a whole process, so the threads of a Dask worker
# would undo each other's.
_ONE_TASK_AT_A_TIME = threading.RLock()

Outcome = tuple[Any, set[str]]  # A task's result, and the first line of each of its warnings.


def _on_one_thread(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Outcome:
    # One thread per task avoids oversubscription, and makes sums the same for any worker count.
    with _ONE_TASK_AT_A_TIME, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        result = function(*arguments)
    return result, {str(warning.message).strip().partition("\n")[0] for warning in caught}


def default_jobs() -> int:
    """The number of processes that ``HCL_JOBS`` asks for. By default, one for each core."""
    return effective_n_jobs(int(os.environ.get("HCL_JOBS", -1)))


def _on_cluster(calls: list[Callable[[], Outcome]], address: str) -> Iterator[Outcome]:
    from distributed import Client

    with Client(address, timeout=15) as client:
        client.wait_for_workers(1, timeout=60)
        futures = [client.submit(call, key=f"hcl-{uuid4()}") for call in calls]
        yield from (future.result() for future in futures)


def _outcomes(
    function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], label: str, n_jobs: int | None
) -> list[Outcome]:
    # With its arguments bound in, a call can be sent again if its worker stops.
    calls: list[Callable[[], Outcome]] = [partial(_on_one_thread, function, task) for task in tasks]
    if not calls:
        return []
    if address := os.environ.get("HCL_SCHEDULER"):
        outcomes = _on_cluster(calls, address)
    else:
        n_jobs = default_jobs() if n_jobs is None else n_jobs
        cores = Parallel(n_jobs, return_as="generator", batch_size=1)
        outcomes = cores(delayed(call)() for call in calls)
    return list(tqdm(outcomes, label, len(calls), leave=False, delay=2, mininterval=2))


def _report(warned: list[set[str]], label: str) -> None:
    for message, count in Counter(line for lines in warned for line in sorted(lines)).items():
        print(f"In {count} of {len(warned)} tasks ({label}): {message}", file=sys.stderr)


def grid(function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], label: str) -> list[Any]:
    """``[function(*task) for task in tasks]``, in parallel and with progress.

    Each kind of warning, such as a solver's early stop, is reported once on standard error.
    If the environment's ``HCL_SCHEDULER`` names a Dask scheduler, the tasks go to its cluster.
    """
    done = _outcomes(function, tasks, label, None)
    _report([lines for _, lines in done], label)
    return [result for result, _ in done]


def grid_table(
    function: Callable[..., pd.DataFrame],
    tasks: list[tuple[dict[str, Any], tuple[Any, ...]]],
    label: str,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """`grid` for a function that returns a table. A task is columns to add, and the arguments.

    A task that is in the `record` is not run again. For it to be recorded, the function must be
    one of ``hcl``, and its table must have plain columns and at least one row.
    """
    name = getattr(function, "__name__", "").strip("_")
    fingerprint.forget_datasets()
    checksums = [fingerprint.of_call(function, arguments) for _, arguments in tasks]
    runs = [checksum or f"task {at}" for at, checksum in enumerate(checksums)]
    calls = {run: arguments for run, (_, arguments) in zip(runs, tasks)}
    marks = pd.DataFrame([columns for columns, _ in tasks], range(len(tasks))).assign(**{RUN: runs})

    recorded, wanted = _plan(name, calls, set(checksums), label)
    outcomes = _outcomes(function, [calls[run] for run in wanted], label, n_jobs)
    computed = [
        table.assign(**{RUN: run, WARNINGS: "\n".join(sorted(lines)) or None})
        for run, (table, lines) in zip(wanted, outcomes)
    ]
    results = _combined(computed, recorded, marks)
    recordable = marks[marks[RUN].isin(checksums)].drop_duplicates(RUN)
    if len(recordable):
        record.write(name, recordable.merge(results, on=RUN))
    if record.mode() == record.CHECK:
        results = _combined(recorded, computed, marks)

    timed = any(re.search(record.MEASURED, str(column)) for column in results)
    record.log(len(calls) - len(wanted), len(wanted), timed)
    warned = results.drop_duplicates(RUN)[WARNINGS].fillna("")
    _report([set(lines.splitlines()) for lines in warned], label)
    return marks.merge(results, on=RUN).drop(columns=[RUN, WARNINGS])


def _stand_ins(value: Any) -> list[record.StandIn]:
    """The stand-ins among a task's arguments."""
    if isinstance(value, record.StandIn):
        return [value]
    if is_dataclass(value):
        value = [getattr(value, field.name, None) for field in fields(value)]
    if isinstance(value, list | tuple):
        return [stand_in for item in value for stand_in in _stand_ins(item)]
    return []


def _plan(
    name: str, calls: dict[str, tuple[Any, ...]], recordable: set[str | None], label: str
) -> tuple[list[pd.DataFrame], list[str]]:
    """The rows to take from the record, and the runs to compute, as the record's mode has it."""
    mode = record.mode()
    by_run = {run: _stand_ins(arguments) for run, arguments in calls.items()}
    absent = {run: stand_ins[0] for run, stand_ins in by_run.items() if stand_ins}
    recorded = record.find(name, set(absent if mode == record.FRESH else calls))
    found = {run for table in recorded for run in table[RUN].unique()}
    missing = [run for run in calls if run not in found]
    for run in missing:
        if run in absent:
            dataset = absent[run].name.partition(",")[0]
            raise NotRecorded(f"The record lacks a run on {dataset}, which is not installed.")
        if run in recordable and mode in (record.ONLY, record.CHECK):
            raise NotRecorded(f"The record lacks a run ({label}).")
    if mode == record.CHECK:
        return recorded, [run for run in calls if run not in absent]
    return recorded, missing


def _combined(
    preferred: list[pd.DataFrame], others: list[pd.DataFrame], marks: pd.DataFrame
) -> pd.DataFrame:
    """Each run's rows once, without the columns that ``marks`` will add."""
    known = {run for table in preferred for run in table[RUN].unique()}
    rest = [table[~table[RUN].isin(known)] for table in others]
    results = pd.concat([*preferred, *filter(len, rest)], ignore_index=True)
    return results.drop(columns=marks.columns.drop(RUN), errors="ignore")
