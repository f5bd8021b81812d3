"""Pages that show the library's source and its tests, and links into them."""

import pkgutil
from pathlib import Path

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx.pycode import ModuleAnalyzer

import hcl
from hcl.study import catalogue


class SourcePages:
    """Makes links to definitions, and then the pages that those links need."""

    def __init__(self) -> None:
        self.files: set[str] = set()

    def to_file(self, file: str, words: str, name: str = "", book: str = ".") -> str:
        """A link to a file or to a ``name`` in it, from a page that reaches ``book/`` by that path."""
        self.files.add(file)
        line = 1
        if name:
            _, line, _ = ModuleAnalyzer.for_file(str(_path(file)), file).find_tags()[name]
        address = f"{book}/source/{file.removesuffix('.py')}.html#line-{line}"
        return f'<a class="hcl-source" href="{address}">{words}</a>'

    def to_object(self, name: str, words: str) -> str:
        """A link to ``hcl.name``, from a page in ``book/``."""
        target = pkgutil.resolve_name(f"hcl.{name}")
        function = getattr(target, "fget", None) or getattr(target, "func", target)  # A property's.
        file = f"{function.__module__.replace('.', '/')}.py"
        return self.to_file(file, words, function.__qualname__)

    def pages(self) -> dict[str, str]:
        """Each linked file as a page outside the contents, by its path in ``book/``."""
        return {f"source/{file.removesuffix('.py')}.md": _page(file) for file in self.files}


def _path(file: str) -> Path:
    """Where a file is. Once installed, the tests lie with the book, and not beside the package."""
    return (catalogue.ROOT if file.startswith("tests/") else Path(hcl.__file__).parents[1]) / file


def _page(file: str) -> str:
    formatter = HtmlFormatter(linespans="line", linenos="inline")
    code = highlight(_path(file).read_text(encoding="utf-8"), PythonLexer(stripnl=False), formatter)
    return (
        f"---\norphan: true\nnosearch: true\n---\n# `{file}`\n\n"
        f'~~~~~~{{raw}} html\n<div class="hcl-listing notranslate">{code}</div>\n~~~~~~\n'
    )
