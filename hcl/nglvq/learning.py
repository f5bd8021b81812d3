"""The learning rule (Eqs. 14 and 15) and its initialisations, for granular or plain prototypes."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from hcl._kmeans import kmeans
from hcl._validation import Array, draw_seed
from hcl.nglvq._fast import GranularPrototypes

# Repulsion can make a prototype diverge. By default its entries are clipped to within this
# distance of [0, 1], which lets it retreat but keeps it near enough to return.
REACH = 1.0
PRINTED_REACH = 1e150  # The square of a larger entry would overflow.
# By default, a repulsion's rate is multiplied by BALANCE * attractions / repulsions, if below 1.
BALANCE = 0.8
SAMPLES_PER_SUBGROUP = 100  # This many samples per prototype are enough to initialise it.

# ``start(X, y, counts, rng)`` gives, for each prototype, the indices of the samples whose mean it
# starts as. The prototype takes the class of the first of them.
Start = Callable[[Array, Array, Any, np.random.RandomState], list[Array]]


def attract(prototype: Array, sample: Array, rate: float) -> Array:
    """Eq. 14: the prototype after a step towards a sample of its own class."""
    return prototype + rate * (sample - prototype)


def repel(prototype: Array, sample: Array, rate: float) -> Array:
    """Eq. 15: the prototype after a step away from a sample of another class."""
    return prototype - rate * (sample - prototype)


def random_samples(X: Array, y: Array, counts: Any, rng: np.random.RandomState) -> list[Array]:
    """The paper's initialisation: ``sum(counts)`` samples, drawn regardless of their classes."""
    return list(rng.permutation(len(X))[: np.sum(counts), None])


def stratified_samples(
    X: Array, codes: Array, counts: Array, rng: np.random.RandomState
) -> list[Array]:
    """Initialise from ``counts[code]`` random samples of each class."""
    drawn = [rng.permutation(np.flatnonzero(codes == c))[:count] for c, count in enumerate(counts)]
    return list(np.concatenate(drawn)[:, None])


def kmeans_start(X: Array, codes: Array, counts: Array, rng: np.random.RandomState) -> list[Array]:
    """The default initialisation, from the `subgroups` of each class."""
    return subgroups(X, codes, counts, draw_seed(rng))


def subgroups(X: Array, codes: Array, counts: Array, seed: int) -> list[Array]:
    """The samples of up to ``counts[code]`` k-means subgroups of each class.

    In many dimensions a single sample is mostly noise. A prototype that starts there may never win,
    and its class is then lost. By default each therefore starts as a subgroup's mean (Eq. 13).
    """
    rng = np.random.default_rng(seed)
    drawn = [
        rng.permutation(np.flatnonzero(codes == code))[: SAMPLES_PER_SUBGROUP * count]
        for code, count in enumerate(counts)
    ]
    members = []
    for indices, count in zip(drawn, counts):
        labels, centres = kmeans(X[indices], count, rng)
        members += [indices[labels == label] for label in range(len(centres))]
    return members


class PointPrototypes:
    """Plain LVQ's prototypes: points that start as the means of their ``members`` among ``X``.

    A ``sample`` is an index into ``X``.
    """

    def __init__(self, X: Array, members: list[Array]) -> None:
        self.X, self.values = X, np.array([X[indices].mean(axis=0) for indices in members])
        self._extent = max(1.0, float(np.abs(X).max()))  # 1, for features in [0, 1].

    def nearest(self, sample: int) -> int:
        gaps = self.values - self.X[sample]
        return np.vecdot(gaps, gaps).argmin()

    def move(self, prototype: int, sample: int, rate: float, reach: float) -> None:
        """Attract a prototype, or if ``rate`` is negative, repel it as far as ``reach`` allows."""
        if rate >= 0:
            self.values[prototype] = attract(self.values[prototype], self.X[sample], rate)
        else:
            limit = min(reach * self._extent, PRINTED_REACH)
            repelled = repel(self.values[prototype], self.X[sample], -rate)
            self.values[prototype] = repelled.clip(-limit, 1 + limit)

    def distances(self, X: Array) -> Array:
        return cdist(X, self.values)


Prototypes = PointPrototypes | GranularPrototypes


def learn(
    prototypes: Prototypes,
    classes: Array,
    draws: Collection[int],
    codes: Array,
    rate: float,
    as_printed: bool,
) -> None:
    """Eqs. 14 and 15: each draw attracts its nearest prototype if their classes agree, else repels.

    ``classes`` holds the prototypes' class codes, and ``codes`` the samples'. Step ``t``, counted
    from 0, has the rate ``eta (1 - t / N)``. If most draws repel, all prototypes diverge, so by
    default repulsion is weakened until attraction outweighs it.
    """
    rates = rate * np.linspace(1, 0, len(draws), endpoint=False)
    reach = PRINTED_REACH if as_printed else REACH
    hits = misses = 1
    for sample, step in zip(draws, rates.tolist()):
        winner = prototypes.nearest(sample)
        if classes[winner] == codes[sample]:
            hits += 1
            prototypes.move(winner, sample, step, reach)
        else:
            misses += 1
            strength = 1 if as_printed else min(1, BALANCE * hits / misses)
            prototypes.move(winner, sample, -strength * step, reach)
