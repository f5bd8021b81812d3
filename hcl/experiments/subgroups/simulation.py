"""The gain from subgroups on synthetic data, whose subgroups we can move about."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.svm import SVC

from hcl._scaling import Scaler
from hcl._validation import Array, check_count
from hcl.beyond.subgroups import SubgroupClassifier, split_classes
from hcl.study.parallel import grid_table

CLASS_GAP = 3  # Between the two classes' subgroups in a pair, in standard deviations.
N_FEATURES = 4  # The last two are noise.
N_TEST = 400
CLASSIFIERS = {
    "Linear discriminant": LinearDiscriminantAnalysis(),
    "Quadratic discriminant": QuadraticDiscriminantAnalysis(reg_param=0.1),
    "SVM": SVC(),
}


def two_pairs(
    separation: float, angle: float, n_samples: int, seed: Any
) -> tuple[Array, Array, Array]:
    """Samples, classes and subgroups: two pairs of round Gaussians, each with one of each class.

    The pairs lie ``separation`` standard deviations apart, and the lower is turned by ``angle``
    degrees. At 0 the classes lie side by side, and at 180 they are crossed.
    """
    turn = np.radians(angle)
    upper = np.array([CLASS_GAP / 2, 0])
    lower = CLASS_GAP / 2 * np.array([np.cos(turn), np.sin(turn)])
    up = np.array([0, separation / 2])
    centres = np.array([up - upper, up + upper, -up - lower, -up + lower])
    subgroups = np.arange(n_samples) % 4
    X = np.random.default_rng(seed).normal(size=(n_samples, N_FEATURES))
    X[:, :2] += centres[subgroups]
    return X, subgroups % 2, subgroups


def measured_separation(X: Array, codes: Array, seed: int) -> float:
    """How far apart the two halves of a class lie, when k-means splits it: the mean over samples.

    The distance is in standard deviations of the halves, along the line that joins them. Cutting
    one large Gaussian in two already gives 2.65. A class with no split or no spread is left out.
    """
    X = Scaler(X)(X)
    halves = split_classes(X, codes, np.full(codes.max() + 1, 2), seed)
    distances = np.full(len(X), np.nan)
    for code in np.unique(codes):
        parts = [X[halves == half] for half in np.unique(halves[codes == code])]
        line = parts[-1].mean(axis=0) - parts[0].mean(axis=0)
        spread = np.concatenate([(part - part.mean(axis=0)) @ line for part in parts]).std()
        if spread > 0:
            distances[codes == code] = line @ line / spread
    return float(pd.Series(distances).mean())


def _simulate(
    model: Any, squares: list[tuple[float, float]], n_samples: int, repeats: int, seed: int
) -> pd.DataFrame:
    rows = []
    for (separation, angle), repeat in product(squares, range(repeats)):
        draw = [seed, repeat, round(separation), round(angle)]
        X, y, _ = two_pairs(separation, angle, n_samples + N_TEST, draw)
        train, test = (X[:n_samples], y[:n_samples]), (X[n_samples:], y[n_samples:])
        without = clone(model).fit(*train).score(*test)
        with_subgroups = SubgroupClassifier(model, 2, seed).fit(*train).score(*test)
        measured = measured_separation(*train, seed)
        rows.append((separation, angle, repeat, without, with_subgroups, measured))
    columns = ["separation", "angle", "repeat", "without", "with", "measured_separation"]
    return pd.DataFrame(rows, columns=columns).round(4)


def gain_map(
    separations: Sequence[float],
    angles: Sequence[float],
    sizes: Sequence[int],
    repeats: int,
    seed: int,
) -> pd.DataFrame:
    """Test accuracy ``without`` subgroups and ``with`` two per class, for every combination."""
    check_count("repeats", repeats)
    squares = list(product(separations, angles))
    tasks = [
        ({"classifier": name, "samples": size}, (model, squares, size, repeats, seed))
        for name, model in CLASSIFIERS.items()
        for size in sizes
    ]
    runs = grid_table(_simulate, tasks, "simulations")
    return runs.assign(gain=runs["with"] - runs["without"])
