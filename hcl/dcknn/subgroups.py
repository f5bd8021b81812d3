"""How many subgroups each class gets, and k-means within it (section 3.5)."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import pdist, squareform

from hcl._kmeans import kmeans, refine, spread_centres
from hcl._validation import Array, check_choice, check_count

# The silhouette takes quadratic time, so for a larger class it is computed on a random subset.
MAX_SAMPLES = 1000

# Computes each class's initial labels from its samples, its number of subgroups and a seed.
Start = Callable[[list[Array], list[int], int], list[Array]]


def split_class(X: Array, rule: int | str, most: int, seed: int) -> Array:
    """Eqs. 1-4: k-means labels for one class, in as many subgroups as the ``rule`` asks for.

    There are never more subgroups than distinct samples.
    """
    rng = np.random.default_rng(seed)
    if not isinstance(rule, str):
        check_count("n_subgroups", rule)
        return kmeans(X, rule, rng)[0]
    check_choice("n_subgroups, unless it is a number,", rule, "silhouette", "elbow")
    subset = X if len(X) <= MAX_SAMPLES else rng.choice(X, MAX_SAMPLES, replace=False)
    # The elbow's curve needs one extra point. The first k centres initialise k-means for each k.
    largest = most + 1 if rule == "elbow" else most
    starts = spread_centres(subset, max(1, min(largest, len(subset) - 1)), rng)
    fits = [refine(subset, starts[:count]) for count in range(1, len(starts) + 1)]
    labels, centres = _at_elbow(subset, fits) if rule == "elbow" else _by_silhouette(subset, fits)
    return labels if subset is X else refine(X, centres)[0]


def silhouette(distances: Array, labels: Array) -> float:
    """The samples' mean ``(b - a) / max(a, b)``. A sample alone in its subgroup counts as 0.

    ``a`` is a sample's mean distance to the rest of its subgroup, and ``b`` to the nearest other.
    """
    is_member = labels[:, None] == np.arange(labels.max() + 1)
    sums, sizes = distances @ is_member.astype(float), is_member.sum(axis=0)
    not_alone = sizes[labels] > 1
    a = sums[is_member][not_alone] / (sizes[labels][not_alone] - 1)
    b = np.where(is_member, np.inf, sums / sizes).min(axis=1)[not_alone]
    return float(np.sum((b - a) / np.maximum(a, b)) / len(labels))


def _by_silhouette(X: Array, fits: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The partition with the highest mean silhouette, or one subgroup if no split is possible."""
    distances = squareform(pdist(X))
    split = [(labels, centres) for labels, centres in fits if len(centres) > 1]
    return max(split, key=lambda fit: silhouette(distances, fit[0]), default=fits[0])


def _at_elbow(X: Array, fits: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The partition whose k-means criterion lies furthest below the chord from first to last."""
    losses = [np.square(X - centres[labels]).sum() for labels, centres in fits]
    chord = np.linspace(losses[0], losses[-1], len(losses))
    return fits[np.argmax(chord - losses)]


def random_partition(members: list[Array], counts: list[int], seed: int) -> list[Array]:
    """Each class's ``members``, split at random into subgroups of equal size (section 3.3)."""
    rng = np.random.RandomState(seed)
    return [rng.permutation(len(samples)) % count for samples, count in zip(members, counts)]


def number_across_classes(partition: list[Array], codes: Array) -> tuple[Array, Array]:
    """Each sample's subgroup, numbered across all classes, and each subgroup's class code."""
    labels = np.empty(len(codes), dtype=int)
    owners: list[int] = []
    for code, within_class in enumerate(partition):
        labels[codes == code] = len(owners) + within_class
        owners += [code] * (within_class.max() + 1)
    return labels, np.array(owners)
