"""What a chapter's folder in the record says about itself: its machine and the book's values."""

import json
import platform
import re
from importlib.metadata import version
from pathlib import Path

import numpy as np

from hcl.study import record

FILE = "about.json"
BOOK_VALUES = ("main_result", "claims", "checks")  # The tables that a rerun is compared with.
NUMERICAL = "numpy scipy pandas scikit-learn imbalanced-learn pulp highspy".split()


def this_machine() -> dict[str, str]:
    """All that can change a run's result, apart from its code and arguments."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    processor = model[1] if model else platform.processor() or platform.machine()
    # Virtual machines give different kinds of processor the same name.
    instructions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return {
        "machine": f"{processor} with {platform.system()}",
        "instructions": " ".join(instructions),
        "Python": ".".join(platform.python_version_tuple()[:2]),
        **{name: version(name) for name in NUMERICAL},
    }


def _stored(chapter: str, file: str) -> str:
    folder = record.location()
    path = folder / chapter / file if folder else None
    return path.read_text(encoding="utf-8") if path and path.is_file() else ""


def machine(chapter: str) -> dict[str, str]:
    """`this_machine` as it was when a chapter was recorded. Empty if it was not."""
    return json.loads(_stored(chapter, FILE) or "{}")


def merged(machines: list[dict[str, str]]) -> dict[str, str]:
    """Several machines as one, with semicolons between the values that differ."""
    values: dict[str, list[str]] = {}
    for one in machines:
        for key, value in one.items():
            values.setdefault(key, []).extend(value.split("; "))
    return {key: "; ".join(dict.fromkeys(seen)) for key, seen in values.items()}


def book_values(chapter: str) -> dict[str, str]:
    """The CSV text of those `BOOK_VALUES` that a chapter has, by name."""
    return {name: csv for name in BOOK_VALUES if (csv := _stored(chapter, f"{name}.csv"))}
