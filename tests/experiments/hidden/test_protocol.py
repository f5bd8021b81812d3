from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hcl import critical_sensitivity
from hcl.experiments.hidden import protocol as hidden
from hcl.experiments.hidden import yours
from hcl.study import evaluation
from hcl.study.datasets import as_dataset, read
from hcl.study.evaluation import SE

PROTOCOL = hidden.Protocol([2], [2], n_radii=5, loo_rows=150, loo_classes=3, seed=0)
IRIS = {"iris": read("iris")}


def test_iris_has_the_papers_radii():
    assert PROTOCOL.radii("iris", IRIS["iris"].X) == [step / 100 for step in range(127)]


def test_the_training_scores_equal_the_classifiers_own_scores():
    X, y = evaluation.arrays(IRIS["iris"])
    row = hidden.training_sweeps(IRIS, replace(PROTOCOL, given_radii=[0.08])).iloc[0]
    model = PROTOCOL.classifier(row).fit(X, y)
    predicted, kept = model.predict(X), model.labels_ >= 0
    assert row[SE] == critical_sensitivity(y[kept], predicted[kept])
    assert row["outliers_attached"] == critical_sensitivity(y, predicted)
    assert row["outliers_as_errors"] == critical_sensitivity(y, np.where(kept, predicted, -1))


def test_optima_by_hand():
    sweep = pd.DataFrame(
        {
            "eps": [1, 2, 3, 4, 5],
            SE: [0.8, 0.8, 0.8, 0.7, 0.8],
            "accuracy": [0.9, 0.9, 0.8, 1, 0.8],
            "n_outliers": [9, 4, 0, 0, 0],
            "min_samples": [2, 2, 2, 2, 3],
        }
    ).assign(dataset="iris", reduction="rao", n_hidden=3)
    best = hidden.optima(sweep, IRIS).loc["iris"]
    assert best[["eps_from", "eps_to", "discarded", "accuracy"]].tolist() == [1, 3, 4, 0.9]


def test_best_scores_average_each_repeats_own_best():
    sweep = pd.DataFrame({"repeat": [0, 0, 1, 1], SE: [0.8, 0.2, 0.1, 0.6], "dataset": "d"})
    best = hidden.best_scores(sweep.assign(accuracy=[0.5, 1, 1, 0.7])).loc["d"]
    assert best[[SE, "accuracy"]].tolist() == pytest.approx([0.7, 0.6])


def test_held_out_scores_are_chance_on_noise():
    noise = np.random.default_rng(0).normal(size=(240, 20))
    data = {"noise": as_dataset((noise, np.arange(240) % 2))}
    trained = hidden.optima(hidden.training_sweeps(data, PROTOCOL), data)
    assert trained[SE].item() > 0.7 and hidden.held_out(data, PROTOCOL, 3)["accuracy"].max() < 0.6
    assert hidden.standard_scores(data, 2, 0)["accuracy"].mean() < 0.6


def test_given_radii_replace_the_grid():
    given = replace(PROTOCOL, given_radii=[0.3, 0.1], loo_rows=0)
    assert hidden.training_sweeps(IRIS, given)["eps"].tolist() == [0.1, 0.3] * 2
    assert hidden.validated_sweeps(IRIS, given, 1)["eps"].tolist() == [0.1, 0.3] * 2
    with pytest.raises(ValueError, match="radii"):
        replace(PROTOCOL, given_radii=[-1])


def test_a_radius_without_clusters_gets_every_sample_wrong():
    scores = hidden.held_out({"wine": read("wine")}, replace(PROTOCOL, given_radii=[0]), 2)
    assert scores[["accuracy", "discarded"]].to_numpy().tolist() == [[0, 1], [0, 1]]


def test_a_readers_classifier_meets_the_same_folds_and_its_best_candidate_counts():
    data, protocol = {"wine": read("wine")}, replace(PROTOCOL, loo_rows=0)
    candidates = [DummyClassifier(), KNeighborsClassifier()]
    trained, validated, held_out = yours.scores(candidates, data, protocol, 1, 2)
    X, y = evaluation.arrays(data["wine"])
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    folds = protocol.splits(data["wine"], protocol.seeds(data["wine"], 1)[0])
    predicted = cross_val_predict(model, X, y, cv=folds)
    assert validated.at["wine", SE] == recall_score(y, predicted, average=None).min()
    assert trained.at["wine", "accuracy"] == model.fit(X, y).score(X, y)
    assert held_out.loc["wine"].equals(hidden.standard_scores(data, 2, 0).loc["wine", "KNN"])


def test_a_candidate_wins_neither_by_accuracy_nor_by_memory():
    y = (np.arange(100) % 5 == 0).astype(int)
    data = {"rare": as_dataset((np.random.default_rng(0).normal(y)[:, None], y))}
    fair = GaussianNB(priors=[0.5, 0.5])
    protocol, rivals = replace(PROTOCOL, loo_rows=0), [DummyClassifier(), KNeighborsClassifier(1)]
    trained, validated, held_out = yours.scores([*rivals, fair], data, protocol, 1, 2)
    assert trained[SE].item() == 1 and validated["accuracy"].item() < 0.8  # The majority rate.
    alone = evaluation.summarise(evaluation.cross_validate({"fair": fair}, data, 2, 0))
    assert held_out.loc["rare"].equals(alone.loc["rare", "fair"])


def test_a_tie_shares_the_better_rank():
    standard = pd.Series({("d", "a"): 0.9, ("d", "b"): 0.8, ("d", "c"): 0.7})
    assert hidden.rank_among(standard, pd.Series({"d": 0.8})).item() == 2
