from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hcl import DCKNNClassifier, KMeansKNNClassifier
from hcl.dcknn import algorithm, paper
from hcl.experiments.dcknn import protocol, scores, variants
from hcl.experiments.dcknn.protocol import Process, Protocol, Trial
from hcl.experiments.dcknn.variants import Variant, printed
from hcl.own_data.files.records import Dataset
from hcl.study import fingerprint
from hcl.study.datasets import read

WDBC, ONCE = {"wdbc": read("wdbc")}, Protocol(n_splits=1, max_k=7, seed=0)
(SPLIT,) = protocol.splits(WDBC["wdbc"], ONCE)
X, Y, QUERIES, TRUTH = SPLIT.X, SPLIT.y, SPLIT.queries, SPLIT.truth


def curves(variant, split=SPLIT):
    return Trial(split, 7, variant.standardise).run(variant)[0]


@pytest.mark.parametrize("standardise", [False, True])
def test_knn_equals_scikit_learns(standardise):
    runs = protocol.run(WDBC, ONCE, {"v": Variant(printed(4.0), standardise)})
    knn = runs.query("method == 'KNN'").set_index("K")["accuracy"]
    for k in 1, 3, 5, 7:
        model = make_pipeline(StandardScaler() if standardise else None, KNeighborsClassifier(k))
        assert knn[k] == pytest.approx(model.fit(X, Y).score(QUERIES, TRUTH), abs=1e-6)


@pytest.mark.parametrize("variant", [1, 2])
def test_the_primary_interpretation_is_the_plain_statement_of_the_paper(variant):
    curve = curves(Variant(printed(4.0)))[f"DC-KNN{variant}"]
    assert len(curve) >= 3
    for k, accuracy in enumerate(curve, start=1):
        predicted = paper.dc_knn(X, Y, QUERIES, k, variant=variant, random_state=SPLIT.seed)
        assert accuracy == np.mean(predicted == TRUTH)


def test_the_other_methods_are_the_estimators():
    found = curves(variants.other_interpretations(4.0)["double β"])
    for method, model in {
        "Kmeans-KNN": KMeansKNNClassifier(7, as_printed=True),
        "DC-KNN1": DCKNNClassifier(7, beta=8, as_printed=True),
    }.items():
        model.set_params(random_state=SPLIT.seed).fit(X, Y)
        assert found[method].tolist() == [
            np.mean(p == TRUTH) for p in model.staged_predict(QUERIES)
        ]


def test_more_starts_raise_dcknn_alone():
    one, many = (curves(Variant(printed(4.0), n_starts=count)) for count in (1, 5))
    for method in scores.BOTH:
        assert (many[method] >= one[method]).all() and (many[method] > one[method]).any()
    assert many["KNN"].tolist() == one["KNN"].tolist()


def test_the_vote_by_class_changes_nothing_else():
    by_class = curves(variants.causes(4.0)["vote by class"])["DC-KNN1"]
    by_subgroup = curves(Variant(printed(4.0), standardise=True))["DC-KNN1"]
    assert by_class[:2].tolist() == by_subgroup[:2].tolist()  # Two neighbours cannot split a vote.
    assert by_class.tolist() != by_subgroup.tolist()


def test_with_equal_weights_the_repaired_method_is_knn():
    (split,) = protocol.splits(Process("spheres", 150, 4), ONCE)  # No outliers to pull in.
    found = curves(variants.repaired(4.0, weights=variants.equal_weights), split)
    assert found["DC-KNN1"].tolist() == found["KNN"].tolist()


def test_how_the_interpretations_end():
    trial, others = Trial(SPLIT, 1, standardise=True), variants.other_interpretations(4.0)
    early = trial.run(Variant(printed(4.0), checks_units=True))[1]
    assert early["converged"] and not early["rose"] and early["unchanged_by_units"] == 1
    assert trial.run(others["late stop"])[1]["rose"]
    assert not trial.run(others["fixed centres"])[1]["rose"]
    from_kmeans = trial.run(Variant(printed(4.0, init="k-means"), checks_units=True))[1]
    assert from_kmeans["unchanged_by_units"] == pytest.approx(0.5, abs=0.49)


def test_every_variant_can_be_recorded():
    every = variants.other_interpretations(4.0) | variants.causes(4.0)
    checksums = {fingerprint.of_call(protocol.run, (ONCE, own)) for own in every.values()}
    assert None not in checksums and len(checksums) == len(every)


def test_with_one_feature_equation_21_is_the_criterion():
    rng = np.random.default_rng(0)
    members, start = [rng.normal(mean, size=(30, 1)) for mean in (0, 2)], [np.arange(30) % 2] * 2
    expected = algorithm.dynamic_clustering(members, start, 4.0, 100, algorithm.PRINTED)[1]
    found = algorithm.dynamic_clustering(members, start, 4.0, 100, variants.VERSIONS["Eq. 21"][0])
    assert len(expected) > 1 and found[1] == expected
    assert variants.equation_21(found[0]) == pytest.approx(expected[-1])


@pytest.mark.parametrize("one_attribute, changed", [(False, [30] * 4), (True, [0, 0, 0, 30])])
def test_each_split_has_fresh_noise(one_attribute, changed):
    iris, noisy = read("iris"), replace(ONCE, n_splits=2, noise=0.2, one_attribute=one_attribute)
    first, second = (np.vstack([own.X, own.queries]) for own in protocol.splits(iris, noisy))
    (clean,) = protocol.splits(iris, ONCE)
    assert sorted((first != np.vstack([clean.X, clean.queries])).sum(axis=0)) == changed
    assert set(first.ravel()) != set(second.ravel())


def test_only_a_dataset_that_is_named_noisy_gets_noise():
    data, variant = {name: read(name) for name in ("iris", "iris-n")}, {"v": Variant(printed(4.0))}

    def accuracies(noise):
        runs = protocol.run(data, replace(ONCE, noise=noise), variant)
        return [own["accuracy"].tolist() for _, own in runs.groupby("dataset")]

    (clean, without_noise), (still_clean, noisy) = accuracies(0), accuracies(1)
    assert clean == without_noise == still_clean and np.mean(noisy) < 0.5
    with pytest.raises(ValueError, match="noise must be a proportion"):
        replace(ONCE, noise=10)


def test_a_large_table_gets_fewer_splits_and_a_side_question_the_first_of_them():
    many = replace(ONCE, n_splits=20, enough_rows=2000)
    side = many.with_few_splits()
    for name, n_many, n_few in ("iris", 20, 5), ("pima", 8, 3), ("spambase", 5, 2):
        seeds, few, validated = (
            [split.seed for split in protocol.splits(read(name), own)]
            for own in (many, side, replace(side, validating=True))
        )
        assert len(seeds) == n_many and few == validated == seeds[:n_few]


def test_no_test_sample_takes_part_in_scaling_or_validation():
    assert len(TRUTH) == 190 and np.allclose(Trial(SPLIT, 1, True).split.X.mean(axis=0), 0)
    (inner,) = protocol.splits(WDBC["wdbc"], replace(ONCE, validating=True))
    assert sorted([*inner.X.tolist(), *inner.queries.tolist()]) == sorted(X.tolist())


def test_series_keep_their_archives_split():
    heights = np.arange(10.0)  # The spline coefficients of a flat series all equal its height.
    series = Dataset(pd.DataFrame(np.tile(heights, (20, 1)).T), pd.Series([0, 1] * 5), n_train=4)
    (split,) = protocol.splits(series, replace(ONCE, n_basis=6))
    assert split.X == pytest.approx(np.tile(heights[:4], (6, 1)).T)
    assert split.queries == pytest.approx(np.tile(heights[4:], (6, 1)).T)


def test_a_readers_classifier_meets_the_same_splits_with_its_own_labels():
    twice, label = replace(ONCE, n_splits=2), WDBC["wdbc"].y.mode()[0]
    candidates = [KNeighborsClassifier(1), DummyClassifier(strategy="constant", constant=label)]
    yours = protocol.run_rival(WDBC, twice, "Yours", candidates)
    ours = protocol.run(WDBC, twice, {"v": Variant(printed(4.0))})
    ours = ours.query("method == 'KNN' and K == 1")
    assert yours.query("K == 1")["accuracy"].tolist() == ours["accuracy"].tolist()
    assert yours.query("K == 2")["accuracy"].tolist() == ours["majority"].tolist()


def test_the_number_of_subgroups_is_given_or_known():
    for process, count in ("spheres", 3), ("no subgroups", 1):
        (split,) = protocol.splits(Process(process, 60, 4), replace(ONCE, n_subgroups="true"))
        assert split.n_subgroups == count
    runs = protocol.run(WDBC, replace(ONCE, n_subgroups=4), {"v": Variant(printed(4.0))})
    assert set(runs["subgroups"]) == {4} and runs.query("method == 'DC-KNN2'")["K"].max() == 5


def test_both_protocols_by_hand():
    rows = [(0, 1, 0.6), (0, 2, 0.9), (0, 3, 1), (1, 1, 0.8), (1, 2, 0.7)]
    runs = pd.DataFrame(rows, columns=["seed", "K", "accuracy"]).assign(dataset="d", method="m")
    # K = 3 is no candidate, since one split lacks it.
    best = scores.at_best_k_summary(runs)
    assert best[["K", "mean"]].iloc[0].tolist() == pytest.approx([2, 0.8])
    marked = scores.with_validated_k(runs, runs.assign(accuracy=[0.9, 0.1, 0.1, 0.1, 0.9]))
    assert marked.loc[marked["chosen"], "accuracy"].tolist() == [0.6, 0.7]


def test_a_gain_is_over_the_baseline_on_the_same_split():
    rows = [(0, "KNN", 0.5), (1, "KNN", 0.9), (1, "m", 0.8), (0, "m", 0.7)]
    runs = pd.DataFrame(rows, columns=["seed", "method", "accuracy"]).assign(dataset="d")
    assert scores.gains(runs)["m"].tolist() == pytest.approx([0.2, -0.1])
