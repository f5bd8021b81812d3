"""What the chapters' Markdown means, for the site, a run's page and Jupyter alike."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pybtex.database import BibliographyData, parse_file

from hcl.study import catalogue

PAPERS = {"nglvq": "NGLVQ", "hidden": "Hidden classes", "dcknn": "DC-KNN"}
_BUILT_ON = {"soft_granules": "nglvq", "soft_neighbors": "dcknn"}
LABEL = re.compile(r"\$\$ \(([\w-]+)\)")
ROLE = re.compile(r"\{([a-z:]+)\}`([^`]+)`")
_ONE = r"[A-Z]?\d+"  # A paper's equation, such as 12, or one of ours, such as B1.
_RUN = rf"{_ONE}(?:[–-]{_ONE})?"  # One number, or a range.
_EQUATIONS = re.compile(rf"Eq\.\s{_ONE}|Eqs\.\s{_RUN}(?:(?:,\s{_RUN})*,?\s(?:and|or|to)\s{_RUN})?")


def paper_of(chapter: str) -> str | None:
    """The paper whose equations a chapter means by a plain "Eq. 12"."""
    prefix = chapter.partition("_")[0]
    return prefix if prefix in PAPERS else _BUILT_ON.get(chapter)


def equation_number(label: str) -> str:
    """What readers see of a label: the 11 of ``nglvq-11``."""
    return label.rpartition("-")[2]


def find_label(number: str | None, paper: str | None, labels: Iterable[str]) -> str | None:
    """The label of an equation. Each paper has its own Eq. 12, but the book has one Eq. B1."""
    if number is None:
        return None
    ending = f"{paper}-{number}" if number.isdigit() else f"-{number}"
    return next((label for label in labels if label.endswith(ending)), None)


def split_at_equations(prose: str) -> Iterator[tuple[str, str | None]]:
    """The pieces of some prose, each with the number of the equation that it names, if any.

    >>> list(split_at_equations("By Eqs. 1 and 15, 2 is."))
    [('By ', None), ('Eqs. 1', '1'), (' and ', None), ('15', '15'), (', 2 is.', None)]
    """
    done = 0
    for mention in _EQUATIONS.finditer(prose):
        for piece in re.compile(rf"(?:Eqs?\.\s)?({_ONE})").finditer(prose, *mention.span()):
            yield prose[done : piece.start()], None
            yield piece[0], piece[1]
            done = piece.end()
    yield prose[done:], None


def table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """A Markdown table of cells that are Markdown already."""
    names = list(header)
    lines = [names, ["---"] * len(names), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def link(words: str, chapter: str, heading: str = "") -> str:
    """A link on the site to a chapter, or to one of its sections."""
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    page = f"/notebooks/{chapter}.ipynb"
    return f"[{words}]({page}#{anchor})" if anchor else f"[{words}]({page})"


@cache
def bibliography() -> BibliographyData:
    """The book's references."""
    return parse_file(catalogue.ROOT / "book" / "references.bib")


def _citation(role: str, keys: str) -> str:
    """The Markdown for a ``cite:t`` or a ``cite:p`` role, linked to each work's DOI."""
    works = []
    for key in keys.split(","):
        entry = bibliography().entries[key.strip()]
        names = [str(person.rich_last_names[-1]) for person in entry.persons["author"]]
        who = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        year, doi = entry.fields["year"], entry.fields.get("doi")
        work = f"{who} ({year})" if role == "cite:t" else f"{who}, {year}"
        works.append(f"[{work}](<https://doi.org/{doi}>)" if doi else work)
    return ", ".join(works) if role == "cite:t" else f"({'; '.join(works)})"


def role_as_text(role: str, content: str) -> str:
    """The Markdown for a citation, an equation or a glossary term, away from the site."""
    if role.startswith("cite"):
        return _citation(role, content)
    if role == "eq":
        return f"Eq. {equation_number(content)}"
    if role == "term":
        return content.partition(" <")[0]
    raise ValueError(f"Chapters cannot use the role {{{role}}}, which Jupyter would not render.")
