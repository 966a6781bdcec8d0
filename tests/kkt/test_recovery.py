"""The textbook's steps: dual QP, w and b from α, and the KKT conditions."""

import ast
import inspect
import math

import numpy as np
import pytest
from pytest import approx

import svmqp
from svmqp import Classification, check_kkt, recover_b, recover_b_interval, recover_w, textbook

LOOSE = Classification([[-1], [1], [9]], [-1, 1, 1], C=0.25)  # α = (¼, ¼, 0), and b in [−½, ½]
X, y = np.array([[0, 0], [0, 2], [1, 1]]), np.array([-1, -1, 1])
OPTIMUM = {
    "w": np.array([1, 0]),
    "b": -1,
    "xi": np.array([0, 0, 1]),
    "alpha": np.array([1, 1, 2]) / 2,
}


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.choice([10, 40, 100]), rng.choice([2, 5, 20])
    X = rng.normal(size=(n, d))
    scores = X @ rng.normal(size=d) / d**0.5 + rng.normal(size=n)
    return Classification(X, scores > np.median(scores), C=10.0 ** rng.integers(-2, 3))


def exercise(seed):
    """Whole numbers, which often put a row on its margin with α on a bound."""
    rng = np.random.default_rng(seed)
    n, d = rng.integers(3, 13), rng.integers(1, 4)
    labels = [0, 1, *rng.integers(0, 2, n - 2)]
    return Classification(rng.integers(-3, 4, (n, d)), labels, C=rng.choice([0.1, 0.5, 1, 10, 100]))


def flow(problem, build=svmqp.qp.dual):
    qp = build(problem)
    qp.solve()
    alpha = qp.alpha.value
    return check_kkt(problem, alpha, recover_b(problem, alpha), recover_w(problem, alpha))


@pytest.mark.parametrize(
    ("build", "draw", "count"),
    [
        (svmqp.qp.dual, exercise, 1000),
        (svmqp.qp.soft_margin_dual, exercise, 200),
        (svmqp.qp.dual, random_problem, 100),
        (svmqp.qp.soft_margin_dual, random_problem, 100),
    ],
)
def test_the_flow_of_the_readme_always_passes(build, draw, count):
    assert [seed for seed in range(count) if not flow(draw(seed), build).ok] == []


@pytest.mark.parametrize(
    ("rows", "objective"),
    [
        ([(-1, -1), (2, -1), (2, 1), (-3, 0), (-1, 0), (1, 0), (1, 3), (-1, -3)], 11 / 2),
        ([[0], [0], [0], [0]], 4),
        ([[0], [0], [-3]], 2),  # both support vectors lie at the origin
    ],
)
def test_degenerate_optima_from_both_sides(rows, objective):
    problem = Classification(rows, np.arange(len(rows)) % 2)
    report = flow(problem)
    assert report.ok and report.dual == approx(objective)
    assert svmqp.solve_primal(problem, refine=False).kkt.ok


@pytest.mark.parametrize("error", [1e-9, -1e-9, 1e-5])
def test_an_offset_does_not_magnify_the_error_in_alpha(error):
    points = np.array([[4, 3], [1, 5], [5, 5], [1, 1], [0, 0], [2, -1]]) + [1.7e9, 0]
    problem = Classification(points, [1, 1, 1, -1, -1, -1])
    alpha = np.array([1 / 9 + error / 10, 5 / 72, 0, 13 / 72, 0, 0])
    w, b = recover_w(problem, alpha), recover_b(problem, alpha)
    assert check_kkt(problem, alpha, tol=1e-4).ok and check_kkt(problem, alpha, b, w, tol=1e-4).ok
    assert min(problem.signs * (points @ w + b)) == approx(1, abs=1e-4)


def test_an_infeasible_alpha_gets_the_textbooks_w_and_b():
    X, y, alpha = np.array([[10], [11], [13]]), np.array([-1, 1, 1]), np.array([1, 0.25, 0])
    problem = Classification(X, y)
    assert recover_w(problem, alpha) == approx(textbook.recover_w(X, y, alpha))
    assert recover_b(problem, alpha) == approx(textbook.recover_b(X @ X.T, y, 1, alpha))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("weighted", [False, True])
def test_the_general_code_agrees_with_the_textbook(seed, weighted):
    problem = random_problem(seed)
    weights = np.resize([1, 2, 0.5] if weighted else [1], problem.n)
    problem = problem.replace(sample_weight=weights)
    best, X, y, C = svmqp.solve(problem), problem.X, problem.signs, problem.C * weights
    K = textbook.linear_kernel(X, X)
    assert textbook.recover_w(X, y, best.alpha) == approx(best.w, abs=1e-9)
    assert textbook.b_interval(K, y, C, best.alpha) == approx(best.b_interval, abs=1e-8)
    b = textbook.recover_b(K, y, C, best.alpha)
    assert best.b_interval[0] - 1e-8 <= b <= best.b_interval[1] + 1e-8
    assert textbook.primal_objective(X, y, C, best.w, b) == approx(best.objective, 1e-8)
    assert textbook.dual_objective(K, y, best.alpha) == approx(best.objective, 1e-8)


@pytest.mark.parametrize(
    ("formula", "changes"),
    [
        ("w = Σ αᵢyᵢxᵢ", {"w": [1, 0.25]}),
        ("yᵢf(xᵢ) ≥ 1 − ξᵢ", {"xi": [0, 0, 0.75]}),
        ("ξᵢ ≥ 0", {"xi": [-0.25, 0, 1]}),
        ("Σ αᵢyᵢ = 0", {"alpha": [0.75, 0.5, 1]}),
        ("0 ≤ αᵢ ≤ Cᵢ", {"alpha": [0.5, 0.75, 1.25]}),
        ("0 ≤ αᵢ ≤ Cᵢ", {"alpha": [-0.25, 1, 0.75]}),
        ("αᵢ(yᵢf(xᵢ) − 1 + ξᵢ) = 0", {"xi": [0, 0, 1.25]}),
        ("(Cᵢ − αᵢ)ξᵢ = 0", {"xi": [0.5, 0, 1]}),
    ],
)
def test_each_textbook_residual_measures_its_own_fault(formula, changes):
    for answer, expected in [(OPTIMUM, 0), (OPTIMUM | changes, 0.25)]:
        conditions = textbook.kkt_residuals(X, y, 1, **answer).values()
        assert [part[formula] for part in conditions if formula in part] == [expected]


def test_the_textbook_takes_a_hard_margin():
    alpha, K = [1, 1, 2], X @ X.T
    assert textbook.recover_b(K, y, math.inf, alpha) == -1
    residuals = textbook.kkt_residuals(X, y, math.inf, [2, 0], -1, [0, 0, 0], alpha)
    assert {value for part in residuals.values() for value in part.values()} == {0}


def test_the_textbook_refuses_labels_that_are_not_signs():
    with pytest.raises(ValueError, match="−1 or"):
        textbook.recover_w(X, [0, 0, 1], OPTIMUM["alpha"])


def test_the_textbook_imports_only_numpy():
    nodes = ast.walk(ast.parse(inspect.getsource(textbook)))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {getattr(node, "module", node.names[0].name) for node in imports}
    assert names == {"numpy", "numpy.typing", "typing"}


@pytest.mark.parametrize("solver", [None, "CLARABEL", "OSQP", "SCS"])
def test_b_from_a_raw_alpha_lies_in_the_optimal_interval(solver):
    alpha = np.array([0.25, 0.25, 1e-12])
    if solver:
        qp = svmqp.qp.dual(LOOSE)
        qp.problem.solve(solver=solver)
        alpha = qp.alpha.value
    assert recover_b(LOOSE, alpha) == approx(0, abs=1e-3)
    assert textbook.recover_b(LOOSE.X @ LOOSE.X.T, LOOSE.y, 0.25, alpha) == approx(0, abs=1e-3)
    assert recover_b_interval(LOOSE, alpha) == approx((-0.5, 0.5), abs=1e-3)
    assert solver or check_kkt(LOOSE, alpha).ok


def test_no_b_fits_an_alpha_that_is_not_optimal():
    with pytest.raises(svmqp.InputError, match="no b fits"):
        recover_b_interval(LOOSE, [0, 0, 0])
    low, high = textbook.b_interval(LOOSE.X @ LOOSE.X.T, LOOSE.y, 0.25, np.zeros(3))
    assert low > high


def test_a_qps_alpha_may_lack_the_rows_of_zero_weight():
    problem = Classification([[5], [-1], [1]], [-1, -1, 1], sample_weight=[0, 1, 1])
    qp = svmqp.qp.dual(problem)
    with pytest.raises(svmqp.InputError, match="qp.solve"):
        recover_w(problem, qp.alpha.value)
    assert qp.solve() == approx(0.5) and recover_w(problem, qp.alpha.value) == approx([1])
    assert check_kkt(problem, qp.alpha.value).ok


def test_without_a_hard_margin_both_qps_are_infinite():
    problem = Classification([[0], [1], [2]], [1, -1, 1], loss="squared_hinge")
    assert svmqp.qp.hard_margin_primal(problem).solve() == math.inf
    assert svmqp.qp.hard_margin_dual(problem).solve() == math.inf
    with pytest.raises(svmqp.InputError, match="no soft margin"):
        svmqp.qp.soft_margin_dual(problem.replace(C=math.inf))


def test_noise_in_place_of_an_alpha_of_zero_passes():
    problem = svmqp.Regression([[0], [1]], [2, 3], epsilon=4)
    assert check_kkt(problem, [1e-17, 3e-17], alpha_star=[2e-17, 0]).ok
    assert not check_kkt(problem, [0, 1e-3], alpha_star=[1e-3, 0]).ok
    assert not check_kkt(problem.replace(epsilon=0.1), [0, 1e-17], alpha_star=[1e-17, 0]).ok


def test_the_textbook_on_small_integer_types_and_rows_without_cost():
    assert textbook.linear_kernel(*np.uint8([[[200]], [[200]]])) == 40_000
    assert textbook.polynomial_kernel([[1000]], [[1000]], 4) == approx(1.000004e24)
    x, C = np.array([0, 4, 1]), np.array([math.inf, math.inf, 0])
    assert textbook.recover_b(np.outer(x, x), [-1, 1, 1], C, [1 / 8, 1 / 8, 0]) == -1


def test_options_of_cvxpy_reach_the_solver():
    qp = svmqp.qp.dual(Classification([[0], [1], [3], [4]], [0, 1, 0, 1]))
    assert qp.solve(use_quad_obj=False) == approx(3.125)
