"""Data that we make: attribute noise, spline features and simulated processes."""

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

from hcl._validation import Array, check_count

# Each process: what it is, and whether weights per subgroup ought to help there.
PROCESSES = {
    "spheres": ("Round subgroups of equal spread, with every feature useful.", False),
    "shared noise": ("The same, with only the first quarter of the features useful.", True),
    "own features": (
        "Each subgroup is tight in two features of its own, and noise elsewhere.",
        True,
    ),
    "unequal spreads": ("Every feature is useful, with a different spread in each subgroup.", True),
    "rotated": (
        "'own features' after a rotation, so that no feature is a relevant direction.",
        False,
    ),
    "no subgroups": ("One round cloud per class.", False),
}


def add_noise(X: pd.DataFrame, proportion: float = 0.1, seed: int = 0) -> pd.DataFrame:
    """For each feature, redraw a ``proportion`` of its values uniformly over its range."""
    rng, noisy = np.random.default_rng(seed), X.copy()
    for name in X.select_dtypes("number"):
        values = X[name].to_numpy(float, copy=True)
        rows = rng.permutation(len(X))[: round(proportion * len(X))]
        values[rows] = rng.uniform(X[name].min(), X[name].max(), len(rows))
        noisy[name] = values
    return noisy


def spline_coefficients(series: Array, n_basis: int) -> Array:
    """Each series' least-squares coefficients in a cubic B-spline basis with even knots."""
    check_count("n_basis", n_basis, 4)
    knots = np.r_[0, 0, 0, np.linspace(0, 1, n_basis - 2), 1, 1, 1]
    basis = BSpline.design_matrix(np.linspace(0, 1, series.shape[1]), knots, 3).toarray()
    return np.linalg.lstsq(basis, series.T)[0].T


def simulate(
    process: str, n_samples: int, n_features: int, seed: int
) -> tuple[Array, Array, Array]:
    """Samples, classes and true subgroups from one of `PROCESSES`: two classes of three subgroups."""
    check_count("n_features", n_features, 4)
    if process not in PROCESSES:
        raise ValueError(f"Unknown process {process!r}. Choose from: {', '.join(PROCESSES)}.")
    rng, shape = np.random.default_rng(seed), (6, n_features)
    subgroup = np.arange(n_samples) % (2 if process == "no subgroups" else 6)
    # Centres are scaled so that the overlap does not depend on the number of features.
    centres, spreads = rng.normal(size=shape) * 2.2 / np.sqrt(n_features), np.ones(shape)
    if process == "shared noise":
        centres *= 2 * (np.arange(n_features) < n_features / 4)
    elif process in ("own features", "rotated"):
        is_tight = rng.random(shape).argsort(axis=1) < 2
        centres, spreads = is_tight * rng.choice([-1.2, 1.2], shape), np.where(is_tight, 0.25, 1)
    elif process == "unequal spreads":
        spreads = np.exp(rng.uniform(-1, 1, shape))
    elif process == "no subgroups":
        centres *= 0.75
    X = centres[subgroup] + spreads[subgroup] * rng.normal(size=(n_samples, n_features))
    if process == "rotated":
        X = X @ np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]
    return X, subgroup % 2, subgroup
