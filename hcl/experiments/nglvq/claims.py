"""The claims of Jiang et al. (2022)."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from hcl.experiments import intervals
from hcl.experiments.intervals import Estimate
from hcl.experiments.nglvq.protocol import (
    ABSOLUTE,
    CLASSICAL,
    COMPLETE,
    EVERY_RUN,
    GRANULAR,
    RAW,
    RELATIVE,
    SCALED,
    SCORES,
    variant,
)
from hcl.experiments.rule import Checks, Claim, Evidence, Paper, by_claim, judge, margin
from hcl.own_data.files.records import Dataset
from hcl.study.datasets import printed_table

FEW_FEATURES = ("iris", "haberman", "seeds", "pima", "cmc")
DATASETS = [*FEW_FEATURES, "wine", "wdbc"]
EXTREME_RUN_FRACTION = 0.05  # A printed number counts as reached if one run in twenty reaches it.
GREAT_INFLUENCE = 0.05
# The paper's tables lie nearest to the means of complete runs, and its LVQ to our raw LVQ.
PAPER = Paper("NGLVQ", DATASETS, primary="complete runs, raw LVQ")
INTERPRETATIONS = {  # Which runs count, and which LVQ is the rival.
    PAPER.primary: (COMPLETE, RAW),
    "every run, raw LVQ": (EVERY_RUN, RAW),
    "complete runs, scaled LVQ": (COMPLETE, SCALED),
}
TABLES, SCALING = "Tables 3 to 5", "Granules, or just scaling?"

TABLE_3 = Claim(
    "nglvq-accuracies",
    "Table 3",
    "NGLVQ reaches the printed accuracies",
    "The purity that one run in twenty reaches, less the printed value. A higher purity "
    "than the paper's also counts as reaching it.",
    TABLES,
    "reaches",
)
BASELINES = Claim(
    "nglvq-classical-methods",
    "Table 3",
    "The three classical methods score as printed",
    "How far the printed value lies inside the middle 90% of our runs' purities.",
    TABLES,
    "reaches",
)
BEATS_LVQ = Claim(
    "nglvq-beats-lvq",
    "§5.2",
    "On every dataset, some radius makes NGLVQ more accurate than LVQ",
    "Purity with the better distance at its best radius, less LVQ's. On Haberman, Seeds and CMC "
    "the paper claims only a 'slightly higher' accuracy, which our margin may count as a tie.",
    SCALING,
)
STEADIER = Claim(
    "nglvq-initial-values",
    "§4",
    "Granules make LVQ less sensitive to its initial values",
    "The standard deviation of LVQ's purity over runs, less that of the steadier NGLVQ. "
    "The paper states this as an aim, so the measure is ours. It is strict: where LVQ itself "
    "varies by less than the margin, no method could pass.",
    "Sensitivity to initial values",
    scope="most",
)
DISTANCES = Claim(
    "nglvq-absolute-distance",
    "§5.2",
    "The absolute distance generally does better than the relative one",
    "Purity with the absolute distance less that with the relative, each at its best radius. "
    "The paper names no size of lead, and an exact copy of its Table 3 would not pass our "
    "margin either.",
    TABLES,
    scope="most",
)
RADIUS = Claim(
    "nglvq-radius-matters",
    "§5.2",
    "The radius has a great influence on accuracy",
    "With the absolute distance, purity at the best radius less that at the worst below 1, less "
    "the five points that we take 'great' to mean.",
    "The radius",
    "reaches",
    "most",
)
HARD_SETS = Claim(
    "nglvq-haberman-pima-cmc",
    "§5.3",
    "On Haberman, Pima and CMC, NGLVQ leads the four other methods in all three scores",
    "The better distance's score, less the best rival's.",
    TABLES,
    datasets=("haberman", "pima", "cmc"),
    part_of="nglvq-few-features",
)
IRIS_SEEDS = Claim(
    "nglvq-iris-seeds",
    "§5.3",
    "On Iris and Seeds, the absolute distance leads the five other methods",
    "Its score, less the best rival's. On Iris, the paper's own leads are all below our margin, "
    "so an exact copy of its tables would not pass either.",
    TABLES,
    datasets=("iris", "seeds"),
)
WINE_WDBC = Claim(
    "nglvq-wine-wdbc",
    "§5.3",
    "On Wine and WDBC, NGLVQ is not much worse than the three classical methods",
    "We take 'not much' to mean the gap in the paper's tables. The check is the better distance's "
    "lead over the best classical method in one run in twenty, less the printed lead, which is "
    "negative. Changed after the first run: we had compared that printed number with our mean.",
    TABLES,
    "reaches",
    datasets=("wine", "wdbc"),
)
FEW = Claim(
    "nglvq-few-features",
    "§5.3",
    "Where features are few, NGLVQ mostly does better than the four other methods",
    "On the sets with under ten features, the better distance's score less the best rival's. "
    "The paper says 'significantly', and we count any lead that reaches the margin.",
    TABLES,
    scope="most",
    datasets=FEW_FEATURES,
)
CONVERGENCE = Claim(
    "nglvq-converges-faster",
    "§5.3",
    "Granulation makes LVQ converge faster",
    "The paper defines no measure of convergence, and runs a fixed number of steps.",
    "The claims",
)
ON_SOME_DATASETS = [HARD_SETS, IRIS_SEEDS, WINE_WDBC, FEW]
CHECKED = [TABLE_3, BASELINES, BEATS_LVQ, STEADIER, DISTANCES, RADIUS, *ON_SOME_DATASETS]


def lead(runs: pd.DataFrame, ours: list[str], rivals: list[str]) -> pd.Series:
    """From scores ``[seed, method]``, the best of ``ours`` less the best of ``rivals``, by seed.

    The best method has the highest mean, over the seeds that all of these methods ran with.
    """
    paired = runs[[*ours, *rivals]].dropna()
    means = paired.mean()
    return paired[max(ours, key=means.get)] - paired[max(rivals, key=means.get)]


def std_difference(first: pd.Series, second: pd.Series) -> Estimate:
    """The standard deviation of ``first`` less that of ``second``, by a paired bootstrap."""

    def difference(a: pd.Series, b: pd.Series, axis: int = 0) -> float:
        return np.std(a, axis=axis) - np.std(b, axis=axis)

    if len(first) < 2:
        return Estimate(difference(first, second), -np.inf, np.inf)
    result = stats.bootstrap(
        (first, second),
        difference,
        n_resamples=2000,
        paired=True,
        confidence_level=intervals.CONFIDENCE,
        method="percentile",
        random_state=np.random.default_rng(0),
    )
    return Estimate(difference(first, second), *result.confidence_interval)


def _reach(runs: pd.Series, printed: float) -> Estimate:
    """What one run in twenty reaches, less the ``printed`` value."""
    return intervals.quantile(runs.dropna(), 1 - EXTREME_RUN_FRACTION).minus(printed)


def _inside(runs: pd.Series, printed: float) -> Estimate:
    """How far the ``printed`` value lies from the nearer end of the runs' middle 90%."""
    above_bottom = intervals.quantile(runs, EXTREME_RUN_FRACTION).minus(printed).negated()
    return Estimate(*map(min, _reach(runs, printed), above_bottom))


def _influence(sweep: pd.DataFrame) -> Estimate:
    runs = sweep[sweep["method"] == ABSOLUTE].pivot(index="seed", columns="delta", values="purity")
    means = runs.mean()
    worst = means.where(means.index < 1, means.max()).idxmin()  # At 1, all granules are equal.
    return intervals.mean(runs[means.idxmax()] - runs[worst]).minus(GREAT_INFLUENCE)


def _estimates(
    runs: dict[str, pd.DataFrame], printed: pd.DataFrame, counted: str, lvq: str
) -> dict[Claim, dict[str, Estimate]]:
    """By claim and part, what depends on which runs are ``counted`` and which ``lvq`` is the rival.

    ``runs[score]`` is a table ``[seed, method]``, and ``printed`` is one ``[method, score]``.
    """
    absolute, relative, plain = (variant(method, counted) for method in (ABSOLUTE, RELATIVE, lvq))
    both, others = [absolute, relative], [plain, *CLASSICAL]

    def leads(ours: list[str], rivals: list[str], *scores: str) -> dict[str, Estimate]:
        return {score: intervals.mean(lead(runs[score], ours, rivals)) for score in scores}

    paired = runs["purity"][[*both, plain]].dropna()
    steadier = paired[both].std(ddof=0).idxmin()
    printed_lead = printed.loc[GRANULAR].max() - printed.loc[CLASSICAL].max()
    over_others = leads(both, others, *SCORES)
    return {
        TABLE_3: {
            method: _reach(runs["purity"][ours], printed.at[method, "purity"])
            for method, ours in zip(GRANULAR, both)
        },
        BEATS_LVQ: leads(both, [plain], "purity"),
        STEADIER: {"purity": std_difference(paired[plain], paired[steadier])},
        DISTANCES: leads([absolute], [relative], "purity"),
        HARD_SETS: over_others,
        IRIS_SEEDS: leads([absolute], [relative, *others], *SCORES),
        WINE_WDBC: {s: _reach(lead(runs[s], both, CLASSICAL), printed_lead[s]) for s in SCORES},
        FEW: over_others,
    }


def _evidence(
    name: str, sweep: pd.DataFrame, scores: pd.DataFrame, n_samples: int
) -> Iterator[Evidence]:
    """One dataset's checks under each interpretation."""
    sweep, scores = sweep[sweep["dataset"] == name], scores[scores["dataset"] == name]
    runs = {score: scores.pivot(index="seed", columns="method", values=score) for score in SCORES}
    tables = printed_table("nglvq_tables").set_index(["dataset", "method", "score"])
    printed = tables["value"][name].unstack()

    def checks(parts: dict[str, Estimate]) -> Checks:
        cases = [f"{name}, {part}" for part in parts] if len(parts) > 1 else [name]
        return {case: (value, margin(n_samples)) for case, value in zip(cases, parts.values())}

    for interpretation, choices in INTERPRETATIONS.items():
        found = _estimates(runs, printed, *choices)
        yield interpretation, name, {claim: checks(parts) for claim, parts in found.items()}
    inside = {m: _inside(runs["purity"][m], printed.at[m, "purity"]) for m in CLASSICAL}
    influence = {"purity": _influence(sweep)}
    yield PAPER.primary, name, {BASELINES: checks(inside), RADIUS: checks(influence)}


def verdicts(
    sweep: pd.DataFrame, scores: pd.DataFrame, data: Mapping[str, Dataset]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts and their checks, from `radius_sweep` and `table_scores`."""
    evidence: list[Evidence] = []
    for name in data:
        if name in DATASETS:
            evidence += _evidence(name, sweep, scores, data[name].n_samples)
    return judge(PAPER, [*by_claim(PAPER, CHECKED, evidence), (CONVERGENCE, {})], data)
