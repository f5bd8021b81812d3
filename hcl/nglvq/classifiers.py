"""NGLVQ as a scikit-learn estimator: LVQ whose samples and prototypes are granular vectors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hcl._validation import Array, Seed, check_choice, check_number
from hcl.nglvq._fast import GranularPrototypes
from hcl.nglvq.granules import reference_values, rounding_slack
from hcl.nglvq.learning import Start
from hcl.nglvq.lvq import LVQClassifier


class NGLVQClassifier(LVQClassifier):
    """Learning vector quantisation on neighbourhood granules.

    New samples are granulated against the same reference values as the training samples. A value
    with no neighbour among them is treated as the nearest of them.

    Parameters
    ----------
    delta : float, default=0.3
        The neighbourhood's radius, for features scaled to [0, 1] (Eq. 2).
    distance : {"absolute", "relative"}, default="absolute"
        Eq. 12 or Eq. 11.
    prototypes_per_class : int, sequence, dict or None, default=None
        One number for all classes, one per class in sorted order, or one per label. The paper's
        experiments use 1. ``None`` begins with ``sqrt(n / 3)`` for a class of ``n`` samples, up to
        32. Unless ``as_printed``, it doubles these numbers, up to 64, if that raises the
        cross-validated accuracy of the k-means centres by more than two standard errors.
    learning_rate : float, default=0.2
        The initial learning rate (Eqs. 14 and 15), which decreases linearly to 0.
    max_iter : int or None, default=None
        The number of steps, each on one random sample. ``None`` is 100 per prototype, not counting
        those added by doubling. The paper's experiments use 200.
    init : {"auto", "k-means", "random", "stratified"} or callable, default="auto"
        The initialisation: as the means of k-means subgroups of each class (Eq. 13), as
        samples drawn regardless of their classes, or as samples drawn from each class.
        "auto" is "random" if ``as_printed``, and otherwise "k-means". A function is called as
        ``init(X, y, counts, random_state)``, with the scaled samples, their classes numbered from 0
        in order of appearance, and each class's number of prototypes. It returns one array of
        indices per prototype, which starts as those samples' mean and has the first one's class.
    scaling : {"auto", "rank", "min-max"}, transformer or None, default="auto"
        How features are mapped to [0, 1]: by the mean of the rank and a trimmed min-max scale, by
        Eq. 16, by a clone of a transformer, or not at all. "auto" is "min-max" if ``as_printed``,
        and otherwise "rank".
    as_printed : bool, default=False
        Follow the paper, and give the same answers as `hcl.nglvq.paper`. Besides the initialisation
        and scaling above, this makes every training sample a reference sample and leaves repulsion
        unbounded. By default there are 24 evenly spaced reference values, repulsion is kept weaker
        than attraction, and the prototypes' entries are clipped to [-1, 2].
    random_state : int, RandomState or None, default=None
        Controls the initial prototypes and the samples drawn.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    labels_ : ndarray of shape (n_samples,)
        Each training sample's cluster: the index of its nearest prototype.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        Each prototype's class.
    prototypes_per_class_ : ndarray of shape (n_classes,)
        The number of prototypes that each class has. With k-means initialisation, this is at most
        its number of distinct samples.
    reference_ : ndarray of shape (n_features, n_ranks)
        Each feature's reference values, scaled and sorted. They are all the training values if
        ``as_printed``, or if there are at most 24 samples.
    draws_ : ndarray of shape (n_prototypes + n_iter_,)
        The training samples drawn: one that each prototype started from, then one per step.
    data_min_, data_range_ : ndarray of shape (n_features,)
        The constants of Eq. 16.

    References
    ----------
    Jiang, Chen, Kong, Cai and Jiang (2022), doi:10.3233/JIFS-220092.

    Examples
    --------
    >>> from hcl import NGLVQClassifier
    >>> model = NGLVQClassifier(random_state=0).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> model.predict([[2], [100]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        delta: float = 0.3,
        *,
        distance: str = "absolute",
        prototypes_per_class: Any = None,
        learning_rate: float = 0.2,
        max_iter: int | None = None,
        init: str | Start = "auto",
        scaling: Any = "auto",
        as_printed: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            prototypes_per_class=prototypes_per_class,
            learning_rate=learning_rate,
            max_iter=max_iter,
            init=init,
            scaling=scaling,
            as_printed=as_printed,
            random_state=random_state,
            verbose=verbose,
        )
        self.delta = delta
        self.distance = distance

    @property
    def prototypes_(self) -> Array:
        """The prototypes as ``[prototype, feature, rank in reference_]``, built on request."""
        check_is_fitted(self)
        return self._prototypes.dense()

    def _fit_representation(self, X: Array, dtype: np.dtype) -> Callable[..., Any]:
        check_number("delta", self.delta, 0, 1)
        check_choice("distance", self.distance, "absolute", "relative")
        slack = np.full(X.shape[1], rounding_slack(dtype))
        if isinstance(self.scaling, str):  # A feature far from its origin is rounded more coarsely.
            span = np.where(self.data_range_ > 0, self.data_range_, np.inf)
            slack[:] = rounding_slack(dtype, 1 + np.abs(self.data_min_) / span)
        elif X.min() < -slack[0] or X.max() > 1 + slack[0]:
            raise ValueError("scaling must put the training samples in [0, 1], to granulate them.")
        self.reference_ = np.sort(X.T) if self.as_printed else reference_values(X)
        radii, relative = self.delta + slack, self.distance == "relative"
        return partial(GranularPrototypes, self.reference_, radii, relative)
