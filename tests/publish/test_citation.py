import pytest
from pybtex.database import parse_string

from hcl.publish import citation, site
from hcl.study import catalogue

CFF = """title: On DC-KNN
version: 1.0
date-released: 2027-01-02
doi: 10.0000/a_b
repository-code: https://example.org/an_owner/name.git
authors:
  - {given-names: Given, name-particle: van, family-names: Family}
  - name: A Team and Friends
"""


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    monkeypatch.delenv("HCL_REPOSITORY", raising=False)


def test_ordinary_authors_a_doi_and_an_address(chapter, monkeypatch):
    (catalogue.ROOT / "CITATION.cff").write_text(CFF)
    monkeypatch.setattr(citation, "commit", lambda: "abc123")
    entry = parse_string(citation.bibtex(), "bibtex").entries["hcl"]
    assert list(map(str, entry.persons["author"])) == ["van Family, Given", "{A Team and Friends}"]
    assert dict(entry.fields) == {
        "title": "{On DC-KNN}",
        "year": "2027",
        "note": "Version 1.0, commit abc123",
        "doi": "10.0000/a_b",
        "url": "https://example.org/an_owner/name",
    }


def test_without_an_address_nothing_is_invented(chapter):
    (catalogue.ROOT / "CITATION.cff").write_text("title: T\nauthors: [{name: N}]")
    assert "url" not in parse_string(citation.bibtex(), "bibtex").entries["hcl"].fields
    assert "http" not in str(site.config())


@pytest.mark.parametrize("host, can_launch", [("github.com", True), ("example.org", False)])
def test_any_repository_is_linked_and_only_githubs_launches(host, can_launch, monkeypatch):
    monkeypatch.setenv("HCL_REPOSITORY", f"https://{host}/owner/name")
    options = site.config()["sphinx"]["config"]["html_theme_options"]
    assert f"https://{host}/owner/name" in str(options)
    assert ("launch_buttons" in options) == can_launch


def test_a_malformed_address_is_refused(monkeypatch):
    monkeypatch.setenv("HCL_REPOSITORY", "owner/name")
    with pytest.raises(ValueError, match="https://HOST/OWNER/NAME"):
        citation.repository()


def test_the_papers_have_their_volumes():
    entries = parse_string(citation.bibtex(), "bibtex").entries
    assert all(entries[key].fields["volume"] for key in citation.PAPER_KEYS)
