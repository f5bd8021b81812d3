import html
import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from hcl import load_dataset
from hcl.publish import cli
from hcl.study.catalogue import ROOT

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",
}


def shell(command, folder):
    return subprocess.run(
        command, shell=True, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("run tuor", "Did you mean 'tour'"),
        ("run nglvq_granules -p detla 1", "Did you mean 'delta'"),
        ("run tour -p folds many", "expected a whole number"),
        ("run comparison -p datasets iris,wien", "Did you mean 'wine'"),
        ("run tour -p dataset StarLightCurves", "HCL_DATA"),
        ("run tour -p dataset data/patinets.csv", "'data/patinets.csv' was not found"),
        ("run tour --vary folds 2,many", "expected a whole number"),
        ("run tour --vary fods 2,3", "Did you mean 'folds'"),
        ("run tour --vary folds 2,3 -p folds 2", "both set and varied"),
        ("run tour --jobs 0", "at least 1"),
        ("record tuor", "Did you mean 'tour'"),
        ("book --params absent.yml", "absent.yml"),
        ("pdf", "no book"),
    ],
)
def test_refuses_before_anything_runs(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HCL_DATA", raising=False)
    assert cli.main(arguments.split()) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    assert cli.main(["run", "tour"]) == 1 and "[book]" in capsys.readouterr().err


def test_the_library_loads_no_notebook_machinery(tmp_path):
    code = "from hcl import *; import sys; print({'matplotlib', 'IPython'} & set(sys.modules))"
    assert shell(f'python -c "{code}"', tmp_path).stdout == "set()\n"


def run_example(code, folder, monkeypatch):
    (folder / "example.py").write_text(code)
    monkeypatch.chdir(folder)
    runpy.run_path("example.py", run_name="__main__")


@pytest.mark.filterwarnings("ignore:Dropped the column 'Unnamed")
def test_documented_commands_and_the_report(no_kernel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HCL_RECORD")
    X, y = load_dataset("iris")
    X.columns = ["<b>bold</b>", r"$\oops$", "=1+1", "[link](x) {cite}`x`"]
    X.iloc[3, 0], X["site"] = np.nan, ["north", "south", None] * 50
    X["diagnosis"] = y.map({"setosa": "<script>", "versicolor": "=2+2", "virginica": r"$\x$"})
    X.to_csv(tmp_path / "patients.csv")
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    lines = "".join(blocks("README.md", "bash") + blocks("book/rerunning.md", "bash")).splitlines()
    # test_book, test_rerun and the cluster's test cover the commands that are left out here.
    commands = [
        c
        for c in lines
        if re.match("hcl (list|run|notebooks)|papermill", c)
        and not re.search("--scheduler|--vary", c)
    ]
    assert len(commands) > 4
    for command in dict.fromkeys(commands):
        if "nglvq_granules" in command:  # These go through the installed programs and a kernel.
            done = shell(command, tmp_path)
            assert done.returncode == 0, done.stderr
        else:
            assert cli.main(shlex.split(command, comments=True)[1:]) == 0, command

    assert pd.read_csv(tmp_path / "out/delta/sizes.csv")["a"].tolist() == [3, 3, 3, 1]
    assert "GaussianNB" in (tmp_path / "out/bayes/summary.tex").read_text()
    scores = pd.read_csv(tmp_path / "out/patients/scores.csv", index_col="method")
    assert scores.at["Worst-class tuned", "critical_sensitivity"] > 0.7
    page = (tmp_path / "out/patients/your_data.html").read_text()
    assert "Unnamed: 0" in page and "Filled in 1" in page and "Encoded 'site'" in page
    assert "&lt;b&gt;bold" in page and "<b>" not in page and "<script>" not in page
    for table in (tmp_path / "out/patients").glob("*.csv"):
        assert not re.search(r'(^|[,\n])"?=', table.read_text())
    refit = re.search('<code class="language-python">(.*?)</code>', page, re.DOTALL)
    run_example(html.unescape(refit[1]), tmp_path, monkeypatch)


def test_the_documented_comparison(tmp_path, monkeypatch):
    run_example("".join(blocks("book/rerunning.md", "python")), tmp_path, monkeypatch)
    summary = pd.read_csv(tmp_path / "my_comparison/summary.csv", index_col="method")
    assert summary.at["Bayes", "accuracy"] > 0.9 and "NGLVQ" in summary.index


def test_the_readme_example(tmp_path, monkeypatch, capsys):
    run_example("".join(blocks("README.md", "python")), tmp_path, monkeypatch)
    # Guessing gives the worst class at most one half, and nothing does very well on Haberman.
    worst_recall, explained = capsys.readouterr().out.split(maxsplit=1)
    assert 0.5 < float(worst_recall) < 0.7
    assert explained.startswith("['present']") and "baseline" in explained


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(stop, tmp_path):
    (tmp_path / "mine.csv").write_text("earlier")
    command = ["hcl", "run", "comparison", "--fresh", "--jobs", "2", "-o", tmp_path]
    process = psutil.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True)
    while len(children := process.children(recursive=True)) < 4:  # The kernel, and its workers.
        assert process.poll() is None
        time.sleep(0.2)
    process.send_signal(stop)
    message = process.communicate(timeout=60)[1]
    assert "interrupted" in message and "IPKernelApp" not in message and process.returncode == 130
    alive = psutil.wait_procs(children, timeout=20)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


CROSS_VALIDATION = """from hcl.study import datasets, evaluation, models
data = {"mine": datasets.read(dataset)}
runs = evaluation.cross_validate(models.paper_methods(seed), data, 2, seed, repeats=2)
page.keep(evaluation.summarise(runs).filter(regex="^(?!.*seconds)"), "scores")"""


def test_a_cluster_gives_the_same_tables_even_if_a_worker_stops(
    chapter, no_kernel, tmp_path, monkeypatch
):
    chapter("one", CROSS_VALIDATION)
    (tmp_path / "mine.csv").write_bytes((ROOT / "data/wdbc.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HCL_SCHEDULER", "")  # So that the command's value is undone afterwards.
    command = ["run", "one", "-p", "dataset", "mine.csv"]
    for jobs in "1", "2":
        assert cli.main([*command, "--jobs", jobs, "-o", jobs]) == 0
    settings = dict(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with LocalCluster(n_workers=2, **settings) as cluster:
        midway = []

        def stop_a_worker():
            for _ in range(12_000):
                states = [task.state for task in list(cluster.scheduler.tasks.values())]
                if "memory" in states and "processing" in states:
                    midway.append(True)
                    return os.kill(cluster.workers[0].pid, signal.SIGKILL)
                time.sleep(0.005)

        watcher = threading.Thread(target=stop_a_worker, daemon=True)
        watcher.start()
        assert cli.main([*command, "--scheduler", cluster.scheduler_address, "-o", "dask"]) == 0
        assert midway
    assert len({(tmp_path / run / "scores.csv").read_text() for run in ("dask", "1", "2")}) == 1
