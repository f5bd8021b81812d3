"""From the accuracy at every K, which `protocol.run` gives, to one score for each method."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

KEYS = ["dataset", "method"]
BASELINES, BOTH = ["KNN", "Kmeans-KNN"], ["DC-KNN1", "DC-KNN2"]
ENDINGS = ["iterations", "converged", "rose", "heaviest_weight"]


def named(runs: pd.DataFrame, names: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """The runs of some pairs of variant and method, with each pair's name as its method."""
    labels = pd.DataFrame(list(names.values()), columns=["variant", "method"]).assign(name=[*names])
    chosen = labels.merge(runs)
    return chosen.assign(method=chosen["name"]).drop(columns=["variant", "name"])


def in_every_split(runs: pd.DataFrame) -> pd.DataFrame:
    """Without those K that only some splits allow, as DC-KNN2's depend on the subgroups."""
    keys = [key for key in ("variant", *KEYS) if key in runs]
    largest = runs.groupby([*keys, "seed"])["K"].transform("max")
    return runs[runs["K"] <= largest.groupby([runs[key] for key in keys]).transform("min")]


def at_best_k(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's protocol: the runs at the K that is best on the test samples, on average."""
    runs = in_every_split(runs)
    keys = [key for key in ("variant", *KEYS) if key in runs]
    means = runs.groupby([*keys, "K"], as_index=False)["accuracy"].mean()
    return runs.merge(means.loc[means.groupby(keys)["accuracy"].idxmax(), [*keys, "K"]])


def with_validated_k(runs: pd.DataFrame, validation: pd.DataFrame) -> pd.DataFrame:
    """``runs``, with a mark on the K that is ``chosen`` by the same split's ``validation`` runs."""
    keys = [*KEYS, "seed"]
    merit = runs[[*keys, "K"]].merge(validation, "left")[[*keys, "accuracy"]]
    chosen = merit.dropna().groupby(keys)["accuracy"].idxmax()
    return runs.assign(chosen=np.isin(np.arange(len(runs)), chosen))


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """By dataset and method, the mean and standard deviation over splits, for one K each."""
    return runs.groupby(KEYS, sort=False)["accuracy"].agg(["mean", "std"])


def at_best_k_summary(runs: pd.DataFrame) -> pd.DataFrame:
    """The `summary` at each method's best K, with that K."""
    best = at_best_k(runs)
    return best.groupby(KEYS, sort=False)[["K"]].first().join(summary(best))


def gains(runs: pd.DataFrame) -> pd.DataFrame:
    """For one K each: by split, every method's accuracy less KNN's."""
    index = [key for key in ("variant", "dataset", "seed") if key in runs]
    table = runs.pivot_table("accuracy", index, "method", sort=False).rename_axis(columns=None)
    return table.sub(table["KNN"], axis=0).drop(columns="KNN")


def by_variant(runs: pd.DataFrame) -> pd.DataFrame:
    """How each variant's clustering ends, and its points above KNN at the best K.

    Datasets count equally, however many splits they have.
    """
    keys = ["variant", "dataset"]
    endings = runs.drop_duplicates([*keys, "seed"]).groupby(keys)[ENDINGS].mean()
    points = 100 * gains(at_best_k(runs))[BOTH].groupby(keys).mean()
    table = endings.join(points).groupby("variant").mean()
    return table.loc[runs["variant"].unique()].round(2) + 0.0  # Adding 0 turns -0.0 into 0.0.
