"""The dynamic clustering that the estimators run: `paper`'s iteration, with variable `Rules`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hcl._validation import Array
from hcl.dcknn import steps

# The variance floor is added to every squared residual, and is meant for standardised features.
# Without it, a feature that is constant within a subgroup takes all the weight.
FLOOR = 0.5
# In a large class a few samples keep moving. Stop when the relative improvement is below this.
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Subgroups:
    """One class's subgroups after an iteration: the paper's ``U_g``, ``Z_g`` and ``W_g``."""

    samples: Array
    labels: Array
    centroids: Array
    weights: Array
    opposite_centre: Array
    criterion: float  # Eq. 10.
    samples_moved: bool  # Whether reassigning the samples still lowered the criterion.


State = list[Subgroups]  # One entry per class.


def criterion(state: State) -> float:
    """Eq. 7's second line: the sum of Eq. 10 over the classes."""
    return float(np.sum([subgroups.criterion for subgroups in state]))


def samples_stay(before: State, after: State) -> list[bool]:
    """Each class finishes when its samples stop moving."""
    return [not subgroups.samples_moved for subgroups in after]


def criterion_repeats(before: State, after: State) -> list[bool]:
    """All classes finish together, when the criterion no longer changes."""
    return [criterion(after) == criterion(before)] * len(after)


def criterion_rises(before: State, after: State) -> bool:
    """Whether an iteration has raised the criterion."""
    return criterion(after) > criterion(before)


@dataclass(frozen=True)
class Rules:
    """How the iteration runs and stops. Vary `REPAIRED` or `PRINTED` by ``dataclasses.replace``."""

    floor: float  # The variance floor, which is added to every squared residual.
    printed_equation_9: bool
    opposite_centres_move: bool
    # Given the states before and after an iteration, says which classes have finished.
    finished: Callable[[State, State], list[bool]]
    # Given the same states, says whether to discard that iteration and stop.
    rejected: Callable[[State, State], bool] | None = None
    weights: steps.Weights = steps.dispersion_weights


REPAIRED = Rules(
    FLOOR, printed_equation_9=False, opposite_centres_move=False, finished=samples_stay
)
# Section 3.3 continues while the criterion changes, but its next sentence says while it decreases.
# We follow the second, which is more accurate, and keep the last state that was an improvement.
PRINTED = Rules(
    0,
    printed_equation_9=True,
    opposite_centres_move=True,
    finished=criterion_repeats,
    rejected=criterion_rises,
)


def dynamic_clustering(
    members: list[Array], labels: list[Array], beta: float, max_iter: int, rules: Rules
) -> tuple[State, list[float], bool]:
    """Improve a starting partition. ``members`` and ``labels`` hold one array per class.

    Returns the last state, the criterion at the start and after each iteration, and whether the
    iteration converged.
    """
    usable = _usable_features(members, rules.floor)
    means = [steps.moments(X, start)[0] for X, start in zip(members, labels)]
    opposite = steps.opposite_centres(means, rules.printed_equation_9)
    state = [
        _iterate(X, start, centre, beta, rules, usable, is_start=True)
        for X, start, centre in zip(members, labels, opposite)
    ]
    history, finished = [criterion(state)], [False] * len(members)
    while not all(finished) and len(history) <= max_iter:
        if rules.opposite_centres_move:
            centroids = [subgroups.centroids for subgroups in state]
            opposite = steps.opposite_centres(centroids, rules.printed_equation_9)
        before = state
        state = [
            old if done else _iterate(old.samples, old.labels, centre, beta, rules, usable)
            for old, centre, done in zip(before, opposite, finished)
        ]
        if rules.rejected and rules.rejected(before, state):
            return before, history, True
        history.append(criterion(state))
        finished = rules.finished(before, state)
    return state, history, all(finished)


def _iterate(
    X: Array,
    labels: Array,
    opposite: Array,
    beta: float,
    rules: Rules,
    usable: Array,
    is_start: bool = False,
) -> Subgroups:
    """The three steps, for one class. At the start the weights are equal, and no sample moves."""
    # Step 1: the centroids (Eq. 12).
    means, variances = steps.moments(X, labels)
    variances += rules.floor
    slopes, dispersions = steps.best_slopes(means - opposite, variances)
    centroids = steps.centroids(slopes, opposite, means)
    # Step 2: the weights (Eq. 19).
    if is_start:
        dispersions = variances = np.ones_like(means)
    weights = np.zeros_like(means)
    weights[:, usable] = rules.weights(
        dispersions.compress(usable, axis=1), variances.compress(usable, axis=1), beta
    )
    largest = weights.max()
    if not (0 < largest < np.inf and weights.min() >= 0):
        raise ValueError("weights must return finite numbers of at least 0, and not only zeros.")
    # Step 3: the memberships (Eq. 20). Without the division, a large beta would cause underflow.
    costs = steps.row_costs(X - opposite, slopes, (weights / largest) ** beta, rules.floor)
    moved = labels if is_start else steps.allocate(costs, labels)

    each = np.arange(len(X))
    old, new = costs[each, labels], costs[each, moved]
    has_moved = (old - new).sum() > TOLERANCE * old.sum()
    return Subgroups(X, moved, centroids, weights, opposite, new.mean() * largest**beta, has_moved)


def _usable_features(members: list[Array], floor: float) -> Array:
    """The features that may get weight.

    With a variance floor, a feature that is constant in all samples is left out. As printed, it can
    take all the weight.
    """
    varies = np.ptp(np.vstack(members), axis=0) > 0
    return varies if floor and varies.any() else np.ones_like(varies)
