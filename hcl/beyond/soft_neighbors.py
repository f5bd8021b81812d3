"""Subgroup weights that are learnt from the likelihood of a soft vote."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.utils import check_random_state

from hcl._scaling import Scaler
from hcl._validation import Array, Seed, check_choice, check_count, check_number, draw_seed
from hcl.beyond.columns import TableClassifier, as_numbers, column_names, number_names, read_table
from hcl.beyond.coordinates import Coordinates
from hcl.beyond.optimiser import descend
from hcl.beyond.subgroups import class_of_subgroups, split_classes
from hcl.beyond.weighted_samples import WeightedSamples, read_weighted_samples
from hcl.dcknn.neighbors import NeighborIndex

LABEL_NOISE = 0.01  # The chance of a wrong label. It bounds the loss of any one sample.
START, RAO_START = 4, 5  # The weights' sum at the start, and how much more Rao's coordinates get.
RAO_DILUTION = 40  # More coordinates than this do not lower the starting weight of Rao's.
QUERIES, VOTERS = 500, 10_000  # The loss is taken over subsamples of these sizes.
QUERIES_PER_CLASS = 20  # On average, where classes are many. The draw is not stratified.
# Beyond these, a weight would overflow single precision and a vote would underflow it.
LARGEST_LOG_WEIGHT, LARGEST_GAP = 15, 40


def vote_loss(
    weights: Array, queries: Array, voters: Array, votes: Array, agree: Array, query_weights: Array
) -> tuple[float, Array]:
    """The cross-entropy of the queries' classes, and its gradient in ``weights``.

    ``weights[voter]`` are that voter's in Eq. 22. Its vote is ``votes[query, voter]`` times
    ``exp(-distance)``, and ``agree[query, voter]`` says whether the two share a class.
    """
    # Expanding (q - x)^2 makes all distances one matrix product, and the gradient another.
    powers = np.hstack([queries**2, -2 * queries, np.ones_like(queries[:, :1])])
    factors = np.column_stack([weights, weights * voters, np.vecdot(weights, voters**2)])
    distances = np.where(votes > 0, powers @ factors.T, np.inf)
    distances -= distances.min(axis=1, keepdims=True)
    proportions = votes * np.exp(-np.minimum(distances, LARGEST_GAP))
    proportions /= proportions.sum(axis=1, keepdims=True)
    correct = np.vecdot(proportions, agree)
    # A longer distance costs likelihood if the voter agrees, and gains it if not.
    per_query = query_weights / (correct + LABEL_NOISE)
    slopes = proportions * (agree - correct[:, None]) * per_query[:, None]
    squares, linear, ones = np.split(slopes.T @ powers, [voters.shape[1], -1], axis=1)
    loss = -query_weights.astype(float) @ np.log(correct + LABEL_NOISE)
    return loss, squares + linear * voters + ones * voters**2


def _leave_one_out_problem(
    samples: WeightedSamples, points: Array, seed: int
) -> tuple[Array, list[Array]]:
    """Draw queries and voters. Returns the voters, and `vote_loss`'s arguments after the first."""
    shuffled = np.random.default_rng(seed).permutation(len(points))
    queries = shuffled[: max(QUERIES, QUERIES_PER_CLASS * len(samples.numbering.classes))]
    voters = shuffled[:VOTERS]
    # One copy of the query does not vote on it, and nor does any sample of its subject.
    counts = np.maximum(samples.counts[voters] - (queries[:, None] == voters), 0)
    if samples.subjects is not None:
        counts[samples.subjects[queries, None] == samples.subjects[voters]] = 0
    votes = (counts * samples.class_weights[voters]).astype(np.float32)
    has_voters = votes.any(axis=1)
    queries, votes = queries[has_voters], votes[has_voters]
    agree = samples.codes[queries, None] == samples.codes[voters]
    arguments = points[queries], points[voters], votes, agree, samples.weights[queries]
    return voters, [argument.astype(np.float32, copy=False) for argument in arguments]


class SoftDCKNNClassifier(TableClassifier):
    """DC-KNN's weights, learnt as neighbourhood components analysis learns its own. This is ours.

    A training sample votes with the strength ``exp(-distance)``, under its subgroup's weights.
    Their logarithms move from the starting values by ``a + u[feature] + s * v[subgroup, feature]``,
    with a ridge on ``u`` and ``v``. They minimise the cross-entropy of the leave-one-out vote.
    The table may hold text, categories, booleans and missing values. Each category becomes an
    indicator feature, and a missing number becomes the median and an indicator.

    Parameters
    ----------
    n_neighbors : int, default=50
        The most distinct training samples that vote on a new sample.
    n_subgroups : int, sequence or dict, default=3
        One number for all classes, one per class in sorted order, or one per label.
    alpha : float, default=3.0
        The strength of the ridge. Larger values keep the weights more nearly equal. With fewer
        than 25 samples per feature, the ridge on the features' parts grows in proportion to the
        shortfall, and also holds back a positive ``a``.
    subgroup_deviation : float, default=0.5
        ``s``, which sets how far a subgroup's log-weights may deviate from the shared ones. With 0,
        all subgroups have the same weights.
    rao : bool, default=True
        Whether to add Rao's coordinates, the linear discriminant (LDA) projection, as features.
    scaling : {"rank", "standard"}, default="rank"
        Whether, before it is standardised, a feature is scaled as in `SoftNGLVQClassifier`.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the samples' weights, both as voters and in the likelihood.
    max_iter : int, default=12
        The most steps of L-BFGS. Stopping there is part of the method, and gives no warning.
    random_state : int, RandomState or None, default=None
        Decides the subgroups, the folds for Rao's coordinates, and the samples in the likelihood.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    subgroup_classes_ : ndarray of shape (n_subgroups,)
        Each subgroup's class.
    weights_ : ndarray of shape (n_subgroups, n_features)
        The weights of the features, after ``scaling``.
    weight_names_ : list of str
        The features' names. A table of numbers with none missing has one feature per column.
    categories_, columns_ : list
        As in `SoftNGLVQClassifier`.
    rao_weights_ : ndarray of shape (n_subgroups, n_discriminants)
        The weights of Rao's standardised coordinates.
    n_iter_ : int
        The steps taken.

    References
    ----------
    Goldberger, Roweis, Hinton and Salakhutdinov (2005), Neighbourhood components analysis.

    Examples
    --------
    >>> from hcl import SoftDCKNNClassifier
    >>> model = SoftDCKNNClassifier(random_state=0).fit([[0], [1], [8], [9]], list("aabb"))
    >>> model.predict([[2], [100]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        n_neighbors: int = 50,
        *,
        n_subgroups: Any = 3,
        alpha: float = 3.0,
        subgroup_deviation: float = 0.5,
        rao: bool = True,
        scaling: str = "rank",
        class_weight: Any = None,
        max_iter: int = 12,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_subgroups = n_subgroups
        self.alpha = alpha
        self.subgroup_deviation = subgroup_deviation
        self.rao = rao
        self.scaling = scaling
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the weights. In doing so, no sample gets a vote from one of its own ``groups``."""
        check_count("n_neighbors", self.n_neighbors)
        check_number("alpha", self.alpha, 0)
        check_number("subgroup_deviation", self.subgroup_deviation, 0)
        check_choice("rao", self.rao, False, True)
        check_choice("scaling", self.scaling, "rank", "standard")
        check_count("max_iter", self.max_iter)
        samples = read_weighted_samples(self, X, y, sample_weight, groups)
        self._samples, self.columns_ = samples, samples.columns
        self.weight_names_ = number_names(samples.columns, column_names(self))
        self.classes_ = samples.numbering.classes
        seed = draw_seed(check_random_state(self.random_state))
        self._coordinates = Coordinates(samples, self.rao, self.scaling, seed)
        coordinates = np.hstack(self._coordinates.training)
        self._standardise = Scaler(coordinates)
        points = self._standardise(coordinates)

        counts = samples.numbering.counts("n_subgroups", self.n_subgroups)
        subgroups = split_classes(points, samples.codes, counts, seed, min_size=1)
        owners = class_of_subgroups(subgroups, samples.codes)
        self.subgroup_classes_ = samples.numbering.decode(owners)

        weights = self._learn(points, subgroups, seed)
        self.weights_, self.rao_weights_ = np.hsplit(weights, [len(self.weight_names_)])
        self._index = NeighborIndex(points, subgroups, weights, min(self.n_neighbors, len(points)))
        return self

    def _learn(self, points: Array, subgroups: Array, seed: int) -> Array:
        """The weights ``[subgroup, coordinate]`` that minimise the loss and its ridge."""
        voters, loss_data = _leave_one_out_problem(self._samples, points, seed)
        members = np.eye(subgroups.max() + 1, dtype=np.float32)[subgroups[voters]]
        m, deviation = points.shape[1], self.subgroup_deviation
        is_feature = np.arange(m) < len(self.weight_names_)
        start = START * np.where(is_feature, 1 / m, RAO_START / min(m, RAO_DILUTION))
        # Shrinking a parameter's effect is the same as strengthening its ridge.
        shrinkage = np.where(is_feature, self._coordinates.ridge_factor**-0.5, 1)
        sharpening_ridge = self.alpha * (self._coordinates.ridge_factor - 1)

        def weights_from(parameters: Array) -> Array:
            a, u, v = parameters[0], parameters[1 : m + 1], parameters[m + 1 :].reshape(-1, m)
            change = a + shrinkage * (u + deviation * v)
            return start * np.exp(np.minimum(change, LARGEST_LOG_WEIGHT))

        def objective(parameters: Array) -> tuple[float, Array]:
            weights = weights_from(parameters)
            loss, by_voter = vote_loss(weights[subgroups[voters]].astype(np.float32), *loss_data)
            by_log = (members.T @ by_voter) * weights
            by_part = shrinkage * by_log
            by_a, by_u, by_v = by_log.sum(), by_part.sum(axis=0), deviation * by_part
            gradient = np.r_[by_a, by_u, by_v.ravel()]
            ridges = np.full(len(parameters), float(self.alpha))
            ridges[0] = sharpening_ridge if parameters[0] > 0 else 0
            return loss + ridges @ parameters**2 / 2, gradient + ridges * parameters

        zeros = np.zeros(1 + m + members.shape[1] * m)
        best, self.n_iter_ = descend(objective, zeros, self.max_iter, self.verbose)
        return weights_from(best)

    def _vote(self, X: ArrayLike) -> tuple[Array, Array, Array]:
        """The nearest samples' distances, their indices, and their proportions of the vote."""
        coded = read_table(self, X)
        queries = as_numbers(self.columns_, coded)
        points = self._standardise(np.hstack(self._coordinates(queries)))
        distances, found = self._index.query(points, self.verbose)
        return distances, found, softmax(np.log(self._samples.weights[found]) - distances, axis=1)

    def kneighbors(self, X: ArrayLike) -> tuple[Array, Array]:
        """The weighted squared distances to the nearest distinct samples, and their indices.

        Where Rao's coordinates were cross-fitted, a training sample is not at distance 0 from itself.
        """
        distances, found, _ = self._vote(X)
        return distances, self._samples.indices[found]

    def neighbor_votes(self, X: ArrayLike) -> tuple[Array, Array]:
        """Those neighbours' proportions of the vote, and their indices."""
        _, found, proportions = self._vote(X)
        return proportions, self._samples.indices[found]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each class's proportion of the vote. One per cent is spread evenly, so that none is 0."""
        _, found, proportions = self._vote(X)
        by_class = np.full((len(found), len(self.classes_)), LABEL_NOISE / len(self.classes_))
        queries = np.arange(len(found))[:, None]
        np.add.at(by_class, (queries, self._samples.codes[found]), proportions)
        return self._samples.numbering.probabilities(by_class, by_class.argmax(axis=1))
