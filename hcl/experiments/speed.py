"""Timing `hcl` against each ``paper.py`` and scikit-learn, after checking that both agree.

Each ``time_...`` function is one task of the record, so its two times come from the same machine.
"""

import time
import tracemalloc
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn import clone
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from hcl._validation import Array
from hcl.dcknn import paper as dcknn_paper
from hcl.dcknn.classifiers import DCKNNClassifier
from hcl.hidden import paper as hidden_paper
from hcl.hidden.reduction import Reduction
from hcl.hidden.sweep import edge_radii, epsilon_sweep
from hcl.hidden.union import Union, contingency, optimal_union
from hcl.nglvq import granules
from hcl.nglvq import paper as nglvq_paper
from hcl.nglvq.classifiers import NGLVQClassifier
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation
from hcl.study.parallel import grid_table

EQUAL_WEIGHTS = 1e12  # A beta so large that DC-KNN1 is KNN.
PAPERS_NGLVQ: dict[str, Any] = {"delta": 0.2, "prototypes_per_class": 1, "max_iter": 200}
BUDGET, MAX_CALLS = 0.3, 30  # A call is repeated until either this time or this number is reached.


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, and the best time in seconds of a few calls."""
    times: list[float] = []
    while sum(times) < BUDGET and len(times) < MAX_CALLS:
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    return result, min(times)


def measure(
    task: Callable[..., pd.DataFrame], cases: Mapping[str, tuple[Any, ...]]
) -> pd.DataFrame:
    """Run a task on the arguments of each case, one at a time so that none slows another."""
    return grid_table(task, [({"work": work}, case) for work, case in cases.items()], "timings", 1)


def ratios(times: pd.DataFrame) -> pd.DataFrame:
    """Both times in milliseconds, and the baseline's over ours."""
    plain, ours = 1000 * times["baseline_seconds"], 1000 * times["hcl_seconds"]
    return times[["work"]].assign(baseline_ms=plain, hcl_ms=ours, times_faster=plain / ours)


def _times(plain: float, ours: float, agree: Any) -> pd.DataFrame:
    if not np.all(agree):
        raise AssertionError("hcl and the baseline disagree.")
    return pd.DataFrame({"baseline_seconds": [plain], "hcl_seconds": [ours]})


def synthetic(
    n_samples: int, n_features: int, seed: int, n_classes: int = 3
) -> tuple[Array, Array]:
    """A dataset with up to ten informative features."""
    features = {"n_informative": min(n_features, 10), "n_redundant": 0}
    return make_classification(
        n_samples, n_features, n_classes=n_classes, random_state=seed, **features
    )


def time_nglvq(data: Dataset | int, distance: str, seed: int) -> pd.DataFrame:
    """NGLVQ at the paper's settings, on a dataset or on so many synthetic samples."""
    X, y = synthetic(data, 10, seed) if isinstance(data, int) else evaluation.arrays(data)
    model = NGLVQClassifier(distance=distance, as_printed=True, random_state=seed, **PAPERS_NGLVQ)
    _, ours = timed(model.fit, X, y)
    function = getattr(granules, f"{distance}_distance")
    printed = partial(nglvq_paper.nglvq, distance=function, random_state=seed)
    result, plain = timed(printed, X, y, y.max() + 1, model.delta)
    return _times(plain, ours, agree=result.clusters == model.labels_)


def _printed_union(F: Array) -> Union:
    return hidden_paper.second_program(F, hidden_paper.first_program(F))


def time_union(data: Dataset | None, n_cells: int, seed: int) -> pd.DataFrame:
    """The optimal union of a dataset's k-means cells or, without one, of two thoroughly mixed rows."""
    if data is None:
        F = np.random.default_rng(seed).integers(1, 20, (2, n_cells))
    else:
        X, y = evaluation.arrays(data)
        hidden = KMeans(n_cells, random_state=seed).fit_predict(Reduction().fit_transform(X, y))
        F = contingency(y, hidden, data.n_classes, n_cells)
    union, ours = timed(optimal_union, F)
    optimum, plain = timed(_printed_union, F)
    same_worst = union.critical_sensitivity == optimum.critical_sensitivity
    return _times(plain, ours, agree=same_worst and union.accuracy == optimum.accuracy)


def _printed_sweep(X: Array, y: Array, radii: Array, sizes: list[int]) -> list[float]:
    """The training critical sensitivity at each setting. Equal tables are solved once."""
    x_0, W = hidden_paper.reduce(X, y)
    Z, scores = (X - x_0) @ W, []
    solved = {b"": 0.0}  # With no cluster, the table is empty.
    for k_min, eps in product(sizes, radii):
        hidden = hidden_paper.dbscan(Z, eps, k_min)
        F = contingency(y, hidden, y.max() + 1, hidden.max() + 1)
        if F.tobytes() not in solved:
            solved[F.tobytes()] = _printed_union(F).critical_sensitivity
        scores.append(solved[F.tobytes()])
    return scores


def time_sweep(data: Dataset, spacing: str, n_radii: int, seed: int) -> pd.DataFrame:
    """One fold of a leave-one-out sweep, against DBSCAN and PuLP for each setting."""
    X, y = evaluation.arrays(data)
    radii, sizes = np.linspace(0.01, 1.26, n_radii), [2, 3, 4, 5]
    if spacing == "dense":
        radii = edge_radii(Reduction(as_printed=True).fit_transform(X, y), n_radii)
    left_out = np.random.default_rng(seed).permutation(len(y))[:10]
    folds = [(np.delete(np.arange(len(y)), sample), [sample]) for sample in left_out]
    _, ours = timed(partial(epsilon_sweep, cv=folds, as_printed=True), X, y, radii, sizes)
    train = folds[0][0]
    expected, plain = timed(_printed_sweep, X[train], y[train], radii, sizes)
    found = epsilon_sweep(X[train], y[train], radii, sizes, as_printed=True)[evaluation.SE]
    return _times(plain, ours / len(folds), agree=np.isclose(found, expected))


def _halves(n: int, n_features: int, seed: int, n_classes: int = 3) -> tuple[Array, Array, Array]:
    """``n`` standardised samples, their classes, and as many queries."""
    X, y = synthetic(2 * n, n_features, seed, n_classes)
    X = StandardScaler().fit(X[:n]).transform(X)
    return X[:n], y[:n], X[n:]


def time_dcknn(n_samples: int, seed: int) -> pd.DataFrame:
    """A fit of DC-KNN1 as printed and its predictions, against its ``paper.py``."""
    X, y, new = _halves(n_samples, 20, seed)
    model = DCKNNClassifier(5, as_printed=True, random_state=seed)
    found, ours = timed(lambda: model.fit(X, y).predict(new))
    expected, plain = timed(partial(dcknn_paper.dc_knn, random_state=seed), X, y, new, 5)
    return _times(plain, ours, agree=found == expected)


def time_search(n_samples: int, n_features: int, seed: int) -> pd.DataFrame:
    """DC-KNN1's prediction against scikit-learn's KNN, which has no weights to apply."""
    X, y, new = _halves(n_samples, n_features, seed)
    knn, model = KNeighborsClassifier().fit(X, y), DCKNNClassifier(random_state=seed).fit(X, y)
    even = DCKNNClassifier(beta=EQUAL_WEIGHTS, random_state=seed).fit(X, y)
    agree = even.kneighbors(new[:1000])[1] == knn.kneighbors(new[:1000])[1]
    return _times(timed(knn.predict, new)[1], timed(model.predict, new)[1], agree)


def _knn_at_every_k(knn: KNeighborsClassifier, y: Array, new: Array) -> Array:
    """``[K - 1, query]``: the predictions for every K, from one search and a cumulative vote."""
    votes = np.eye(y.max() + 1, dtype=np.int16)[y[knn.kneighbors(new, return_distance=False)]]
    return votes.cumsum(axis=1).argmax(axis=2).T


def time_every_k(n_samples: int, seed: int) -> pd.DataFrame:
    """Predictions for K from 1 to 20, against one scikit-learn search and a cumulative vote."""
    X, y, new = _halves(n_samples, 30, seed, n_classes=2)
    new = new[: n_samples // 4]
    model = DCKNNClassifier(20, beta=EQUAL_WEIGHTS, random_state=seed).fit(X, y)
    expected, plain = timed(_knn_at_every_k, KNeighborsClassifier(20).fit(X, y), y, new)
    found, ours = timed(lambda: np.array(list(model.staged_predict(new))))
    # An even K can give a tied vote, which the two break differently.
    return _times(plain, ours, agree=found[::2] == expected[::2])


def time_defaults(methods: Mapping[str, Any], n: int, seed: int) -> pd.DataFrame:
    """A fit on ``n`` samples of 20 classes, and predictions. The first method is the baseline."""
    X, y = synthetic(n + n // 4, 18, seed, n_classes=20)

    def accuracy(model: Any) -> float:
        return clone(model).fit(X[:n], y[:n]).score(X[n:], y[n:])

    scores, seconds = zip(*(timed(accuracy, model) for model in methods.values()))
    table = pd.DataFrame({"method": list(methods), "accuracy": scores, "hcl_seconds": seconds})
    return table.assign(baseline_seconds=seconds[0])


def time_growth(
    model: Any, sizes: list[int], n_features: int, n_classes: int, seed: int
) -> pd.DataFrame:
    """The time of a fit on each number of samples, and the most memory that it holds."""
    rows = []
    for size in sizes:
        X, y = synthetic(size, n_features, seed, n_classes)
        fitted, seconds = timed(clone(model).fit, X, y)
        tracemalloc.start()
        clone(model).fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        if isinstance(fitted, Pipeline) and isinstance(fitted[-1], DBSCAN):
            tree = KDTree(fitted[:-1].transform(X))  # Its lists of neighbours escape tracemalloc.
            peak += np.dtype(np.intp).itemsize * tree.count_neighbors(tree, fitted[-1].eps)
        rows.append((size, seconds, peak / 1e6, X.nbytes / 1e6))
    return pd.DataFrame(rows, columns=["rows", "seconds", "megabytes", "input_megabytes"])


def tenfold_growth(measured: pd.DataFrame) -> pd.DataFrame:
    """Each fit of `time_growth` at its largest size, against the size nearest to a tenth of that."""
    summary = {}
    for work, sizes in measured.groupby("work", sort=False):
        last = sizes.iloc[-1]
        tenth = sizes.iloc[(sizes["rows"] - last["rows"] / 10).abs().argmin()]
        summary[work] = {
            "samples": last["rows"],
            "seconds": last["seconds"],
            "growth of time": last["seconds"] / tenth["seconds"],
            "growth of memory": last["megabytes"] / tenth["megabytes"],
            "memory over the input's": last["megabytes"] / last["input_megabytes"],
        }
    return pd.DataFrame.from_dict(summary, orient="index").rename_axis("fit")
