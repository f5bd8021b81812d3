"""How to cite the book, from ``CITATION.cff``, and where it is published."""

import os
import re
import shutil
import subprocess
from typing import Any

from pybtex.database import BibliographyData, Entry, Person

from hcl import __version__
from hcl.publish import contents, markup
from hcl.study import catalogue

PAPER_KEYS = ("jiang2022", "hrebik2023", "sabri2024")


def repository() -> str | None:
    """The repository's address: ``HCL_REPOSITORY``, or else the citation's ``repository-code``."""
    cff = contents.read("CITATION.cff")
    address = os.environ.get("HCL_REPOSITORY") or cff.get("repository-code")
    if address and not re.fullmatch(r"https?://[\w.:-]+(/[\w.~-]+){2,}/?", address):
        raise ValueError(
            f"The repository's address must read https://HOST/OWNER/NAME, but is {address!r}. "
            "It comes from HCL_REPOSITORY, or from repository-code in CITATION.cff."
        )
    return address.rstrip("/").removesuffix(".git") if address else None


def commit() -> str | None:
    """The commit that is checked out, with "-dirty" if files have changed since."""
    if not (catalogue.ROOT / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    done = subprocess.run(command, cwd=catalogue.ROOT, capture_output=True, text=True)
    return done.stdout.strip() or None


def edition(version: str = __version__) -> str:
    """The version, and the commit if there is one."""
    return f"Version {version}, commit {at}" if (at := commit()) else f"Version {version}"


def _person(author: dict[str, Any]) -> Person:
    if "family-names" in author:
        return Person(
            first=author.get("given-names", ""),
            prelast=author.get("name-particle", ""),
            last=author["family-names"],
            lineage=author.get("name-suffix", ""),
        )
    if name := author.get("name") or author.get("given-names") or author.get("alias"):
        return Person(f"{{{name}}}")  # Braces keep BibTeX from looking for a family name.
    raise ValueError(f"An author in CITATION.cff needs a name or family-names: {author}.")


def bibtex() -> str:
    """The book's entry and the three papers'."""
    cff = contents.read("CITATION.cff")
    if missing := [key for key in ("title", "authors") if not cff.get(key)]:
        raise ValueError(f"CITATION.cff lacks its {' and '.join(missing)}.")
    dois = [item["value"] for item in cff.get("identifiers", []) if item["type"] == "doi"]
    fields = {
        "title": f"{{{cff['title']}}}",  # Braces keep the capitals.
        "year": str(cff.get("date-released", ""))[:4],
        "note": edition(cff.get("version") or __version__),
        "doi": cff.get("doi") or next(iter(dois), None),
        "url": repository(),
    }
    given = {key: value for key, value in fields.items() if value}
    book = Entry("misc", given, {"author": list(map(_person, cff["authors"]))})
    papers = {key: markup.bibliography().entries[key] for key in PAPER_KEYS}
    written = BibliographyData({"hcl": book} | papers).to_string("bibtex")
    # pybtex escapes what was escaped already, and the underscores of an address.
    written = written.replace(r"\\&", r"\&")
    return re.sub(r"(?m)^ *(url|doi) = .*", lambda line: line[0].replace("\\", ""), written)
