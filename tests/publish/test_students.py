import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

from hcl.publish import Failure, cli, students
from hcl.publish.book import read_overrides
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.outputs import tags
from hcl.study import ABOUT, exercises, page, slider

PROSE = r"""md: {numref}`steps` has {term}`granules <granule>`, as {numref}`sums` does.
See {eq}`dcknn-2` {cite:p}`diday1971`, [two](two.ipynb#top) and [notation](../book/notation.md).

:::{admonition} Exercise 1
:class: tip
Show that

$$
x
$$ (nglvq-11)
:::"""
PLAIN = r"""The figure below has granules, as the table below does.
See Eq. 2 (Diday, 1971), [two](two.ipynb) and notation.

### Exercise 1

Show that

$$
x
\tag{11}$$"""


def sources(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    return [cell.source for cell in notebook.cells]


def test_plain_markdown_and_stubs_or_solutions(chapter, tmp_path):
    figure = "page.figure(fig, 'A caption.', name='steps'); page.table(steps, 'A caption.', 'sums')"
    exercise = ("stub", "x = ..."), ("solution", "x = 1"), ("solution", "md: Why."), ("check", "x")
    chapter("one", PROSE, figure, *exercise, "md: Next.", ("solution", "y = 2"))
    chapter("two")
    out = students.write(tmp_path / "out", solutions=False)
    assert sources(out / "one.ipynb")[3:] == [
        PLAIN,
        figure,
        "x = ...",
        "x",
        "Next.",
        "# Your answer",
    ]
    students.write(out, solutions=True)
    assert sources(out / "one.ipynb")[5:] == [
        "x = 1",
        "Why.",
        "x",
        "Next.",
        "y = 2",
    ]


def test_a_name_points_to_the_cell_that_shows_it(chapter):
    cells = "page.table(x, 'A caption.', 'sums')", "md: See {numref}`sums`.", "page.keep(x, 'kept')"
    one = nbformat.read(chapter("one", *cells).path, 4)
    assert students.for_jupyter(one, solutions=False).cells[-2].source == "See the table above."
    one.cells[-2].source = "See {numref}`kept`."
    with pytest.raises(ValueError, match="the name 'kept'"):
        students.for_jupyter(one, solutions=False)


def test_a_computed_link_works_or_is_text_and_a_self_check_is_folded(chapter):
    prose = "See [the first](one.ipynb#top) and [the terms](../book/glossary.md)."
    one = chapter("one", f"page.say({prose!r})", ("check", "expect(x, 42)"))
    executed = nbformat.read(one.path, 4)
    executed.cells[-2].outputs = [nbformat.v4.new_output("display_data", {"text/markdown": prose})]
    for among_chapters, first in (False, "the first"), (True, "[the first](one.ipynb)"):
        *_, says, check = students.for_jupyter(executed, False, among_chapters).cells
        wanted = f"See {first} and the terms."
        assert says.source == f"page.say({wanted!r})"
        assert says.outputs[0].data["text/markdown"] == wanted
        assert check.metadata.jupyter.source_hidden


def test_a_students_work_is_not_replaced(chapter, tmp_path):
    chapter("one", ("stub", "x = ..."))
    path = students.write(tmp_path / "out", solutions=False) / "one.ipynb"
    path.write_text(path.read_text().replace("x = ...", "x = 1"))
    with pytest.raises(ValueError, match="overwrite one.ipynb"):
        students.write(path.parent, solutions=False)
    assert "x = 1" in path.read_text()


def test_a_notebook_that_is_held_open_leaves_all_as_they_were(
    chapter, contents, held_open, tmp_path
):
    for name in "a", "b", "c":
        chapter(name, ("stub", "x = ..."), ("solution", "x = 1"))
    before = contents(out := students.write(tmp_path / "out", solutions=False))
    with held_open(out / "b.ipynb"), pytest.raises(Failure, match="b.ipynb.*close it"):
        students.write(out, solutions=True)
    assert contents(out) == before
    assert sources(students.write(out, solutions=True) / "b.ipynb")[-1] == "x = 1"


@pytest.mark.parametrize("flag", [[], ["--solutions"]])
def test_the_books_chapters_hold_no_myst(flag, tmp_path):
    assert cli.main(["notebooks", "-o", str(tmp_path), *flag]) == 0
    for name in all_names():
        text = "\n".join(sources(tmp_path / f"{name}.ipynb"))
        assert not re.findall(
            r":::|\{(?:eq|numref|term|cite:.)\}`|\$\$ \(|^:class:", text, re.MULTILINE
        ), name
        links = re.findall(r"\]\((?!<?http)([^)\s]+\.(?:ipynb|md|html|csv)[^)]*)\)", text)
        assert [link for link in links if not (tmp_path / link).exists()] == [], name


@pytest.mark.parametrize("name", [n for n in all_names() if "self_check()" in Notebook(n).source])
def test_a_students_copy_runs_and_no_stub_passes(name, tmp_path, monkeypatch):
    """Its cells run in this process, and render no figure. test_notebooks does that in a kernel."""
    checks = []
    monkeypatch.setattr(exercises, "display", lambda _, metadata: checks.append(metadata[ABOUT]))
    monkeypatch.setattr(page, "figure", lambda fig, *_, **__: plt.close(fig))
    monkeypatch.setattr(slider, "frames", lambda draw, *_, **__: plt.close(draw(0)))
    monkeypatch.setenv("HCL_JOBS", "1")
    monkeypatch.chdir(tmp_path)
    small = read_overrides(Path(__file__).parents[1] / "small.yml")[name]
    cells = students.for_jupyter(nbformat.read(Notebook(name).path, 4), solutions=False).cells
    variables = {"__name__": "__main__"}
    with plt.rc_context({"backend": "agg"}):
        for cell in cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
            if "parameters" in tags(cell):
                variables |= small
    assert [check["passed"] for check in checks] == [False for c in cells if "check" in tags(c)]
