import ast
import json
import pkgutil
import re
from pathlib import Path

import pandas as pd
import papermill
import pytest
import yaml

import hcl
from hcl.experiments import speed
from hcl.publish import reference
from hcl.publish.book import read_overrides
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.run import run
from hcl.study.catalogue import ROOT

TESTS = Path(__file__).parents[1]
# For each notebook with its small parameters: a table, its rows, a column, and the right range.
EXPECTED = {
    "tour": ("scores", "method == 'KNN'", "accuracy", 0.92, 0.98),
    "nglvq_granules": ("sizes", "row == 'x1'", "b", 3, 3),
    "nglvq_learning": ("delta_sweep", "delta == 1", "purity", 0.7352, 0.7354),  # 225 of 306.
    "nglvq_experiments": ("tables", "method == 'Agglomerative'", "ARI", 0.7195, 0.7197),
    "hidden_reduction": ("separation", "reduction == 'rao'", "share_between", 0.08, 0.1),
    "hidden_clustering": ("sweep", "eps == eps.max()", "n_outliers", 0, 3),
    "hidden_union": ("unions", "union == 'optimal'", "critical_sensitivity", 0.6666, 0.6667),
    "hidden_experiments": ("held_out", "method == 'default'", "accuracy", 0.93, 1),
    "dcknn_clustering": ("weights", "subgroup == 0", "petal length (cm)", 0.28, 0.31),
    "dcknn_neighbors": ("scores", "method == 'KNN'", "accuracy", 0.92, 0.98),
    "dcknn_experiments": ("best_k", "dataset == 'iris-n' and method == 'KNN'", "mean", 0.7, 0.95),
    "dcknn_simulations": ("true_best_k", "method == 'KNN'", "mean", 0.5, 1),
    "background": ("scores", "method == 'KNN, K = 5'", "accuracy", 0.9, 0.98),
    "soft_granules": ("ablation_accuracy", "dataset == 'wine'", "the whole model", 0.93, 1),
    "soft_neighbors": ("ablation_accuracy", "dataset == 'wine'", "the whole model", 93, 100),
    "comparison": ("scores", "method == 'SVM'", "accuracy", 0.93, 1),
    "when_subgroups_help": ("map", "angle == 180 and classifier.str.match('Lin')", "gain", 30, 55),
    "worst_class": ("scores", "dataset == 'iris'", "critical_sensitivity", 0.8, 0.98),
    "untouched_data": ("scores", "method == 'MDA'", "accuracy", 0.93, 1),
    "conclusion": ("gains", "data == 'benchmarks'", "ties", 19, 19),  # All, at this margin.
    "speed": (
        "growth",
        "work.str.startswith('NGLVQ') and rows == 1000",
        "input_megabytes",
        0.16,
        0.16,
    ),
    "your_data": ("scores", "method == 'Commonest class'", "accuracy", 0.3333, 0.3334),
    "your_variant": ("scores", "method == 'Variant'", "accuracy", 0.9, 0.99),
    "departures": ("convergence", "mode == 'repaired'", "converged", 1, 1),
}


@pytest.mark.parametrize("name", all_names())
def test_runs_with_small_parameters(name, no_kernel, tmp_path, monkeypatch):
    monkeypatch.setattr("hcl.study.page.svg", lambda fig: "")  # It would draw each figure again.
    monkeypatch.setattr(speed, "MAX_CALLS", 1)
    monkeypatch.chdir(tmp_path)
    page = run(Notebook(name), read_overrides(TESTS / "small.yml")[name], Path("out"))
    table, row, column, low, high = EXPECTED[name]
    values = pd.read_csv(f"out/{table}.csv").query(row)[column]
    assert len(values) and values.between(low, high).all(), values
    assert '"execute_result"' not in page.with_suffix(".ipynb").read_text()  # A stray repr.
    assert [p.name for p in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", all_names())
def test_is_clean_and_declares_its_parameters(name):
    notebook = Notebook(name)
    code = [c for c in json.loads(notebook.path.read_text())["cells"] if c["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in code)
    assert max(len(cell["source"]) for cell in code) <= 40
    assert list(papermill.inspect_notebook(str(notebook.path))) == list(notebook.parameters)
    for key, parameter in notebook.parameters.items():
        assert parameter.help and len(re.findall(rf"\b{key}\b", notebook.source)) > 1


def test_every_equation_has_a_chapter_a_function_and_a_test():
    index = reference.equation_index()
    counts = {"nglvq": 16, "hidden": 28, "dcknn": 24}
    assert list(index["equation"]) == [f"{p}-{i + 1}" for p, n in counts.items() for i in range(n)]
    for row in index.itertuples():
        assert row.chapter in all_names()
        assert pkgutil.resolve_name(f"hcl.{row.function}")
        file, test = row.test.split("::")
        assert test in [
            getattr(node, "name", "") for node in ast.parse((TESTS / file).read_text()).body
        ]


def test_the_citation_has_the_current_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == hcl.__version__
