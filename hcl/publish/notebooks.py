"""The notebooks and their parameters, read without starting anything heavy."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hcl.own_data.files.spelling import suggest
from hcl.study import catalogue
from hcl.study.parameters import convert

DATA_PARAMETERS = ("dataset", "datasets", "series")
READING_PARAMETERS = ("ignore", "keep", "groups", "encoding")  # Passed on to `datasets.read`.
REPORT = "your_data"  # On any dataset but its default, this notebook gives a plain report.
MAY_BE_NONE = ("reduction",)  # Text, but the library takes None for it too.


@dataclass(frozen=True)
class Parameter:
    """One line of a ``parameters`` cell: ``name: kind = default  # help``."""

    kind: str
    default: Any
    help: str


def all_names() -> list[str]:
    """The notebooks, in the book's order."""
    contents = (catalogue.ROOT / "_toc.yml").read_text(encoding="utf-8")
    names = [path.stem for path in (catalogue.ROOT / "notebooks").glob("*.ipynb")]
    return sorted(names, key=lambda name: (contents.find(f"notebooks/{name}\n"), name))


class Notebook:
    """One of the book's notebooks, by name."""

    def __init__(self, name: str) -> None:
        self.name = Path(name).name.removesuffix(".ipynb")
        if self.name not in all_names():
            raise ValueError(f"Unknown notebook {name!r}. {suggest(self.name, all_names())}")
        self.path = catalogue.ROOT / "notebooks" / f"{self.name}.ipynb"
        if Path(name).is_file() and Path(name).read_bytes() != self.path.read_bytes():
            raise ValueError(
                f"{name} is not the book's notebook. Run your own copy with papermill."
            )
        cells = json.loads(self.path.read_text(encoding="utf-8"))["cells"]
        self.source = "\n".join("".join(cell["source"]) for cell in cells)
        self.title = self.source.partition("\n")[0].lstrip("# ")
        tagged = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
        code = "".join(next(tagged)["source"])
        self.parameters = {
            ast.unparse(line.target): Parameter(
                ast.unparse(line.annotation),
                ast.literal_eval(line.value),
                code.splitlines()[(line.end_lineno or 1) - 1].partition("  # ")[2],
            )
            for line in ast.parse(code).body
            if isinstance(line, ast.AnnAssign) and line.value
        }

    def values(self, overrides: dict[str, Any]) -> dict[str, Any]:
        """Every parameter's value: the default, unless it is overridden."""
        return {name: p.default for name, p in self.parameters.items()} | overrides

    def changed(self, overrides: dict[str, Any]) -> dict[str, Any]:
        """The overrides that differ from the book's values."""
        return {key: new for key, new in overrides.items() if new != self.parameters[key].default}

    def report_title(self, overrides: dict[str, Any]) -> str:
        """The name of the user's file if the page is a report on it, and empty for a chapter."""
        dataset = self.changed(overrides).get("dataset", "")
        return Path(dataset).name if self.name == REPORT else ""

    def datasets(self, overrides: dict[str, Any]) -> list[str]:
        """The names and paths that the parameters ask for."""
        values = self.values(overrides)
        found = [values[name] for name in DATA_PARAMETERS if name in values]
        return [item for value in found for item in (value if isinstance(value, list) else [value])]

    def input_files(self, overrides: dict[str, Any]) -> list[Path]:
        """The files that the parameters name."""
        files = [path for name in self.datasets(overrides) for path in catalogue.files(name)]
        if new_rows := self.values(overrides).get("new_rows"):
            files.append(Path(new_rows).expanduser())
            if not files[-1].is_file():
                raise ValueError(
                    f"The parameter new_rows names no file: {new_rows!r} was not found."
                )
        return files

    def check(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given values in their parameters' types. Refuses anything that cannot run."""
        values = {name: self._converted(name, value) for name, value in given.items()}
        self.input_files(values)
        reading = {name: values[name] for name in READING_PARAMETERS if name in values}
        for dataset in self.datasets(values):
            if not catalogue.known_name(dataset) or dataset == values.get("dataset"):
                from hcl.study.datasets import read

                target = None if dataset == values.get("series") else values.get("target")
                read(dataset, target, **reading)
        return values

    def _converted(self, name: str, value: Any) -> Any:
        if name not in self.parameters:
            hint = suggest(str(name), self.parameters)
            raise ValueError(f"{self.name} has no parameter {name!r}. {hint}")
        if name in MAY_BE_NONE and str(value).lower() in ("none", "null"):
            return None
        try:
            return convert(value, self.parameters[name].kind)
        except ValueError as error:
            raise ValueError(f"The parameter {name} of {self.name}: {error}.") from None
