"""The ways in which we run DC-KNN: the paper's interpretations, and our repairs one by one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hcl._validation import Array, check_number
from hcl.dcknn.algorithm import FLOOR, PRINTED, REPAIRED, Rules, State
from hcl.dcknn.classifiers import DCKNNClassifier
from hcl.dcknn.steps import weighted_distances
from hcl.experiments import rule

N_STARTS = 20  # As many as the runs among which NGLVQ's best is judged.
PRIMARY, STANDARDISED, ONE_ATTRIBUTE = "as printed", "standardised features", "one noisy attribute"
BEST_START = f"best of {N_STARTS} starts"
BEST_STANDARDISED = f"{BEST_START}, standardised"


@dataclass(frozen=True)
class Variant:
    """A DC-KNN1, and whether it and its baselines get standardised features.

    With several starts, each K has the score of the start that is best on the test samples.
    """

    model: DCKNNClassifier
    standardise: bool = False
    n_starts: int = 1
    checks_units: bool = False  # Whether to cluster once more, with the features in other units.


def equation_21(state: State) -> float:
    """The criterion as a ratio of whole distances, which is the form that section 3.3 names."""
    total = 0.0
    for part in state:
        centroids = part.centroids[part.labels]
        within = weighted_distances(part.samples, centroids, part.weights[part.labels])
        between = np.square(centroids - part.opposite_centre).sum(axis=1)
        total += np.divide(within, between, out=np.zeros(len(within)), where=between > 0).mean()
    return total


def _never_finished(before: State, after: State) -> list[bool]:
    return [False] * len(after)


def _equation_21_stops_falling(before: State, after: State) -> bool:
    return equation_21(after) >= equation_21(before)


def equal_weights(dispersions: Array, variances: Array, beta: float) -> Array:
    """Weights that make every subgroup's distance the Euclidean one."""
    return np.full(dispersions.shape, 1 / dispersions.shape[1])


# Each version of the clustering: its rules, and the factor on beta. "" is the default estimator's.
VERSIONS: dict[str, tuple[Rules, int]] = {
    "printed": (PRINTED, 1),
    "double β": (PRINTED, 2),
    "Eq. 21": (replace(PRINTED, finished=_never_finished, rejected=_equation_21_stops_falling), 1),
    "late stop": (replace(PRINTED, rejected=None), 1),
    "fixed centres": (replace(PRINTED, rejected=None, opposite_centres_move=False), 1),
    "": (REPAIRED, 1),
}


def printed(beta: float, **changes: Any) -> DCKNNClassifier:
    """The method as printed, with any ``changes`` to its parameters."""
    check_number("beta", beta, 1, above=True)
    return DCKNNClassifier(beta=beta, as_printed=True, **changes)


def repaired(beta: float, **changes: Any) -> Variant:
    """The method with all our repairs, beside baselines on standardised features."""
    return Variant(DCKNNClassifier(beta=beta, **changes), standardise=True)


def other_interpretations(beta: float) -> dict[str, Variant]:
    """Those that differ from the primary one in the method."""
    variants = {
        BEST_START: Variant(printed(beta), n_starts=N_STARTS),
        BEST_STANDARDISED: Variant(printed(beta), standardise=True, n_starts=N_STARTS),
    }
    for name in "double β", "Eq. 21", "late stop", "fixed centres":
        rules, factor = VERSIONS[name]
        variants[name] = Variant(printed(factor * beta, rules=rules))
    return variants


def causes(beta: float) -> dict[str, Variant]:
    """On standardised features: the printed method, the same with parts replaced, and ours."""
    models = {
        STANDARDISED: printed(beta),
        "vote by class": DCKNNClassifier(beta=beta, scaling=None, init="random", rules=PRINTED),
        "k-means start": printed(beta, init="k-means"),
        "ten iterations": printed(beta, rules=replace(PRINTED, rejected=None), max_iter=10),
        "variance floor": printed(beta, rules=replace(PRINTED, floor=FLOOR)),
        "fixed opposite centres": printed(beta, rules=replace(REPAIRED, floor=0)),
        "floor and fixed centres": printed(beta, rules=REPAIRED),
        "equal weights": printed(beta, weights=equal_weights),
        rule.REPAIRED: DCKNNClassifier(beta=beta),
    }
    return {name: Variant(model, standardise=True) for name, model in models.items()}
