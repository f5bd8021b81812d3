"""Class probabilities for a vote of neighbours. The paper has none, so these are ours.

The vote names a winner. Its odds against each other class are ``MIN_ODDS + exp(c . e)``, where
``e`` is the `evidence` for the winner against that class. So the winner is always the most probable
class, and leads only slightly where the evidence is against it. The coefficients ``c`` maximise the
likelihood of held-out samples, as in Platt scaling.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from hcl._labels import inner_folds
from hcl._validation import Array
from hcl.dcknn.neighbors import Voters
from hcl.dcknn.steps import weighted_distances

MIN_ODDS = 1.05  # The winner's lead still shows in two decimals, as 0.51 against 0.49.
RIDGE = 1.0  # Keeps the coefficients finite where no held-out sample is misclassified.
ROUNDING = 1e-9  # A smaller term is zero but for rounding, and is not scaled up.
N_TERMS = 4  # The length of the evidence.
FOLDS, MAX_SAMPLES = 3, 6000  # For the cross-validation.


def evidence(votes: Array, distances: Array, priors: Array, winners: Array) -> Array:
    """How far each query's winner leads each class, as ``[query, class, term]``.

    The terms are a constant, the lead in the proportion of ``votes``, the log ratio of the
    ``priors``, and the relative difference of the ``distances`` to the classes' nearest centres.
    """
    winning = np.arange(len(winners))[:, None], winners[:, None]
    total = distances + distances[winning]
    nearer = (distances - distances[winning]) / np.where(total > 0, total, 1)
    commoner = np.log(priors[winners, None] / priors)
    return np.stack([np.ones_like(nearer), votes[winning] - votes, commoner, nearer], axis=-1)


def log_probabilities(scores: Array, winners: Array) -> Array:
    """The log probabilities ``[query, class]``, from the ``scores``, which are ``c . e``."""
    log_odds = np.logaddexp(np.log(MIN_ODDS), scores)
    log_odds[np.arange(len(winners)), winners] = 0
    return log_softmax(-log_odds, axis=1)


def fit_coefficients(terms: Array, winners: Array, codes: Array) -> Array:
    """The coefficients that minimise the cross-entropy of the true ``codes``, plus a ridge."""
    classes = np.arange(terms.shape[1])
    is_true, is_rival = codes[:, None] == classes, winners[:, None] != classes
    scale = np.sqrt(np.square(terms[is_rival]).mean(axis=0))
    scale[scale < ROUNDING] = 1
    terms = terms / scale

    def loss(coefficients: Array) -> tuple[float, Array]:
        scores = terms @ coefficients
        logs = log_probabilities(scores, winners)
        slopes = (is_true - np.exp(logs)) * is_rival * expit(scores - np.log(MIN_ODDS))
        value = -logs[is_true].sum() + RIDGE * coefficients @ coefficients / 2
        return value, np.tensordot(slopes, terms) + RIDGE * coefficients

    return minimize(loss, np.zeros(N_TERMS), jac=True, method="BFGS").x / scale


def _evidence_and_winners(voters: Voters, X: Array, verbose: bool = False) -> tuple[Array, Array]:
    """The `evidence` for the winner of each query's vote, and the winner's class code."""
    X = voters.clustering.scaler_(X)
    _, found = voters.index.query(X, verbose)
    winners = voters.winners(found)
    sizes = np.bincount(voters.owners[voters.clustering.labels_])
    votes = np.zeros((len(X), len(sizes)))
    np.add.at(votes, (np.arange(len(X))[:, None], voters.codes[found]), 1 / voters.k)
    distances = np.full(votes.shape, np.inf)
    for code, centre, weights in zip(voters.owners, voters.centres, voters.weights):
        distances[:, code] = np.minimum(distances[:, code], weighted_distances(X, centre, weights))
    return evidence(votes, distances, sizes / sizes.sum(), winners), winners


@dataclass
class Calibration:
    """Probabilities for the ``voters``, calibrated by cross-validation on the samples ``X``.

    That waits until they are first needed, so a model that only predicts classes never pays for it.
    """

    voters: Voters
    X: Array  # Listed class by class, so that every fold numbers the classes alike.
    codes: Array
    groups: Array
    seed: int

    def probabilities(self, queries: Array, verbose: bool) -> Array:
        """The probabilities ``[query, class code]``."""
        terms, winners = _evidence_and_winners(self.voters, queries, verbose)
        coefficients, low, high = self._fitted
        # Clip the evidence to its range on the held-out samples, to avoid extrapolating.
        return np.exp(log_probabilities(terms.clip(low, high) @ coefficients, winners))

    @cached_property
    def _fitted(self) -> tuple[Array, Array, Array]:
        """The coefficients, and the lowest and highest held-out value of each term."""
        held_out, rng = [], np.random.RandomState(self.seed)
        for train, test in inner_folds(self.codes, FOLDS, rng, self.groups):
            terms, winners = _evidence_and_winners(self._refit(train), self.X[test])
            held_out.append((terms, winners, self.codes[test]))
        if not held_out:  # Every class has one sample.
            return np.zeros(N_TERMS), np.zeros(N_TERMS), np.zeros(N_TERMS)
        terms, winners, truth = map(np.concatenate, zip(*held_out))
        coefficients = fit_coefficients(terms, winners, truth)
        return coefficients, terms.min(axis=(0, 1)), terms.max(axis=(0, 1))

    def _refit(self, train: Array) -> Voters:
        """Voters from the samples ``train`` alone, with the same numbers of subgroups."""
        X, counts = self.X[train], np.bincount(self.voters.owners)
        clustering = clone(self.voters.clustering)
        clustering.set_params(n_subgroups=counts, random_state=self.seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            clustering.fit(X, self.codes[train])
        return Voters(clustering, None if self.voters.are_centres else X, self.voters.k)
