"""The page of verdicts, its two result files, and the findings on the front page."""

import io
from typing import Any

import pandas as pd

from hcl.experiments import rule
from hcl.publish.claim_text import caveats, central_table
from hcl.publish.markup import PAPERS, link
from hcl.study.page import listed, text

Tables = dict[str, dict[str, str]]  # By notebook and name, the CSV text.
# The columns of claims.csv. Later ones are added at the end, so that earlier ones keep their place.
_COLUMNS = (
    "paper claim verdict where scope check we_got evidence notebook id kind not_run "
    "interpretation sensitivity part_of printed ours judgement"
).split()


def _gather(tables: Tables, name: str) -> pd.DataFrame:
    """The tables of this name from all notebooks, as one table of text."""
    found = [
        pd.read_csv(io.StringIO(kept[name]), dtype=str, na_filter=False).assign(notebook=notebook)
        for notebook, kept in tables.items()
        if name in kept
    ]
    return pd.concat(found, ignore_index=True)


def result_files(tables: Tables) -> dict[str, str]:
    """The CSV files of all claims and of all checks."""
    claims, checks = _gather(tables, "claims")[_COLUMNS], _gather(tables, "checks")
    return {"claims.csv": claims.to_csv(index=False), "checks.csv": checks.to_csv(index=False)}


def _counts(claims: pd.DataFrame) -> str:
    """How many claims got each verdict. One that repeats another's checks is left out."""
    counts = claims.loc[claims["part_of"] == "", "verdict"].value_counts()
    return listed(f"{counts[name]} {name}" for name in rule.VERDICTS if name in counts)


def _entry(claim: Any) -> str:
    """One claim in full, under an anchor that is its id."""
    result = "" if claim.verdict == rule.UNCHECKED else text(claim.we_got)
    chapter = link("The experiment", claim.notebook, claim.evidence)
    return (
        f"({claim.id})=\n`{claim.id}`: *{text(claim.claim)}* ({claim.where}). "
        f"**{claim.verdict.capitalize()}.** {text(claim.check)} {result} {caveats(claim)} {chapter}."
    )


def _section(claims: pd.DataFrame) -> str:
    """One paper's central claims in a table, and all of its claims in a fold."""
    parts = []
    if central := central_table(claims):
        caption = f"{claims['paper'].iloc[0]}: the central claims."
        parts.append(f"```{{table}} {caption}\n:class: hcl-claims\n\n{central}```")
    sensitive = []
    for claim in claims.itertuples():
        # The sentences follow the order of the verdicts, so those before this one are firm.
        firm, _, _ = claim.sensitivity.partition(f"{rule.INCONCLUSIVE.capitalize()} under:")
        if claim.judgement and firm:
            sensitive.append(f"- *{text(claim.claim)}.* {text(firm)}")
    if sensitive:
        parts += ["Another interpretation would change these verdicts:", "\n".join(sensitive)]
    parts.append(f":::{{dropdown}} All its claims: {_counts(claims)}")
    return "\n\n".join([*parts, *map(_entry, claims.itertuples()), ":::"])


def sections(tables: Tables) -> dict[str, str]:
    """Each paper's part of the page, by file name."""
    # An apostrophe before a sign is there for spreadsheets, which would see a formula.
    claims = _gather(tables, "claims").replace(r"^'(?=[-+])", "", regex=True)
    return {
        f"verdicts_{key}.txt": _section(claims[claims["paper"] == name])
        for key, name in PAPERS.items()
    }


def _finding(tables: Tables, notebook: str) -> str:
    """What a chapter says that it found, and a link to it."""
    sentences = _gather({notebook: tables[notebook]}, "finding")["finding"]
    return f"{text(' '.join(sentences))} {link('See why', notebook)}."


def findings(tables: Tables) -> str:
    """The front page's three questions, each answered in its chapters' own words."""
    counts = _counts(_gather(tables, "claims"))
    papers = "\n".join(f"   - {_finding(tables, f'{key}_experiments')}" for key in PAPERS)
    return (
        f"1. **When do subgroups help?** {_finding(tables, 'when_subgroups_help')}\n\n"
        "2. **Do the three papers' results hold?** "
        f"[Our verdicts](/book/verdicts.md) on their claims are: {counts}.\n\n{papers}\n\n"
        f"3. **Can their methods be improved?** {_finding(tables, 'untouched_data')}"
    )
