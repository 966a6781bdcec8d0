"""Every model's primal, written dual and automatic dual prove one fraction."""

import doctest
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from liblinear import liblinearutil
from scipy import sparse

import svmqp
from svmqp import convex, formulations

POINTS, SIGNS = [[4, 3], [1, 5], [5, 5], [1, 1], [0, 0], [2, -1]], [1, 1, 1, -1, -1, -1]
NEW = {
    "l1_norm": lambda X, t, C: formulations.l1_norm(X, np.where(t % 2, 1, -1), C),
    "least_squares": lambda X, t, C: formulations.least_squares(X, np.where(t % 2, 1, -1), C),
    "svdd": lambda X, t, C: formulations.svdd(X, C),
    "crammer_singer": lambda X, t, C: formulations.crammer_singer(X, t % 3, C),
    "weston_watkins": lambda X, t, C: formulations.weston_watkins(X, t % 3, C),
    "ranking": lambda X, t, C: formulations.ranking(X, np.argwhere(t[:, None] == t + 1), C),
}
# On 8 rows these costs are exact in float64, in which svmqp.qp computes them. The ν models'
# rows are moved, as w is otherwise often 0.
BUILT_IN = {
    "C-SVM": lambda X, t: svmqp.Classification(X, t % 2, C=0.3),
    "nu-SVM": lambda X, t: svmqp.NuClassification(X + 4 * (t % 2)[:, None], t % 2, nu=0.75),
    "SVR": lambda X, t: svmqp.Regression(X, t, C=2, epsilon=0.1),
    "nu-SVR": lambda X, t: svmqp.NuRegression(X, t, C=2, nu=0.25),
    "one-class": lambda X, t: svmqp.OneClass(X + 3, nu=0.5),
}


def tied(seed, n=8):
    """Rows on a grid of 3 × 3 points, so that many repeat or line up, and targets from 0 to 3."""
    random = np.random.default_rng(seed)
    return random.integers(-1, 2, (n, 2)), random.permutation(n) % 4


def optima(primal, dual):
    return {convex.prove(side).objective for side in (primal, dual, convex.dualize(primal))}


def test_the_l1_norm_svm_on_the_six_points():
    model = formulations.l1_norm(POINTS, SIGNS, C=1)
    assert optima(model.primal, model.dual) == {Fraction(5, 6)}
    assert repr(model) == "L1-norm SVM\n  primal  b, w, xi\n  dual    alpha"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_has_the_fraction_of_its_own_prover(name, seed):
    problem = BUILT_IN[name](*tied(seed))
    found = optima(svmqp.qp.primal(problem).problem, svmqp.qp.dual(problem).problem)
    assert found == {svmqp.prove(problem).objective}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", NEW)
def test_a_new_model_has_one_fraction_which_its_recovered_model_attains(name, seed):
    X, t = tied(seed)
    model = NEW[name](X / 10, t, ["1/3", 0.7, 20, Fraction(100, 7)][seed])
    (best,) = optima(model.primal, model.dual)
    assert isinstance(best, Fraction)
    variables, recovered = model.primal.var_dict, model.recover(convex.prove(model.dual))
    held = [variables[k] == convex.constant(recovered[k]) for k in variables if k != "xi"]
    fixed = cp.Problem(model.primal.objective, model.primal.constraints + held)
    assert convex.prove(fixed).objective == best


@pytest.mark.parametrize("name", NEW)
def test_a_float_solver_reaches_the_same_model(name):
    X, t = tied(5)
    model = NEW[name](X + 0.1 * t[:, None], t, 0.7)
    with pytest.raises(svmqp.InputError, match="solve it"):
        model.recover()
    proof = convex.prove(model.dual)
    for side in (model.primal, model.dual):
        assert side.solve(solver="CLARABEL") == pytest.approx(proof.objective, rel=1e-6)
    variables, recovered = model.primal.var_dict, model.recover()
    held = [variables[k] == recovered[k] for k in variables if k != "xi"]
    fixed = cp.Problem(model.primal.objective, model.primal.constraints + held)
    assert float(convex.prove(fixed).objective) == pytest.approx(proof.objective, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_crammer_singer_is_liblinears_model(seed):
    X, t = tied(seed, n=15)
    X = X + np.array([[1, 0], [0, 1], [-1, -1]])[t % 3]
    theirs = liblinearutil.train((t % 3).tolist(), X.tolist(), "-s 4 -c 0.7 -e 1e-10 -q")
    w = [theirs.get_decfun(k)[0] for k in np.argsort(theirs.get_labels())]
    assert np.abs(w).max() > 0.1
    model = formulations.crammer_singer(X, t % 3, C=0.7)
    assert model.recover(convex.prove(model.dual))["w"].astype(float) == pytest.approx(
        np.array(w), abs=1e-6
    )


def test_a_hundred_rows_of_full_floats():
    random = np.random.default_rng(0)
    model = formulations.l1_norm(random.normal(size=(100, 4)), random.choice([-1, 1], 100))
    assert len(optima(model.primal, model.dual)) == 1


def test_every_kind_of_number_is_read_exactly():
    tenths = np.array([[0.1], [0.3]])
    for X in (tenths, tenths.astype("f4"), [["1/10"], [Fraction(3, 10)]], sparse.csr_array(tenths)):
        assert convex.prove(formulations.svdd(X).dual).objective == Fraction(1, 100)
    assert convex.prove(formulations.svdd([[10**20], [10**20 + 2]]).primal).objective == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: formulations.l1_norm(POINTS, [0, 1] * 3), "−1 or"),
        (lambda: formulations.l1_norm(POINTS, ["1", "-1"] * 3), "−1 or"),
        (lambda: formulations.least_squares(POINTS, SIGNS[1:]), "shape"),
        (lambda: formulations.svdd([[1], [np.nan]]), "NaN at row 1"),
        (lambda: formulations.svdd([1, 2]), "one row per sample"),
        (lambda: formulations.svdd(POINTS, C=np.inf), "finite"),
        (lambda: formulations.svdd(POINTS, C=0), "greater than 0"),
        (lambda: formulations.crammer_singer(POINTS, ["a"] * 6), "two classes"),
        (lambda: formulations.ranking(POINTS, [(0, 6)]), "row indices"),
        (lambda: formulations.ranking(POINTS, [(0, -1)]), "row indices"),
        (lambda: formulations.ranking(POINTS, [(0, 0.5)]), "row indices"),
        (lambda: formulations.ranking(POINTS, [(0, 1, 2)]), "row indices"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(svmqp.InputError, match=message):
        make()


def test_recovery_needs_a_proof_of_this_dual():
    model = formulations.l1_norm(POINTS, SIGNS)
    with pytest.raises(svmqp.InputError, match="not part of the problem"):
        model.recover(convex.prove(model.primal))


@pytest.mark.parametrize(
    "function",
    [getattr(formulations, name) for name in NEW]
    + [convex.check_kkt, convex.compare, convex.constant, convex.dualize, convex.prove],
)
def test_the_example_in_the_docstring(function):
    names = {"cp": cp, "svmqp": svmqp}
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, "example", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("solver", ["CLARABEL", "OSQP", "SCS", None])
def test_svdd_has_no_negative_radius_where_every_multiplier_is_on_its_bound(solver):
    model = formulations.svdd([[1], [2], [6], [9]], "1/4")
    if solver:
        model.dual.solve(solver=solver)
    found = model.recover(None if solver else convex.prove(model.dual))
    assert 0 <= found["radius_squared"] <= 9 / 4 + 1e-3
    assert float(found["radius_squared"] - found["rho"]) == pytest.approx(4.5**2, abs=1e-2)
