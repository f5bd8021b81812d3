"""`hcl record`, and what a build and a run take from the record."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from hcl.publish import Failure, agreement, book, cli, provenance, recording, reference, schedule
from hcl.publish.agreement import OTHER_MACHINE, SAME_MACHINE
from hcl.publish.outputs import tables
from hcl.study import catalogue, record

EXPERIMENT = """from sklearn.naive_bayes import GaussianNB
from hcl.study import evaluation
from hcl.study.datasets import read_many
runs = evaluation.cross_validate({"Bayes": GaussianNB()}, read_many(datasets)[0], FOLDS, seed)
scores = evaluation.summarise(runs).reset_index()
result = scores[["dataset"]].assign(quantity="accuracy", value=scores["accuracy"], spread=0.1)
page.keep(result, "main_result")"""


@pytest.fixture
def experiment(chapter):
    def write(folds=2):
        code = EXPERIMENT.replace("FOLDS", str(folds))
        return chapter("one", code, datasets=["iris", "coimbra"])

    return write


@pytest.fixture
def recorded(experiment, no_kernel, tmp_path, monkeypatch):
    """The folder of a chapter that was recorded with a dataset that is now absent."""
    monkeypatch.setenv("HCL_RECORD", str(tmp_path / "record"))
    shutil.copy(catalogue.DATA / "haberman.csv", tmp_path / "coimbra.csv")
    monkeypatch.setenv("HCL_DATA", str(tmp_path))
    recording.write([experiment()], fresh=True)
    monkeypatch.delenv("HCL_DATA")
    return tmp_path / "record/one"


def falsify(folder):
    """Makes the record say that no sample of iris was right."""
    path = folder / "cross_validation-1.csv.gz"
    table = record.read_table(path)
    table.loc[table["dataset"] == "iris", "right"] = 0
    table.to_csv(path, index=False)


def test_a_fresh_record_renews_all_but_the_runs_on_absent_data(recorded, chapter, contents):
    before = contents(recorded)
    assert json.loads(before["about.json"])["numpy"] == np.__version__
    falsify(recorded)
    (recorded / "old-1.csv.gz").touch()
    chapter("plain", quick=True)
    for name in "plain", "gone":
        shutil.copytree(recorded, recorded.with_name(name))
    recorded.with_name("mine").mkdir()
    assert cli.main(["record", "--fresh"]) == 0
    assert contents(recorded) == before
    assert {path.name for path in recorded.parent.iterdir()} == {"one", "mine"}


def test_outdated_runs_on_absent_data_stop_the_recording(recorded, experiment, contents):
    before = contents(recorded)
    with pytest.raises(Failure, match="coimbra, which is not installed.*HCL_DATA"):
        recording.write([experiment(folds=3)], fresh=False)
    assert contents(recorded) == before


def test_the_recording_does_not_drop_an_absent_dataset(recorded, chapter, contents):
    before = contents(recorded)
    code = EXPERIMENT.replace("FOLDS", "2").replace("(datasets)", "(datasets, min_class_size=2)")
    with pytest.raises(Failure, match="would lose its runs on coimbra"):
        recording.write([chapter("one", code, datasets=["iris", "coimbra"])], fresh=False)
    assert contents(recorded) == before


def test_a_fresh_build_ignores_the_record(recorded, no_sphinx, tmp_path):
    falsify(recorded)
    (recorded / "about.json").unlink()  # It is then run beside the others, as a quick chapter.
    for fresh, expected in (False, "iris,accuracy,0,"), (True, "iris,accuracy,0.9"):
        book.build(tmp_path / "out", {}, fresh)
        table = (tmp_path / "out/results/one_main_result.csv").read_text()
        assert expected in table and ("coimbra" in table) != fresh


def test_the_check(recorded, experiment, contents, capsys):
    assert cli.main(["record", "--check"]) == 0
    falsify(recorded)
    (recorded / "old-1.csv.gz").touch()
    before = contents(recorded)
    with pytest.raises(Failure, match="for one"):
        recording.check([])
    said = capsys.readouterr().out
    assert re.search("cross_validation-1.csv.gz DISAGREES.*'right'.*iris", said)
    assert "main_result.csv DISAGREES" in said and "old-1.csv.gz is left over" in said
    assert contents(recorded) == before
    with pytest.raises(Failure, match="for one"):
        recording.check([experiment(folds=3)])
    assert "lacks a run" in capsys.readouterr().out


@pytest.mark.parametrize("machine, verdict", [(None, "DISAGREES"), ("an abacus", "agrees")])
def test_only_another_machines_runs_may_differ_a_little(machine, verdict, recorded, capsys):
    path = recorded / "cross_validation-1.csv.gz"
    table = record.read_table(path)
    table.loc[0, "right"] -= 1
    table.to_csv(path, index=False)
    if machine:
        (recorded / "about.json").write_text(json.dumps({"machine": machine}))
    with pytest.raises(Failure):
        recording.check([])
    said = capsys.readouterr().out
    assert f"{path.name} {verdict}" in said and "main_result.csv DISAGREES" in said


def test_a_run_falls_back_on_the_installed_datasets(recorded, experiment):
    def result(notebook, fresh=False):
        executed = schedule.execute(notebook, {}, fresh)
        lines = tables(executed)["main_result"].splitlines()[1:]
        return lines, executed.cells[1].outputs[0].data["text/plain"], executed

    falsify(recorded)
    lines, note, executed = result(experiment())
    assert lines[0] == "iris,accuracy,0,0.1" and lines[1].startswith("coimbra")
    assert "all come from the book's record" in note
    assert f"numpy {np.__version__}" in reference._record({"one": executed}).replace("\\", "")
    for lines, note, _ in result(experiment(), fresh=True), result(experiment(folds=3)):
        assert len(lines) == 1 and lines[0].startswith("iris,accuracy,0.9") and "computed" in note


def test_a_build_computes_what_the_record_lacks_unless_told_not_to(
    chapter, no_sphinx, tmp_path, monkeypatch
):
    code = """import os
class NotRecorded(Exception): pass
if os.environ.get("HCL_RECORD_MODE") == "only": raise NotRecorded("It lacks a run.")
keep_file("done", "yes")"""
    chapter("one", code, quick=True)
    book.build(tmp_path / "out", {})
    assert (tmp_path / "out/results/one_done").exists()
    monkeypatch.setenv("HCL_RECORD_MODE", record.ONLY)
    with pytest.raises(Failure, match="one: It lacks a run.*hcl record"):
        book.build(tmp_path / "out", {})


RUNS = pd.DataFrame(
    {"run": np.repeat(range(50), 2).astype(str), "score": 0.8, "name": "a", "fit_seconds": 1.0}
)


def changed(column, value, n_runs):
    return RUNS.assign(**{column: RUNS[column].mask(RUNS.index < 2 * n_runs, value)})


@pytest.mark.parametrize(
    "new, here, elsewhere",
    [
        (changed("fit_seconds", 9.0, 50), True, True),
        (changed("score", 0.8 + 1e-12, 50), True, True),
        (changed("score", 0.801, 1), False, True),
        (changed("score", 0.72, 15), False, True),
        (changed("score", 0.72, 16), False, False),
        (changed("score", 0.0, 3), False, False),  # Few runs, but they move the mean.
        (changed("score", np.nan, 16), False, False),
        (changed("name", "b", 16), False, False),
        (RUNS[:-1], False, True),
        (RUNS[:-2], False, False),
        (RUNS.drop(columns="name"), False, False),
    ],
)
def test_the_tolerances(new, here, elsewhere):
    assert agreement.assess(RUNS, new, SAME_MACHINE)[0] == here
    assert agreement.assess(RUNS, new, OTHER_MACHINE)[0] == elsewhere


def test_the_manual_states_the_tolerances():
    manual = " ".join((catalogue.ROOT / "book/rerunning.md").read_text().split())
    run, proportion, mean = OTHER_MACHINE
    assert f"{proportion:.0%} of a table's runs may differ by more than {run:.0%}" in manual
    assert f"mean may change by more than {mean:.0%}" in manual
    assert SAME_MACHINE == (1e-6, 0, 1e-6) and "one part in a million" in manual


def test_runs_from_two_machines_name_both():
    both = provenance.merged([{"machine": "a; b", "numpy": "2"}, {"machine": "b", "numpy": "2"}])
    assert both == {"machine": "a; b", "numpy": "2"}


def test_recorded_timings_name_their_machine(chapter, tmp_path, monkeypatch):
    (tmp_path / "one").mkdir()
    (tmp_path / "one/about.json").write_text('{"machine": "an abacus"}')
    monkeypatch.setenv("HCL_RECORD", str(tmp_path))
    line = json.dumps({"recorded": 2, "computed": 2, "timed": True})
    code = f"import os, pathlib; _ = pathlib.Path(os.environ['HCL_RUN_LOG']).write_text({line!r})"
    note = schedule.execute(chapter("one", code, quick=True), {}).cells[1].outputs[0]
    assert re.search("2 of its 4 runs.*measured on an abacus", note.data["text/plain"])
