"""The book's table of contents."""

from typing import Any

import yaml

from hcl.study import catalogue


def read(name: str) -> Any:
    """One of the project's YAML files, such as ``_toc.yml``."""
    return yaml.safe_load((catalogue.ROOT / name).read_text(encoding="utf-8"))


def chapters() -> list[tuple[str, str]]:
    """Each numbered chapter's part and file, in order."""
    parts = read("_toc.yml")["parts"]
    return [(part["caption"], chapter["file"]) for part in parts for chapter in part["chapters"]]


def chapter_number(notebook: str) -> int:
    """The number that the site gives a notebook. One that the contents lack comes last."""
    numbers = {file: number for number, (_, file) in enumerate(chapters(), start=1)}
    return numbers.get(f"notebooks/{notebook}", len(numbers) + 1)
