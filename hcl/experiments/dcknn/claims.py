"""The claims of Sabri et al. (2024)."""

import pandas as pd

from hcl.experiments import intervals
from hcl.experiments.dcknn.scores import BASELINES, BOTH, in_every_split
from hcl.experiments.dcknn.variants import PRIMARY
from hcl.experiments.rule import MARGIN, Checks, Claim, Paper, by_claim, judge, margin

NOISY = ("yeast-n", "sonar-n", "ionosphere-n", "heart-n", "pima-n", "spambase-n", "iris-n")
DATASETS = ["wdbc", "ilpd", *NOISY, "Computers", "ScreenType", "StarLightCurves"]
SMALL = ("sonar-n", "ionosphere-n", "heart-n", "iris-n")
PROTOCOLS, CURVES, ENDING = "Two protocols", "Accuracy against K", "How the clustering ends"
# The paper never mentions standardising or restarts, and says that its distances do the scaling.
PAPER = Paper("DC-KNN", DATASETS, PRIMARY)

BEATS = Claim(
    "dcknn-beats-baselines",
    "§4.1",
    "In most cases DC-KNN is more accurate than KNN and Kmeans-KNN",
    "The better variant's accuracy less the better baseline's, each at its best K.",
    PROTOCOLS,
    scope="most",
)
IMPROVES = Claim(
    "dcknn-improves-knn",
    "§4.2",
    "Clustering with adaptive distances improves on KNN",
    "The better variant's accuracy less KNN's, each at its best K.",
    PROTOCOLS,
    scope="most",
)
CENTROIDS = Claim(
    "dcknn-centroids-best",
    "§4.1",
    "DC-KNN2 has the highest accuracy on most datasets",
    "Its accuracy less the best of the other three methods', each at its best K.",
    PROTOCOLS,
    "reaches",
    "most",
)
NOISE = Claim(
    "dcknn-noise",
    "§4.2",
    "DC-KNN outperforms the others on noisy data",
    "On the noisy sets, the better variant's accuracy less the better baseline's. We lack the "
    "paper's noisy files, and draw the noise ourselves.",
    PROTOCOLS,
    scope="most",
    datasets=NOISY,
    part_of=BEATS.id,
)
LITTLE_DATA = Claim(
    "dcknn-little-data",
    "§4.2",
    "DC-KNN outperforms the others with little training data",
    "On the sets of at most 400 samples, the better variant's accuracy less the better baseline's. "
    "That limit is ours, and so is the noise in all of these sets.",
    PROTOCOLS,
    scope="most",
    datasets=SMALL,
    part_of=BEATS.id,
)
ROBUST = Claim(
    "dcknn-robust-to-k",
    "§4.1",
    "DC-KNN is more robust to the choice of K, while still achieving accurate classification",
    "The better variant's accuracy less the better baseline's, each at its worst K. The paper "
    "gives no measure, and ours asks for more than steadiness: a method must also be the more "
    "accurate there. DC-KNN2 has the advantage of its few values of K.",
    CURVES,
    scope="most",
)
LARGE_K = Claim(
    "dcknn-large-k",
    "§4.1",
    "DC-KNN1's accuracy is satisfactory beside the classical methods', particularly at large K",
    "Over the upper half of K, its mean accuracy less the better baseline's.",
    CURVES,
    "reaches",
    "most",
)
CONVERGES = Claim(
    "dcknn-converges",
    "§3.3",
    "The clustering iterates until it converges",
    "The proportion of runs that converge within 100 iterations, less 1. "
    "The early stop counts a rise as convergence, so it can hardly fail.",
    ENDING,
    "reaches",
    "most",
)
SCALING = Claim(
    "dcknn-scales-features",
    "§3.1.2",
    "Adaptive distances scale the features automatically, for the clustering",
    "The proportion of training samples that keep their subgroup when each feature is given "
    "another unit, less 1. The units are powers of two, so that rounding plays no part.",
    ENDING,
    "reaches",
)
TABLE_2 = Claim(
    "dcknn-accuracies",
    "Table 2",
    "The printed accuracies",
    "Our copy of the paper lacks the table, and we lack its noisy files.",
    "The claims",
)
SIMULATIONS = Claim(
    "dcknn-simulations",
    "§4.2",
    "DC-KNN is more accurate on six simulated processes",
    "We have neither Table 3 nor the paper's processes. The chapter tries six of our own.",
    "The claims",
)
CHECKED = [BEATS, IMPROVES, CENTROIDS, NOISE, LITTLE_DATA, ROBUST, LARGE_K, CONVERGES, SCALING]


def leads(runs: pd.DataFrame) -> dict[Claim, pd.Series]:
    """For one interpretation and dataset: each claim's difference in accuracy, split by split."""
    curves = {
        method: rows.pivot(index="seed", columns="K", values="accuracy")
        for method, rows in in_every_split(runs).groupby("method")
    }
    best = {method: table[table.mean().idxmax()] for method, table in curves.items()}
    worst = {method: table[table.mean().idxmin()] for method, table in curves.items()}
    large = {m: table.iloc[:, table.shape[1] // 2 :].mean(axis=1) for m, table in curves.items()}

    def lead(scores: dict, ours: list[str], rivals: list[str]) -> pd.Series:
        our_best = max((scores[method] for method in ours), key=pd.Series.mean)
        return our_best - max((scores[method] for method in rivals), key=pd.Series.mean)

    return {
        BEATS: lead(best, BOTH, BASELINES),
        IMPROVES: lead(best, BOTH, ["KNN"]),
        CENTROIDS: lead(best, ["DC-KNN2"], ["DC-KNN1", *BASELINES]),
        NOISE: lead(best, BOTH, BASELINES),
        LITTLE_DATA: lead(best, BOTH, BASELINES),
        ROBUST: lead(worst, BOTH, BASELINES),
        LARGE_K: lead(large, ["DC-KNN1"], BASELINES),
    }


def _checks(name: str, runs: pd.DataFrame) -> dict[Claim, Checks]:
    """One interpretation's checks on one dataset."""
    own_margin = margin(runs["n_test"].iloc[0])
    checks = {claim: (intervals.mean(lead), own_margin) for claim, lead in leads(runs).items()}
    endings = runs.drop_duplicates("seed")
    checks[CONVERGES] = intervals.mean(endings["converged"]).minus(1), MARGIN
    checks[SCALING] = intervals.mean(endings["unchanged_by_units"]).minus(1), MARGIN
    return {claim: {name: check} for claim, check in checks.items()}


def verdicts(runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts and their checks, from runs whose variants are the interpretations."""
    groups = runs.groupby(["variant", "dataset"], sort=False)
    evidence = [(variant, name, _checks(name, rows)) for (variant, name), rows in groups]
    return judge(PAPER, [*by_claim(PAPER, CHECKED, evidence), (TABLE_2, {})], set(runs["dataset"]))


def simulation_verdicts() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The one claim about the simulations, which cannot be checked."""
    return judge(PAPER, [(SIMULATIONS, {})], ())
