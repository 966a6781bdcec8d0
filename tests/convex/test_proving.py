"""Proofs of planted answers, and the false certificates that the verifier must reject."""

import math
from dataclasses import FrozenInstanceError, replace
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from flint import fmpq

import svmqp
from svmqp import convex

x = cp.Variable(name="x")
SIZES = [(3, 6), (4, 60)]  # on either side of the size from which a float solver guesses


def minimise(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("n", "m"), SIZES)
def test_a_planted_degenerate_optimum(n, m, seed):
    random = np.random.default_rng(seed)
    A, F = random.integers(-2, 3, (m, n)), random.integers(-2, 3, (2, n)) * (seed % 2)
    best, slack = random.integers(-3, 4, n), random.integers(0, 2, m)
    slack[0] = 0
    lam = random.integers(0, 2, m) * (slack == 0)
    q, b, v = -F.T @ F @ best - A.T @ lam, A @ best + slack, cp.Variable(n)
    problem = minimise(cp.sum_squares(F @ v) / 2 + q @ v, A[1:] @ v <= b[1:], A[0] @ v == b[0])
    expected = Fraction(int(np.sum((F @ best) ** 2)), 2) + int(q @ best)
    assert convex.prove(problem).objective == expected


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n", "m"), SIZES)
def test_planted_infeasibility(n, m, seed):
    random = np.random.default_rng(seed)
    A, b, v = random.integers(-2, 3, (m, n)), random.integers(0, 3, m), cp.Variable(n)
    A[-1], b[-1] = -A[:3].sum(axis=0), -b[:3].sum() - 1
    rows = A @ v <= b
    proof = convex.prove(minimise(cp.sum_squares(v[1:]) - v[0], rows))
    lam = proof.multiplier(rows)
    assert (proof.status, proof.objective) == ("infeasible", math.inf)
    assert all(lam >= 0) and all(lam @ A == 0) and lam @ b < 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n", "m"), SIZES)
def test_a_planted_ray(n, m, seed):
    random = np.random.default_rng(seed)
    A, v = random.integers(-2, 3, (m, n)), cp.Variable(n)
    A[A.sum(axis=1) > 0] *= -1
    b = A @ random.integers(-3, 4, n) + random.integers(0, 2, m)
    proof = convex.prove(cp.Problem(cp.Maximize(cp.sum(v) - (v[0] - v[1]) ** 2), [A @ v <= b]))
    ray = proof.ray(v)
    assert (proof.status, proof.objective) == ("unbounded", math.inf)
    assert all(A @ proof.value(v) <= b) and all(A @ ray <= 0) and ray[0] == ray[1] and sum(ray) > 0


def test_an_lp_on_which_the_simplex_method_cycles():
    v = cp.Variable(4, nonneg=True)  # Beale's example
    A = np.array([[0.25, -8, -1, 9], [0.5, -12, -0.5, 3], [0, 0, 1, 0]])
    problem = minimise(np.array([-0.75, 20, -0.5, 6]) @ v, A @ v <= np.array([0, 0, 1]))
    assert convex.prove(problem).objective == Fraction(-5, 4)


def test_differences_that_float64_cannot_see():
    v, hair = cp.Variable(30), cp.Constant(1e-40)
    assert convex.prove(minimise(cp.sum(v), v >= 1 + hair, v <= 1)).status == "infeasible"
    assert convex.prove(minimise(-hair * cp.sum(v), v >= 1)).status == "unbounded"
    proof = convex.prove(minimise(cp.sum_squares(v - 1), v >= 1 + hair))
    assert proof.objective == Fraction(30, 10**80)


@pytest.mark.parametrize(
    ("problem", "objective"),
    [
        (minimise(3), 3),
        (minimise(x), -math.inf),
        (minimise(0, x >= 1), 0),
        (minimise(x, x - x >= 1), math.inf),
        (cp.Problem(cp.Maximize(x), [x >= 1, x <= 0]), -math.inf),
        (minimise(x**2, cp.Variable(2)[:1] >= 1), 0),
    ],
)
def test_problems_with_parts_missing(problem, objective):
    proof = convex.prove(problem)
    assert proof.objective == objective and proof.status in repr(proof)


@pytest.mark.parametrize("sense", [1, -1])
def test_multipliers_have_cvxpys_signs_and_shapes(sense):
    M, T = cp.Variable((2, 3)), np.array([[1, 2, 3], [4, 5, 7]])
    rows = [M[:, :2] >= T[:, :2], x == 3, cp.Constant(1) == M[0, 2]]
    rows.append(cp.constraints.NonNeg(M[1, 2] - 5))
    f = cp.sum_squares(M) + x**2
    problem = cp.Problem(cp.Minimize(f) if sense > 0 else cp.Maximize(-f), rows)
    proof = convex.prove(problem)
    assert problem.solve(solver="CLARABEL") == pytest.approx(proof.objective)
    for row in rows:
        assert np.array(proof.multiplier(row), float) == pytest.approx(row.dual_value, abs=1e-5)


# The unknowns are u₀, u₁ and u₂, and each entry gives x, λ and the ray.
u = cp.Variable(3)
OPTIMAL = minimise(u[0] ** 2, u[0] >= 1, u[0] <= 1, u[1] <= 0, u[1] >= -1, u[2] == 0)
ONE_SIDED = minimise(u[0] ** 2, u[0] >= -1, u[0] <= 1)
INFEASIBLE = minimise(0, u[0] >= 1, u[0] <= 0, u[0] <= 2)
UNBOUNDED = minimise(u[0] ** 2 - u[1], u[1] >= 0, u[2] == 0)


@pytest.mark.parametrize(
    ("problem", "part", "wrong", "broken"),
    [
        (OPTIMAL, {}, {"multipliers": [1, 0, 0, 0, 0]}, "stationarity"),
        (OPTIMAL, {"multipliers": [2, 0, 0, 0, 0]}, {"x": [1, 1, 0]}, "primal feasibility"),
        (OPTIMAL, {"multipliers": [2, 0, 0, 0, 0]}, {"x": [1, 0, -1]}, "primal feasibility"),
        (OPTIMAL, {}, {"multipliers": [0, -2, 0, 0, 0]}, "dual feasibility"),
        (ONE_SIDED, {}, {"multipliers": [1, 1]}, "complementary slackness"),
        (INFEASIBLE, {}, {"multipliers": [0, 1, -1]}, "dual feasibility"),
        (INFEASIBLE, {}, {"multipliers": [1, 0, 0]}, "the unknowns cancel"),
        (INFEASIBLE, {}, {"multipliers": [2, 1, 1]}, "the sum is false"),
        (INFEASIBLE, {}, {"multipliers": [0, 0, 0]}, "the sum is false"),
        (UNBOUNDED, {}, {"x": [0, -1, 0]}, "primal feasibility"),
        (UNBOUNDED, {}, {"ray": [0, 1, -1]}, "the ray stays feasible"),
        (UNBOUNDED, {}, {"ray": [1, 1, 0]}, "the ray has no curvature"),
        (UNBOUNDED, {}, {"ray": [0, 0, 0]}, "the ray descends"),
    ],
)
def test_the_verifier_rejects_a_certificate_that_breaks_one_condition(problem, part, wrong, broken):
    def changed(proof, parts):
        arrays = {name: np.array([fmpq(k) for k in values]) for name, values in parts.items()}
        return replace(proof, certificate=replace(proof.certificate, **arrays))

    sound = changed(convex.prove(problem), part)
    with pytest.raises(svmqp.NotVerifiedError, match=f"fails on: {broken}$"):
        changed(sound, wrong)


def test_a_proof_has_only_what_its_status_gives():
    optimal, infeasible, unbounded = map(convex.prove, (OPTIMAL, INFEASIBLE, UNBOUNDED))
    for method, argument, message in [
        (optimal.ray, u, "no ray"),
        (infeasible.value, u, "no values"),
        (unbounded.multiplier, UNBOUNDED.constraints[0], "no multipliers"),
        (optimal.value, x + u, "x is not part"),
        (optimal.value, "u", "expected a cvxpy expression"),
        (optimal.multiplier, u[0] >= 1, "not part"),
        (optimal.multiplier, 0, "expected a cvxpy variable or constraint"),
    ]:
        with pytest.raises(svmqp.InputError, match=message):
            method(argument)


def test_a_proof_is_frozen_and_leaves_the_problem_alone(capfd):
    first, second = cp.Variable(30, name="<b>"), cp.Variable(name="<b>")
    problem = minimise(cp.sum_squares(first) + second, first >= 1, second >= 2)
    second.value = 9
    proof = convex.prove(problem)
    convex.dualize(problem)
    assert (proof.value(first)[0], proof.value(second)) == (1, 2)
    assert second.value == 9 and first.value is None and problem.status is None
    assert problem.constraints[0].dual_value is None and capfd.readouterr() == ("", "")
    assert "<b>" not in proof._repr_html_() and "&lt;b&gt;" in proof._repr_html_()
    with pytest.raises(ValueError, match="read-only"):
        proof.value(first)[0] = 0
    with pytest.raises(FrozenInstanceError):
        proof.objective = 0


@pytest.mark.parametrize("flag", ["nonneg", "nonpos", "integer"])
@pytest.mark.parametrize("false", [False, np.False_, 0])
def test_a_flag_that_is_false_declares_nothing(flag, false):
    v = cp.Variable(2, **{flag: false})
    assert convex.prove(minimise(cp.sum_squares(v - np.array([-1, 1])))).objective == 0


def test_a_proof_keeps_the_values_of_its_parameters():
    C, other = cp.Parameter(value=1.0), cp.Parameter(value=2.0)
    objective = cp.square(x - C) + C * x
    proof = convex.prove(minimise(objective))
    C.value = 3.0
    assert proof.value(objective) == Fraction(3, 4) and proof.value(other * x) == 1


@pytest.mark.parametrize("entry", [3, 7, 34, 89])
def test_the_title_says_that_cvxpy_has_rounded_an_inverse(entry):
    v = cp.Variable(2)
    proof = convex.prove(minimise(cp.matrix_frac(v, np.diag([entry, 1.0])), v[0] >= 1))
    assert "look rounded" in repr(proof).splitlines()[0]
    assert "rounded" not in repr(convex.prove(minimise(cp.square(x) / entry, x >= 1)))
