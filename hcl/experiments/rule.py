"""From checks to verdicts. The book's page of verdicts states this rule in words."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from hcl.experiments.intervals import Estimate
from hcl.study.evaluation import MARGIN, TIE

REPAIRED = "our repairs"  # Shown beside the interpretations, and never counted as one.
HOLDS, FAILS, UNCLEAR = "holds", "fails", "unclear"
REPRODUCED, PARTLY, NOT_REPRODUCED, INCONCLUSIVE, UNCHECKED = VERDICTS = [
    "reproduced",
    "partly reproduced",
    "not reproduced",
    "inconclusive",
    "cannot be checked",
]
# In the CSV file, the column "reading" holds the interpretation.
CHECK_COLUMNS = ["id", "reading", "case", "estimate", "low", "high", "margin", "outcome"]

Scope = Literal["every", "most", "many"]
Kind = Literal["beats", "reaches"]
Checks = Mapping[str, tuple[Estimate, float]]  # By case: the estimate, and the margin.


@dataclass(frozen=True)
class Paper:
    """A paper, the datasets that it uses, and the interpretation that gives its verdicts."""

    name: str
    datasets: Sequence[str]
    primary: str


@dataclass(frozen=True)
class Claim:
    """A paper's statement, and how we check it.

    ``check`` names a quantity that is positive where the paper is right. The claim says that it
    *beats* 0, or only that it *reaches* 0, in every case, most cases or many.
    """

    id: str
    where: str
    claim: str
    check: str
    evidence: str  # The heading of the chapter's section.
    kind: Kind = "beats"
    scope: Scope = "every"
    datasets: tuple[str, ...] = ()  # Those that it speaks of, unless that is all of its paper's.
    part_of: str = ""  # The id of a claim whose checks include these, so that they count once.


Evidence = tuple[str, str, Mapping[Claim, Checks]]  # An interpretation, a dataset, their checks.


def margin(n_scored: int) -> float:
    """One percentage point, or one of the samples that a score counts, if that is more."""
    return max(MARGIN, 1 / n_scored)


def outcome(estimate: Estimate, margin: float, kind: Kind) -> str:
    """Whether one check holds, fails or is unclear.

    A difference smaller than the margin is a tie, which reaches 0 but does not beat it. The
    estimate decides, unless its interval extends a further margin beyond the dividing line.
    """
    if kind == "beats":
        line, holds = margin, estimate.value >= margin - TIE
    else:
        line, holds = -margin, estimate.value >= -margin - TIE
    if holds:
        return HOLDS if estimate.low > line - margin else UNCLEAR
    return FAILS if estimate.high < line + margin else UNCLEAR


def _by_count(held: int, total: int, scope: Scope) -> str:
    fraction = held / total
    if scope == "every":
        if fraction == 1:
            return REPRODUCED
        return PARTLY if fraction >= 1 / 2 else NOT_REPRODUCED
    enough = fraction > 1 / 2 if scope == "most" else fraction >= 1 / 3
    return REPRODUCED if enough else NOT_REPRODUCED


def verdict(outcomes: list[str], scope: Scope, n_not_run: int = 0) -> str:
    """One interpretation's verdict, which may not depend on how its unclear checks fall.

    A failure must also stand whatever the checks that were not run would show.
    """
    if not outcomes:
        return UNCHECKED
    held, unclear = outcomes.count(HOLDS), outcomes.count(UNCLEAR)
    worst = _by_count(held, len(outcomes), scope)
    if worst == NOT_REPRODUCED:
        best = _by_count(held + unclear + n_not_run, len(outcomes) + n_not_run, scope)
    else:
        best = _by_count(held + unclear, len(outcomes), scope)
    return worst if worst == best else INCONCLUSIVE


def by_claim(
    paper: Paper, claims: Iterable[Claim], evidence: Iterable[Evidence]
) -> list[tuple[Claim, dict[str, Checks]]]:
    """Each claim's checks by interpretation, on the datasets that it speaks of.

    An estimate is missing if its setting was not tried, and then makes no check.
    """
    found: dict[Claim, dict[str, Any]] = {claim: {paper.primary: {}} for claim in claims}
    for interpretation, dataset, checks in evidence:
        for claim, cases in checks.items():
            if dataset in (claim.datasets or paper.datasets):
                made = {case: check for case, check in cases.items() if pd.notna(check[0].value)}
                found[claim].setdefault(interpretation, {}).update(made)
    return list(found.items())


def judge(
    paper: Paper, claims: Iterable[tuple[Claim, Mapping[str, Checks]]], run: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of verdicts and a table of checks, from each claim's checks by interpretation.

    ``run`` are the datasets that we ran.
    """
    verdicts, checks = [], []
    for claim, interpretations in claims:
        outcomes: dict[str, list[str]] = {}
        for name, cases in interpretations.items():
            outcomes[name] = [outcome(*check, claim.kind) for check in cases.values()]
            for (case, (estimate, own_margin)), result in zip(cases.items(), outcomes[name]):
                checks.append((claim.id, name, case, *estimate, own_margin, result))
        verdicts.append(_verdict_row(paper, claim, outcomes, run))
    return pd.DataFrame(verdicts), pd.DataFrame(checks, columns=CHECK_COLUMNS)


def _verdict_row(
    paper: Paper, claim: Claim, outcomes: dict[str, list[str]], run: Collection[str]
) -> dict[str, Any]:
    needed = (claim.datasets or paper.datasets) if outcomes else ()
    absent = [name for name in needed if name not in run]
    n_run = max(len(needed) - len(absent), 1)
    verdicts = {}
    for name, results in outcomes.items():
        checks_per_dataset = math.ceil(len(results) / n_run)
        verdicts[name] = verdict(results, claim.scope, checks_per_dataset * len(absent))
    found, sensitivity = verdicts.get(paper.primary, UNCHECKED), []
    for other in VERDICTS:
        names = [name for name in verdicts if verdicts[name] == other and name != REPAIRED]
        if names and other not in (found, UNCHECKED):
            sensitivity.append(f"{other.capitalize()} under: {'; '.join(names)}.")
    primary = outcomes.get(paper.primary, [])
    we_got = f"Holds in {primary.count(HOLDS)} of {len(primary)}"
    if UNCLEAR in primary:
        we_got += f", with {primary.count(UNCLEAR)} unclear"
    return {
        "paper": paper.name,
        "claim": claim.claim,
        "verdict": found,
        "where": claim.where,
        "scope": claim.scope,
        "check": claim.check,
        "we_got": f"{we_got}." if primary else "No check was run.",
        "evidence": claim.evidence,
        "id": claim.id,
        "kind": claim.kind,
        "not_run": ", ".join(absent),
        "interpretation": paper.primary,
        "sensitivity": " ".join(sensitivity),
        "part_of": claim.part_of,
    }
