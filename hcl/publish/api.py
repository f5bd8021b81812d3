"""A page for each of the library's public names."""

import inspect
import re

import hcl
from hcl.publish import markup
from hcl.publish.notebooks import Notebook, all_names
from hcl.publish.source import SourcePages

# The heading over each subpackage's names. Any other name is a tool.
FAMILIES = markup.PAPERS | {"beyond": "Beyond the papers"}
TOOLS = "Scores, data and comparisons"


def package_of(name: str) -> str:
    """The subpackage that a public name lives in."""
    return getattr(hcl, name).__module__.split(".")[1]


def families() -> dict[str, list[str]]:
    """The public names under their headings."""
    found: dict[str, list[str]] = {heading: [] for heading in [*FAMILIES.values(), TOOLS]}
    for name in hcl.__all__:
        found[FAMILIES.get(package_of(name), TOOLS)].append(name)
    return found


def overview() -> str:
    """Every name with the first line of its documentation."""
    parts = []
    for heading, names in families().items():
        lines = [f"- [`{name}`](api/{name}.md): {_summary(name)}" for name in names]
        parts += [f"## {heading}", "\n".join(lines)]
    return "\n\n".join(parts)


def pages(sources: SourcePages) -> dict[str, str]:
    """Each name's page, by its path in ``book/``, in the order of the overview."""
    notebooks = list(map(Notebook, all_names()))
    return {
        f"api/{name}.md": _page(name, family, notebooks, sources)
        for family in families().values()
        for name in family
    }


def _summary(name: str) -> str:
    return " ".join((inspect.getdoc(getattr(hcl, name)) or "").partition("\n\n")[0].split())


def _chapters(name: str, notebooks: list[Notebook]) -> list[Notebook]:
    """The chapters that mention a name. For a paper's, those of its own part, or all of that part."""
    mention = [notebook for notebook in notebooks if re.search(rf"[.`]{name}\b", notebook.source)]
    part = [n for n in notebooks if n.name.startswith(f"{package_of(name)}_")]
    return [notebook for notebook in part if notebook in mention] or part or mention


def _methods(cls: type) -> list[str]:
    """The documented methods and properties that are ours, and not scikit-learn's."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("hcl.")]
    members = {name: member for base in ours for name, member in vars(base).items()}
    return [
        name
        for name, member in members.items()
        if not name.startswith(("_", "set_")) and hasattr(member, "__get__") and member.__doc__
    ]


def _page(name: str, family: list[str], notebooks: list[Notebook], sources: SourcePages) -> str:
    target = getattr(hcl, name)
    file = f"{target.__module__.replace('.', '/')}.py"
    facts = {"Source": [sources.to_file(file, f"<code>{file}</code>", name, book="..")]}
    if package_of(name) in markup.PAPERS:
        file = f"hcl/{package_of(name)}/paper.py"
        facts["The paper's algorithm"] = [sources.to_file(file, f"<code>{file}</code>", book="..")]
    facts["In the book"] = [markup.link(n.title, n.name) for n in _chapters(name, notebooks)]
    facts["See also"] = [f"[`{other}`]({other}.md)" for other in family if other != name]
    lines = [f"- **{fact}:** {', '.join(links)}" for fact, links in facts.items() if links]
    directive = f".. autofunction:: hcl.{name}"
    if inspect.isclass(target):
        directive = f".. autoclass:: hcl.{name}"
        if methods := _methods(target):
            directive += f"\n   :members: {', '.join(methods)}"
    return "\n\n".join([f"# {name}", "\n".join(lines), f"```{{eval-rst}}\n{directive}\n```\n"])
