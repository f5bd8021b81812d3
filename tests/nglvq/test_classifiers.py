import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.preprocessing import minmax_scale

from hcl import LVQClassifier, NGLVQClassifier, granulate
from hcl._scaling import RankScaler
from hcl.nglvq.granules import absolute_distance, centroid, relative_distance

DISTANCES = {"absolute": absolute_distance, "relative": relative_distance}


def transcribe(vectors, y, model, distance, groups, reach):
    """An independent oracle: section 4.2 and our repairs, on the model's own draws."""
    steps = model.draws_[len(groups) :]
    prototypes = np.array([centroid(vectors[group]) for group in groups])
    hits = misses = 1
    for t, row in enumerate(steps):
        j = distance(vectors[row], prototypes).argmin()
        rate = model.learning_rate * (1 - t / len(steps))
        sign = 1 if y[groups[j][0]] == y[row] else -1
        hits, misses = hits + (sign > 0), misses + (sign < 0)
        if sign < 0 and not model.as_printed:
            sign *= min(1, 0.8 * hits / misses)
        prototypes[j] += sign * rate * (vectors[row] - prototypes[j])
        prototypes = prototypes.clip(-reach, 1 + reach)
    return prototypes


@given(st.integers(0, 999), st.sampled_from(list(DISTANCES)), st.floats(0.1, 0.6))
def test_learning_equals_the_dense_definition(seed, name, delta):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(61, 8)).round(1), np.arange(61) % 3
    model = NGLVQClassifier(delta, distance=name, prototypes_per_class=2, max_iter=25)
    model.set_params(as_printed=True, random_state=seed).fit(X, y)
    G, distance = granulate(minmax_scale(X), delta), DISTANCES[name]
    # Equal distances differ by rounding between the forms: break them the same way, by index.
    rounded, first = (lambda a, b: distance(a, b).round(11)), model.draws_[:6, None]
    prototypes = transcribe(G, y, model, rounded, first, np.inf)
    assert np.allclose(model.transform(X), distance(G[:, None], prototypes))
    assert np.allclose(model.prototypes_, np.take_along_axis(prototypes, X.argsort(0).T[None], 2))
    assert (model.labels_ == model.transform(X).argmin(axis=1)).all()

    new = (X[:5] + X[5:10]) / 2
    G_new = granulate(minmax_scale(np.r_[X, new]), delta)[61:, :, :61]
    filled = G_new.any(axis=2).all(axis=1)
    assert np.allclose(model.transform(new)[filled], distance(G_new[filled, None], prototypes))


@pytest.mark.parametrize("name", DISTANCES)
def test_the_repaired_learning_equals_its_dense_definition(name):
    X, y = np.random.default_rng(0).lognormal(size=(90, 4)), np.arange(90) % 3
    model = NGLVQClassifier(
        distance=name, prototypes_per_class=1, learning_rate=0.9, random_state=0
    )
    scaled = RankScaler(X)(X)
    reference = np.arange(1, 48, 2) / 48
    G, groups = abs(scaled[:, :, None] - reference) <= 0.3 + 1e-12, np.arange(90).reshape(-1, 3).T
    prototypes = transcribe(G, y, model.fit(X, y), DISTANCES[name], groups, 1)
    assert prototypes.max() > 1 and np.allclose(model.prototypes_, prototypes)
    assert np.allclose(model.transform(X), DISTANCES[name](G[:, None], prototypes))


def test_lvq_equals_its_definition():
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    model = LVQClassifier(prototypes_per_class=8, max_iter=50, as_printed=True, random_state=0).fit(
        X, y
    )
    euclidean, first = (lambda a, b: np.linalg.norm(a - b, axis=1)), model.draws_[:16, None]
    assert np.allclose(
        model.prototypes_, transcribe(minmax_scale(X), y, model, euclidean, first, np.inf)
    )


@pytest.mark.parametrize("counts", [[3, 1], {"a": 3, "b": 1}])
def test_a_number_of_prototypes_per_class(counts):
    model = NGLVQClassifier(prototypes_per_class=counts).fit(
        np.arange(20)[:, None], list("ba") * 10
    )
    assert sorted(model.prototype_labels_) == list("aaab") and model.n_iter_ == 400
    assert model.prototypes_per_class_.tolist() == [3, 1]


def test_probabilities_are_near_those_of_two_gaussians():
    y = np.arange(4000) % 2
    X = np.random.default_rng(0).normal(2 * y)[:, None]
    model = LVQClassifier(prototypes_per_class=1, random_state=0).fit(X, y)
    assert np.abs(model.predict_proba(X)[:, 1] - expit(2 * X[:, 0] - 2)).mean() < 0.1


def test_only_the_printed_draw_misses_a_class():
    X, y = np.arange(30.0)[:, None], np.arange(30) // 10

    def covered(as_printed):
        model = NGLVQClassifier(prototypes_per_class=1, max_iter=1, as_printed=as_printed)
        fits = (model.set_params(random_state=seed).fit(X, y) for seed in range(10))
        return min(len(set(fit.prototype_labels_)) for fit in fits)

    assert covered(True) < covered(False) == 3


def test_memory_is_linear():
    X = np.random.default_rng(0).random((30_000, 2))
    tracemalloc.start()
    NGLVQClassifier(max_iter=50, random_state=0).fit(X, X[:, 0] > 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 20


def test_memory_with_many_features_and_many_classes():
    X = np.random.default_rng(0).random((2000, 100))
    tracemalloc.start()
    NGLVQClassifier(max_iter=200, random_state=0).fit(X, np.arange(2000) % 26)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes


@pytest.mark.parametrize("as_printed, bound", [(False, 2), (True, np.inf)])
def test_repulsion_cannot_overflow(as_printed, bound):
    X, y = np.random.default_rng(0).random((50, 1)), np.arange(50) % 10
    model = LVQClassifier(prototypes_per_class=1, learning_rate=1, max_iter=30_000)
    model.set_params(as_printed=as_printed, random_state=0).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all() and np.abs(model.prototypes_).max() <= bound
