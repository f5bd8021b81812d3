"""The build's links and failures, on a tiny book. test_site checks the real one."""

import doctest
import inspect
import os
import re
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
import yaml
from bs4 import BeautifulSoup

import hcl
from hcl.publish import Failure, api, book, chapters, markup, reference, selection
from hcl.publish.contents import chapter_number
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.run import run
from hcl.publish.source import SourcePages
from hcl.study import ABOUT, catalogue
from hcl.study.page import table

CLAIM = """from hcl.experiments import intervals
from hcl.experiments import rule
from hcl.publish import claim_text
claim = rule.Claim("id", "section", name, "check", "evidence")
checks = {"ours": {"case": (intervals.Estimate(1, 1, 1), 0.01)}}
claim_text.show(*rule.judge(rule.Paper("NGLVQ", [], "ours"), [(claim, checks)], []), {})"""
HOSTILE = r"<b>a|b</b> $x$ \(y\) *z* {cite}`k` ::: [l](m)"
SHOWN = f"""from hcl.study import plots
words = {HOSTILE!r}
page.table(pd.DataFrame({{words: [words]}}), words)
page.table(pd.DataFrame({{"x": [1 / 3]}}), "Thirds.", "thirds")
page.table(pd.DataFrame({{"x": ["1.5 ± 0.2"]}}), "Spread.", "spread")
page.figure(plots.panels()[0], words + ' "quoted"')
from hcl.study.slider import frames
frames(lambda i: plots.panels()[0], [words, "last"], "By Eq. 11.", name="moving")"""
PROSE = """md: $$
x
$$ (nglvq-11)

$$
y
$$ (ours-A1)

Eqs. 99 and
11, {eq}`ours-A1`, Eq. A1, `Eq. 11`, {numref}`moving`, {numref}`thirds` and their Table 3."""


@pytest.fixture(autouse=True)
def no_reference_pages(monkeypatch):
    monkeypatch.setattr(reference, "generate", lambda *_: {})
    monkeypatch.delenv("HCL_REPOSITORY", raising=False)


def read(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def test_a_warning_fails_the_build(chapter, tmp_path, monkeypatch):
    monkeypatch.setattr(book.verdicts, "result_files", lambda tables: {"claims.csv": ""})
    chapter("one", "md: [lost](nowhere.md)", quick=True)
    with pytest.raises(Failure, match="nowhere"):
        book.build(tmp_path / "out {x}", {})
    assert [path.name for path in (tmp_path / "out {x}").rglob("*")] == [book.WORK]


def test_the_site_and_a_run_number_and_link_alike(chapter, tmp_path, monkeypatch):
    monkeypatch.setenv("HCL_REPOSITORY", "https://github.com/owner/name")
    chapter("a", "md: Eq. 11 of no paper.\n- **NGLVQ.** Eq. 11\n\n## On Eq. A1", quick=True)
    exercise = [
        ("stub", "x = ..."),
        ("solution", "x = 42; print('print' + 'ed')"),
        ("solution", "md: Because."),
    ]
    check = ("check", "with self_check():\n    expect(x, 6 * 7, 'It')")
    one = chapter("nglvq_one", PROSE, SHOWN, CLAIM, *exercise, check)
    html = book.build(tmp_path / "out", {}).parent

    for page in read(html / "notebooks/nglvq_one.html"), read(run(one, {}, tmp_path / "run")):
        prose = next(p for p in page.select("p") if "their Table 3" in p.text)
        assert [link.text for link in prose.select("a")] == [
            *("11", "Eq. A1", "Eq. A1", "Figure 2.2", "Table 2.2")
        ]
        assert all(page.find(id=link["href"][1:]) for link in prose.select("a"))
        assert [number.text[:4].strip("#") for number in page.select(".eqno")] == ["(11)", "(A1)"]
        assert page.select_one("th").text == page.select_one("td").text == HOSTILE
        assert re.search(rf"Figure 2.1\W+{re.escape(HOSTILE)}", page.text) and not page.select("b")
        assert page.select_one("img.hcl-figure")["alt"] == f'{HOSTILE} "quoted"'
        assert page.select_one(".hcl-slider output").text == HOSTILE

    folds = read(html / "notebooks/nglvq_one.html").select("details")
    fold = next(fold for fold in folds if "Solution" in fold.summary.text)
    assert re.search("(?s)x = 42.*printed.*Because", fold.text) and "x = ..." not in fold.text

    other = read(html / "notebooks/a.html")
    assert [link.parent.text for link in other.select("article a.internal")] == ["NGLVQ. Eq. 11"]
    assert other.select("a[href$='/github/owner/name/blob/main/notebooks/a.ipynb']")
    assert other.select("a[href*='mybinder.org/v2/gh/owner/name/main']")
    data = read(html / "notebooks/nglvq_one.html").select("caption a.download")
    assert (html / "notebooks" / data[1]["href"]).read_text() == "x\n0.3333333333\n"
    assert (html / "notebooks" / data[2]["href"]).read_text() == "x,x: spread\n1.5,0.2\n"
    download = nbformat.read(html / "_sources/notebooks/nglvq_one.ipynb", 4)
    nbformat.validate(download)
    assert "Figure 2.2. By Eq. 11." in str(download)
    assert not re.findall(r"x = 42|Because|Correct|\{numref\}|hcl-slider", str(download))


MEETING = """import os, pathlib, time
pathlib.Path({own!r}).write_text(str(os.getpid()))
for _ in range(1200):
    if pathlib.Path({other!r}).exists():
        break
    time.sleep(0.1)
else:
    raise TimeoutError('The other chapter never started.')"""


@pytest.fixture
def pair(chapter, no_sphinx, tmp_path, monkeypatch):
    """Writes two chapters that wait for each other, and then run their own code."""
    monkeypatch.setenv("HCL_JOBS", "2")
    monkeypatch.chdir(tmp_path)

    def write(first, second):
        chapter("a", MEETING.format(own="a", other="b"), first, quick=True)
        chapter("b", MEETING.format(own="b", other="a"), second, quick=True)

    return write


def test_chapters_run_side_by_side_and_a_changed_one_gets_all_cores(pair, chapter):
    code = "import os; keep_file('jobs', os.environ['HCL_JOBS'])"
    pair(code, code)
    chapter("c", code, quick=True)
    book.build(Path("out"), {"c": {"seed": 1}})
    assert [Path(f"out/results/{name}_jobs").read_text() for name in "abc"] == ["1", "1", "2"]


@pytest.mark.parametrize(
    "code, error",
    [("1 / 0", Failure), (f"os.kill({os.getpid()}, 2); time.sleep(3600)", KeyboardInterrupt)],
    ids=["failure", "interruption"],
)
def test_a_build_that_stops_leaves_no_kernel(code, error, pair):
    pair("time.sleep(3600)", code)
    with pytest.raises(error):
        book.build(Path("out"), {})
    assert not any(psutil.pid_exists(int(Path(name).read_text())) for name in "ab")
    assert [path.name for path in Path("out").rglob("*")] == [book.WORK]


def test_a_file_that_is_held_open_leaves_site_and_results_whole(
    chapter, no_sphinx, contents, held_open, tmp_path
):
    out, values = tmp_path / "out", {"one": {"name": "fresh"}}
    chapter("one", "for file in 'a', 'b', name: keep_file(file, name)", quick=True)
    book.build(out, {"one": {"name": "stale"}})
    before = contents(out)
    for held in "html", "results/one_b", "results/one_stale", ".hcl/results.json":
        with held_open(out / held), pytest.raises(Failure, match=f"{held}.*close it"):
            book.build(out, values)
        assert contents(out) == before
    book.build(out, values)
    assert contents(out / "results") == dict.fromkeys(["one_a", "one_b", "one_fresh"], b"fresh")
    assert (out / "html/one_b").read_text() == "fresh"


def test_only_a_killed_builds_staging_folder_is_removed(chapter, no_sphinx, tmp_path):
    chapter("one", "print()", quick=True)
    work = tmp_path / "out" / book.WORK
    for name in "tmp_killed", "tmp_running":
        (work / name).mkdir(parents=True)
    os.utime(work / "tmp_killed", (0, 0))
    book.build(work.parent, {})
    assert [path.name for path in work.glob("tmp*")] == ["tmp_running"]


def test_each_public_name_has_a_page_and_each_paper_a_link():
    sources = SourcePages()
    pages = api.pages(sources)
    assert set(pages) == {f"api/{name}.md" for name in hcl.__all__}
    assert ".. autofunction:: hcl.preprocessor" in pages["api/preprocessor.md"]
    _, line = inspect.getsourcelines(hcl.preprocessor)
    assert f'.html#line-{line}"' in pages["api/preprocessor.md"]
    assert 'href="../source/hcl/dcknn/paper.html' in pages["api/DCKNNClassifier.md"]
    assert {f"source/hcl/{paper}/paper.md" for paper in markup.PAPERS} <= set(sources.pages())


@pytest.mark.parametrize("name", hcl.__all__)
def test_each_example_runs_when_it_is_copied_alone(name):
    for paragraph in inspect.getdoc(getattr(hcl, name)).split("\n\n"):
        examples = doctest.DocTestParser().get_examples(paragraph)
        exec("".join(example.source for example in examples), {})


def test_each_equation_of_ours_has_its_own_number():
    labels = [label for n in all_names() for label in markup.LABEL.findall(Notebook(n).source)]
    ours = [number for number in map(markup.equation_number, labels) if not number.isdigit()]
    assert sorted(ours) == sorted(set(ours))


@pytest.mark.parametrize(
    "cells, csv",
    [
        (["0.80 ± 0.10", "−0.5", "–"], "x,x: spread\n0.80,0.10\n-0.5,\n,\n"),
        (["79.4 (79.8)"], "x,x: bracketed\n79.4,79.8\n"),
        (["+1.0 (-0.5 to +2.5)", "3 (1–4)"], "x,x: low,x: high\n+1.0,-0.5,+2.5\n3,1,4\n"),
        (["3 of 5"], "x,x: total\n3,5\n"),
        (["94%"], "x (%)\n94\n"),
        (["0110", "1 (2)", "=a"], "x\n0110\n1 (2)\n'=a\n"),
    ],
)
def test_a_shown_table_downloads_as_numbers(cells, csv, monkeypatch):
    shown = []
    monkeypatch.setattr(
        "hcl.study.page.display", lambda _, metadata, raw: shown.append(metadata[ABOUT])
    )
    table(pd.DataFrame({"x": cells}), "A caption.")
    assert shown[-1]["csv"] == csv


def test_a_figure_can_be_shown_again(chapter):
    one = nbformat.read(chapter("one", "pass").path, 4)
    for name in None, "answer":
        about = {"kind": "figure", "name": name, "caption": f"Caption {name}"}
        metadata = {ABOUT: about, "image/png": {"width": 9}}
        one.cells[-1].outputs.append(nbformat.v4.new_output("display_data", metadata=metadata))
    myst = chapters.figure_again(one, "one", "answer")
    assert "../notebooks/shown/figure-1-2.png" in myst and "\nCaption answer\n" in myst
    assert chapters.figure_again(one, "one", "other") == ""


def test_a_chapter_that_the_contents_lack_comes_last(chapter):
    chapter("a")
    chapter("b")
    assert [chapter_number(name) for name in ("a", "b", "unlisted")] == [1, 2, 3]


def test_a_report_leaves_out_a_section_that_shows_none_of_its_tables(chapter):
    cells = "md: ## Idle", "if False: page.table(x, '')", "md: ## Prose", "x = 1"
    shown = selection.report(nbformat.read(chapter("one", *cells).path, 4), "Title")
    assert [cell.source for cell in shown.cells if "##" in cell.source] == ["## Prose"]


def test_someone_elses_folder_is_not_replaced(tmp_path):
    (tmp_path / "html").mkdir()
    with pytest.raises(ValueError, match="not made by hcl"):
        book.build(tmp_path, {})


def test_a_faulty_citation_stops_the_build_before_it_starts(chapter, tmp_path):
    chapter("one")
    (catalogue.ROOT / "CITATION.cff").write_text("title: T\nauthors: [{orcid: x}]")
    with pytest.raises(ValueError, match="needs a name"):
        book.build(tmp_path / "out", {})
    assert not (tmp_path / "out").exists()


def test_the_documented_parameter_file(tmp_path):
    text = (catalogue.ROOT / "book/rerunning.md").read_text()
    (tmp_path / "params.yml").write_text(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1])
    assert book.read_overrides(tmp_path / "params.yml")["worst_class"] == {"repeats": 3}


def test_a_parameter_file_of_an_earlier_version():
    path = Path(__file__).with_name("parameters_of_0_2.yml")
    assert book.read_overrides(path) == yaml.safe_load(path.read_text())
