"""The generated parts of the front page and the reference pages, as Markdown."""

import hashlib
import platform
import re
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from nbformat import NotebookNode

from hcl import __version__
from hcl.publish import api, chapters, citation, outputs, provenance, verdicts
from hcl.publish.markup import LABEL, PAPERS, link, table
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.source import SourcePages
from hcl.study import catalogue
from hcl.study.datasets import read
from hcl.study.page import text

# The packages whose versions can change a result or a page.
PACKAGES = [*provenance.NUMERICAL, *"sympy matplotlib seaborn papermill jupyter-book".split()]
ANSWERS = "when_subgroups_help"  # The chapter whose figure the front page shows.


def equation_index() -> pd.DataFrame:
    """Each equation's function and test, from ``equations.csv``, and the chapter that labels it."""
    homes = {label: name for name in all_names() for label in LABEL.findall(Notebook(name).source)}
    index = pd.read_csv(catalogue.ROOT / "book" / "equations.csv")
    return index.assign(chapter=index["equation"].map(homes))


def _code(name: str) -> str:
    """A name as HTML that may break after a dot or an underscore, and nowhere else."""
    return f"<code>{re.sub(r'[._]', lambda mark: f'{text(mark[0])}<wbr>', name)}</code>"


def _equations(sources: SourcePages) -> str:
    index, parts = equation_index(), []
    for prefix, paper in PAPERS.items():
        rows = []
        for row in index[index["equation"].str.startswith(prefix)].itertuples():
            file, name = row.test.split("::")
            function = sources.to_object(row.function, _code(row.function.split(".", 2)[2]))
            test = sources.to_file(f"tests/{file}", _code(name), name)
            chapter = link(Notebook(row.chapter).title, row.chapter)
            rows.append((f"{{eq}}`{row.equation}`: {row.meaning}", function, test, chapter))
        parts += [f"## {paper}", table(["Equation", "Function", "Test", "Chapter"], rows)]
    return "\n\n".join(parts)


def _datasets() -> str:
    rows = []
    for name, credit in catalogue.CREDITS.items():
        shape = "not installed"
        if catalogue.files(name):
            X, y = read(name)
            shape = f"{len(X):,} × {X.shape[1]}, {y.nunique()}"
        source = f"[{text(credit['title'])}]({credit['url']}), {credit['source']}"
        rows.append((f"`{name}`", shape, source, text(credit["credit"]), credit["licence"] or "–"))
    absent = [f"- {text(catalogue.how_to_get(name))}" for name in catalogue.NOT_BUNDLED]
    header = ["Name", "Samples × features, classes", "Source", "Credit", "Licence"]
    return "\n".join([table(header, rows), *absent])


def _record(executed: dict[str, NotebookNode]) -> str:
    recorded = [name for name, done in executed.items() if done.metadata.hcl.runs["recorded"]]
    about = provenance.merged(list(map(provenance.machine, recorded)))
    if not about:
        return "No run of this build comes from the book's record."
    versions = ", ".join(f"{name} {about[name]}" for name in ["Python", *provenance.NUMERICAL])
    return (
        "The long runs that come from the [record](rerunning.md#the-record) were computed on "
        f"{text(about['machine'])}, using {text(versions)}. The seconds below leave them out."
    )


def _colophon(executed: dict[str, NotebookNode]) -> str:
    commit = citation.commit()
    origin = f"commit `{commit}`" if commit else "an installed package, with no commit on record"
    runs = []
    used: set[Path] = set()
    for name, done in executed.items():
        notebook, record = Notebook(name), done.metadata.papermill
        values = notebook.values(record["parameters"])
        settings = "; ".join(f"{key} = {value!r}" for key, value in values.items())
        runs.append((link(text(name), name), f"{record['duration']:.0f}", text(settings)))
        used |= set(notebook.input_files(values))
    sums = [(text(p.name), f"`{hashlib.sha256(p.read_bytes()).hexdigest()[:16]}`") for p in used]
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return "\n\n".join(
        [
            f"This is `hcl` {__version__}, built from {origin}, with Python "
            f"{platform.python_version()} on {platform.system()} ({text(platform.machine())}).",
            f"## Packages\n\n{packages}. The estimators build on scikit-learn "
            "{cite:p}`pedregosa2011`.",
            "## Runs",
            _record(executed),
            table(["Notebook", "Seconds", "Parameters"], runs),
            "## Data",
            table(["File", "SHA-256, first 16 digits"], sorted(sums)),
        ]
    )


def generate(executed: dict[str, NotebookNode], sources: SourcePages) -> dict[str, str]:
    """The parts that the pages include, by name."""
    tables = {name: outputs.tables(notebook) for name, notebook in executed.items()}
    return {
        "answer.txt": chapters.figure_again(executed[ANSWERS], ANSWERS, "answer"),
        "findings.txt": verdicts.findings(tables),
        **verdicts.sections(tables),
        "equations.txt": _equations(sources),
        "api.txt": api.overview(),
        "datasets.txt": _datasets(),
        "bibtex.txt": f"```bibtex\n{citation.bibtex()}```",
        "colophon.txt": _colophon(executed),
    }
