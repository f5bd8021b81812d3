"""The rules of CONTRIBUTING.md that a program can check."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from hcl.experiments import untouched
from hcl.study.catalogue import ROOT

LAYERS = [
    ["nglvq", "hidden", "dcknn"],
    ["own_data.files", "beyond"],
    ["inspection"],
    ["study"],
    ["experiments"],
    ["own_data.report"],
    ["publish"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports():
    for path in (ROOT / "hcl").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", None) or node.names[0].name
                yield path, [*name.split("."), ""]


def layer(parts):
    """The layer of a module, from its dotted name after "hcl". The top-level helpers have none."""
    return ".".join(parts[:2]) if parts[0] == "own_data" else parts[0]


def test_imports_point_one_way():
    for path, (package, *parts) in imports():
        home, imported = layer(path.relative_to(ROOT / "hcl").parts), layer(parts)
        if package == "hcl" and imported in LEVEL and imported != home:
            assert LEVEL[imported] < LEVEL.get(home, -1), (path, imported)


def n_lines(*patterns):
    paths = (path for pattern in patterns for path in (ROOT / "hcl").glob(pattern))
    return sum(len(path.read_text(encoding="utf-8").splitlines()) for path in paths)


def test_the_package_is_as_small_as_the_readme_says():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    stated = re.findall(r"under\s([\d,]+)\slines", readme)
    paper, library, whole = (int(number.replace(",", "")) for number in stated)
    papers = ["nglvq", "hidden", "dcknn"]
    assert all(0 < n_lines(f"{name}/paper.py") < paper for name in papers)
    packages = [f"{name}/**/*.py" for name in [*papers, "beyond", "inspection"]]
    assert n_lines("*.py", *packages) < library
    assert n_lines("**/*.py") < whole


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = " ".join(sum(project["optional-dependencies"].values(), project["dependencies"]))
    declared, providers = set(re.findall(r"[\w-]+", listed)), packages_distributions()
    providers |= {module: [pin.partition("==")[0]] for module, pin in untouched.EXTRA.items()}
    for path, (package, *_) in imports():
        if package != "hcl" and package not in sys.stdlib_module_names:
            assert declared & {name.lower() for name in providers[package]}, (path, package)


def test_importing_the_plots_changes_no_setting():
    code = (
        "import matplotlib.pyplot as p; before = repr(p.rcParams); import hcl.study.plots; "
        "assert repr(p.rcParams) == before"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
