"""What it takes to wrap any classifier, given any kind of table."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import has_fit_parameter

from hcl._validation import Array


def take_samples(data: Any, index: Array) -> Any:
    """Some samples of any kind of ``X``. scikit-learn's own function for this is private."""
    if isinstance(data, list | tuple):
        return [data[i] for i in index]
    if hasattr(data, "iloc"):
        return data.iloc[index]
    return data.take(index) if hasattr(data, "num_rows") else data[index]  # Arrow, or an array.


def take_params(params: dict[str, Any], index: Array, n_samples: int) -> dict[str, Any]:
    """The keywords of a ``fit`` on some samples. A value with one entry per sample is cut to those."""
    return {
        name: np.asarray(value)[index] if np.shape(value)[:1] == (n_samples,) else value
        for name, value in params.items()
    }


def settings_named(model: Any, *names: str) -> dict[str, Any]:
    """A model's parameters of these ``names``, even inside a pipeline, unless they are None."""
    settings = {key: value for key, value in model.get_params().items() if value is not None}
    return {key: value for key, value in settings.items() if key.rpartition("__")[2] in names}


def _keywords(model: Any, name: str) -> list[str]:
    """The keywords under which a model's ``fit``, or those of a pipeline's steps, take ``name``."""
    if isinstance(model, Pipeline):
        return [f"{step}__{key}" for step, part in model.steps for key in _keywords(part, name)]
    return [name] if hasattr(model, "fit") and has_fit_parameter(model, name) else []


def decision_scores(model: Any, X: Any) -> Array:
    """``decision_function`` with a column per class. Refuses one that scores pairs of classes."""
    scores = model.decision_function(X)
    if scores.ndim == 1:
        return np.c_[-scores, scores] / 2
    inner = model.estimator if isinstance(model, FrozenEstimator) else model
    shapes = settings_named(getattr(inner, "best_estimator_", inner), "decision_function_shape")
    if "ovo" in shapes.values():
        raise ValueError('estimator must score each class: use decision_function_shape="ovr".')
    return scores


class Wrapper(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """The base of the classifiers that pass metadata, such as ``groups``, on to an ``estimator``."""

    def _wrapped(self) -> Any:
        return self.estimator

    def get_metadata_routing(self) -> MetadataRouter:
        """How metadata reaches this estimator and its model."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return router.add(estimator=self._wrapped(), method_mapping=mapping)

    def _route(self, params: dict[str, Any], **metadata: ArrayLike | None) -> dict[str, Any]:
        """The keywords for the model's ``fit``: the ``params``, and any ``metadata`` that it takes."""
        given = {name: np.asarray(value) for name, value in metadata.items() if value is not None}
        if get_config()["enable_metadata_routing"]:
            return process_routing(self, "fit", **given, **params)["estimator"]["fit"]
        taken = {key: given[name] for name in given for key in _keywords(self._wrapped(), name)}
        return params | taken
