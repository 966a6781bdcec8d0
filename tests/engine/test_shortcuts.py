"""The engine's cheap steps and rough arithmetic leave its answers as they would be without."""

import numpy as np
import pytest
from pytest import approx
from threadpoolctl import threadpool_limits

import svmqp
from svmqp import RBF, Classification, solve
from svmqp.engine import admm, cholesky
from svmqp.engine.newton import State
from svmqp.engine.spaces import Gram
from svmqp.problems.form import standard_form
from tests.engine.test_convergence import each_seed, float64_only, noisy  # noqa: F401

pytestmark = pytest.mark.usefixtures("float64_only")


@each_seed
@pytest.mark.parametrize("options", [{}, {"intercept": "none"}, {"loss": "squared_hinge"}])
def test_admm_stays_feasible_and_tends_to_the_optimum(seed, options, monkeypatch):
    X, target = noisy(seed, 80, 5)
    problem = Classification(X, target > 0, kernel=RBF(0.5), **options)
    best = solve(problem).alpha * problem.signs
    form, space = standard_form(problem, problem._constraints, 0.0), Gram(problem.kernel(X, X))
    start = State(np.zeros(80), np.zeros(80), np.zeros(len(form.totals)), 10.0)
    early = admm.admm(form, space, start, batches=1).beta
    assert (form.clip(early) == early).all() and form.groups @ early == approx(0, abs=1e-12)
    monkeypatch.setattr(admm, "CALM", -np.inf)
    assert admm.admm(form, space, start, batches=50).beta == approx(best, abs=1e-3)


@each_seed
@pytest.mark.parametrize("n", [200, 700])
@pytest.mark.parametrize("C", [2.0**-9, 2.0**-5])
def test_the_equality_holds_where_hardly_a_variable_is_free(seed, n, C):
    X, target = noisy(seed, n, 13)
    solution = solve(Classification(X, target > 0.2, C=C, kernel=RBF(2.0**-11)))
    assert solution.alpha.sum() == approx(2 * C * min((target > 0.2).sum(), (target <= 0.2).sum()))


@pytest.mark.parametrize("unit", [1e-60, 1, 1e60])
def test_a_large_factorisation_takes_targets_past_the_range_of_float32(unit):
    X, target = noisy(0, 700, 20)
    problem = svmqp.Regression(X, unit * target, C=100 * unit, epsilon=0, kernel=RBF(0.2))
    assert solve(problem).predict(X) / unit == approx(target, abs=1e-8)


@pytest.mark.parametrize(("damping", "error"), [(1e-2, 1e-3), (1e-7, 1e-9)])
def test_a_bordered_factorisation_solves_its_neighbours_systems(damping, error):
    X, right = noisy(0, 60, 10)
    K, right = RBF(0.3)(X, X), np.c_[right, np.ones(60)]
    factorisation = cholesky.Factorisation(K, np.full(60, damping), np.arange(50))
    for free in (np.arange(50), np.arange(1, 50), np.arange(4, 55)):
        expected = np.linalg.solve(K[np.ix_(free, free)] + damping * np.eye(len(free)), right[free])
        assert factorisation.solve(free, right[free]) == approx(expected, abs=error)


@each_seed
@pytest.mark.parametrize("far", [1e2, 1e5, 1e9])
def test_rbf_keeps_its_bound_with_many_columns_and_rows_at_every_distance(seed, far):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(30, 40)) * np.geomspace(0.1, far, 30)[:, None]
    X = np.repeat(centres, 6, axis=0) + rng.normal(size=(180, 40)) * rng.random((180, 1)) / 2
    kernel = RBF(0.5)
    own, theirs = kernel.rounding(X, X)
    assert own + theirs < 1e-12
    assert np.abs(kernel(X, X) - kernel.formula(X, X)).max() <= own + theirs


@pytest.mark.parametrize(
    ("n", "options"), [(1200, {"kernel": RBF(0.01)}), (4000, {"loss": "squared_hinge"})]
)
def test_a_second_thread_changes_no_digit(n, options):
    X, target = noisy(0, n, 200)
    problem = Classification(X, target > 0, **options)
    with threadpool_limits(1):
        alone = solve(problem).alpha
    assert solve(problem).alpha.tolist() == alone.tolist()
