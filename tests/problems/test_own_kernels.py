"""Functions as kernels, and sums and products of kernels."""

import math
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import euclidean_distances

import svmqp
from svmqp import RBF, Classification, InputError, Linear, Polynomial, Precomputed
from svmqp.estimators import SVC, SVR
from svmqp.multiclass import solve_one_vs_one
from tests.helpers.models import MODELS, data

LINE, SIGNS = np.c_[1:7], [1, 1, -1, -1, 1, 1]


def least(A, B):
    return np.minimum(A, B.T)


def laplace(A, B):
    return np.exp(-np.abs(A[:, None] - B).sum(axis=2))


def test_the_minimum_kernel_in_every_tool():
    problem = Classification(LINE, SIGNS, math.inf, kernel=least)
    proof, solution = svmqp.prove(problem), svmqp.solve(problem)
    assert proof.objective == 4 and "as the kernel computed it" in repr(proof)
    assert solution.decision_function([[2.5], [9]]) == pytest.approx([0, 1], abs=1e-9)
    assert svmqp.compare(svmqp.solve_primal(problem), svmqp.solve_dual(problem)).ok
    assert "as it computed them" in repr(page := svmqp.explain(problem)) and page.ok
    assert svmqp.check_answer(problem, alpha=[0, 2, 2, 2, 2, 0], objective=4).ok
    assert svmqp.audit_solution(problem, svmqp.baselines.smo(problem).alpha).ok
    assert not svmqp.check_kkt(problem, [0, 1, 1, 1, 1, 0]).ok
    assert svmqp.prove(solution).distance.ok
    curve = svmqp.plots.boundary(solution).lines[0].get_xydata()
    assert curve[:, 1] == pytest.approx(solution.decision_function(curve[:, :1]))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "kernel",
    [laplace, Linear() + 2 * RBF(1), (1 + Linear()) * laplace],
    ids=lambda k: getattr(k, "__name__", repr(k)),
)
def test_it_is_the_problem_of_its_gram_matrix(model, kernel):
    X, target, _ = data(1)
    weights, new = np.arange(len(X)) % 4, X[:5] + 0.3
    own = svmqp.solve(MODELS[model](X, target, kernel=kernel, sample_weight=weights))
    gram = svmqp.solve(
        MODELS[model](kernel(X, X), target, kernel=Precomputed(), sample_weight=weights)
    )
    assert own.objective == pytest.approx(gram.objective)
    expected = gram.decision_function(kernel(new, X))
    assert pickle.loads(pickle.dumps(own)).decision_function(new) == pytest.approx(
        expected, abs=1e-8
    )


def test_sums_and_products_follow_their_formulas():
    A, B = np.random.default_rng(0).normal(size=(2, 4, 3))
    kernel = sum([np.float64(2) * (Linear() + 1) * RBF(0.5), laplace * Polynomial(2)])
    expected = 2 * (A @ B.T + 1) * RBF(0.5)(A, B) + laplace(A, B) * (A @ B.T + 1) ** 2
    assert kernel(A, B) == pytest.approx(expected)
    assert repr(2 * (Linear() + least)) == "2 * (Linear() + least)"
    assert (Linear() * 3)(sparse.csr_array(A), B) == pytest.approx(3 * A @ B.T)


def test_a_combination_of_rational_kernels_is_proved_for_the_kernel_itself():
    X = [[0.1, Fraction(1, 3)], [0.7, 0.2], [0.3, 0.9], [0.8, 0.8], [0.4, 0.5]]
    problem = Classification(X, [0, 0, 0, 0, 1], C=100, kernel=Polynomial(2))
    proof = svmqp.prove(problem.replace(kernel=Linear() * Linear() + 2 * Linear() + 1))
    assert proof.objective == svmqp.prove(problem).objective
    assert not proof.caveats and "computed" not in repr(proof)


def test_many_classes_and_no_support():
    X, y = np.c_[1:10], np.repeat([0, 1, 2], 3)
    pairs = solve_one_vs_one(Classification, X, y, kernel=least, C=100)
    assert pairs.predict(X + 0.1).tolist() == y.tolist()
    flat = svmqp.solve(svmqp.Regression(X, y, epsilon=5, kernel=least))
    assert flat.predict([[3]]) == pytest.approx([1])


def test_a_function_cannot_change_the_problem():
    def careless(A, B):
        A -= 1
        return (A + 1) @ B.T

    problem = Classification(LINE, SIGNS, kernel=careless)
    assert np.array_equal(problem.X, LINE)


def test_classes_that_no_function_separates():
    with pytest.raises(svmqp.NotSeparableError):
        svmqp.solve(Classification(LINE, SIGNS, math.inf, kernel=lambda A, B: A @ B.T))


@pytest.mark.parametrize(
    "kernel, message",
    [
        (lambda: np.minimum, "two sets of rows"),
        (lambda: lambda A, B: np.maximum(A, B.T), "not positive semidefinite"),
        (lambda: lambda A, B: A + 2 * B.T, "not symmetric"),
        (lambda: lambda A, B: A * B.T * np.nan, "NaN at row 0"),
        (lambda: lambda A, B: A @ B.T / B.var(), "fewer rows"),
        (lambda: -1 * Linear(), "at least 0"),
        (lambda: Linear() + Precomputed(), "cannot be combined"),
        (lambda: Linear() + type("Mine", (Linear,), {})(), "kernel must be"),
        (lambda: RBF, "kernel must be"),
    ],
)
def test_what_is_no_kernel_is_refused(kernel, message):
    with pytest.raises(InputError, match=message):
        Classification(LINE, SIGNS, kernel=kernel())


@pytest.mark.parametrize(
    "kernel", [least, Linear() + RBF(1)], ids=lambda k: getattr(k, "__name__", repr(k))
)
def test_saving_is_refused(kernel, tmp_path):
    solution = svmqp.solve(Classification(LINE, SIGNS, kernel=kernel))
    for write in (solution.save, solution.export_libsvm, lambda path: solution.save(path, True)):
        with pytest.raises(InputError, match="cannot be saved.*Precomputed"):
            write(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kernel", [least, Linear() + Polynomial(2), 0.5 * Polynomial(2)])
def test_the_path_and_leave_one_out(kernel):
    own = Classification(LINE, SIGNS, C=3, kernel=kernel)
    given = Classification(kernel(LINE, LINE), SIGNS, C=3, kernel=Precomputed())
    assert svmqp.path(own).breakpoints == svmqp.path(given).breakpoints
    assert svmqp.leave_one_out(own).errors == svmqp.leave_one_out(given).errors
    for result in (svmqp.path(own), svmqp.leave_one_out(own)):
        assert ("as the kernel computed it" in str(result)) == (kernel is least)
    assert svmqp.check_answer(own, alpha=svmqp.prove(given).alpha)


def dot(A, B):
    return A @ B.T


def test_a_function_that_has_changed_is_refused():
    settings = {"degree": 2}
    problem = Classification(LINE, SIGNS, kernel=lambda A, B: (A @ B.T + 1) ** settings["degree"])
    best, settings["degree"] = svmqp.solve(problem), 3
    for use in (lambda: best.predict([[2.5]]), lambda: problem.replace(C=2)):
        with pytest.raises(InputError, match="has changed"):
            use()


@pytest.mark.parametrize("task", [svmqp.solve, svmqp.prove, svmqp.path])
def test_classes_that_only_rounding_separates_get_no_hard_margin(task):
    with pytest.raises(svmqp.SVMError):
        task(Classification([[0.1], [0.2], [0.3]], [1, -1, 1], C=math.inf, kernel=dot))


def test_marking_restores_the_ties_that_a_function_rounds_away():
    X = [[0.1, 0.7], [0.3, 0.7], [0.3, 0.2], [0.1, 0.2]]
    problem = Classification(X, [1, -1, -1, 1], C=math.inf, kernel=dot)
    assert svmqp.check_answer(problem, alpha=[25] * 4) and svmqp.check_answer(
        problem, support=[0, 1]
    )
    assert not svmqp.check_answer(problem, alpha=[25, 25, 24, 24])


def test_an_exact_kernel_that_is_semidefinite_only_under_the_balance():
    linear = Classification([[0], [1], [2], [7]], [-1, -1, 1, 1])
    distances = linear.replace(kernel=lambda A, B: -((A - B.T) ** 2) / 2)
    assert svmqp.path(distances).breakpoints == svmqp.path(linear).breakpoints
    assert svmqp.leave_one_out(distances).errors == svmqp.leave_one_out(linear).errors


def test_a_function_that_is_semidefinite_only_under_the_equality_gets_a_note():
    problem = Classification([[0], [1], [3]], [0, 0, 1], kernel=lambda A, B: A @ B.T - 1)
    assert "semidefinite only where" in svmqp.solve(problem).notes[0]
    page = repr(svmqp.explain(problem))
    assert "semidefinite only where" in " ".join(page.split()) and "φ(x)·φ(z)" not in page


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y, kernel: svmqp.solve(Classification(X, y, kernel=kernel)),
        lambda X, y, kernel: svmqp.solve(Classification(X, y, kernel=Linear() + kernel)),
        lambda X, y, kernel: SVC(kernel=kernel).fit(X, y),
        lambda X, y, kernel: SVR(kernel=kernel).fit(X, y),
    ],
)
@pytest.mark.parametrize(
    "rows", [[[1, 0], [2, 0], [0, 3], [0, 2]], [[-1], [-2], [1], [2]], np.eye(4)]
)
def test_a_change_shows_although_most_values_stay(fit, rows):
    X, degree = np.array(rows, dtype=float), 1
    model = fit(X, [0, 0, 1, 1], lambda A, B: (A @ B.T) ** degree)
    assert model.predict(X).shape == (4,)
    degree = 3
    with pytest.raises(InputError, match="has changed"):
        model.predict(X)


def test_an_estimator_refuses_a_function_that_takes_its_width_from_its_arguments():
    X, target, _ = data(1)
    with pytest.raises(InputError, match="only the support vectors"):
        SVC(kernel=lambda A, B: A @ B.T / len(B), C=100).fit(X, X[:, 0] > 0)


def test_an_estimator_refuses_too_many_rows_before_it_calls_the_function():
    with pytest.raises(svmqp.TooLargeError, match="kernel of your own"):
        SVC(kernel=lambda A, B: 1 / 0).fit(np.c_[:30_000], np.arange(30_000) % 2)


@pytest.mark.parametrize("estimator", [False, True])
def test_predicting_holds_one_block_of_the_kernel_matrix(estimator, monkeypatch):
    rng, kernel = np.random.default_rng(0), RBF(1) + Linear()
    X, y, new = rng.normal(size=(200, 2)), np.arange(200) % 2, rng.normal(size=(10_000, 2))
    model = (
        SVC(kernel=kernel).fit(X, y)
        if estimator
        else svmqp.solve(Classification(X, y, kernel=kernel))
    )
    expected = model.decision_function(new)
    monkeypatch.setattr(svmqp.problems.kernel, "ENTRIES_AT_A_TIME", 2**15)
    tracemalloc.start()
    values, peak = model.decision_function(new), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values == pytest.approx(expected) and peak < 8 * len(new) * len(X) / 4


def test_a_function_that_takes_only_the_training_rows():
    def looked_up(A, B):
        return np.array([[min({1: 1, 2: 2, 5: 5}[a], b) for b in B[:, 0]] for a in A[:, 0]])

    X, y = np.c_[[1, 2, 5]], [0, 0, 1]
    for model in (
        svmqp.solve(Classification(X, y, kernel=looked_up)),
        SVC(kernel=looked_up).fit(X, y),
    ):
        assert model.predict(X).tolist() == y


def test_a_function_whose_diagonal_is_zero():
    X, target, _ = data(1)
    linear = Classification(X, target > 3.5)
    distances = linear.replace(kernel=lambda A, B: -euclidean_distances(A, B, squared=True) / 2)
    assert svmqp.solve(distances).objective == pytest.approx(svmqp.solve(linear).objective)
