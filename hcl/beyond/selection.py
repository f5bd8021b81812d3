"""Choosing Soft NGLVQ's ridge and its number of prototypes by inner cross-validation."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from hcl._labels import stratified_subsample
from hcl._progress import progress
from hcl._validation import Array, draw_seed
from hcl.beyond.likelihood import Prototypes, Trainer
from hcl.beyond.weighted_samples import WeightedSamples, held_out_weights

FOLDS = 3
ONE_FOLD_ABOVE = 6000  # Samples times classes. One fold then holds out enough, and is quicker.
MAX_SAMPLES, SAMPLES_PER_CLASS = 4000, 100  # With more, we choose on a stratified subsample.
MAX_AXES = 1500  # With more samples and more functions, principal axes cost more than they save.
LEAST_SCATTER = 0.02  # Along an axis with less, no sample differs noticeably from the mean.

RIDGE_STEP, N_RIDGES = 10**0.5, 10
ROUNDING_MARGIN = 1.01  # So that a ridge times RIDGE_STEP is not just below the next ridge.
# The strongest ridges for one prototype per class and for several, as multiples of the granular
# vectors' total variance. Under a stronger one, the prototypes of a class would stay equal.
STRONGEST, STRONGEST_FOR_SUBGROUPS = 10, 1
LEAST_VARIANCE = 0.1
ADDITIVE_STEPS, SUBGROUP_STEPS = 5, 12  # Of L-BFGS, at each ridge.
RIDGE_GAIN = 0.001  # We weaken the ridge while the held-out loss falls by this proportion.
PATIENCE = 3  # We stop if so many more such falls would not beat the model with fewer prototypes.

COUNTS = 6, 16  # The numbers of prototypes per class that are tried after one.
MAX_PROTOTYPES = 40  # Roughly, in all classes together, since the time grows in proportion.
LEAST_GROWTH = 1.5  # A trial must multiply the number of prototypes by at least this.
SAMPLES_PER_SUBGROUP = 3  # The least, on average.
SUBGROUP_GAIN = 0.002  # More prototypes must lower the held-out loss by this much.
NEARLY_PERFECT = 0.01  # A held-out loss below this is not worth improving.
RELEVANCE_POWER = 0.7  # With 0 all columns have the same ridge, and a higher power favours fewer.
LEAST_RELEVANCE = 0.1  # So that no column is ruled out on a subsample's evidence.


@dataclass(frozen=True)
class Candidate:
    """The inner folds' ``prototypes`` under a ``ridge``, and their held-out ``loss``."""

    prototypes: Prototypes
    ridge: float
    loss: float


def principal_axes(granules: Array, weights: Array) -> Array | None:
    """The centred granular vectors' principal axes as columns, or None if there are too many.

    Rotating to these changes neither the scores nor the ridge. But it makes the functions
    uncorrelated, so that L-BFGS needs few steps, and leaves no more of them than samples.
    """
    if not 0 < min(granules.shape) <= MAX_AXES:
        return None
    weighted = granules * np.sqrt(weights / weights.mean()).astype(granules.dtype)[:, None]
    is_wide = len(granules) < granules.shape[1]
    products = weighted @ weighted.T if is_wide else weighted.T @ weighted
    scatter, vectors = eigh(products, driver="evd")
    kept = scatter > LEAST_SCATTER
    return weighted.T @ (vectors[:, kept] / np.sqrt(scatter[kept])) if is_wide else vectors[:, kept]


class Search:
    """Inner cross-validation. ``held_out[fold, sample]`` is the weight that a fold holds out."""

    def __init__(self, granules: Array, codes: Array, weights: Array, held_out: Array) -> None:
        self._axes = principal_axes(granules, weights)
        rotated = granules if self._axes is None else granules @ self._axes
        self.trainer, self.held_out = Trainer(rotated, codes, weights - held_out), held_out
        variance = self.trainer.scatter[:-1].sum() / self.trainer.scatter[-1]
        self.ridge_unit = max(variance, LEAST_VARIANCE) * weights.mean()

    def ridges(self) -> Array:
        """The ridges to try, from strong to weak, such as 100, 31.6, 10 and so on."""
        first = np.round(np.log(STRONGEST * self.ridge_unit) / np.log(RIDGE_STEP))
        return RIDGE_STEP ** (first - np.arange(N_RIDGES))

    def best_ridge(
        self, start: Prototypes, ridges: Array, max_iter: int, to_beat: float = np.inf
    ) -> Candidate:
        """Weaken the ridge while the held-out loss falls, each time continuing from the last fit."""
        best = Candidate(start, float(ridges[0]), np.inf)
        if not self.held_out.any():  # No class has two samples, or two subjects.
            return best
        for ridge in ridges.tolist():
            prototypes = self.trainer.train(best.prototypes, ridge, max_iter)
            loss = self.trainer.mean_loss(prototypes, self.held_out)
            gain = best.loss - loss
            if gain > 0:
                best = Candidate(prototypes, ridge, loss)
            if gain < RIDGE_GAIN * loss or loss - PATIENCE * gain > to_beat:
                break
        return best

    def with_subgroups(
        self, additive: Prototypes, best: Candidate, counts: Array, ridges: Array, seed: int
    ) -> Candidate:
        """The best candidate with these ``counts``, from a ridge one step above the ``best`` so far."""
        one_step_above = ROUNDING_MARGIN * RIDGE_STEP * best.ridge
        strongest = min(one_step_above, STRONGEST_FOR_SUBGROUPS * self.ridge_unit)
        ridges = ridges[ridges <= max(strongest, ridges[-1])]
        start = self.trainer.split(additive, counts, ridges[0], seed)
        return self.best_ridge(start, ridges, SUBGROUP_STEPS, best.loss)

    def average(self, prototypes: Prototypes) -> Prototypes:
        """The mean of the folds' models, with weights for the functions before their rotation."""
        mean = prototypes.parameters.mean(axis=0, keepdims=True)
        if self._axes is not None:
            mean = np.concatenate([mean[..., :-1] @ self._axes.T, mean[..., -1:]], axis=-1)
        return Prototypes(prototypes.classes, mean)


def choose(
    granules: Array,
    samples: WeightedSamples,
    ridge: float | None,
    counts: Array | None,
    rng: np.random.RandomState,
    verbose: bool,
) -> tuple[Prototypes, float]:
    """Where the final fit should start, and its ridge. A setting that is None is chosen."""
    held_out = held_out_weights(samples, FOLDS, rng)
    n_classes = len(samples.numbering.classes)
    if len(granules) * n_classes > ONE_FOLD_ABOVE:
        held_out = held_out[:1]
    some: Array | slice = slice(None)
    if len(granules) > MAX_SAMPLES:
        some = stratified_subsample(samples.codes, MAX_SAMPLES, SAMPLES_PER_CLASS, rng)
    search = Search(granules[some], samples.codes[some], samples.weights[some], held_out[:, some])
    ridges = search.ridges() if ridge is None else np.array([ridge])
    best = additive = search.best_ridge(search.trainer.start(), ridges, ADDITIVE_STEPS)

    seed = draw_seed(rng)
    trials = [counts]
    if counts is None:
        affordable = max(round(MAX_PROTOTYPES / n_classes), 1)
        most = np.clip(np.bincount(samples.codes[some]) // SAMPLES_PER_SUBGROUP, 1, affordable)
        trials = [np.minimum(count, most) for count in COUNTS]
    for trial in progress(trials, "subgroups", verbose):
        growth = trial.sum() / len(best.prototypes.classes)
        is_promising = growth >= LEAST_GROWTH and best.loss >= NEARLY_PERFECT
        if growth == 1 or (counts is None and not is_promising):
            break
        candidate = search.with_subgroups(additive.prototypes, best, trial, ridges, seed)
        if counts is None and candidate.loss >= best.loss - SUBGROUP_GAIN:
            break
        best = candidate
    return search.average(best.prototypes), best.ridge


def relevances(granules: Array, slices: list[slice], prototypes: Prototypes) -> Array:
    """For each function, how much its column matters to these ``prototypes``. About 1 is typical.

    It is a power of the mean square of the column's curves, relative to that of its functions.
    Dividing the ridge by it makes an adaptive ridge (Grandvalet, 1998), which flattens noise.
    """
    w = prototypes.parameters[0, :, :-1]
    curves = np.array([np.square(granules[:, part] @ w[:, part].T).sum() for part in slices])
    functions = np.array([np.square(granules[:, part]).sum() for part in slices])
    if not curves.any():
        return np.ones(w.shape[1])
    typical = curves.sum() / functions.sum()
    ratios = np.divide(curves / typical, functions, out=np.ones_like(curves), where=functions > 0)
    by_column = np.maximum(ratios**RELEVANCE_POWER, LEAST_RELEVANCE)
    return np.repeat(by_column, [part.stop - part.start for part in slices])
