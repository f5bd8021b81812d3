"""The book's Sphinx extension: the papers' equation numbers, links to them, sliders and search."""

import re
from collections.abc import Iterator
from html.entities import html5
from itertools import groupby
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.util.nodes import make_refnode

import hcl
from hcl.publish import api, markup

# Text inside these is code, maths, or a link already.
_NOT_PROSE = (
    nodes.literal,
    nodes.FixedTextElement,
    nodes.math,
    nodes.raw,
    nodes.reference,
    addnodes.download_reference,
)


def _renumber(app: Any, doctree: nodes.document) -> None:
    """Show the paper's number, 11, beside an equation labelled ``nglvq-11``."""
    equations = app.env.get_domain("math").equations
    for node in doctree.findall(nodes.math_block):
        if label := node.get("label"):
            node["number"] = markup.equation_number(label)
            equations[label] = (app.env.docname, node["number"])
            if node["number"].isdigit():  # The style sheet then names the paper too.
                node["classes"].append(f"hcl-{label.partition('-')[0]}")


def _place_sliders(app: Any, doctree: nodes.document) -> None:
    """A slider comes as raw HTML in its figure's legend, and takes the place of the image."""
    for legend in list(doctree.findall(nodes.legend)):
        if "hcl-slider" in legend.astext():
            figure = legend.parent
            figure.remove(legend)
            figure[0] = legend[0]


def _lineage(node: nodes.Element) -> list[nodes.Element]:
    """A node, its parent, and so on up to the document."""
    return [node, *_lineage(node.parent)] if node.parent else [node]


def _paper(element: nodes.Element, docname: str) -> str | None:
    """The paper that a page is about, or else the one whose name opens the row, item or section."""
    page = docname.rpartition("/")[2]
    if page in hcl.__all__:
        return api.package_of(page)
    if paper := markup.paper_of(page):
        return paper
    papers = {name: paper for paper, name in markup.PAPERS.items()}
    for block in _lineage(element):
        if isinstance(block, nodes.row | nodes.list_item | nodes.section):
            words = next(filter(len, block[0].findall(nodes.Text)), "")
            if paper := papers.get(str(words).rstrip(".")):
                return paper
    return None


def _is_prose(element: nodes.Element) -> bool:
    is_heading = isinstance(element, nodes.title) and isinstance(element.parent, nodes.section)
    return not is_heading and not any(isinstance(node, _NOT_PROSE) for node in _lineage(element))


def _link_equations(app: Any, doctree: nodes.document, docname: str) -> None:
    """Make a plain "Eq. 12" a link."""
    mentions = (text.parent for text in doctree.findall(nodes.Text) if "Eq" in text)
    for element in filter(_is_prose, dict.fromkeys(mentions)):
        paper = _paper(element, docname)
        children: list[nodes.Node] = []
        # Markdown makes a node of each line, and a mention can run over two.
        for is_text, group in groupby(element.children, lambda node: isinstance(node, nodes.Text)):
            run = list(group)
            children += _linked("".join(map(str, run)), paper, app, docname) if is_text else run
        element[:] = children


def _linked(prose: str, paper: str | None, app: Any, docname: str) -> Iterator[nodes.Node]:
    equations = app.env.get_domain("math").equations
    for words, number in markup.split_at_equations(prose):
        if label := markup.find_label(number, paper, equations):
            home, target = equations[label][0], nodes.make_id(f"equation-{label}")
            yield make_refnode(app.builder, docname, home, target, nodes.Text(words))
        else:
            yield nodes.Text(words)


def _draw_maths_as_svg(app: Any, config: Any) -> None:
    """Unlike MathJax's HTML, an SVG equation can shrink to fit a phone, and is never clipped."""
    config.mathjax_path = "mathjax/tex-svg.js"


def _keywords(node: nodes.Element, in_chapter: bool) -> list[str]:
    """What a reader who is looking for this node might type."""
    if isinstance(node, nodes.math_block) and node.get("label"):
        paper = markup.PAPERS.get(node["label"].rpartition("-")[0], "")
        return [f"{start} {node['number']}".strip() for start in ("Eq.", "Eq", f"{paper} Eq.")]
    if isinstance(node, nodes.math):
        names = re.findall(r"\\(?:var)?([a-z]+)", node.astext())
        letters = [html5.get(f"{name};", "") for name in names]  # HTML names them as LaTeX does.
        return [letter for letter in letters if "α" <= letter <= "ω"]
    if isinstance(node, nodes.row):  # A table explains the names that open its rows.
        return [name.astext() for name in node[0].findall(nodes.literal)]
    if isinstance(node, nodes.term) and node["ids"]:  # The glossary itself indexes the singular.
        return [re.sub(r"s$", "se", node.astext()) + "s"]
    is_definition = in_chapter and isinstance(node, nodes.emphasis)
    return [" ".join(node.astext().split())] if is_definition else []


def _index(app: Any, doctree: nodes.document, docname: str) -> None:
    """Give Sphinx's search each equation, and the first use of each term and Greek letter."""
    targets: dict[str, str] = {}
    for node in doctree.findall(nodes.Element):
        for keyword in _keywords(node, docname.startswith("notebooks/")):
            ids = [name for part in _lineage(node) for name in part["ids"]]
            targets.setdefault(keyword, ids[0] if ids else "")
    entries = [("single", keyword, target, "main", None) for keyword, target in targets.items()]
    doctree.append(addnodes.index(entries=entries))


def setup(app: Any) -> dict[str, bool]:
    """Register the extension."""
    app.connect("config-inited", _draw_maths_as_svg)
    app.connect("doctree-read", _renumber)
    app.connect("doctree-read", _place_sliders, priority=100)  # Before images are collected.
    app.connect("doctree-resolved", _link_equations)
    app.connect("doctree-resolved", _index)
    return {"parallel_read_safe": True}
