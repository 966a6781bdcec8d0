"""The automatic dual, and the slips that `compare` catches in one derived by hand."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest

import svmqp
from svmqp import convex

# One row of each class is on the wrong side, so that every constraint of the dual is needed.
X = np.array([[4, 3], [1, 5], [5, 5], [1, 2], [1, 1], [0, 0], [2, -1], [3, 3], [0, 2]])
y, C = np.array([1, 1, 1, 1, -1, -1, -1, -1, -1]), 2
PROBLEM = svmqp.Classification(X, y, C)
PRIMAL = svmqp.qp.soft_margin_primal(PROBLEM).problem
w, b, alpha, x = cp.Variable(2), cp.Variable(), cp.Variable(9), cp.Variable()
HINGE = cp.sum_squares(w) / 2 + C * cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))


@pytest.mark.parametrize(
    ("primal", "name"), [(PRIMAL, "lambda_0"), (cp.Problem(cp.Minimize(HINGE)), "mu_0")]
)
def test_the_soft_margin_primal_gives_the_books_dual(primal, name):
    ours, book = convex.dualize(primal), svmqp.qp.soft_margin_dual(PROBLEM)
    assert list(ours.var_dict) == [name] and isinstance(ours.objective, cp.Maximize)
    ours.var_dict[name].value = book.alpha.value = np.random.default_rng(0).normal(size=9)
    assert ours.objective.value == pytest.approx(book.problem.objective.value)
    balance, lower, upper = sorted((c.expr.value for c in ours.constraints), key=len)
    assert lower == pytest.approx(book.lower.expr.value)
    assert upper == pytest.approx(book.upper.expr.value)
    assert abs(balance) == pytest.approx(abs(book.balance.expr.value))


@pytest.mark.parametrize("sense", [1, -1])
def test_each_dual_variable_is_its_constraints_multiplier(sense):
    M, T = cp.Variable((2, 3)), np.array([[1, -2, 3], [4, 5, -7]])
    f = cp.sum_squares(M) + x**2 + x + 7
    goal = cp.Minimize(f) if sense > 0 else cp.Maximize(-f)
    primal = cp.Problem(goal, [x == 3, M >= T])
    dual = convex.dualize(primal)
    both = convex.compare(primal, dual)
    assert both.ok and convex.prove(convex.dualize(dual)).objective == both.primal.objective
    for k, constraint in enumerate(primal.constraints):
        found = both.dual.value(dual.var_dict[f"lambda_{k}"])
        assert np.array_equal(found, both.primal.multiplier(constraint))
    assert dual.solve(solver="CLARABEL") == pytest.approx(both.primal.objective)


@pytest.mark.parametrize(
    ("P", "names"),
    [
        (np.array([[3, 1], [1, 0.7]]), {"lambda_0"}),
        (np.ones((2, 2)), {"lambda_0", "x"}),
        (np.ones((2, 2)) + 1e-12 * np.eye(2), {"lambda_0", "x"}),
        (np.ones((31, 31)) + np.eye(31), {"lambda_0", "x"}),
    ],
)
def test_primal_unknowns_stay_only_where_p_has_no_useful_inverse(P, names):
    v = cp.Variable(len(P))
    primal = cp.Problem(cp.Minimize(cp.quad_form(v, P) + v[0]), [v >= 0.1])
    dual = convex.dualize(primal)
    assert set(dual.var_dict) == names and convex.compare(primal, dual).ok


@pytest.mark.parametrize(
    "constraints",
    [[x >= 1], [-x == 0], [x <= 0, x >= -1], [3 * x >= 0, x >= 0], [x + b >= 0, b <= 1]],
)
@pytest.mark.parametrize("slope", [2, -2])
def test_only_a_sign_constraint_loses_its_variable(constraints, slope):
    primal = cp.Problem(cp.Minimize(slope * x), constraints)
    assert convex.prove(convex.dualize(primal)).objective == convex.prove(primal).objective


SUM, SQUARE = cp.sum(alpha), cp.sum_squares(X.T @ cp.multiply(alpha, y))
D, BALANCE, LOWER, UPPER = SUM - SQUARE / 2, y @ alpha == 0, alpha >= 0, alpha <= C


def maximise(objective, constraints=(BALANCE, LOWER, UPPER)):
    return cp.Problem(cp.Maximize(objective), list(constraints))


SLIPS = {
    "no upper bound": (maximise(D, [BALANCE, LOWER]), "unbounded, which means a missing"),
    "no lower bound": (maximise(D, [BALANCE, UPPER]), "Weak duality is broken"),
    "no balance": (maximise(D, [LOWER, UPPER]), "Weak duality is broken"),
    "balance without y": (maximise(D, [SUM == 0, LOWER, UPPER]), "gap is left"),
    "lower bound reversed": (maximise(D, [BALANCE, alpha <= 0, UPPER]), "gap is left"),
    "upper bound reversed": (maximise(D, [BALANCE, alpha >= C, alpha <= 0]), "infeasible"),
    "C / n for C": (maximise(D, [BALANCE, LOWER, 9 * alpha <= C]), "gap is left"),
    "no half": (maximise(SUM - SQUARE), "gap is left"),
    "Q without y": (maximise(SUM - cp.sum_squares(X.T @ alpha) / 2), "gap is left"),
    "sum with the wrong sign": (maximise(-SUM - SQUARE / 2), "gap is left"),
    "negated": (cp.Problem(cp.Minimize(-D), [BALANCE, LOWER, UPPER]), "negated"),
    "doubled": (maximise(2 * SUM - SQUARE), "times 2:"),
    "a constant left in": (maximise(D + C * 9), "plus 18:"),
    "a long constant left in": (maximise(D - 12345.678), "plus -6172839/500:"),
    "a rounded constant": (maximise(SUM - (0.7 - 0.2) * SQUARE), "no more than rounding"),
    "the primal again": (PRIMAL, "minimise and the other maximise"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_caught(slip):
    dual, hint = SLIPS[slip]
    result = convex.compare(PRIMAL, dual)
    assert not result.ok and hint in " ".join(result.hints)
    assert "do not agree" in repr(result) and str(svmqp.prove(PROBLEM).objective) in repr(result)


def test_a_slip_that_makes_the_dual_non_concave_is_refused():
    with pytest.raises(svmqp.InputError, match="in the dual, the objective is not concave"):
        convex.compare(PRIMAL, maximise(SUM + SQUARE / 2))


def test_the_right_dual_agrees_and_is_called_evidence():
    result = convex.compare(PRIMAL, maximise(D))
    assert result.ok and not result.hints and "evidence, not a derivation" in repr(result)
    assert isinstance(result.dual.objective, Fraction) and "hides" not in repr(result)


def test_no_factor_or_constant_is_invented():
    hints = convex.compare(PRIMAL, SLIPS["no half"][0]).hints
    assert len(hints) == 1


def test_a_primal_with_no_optimum():
    hard = svmqp.qp.hard_margin_primal(PROBLEM).problem
    for dual in (maximise(D, [BALANCE, LOWER]), maximise(cp.sum(alpha), [LOWER]), maximise(D)):
        result = convex.compare(hard, dual)
        assert not result.ok and "shows nothing" in repr(result)
        assert "The primal is infeasible" in result.hints[0]
