"""What the page of a rerun, a report and a sweep say."""

import io
import re
import tempfile

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from hcl.publish import Failure, cli
from hcl.publish.changes import Rerun
from hcl.publish.run import run
from hcl.publish.sweep import sweep

RESULT = "dataset,quantity,value,spread\n"
CLAIMS = "id,claim,interpretation,verdict,not_run\n"
CHECKS = "id,reading,case,estimate,outcome\n"
BOOK = {
    "main_result": RESULT + "iris,gain,1,0.5\niris-n,gain,3,0.5\nwine,gain,-40,1\n",
    "claims": CLAIMS + "a,Wins,p,not reproduced,\nb,Wins on wine,p,not reproduced,\n",
    "checks": CHECKS
    + "a,p,iris,1,fails\na,other,iris,7,holds\na,p,iris-n at K = 1,3,holds\na,p,wine,-40,fails\n"
    + "a,p,mean,-12,fails\nb,p,wine,-40,fails\n",
}
OWN = {
    "main_result": RESULT + "iris,gain,2,0.5\niris-n,gain,3,\n<b>.csv,gain,9,1\n",
    "claims": CLAIMS + "a,Wins,p,reproduced,wine\nb,Wins on wine,p,cannot be checked,wine\n",
    "checks": CHECKS
    + "a,p,iris,2,holds\na,other,iris,8,holds\na,p,iris-n at K = 1,3,holds\na,p,mean,4.7,holds\n",
}
FIGURE = "from hcl.study import plots; page.figure(plots.panels()[0], 'A plot.', {!r})"


@pytest.fixture
def book_values(tmp_path, monkeypatch):
    (tmp_path / "record/one").mkdir(parents=True)
    monkeypatch.setenv("HCL_RECORD", str(tmp_path / "record"))
    for name, csv in BOOK.items():
        (tmp_path / f"record/one/{name}.csv").write_text(csv)


def read(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def rows(table):
    return [[" ".join(cell.text.split()) for cell in row("td")] for row in table.select("tbody tr")]


def test_changes_compare_like_with_like(chapter, book_values):
    one = chapter("one")
    table = pd.read_csv(io.StringIO(Rerun(one, {}, OWN).files()["changes.csv"]))
    table = table.astype(object).fillna("")
    assert table[["dataset", "book_value", "your_value", "change"]].to_numpy().tolist() == [
        ["iris", 1, 2, 1],
        ["iris-n", 3, 3, 0],
        ["", "", 4.7, ""],  # The book's mean is over other datasets.
        ["", "", "", ""],
    ]
    assert table.iloc[-1, -3:].tolist() == ["not reproduced", "cannot be checked", "wine"]
    assert Rerun(one, {}, BOOK).checks()["change"].tolist() == [0] * 5
    assert Rerun(chapter("unrecorded"), {}, OWN).checks()["book_value"].isna().all()


def test_a_check_belongs_to_the_longest_name_in_its_case(chapter):
    result = RESULT + "heart,gain,1,\nheart 2020,gain,1,\n"
    own = OWN | {"main_result": result, "checks": CHECKS + "a,p,heart 2020 at K = 1,1,holds\n"}
    assert Rerun(chapter("one"), {}, own).checks()["dataset"][0] == "heart 2020"


def test_a_reruns_page(chapter, no_kernel, book_values, tmp_path, capsys):
    one = chapter(
        "one",
        *(
            f"page.keep(pd.read_csv(__import__('io').StringIO({c!r})), {n!r})"
            for n, c in OWN.items()
        ),
        "md: ## Ran\nSee [the book](../book/verdicts.md), and {numref}`never`.",
        FIGURE.format("plot"),
        FIGURE.format(None),
        "page.source(page.say)",
        "md: ## Idle\nIts table shows a lot.",
        "page.table(pd.DataFrame(), '', 'never') if seed == 0 else page.say('Wine was not run.')",
        "md: ## Exercises\nTry these.",
        ("solution", "print('Solved')"),
    )
    page = read(run(one, {"seed": 1, "name": "scores"}, tmp_path / "out"))
    assert [heading.text for heading in page.select("h1, h2")] == ["One", "What changed", "Ran"]
    parameters, result = map(rows, page.select("table"))
    assert parameters == [["seed", "0", "1"]]
    assert result == [
        ["iris", "1.00 ± 0.50", "2.00 ± 0.50", "+1.00"],
        ["iris-n", "3.00 ± 0.50", "3.00", "+0.00"],
        ["<b>.csv", "–", "9.00 ± 1.00", "–"],
        ["mean of the 2 in both", "2.00", "2.50", "+0.50"],
    ]
    words = page.body.text
    assert "New in this run: <b>.csv. Left out of this run: wine." in words
    assert "in 1 of 2 comparable" in words and "“Idle” is left out. Wine was not run." in words
    assert not re.search("shows a lot|Try these|Solved", words) and "See the book, and" in words
    assert not page.select("a") and page.select("code.language-python span")
    assert capsys.readouterr().out.split()[-3:] == ["2.00", "2.50", "+0.50"]
    assert {path.name for path in tmp_path.glob("out/*.svg")} == {"one_plot.svg", "one_2.svg"}
    assert "<svg" not in (tmp_path / "out/one.ipynb").read_text()
    (tmp_path / "out/one_plot.svg").write_text("edited")
    with pytest.raises(ValueError, match="overwrite one_plot.svg"):
        run(one, {}, tmp_path / "out")


def test_a_report_on_a_users_file(chapter, no_kernel, tmp_path):
    file = tmp_path / "<i>my *data*.csv"
    file.touch()
    report = chapter(
        "your_data",
        ("book-only", "md: For the book."),
        ("book-only", FIGURE.format("example")),
        "page.say('The answer.')",
        FIGURE.format("plot"),
        "md: See {numref}`plot`.",
    )
    page = read(run(report, {"dataset": str(file)}, tmp_path / "out"))
    assert page.title.text == file.name and [h.text for h in page.select("h1, h2")] == [file.name]
    assert [p.text for p in page.select("p")] == [
        "The answer.",
        "Figure 1. A plot.",
        "See Figure 1.",
    ]
    assert page.select("pre") == page.select("details pre") != []


def test_a_sweep(chapter, no_kernel, tmp_path, contents, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = f"""assert name != 'bad'
keep_file('main_result.csv', {RESULT!r} + f'iris,gain,{{len(name)}},0.5')
keep_file(f'only_{{len(name)}}.csv', 'name\\n007')"""
    one, out = chapter("one", code, quick=True), tmp_path / "out"
    page = read(sweep(one, {}, "name", "../a,A", out, False))
    assert {path.name for path in out.glob("*/")} == {"name_a", "name_A_2"}
    assert rows(page.select_one("table")) == [["iris", "4.00 ± 0.50", "1.00 ± 0.50"]]
    assert page.select("img") and len(page.select("a")) == 5
    assert all((out / link["href"]).is_file() for link in page.select("a"))
    stacked = pd.read_csv(out / "main_result.csv")
    assert dict(zip(stacked["name"], stacked["value"])) == {"../a": 4, "A": 1}
    assert (out / "only_4.csv").read_text() == "varied_name,name\n../a,007\n"

    before = contents(out)
    with pytest.raises(Failure, match="saved in"):
        sweep(one, {}, "name", "cc,bad", out, False)
    assert contents(out) == before
    sweep(chapter("one", "keep_file('a.csv', 'x\\n1')", quick=True), {}, "name", "a", out, False)
    assert {path.name for path in out.glob("[!.]*.*")} == {"a.csv", "index.html"}
    assert {path.name for path in out.glob("name_a/*.csv")} == {"a.csv"}
    for file in "name_a/a.csv", "index.html":
        (out / file).write_text("edited")
        with pytest.raises(ValueError, match=f"overwrite {file.rpartition('/')[2]}"):
            sweep(one, {}, "name", "bad,a", out, False)


def test_a_sweep_does_not_start_over_a_plain_runs_tables(chapter, no_kernel, tmp_path, capsys):
    one, out = chapter("one", "keep_file('a.csv', f'x\\n{seed}')", quick=True), tmp_path / "out"
    assert cli.main(["run", "one", "--vary", "seed", "1,2", "-o", str(tmp_path / "both")]) == 0
    assert (tmp_path / "both/a.csv").read_text() == "seed,x\n1,1\n2,2\n"
    run(one, {}, out)
    capsys.readouterr()
    with pytest.raises(ValueError, match="overwrite a.csv"):
        sweep(one, {}, "seed", "1,2", out, False)
    assert "Running" not in capsys.readouterr().out
