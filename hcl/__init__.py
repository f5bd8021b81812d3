"""Clustering inside classification: NGLVQ, hidden classes and DC-KNN.

The public names load on first use, so that the command line starts without scikit-learn.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "granulate": "nglvq.granules",
    "NGLVQClassifier": "nglvq.classifiers",
    "LVQClassifier": "nglvq.lvq",
    "Reduction": "hidden.reduction",
    "optimal_union": "hidden.union",
    "Union": "hidden.union",
    "HiddenClassClassifier": "hidden.classifier",
    "epsilon_sweep": "hidden.sweep",
    "DynamicClustering": "dcknn.clustering",
    "DCKNNClassifier": "dcknn.classifiers",
    "KMeansKNNClassifier": "dcknn.classifiers",
    "SoftNGLVQClassifier": "beyond.soft_granules",
    "SoftDCKNNClassifier": "beyond.soft_neighbors",
    "SubgroupClassifier": "beyond.subgroups",
    "CriticalSensitivityClassifier": "beyond.worst_class",
    "describe_subgroups": "inspection.subgroups",
    "plot_subgroups": "inspection.subgroups",
    "plot_curves": "inspection.curves",
    "preprocessor": "preprocessing",
    "critical_sensitivity": "metrics",
    "purity": "metrics",
    "load_dataset": "study.datasets",
    "compare": "experiments.compare",
    "load_rows": "study.datasets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hcl' has no attribute {name!r}")
    return getattr(import_module(f"hcl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
