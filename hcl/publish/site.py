"""From executed notebooks to the website: stage the pages, call Jupyter Book, and finish."""

import re
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any
from urllib.parse import urlparse

import nbformat
import yaml
from nbformat import NotebookNode
from tqdm import tqdm

from hcl.publish import Failure, api, chapters, citation, contents, reference, students
from hcl.publish.folders import write_whole
from hcl.publish.kernel import without_colours
from hcl.publish.outputs import number_captions
from hcl.publish.source import SourcePages
from hcl.study import catalogue

API = "book/api"
# With Python's default threshold, Sphinx spends a fifth of its time on collecting garbage.
_JUPYTER_BOOK = "import gc; gc.set_threshold(200_000); import jupyter_book.cli.main as m; m.main()"
_INCLUDE = re.compile(r"```\{include\} generated/(\S+)\n```")
_PROGRESS = re.compile(r"(?P<step>reading sources|writing output)\.\.\. \[ *(?P<percent>\d+)%\]")


def stage(folder: Path, executed: dict[str, NotebookNode], results: dict[str, str]) -> None:
    """Write all that Jupyter Book reads into ``folder``."""
    book, sources = folder / "book", SourcePages()
    shutil.copytree(catalogue.ROOT / "book", book, copy_function=shutil.copyfile)
    write_whole(results, folder / "extra" / "results")
    for name, notebook in executed.items():
        chapters.stage(name, notebook, folder / "notebooks")

    # The generated parts go into the pages themselves, so that their downloads are whole.
    generated = reference.generate(executed, sources)
    for page in book.glob("*.md"):
        whole = _INCLUDE.sub(lambda match: generated[match[1]], page.read_text(encoding="utf-8"))
        page.write_text(whole, encoding="utf-8")
    api_pages = api.pages(sources) if (folder / f"{API}.md").exists() else {}
    write_whole(api_pages | sources.pages(), book)
    settings = {"_config.yml": config(), "_toc.yml": _toc(list(api_pages))}
    write_whole({name: yaml.safe_dump(values) for name, values in settings.items()}, folder)


def config() -> dict[str, Any]:
    """Jupyter Book's settings, with the links that the repository's address allows."""
    settings, address = contents.read("_config.yml"), citation.repository()
    options = settings["sphinx"]["config"]["html_theme_options"]
    if address and urlparse(address).hostname == "github.com":
        options |= {
            "repository_url": address,
            "repository_branch": "main",
            "use_repository_button": True,
        }
        return settings
    del options["launch_buttons"]  # Colab opens notebooks from GitHub alone.
    if address:
        options["icon_links"] = [{"name": "Repository", "url": address, "icon": "fa-solid fa-code"}]
    return settings


def _toc(api_pages: list[str]) -> dict[str, Any]:
    toc = contents.read("_toc.yml")
    for part in toc["parts"]:
        part["numbered"] = 1  # Figures and tables are numbered by chapter, so chapters must be.
        for chapter in part["chapters"]:
            if chapter["file"] == API:
                chapter["sections"] = [{"file": f"book/{page}"} for page in api_pages]
    return toc


def pages() -> list[str]:
    """Every page of the contents, in order: the front page, the chapters and the API's pages."""
    files = [contents.read("_toc.yml")["root"]]
    for _, file in contents.chapters():
        files.append(file)
        if file == API:
            files += [f"{API}/{name}" for names in api.families().values() for name in names]
    return files


def build(folder: Path, executed: dict[str, NotebookNode]) -> Path:
    """Build the pages that are staged in ``folder``. Returns the site's folder, inside it."""
    _sphinx(folder)
    site = folder / "_build" / "html"
    # The download button would otherwise give the MyST that Sphinx read.
    for name, notebook in executed.items():
        download = students.for_jupyter(notebook, solutions=False)
        number_captions(download, contents.chapter_number(name))
        del download.metadata["papermill"], download.metadata["hcl"]
        nbformat.write(download, site / "_sources" / "notebooks" / f"{name}.ipynb")
    return site


def _sphinx(folder: Path) -> None:
    arguments = ["build", str(folder), "--warningiserror", "--keep-going"]
    command, log = [sys.executable, "-c", _JUPYTER_BOOK, *arguments], []
    with (
        Popen(command, stdout=PIPE, stderr=STDOUT, text=True, errors="replace") as sphinx,
        tqdm(total=100, leave=False, disable=None, bar_format="{l_bar}{bar}|") as bar,
    ):
        for line in map(without_colours, sphinx.stdout or []):
            log.append(line.rstrip().replace(f"{folder}/", ""))
            if progress := _PROGRESS.search(line):
                bar.n = int(progress["percent"])
                bar.set_description(progress["step"])
    if sphinx.returncode:
        causes = [line for line in log if re.search("WARNING|ERROR|CRITICAL", line)] or log[-10:]
        raise Failure("\n".join(["Sphinx failed:", *causes[:20]]))
