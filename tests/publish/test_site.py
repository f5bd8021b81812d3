"""The built site and PDF, as a reader's browser sees them."""

import io
import re
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlencode, urlparse

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from playwright.sync_api import expect
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import Link

from hcl.publish import contents, markup, reference, site
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.pdf import chromium
from hcl.publish.printable import whole_book
from hcl.publish.run import run
from hcl.study.catalogue import ROOT

pytestmark = pytest.mark.site
BUILD = ROOT / "_build"
HTML = BUILD / "html"
WIDTHS = 360, 390, 1280
FAULTS = Path(__file__).with_name("faults.js").read_text()
MARKDOWN = MarkdownIt().use(dollarmath_plugin)
SLIDERS = [name for name in all_names() if "hcl.study.slider" in Notebook(name).source]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A tab in the dark theme, with no network. Its ``errors`` are those of its console."""
    page = browser.new_page(viewport={"width": WIDTHS[0], "height": 700}, color_scheme="dark")
    page.errors = []
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
    page.on("pageerror", lambda error: page.errors.append(error.message))
    page.on("console", lambda note: note.type == "error" and page.errors.append(note.text))
    yield page
    page.close()


def visit(page, path):
    page.goto(path.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")


@cache
def anchors(path):
    return set(re.findall(r'id="([^"]+)"', path.read_text()))


def is_dead(address):
    link = urlparse(address)
    path, fragment = Path(unquote(link.path)), unquote(link.fragment)
    return link.scheme == "file" and not (
        path.is_file() and (not fragment or fragment in anchors(path))
    )


def faults(page):
    page.evaluate(
        "document.querySelectorAll('article details, .page details').forEach(d => d.open = true)"
    )
    found = {}
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 700})
        for _ in range(3):  # The page is laid out, then observed, and then given its cues.
            page.evaluate("new Promise(requestAnimationFrame)")
        found |= dict.fromkeys(f"{fault} at {width} px" for fault in page.evaluate(FAULTS))
    links = set(page.evaluate("[...document.links].map(a => a.href)"))
    dead = [f"dead link: {link}" for link in links if is_dead(link)]
    return [*found, *dead, *(f"console error: {error}" for error in page.errors)]


@pytest.mark.parametrize("file", [*site.pages(), "book/source/hcl/nglvq/granules"])
def test_page(file, page):
    visit(page, HTML / f"{file}.html")
    assert faults(page) == []
    assert page.locator("footer a[href$='hcl.pdf']").count() == 1


def test_a_single_runs_page(page, tmp_path):
    visit(page, run(Notebook("nglvq_granules"), {}, tmp_path))
    assert faults(page) == []
    assert page.locator("a[href^='#equation-nglvq']").count()
    page.set_viewport_size({"width": WIDTHS[0], "height": 700})
    assert_enlarges(page, page.locator(".hcl-figure").first)


# Each fault that test_page looks for, and a script that plants it. `$` is the first match.
PLANTED = {
    "clipped equation": "$('div.math').style = 'overflow: auto; height: 1em'",
    "tiny equation": "$('span.math svg').setAttribute('width', '200ex')",
    "wrong equation number": "$('.eqno').firstChild.data = '(0)'",
    "unnumbered": "$('figure .caption-number').remove()",
    "no data": "$('caption a.download').remove()",
    "dead link": "$('a.reference.internal').hash = 'nowhere'",
    "console error": "console.error('planted')",
    "wide page": "$('h1').style.width = '50rem'",
    "unrendered": "$('h1').classList.add('math')",
    "raw markup": "$('p').append('{numref}')",
    "broken image": "$('img').alt = ''",
    "dimmed image": "$('img').classList.remove('dark-light')",
    "cannot be enlarged": "$('img.hcl-figure').classList.remove('hcl-figure')",
    "no cue to scroll": "$('p').className = 'hcl-table'; $('p').style = 'white-space: pre; overflow: auto'",
    "too wide for a desktop": "$('table').style.minWidth = '99rem'",
    "code cut off": "$('pre').style = 'white-space: pre !important; width: 2rem'",
    "broken name": "$('td').innerHTML = '<code><span class=pre style=\"white-space:pre\">a<br>b'",
}


def test_each_planted_fault_is_found(page):
    visit(page, HTML / "notebooks" / "hidden_union.html")
    before = faults(page)
    for script in PLANTED.values():
        page.evaluate(
            f"() => {{ const $ = s => document.querySelector('article ' + s); {script} }}"
        )
    found = [fault for fault in faults(page) if fault not in before]
    assert [kind for kind in PLANTED if not any(f.startswith(kind) for f in found)] == []


@pytest.fixture
def served():
    handler = partial(SimpleHTTPRequestHandler, directory=HTML)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def search(page, root, query):
    """The results' addresses, best first."""
    page.goto(f"{root}/search.html?{urlencode({'q': query})}")
    page.get_by_text(re.compile("Search finished|did not match")).wait_for()
    return [link.get_attribute("href") for link in page.locator("ul.search a").all()]


# Each query, and parts of the addresses that must be among its first four results.
FOUND = {
    "Eq. 19": ["hidden_union.html#equation-hidden-19", "clustering.html#equation-dcknn-19"],
    "DC-KNN Eq. 12": ["dcknn_clustering.html#equation-dcknn-12"],
    "eq b1": ["background.html#equation-background-"],
    "critical sensitivity": ["glossary.html#term-critical-sensitivity", "notebooks/"],
    "groups": ["datasets.html#"],
    "δ": ["notation.html#", "notebooks/nglvq_"],
    "bibtex": ["citing.html#"],
    "license": ["citing.html#"],
    "NGLVQClassifier": ["api/NGLVQClassifier.html"],
}


@pytest.mark.parametrize("query", FOUND)
def test_search_leads_to_the_definition(query, page, served):
    for root in served, HTML.as_uri():
        best = search(page, root, query)[:4]
        assert all(any(part in link for link in best) for part in FOUND[query]), best
        assert not any(is_dead(f"{HTML.as_uri()}/{link}") for link in best)
        page.wait_for_load_state("networkidle")  # The excerpts come later.
        assert page.evaluate("document.documentElement.scrollWidth") <= WIDTHS[0]
    assert page.errors == []


def test_search_knows_every_equation_and_names_its_paper(page, served):
    assert search(page, served, "<img src=x>(xyzzy") == []
    search(page, served, "Eq. 12")
    best = " ".join(page.locator("ul.search li").all_inner_texts()[:3])
    assert all(f"{paper} Eq. 12" in best for paper in markup.PAPERS.values())
    entries = page.evaluate("Search._index.indexentries")
    for label in (label for n in all_names() for label in markup.LABEL.findall(Notebook(n).source)):
        targets = [target for _, target, _ in entries[f"eq. {label.rpartition('-')[2].lower()}"]]
        assert f"equation-{label.lower()}" in targets
    assert page.errors == []


def assert_enlarges(page, figure):
    """On a phone, a tap shows a figure at no less than its width on a desktop, and another ends that."""
    figure.click()
    enlarged = page.locator("dialog[open] img")
    assert enlarged.bounding_box()["width"] > figure.evaluate("image => image.naturalWidth / 2")
    page.get_by_role("button", name="Close").click()
    enlarged.wait_for(state="detached")


def test_a_chapter_on_a_phone(page):
    visit(page, HTML / "notebooks" / "nglvq_learning.html")
    assert_enlarges(page, page.locator("img.hcl-figure:visible").first)
    assert_enlarges(page, page.locator(".hcl-slider img:visible").first)
    named = "number => getComputedStyle(number, '::before').content"
    assert page.locator("#equation-nglvq-14 .eqno").evaluate(named) == '"NGLVQ"'

    page.locator("button.secondary-toggle:visible").click()
    link = page.locator("dialog[open] a.nav-link:visible").nth(2)
    section = page.locator(link.get_attribute("href"))
    link.click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(section.locator("h2, h3").first).to_be_in_viewport()


def test_a_copied_example_runs(page, served):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{served}/book/api/DCKNNClassifier.html")
    buttons = page.locator(".doctest .copybtn")
    buttons.first.wait_for(state="attached")
    for button in buttons.all():
        button.click(force=True)
        code = page.evaluate("navigator.clipboard.readText()")
        assert "import" in code and not re.search(r"(?m)^(>>>|\.\.\.|\[)", code)
        exec(code, {})


@pytest.mark.parametrize("name", SLIDERS)
def test_the_slider_changes_its_figure(name, page):
    visit(page, HTML / "notebooks" / f"{name}.html")
    slider = page.locator(".hcl-slider").first
    control, frames = slider.get_by_role("slider", name="Drag"), []
    for key in "Home", "End":
        control.press(key)
        frames.append(slider.locator("img:visible").get_attribute("src"))
        assert slider.locator("output").inner_text() == control.get_attribute("aria-valuetext")
    assert frames[0] != frames[1] and control.bounding_box()["height"] >= 44


def test_the_equation_index_leads_to_each_function_and_test(page):
    visit(page, HTML / "book" / "equations.html")
    links = page.evaluate(
        "[...document.querySelectorAll('a.hcl-source')].map(a => [a.href, a.text])"
    )
    assert len(links) == 2 * len(reference.equation_index())
    for address, name in links:
        link = urlparse(address)
        listing = Path(unquote(link.path)).read_text().partition(f'id="{link.fragment}"')[2]
        defined = re.search(r"(?:def|class) (\w+)", re.sub("<.*?>", "", listing[:20_000]))
        assert defined[1] == name.rpartition(".")[2]


def test_every_reference_is_cited():
    listed = (HTML / "book" / "bibliography.html").read_text().count('class="citation"')
    assert listed == len(markup.bibliography().entries)


def test_downloads():
    for path in (BUILD / "results").iterdir():
        assert (HTML / "results" / path.name).read_bytes() == path.read_bytes()
    assert len(pd.read_csv(HTML / "results" / "claims.csv")["paper"].unique()) == 3
    assert not [p for p in HTML.glob("_sources/book/*.md") if "{include}" in p.read_text()]


def test_no_tables_download_has_two_numbers_in_a_cell():
    faulty = []
    for chapter in HTML.glob("notebooks/*.html"):
        for link in BeautifulSoup(chapter.read_bytes(), "html.parser").select("caption a.download"):
            table = pd.read_csv(chapter.parent / link["href"], dtype=str)
            if table.stack().str.fullmatch(r"[-+−]?[\d.]+%? (±.*|\([-+−]?\d.*\))").any():
                faulty.append(f"{chapter.stem}: {link.parent.text}")
    assert faulty == []


@pytest.mark.parametrize("name", all_names())
def test_a_downloaded_notebook_links_only_to_the_web_and_folds_its_checks(name):
    for cell in nbformat.read(HTML / "_sources" / "notebooks" / f"{name}.ipynb", 4).cells:
        prose = [out.get("data", {}).get("text/markdown", "") for out in cell.get("outputs", [])]
        if cell.cell_type == "markdown":
            prose.append(cell.source)
        links = BeautifulSoup(MARKDOWN.render("\n\n".join(prose)), "html.parser").select("a")
        assert [link["href"] for link in links if not link["href"].startswith("http")] == []
        if "with self_check()" in cell.source:
            assert cell.metadata.jupyter.source_hidden and not cell.outputs


@pytest.fixture(scope="module")
def pdf():
    return PdfReader(HTML / "hcl.pdf")


def links_of(sheet):
    return [link.get_object() for link in sheet.get("/Annots", [])]


def dead_links(pdf):
    known, links = set(pdf.named_destinations), [a for sheet in pdf.pages for a in links_of(sheet)]
    targets = [link.get("/Dest") or link["/A"]["/URI"] for link in links]
    return [target for target in targets if target not in known and not target.startswith("http")]


def test_the_pdfs_links_lead_somewhere(pdf):
    assert dead_links(pdf) == []
    planted = PdfWriter()
    planted.add_blank_page(9, 9)
    planted.add_annotation(0, Link(rect=(0, 0, 9, 9), url="file:///gone.html"))
    planted.write(copy := io.BytesIO())
    assert dead_links(PdfReader(copy)) == ["file:///gone.html"]

    # Chromium drops a link with no target from a PDF, so look for those in what it printed.
    book = whole_book(HTML)
    targets = set(re.findall(r'<a [^>]*href="#([^"]+)"', book))
    assert len(targets) > len(site.pages())
    assert targets - set(re.findall(r'id="([^"]+)"', book)) == set()


def test_the_pdfs_contents_lead_to_its_chapters(pdf):
    listed = [pdf.named_destinations[link["/Dest"]] for link in links_of(pdf.pages[0])]
    assert len(listed) == len(contents.chapters()) + 1
    lines = re.findall(r"^(\d+\. .+) (\d+)$", pdf.pages[0].extract_text(), re.MULTILINE)
    assert len(lines) == len(contents.chapters())
    for (title, number), target in zip(lines, listed[1:]):
        assert pdf.get_destination_page_number(target) + 1 == int(number)
        assert title in " ".join(pdf.pages[int(number) - 1].extract_text().split())


def bookmarks(outline):
    for item in outline:
        yield from bookmarks(item) if isinstance(item, list) else [item.title]


def test_the_pdfs_bookmarks_are_its_headings(pdf):
    titles = list(bookmarks(pdf.outline))
    assert len(titles) > len(site.pages())
    assert [title for title in titles if re.fullmatch(r"(.{3,}?) ?\1", title.strip())] == []


def test_the_pdf_is_for_paper(pdf):
    sizes, words = set(), []

    def note(text, matrix, text_matrix, font, size):
        words.append(text)
        if re.search(r"\d\.\d\d", text):  # A number, as tables have them.
            sizes.add(round(size * abs(matrix[0] * text_matrix[0]), 1))

    for sheet in pdf.pages:
        sheet.extract_text(visitor_text=note)
    text = " ".join("".join(words).split())
    assert min(sizes) >= 8
    assert "Theorem 1" in text and not re.findall(
        "Drag (?:the|to)|Scroll sideways|Show the code", text
    )


def test_the_pdfs_maths_has_no_outline_that_would_make_it_bold(pdf):
    sheet = next(sheet for sheet in pdf.pages if "Lagrangian" in sheet.extract_text())
    operators = [operator for _, operator in sheet.get_contents().operations]
    assert operators.count(b"S") < operators.count(b"f") / 2  # Paths stroked, and paths filled.
