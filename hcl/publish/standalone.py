"""An executed notebook as one HTML file that needs nothing else."""

import re
from html import escape
from importlib.resources import files
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_role import myst_role_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from hcl.publish import markup
from hcl.publish.notebooks import Notebook
from hcl.publish.outputs import about, anchor, kept, number_captions, numbered, tags
from hcl.study import catalogue

_MATHJAX = (
    "MathJax = {options: {ignoreHtmlClass: 'page', processHtmlClass: 'math', enableMenu: false}}"
)
_CODE_COLOURS = {"light": "default", "dark": "github-dark"}  # Styles of Pygments.


def _drop_book_links(state: Any) -> None:
    """Leave only the words of a link to the book's other pages, which are not here."""
    for block in state.tokens:
        for token in block.children or []:
            if token.type == "link_open":
                is_dead = not re.match(r"\./|\w+://", token.attrs["href"])
            if token.type in ("link_open", "link_close"):
                token.hidden = is_dead


def _python(code: str, language: str = "python", _: str = "") -> str:
    """Code with its syntax marked, or nothing if it is not Python."""
    if language != "python":
        return ""
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))


class _Markdown(MarkdownIt):
    """Renders the part of MyST that chapters use, with links that stay within the page."""

    def __init__(self, notebook: Notebook, titles: dict[str, str], source: str) -> None:
        super().__init__("commonmark", {"html": False})
        self.enable("table").use(dollarmath_plugin).use(colon_fence_plugin).use(myst_role_plugin)
        self.disable("newline")  # Line ends stay in the text, as "Eqs. 1 and 2" can run over one.
        self.core.ruler.push("drop_book_links", _drop_book_links)
        self.paper, self.titles = markup.paper_of(notebook.name), titles
        self.equations = set(markup.LABEL.findall(source))
        rules: dict[str, Any] = {
            "text": self._text,
            "math_inline": lambda token: rf'<span class="math">\({escape(token.content)}\)</span>',
            "math_block": self._equation,
            "math_block_label": self._equation,
            "myst_role": self._role,
            "colon_fence": self._admonition,
            "table_open": lambda token: '<div class="hcl-table"><table>',
            "table_close": lambda token: "</table></div>",
        }
        for name, rule in rules.items():
            self.add_render_rule(name, lambda _, tokens, at, *rest, rule=rule: rule(tokens[at]))

    def _to_equation(self, words: str, label: str | None) -> str:
        return f'<a href="#equation-{label}">{words}</a>' if label in self.equations else words

    def _text(self, token: Any) -> str:
        pieces = markup.split_at_equations(escape(token.content, quote=False))
        return "".join(
            self._to_equation(text, markup.find_label(number, self.paper, self.equations))
            for text, number in pieces
        )

    def _equation(self, token: Any) -> str:
        maths, label = rf"\[{escape(token.content)}\]", token.info
        if not label:
            return f'<div class="math">{maths}</div>'
        number = f'<span class="eqno">({markup.equation_number(label)})</span>'
        return f'<div class="math" id="equation-{label}">{number}{maths}</div>'

    def _role(self, token: Any) -> str:
        role, target = token.meta["name"], token.content
        if role == "eq":
            return self._to_equation(markup.role_as_text(role, target), target)
        if role != "numref":
            return self.renderInline(markup.role_as_text(role, target))
        if title := self.titles.get(target):
            return f'<a href="#{anchor(title)}">{title}</a>'
        return "a figure or table that this run does not have"

    def _admonition(self, token: Any) -> str:
        title = self.renderInline(token.info.partition("}")[2])
        body = self.render(re.sub(r"\A:class:.*\n", "", token.content))
        return f"<aside><p><strong>{title}</strong></p>{body}</aside>"


def _output(output: NotebookNode, md: MarkdownIt) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if kept(output):
        return ""
    if "text/html" in data:
        return data["text/html"]
    if "text/markdown" in data:
        return md.render(data["text/markdown"])
    if "image/png" not in data:
        return f"<pre>{escape(data['text/plain'])}</pre>"
    image = output.metadata.get("image/png", {})
    return (
        f'<div><img class="hcl-figure" alt="{escape(image.get("alt", ""))}" '
        f'width="{image.get("width", "")}" src="data:image/png;base64,{data["image/png"]}"></div>'
    )


def _fold(label: str, html: str) -> str:
    return f"<details><summary>{label}</summary>{html}</details>"


def _cell(cell: NotebookNode, md: MarkdownIt, anchors: dict[int, str], with_code: bool) -> str:
    if cell.cell_type == "markdown":
        return md.render(cell.source)
    shown = "".join(anchors.get(id(out), "") + _output(out, md) for out in cell.outputs)
    if not with_code or "remove-input" in tags(cell):
        return shown
    code = f"<pre>{_python(cell.source)}</pre>"
    if "setup" in tags(cell):
        return _fold("Set-up", code + shown)
    if "hide-input" in tags(cell):
        return _fold("Code", code) + shown
    return code + shown


def render(shown: NotebookNode, notebook: Notebook, chapter: int | None, title: str) -> str:
    """The page of the ``shown`` cells. Figures, styles and MathJax are all inside it.

    Without the number of a ``chapter`` it is a plain report, whose code is in one fold at the end.
    """
    number_captions(shown, chapter)
    titles, anchors = {}, {}
    for output, numbered_as in numbered(shown, chapter):
        if name := about(output).get("name"):
            titles[name] = numbered_as
        if about(output)["kind"] in ("figure", "table caption"):  # Whichever comes first.
            anchors[id(output)] = f'<span id="{anchor(numbered_as)}"></span>'
    md = _Markdown(notebook, titles, "".join(cell.source for cell in shown.cells))
    if chapter:
        md.options["highlight"] = _python
    body = "\n".join(_cell(cell, md, anchors, bool(chapter)) for cell in shown.cells)
    code = "\n\n".join(cell.source for cell in shown.cells if cell.cell_type == "code").strip()
    if code and not chapter:
        body += _fold("This page's code", f"<pre>{_python(code)}</pre>")

    static = catalogue.ROOT / "book" / "_static"
    style = "".join((static / f).read_text(encoding="utf-8") for f in ("run.css", "hcl.css"))
    for scheme, colours in _CODE_COLOURS.items():
        rules = "".join(HtmlFormatter(style=colours).get_token_style_defs("pre"))
        style += f"@media (prefers-color-scheme: {scheme}) {{{rules}}}"
    scripts = [(static / "hcl.js").read_text(encoding="utf-8")]
    if 'class="math"' in body:
        mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / "tex-svg-full.js"
        scripts += [_MATHJAX, mathjax.read_text(encoding="utf-8")]
    body += "".join(f'<script class="hcl">{script}</script>' for script in scripts)
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style></head>"
        f'<body class="page">{body}</body></html>'
    )
