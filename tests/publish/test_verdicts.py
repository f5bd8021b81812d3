import re

import pytest

from hcl.experiments import rule
from hcl.experiments.intervals import Estimate, exact
from hcl.publish import claim_text, verdicts
from hcl.publish.markup import PAPERS
from hcl.study import page
from hcl.study.tables import to_csv


@pytest.fixture
def section(monkeypatch):
    """The page's section for a claim that fails on a and b as printed, and holds otherwise."""

    def build(datasets, **others):
        kept = {}
        monkeypatch.setattr(page, "say", str)
        monkeypatch.setattr(page, "keep", lambda own, name: kept.update({name: to_csv(own)}))
        checks = {
            name: dict.fromkeys("ab", (exact(lead), 0.01))
            for name, lead in [("printed", -0.5), ("generous", 0.5)]
        } | others
        wins = rule.Claim("wins", "§1", "It wins", "Its lead.", "Scores", scope="most")
        again = rule.Claim("again", "§2", "It wins again", "Its lead.", "Scores", part_of="wins")
        paper = rule.Paper(PAPERS["nglvq"], list(datasets), "printed")
        found = rule.judge(paper, [(wins, checks), (again, checks)], ["a", "b"])
        claim_text.show(*found, {"wins": claim_text.Central("ninety", "-40 points", "It trails")})
        return verdicts.sections({"chapter": kept})["verdicts_nglvq.txt"]

    return build


def test_the_table_has_the_central_claims_and_the_fold_counts_a_result_once(section):
    shown, _, folded = section("ab").partition(":::{dropdown}")
    assert r"| ninety | \-40 points | **Not reproduced.** It trails |" in shown
    assert "generous" in shown and "again" not in shown
    assert folded.startswith(" All its claims: 1 not reproduced\n")
    assert "(wins)=" in folded and "(again)=" in folded


def test_only_a_firm_other_verdict_stands_outside_the_fold(section):
    unclear = dict.fromkeys("ab", (Estimate(0, -1, 1), 0.01))
    shown, _, folded = section("ab", noisy=unclear).partition(":::{dropdown}")
    assert shown.endswith("- *It wins.* Reproduced under\\: generous\\.\n\n")
    assert r"Inconclusive under\: noisy" in folded


@pytest.mark.parametrize(
    ("datasets", "verdict"), [("abc", "Not reproduced"), ("abcde", "Inconclusive")]
)
def test_the_page_names_a_missing_dataset_and_what_it_leaves_open(section, datasets, verdict):
    assert f"**{verdict}.** It trails" in section(datasets)
    assert "Not run: c" in section(datasets)


def test_the_front_page_answers_three_questions_in_the_chapters_words():
    chapters = ["untouched_data", "worst_class", "when_subgroups_help"]
    chapters += [f"{key}_experiments" for key in PAPERS]
    tables = {name: {"finding": f"finding\n*{name[:5]}*\n"} for name in chapters}
    tables["nglvq_experiments"]["claims"] = "verdict,part_of\nreproduced,\nreproduced,first\n"
    first, second, third = re.split(r"^\d\. ", verdicts.findings(tables), flags=re.MULTILINE)[1:]
    assert r"\*when\_\* [See why](/notebooks/when_subgroups_help.ipynb)." in first
    assert "are: 1 reproduced." in second
    assert re.findall(r"^   - \\\*(\w+)", second, re.MULTILINE) == ["nglvq", "hidde", "dcknn"]
    assert r"\*untou\*" in third and "worst" not in first + second + third
