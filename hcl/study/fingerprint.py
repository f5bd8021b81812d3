"""A checksum of a function call: of its arguments, and of all the code of ours that it can reach.

Two calls with the same checksum give the same result, so `record` may reuse one for the other.
"""

import ast
import dataclasses
import hashlib
import inspect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from hcl.own_data.files.records import Dataset

SOURCE = Path(__file__).resolve().parents[2]  # The folder that holds the package.
# The packages whose classes the book's runs use. The record states their versions.
LIBRARIES = ("sklearn", "imblearn", "numpy", "catboost", "interpret")
FLOAT_DIGITS = 12  # The last digits of a computed grid can differ between processors.
ALWAYS = ""  # Stands for the statements of a module that define no name, such as a call.


class Unknown(Exception):
    """An argument that no checksum can cover, such as a reader's own classifier."""


def _sha(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _file(module: str) -> Path | None:
    stem = SOURCE.joinpath(*module.split("."))
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


@cache
def _definitions(module: str) -> dict[str, list[ast.stmt]]:
    """By name, the statements at the top level of one of our modules that define it."""
    path = _file(module)
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in ast.parse(path.read_bytes()).body if path else []:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name].append(statement)
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                found[name].append(statement)
            case ast.Import() | ast.ImportFrom():
                for alias in statement.names:  # One statement each, so that others can be added.
                    alone = copy(statement)
                    alone.names = [alias]
                    found[(alias.asname or alias.name).partition(".")[0]].append(alone)
            case _ if not _is_docstring(statement):
                found[ALWAYS].append(statement)
    return dict(found)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _outline(node: Any) -> Any:
    """A syntax tree as nested lists, without docstrings, and alike in every version of Python."""
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
    return [type(node).__name__, *((name, _outline(value)) for name, value in fields)]


def _imports(nodes: Iterable[ast.AST]) -> dict[str, tuple[str, str]]:
    """By its local name, the module and the name of all that these nodes import from ``hcl``."""
    return {
        alias.asname or alias.name: (str(node.module), alias.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom) and str(node.module).partition(".")[0] == "hcl"
        for alias in node.names
    }


@cache
def _uses(module: str, name: str) -> frozenset[tuple[str, str]]:
    """The definitions that one definition mentions, each as a module and a name."""
    defined = _definitions(module)
    nodes = [node for statement in defined.get(name, []) for node in ast.walk(statement)]
    imports = _imports([*chain.from_iterable(defined.values()), *nodes])
    attributes = {id(node.value): node.attr for node in nodes if isinstance(node, ast.Attribute)}
    found = {(module, ALWAYS), *_imports(nodes).values()}
    for node in nodes:
        if isinstance(node, ast.Name):
            found.add((module, node.id))
        if isinstance(node, ast.Name) and node.id in imports:
            # If it is a module, "evaluation.prepare" uses one definition, and "evaluation" all.
            other = ".".join(imports[node.id])
            names = [attributes[id(node)]] if id(node) in attributes else _definitions(other)
            found |= {(other, used) for used in names}
    return frozenset(pair for pair in found if pair[1] in _definitions(pair[0]))


@cache
def of_code(module: str, name: str) -> str:
    """A checksum of one of our definitions, and of all that it uses, directly or through others."""
    reached, unread = {(module, name)}, [(module, name)]
    while unread:
        new = _uses(*unread.pop()) - reached
        reached |= new
        unread += new
    return _sha(repr([(pair, _of_definition(*pair)) for pair in sorted(reached)]))


@cache
def _of_definition(module: str, name: str) -> str:
    return _sha(repr(_outline(_definitions(module)[name])))


# The references are weak, or a user's data would stay in memory after `compare` has returned.
_DATASETS: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()


def of_dataset(data: Dataset) -> str:
    """A checksum of the features, labels, subjects and split, which is computed only once."""
    if data not in _DATASETS:
        _DATASETS[data] = _sha(_describe([data.X, data.y, data.subjects, data.n_train]))
    return _DATASETS[data]


def forget_datasets() -> None:
    """Compute the checksums of datasets anew, since a notebook may have edited their tables."""
    _DATASETS.clear()


def _describe_code(code: Any) -> str:
    module, name = code.__module__, code.__qualname__
    package = module.partition(".")[0]
    if package in LIBRARIES:
        return f"{package}.{name}"
    if package != "hcl" or name not in _definitions(module):
        raise Unknown(name)
    return of_code(module, name)


def _changed_parameters(estimator: Any) -> dict[str, Any]:
    """Defaults are left out, because each version of scikit-learn has a few more."""
    declared = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in sorted(estimator.get_params(deep=False).items())
        if name not in declared or repr(value) != repr(declared[name].default)
    }


def _describe(value: Any) -> str:
    """Text that is equal for two values only if a function would treat them alike."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return f"{value:.{FLOAT_DIGITS}e}"
    if value is None or isinstance(value, str | int | slice | range):
        return repr(value)
    if isinstance(value, Dataset):
        return of_dataset(value)
    if isinstance(value, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(value)
        rows = pd.util.hash_pandas_object(frame, index=False).tolist()
        return _sha(repr([list(frame), [dtype.kind for dtype in frame.dtypes], rows]))
    if isinstance(value, np.ndarray):
        return _sha(_describe(value.tolist()))
    if isinstance(value, Mapping):
        return "mapping" + _describe(list(value.items()))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_describe, value))}]"
    if isinstance(value, type) or inspect.isfunction(value):
        return _describe_code(value)
    if isinstance(value, partial):
        return _describe([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return _describe([value.__self__, value.__name__])
    if hasattr(value, "checksum"):  # A `record.StandIn`.
        return value.checksum
    if hasattr(value, "get_params"):
        return _describe([type(value), _changed_parameters(value)])
    if dataclasses.is_dataclass(value):
        return _describe([type(value), [getattr(value, f.name) for f in dataclasses.fields(value)]])
    raise Unknown(type(value).__name__)


def of_call(function: Any, arguments: tuple[Any, ...]) -> str | None:
    """A checksum of ``function(*arguments)``, or ``None`` if it involves a reader's own code."""
    try:
        return _sha(_describe([function, arguments]))[:16]
    except Unknown:
        return None
