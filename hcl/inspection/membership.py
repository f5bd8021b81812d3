"""Which of a fitted classifier's subgroups each sample belongs to."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from hcl._validation import Array, read_queries
from hcl.beyond.columns import as_numbers, read_table
from hcl.beyond.soft_granules import SoftNGLVQClassifier
from hcl.beyond.soft_neighbors import SoftDCKNNClassifier
from hcl.beyond.subgroups import SubgroupClassifier
from hcl.beyond.wrapping import decision_scores
from hcl.dcknn import steps
from hcl.dcknn.classifiers import DCKNNClassifier, KMeansKNNClassifier
from hcl.hidden.classifier import HiddenClassClassifier
from hcl.nglvq.classifiers import LVQClassifier, NGLVQClassifier


def _kmeans_costs(model: KMeansKNNClassifier, X: Any) -> Array:
    """Eq. 4: the squared distances to the subgroups' means."""
    scaled = model.clustering_.scaler_(read_queries(model, X))
    return np.column_stack([np.square(scaled - mean).sum(1) for mean in model.clustering_.means_])


def _dcknn_costs(model: DCKNNClassifier, X: Any) -> Array:
    """Eq. 20: each sample's term of the criterion, were it in each subgroup."""
    fitted = model.clustering_
    scaled, floor = fitted.scaler_(read_queries(model, X)), fitted._rules().floor
    costs = np.empty((len(scaled), len(fitted.subgroup_classes_)))
    for label, opposite in zip(fitted.classes_, fitted.opposite_centres_):
        in_class = fitted.subgroup_classes_ == label
        gaps, weights = fitted.centroids_[in_class] - opposite, fitted.weights_[in_class]
        slopes = np.divide(1, gaps, out=np.zeros_like(gaps), where=gaps**2 > steps.ON_THE_POLE)
        powers = (weights / weights.max()) ** fitted.beta
        costs[:, in_class] = steps.row_costs(scaled - opposite, slopes, powers, floor)
    return costs


def _soft_dcknn_costs(model: SoftDCKNNClassifier, X: Any) -> Array:
    """The squared distances to the subgroups' means, in the space where k-means found them."""
    numbers = as_numbers(model._samples.columns, read_table(model, X))
    points = model._standardise(np.hstack(model._coordinates(numbers)))
    means = [model._index.points[part].mean(axis=0) for part in model._index.slices]
    return np.column_stack([np.square(points - mean).sum(axis=1) for mean in means])


def _wrapped_costs(model: SubgroupClassifier, X: Any) -> Array:
    """Lowest for the subgroup that the wrapped classifier favours most."""
    wrapped, queries = model.estimator_, model._queries(X)
    if hasattr(wrapped, "predict_proba"):
        return -wrapped.predict_proba(queries)
    if hasattr(wrapped, "decision_function"):
        return -decision_scores(wrapped, queries)
    return -np.eye(len(model.subgroup_classes_))[wrapped.predict(queries)]


def _last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """A pipeline's classifier, and the samples as they reach it."""
    while isinstance(model, Pipeline):
        *before, model = (step for _, step in model.steps)
        for step in before:
            if hasattr(step, "transform"):  # Neither "passthrough" nor a resampler has one.
                X = step.transform(X)
    return model, X


def _best_of_own_class(costs: Array, classes: Array, y: Array) -> tuple[Array, Array]:
    """Each sample's subgroup of lowest ``costs[sample, subgroup]`` in its class, and ``classes``."""
    return np.where(y[:, None] == classes, costs, np.inf).argmin(axis=1), classes


def membership(model: Any, X: Any, y: Array) -> tuple[Array, Array]:
    """Each sample's subgroup, and each subgroup's class."""
    check_is_fitted(model)
    known = getattr(model, "classes_", y)
    if unknown := set(y.tolist()) - set(known.tolist()):
        raise ValueError(f"y holds classes that the model does not know: {unknown}.")
    model, X = _last_step(model, X)
    match model:
        case NGLVQClassifier() | LVQClassifier():
            return np.asarray(model.transform(X)).argmin(axis=1), model.prototype_labels_
        case HiddenClassClassifier():
            return model.predict_hidden(X), model.classes_[model.union_.assignment]
        case DCKNNClassifier():
            return _best_of_own_class(_dcknn_costs(model, X), model.subgroup_classes_, y)
        case KMeansKNNClassifier():
            return _best_of_own_class(_kmeans_costs(model, X), model.subgroup_classes_, y)
        case SoftNGLVQClassifier():
            return _best_of_own_class(-model.prototype_scores(X), model.prototype_labels_, y)
        case SoftDCKNNClassifier():
            return _best_of_own_class(_soft_dcknn_costs(model, X), model.subgroup_classes_, y)
        case SubgroupClassifier():
            return _best_of_own_class(_wrapped_costs(model, X), model.subgroup_classes_, y)
    raise TypeError(
        f"{type(model).__name__} has no subgroups to describe. Pass a fitted NGLVQClassifier, "
        "LVQClassifier, HiddenClassClassifier, DCKNNClassifier, KMeansKNNClassifier, "
        "SoftNGLVQClassifier, SoftDCKNNClassifier or SubgroupClassifier, or a pipeline that ends "
        "in one. For a search, pass its best_estimator_."
    )
