"""The three layers as one scikit-learn estimator."""

import sys
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from hcl._labels import number_classes
from hcl._validation import (
    Array,
    Seed,
    check_choice,
    check_count,
    check_number,
    draw_seed,
    read_queries,
    read_training,
    seeded_clone,
)
from hcl.hidden.candidates import (
    FEW_CELLS,
    MANY_CELLS,
    Candidate,
    Space,
    cells_candidate,
    clusters_candidate,
    final_cells,
    inner_splits,
    preferred,
)
from hcl.hidden.choice import balanced_union, choose_eps
from hcl.hidden.clustering import nearest
from hcl.hidden.probabilities import margins, smoothed_softmax
from hcl.hidden.reduction import Reduction
from hcl.hidden.training import Training
from hcl.hidden.union import NODE_LIMIT, Union, contingency, optimal_union

# With more samples than this and more dimensions, "auto" does not try DBSCAN: its spanning tree
# would dominate the running time, and one radius seldom suits so many dimensions.
TREE_SAMPLES, TREE_DIMENSIONS = 2000, 3
# With more classes than this, "auto" rounds the linear relaxation. Branching can take minutes.
EXACT_CLASSES = 4


class HiddenClassClassifier(ClassifierMixin, BaseEstimator):
    """Reduce, cluster, then unite the clusters for the highest critical sensitivity.

    A new sample takes the hidden class of the nearest clustered training sample, or of the nearest
    centre where the hidden classes are Voronoi cells. Whatever is "auto" is chosen by three-fold
    cross-validation within the training samples. The linear discriminant (Rao's) directions are
    refitted in each fold. Where a few centres per class are chosen, the training recall then
    decides their exact numbers.

    Parameters
    ----------
    reduction : {"auto", "rao", "whiten", "pca"} or None, default="auto"
        See `Reduction`. "auto" takes "rao" unless keeping every feature is clearly better, as it
        is when a class has several distant parts. With ``n_components``, the alternative is "pca".
        As printed, or if ``eps`` is a number and so has the unit of one space, "auto" is "rao".
    n_components : int or None, default=None
        The most dimensions to keep.
    eps : float or "auto", default="auto"
        DBSCAN's radius in the reduced space. "auto" takes the Voronoi cells of a few k-means
        centres per class, unless up to 32 per class, or a radius, is clearly better. With that
        many centres, or above four classes, it may round the union's linear relaxation instead of
        solving it exactly. Above 2,000 samples in more than three dimensions it tries no radius.
    min_samples : int, default=2
        The paper's ``k_min``. At 2, DBSCAN is single linkage.
    clusterer : scikit-learn clusterer or None, default=None
        Replaces DBSCAN, and with it ``eps`` and ``min_samples``. The label -1 marks an outlier.
    max_features, n_subsample, n_reduced : int, default=1000, 500, 50
        The subsampled reduction for very many features. See `Reduction`.
    as_printed : bool, default=False
        Keep the paper's scalings, leave outliers out of the union, and let "auto" choose among
        radii alone. By default each outlier joins the nearest cluster and is counted.
    random_state : int, RandomState or None, default=None
        Seeds the inner folds, k-means, the subsample and an unseeded clusterer.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    reduction_ : Reduction
        The fitted first layer. Its ``method`` says what "auto" chose.
    embedding_ : ndarray of shape (n_samples, n_dimensions)
        The reduced training samples.
    eps_ : float or None
        The radius used, or ``None`` with Voronoi cells or another clusterer.
    labels_ : ndarray of shape (n_samples,)
        Each training sample's cluster, or -1 for an outlier.
    hidden_classes_ : ndarray of shape (n_samples,)
        The same, after any outliers have been attached.
    union_ : Union
        The contingency table, in the order of ``classes_``, with its assignment and training
        scores. ``proven_optimal`` is false if the relaxation was rounded, or if the solver reached
        its limit. `fit` warns of the latter.
    temperature_ : float
        The temperature of the softmax in `predict_proba`.

    References
    ----------
    Hrebik and Kukal (2023), doi:10.1007/s10462-023-10430-6.

    Examples
    --------
    >>> from hcl import HiddenClassClassifier
    >>> model = HiddenClassClassifier(eps=3.0).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> model.predict([[2], [100]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        reduction: str | None = "auto",
        n_components: int | None = None,
        *,
        eps: float | str = "auto",
        min_samples: int = 2,
        clusterer: Any = None,
        max_features: int = 1000,
        n_subsample: int = 500,
        n_reduced: int = 50,
        as_printed: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.reduction = reduction
        self.n_components = n_components
        self.eps = eps
        self.min_samples = min_samples
        self.clusterer = clusterer
        self.max_features = max_features
        self.n_subsample = n_subsample
        self.n_reduced = n_reduced
        self.as_printed = as_printed
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the three layers. Samples of the same ``groups`` stay together in the inner folds."""
        check_choice("reduction", self.reduction, "auto", "rao", "whiten", "pca", None)
        if not self._eps_is_auto():
            check_number('eps, unless it is "auto",', self.eps, 0, above=True)
        check_count("min_samples", self.min_samples, 2)
        samples, labels = read_training(self, X, y)
        self._numbering, codes = number_classes(labels)
        self.classes_, rng = self._numbering.classes, check_random_state(self.random_state)
        if self.clusterer is None and self.min_samples > len(samples):
            raise ValueError(f"min_samples={self.min_samples} exceeds the {len(samples)} samples.")

        self._announce("Layer 1 of 3: the reduction")
        splits = inner_splits(samples, codes, groups, rng)
        spaces = [Space(reduction, samples, codes, splits) for reduction in self._reductions()]

        self._announce("Layer 2 of 3: the hidden classes")
        tries_cells = self._eps_is_auto() and self.clusterer is None and not self.as_printed
        seed = draw_seed(rng)
        if tries_cells:
            chosen = self._cells_or_clusters(spaces, seed)
        else:
            first, *others = (self._clusters(space, seed) for space in spaces)
            chosen = preferred(first, others)
        self.reduction_, self.embedding_ = chosen.space.reduction, chosen.space.Z
        self.eps_, self.temperature_ = chosen.eps, chosen.temperature()
        layer = chosen.clusters or final_cells(chosen.space, chosen.n_centres, seed)
        self._points, self._labels, self.labels_, self.hidden_classes_ = layer

        self._announce("Layer 3 of 3: the union")
        many_classes = tries_cells and len(self.classes_) > EXACT_CLASSES
        self._unite(codes, rounded=chosen.n_centres == MANY_CELLS or many_classes)
        return self

    def predict_hidden(self, X: ArrayLike) -> Array:
        """Each sample's hidden class."""
        Z = self._reduce(X)
        return self._labels[nearest(self._points, Z)]

    def predict(self, X: ArrayLike) -> Array:
        """The class to which the union assigns each sample's hidden class."""
        hidden = self.predict_hidden(X)
        return self.classes_[self.union_.assignment[hidden]]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each class's probability, if all classes were equally frequent.

        The union protects a rare class as much as a common one, and so do these probabilities, like
        those of a model with ``class_weight="balanced"``. For the training set's class frequencies,
        multiply each column by its class's size, and divide each row by its sum. The largest may
        then differ from `predict`.

        They are a softmax of ``-sqrt(d**2 - d_min**2) / temperature_``. Here ``d`` is the distance
        to the nearest centre or clustered sample that is assigned to the class, and ``d_min`` is
        the predicted class's. The temperature is fitted to the inner folds' held-out samples, and
        one pseudo-count per class keeps the probabilities above zero.
        """
        Z = self._reduce(X)
        owners = self._numbering.encode(self.classes_)[self.union_.assignment[self._labels]]
        found = margins(self._points, owners, Z, len(self.classes_))
        probabilities = smoothed_softmax(found, self.temperature_, len(self.embedding_))
        # A sample on the boundary has equal probabilities, and `predict` breaks that tie.
        return self._numbering.probabilities(probabilities, owners[nearest(self._points, Z)])

    def _reduce(self, X: ArrayLike) -> Array:
        samples = read_queries(self, X)
        return self.reduction_.transform(samples)

    def _announce(self, step: str) -> None:
        if self.verbose:
            print(step, file=sys.stderr, flush=True)

    def _eps_is_auto(self) -> bool:
        return isinstance(self.eps, str) and self.eps == "auto"

    def _reductions(self) -> list[Reduction]:
        """The first layers to try, the preferred one first."""
        has_radius = self.clusterer is None and not self._eps_is_auto()
        methods: list[str | None]
        if self.reduction != "auto":
            methods = [self.reduction]
        elif self.as_printed or has_radius:
            methods = ["rao"]
        else:
            methods = ["rao", None if self.n_components is None else "pca"]
        names = Reduction().get_params().keys() - {"method"}
        shared = {name: getattr(self, name) for name in names}
        return [Reduction(method, **shared).set_output(transform="default") for method in methods]

    def _clusters(self, space: Space, seed: int) -> Candidate:
        training = Training(
            space.Z,
            space.codes,
            attach_outliers=not self.as_printed,
            merge_duplicates=self.clusterer is None,  # Another clusterer may split duplicates.
        )
        if self.clusterer is not None:
            return clusters_candidate(space, training, self._other_clusters(space.Z, seed))
        tree = training.tree(self.min_samples)
        if self._eps_is_auto():
            folds = [fold.test for fold in space.folds]
            eps, _ = choose_eps(training, tree, folds, space.neighbours)
        else:
            eps = float(self.eps)
        return clusters_candidate(space, training, tree.labels(eps), eps)

    def _cells_or_clusters(self, spaces: list[Space], seed: int) -> Candidate:
        counts = FEW_CELLS, MANY_CELLS
        # A generator, so that the others are not built if the first cannot be beaten.
        candidates = (cells_candidate(space, count, seed) for space in spaces for count in counts)
        cells = preferred(next(candidates), candidates)

        def may_gain_from_clusters(space: Space) -> bool:
            too_large = len(space.Z) > TREE_SAMPLES and space.Z.shape[1] > TREE_DIMENSIONS
            if too_large or cells.recall_to_beat >= 1:
                return False
            # DBSCAN needs gaps between the classes, and with gaps the 1-NN rule does well.
            return space.mean_recall(space.codes[space.neighbours]) > cells.recall

        promising = filter(may_gain_from_clusters, spaces)
        return preferred(cells, [self._clusters(space, seed) for space in promising])

    def _unite(self, codes: Array, rounded: bool) -> None:
        hidden = self.hidden_classes_
        table = contingency(codes, hidden, len(self.classes_), hidden.max() + 1)
        union = optimal_union(table, node_limit=0 if rounded else NODE_LIMIT)
        if not union.proven_optimal:  # The rounded union can be worse than `balanced_union`.
            plain = Union(table, balanced_union(table))
            union = max(union, plain, key=lambda u: (u.critical_sensitivity, u.accuracy))
        self.union_ = Union(
            self._numbering.to_sorted_order(table),
            self._numbering.places(union.assignment),
            union.proven_optimal,
        )
        if not union.proven_optimal and not rounded:
            message = "The solver reached its limit: the union is not proven optimal."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _other_clusters(self, Z: Array, seed: int) -> Array:
        if not hasattr(self.clusterer, "fit_predict"):
            raise ValueError(f"clusterer must have a fit_predict method; got {self.clusterer!r}.")
        clusterer = seeded_clone(self.clusterer, seed)
        labels = np.array(clusterer.fit_predict(Z), dtype=int).clip(min=-1)
        labels[labels >= 0] = np.unique(labels[labels >= 0], return_inverse=True)[1]
        return labels
