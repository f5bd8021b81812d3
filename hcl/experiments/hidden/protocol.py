"""The hidden-class paper's experiments (section 4), and the same classifier on held-out samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from hcl._labels import class_codes
from hcl._validation import Array, check_count, check_number
from hcl.experiments.seeds import independent_seeds
from hcl.hidden.classifier import HiddenClassClassifier
from hcl.hidden.reduction import Reduction
from hcl.hidden.sweep import NO_CLASS, clusterings, edge_radii, epsilon_sweep
from hcl.hidden.training import Training
from hcl.hidden.union import Union, contingency
from hcl.own_data.files.records import Dataset
from hcl.study import evaluation, models
from hcl.study.evaluation import SE, TIE
from hcl.study.parallel import grid_table

IRIS_RADII = np.arange(127) / 100  # The paper's range, in our steps.
RADIUS_DIGITS = 6  # Sweeps are matched by radius, and its last digits differ between processors.
ALMOST_ZERO = 1e-12  # The sweep allows the radius 0, and the classifier does not.
N_TREES = 30  # With the usual 100, the two ensembles would take a fifth of the chapter's time.
DEFAULT = "default"
SETTING = ["reduction", "min_samples", "eps"]
# By the way of scoring outliers, the column with the critical sensitivity on the training set.
TRAINING_SCORES = {
    "outliers ignored": SE,
    "outliers attached": "outliers_attached",
    "outliers as errors": "outliers_as_errors",
}
Splits = list[tuple[Array, Array]]


@dataclass(frozen=True)
class Protocol:
    """The settings to try, all as printed, and how to cross-validate them."""

    n_components: list[int]
    min_samples: list[int]
    n_radii: int
    loo_rows: int
    loo_classes: int
    seed: int
    given_radii: Sequence[float] = ()

    def __post_init__(self) -> None:
        check_count("n_radii", self.n_radii)
        for size in self.min_samples:
            check_count("min_samples", size, 2)
        for radius in self.given_radii:
            check_number("Each of the radii", radius, 0)

    @property
    def reductions(self) -> dict[str, tuple[str, int | None]]:
        """Each reduction's method and dimension, by name."""
        return {"rao": ("rao", None), **{f"whiten {D}": ("whiten", D) for D in self.n_components}}

    def uses_loo(self, data: Dataset) -> bool:
        """Whether a dataset is small enough for leave-one-out."""
        return data.n_samples <= self.loo_rows and data.n_classes <= self.loo_classes

    def seeds(self, data: Dataset, repeats: int) -> list[int]:
        """A seed for each draw of the folds. Leave-one-out has nothing to repeat."""
        return independent_seeds(self.seed, 1 if self.uses_loo(data) else repeats)

    def splits(self, data: Dataset, seed: int) -> Splits:
        """Leave-one-out or ten folds (section 3.4)."""
        return list(LeaveOneOut().split(data.y)) if self.uses_loo(data) else ten_folds(data.y, seed)

    def radii(self, name: str, Z: Array) -> list[float]:
        """Those given, or else the paper's on Iris, or else radii from the reduced samples."""
        if self.given_radii:
            return sorted(set(self.given_radii))
        radii = IRIS_RADII if name == "iris" else edge_radii(Z, self.n_radii)
        return sorted({float(f"{radius:.{RADIUS_DIGITS}g}") for radius in radii})

    def reduce(self, X: Array, y: Array, reduction: str) -> Array:
        """The samples under one of the printed `reductions`."""
        reducer = Reduction(*self.reductions[reduction], as_printed=True, random_state=self.seed)
        return reducer.fit_transform(X, y)

    def classifier(self, setting: pd.Series) -> HiddenClassClassifier:
        """The printed classifier for one row of a sweep."""
        return HiddenClassClassifier(
            *self.reductions[setting["reduction"]],
            eps=max(setting["eps"], ALMOST_ZERO),
            min_samples=setting["min_samples"],
            as_printed=True,
            random_state=self.seed,
        )


def ten_folds(y: Any, seed: int) -> Splits:
    """Section 3.4's alternative to leave-one-out. They are fewer if no class has ten samples."""
    return evaluation.splits(y, min(10, np.bincount(class_codes(y)).max()), seed)


def _training_sweep(name: str, data: Dataset, reduction: str, protocol: Protocol) -> pd.DataFrame:
    X, y = evaluation.arrays(data)
    Z, sizes, rows = protocol.reduce(X, y, reduction), np.bincount(y), []
    training, radii = Training(Z, y, attach_outliers=False), protocol.radii(name, Z)
    found = clusterings(training, protocol.min_samples, radii, queries=Z)
    for (k, eps), (table, nearest, n_outliers) in zip(product(protocol.min_samples, radii), found):
        union = training.union(table)
        of_all_samples = Union(contingency(y, nearest, *table.shape), union.assignment)
        rows.append(
            {
                "min_samples": k,
                "eps": eps,
                SE: union.critical_sensitivity,
                "accuracy": union.accuracy,
                "n_hidden": table.shape[1],
                "n_outliers": n_outliers,
                "proven_optimal": union.proven_optimal,
                "outliers_attached": of_all_samples.critical_sensitivity,
                "outliers_as_errors": (union.correct / sizes).min(),
                "fewest_kept": table.sum(axis=1).min(),  # Of any class, without outliers.
            }
        )
    return pd.DataFrame(rows).assign(reduction=reduction, smallest_class=sizes.min())


def training_sweeps(data: Mapping[str, Dataset], protocol: Protocol) -> pd.DataFrame:
    """The three `TRAINING_SCORES` of every dataset and setting.

    The union is always the printed one, which sees no outlier. Only its score differs.
    """
    tasks = [
        ({"dataset": name}, (name, dataset, reduction, protocol))
        for (name, dataset), reduction in product(data.items(), protocol.reductions)
    ]
    return grid_table(_training_sweep, tasks, "training set")


def _validated_sweep(
    name: str, data: Dataset, reduction: str, protocol: Protocol, seed: int
) -> pd.DataFrame:
    X, y = evaluation.arrays(data)
    method, dimensions = protocol.reductions[reduction]
    table = epsilon_sweep(
        X,
        y,
        protocol.radii(name, protocol.reduce(X, y, reduction)),
        protocol.min_samples,
        reduction=method,
        n_components=dimensions,
        cv=protocol.splits(data, seed),
        as_printed=True,
        random_state=protocol.seed,
    )
    return table.assign(reduction=reduction, leave_one_out=protocol.uses_loo(data))


def validated_sweeps(data: Mapping[str, Dataset], protocol: Protocol, repeats: int) -> pd.DataFrame:
    """The cross-validated scores of every dataset and setting, in ``repeats`` draws of folds."""
    tasks = [
        ({"dataset": name, "repeat": repeat}, (name, dataset, reduction, protocol, seed))
        for (name, dataset), reduction in product(data.items(), protocol.reductions)
        for repeat, seed in enumerate(protocol.seeds(dataset, repeats))
    ]
    return grid_table(_validated_sweep, tasks, "cross-validation")


def mean_over_repeats(validated: pd.DataFrame) -> pd.DataFrame:
    """One row per dataset and setting. ``proven_optimal`` is true if it was in every repeat."""
    settings = validated.groupby(["dataset", *SETTING], sort=False)
    means = settings[[SE, "accuracy", "n_hidden", "n_outliers"]].mean()
    return means.join(settings["proven_optimal"].all()).reset_index()


def best_scores(validated: pd.DataFrame) -> pd.DataFrame:
    """By dataset, what the paper would report from one repeat: its mean and standard deviation."""
    ranked = validated.sort_values([SE, "accuracy"])
    best = ranked.groupby(["dataset", "repeat"]).tail(1).groupby("dataset")[[SE, "accuracy"]]
    return best.mean().join(best.std().add_suffix("_sd")).loc[validated["dataset"].unique()]


def best_setting(sweep: pd.DataFrame) -> pd.Series:
    """The row with the highest critical sensitivity; then accuracy; then the fewest outliers."""
    return sweep.sort_values([SE, "accuracy", "n_outliers"], ascending=[False, False, True]).iloc[0]


def optima(sweep: pd.DataFrame, data: Mapping[str, Dataset]) -> pd.DataFrame:
    """Each dataset's best setting, with the range of radii that tie with it (Tables 2 and 3)."""
    rows, shared = {}, ["reduction", "min_samples", SE]
    for name, settings in sweep.groupby("dataset", sort=False):
        best = best_setting(settings)
        tied = settings[(settings[shared] == best[shared]).all(axis=1)]
        rows[name] = {
            "reduction": best["reduction"],
            "k_min": best["min_samples"],
            "eps_from": tied["eps"].min(),
            "eps_to": tied["eps"].max(),
            SE: best[SE],
            "accuracy": best["accuracy"],
            "hidden": round(best["n_hidden"]),
            "discarded": best["n_outliers"],
            "rows": data[name].n_samples,
        }
        if "outliers_attached" in best:
            rows[name]["se*, all rows"] = best["outliers_attached"]
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("dataset")


def _follow_advice(name: str, data: Dataset, protocol: Protocol, folds: int) -> pd.DataFrame:
    y, rows = class_codes(data.y), []
    for train, test in evaluation.repeated_splits(data, folds, protocol.seed, 0):
        X = evaluation.prepare(data.X, train, scale=False)
        training = Dataset(pd.DataFrame(X[train], copy=False), pd.Series(y[train]))
        sweep = pd.concat(_training_sweep(name, training, r, protocol) for r in protocol.reductions)
        estimated = best_setting(sweep)
        refined = _validated_sweep(name, training, estimated["reduction"], protocol, protocol.seed)
        for method, setting in ("estimated", estimated), ("refined", best_setting(refined)):
            n_outliers = sweep.set_index(SETTING).at[tuple(setting[SETTING]), "n_outliers"]
            predicted = np.full(len(test), NO_CLASS)
            if n_outliers < len(train):
                predicted = protocol.classifier(setting).fit(X[train], y[train]).predict(X[test])
            counts = evaluation.tally(y[test], predicted, data.n_classes)
            rows += evaluation.tally_rows(counts, method=method, discarded=n_outliers / len(train))
    return pd.DataFrame(rows)


def held_out(data: Mapping[str, Dataset], protocol: Protocol, folds: int) -> pd.DataFrame:
    """Section 5's advice, followed within each training fold, by dataset and method.

    The setting is *estimated* on the training samples, and its radius then *refined* by ten folds.
    """
    advice = replace(protocol, min_samples=protocol.min_samples[:1], loo_rows=0)
    tasks = [
        ({"dataset": name, "repeat": 0}, (name, dataset, advice, folds))
        for name, dataset in data.items()
    ]
    records = evaluation.with_tallies(grid_table(_follow_advice, tasks, "held out"))
    discarded = records.groupby(["dataset", "method"])["discarded"].mean()
    return evaluation.summarise(records).join(discarded)


def _predict_all(methods: dict[str, Any], X: Array, y: Array, new: Array) -> dict[str, Array]:
    """Several cheap classifiers as one task, so that they share the work of preparing the folds."""
    return {name: clone(model).fit(X, y).predict(new) for name, model in methods.items()}


def standard_scores(data: Mapping[str, Dataset], folds: int, seed: int) -> pd.DataFrame:
    """The scores of eight untuned standard classifiers and our default, on `held_out`'s folds."""
    rivals = models.standard_methods(seed) | {
        "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-4),
        "Naive Bayes": GaussianNB(),
        "Decision tree": DecisionTreeClassifier(random_state=seed),
    }
    rivals["Random forest"].set_params(n_estimators=N_TREES)
    rivals["Gradient boosting"].set_params(max_iter=N_TREES)
    methods = {
        "rivals": partial(_predict_all, rivals),
        DEFAULT: HiddenClassClassifier(random_state=seed),
    }
    return evaluation.summarise(evaluation.cross_validate(methods, data, folds, seed))


def rank_among(standard: pd.Series, ours: pd.Series) -> pd.Series:
    """By dataset, one more than the number of ``standard`` classifiers that do better."""
    return 1 + evaluation.by_method(standard).gt(ours + TIE, axis=0).sum(axis=1)


def long_vectors(series: Dataset, folds: int, seed: int) -> pd.DataFrame:
    """Held-out scores as printed, with and without the subsampled reduction of section 3.3."""
    whole = HiddenClassClassifier(
        max_features=series.n_features, as_printed=True, random_state=seed
    )
    methods = {"Hidden classes, all features": whole}
    for size, kept in (20, 5), (100, 5), (100, 20):
        methods[f"Hidden classes, {kept} dimensions from {size} samples"] = HiddenClassClassifier(
            max_features=1, n_subsample=size, n_reduced=kept, as_printed=True, random_state=seed
        )
    methods["KNN"] = KNeighborsClassifier()
    family = {"all": partial(_predict_all, methods)}
    records = evaluation.cross_validate(family, {"series": series}, folds, seed)
    return evaluation.summarise(records).loc["series"]
