"""The subgroups of a user's classes that are worth a second look.

A clustering always returns clusters. We keep those that are set apart by a gap, and that come back
when the whole search is repeated with other samples and another seed.
"""

from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import bdtr
from sklearn.metrics import pairwise_distances_argmin

from hcl._validation import Array
from hcl.dcknn.clustering import DynamicClustering
from hcl.inspection.profiles import Profiles
from hcl.preprocessing import preprocessor
from hcl.study.parallel import grid

COUNTS = range(2, 6)  # The numbers of subgroups that are tried in each class.
STARTS = 3  # One start can settle on a poor split, which would look like instability.
MIN_SUBJECTS = 10  # Subjects in a subgroup.
MAX_SAMPLES = 600  # Of a class, to search in.
MAX_DISCRETE_LEVELS = 5  # A column with so few values splits any class, which is no discovery.
CLIP = 4  # Standard deviations. Values beyond are pulled in, or outliers would be the clusters.
SEARCHES = 10
RESAMPLED_FRACTION = 0.8  # Of the subjects, in each search.
MIN_STABILITY = 0.8  # A subgroup's mean Jaccard overlap with its match in a repeated search.
GAP_LEVEL = 0.01  # The chance that an even spread of samples shows such a gap.
COLUMNS = ["subgroup", "class", "rows", "marked_by", "largest_weight", "stability"]


def _coordinates(X: pd.DataFrame) -> tuple[Array, Array]:
    """The measurements, or all columns if there is none, standardised; and their names."""
    numbers, encoder = X.select_dtypes("number"), preprocessor()
    measured = numbers.loc[:, numbers.nunique() > MAX_DISCRETE_LEVELS]
    # Indicators of missing values would split a class cleanly too, so fill those in first.
    Z = encoder.fit_transform(X if measured.empty else measured.fillna(measured.median()))
    return Z.clip(-CLIP, CLIP), encoder.get_feature_names_out()


def _split(own: Array, others: Array, count: int, seed: int) -> tuple[Array, Array]:
    """DC-KNN's subgroup for each of one class's samples, and each subgroup's feature weights."""
    rows, sides = np.r_[own, others], np.repeat([0, 1], [len(own), len(others)])
    rng = np.random.RandomState(seed)
    fits = [DynamicClustering([count, 1], random_state=rng).fit(rows, sides) for _ in range(STARTS)]
    clustering = min(fits, key=lambda fit: fit.objective_history_[-1])
    found, parts = np.unique(clustering.labels_[: len(own)], return_inverse=True)
    return parts, clustering.weights_[found]


def _jittered(Z: Array, rng: np.random.Generator) -> Array:
    """Values spread over their step, so that the space between 1 and 2 is not taken for a gap."""
    steps = [np.median(np.diff(np.unique(z))) if np.ptp(z) else 0 for z in Z.T]
    return Z + rng.uniform(-0.5, 0.5, Z.shape) * steps


def _has_gap(a: Array, b: Array) -> bool:
    """Whether samples are scarcer midway between two subgroups than at the centre of either."""
    start, direction = a.mean(axis=0), b.mean(axis=0) - a.mean(axis=0)
    places = (np.r_[a, b] - start) @ direction / (direction @ direction)
    at_a, midway, at_b = np.histogram(places, [-0.25, 0.25, 0.75, 1.25])[0]
    return bool(bdtr(midway, midway + min(at_a, at_b), 0.5) < GAP_LEVEL)


def _apart(jittered: Array, parts: Array) -> list[int]:
    """The subgroups of some size that a gap separates from every other of some size."""
    large = np.flatnonzero(np.bincount(parts) >= MIN_SUBJECTS).tolist()
    if len(large) < 2:
        return []
    points = {part: jittered[parts == part] for part in large}
    return [a for a in large if all(_has_gap(points[a], points[b]) for b in large if b != a)]


def _search(
    Z: Array, is_own: Array, groups: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """One whole search, on some of the subjects, with every random choice made anew.

    Returns ``[subgroup, sample of the class]``, which says who belongs to each subgroup that a gap
    sets apart, and those subgroups' feature weights.
    """
    # One sample stands for each subject, or a subject's visits would pass for a subgroup.
    shuffled = pd.DataFrame({"subject": groups, "is_own": is_own}).iloc[rng.permutation(len(Z))]
    once = shuffled.drop_duplicates().index.to_numpy()
    own, others = once[is_own[once]], once[~is_own[once]]
    size = min(round(RESAMPLED_FRACTION * len(own)), MAX_SAMPLES)
    own, others = Z[own[:size]], Z[others[:MAX_SAMPLES]]
    jittered = _jittered(own, rng)
    tried: dict[tuple[int, int], tuple[Array, Array, list[int]]] = {}
    for count in COUNTS:
        parts, weights = _split(own, others, count, int(rng.integers(2**31)))
        apart = _apart(jittered, parts)
        # The best split has most samples in subgroups that are apart, and then most such subgroups.
        merit = np.isin(parts, apart).sum(), len(apart)
        tried.setdefault(merit, (parts, weights, apart))
    parts, weights, apart = tried[max(tried)]
    nearest = pairwise_distances_argmin(Z[is_own], pd.DataFrame(own).groupby(parts).mean())
    return np.equal.outer(apart, nearest), weights[apart]


def _stability(members: Array, other_searches: list[Array]) -> Array:
    """Each subgroup's mean Jaccard overlap with its best match, which is 0 in an empty search."""
    best = []
    for again in other_searches:
        both, either = members[:, None] & again, members[:, None] | again
        best.append((both.sum(axis=2) / either.sum(axis=2).clip(min=1)).max(axis=1, initial=0))
    return np.mean(best, axis=0)


def _stable_subgroups(
    Z: Array, is_own: Array, groups: Array, seed: int
) -> list[tuple[Array, Array, float]]:
    """The samples, feature weights and stability of each stable subgroup of one class.

    They come from the most typical search, so that one unlucky search changes nothing.
    """
    if len(np.unique(groups[is_own])) < 2 * MIN_SUBJECTS:
        return []
    rng, searches = np.random.default_rng(seed), []
    for _ in range(SEARCHES):
        searches.append(_search(Z, is_own, groups, rng))
        n_empty = sum(len(members) == 0 for members, _ in searches)
        if n_empty / (SEARCHES - 1) > 1 - MIN_STABILITY:  # No subgroup can be stable any more.
            return []
    outcomes, samples = [], np.flatnonzero(is_own)
    for at, (members, weights) in enumerate(searches):
        others = [again for other, (again, _) in enumerate(searches) if other != at]
        found = zip([samples[mask] for mask in members], weights, _stability(members, others))
        outcomes.append([subgroup for subgroup in found if subgroup[2] >= MIN_STABILITY])
    merits = [sum(len(rows) * stability for rows, _, stability in found) for found in outcomes]
    typical = outcomes[np.argmax(merits)]
    return sorted(typical, key=lambda subgroup: subgroup[0][0])


def subgroups(
    X: pd.DataFrame, labels: pd.Series, groups: Array, seed: int
) -> tuple[pd.DataFrame, Array, Profiles]:
    """The stable subgroups, numbered from 1; each sample's subgroup, or 0; and their profiles."""
    (Z, names), (y, classes) = _coordinates(X), pd.factorize(labels)
    tasks = [(Z, y == code, groups, seed) for code in range(len(classes))]
    found = list(chain.from_iterable(grid(_stable_subgroups, tasks, "subgroups")))
    subgroup_of_row = np.zeros(len(X), dtype=int)
    for number, (samples, _, _) in enumerate(found, 1):
        subgroup_of_row[samples] = number
    # What is left of each class is profiled too, under the numbers that follow the subgroups'.
    numbers = np.where(subgroup_of_row > 0, subgroup_of_row, len(found) + 1 + y)
    codes = np.zeros(len(found) + 1 + len(classes), dtype=int)
    codes[numbers] = y
    profiles, rows = Profiles(X, numbers, classes.to_numpy()[codes]), []
    for number, (samples, weights, stability) in enumerate(found, 1):
        label, marks = profiles.classes[number], profiles.describe(number)
        rows.append((number, label, len(samples), marks, names[weights.argmax()], stability))
    return pd.DataFrame(rows, columns=COLUMNS), subgroup_of_row, profiles
