"""Chapters 11 and 12."""

import numpy as np
import pytest

import svmqp
from derivations.tools.evaluate import check, program, same
from svmqp.baselines import pair_step, smo, subgradient, subgradient_descent, worst_pair
from svmqp.kkt import evaluate
from svmqp.kkt.gap import duality_gap, repaired
from svmqp.problems.form import standard_form
from tests.helpers.symbols import anywhere, classification, data, optimum, rows, with_f

PROBLEM = classification(12)
RESIDUALS = {
    "r_box": "box",
    "r_equality": "equality",
    "r_beyond": "beyond margin ⇒ α = 0",
    "r_inside": "inside margin ⇒ α = C",
    "r_stationarity": "stationarity",
}


def wrong_answer(seed, size, problem=PROBLEM):
    """The optimum with noise of this size, which takes α out of its box and off its balance."""
    values, random = optimum(problem), np.random.default_rng(seed)
    noisy = {
        k: values[k] + size * random.normal(size=np.shape(values[k])) for k in ("w", "b", "alpha")
    }
    return with_f(values, **noisy)


def primal(values, t=1):
    return svmqp.textbook.primal_objective(
        values["x"], values["y"], values["C"], t * values["w"], t * values["b"]
    )


def box(values):
    y, C = values["y"], values["C"]
    return values | {"l": np.where(y > 0, 0, -C), "u": np.where(y > 0, C, 0), "K": np.dot}


def test_residuals():
    small = PROBLEM.replace(X=PROBLEM.X / 20)  # which takes the other branch of σ and κ
    for seed, size, problem in [
        (0, 0.3, PROBLEM),
        (1, 0.3, PROBLEM),
        (2, 1e-3, PROBLEM),
        (3, 0.01, small),
        (4, 0.01, PROBLEM.replace(sample_weight=0.01 ** np.arange(PROBLEM.n))),
    ]:
        values = check("scales", wrong_answer(seed, size, problem))
        report = svmqp.check_kkt(problem, values["alpha"], values["b"], values["w"])
        values |= {symbol: report[name].residual for symbol, name in RESIDUALS.items()}
        check("dual-residuals", values, C_median=np.sort(values["C"])[problem.n // 2])
        check("row-residuals", values)
        check("stationarity-residual", values)


def test_repaired_gap():
    for heavier in (-1, 1):
        values = check("scales", wrong_answer(0, 0.1))
        values["alpha"] *= np.where(PROBLEM.y == heavier, 1.2, 0.6)
        values = check("repair", values, alpha_prime=repaired(PROBLEM, values["alpha"]))
        check("row-gap", values, xi=np.maximum(0, -values["g_i"]))
        D = program("soft-dual", values | {"alpha": values["alpha_prime"]})[2]
        candidate = evaluate(PROBLEM, values["alpha"], values["w"], values["b"])
        lower, gap = duality_gap(candidate, tol=0)
        check("repaired-gap", values, t=1, G=gap, P=primal(values), D=D)
        assert lower <= D and same(lower + gap, primal(values))


def test_stretched_gap():
    problem, t = classification(apart=2, C=100), 1.001
    values = optimum(problem)
    values = check("scales", with_f(values, w=values["w"] / t, b=values["b"] / t))
    _, gap = duality_gap(evaluate(problem, values["alpha"], values["w"], values["b"]), tol=0.01)
    values |= {"alpha_prime": values["alpha"], "D": program("soft-dual", values)[2]}
    check("repaired-gap", values, t=t, G=gap, P=primal(values, t))


def test_distance_bound():
    best = svmqp.solve(PROBLEM)
    for values in anywhere(PROBLEM), with_f(optimum(PROBLEM), w=1.01 * best.w):
        values |= {"P": primal(values), "D": program("soft-dual", values)[2]}
        _, gap = duality_gap(evaluate(PROBLEM, values["alpha"], values["w"], values["b"]), tol=0)
        check("distance-bound", values, G=gap, w_opt=best.w, P_opt=best.objective)


def test_standard_form():
    values = box(anywhere(PROBLEM))
    beta, form = (
        values["y"] * values["alpha"] + 0.1,
        standard_form(PROBLEM, PROBLEM._constraints, 0),
    )
    goal, _, objective, bounds, (equality,) = program("standard-form", values | {"beta": beta})
    assert goal == "minimise"
    assert same(objective, -program("kernel-dual", values | {"alpha": values["y"] * beta})[2])
    assert same(objective, beta @ PROBLEM.X @ PROBLEM.X.T @ beta / 2 - form.target @ beta)
    assert same(np.array(bounds), np.array([form.lower - beta, beta - form.upper]))
    assert same(equality, form.groups @ beta - form.totals)


def test_proof():
    proof, values = svmqp.prove(PROBLEM), box(optimum(PROBLEM))
    residual = np.array([float(r) for r in proof.optimum.certificate.residual])
    check("proof-conditions", values, beta=values["y"] * values["alpha"], r=residual)
    for shift in (-0.05, 0.05):  # moving b moves every residual by as much
        P, D = primal(values | {"b": values["b"] + shift}), float(proof.objective)
        check("proof-gap", values, P=P, D=D, tau=abs(shift))


def test_subgradient_descent():
    runs = [subgradient_descent(PROBLEM, steps) for steps in (6, 7)]
    values = with_f(data(PROBLEM), w=runs[0].w, b=runs[0].b)
    X, y, C, w, b = (values[name] for name in ("x", "y", "C", "w", "b"))
    _, slope_w, slope_b = subgradient(X, y, C, w, b)
    values |= {"g_w": slope_w, "g_b": slope_b, "I": rows(y * (X @ w + b) < 1)}
    check("subgradient", values)
    check("descent-step", values, eta=1 / 7, w_prime=runs[1].w, b_prime=runs[1].b)
    moved = svmqp.textbook.primal_objective(X, y, C, w + [1e-6, 2e-6], b + 3e-6) - primal(values)
    assert moved / 1e-6 == pytest.approx(slope_w @ [1, 2] + 3 * slope_b, rel=1e-4)


def test_smo():
    values, X, y = box(data(PROBLEM)), PROBLEM.X, PROBLEM.y
    values |= {"K_i": X @ X.T}
    for steps in range(12):
        alpha, after = (smo(PROBLEM, max_steps=k).alpha for k in (steps, steps + 1))
        E, E_after = (X @ X.T @ (y * a) - y for a in (alpha, after))
        i, j = (y * (after - alpha)).argmax(), (y * (after - alpha)).argmin()
        assert same(E[[i, j]], E[list(worst_pair(y, values["C"], alpha, E))])
        t = pair_step(X @ X.T, y, values["C"], alpha, E, i, j)
        at = values | {"i": i + 1, "j": j + 1, "alpha": alpha, "E": E, "t": t}
        check("smo-update", at, k=steps + 1, alpha_prime=after, E_prime=E_after)
        D, D_after = (program("soft-dual", values | {"alpha": a})[2] for a in (alpha, after))
        check("smo-step", check("smo-gain", at, D=D, D_prime=D_after))
