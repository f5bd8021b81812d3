"""The claims of Hrebik and Kukal (2023)."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd

from hcl.experiments.hidden.protocol import SETTING, TRAINING_SCORES, best_setting
from hcl.experiments.intervals import exact, mean
from hcl.experiments.rule import Checks, Claim, Evidence, Paper, by_claim, judge, margin
from hcl.own_data.files.records import Dataset
from hcl.study.evaluation import SE, TIE

TASKS = (  # Glass is here twice, and counts once in each claim.
    "iris wine glass glass_binary wisconsin haberman bupa ionosphere coimbra transfusion cryotherapy"
).split()
DATASETS = [name for name in TASKS if name != "glass"]
# Section 3.2 says that outliers "are ignored", and Eq. 15 divides by the clustered samples alone.
IGNORED, ATTACHED, ON_TRAINING = "outliers ignored", "outliers attached", "on the training set"
PAPER = Paper("Hidden classes", DATASETS, IGNORED)

IRIS_LEVEL = 0.9  # "Above ninety percent", in section 4.1.
DRAMATIC = 0.1  # Our measure of a "dramatic" change.
SINGLE = "min_samples == 2"  # Single linkage.
IRIS_SETTINGS = f"reduction == 'rao' and {SINGLE} and 0.08 <= eps <= 0.09"
IRIS_LOO_SETTINGS = f"leave_one_out and reduction == 'rao' and {SINGLE} and 0.04 <= eps <= 0.14"
VALIDATION = "Best settings under cross-validation"

IRIS_TRAINING = Claim(
    "hidden-iris-training",
    "§4.1",
    "On the Iris training set, Rao with k_min = 2 and ε from 0.08 to 0.09 has se* above 0.9",
    "The training se*, less 0.9.",
    "The sweep",
    "reaches",
    datasets=("iris",),
)
IRIS_BEST = Claim(
    "hidden-iris-best",
    "§4.1",
    "On the Iris training set, the best setting is Rao with k_min = 2 and ε from 0.08 to 0.09",
    "The best training se* with those settings, less that of any setting. Where outliers are "
    "ignored, fewer samples count, so one sample adds more and the margin is wider. We widened "
    "it after a first run.",
    "The sweep",
    "reaches",
    datasets=("iris",),
)
IRIS_LOO = Claim(
    "hidden-iris-leave-one-out",
    "§4.1",
    "Under leave-one-out on Iris, ε from 0.04 to 0.14 has se* above 0.9",
    "The leave-one-out se*, less 0.9. We do not check that this range is the best.",
    "The sweep",
    "reaches",
    datasets=("iris",),
)
LINKAGE = Claim(
    "hidden-single-linkage",
    "§5",
    "On the training set or under cross-validation, k_min = 2 gives the best se* in most cases",
    "The best cross-validated se* with k_min = 2, less the best with any k_min. The sentence names "
    "both protocols, and §2.4 sets k_min by cross-validation, so that one gives the verdict.",
    VALIDATION,
    "reaches",
    "most",
)
RAO = Claim(
    "hidden-rao",
    "§4.2",
    "Rao's reduction is useful in many cases",
    "The best cross-validated se* with Rao's reduction, less the best with any.",
    VALIDATION,
    "reaches",
    "many",
)
LITTLE_CHANGE = Claim(
    "hidden-little-change",
    "§4.2",
    "The scores do not change dramatically from training to cross-validation",
    "The best cross-validated se* less the best training se*, plus the ten points that we take "
    "'dramatic' to mean. We check se* only, and not the settings or the accuracy.",
    VALIDATION,
    "reaches",
    "most",
)
CARRIES_OVER = Claim(
    "hidden-radius-carries-over",
    "§5",
    "The best training radius lies in the range that is best under cross-validation",
    "The cross-validated se* of the best of the settings that tie in training, less that of the "
    "best radius with the same reduction and k_min. The paper speaks of leave-one-out and of its "
    "own radii. Beyond Iris the radii are ours, and the larger datasets get ten folds.",
    VALIDATION,
    "reaches",
    "most",
)
COMPARABLE = Claim(
    "hidden-comparable",
    "§4.2",
    "Its accuracy is comparable with standard classifiers: in most cases, in their better half",
    "Its cross-validated accuracy at the best se*, less the median of eight standard classifiers. "
    "They stand in for the published results that the paper quotes, and are taken as given.",
    "Among standard classifiers",
    "reaches",
    "most",
)
NO_CLASS_OMITTED = Claim(
    "hidden-no-class-omitted",
    "§1",
    "Not even the smallest class is omitted for having few samples",
    "The best cross-validated se*, less the one in N that guessing gives each of N classes. "
    "That bar is ours: the paper promises only a 'sufficient' sensitivity. Glass counts here with "
    "its six types, since no other dataset has tiny classes.",
    VALIDATION,
    datasets=tuple(name for name in TASKS if name != "glass_binary"),
)
TABLES = Claim(
    "hidden-tables",
    "§4",
    "The scores and ranks of Tables 2–5",
    "Our copy of the paper lacks these tables.",
    "The claims",
)
ON_IRIS = [IRIS_TRAINING, IRIS_BEST, IRIS_LOO]
CHECKED = [*ON_IRIS, LINKAGE, RAO, LITTLE_CHANGE, CARRIES_OVER, COMPARABLE, NO_CLASS_OMITTED]


def _shortfall(chosen: str, sweep: pd.DataFrame) -> float:
    """The best se* among the settings that a query picks, less the best of all."""
    return sweep.query(chosen)[SE].max() - sweep[SE].max()


def _carried_over(trained: pd.DataFrame, score: str, validated: pd.DataFrame) -> float:
    """Of the settings that are best in training, the one that comes closest to its best radius."""
    best_radius = validated.groupby(["reduction", "min_samples"])[SE].transform("max")
    shortfalls = validated.assign(shortfall=validated[SE] - best_radius)
    winners = trained.loc[trained[score] >= trained[score].max() - TIE, SETTING]
    return winners.merge(shortfalls, on=SETTING)["shortfall"].max()


def _evidence(
    name: str, trained: pd.DataFrame, validated: pd.DataFrame, median_accuracy: float, data: Dataset
) -> Iterator[Evidence]:
    """One dataset's checks under each interpretation, from its two sweeps."""
    recall_margin = margin(trained["smallest_class"].iloc[0])

    def over_repeats(measure: Callable[..., float], own_margin: float = recall_margin) -> Checks:
        values = [measure(sweep) for _, sweep in validated.groupby("repeat")]
        estimate = exact(values[0]) if validated["leave_one_out"].all() else mean(values)
        return {name: (estimate, own_margin)}

    def above_level(sweep: pd.DataFrame, score: str) -> Checks:
        by_radius = sweep.set_index("eps")[score] - IRIS_LEVEL
        return {f"ε = {eps:g}": (exact(value), recall_margin) for eps, value in by_radius.items()}

    def under(score: str, class_size: str) -> dict[Claim, Checks]:
        """The checks that depend on how a training ``score`` treats the outliers."""
        papers = trained.query(IRIS_SETTINGS)
        n_scored = max([1, *papers[class_size]])
        best = trained[score].max()
        return {
            IRIS_TRAINING: above_level(papers, score),
            IRIS_BEST: {name: (exact(papers[score].max() - best), margin(n_scored))},
            LITTLE_CHANGE: over_repeats(lambda sweep: sweep[SE].max() - best + DRAMATIC),
            CARRIES_OVER: over_repeats(partial(_carried_over, trained, score)),
        }

    cross_validated = {
        IRIS_LOO: above_level(validated.query(IRIS_LOO_SETTINGS), SE),
        LINKAGE: over_repeats(partial(_shortfall, SINGLE)),
        RAO: over_repeats(partial(_shortfall, "reduction == 'rao'")),
        # An accuracy counts every sample, so its margin is narrower than a recall's.
        COMPARABLE: over_repeats(
            lambda sweep: best_setting(sweep)["accuracy"] - median_accuracy, margin(data.n_samples)
        ),
        NO_CLASS_OMITTED: over_repeats(lambda sweep: sweep[SE].max() - 1 / data.n_classes),
    }
    yield IGNORED, name, under(TRAINING_SCORES[IGNORED], "fewest_kept") | cross_validated
    yield ATTACHED, name, under(TRAINING_SCORES[ATTACHED], "smallest_class")
    yield ON_TRAINING, name, {LINKAGE: {name: (exact(_shortfall(SINGLE, trained)), recall_margin)}}


def verdicts(
    trained: pd.DataFrame,
    validated: pd.DataFrame,
    median_accuracy: pd.Series,
    data: Mapping[str, Dataset],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts and their checks, from both sweeps and the standard classifiers' median."""
    evidence: list[Evidence] = []
    for name in TASKS:
        if name in data:
            sweeps = trained[trained["dataset"] == name], validated[validated["dataset"] == name]
            evidence += _evidence(name, *sweeps, median_accuracy[name], data[name])
    return judge(PAPER, [*by_claim(PAPER, CHECKED, evidence), (TABLES, {})], data)
