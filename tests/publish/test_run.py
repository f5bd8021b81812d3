"""What `hcl run` may do to a folder, and how it runs a notebook, on chapters of a few lines."""

import ast
import json
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import papermill
import pytest

from hcl.publish import Failure, kernel
from hcl.publish import run as running
from hcl.publish.run import run
from hcl.study import datasets

SCORES = 'page.keep(pd.DataFrame({"x": [dataset]}), "scores")'


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """A new system temporary folder, made after ``tmp_path``, which is too long for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def refused(out, contents, monkeypatch):
    def check(notebook, values, file):
        before = contents(out)
        with monkeypatch.context() as patch, pytest.raises(ValueError, match=f"overwrite.* {file}"):
            patch.setattr(running, "execute", lambda *_, **__: pytest.fail("It started."))
            run(notebook, values, out)
        assert contents(out) == before

    return check


@pytest.mark.parametrize("file", ["one.html", "One.HTML", "one.ipynb"])
def test_a_readers_file_is_not_replaced(file, chapter, out, refused):
    (out / file).write_text("[]")
    refused(chapter("one", SCORES), {}, file)


def test_a_notebook_of_plain_papermill_is_not_replaced(chapter, out, refused):
    one = chapter("one", SCORES)
    papermill.execute_notebook(nbformat.read(one.path, 4), out / "one.ipynb", prepare_only=True)
    refused(one, {}, "one.ipynb")


def test_replaces_its_own_unchanged_files_and_no_others(chapter, no_kernel, out, contents, refused):
    one = chapter("one", SCORES, "page.keep_file(name + '.tex', 'text')")
    (out / "iris.csv").write_text("mine")
    run(one, {"name": "stale"}, out)
    run(one, {"name": "fresh", "dataset": "wine"}, out)
    assert set(contents(out)) == {"iris.csv", "scores.csv", "fresh.tex", "one.html", "one.ipynb"}
    assert (out / "scores.csv").read_text() == "x\nwine\n"

    with pytest.raises(ValueError, match="overwrite scores.csv"):
        run(chapter("two", SCORES), {}, out)
    refused(one, {"new_rows": str(out / "scores.csv")}, "scores.csv")
    (out / "one.html").write_text((out / "one.html").read_text() + "My note.")
    refused(one, {}, "one.html")
    (out / "scores.csv").write_text("edited")
    refused(one, {}, "scores.csv")
    (out / "one.ipynb").write_text((out / "one.ipynb").read_text().replace("# One", "# My notes"))
    refused(one, {}, "one.ipynb")


@pytest.mark.parametrize("file", ["scores.csv", "Scores.CSV"])
def test_a_clash_that_shows_after_the_run_loses_nothing(
    file, chapter, no_kernel, out, contents, temporary
):
    (out / file).write_text("mine")
    with pytest.raises(ValueError, match=f"overwrite {file}") as refusal:
        run(chapter("one", SCORES), {}, out)
    assert contents(out) == {file: b"mine"}
    (spare,) = temporary.iterdir()
    assert str(refusal.value).endswith(str(spare))
    assert set(contents(spare)) == {"scores.csv", "one.html", "one.ipynb"}
    assert (spare / "scores.csv").read_text() == "x\niris\n"


def test_a_file_that_is_held_open_leaves_earlier_results_whole(
    chapter, no_kernel, out, contents, held_open
):
    one = chapter("one", SCORES, "page.keep_file(name + '.tex', 'text')")
    run(one, {"name": "stale"}, out)
    before, values = contents(out), {"name": "fresh", "dataset": "wine"}
    for file in before:
        with held_open(out / file), pytest.raises(Failure, match=f"{file}.*Excel.*\n.*saved in"):
            run(one, values, out)
        assert contents(out) == before
    run(one, values, out)
    assert set(contents(out)) == {"scores.csv", "fresh.tex", "one.html", "one.ipynb"}
    assert (out / "scores.csv").read_text() == "x\nwine\n"


@pytest.mark.parametrize("version", ["0_1", "0_2"])
def test_a_folder_of_an_earlier_version(version, chapter, no_kernel, out, contents):
    shutil.copytree(Path(__file__).with_name(f"run_of_{version}"), out, dirs_exist_ok=True)
    run(chapter("hidden_union", SCORES, "page.keep_file('unions.csv', 'new')"), {}, out)
    files = contents(out)
    assert set(files) == {"hidden_union.ipynb", "hidden_union.html", "scores.csv", "unions.csv"}
    assert files["unions.csv"] == b"new"


def test_a_failure_is_short_and_keeps_earlier_results(chapter, out, contents):
    one = chapter(
        "one", "keep_file('scores.csv', dataset)", "assert name == 'scores', 'a reason'", quick=True
    )
    run(one, {}, out)
    before = contents(out)
    with pytest.raises(Failure, match="at: assert name .*\nAssertionError: a reason$"):
        run(one, {"name": "other", "dataset": "wine"}, out)
    assert contents(out) == before


@pytest.mark.parametrize(
    "code, message",
    [
        ("from hcl.study.parameters import convert; convert(name, 'int')", "one: expected a whole"),
        ("open(name)", "one: .*No such file"),
        ("import yaml; yaml.safe_load('2001-13-01')", "one failed in cell 4"),
    ],
)
def test_only_bad_input_is_reported_without_its_cell(code, message, chapter, out):
    with pytest.raises(Failure, match=f"^{message}"):
        run(chapter("one", code, quick=True), {"name": "absent"}, out)


def test_a_report_is_replaced_only_by_one_on_the_same_file(
    chapter, no_kernel, out, tmp_path, refused
):
    report = chapter("your_data", "keep_file('scores.csv', dataset)", quick=True)
    first, second, moved = (tmp_path / name for name in ("a.csv", "b.csv", "c.csv"))
    first.write_text("a typo")
    second.write_text("other")
    run(report, {"dataset": str(first), "new_rows": str(first)}, out)
    refused(report, {"dataset": str(second)}, ".*a.csv")
    refused(report, {"dataset": str(first), "new_rows": str(second)}, ".*a.csv")
    first.write_text("corrected")
    run(report, {"dataset": str(first), "new_rows": str(first)}, out)
    run(report, {"dataset": str(first.rename(moved))}, out)
    assert (out / "scores.csv").read_text() == str(moved)

    saved = nbformat.read(out / "your_data.ipynb", 4)
    del saved.metadata.hcl["inputs"]  # As version 0.2 saved it.
    nbformat.write(saved, out / "your_data.ipynb")
    refused(report, {"dataset": str(second)}, ".*c.csv")
    run(report, {"dataset": str(moved)}, out)


@pytest.mark.parametrize("answer", ["1", "..."])
def test_a_solution_must_pass_its_check(answer, chapter, no_kernel, out):
    one = chapter("one", ("check", f"with self_check():\n    expect({answer}, 2, 'It')"))
    with pytest.raises(Failure, match="fails its self-check"):
        run(one, {}, out)


def test_the_kernel(chapter, out, tmp_path, monkeypatch):
    rival = tmp_path / "jupyter/kernels/python3"
    rival.mkdir(parents=True)
    (rival / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Rival"}))
    (tmp_path / "mine.py").write_text("def double(x): return 2 * x")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("HCL_JOBS", "2")
    monkeypatch.chdir(tmp_path)
    one = chapter(
        "one",
        "",
        f"import sys; assert sys.executable == {sys.executable!r} and reduction is None",
        "import mine; from hcl.study.parallel import grid",
        "assert grid(mine.double, [(1,), (2,)], 'mine') == [2, 4]",
        "import warnings; from sklearn.exceptions import ConvergenceWarning as Early",
        "warnings.warn('Alone.', Early); warnings.warn(dataset)",
        "_ = grid(warnings.warn, [('<Together>.', Early)], 'folds')",
    )
    page = run(one, one.check({"reduction": "None"}), out).read_text()
    assert "</em> Alone." in page and "In 1 of 1 tasks (folds): &lt;Together&gt;." in page
    assert "UserWarning" not in page


# The kernel reports on each of its open sockets that a client can reach.
SOCKETS = """import zmq
app = get_ipython().kernel.parent
sockets = [app.shell_socket, app.control_socket, app.stdin_socket, app.heartbeat.socket]
sockets.append(app.iopub_thread.socket)
print([(s.last_endpoint.decode(), s.mechanism == zmq.CURVE) for s in sockets])"""


@pytest.mark.parametrize("system", ["ordinary", "long temporary path", "no Unix sockets"])
def test_the_kernel_is_local_or_encrypted(system, chapter, temporary, monkeypatch):
    if system == "long temporary path":
        temporary /= "x" * 110
        temporary.mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    elif system == "no Unix sockets":
        monkeypatch.setattr(kernel, "socket", SimpleNamespace(socket=socket.socket))
    monkeypatch.chdir(temporary)
    executed = kernel.execute(chapter("one", SOCKETS, quick=True), {})
    addresses, encrypted = zip(*ast.literal_eval(executed.cells[-1].outputs[0].text))
    if system == "ordinary":
        assert all(address.startswith(f"ipc://{temporary}") for address in addresses)
    else:
        assert all(address.startswith("tcp://127.0.0.1:") for address in addresses)
        assert all(encrypted)
    assert not list(temporary.iterdir())


def test_files_are_checked_as_the_notebook_will_read_them(chapter, monkeypatch):
    one, calls = chapter("one"), []
    one.parameters |= dict.fromkeys(["keep", "encoding"], one.parameters["name"])
    monkeypatch.setattr(datasets, "read", lambda *args, **options: calls.append(options))
    one.check({"dataset": "wine", "keep": "id", "encoding": "cp1250"})
    assert calls == [{"keep": "id", "encoding": "cp1250"}]
    with pytest.raises(ValueError, match="new_rows names no file"):
        one.check({"new_rows": "absent.csv"})
