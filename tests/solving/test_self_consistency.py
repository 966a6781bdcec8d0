"""A Solution's slacks and objective follow from its own predictions on the data as given."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse

import svmqp
from svmqp import RBF, Linear, Polynomial, Precomputed, tolerances


def float32_product(A, B):
    A, B = (np.float32(M.toarray() if sparse.issparse(M) else M) for M in (A, B))
    return A @ B.T


KERNELS = [Linear(), Polynomial(2, 0.1), RBF(0.05), Linear() + RBF(1), float32_product]
NUMBERS = {
    "float64": np.array,
    "float32": np.float32,
    "six digits": lambda X: np.char.mod("%g", X).astype(float),
    "text": lambda X: np.char.mod("%.8g", X),
    "whole": lambda X: np.round(X).astype(int),
    "fractions": np.vectorize(lambda x: Fraction(round(3000 * x), 3000), otypes=[object]),
}
CONTAINERS = {
    "array": np.asfortranarray,
    "list": np.ndarray.tolist,
    "DataFrame": pd.DataFrame,
    "sparse": lambda X: X if X.dtype.kind in "OU" else sparse.csr_array(X),
}
MODELS = {
    "hinge": lambda X, t, C, **o: svmqp.Classification(X, t > 0, C, **o),
    "squared": lambda X, t, C, **o: svmqp.Classification(X, t > 0, C, loss="squared_hinge", **o),
    "hard": lambda X, t, C, **o: svmqp.Classification(X, t > 0, math.inf, **o),
    "nu": lambda X, t, C, **o: svmqp.NuClassification(X, t > 0, 0.7, **o),
    "regression": lambda X, t, C, **o: svmqp.Regression(X, t, C, **o),
    "nu-regression": lambda X, t, C, **o: svmqp.NuRegression(X, t, C, **o),
    "one-class": lambda X, t, C, **o: svmqp.OneClass(X, **o),
}


def slacks(solution, f):
    problem = solution.problem
    if problem.is_regression:
        return np.maximum(np.abs(problem.y - f) - solution.epsilon, 0)
    if isinstance(problem, svmqp.OneClass):
        return np.maximum(-f, 0)
    return np.maximum((solution.rho or 1) - problem.signs * f, 0)


def primal(solution, f, xi):
    """The objective of docs/conventions.md, with ‖w‖² = Σ coefᵢ(f(xᵢ) − b)."""
    problem = solution.problem
    half_norm = solution.dual_coef @ (f - solution.b) / 2
    if isinstance(problem, svmqp.OneClass):
        return half_norm - solution.rho + xi.mean() / problem.nu
    if isinstance(problem, svmqp.NuClassification):
        return half_norm - problem.nu * solution.rho + xi.mean()
    if isinstance(problem, svmqp.NuRegression):
        return half_norm + problem.C * np.sum(problem.nu * solution.epsilon + xi)
    if problem.hard:
        return half_norm
    return half_norm + problem.C * np.sum(xi**2 if problem.loss == "squared_hinge" else xi)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    model=st.sampled_from(list(MODELS)),
    kernel=st.sampled_from(KERNELS),
    as_gram=st.booleans(),
    numbers=st.sampled_from(list(NUMBERS)),
    container=st.sampled_from(list(CONTAINERS)),
)
def test_slack_and_objective_agree_with_the_decision_function(
    seed, model, kernel, as_gram, numbers, container
):
    rng = np.random.default_rng(seed)
    n, d, C = rng.choice([4, 12, 30]), rng.integers(1, 5), 10.0 ** rng.integers(-2, 5)
    X = rng.normal(size=(n, d))
    target = X[:, 0] + rng.choice([0, 1]) * rng.normal(size=n)
    X = X * rng.choice([1, 30], d) + rng.choice([0, 100])
    if as_gram:
        X, kernel = np.asarray(kernel(X, X), float), Precomputed()
    X = CONTAINERS[container](NUMBERS[numbers](X))
    try:
        solution = svmqp.solve(MODELS[model](X, target - np.median(target), C, kernel=kernel))
    except svmqp.SVMError as error:
        ordinary = kernel in KERNELS[:3] and model in ("hinge", "squared", "regression")
        assert not ordinary, error
        return

    f = solution.decision_function(X)
    unit = solution.rho or (np.ptp(target) if solution.problem.is_regression else 1)
    stated = [c.residual for c in solution.kkt.conditions if c.name == "f on K as given"]
    assert sum(stated) <= tolerances.GIVEN_GRAM
    error = unit * (sum(stated) + 1e-6) + 1e-12 * np.abs(f).max()
    assert solution.slack == approx(slacks(solution, f), abs=error)
    # An error in f moves ‖w‖² and each term of the loss by at most this much.
    xi = slacks(solution, f)
    allowed = primal(solution, f, xi + error) - primal(solution, f, xi)
    allowed += (error + 1e-15 * abs(solution.b)) * np.abs(solution.dual_coef).sum()
    assert solution.objective == approx(primal(solution, f, xi), abs=allowed)
