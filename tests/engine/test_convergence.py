"""Problems at the corners of the usual grid get their answer, and the rest a true refusal."""

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import flint
import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from threadpoolctl import threadpool_info

import svmqp
from svmqp import RBF, Classification, Linear, Polynomial, engine, solve
from svmqp.estimators import SVC
from svmqp.solving.assembly import proved
from tests.helpers.models import data

each_seed = pytest.mark.parametrize("seed", range(3))


@pytest.fixture
def float64_only(monkeypatch):
    monkeypatch.setattr(svmqp.limits, "QUICK_EXACT_WORK", 0)


def noisy(seed, n, d):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, X @ rng.normal(size=d) / d**0.5 + rng.normal(size=n)


def assert_free_rows_lie_on_the_margin(solution):
    free = np.setdiff1d(solution.support, solution.bounded)
    values = solution.decision_function(solution.problem.X[free])
    assert len(free) and np.abs(values) == approx(1, abs=1e-8)


@each_seed
def test_many_features_and_a_large_C(seed, float64_only):
    X, target = noisy(seed, 1500, 300)
    assert_free_rows_lie_on_the_margin(solve(Classification(X, target > 0, C=100)))


@pytest.mark.parametrize("seed", range(8))
def test_a_nearly_constant_kernel_with_a_large_C(seed, float64_only):
    X, _, rng = data(seed, n=2500)
    problem = Classification(X, rng.random(2500) < 0.45, C=1e4, kernel=RBF(1e-5))
    assert_free_rows_lie_on_the_margin(solve(problem))


@each_seed
def test_a_large_C_on_unscaled_features(seed, float64_only):
    X, target = noisy(seed, 800, 3)
    assert_free_rows_lie_on_the_margin(solve(Classification(X * [1, 30, 300], target > 0, C=1e4)))


@each_seed
@pytest.mark.parametrize("kernel", [Polynomial(3, 8), Polynomial(4, 2, 0), RBF(0.01)], ids=repr)
def test_alpha_needs_more_digits_than_one_float_has(seed, kernel, float64_only, tmp_path):
    X, target = noisy(seed, 330, 3)
    solution = solve(Classification(X, target > 0, C=2**15, kernel=kernel))
    assert_free_rows_lie_on_the_margin(solution)
    truth = proved(svmqp.prove(solution, decimal=False).optimum, "proof")
    assert solution.decision_function(X) == approx(truth.decision_function(X), rel=1e-8, abs=1e-8)
    solution.save(tmp_path / "saved")
    loaded = svmqp.load(tmp_path / "saved")
    assert loaded.decision_function(X) == approx(truth.decision_function(X), rel=1e-8, abs=1e-8)


@each_seed
def test_an_f_that_varies_less_than_b_is_rounded(seed, float64_only):
    X, target = noisy(seed, 400, 2)
    usual = solve(Classification(X, target > 1, C=1e-3, kernel=Polynomial(1, 1e-3, 0)))
    tiny = solve(usual.problem.replace(kernel=Polynomial(1, 1e-20, 0)))
    assert tiny.objective == approx(2e-3 * (target > 1).sum())
    assert usual.dual_coef @ X == approx(tiny.dual_coef @ X, abs=1e-9)


@each_seed
@pytest.mark.parametrize("kernel", [Linear(), Polynomial(4, 8)], ids=repr)
def test_a_regression_that_interpolates(seed, kernel, float64_only):
    X, target = noisy(seed, 310, 400)
    nu = solve(svmqp.NuRegression(X, target, C=2**12, nu=0.3, kernel=kernel))
    assert nu.epsilon == approx(0, abs=1e-9) and nu.predict(X) == approx(target, abs=1e-8)
    assert (nu.alpha + nu.alpha_star).sum() == approx(0.3 * 2**12 * 310)
    tube = solve(svmqp.Regression(X, target, C=2**12, epsilon=0, kernel=kernel))
    assert nu.dual_coef == approx(tube.dual_coef, rel=1e-6, abs=0)
    assert nu.objective == approx(tube.objective, rel=1e-8, abs=0)


@each_seed
def test_a_w_too_small_to_resolve_is_not_called_zero(seed):
    X, target = noisy(seed, 700, 2)
    with pytest.raises(svmqp.DegenerateError, match="float64 cannot resolve") as error:
        solve(svmqp.NuClassification(X, target > 0, nu=0.05, kernel=RBF(0.01)))
    assert "w = 0" not in str(error.value)


@pytest.mark.parametrize("copies", [1, 150])
@pytest.mark.parametrize("kernel", [Linear(), RBF(1)], ids=repr)
def test_a_w_of_exactly_zero_is_degenerate_although_it_is_optimal(copies, kernel):
    X, y = [[0], [0], [1]] * copies, [-1, 1, -1] * copies
    with pytest.raises(svmqp.DegenerateError):
        solve(svmqp.NuClassification(X, y, nu=0.5, kernel=kernel))


@each_seed
def test_a_linear_w_that_vanishes_is_not_chased_through_the_rounding(seed):
    steps, X = [], noisy(seed, 1200, 100)[0]
    with pytest.raises(svmqp.DegenerateError):
        solve(svmqp.OneClass(X, nu=0.2), progress=steps.append)
    assert len(steps) < 12


@pytest.mark.parametrize("failures", [1, 3])
def test_the_engine_recovers_from_a_breakdown(failures, monkeypatch, float64_only):
    X, target = noisy(0, 400, 3)
    problem = Classification(X, target > 0, kernel=RBF(0.5))
    expected, calls, factor = solve(problem), iter(range(10**9)), engine.cholesky.factor

    def failing(*arguments):
        if next(calls) in range(5, 5 + 10 * failures, 10):
            raise np.linalg.LinAlgError
        return factor(*arguments)

    monkeypatch.setattr(engine.cholesky, "factor", failing)
    assert solve(problem).objective == approx(expected.objective, 1e-10)


@pytest.mark.parametrize(("scale", "advised"), [(1, False), (1e3, True)])
def test_a_refusal_gives_its_reason_and_advice_that_applies(scale, advised, monkeypatch):
    monkeypatch.setattr(engine.descent, "PROXIMAL_STEPS", 1)
    monkeypatch.setattr(svmqp.limits, "QUICK_EXACT_WORK", 0)
    X, target = noisy(0, 100, 3)
    with pytest.raises(svmqp.NotVerifiedError, match="limit on steps") as error:
        solve(Classification(scale * X, target > 0))
    assert ("standardize" in str(error.value)) == advised


def test_exact_pivoting_does_not_cycle():
    X = 1.7e12 + np.array([[3], [0], [1], [0], [1], [4]])
    solution = solve(Classification(X, [0, 1, 0, 1, 0, 0], kernel=Polynomial(5)))
    assert list(solution.predict(X)) == [0, 1, 0, 1, 0, 0]


def test_exact_work_is_counted_by_the_length_of_the_numbers():
    X, target = noisy(0, 49, 30)
    problem = Classification(X, target > 0, C=math.inf, kernel=Polynomial(2))
    assert svmqp.prove(problem).gap == 0
    with pytest.raises(svmqp.TooLargeError, match="steps of exact arithmetic"):
        svmqp.prove(problem.replace(kernel=Polynomial(50, 1e-3)))


def test_an_exact_answer_predicts_in_floats(monkeypatch):
    X, target = noisy(0, 400, 2)
    proof = svmqp.prove(Classification(X[:100], target[:100] > 0, C=2**13, kernel=RBF(2**-11)))
    solution = proved(proof.optimum, "proof")
    expected = solution._function._exactly(X).astype(float)
    monkeypatch.delattr(type(solution._function), "_exactly")
    assert solution.decision_function(X) == approx(expected, abs=1e-9)


def test_threads_get_the_serial_answers_and_leave_the_process_as_it_was():
    def work(seed):
        X, target = noisy(seed, [30, 1200][seed % 2], 3)
        problem = Classification(X, target > 0, kernel=RBF(0.5))
        if seed % 2:
            return solve(problem).decision_function(X).tolist()
        return svmqp.prove(problem).alpha, svmqp.solve_dual(problem).objective

    serial = list(map(work, range(12)))
    before = threadpool_info(), flint.ctx.prec
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == serial
    assert (threadpool_info(), flint.ctx.prec) == before


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_memory_follows_the_stored_entries(kernel):
    width, y = 2**22, np.arange(24) % 8
    columns = np.column_stack([np.zeros(24, int), 1 + 1000 * y, 2 + 1000 * np.arange(24)]).ravel()
    X = sparse.csr_array((np.ones(72), (np.repeat(range(24), 3), columns)), shape=(24, width))
    tracemalloc.start()
    model = SVC(kernel=kernel, gamma=0.5, C=10).fit(X, y)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 8 * width  # less than one dense row, for 28 pairs
    narrow = X[:, np.unique(columns)].toarray()
    expected = SVC(kernel=kernel, gamma=0.5, C=10).fit(narrow, y).decision_function(narrow)
    assert model.decision_function(X) == approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    "x, C, kernel",
    [
        ([0, 1, 2, 3], 1, svmqp.Polynomial(8, 2**-15, 100)),
        ([0, 0.01, 0.02, 0.03], 1024, svmqp.Polynomial(8, 2**-15, 100)),
        ([0, 1, 2, 3], math.inf, svmqp.Polynomial(3, 2**-15)),
        ([1e-4, 2e-4, 3e-4], 1e16, svmqp.Polynomial(2)),
    ],
)
def test_a_huge_constant_in_the_kernel_leaves_b_and_the_objective_right(x, C, kernel):
    problem = svmqp.Classification(np.c_[x], np.arange(len(x)) % 2, C, kernel=kernel)
    solution, proof = svmqp.solve(problem), svmqp.prove(problem, decimal=False)
    assert solution.b == pytest.approx(float(proof.b), abs=1e-7)
    assert solution.objective == pytest.approx(float(proof.objective), rel=1e-7)
    assert not any("w = 0" in note for note in solution.notes)


def test_a_far_row_that_is_no_support_vector_makes_no_model_degenerate():
    problem = svmqp.OneClass([[1], [2], [3], [1e6]], kernel=svmqp.Polynomial(3))
    assert svmqp.solve(problem).objective == pytest.approx(-187 / 8)


def test_distinct_points_are_separable_under_the_flattest_rbf():
    x, y = np.c_[np.arange(20)], np.arange(20) % 2
    solution = svmqp.solve(svmqp.Classification(x, y, math.inf, kernel=svmqp.RBF(1e-8)))
    assert solution.predict(x).tolist() == y.tolist()


def test_an_optimum_past_float64_is_refused():
    x, y = np.c_[np.arange(3)] * 1e-100, [0, 1, 0]
    with pytest.raises(svmqp.NotVerifiedError, match="too large for float64"):
        svmqp.solve(svmqp.Classification(x, y, math.inf, kernel=svmqp.Polynomial(3)))


@each_seed
@pytest.mark.parametrize(("loss", "factor"), [("hinge", 3e5), ("squared_hinge", 1e8)])
def test_one_column_in_far_smaller_units(seed, loss, factor, float64_only):
    X, target = noisy(seed, 600, 6)
    large = Classification(X * [1e4, 1, 1, 1, 1, 1], target > 0, loss=loss)
    larger = large.replace(X=X * [factor, 1, 1, 1, 1, 1])
    assert solve(larger).objective == approx(solve(large).objective, rel=1e-8)


@each_seed
def test_a_squared_loss_with_a_tiny_C(seed, float64_only):
    X, target = noisy(seed, 600, 6)
    problem = Classification(X, target > 0.5, C=1e-10, loss="squared_hinge")
    assert solve(problem).b == approx(problem.signs.mean(), abs=1e-6)
    with pytest.raises(svmqp.NotVerifiedError, match="It helps to raise C"):
        solve(problem.replace(C=1e-16))


def test_equal_rows_prove_non_separability_where_float64_cannot_tell_any_apart():
    X, y = 1000 + np.c_[np.arange(350) % 5] / 1000, np.arange(350) % 2
    with pytest.raises(svmqp.NotSeparableError) as error:
        solve(Classification(X, y, math.inf, kernel=Polynomial(3, 0.5)))
    assert error.value.witness.weights == {0: 1, 5: 1}


@pytest.mark.parametrize("C", [1e4, 7e3, 3e3])
def test_a_tube_of_no_width_leaves_its_bounded_rows_exactly_on_the_bound(C):
    solution = solve(svmqp.Regression([[7], [3], [4]], [1, 0, 1], C=C, epsilon=0, kernel=RBF(1e-3)))
    missed = np.abs(solution.predict([[7], [3], [4]]) - [1, 0, 1]) > 1e-6
    assert missed.any() and solution.bounded.tolist() == np.flatnonzero(missed).tolist()


@pytest.mark.parametrize("weight", [1e-9, 1e-15, 1e-25])
@pytest.mark.parametrize("label", [-1, 1])
def test_the_lightest_row_decides_a_b_on_which_the_others_tie(weight, label):
    problem = Classification([[-1], [1], [0]], [-1, 1, label], C=0.1, sample_weight=[1, 1, weight])
    assert solve(problem).b_interval == approx((0.8 * label, 0.8 * label))
