"""Bad input is refused with its cause and place. Good input is taken in any common form."""

import copy
import dataclasses
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svmqp
from svmqp import Classification, Precomputed
from svmqp.problems.statement import costs

X = np.array([[0.0, 0], [0, 2], [1, 1], [3, 1]])
Y = [0, 0, 1, 1]


def with_entry(value):
    changed = X.astype(object if isinstance(value, str) or value is None else float)
    changed[2, 1] = value
    return changed


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": with_entry(math.nan)}, "X has NaN at row 2, column 1"),
        ({"X": with_entry(math.inf)}, "X has inf at row 2, column 1"),
        ({"X": with_entry("high")}, "X has 'high' at row 2, column 1"),
        ({"X": with_entry(None)}, "X has None at row 2, column 1"),
        ({"X": sparse.csr_array(with_entry(math.nan))}, "X has NaN at row 2, column 1"),
        ({"X": np.ma.masked_equal(X, 3)}, "masked' at row 3, column 0"),
        ({"X": with_entry(1e200)}, "too large at row 2"),
        ({"X": X * 1j}, "at row 0"),
        ({"X": [[0, 0], [0], [1, 1], [2, 2]]}, "ragged: row 1"),
        ({"X": [0, 1, 2, 3]}, "one row per sample"),
        ({"X": np.empty((4, 0))}, "at least one row and column"),
        ({"X": sparse.csr_array((4, 10**9))}, "past the limit"),
        ({"y": [0, 0, 1]}, r"y must have shape \(4,\)"),
        ({"y": [1, 1, 1, 1]}, "two classes, got 1"),
        ({"y": [0, 1, 2, 2]}, "two classes, got 3"),
        ({"y": [0, math.nan, 1, 1]}, "y has NaN at row 1"),
        ({"y": ["a", "a", None, "b"]}, "y has None at row 2"),
        ({"y": ["a", "a", 1, 1]}, "y has 1 at row 2"),
        ({"C": 0}, "C must be greater than 0"),
        ({"C": math.nan}, "C must be greater than 0"),
        ({"C": 1e-200, "sample_weight": [1e-200] * 4}, "range of float64"),
        ({"C": "one"}, "C must be a number"),
        ({"sample_weight": [1, -1, 1, 1]}, "sample_weight is negative at row 1"),
        ({"sample_weight": [1, 1, 0, 0]}, "leaves class 1 of y empty"),
        ({"sample_weight": [0, 0, 0, 0]}, "zero on every row"),
        ({"class_weight": {0: 0}}, "leaves class 0 of y empty"),
        ({"class_weight": {0: 0, 1: 0}}, "zero on every row"),
        ({"class_weight": {7: 2}}, "class_weight names 7"),
        ({"class_weight": "auto"}, "class_weight"),
        ({"loss": "log"}, "loss must be one of"),
        ({"intercept": True}, "intercept must be one of"),
        ({"kernel": "rbf"}, "kernel must be"),
        ({"kernel": Precomputed()}, "must be square"),
        ({"kernel": Precomputed(), "X": np.triu(np.ones((4, 4)))}, "not symmetric: row 0"),
    ],
)
def test_refused(changes, message):
    with pytest.raises(svmqp.InputError, match=message):
        Classification(**{"X": X, "y": Y} | changes)


@pytest.mark.parametrize(
    "make",
    [
        lambda: svmqp.RBF(0),
        lambda: svmqp.Polynomial(2.5),
        lambda: svmqp.Polynomial(10**9),
        lambda: svmqp.Polynomial(2, coef0=-1),
        lambda: svmqp.Regression(X, Y, C=math.inf),
        lambda: svmqp.Regression(X, Y, epsilon=-1),
        lambda: svmqp.OneClass(X, nu=1.5),
        lambda: svmqp.NuRegression(X, Y, nu=0),
        lambda: svmqp.solve((X, Y)),
        lambda: svmqp.check_kkt(svmqp.solve(Classification(X, Y)), [0] * 4),
        lambda: svmqp.solve_dual(Classification(X, Y), solver="ABACUS"),
        lambda: svmqp.solve_dual(Classification(X, Y), solver="SCIPY"),
        lambda: svmqp.solve(Classification(X, Y)).predict([[1, 2, 3]]),
    ],
)
def test_other_refusals(make):
    with pytest.raises(svmqp.InputError):
        make()


def test_cvxpy_refuses_a_large_kernel_and_points_to_solve():
    n = 6000
    problem = Classification(np.arange(n)[:, None], np.arange(n) % 2, kernel=svmqp.RBF(1))
    for route in (svmqp.solve_primal, svmqp.solve_dual):
        with pytest.raises(svmqp.TooLargeError, match="svmqp.solve"):
            route(problem)


@pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.coo_matrix, pd.DataFrame, np.float32])
@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-2.5, 7]])
def test_forms_of_input(form, labels):
    y = pd.Series([labels[i] for i in Y])
    solution = svmqp.solve(Classification(form(X), y, C=10))
    assert solution.w == pytest.approx([2, 0], abs=1e-12)
    assert list(solution.predict(form(X))) == list(y)


def test_columns_go_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    solution = svmqp.solve(Classification(frame, Y).replace(C=10))
    assert list(solution.predict(frame[["b", "a"]])) == Y
    with pytest.raises(svmqp.InputError, match="lacks the column 'a'"):
        solution.predict(frame.rename(columns={"a": "c"}))


def test_a_problem_owns_its_data():
    mine = X.copy()
    problem = Classification(mine, Y)
    mine[:] = 0
    assert (problem.X == X).all()
    with pytest.raises(dataclasses.FrozenInstanceError):
        problem.C = 2
    with pytest.raises(ValueError, match="read-only"):
        problem.X[0, 0] = 1


@pytest.mark.parametrize("copies", [1, 100])
def test_whole_numbers_past_float64_are_not_rounded(copies):
    big = [[2**60 + k] for k in (0, 1, 3, 4)]
    solution = svmqp.solve(Classification(big * copies, Y * copies, C=Fraction(10)))
    assert solution.decision_function(big) == pytest.approx([-2, -1, 1, 2], abs=1e-12)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("copied", [lambda p: p, copy.deepcopy])
def test_nothing_in_a_problem_can_be_changed(form, copied):
    problem = copied(Classification(form(X + 100), Y, class_weight={0: 2}, loss="squared_hinge"))
    before = svmqp.solve(problem)
    for mapping in (problem._given, problem.class_weight):
        with pytest.raises(TypeError):
            mapping["C"] = 5
    constraints = problem._constraints
    arrays = [problem.X, problem._given["X"], problem.y, problem.sample_weight, problem.signs]
    arrays += [
        problem._data.points,
        problem._data.diagonal,
        problem._data.frame.centre,
        problem._data.kept,
    ]
    arrays += [constraints.cost, constraints.level, constraints.upper, constraints.ridge]
    for array in [*arrays, before.w, before.alpha, before.slack, before.support]:
        with pytest.raises(ValueError, match="read-only"):
            array *= 2
    costs(problem)[:] *= 10
    assert svmqp.solve_dual(problem).raw.objective == pytest.approx(before.objective)


@pytest.mark.parametrize(("parent", "arguments"), [(svmqp.Kernel, ()), (svmqp.RBF, (1,))])
def test_a_subclass_of_a_kernel_is_not_taken_for_its_parent(parent, arguments):
    class Laplace(parent):
        def __call__(self, A, B):
            return np.exp(-abs(A[:, None] - B).sum(axis=2))

    with pytest.raises(svmqp.InputError, match="plain function"):
        Classification(X, Y, kernel=Laplace(*arguments))


@pytest.mark.parametrize("kernel", [svmqp.Kernel(), Precomputed()], ids=repr)
def test_a_kernel_without_a_formula_is_not_linear(kernel):
    with pytest.raises(svmqp.InputError, match="no formula"):
        kernel(X, X)


def test_replace_takes_other_rows_unless_they_had_weights():
    problem = svmqp.Classification([[0], [1], [3]], [0, 1, 1])
    assert problem.replace(X=[[0], [3]], y=[0, 1]).n == 2
    with pytest.raises(svmqp.InputError, match="sample_weight must have shape"):
        problem.replace(sample_weight=[1, 2, 1]).replace(X=[[0], [3]], y=[0, 1])
