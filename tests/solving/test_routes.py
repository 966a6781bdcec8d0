"""The primal, the dual and the engine reach one optimum, whatever the problem's form."""

import math
import pickle
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from sklearn.datasets import load_breast_cancer

import svmqp
from svmqp import RBF, Classification, Linear, Polynomial, Precomputed
from tests.helpers.models import MODELS, data

quick = settings(max_examples=25, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)
models = st.sampled_from(list(MODELS))
kernels = st.sampled_from([Linear(), RBF(0.5), Polynomial(2)])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", [Linear(), RBF(0.5), Polynomial(2), Precomputed()], ids=repr)
def test_primal_dual_engine_and_proof_agree(model, kernel):
    X, target, rng = data(0)
    X = RBF(0.3)(X, X) if kernel == Precomputed() else X
    problem = MODELS[model](X, target, kernel=kernel, sample_weight=rng.integers(0, 3, len(X)))
    primal, dual = svmqp.solve_primal(problem), svmqp.solve_dual(problem)
    best = svmqp.solve(problem)
    assert svmqp.compare(primal, dual).ok
    assert best.objective == approx(float(svmqp.prove(best, decimal=False).objective), 1e-12)
    for other in (primal, dual):
        assert other.decision_function(X) == approx(best.decision_function(X), abs=1e-10)
        assert other.raw.alpha == approx(best.alpha, abs=1e-4)
        assert list(other.support) == list(best.support)
    assert svmqp.recover_b(problem, best.alpha, best.alpha_star) == approx(best.b, abs=1e-10)


def test_breast_cancer():
    problem = Classification(*load_breast_cancer(return_X_y=True))
    comparison = svmqp.compare(svmqp.solve_primal(problem), svmqp.solve_dual(problem))
    assert comparison.ok
    for side in (comparison.primal, comparison.dual, svmqp.solve(problem)):
        assert side.objective == approx(48.8757257145, abs=1e-10)
        assert side.b == approx(7.96029707, abs=1e-8)
        assert (len(side.support), len(side.bounded)) == (58, 48)
        assert list(np.flatnonzero(side.slack)) == list(side.bounded)


def test_compare_judges_the_raw_answers(monkeypatch):
    problem = MODELS["hinge"](*data(1)[:2])
    monkeypatch.setitem(svmqp.tolerances.SOLVER_ACCURACY, "CLARABEL", [{"max_iter": 2}])
    primal, dual = svmqp.solve_primal(problem), svmqp.solve_dual(problem)
    assert primal.kkt.ok and primal.objective == approx(dual.objective, 1e-12)
    comparison = svmqp.compare(primal, dual)
    assert not comparison.ok and "far off" in primal.method
    objectives = [primal.raw.objective, dual.raw.objective, primal.objective]
    assert comparison._table().rows[0] == ["objective", *objectives] and len(set(objectives)) == 3
    assert not svmqp.solve_dual(problem, refine=False).kkt.ok
    with pytest.raises(svmqp.InputError, match="same problem"):
        svmqp.compare(primal, svmqp.solve_dual(problem.replace(X=problem.X + 1)))


@pytest.mark.parametrize("solver", sorted({"OSQP", "SCS", "HIGHS"} & set(cp.installed_solvers())))
def test_other_solvers(solver):
    problem = MODELS["hinge"](*data(2)[:2])
    sides = svmqp.solve_primal(problem, solver), svmqp.solve_dual(problem, solver)
    assert svmqp.compare(*sides).ok and solver in sides[0].method


def test_the_literal_qps_can_be_run_by_hand():
    problem = Classification([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=math.inf)
    primal, dual = svmqp.qp.hard_margin_primal(problem), svmqp.qp.dual(problem)
    assert [qp.problem.solve("CLARABEL") for qp in (primal, dual)] == approx([0.25, 0.25], abs=1e-7)
    assert primal.margin.dual_value == approx(dual.alpha.value, abs=1e-6)
    assert dual.balance.dual_value == approx(primal.b.value, abs=1e-6)
    assert svmqp.recover_w(problem, dual.alpha.value) == approx([0.5, 0.5], abs=1e-6)
    assert svmqp.recover_b(problem, dual.alpha.value) == approx(-2, abs=1e-6)


@quick
@given(seeds, models, kernels)
def test_row_order_and_weight_versus_copies(seed, model, kernel):
    X, target, rng = data(seed)
    copies = rng.permutation(np.resize([0, 1, 1, 1, 2], len(X)))
    rows = rng.permutation(np.repeat(np.arange(len(X)), copies))
    weighted = svmqp.solve(MODELS[model](X, target, kernel=kernel, sample_weight=copies))
    repeated = svmqp.solve(MODELS[model](X[rows], target[rows], kernel=kernel))
    assert weighted.decision_function(X) == approx(repeated.decision_function(X), abs=1e-9)


@quick
@given(seeds, st.sampled_from([Linear(), RBF(0.5)]), st.sampled_from([0.01, 1, 100]))
def test_label_flip_and_shift(seed, kernel, C):
    X, target, _ = data(seed)
    X = np.round(X * 1024) / 1024  # so that the shift is exact
    first = svmqp.solve(Classification(X, target > 3.5, C=C, kernel=kernel))
    second = svmqp.solve(Classification(X + 1e9, target <= 3.5, C=C, kernel=kernel))
    assert first.decision_function(X) == approx(-second.decision_function(X + 1e9), abs=1e-9)


@quick
@given(seeds, st.integers(1, 6), st.sampled_from([10, 1000]))
def test_a_planted_optimum(seed, d, n):
    rng = np.random.default_rng(seed)
    w, b, y = rng.normal(size=d), rng.normal(), np.resize([1, -1], n)
    X = rng.normal(size=(n, d))
    X[1] = X[0]  # these two end up facing each other across the margin
    margins = np.append([1, 1], 1.01 + rng.exponential(size=n - 2))
    X += np.outer(y * margins - b - X @ w, w) / (w @ w)
    solution = svmqp.solve(Classification(X, y, C=math.inf))
    assert [*solution.w, solution.b] == approx([*w, b], abs=1e-9)
    assert list(solution.support) == [0, 1]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", [Linear(), RBF(0.5)], ids=repr)
def test_large_problems_agree_with_cvxpy(model, kernel):
    X, target, _ = data(3, n=1500 if kernel == Linear() else 450)
    problem, gaps = MODELS[model](X, target, kernel=kernel), []
    best = svmqp.solve(problem, progress=gaps.append)
    assert gaps
    assert best.objective == approx(svmqp.solve_dual(problem, refine=False).objective, 1e-7)


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.2)], ids=repr)
def test_sparse_and_wide_with_many_free_support_vectors(kernel):
    rng = np.random.default_rng(0)
    X = sparse.random_array((900, 3000), density=0.01, rng=rng, format="csr")
    y = X @ rng.normal(size=3000) > 0
    best = svmqp.solve(Classification(X, y, C=3, kernel=kernel))
    given = svmqp.solve(Classification(kernel(X, X), y, C=3, kernel=Precomputed()))
    assert (
        sparse.issparse(best.problem._data.points) and len(best.support) - len(best.bounded) > 600
    )
    assert best.alpha == approx(given.alpha, abs=1e-9)


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.5)], ids=repr)
@pytest.mark.parametrize("n", [60, 900])
def test_any_start_gives_the_same_optimum(kernel, n):
    X, target, rng = data(4, n)
    problem = Classification(X, target > 3.5, kernel=kernel)
    best = svmqp.solve(problem)
    for start in (best, svmqp.solve(problem.replace(C=30)), rng.normal(size=n), np.ones(n)):
        assert svmqp.solve(problem, start=start).alpha == approx(best.alpha, abs=1e-8)


def test_more_free_support_vectors_than_can_be_factorised(monkeypatch):
    X, target, _ = data(5, n=900, d=8)
    problem = Classification(X, target > 3.5, C=10, kernel=RBF(3))
    expected = svmqp.solve(problem)
    monkeypatch.setattr(svmqp.limits, "DENSE_BLOCK", 500)
    found = svmqp.solve(problem)
    assert found.alpha == approx(expected.alpha, abs=1e-9)


@pytest.mark.parametrize("kernel", [Linear(), RBF(1)], ids=repr)
def test_constant_targets(kernel):
    X, y = data(8, n=400)[0], np.full(400, 5.0)
    for problem in svmqp.Regression(X, y, epsilon=0), svmqp.NuRegression(X, y):
        solution = svmqp.solve(problem.replace(kernel=kernel))
        assert solution.predict(X) == approx(5, abs=1e-10)


def test_a_constant_kernel_is_explained():
    rng = np.random.default_rng(0)
    problem = Classification(
        0.02 * rng.normal(size=(60, 1)), rng.random(60) < 0.6, kernel=RBF(0.01)
    )
    assert "K is nearly constant" in repr(svmqp.solve(problem))


@pytest.mark.parametrize("model", MODELS)
def test_equal_problems_built_separately_can_be_compared(model):
    X, target, _ = data(1)
    first, second = MODELS[model](X, target), MODELS[model](sparse.csr_array(X), target.copy())
    assert svmqp.compare(svmqp.solve_primal(first), svmqp.solve_dual(second)).ok


@pytest.mark.parametrize("model", MODELS)
def test_a_slip_in_the_costs_shows_in_compare(model, monkeypatch):
    kind = type(MODELS[model](*data(1)[:2]))
    state = kind._margin_constraints

    def slipped(self, number):
        right = state(self, number)
        return replace(right, cost=right.cost * 9 / 10)

    monkeypatch.setattr(kind, "_margin_constraints", slipped)
    problem = MODELS[model](*data(1)[:2])
    assert not svmqp.compare(svmqp.solve_primal(problem), svmqp.solve_dual(problem)).ok


@pytest.mark.parametrize("kernel", [RBF(0.5), Polynomial(2)], ids=repr)
def test_a_slip_in_the_fast_kernel_stops_the_checker(kernel, monkeypatch):
    plan = type(kernel).plan
    monkeypatch.setattr(
        type(kernel), "plan", lambda self, A, B: plan(replace(self, gamma=self.gamma / 2), A, B)
    )
    with pytest.raises(svmqp.NotVerifiedError, match="disagrees with svmqp.textbook"):
        svmqp.solve(MODELS["hinge"](*data(1)[:2], kernel=kernel))


@pytest.mark.parametrize("C", [1, 1e4, math.inf])
def test_compare_says_how_accurate_each_raw_answer_is(C):
    problem = Classification(*load_breast_cancer(return_X_y=True), C=C)
    comparison = svmqp.compare(svmqp.solve_primal(problem), svmqp.solve_dual(problem))
    cells = {name: raw for name, *raw, _ in comparison._table().rows}
    assert cells["solver"] == ["CLARABEL"] * 2
    assert all(cell == "optimal" or float(cell.removeprefix("holds to ")) for cell in cells["KKT"])
    assert repr(pickle.loads(pickle.dumps(comparison))) == repr(comparison)
