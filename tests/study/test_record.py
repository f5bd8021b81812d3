import json
import shutil
import warnings
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from hcl import NGLVQClassifier
from hcl.own_data.files.records import Dataset
from hcl.study import catalogue, evaluation, fingerprint, record
from hcl.study.datasets import read, read_many

KNN = {"KNN": KNeighborsClassifier()}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Cross-validates with a record. Returns the table, and the runs recorded and computed."""
    for name in "HCL_RECORD", "HCL_RECORD_TO":
        monkeypatch.setenv(name, str(tmp_path / "record"))
    monkeypatch.setenv("HCL_RUN_LOG", str(tmp_path / "log"))

    def call(methods, data, folds=3, seed=0):
        table = evaluation.summarise(evaluation.cross_validate(methods, data, folds, seed))
        line = json.loads((tmp_path / "log").read_text().splitlines()[-1])
        return table, (line["recorded"], line["computed"])

    return call


def test_a_recorded_run_is_the_computed_one_and_only_new_runs_cost(run):
    data = {"iris": read("iris"), "NA": read("wine")}
    assert run(KNN, {"NA": data["NA"]})[1] == (0, 1)
    methods = {"Bayes": GaussianNB()} | KNN
    mixed, counts = run(methods, data)
    assert counts == (1, 3)
    with record.ignored():
        fresh, counts = run(methods, data)
    assert counts == (0, 4)
    pd.testing.assert_frame_equal(mixed, fresh, check_exact=True)
    assert run(methods, data)[1] == (4, 0)


def test_an_ignored_record_is_neither_read_nor_written(run, tmp_path):
    damaged = tmp_path / "record/cross_validation-1.csv.gz"
    damaged.parent.mkdir()
    damaged.write_text("not a table")
    with record.ignored():
        assert run(KNN, {"iris": read("iris")})[1] == (0, 1)
    assert list(damaged.parent.iterdir()) == [damaged]


def test_any_change_of_parameters_data_or_folds_is_computed(run):
    iris = read("iris")
    run(KNN, {"iris": iris})
    assert run({"KNN": KNeighborsClassifier(4)}, {"iris": iris})[1] == (0, 1)
    assert run(KNN, {"iris": iris}, folds=4)[1] == (0, 1)
    assert run(KNN, {"iris": iris}, seed=1)[1] == (0, 1)
    assert run(KNN, {"iris": replace(iris, subjects=np.arange(150) // 2)})[1] == (0, 1)
    assert run(KNN, {"iris": replace(iris, y=iris.y[::-1])})[1] == (0, 1)
    assert run(KNN, {"iris": iris})[1] == (1, 0)
    iris.X.iloc[0, 0] += 1e-9
    assert run(KNN, {"iris": iris})[1] == (0, 1)


def test_a_readers_own_class_is_never_recorded(run, monkeypatch):
    monkeypatch.setenv("HCL_RECORD_MODE", record.ONLY)
    with pytest.raises(record.NotRecorded, match="folds"):
        run(KNN, {"iris": read("iris")})
    mine = type("NGLVQClassifier", (NGLVQClassifier,), {"__module__": "mine"})
    for _ in range(2):
        assert run({"mine": mine(random_state=0)}, {"iris": read("iris")})[1] == (0, 1)


def test_a_recorded_run_keeps_its_warning(run, monkeypatch, capsys):
    def fit(self, X, y, fit=GaussianNB.fit):
        warnings.warn("Stopped early.", stacklevel=1)
        return fit(self, X, y)

    monkeypatch.setattr(GaussianNB, "fit", fit)
    for counts in (0, 1), (1, 0):
        assert run({"Bayes": GaussianNB()}, {"iris": read("iris")})[1] == counts
        assert "In 1 of 1 tasks (folds): Stopped early." in capsys.readouterr().err


def test_recorded_runs_stand_in_for_a_dataset_that_is_not_installed(run, tmp_path, monkeypatch):
    shutil.copy(catalogue.DATA / "haberman.csv", tmp_path / "coimbra.csv")
    monkeypatch.setenv("HCL_DATA", str(tmp_path))
    installed, _ = run(KNN, read_many(["iris", "coimbra"])[0])
    monkeypatch.delenv("HCL_DATA")
    assert list(read_many(["iris", "coimbra"])[0]) == ["iris"]
    monkeypatch.setenv("HCL_STAND_INS", "1")
    data, notes = read_many(["iris", "coimbra"])
    assert data["coimbra"].n_samples == 306 and "record" in notes[0]
    pd.testing.assert_frame_equal(run(KNN, data)[0], installed)
    with pytest.raises(record.NotRecorded, match="coimbra"):
        run(KNN, data, seed=1)


def test_a_table_that_csv_would_change_is_refused(run):
    with pytest.raises(ValueError, match="'code' of codes"):
        record.write("codes", pd.DataFrame({"code": ["007", "1"]}))


SOURCES = {
    "a": '''"""A."""
from hcl import b, c
from hcl.b import LIMIT, unused

def task(x):
    """Doubles."""
    from hcl.b import late
    return b.Model(LIMIT).fit(x) + late() + getattr(c, x)  # Why.
''',
    "b": """LIMIT = 1
TABLE = {}
TABLE["key"] = 2
class Base:
    def fit(self, x): return helper(x) * 3
class Model(Base): pass
def helper(x): return x + 4
def late(): return 5
def unused(): return 6
""",
    "c": "ANY = 7",
}


@pytest.mark.parametrize(
    ("old", "new", "outdates"),
    [
        *((str(number), "9", True) for number in (1, 2, 3, 4, 5, 7)),
        ("(Base)", "", True),
        ("6", "9", False),
        ("Doubles", "Adds", False),
        ("# Why.", "", False),
        ('"""A."""', "", False),
        ("LIMIT, unused", "LIMIT", False),
    ],
)
def test_only_code_that_a_run_can_reach_outdates_it(old, new, outdates, tmp_path, monkeypatch):
    caches = [own for own in vars(fingerprint).values() if hasattr(own, "cache_clear")]
    monkeypatch.setattr(fingerprint, "SOURCE", tmp_path)
    (tmp_path / "hcl").mkdir()
    checksums = []
    for replacement in old, new:
        for name, source in SOURCES.items():
            (tmp_path / f"hcl/{name}.py").write_text(source.replace(old, replacement))
        checksums.append(fingerprint.of_code("hcl.a", "task"))
        for own in caches:
            own.cache_clear()
    assert (checksums[0] != checksums[1]) == outdates


def test_a_checksum_does_not_keep_a_dataset_in_memory():
    data = Dataset(pd.DataFrame({"x": [1.0, 2.0]}), pd.Series([0, 1]))
    fingerprint.of_dataset(data)
    reference = weakref.ref(data)
    del data
    assert reference() is None
