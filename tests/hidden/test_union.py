from functools import partial

import numpy as np
import pulp
import pytest
from highspy import Highs
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hcl import optimal_union
from hcl.hidden import paper, union
from hcl.hidden._fast import shortcuts

tables = arrays(
    int, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=5), elements=st.integers(0, 9)
)


def brute_force(F):
    choices = np.indices([len(F)] * F.shape[1]).reshape(F.shape[1], -1).T
    correct = np.array([((choices == i) * F[i]).sum(axis=1) for i in range(len(F))]).T
    return max(zip((correct / np.maximum(F.sum(axis=1), 1)).min(axis=1), correct.sum(axis=1)))


def proven_scores(F):
    result = optimal_union(F)
    assert result.proven_optimal and result.assignment.shape == (F.shape[1],)
    return result.critical_sensitivity, result.correct.sum()


def test_scores_by_hand():
    result = union.Union(np.array([[50, 30, 10], [0, 4, 6]]), np.array([0, 0, 1]))
    assert result.sensitivities.tolist() == [80 / 90, 0.6]
    assert result.accuracy == 0.86 and result.critical_sensitivity == 0.6
    assert result.average_sensitivity == pytest.approx((80 / 90 + 0.6) / 2)


@given(tables)
def test_equals_brute_force(F):
    assert proven_scores(F) == brute_force(F)


@pytest.mark.parametrize("shape", [(2, 13), (3, 9), (4, 8), (6, 6)])
def test_every_route_equals_brute_force(shape, monkeypatch):
    rng = np.random.default_rng(0)
    tops = [2, 3, 5, 9, 40, 400] * 3
    cases = [rng.integers(top, size=shape) * (rng.random(shape) < 0.8) for top in tops]
    best = [brute_force(F) for F in cases]
    assert [proven_scores(F) for F in cases] == best  # By listing.
    monkeypatch.setattr(union, "MAX_CANDIDATES", 1)
    assert [proven_scores(F) for F in cases] == best  # By the knapsack, or by pruning.
    monkeypatch.setattr(shortcuts, "MAX_CANDIDATES", 0)
    monkeypatch.setattr(shortcuts, "MAX_KNAPSACK_ENTRIES", 0)
    assert [proven_scores(F) for F in cases] == best  # By the solver.


@pytest.mark.parametrize("shape", [(2, 9), (3, 6), (4, 5)])
def test_the_printed_programs_equal_brute_force(shape):
    for F in np.random.default_rng(0).integers(9, size=(3, *shape)):
        found = paper.second_program(F, paper.first_program(F))
        assert (found.critical_sensitivity, found.correct.sum()) == brute_force(F)


@pytest.mark.parametrize("node_limit", [0, 1])
def test_an_early_stop_is_unproven(node_limit):
    F = np.random.default_rng(0).integers(1, 60, size=(6, 40))
    result = optimal_union(F, node_limit=node_limit)
    assert not result.proven_optimal and result.critical_sensitivity > 1 / 6


@pytest.mark.parametrize("F", [[1, 2], [[1, -1]], [[0.5]], [[np.nan]], [["a"]]])
def test_bad_tables_are_refused(F):
    with pytest.raises(ValueError, match="counts"):
        optimal_union(F)


@pytest.mark.parametrize("node_limit", [0, None])
def test_the_solver_does_not_decide_between_tied_unions(node_limit, monkeypatch):
    monkeypatch.setattr(shortcuts, "MAX_CANDIDATES", 0)
    F, solver, found = np.random.default_rng(0).integers(3, size=(4, 24)), pulp.HiGHS, set()
    for seed, strategy in (0, 1), (1, 4), (2, 1), (3, 4):  # Other paths to an optimum.
        monkeypatch.setattr(
            pulp, "HiGHS", partial(solver, random_seed=seed, simplex_strategy=strategy)
        )
        found.add(optimal_union(F, node_limit=node_limit).assignment.tobytes())
    assert len(found) == 1


def test_solving_after_someone_else_used_more_threads():
    Highs.resetGlobalScheduler(True)
    other = Highs()
    other.silent()
    other.setOptionValue("threads", 3)
    other.run()
    assert optimal_union(np.random.default_rng(0).integers(9, size=(4, 24))).proven_optimal
