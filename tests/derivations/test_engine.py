"""Chapter 18."""

import numpy as np

from derivations.tools.evaluate import check
from svmqp.engine import admm, cholesky
from svmqp.engine.newton import State, proximal_step, residual_of
from svmqp.engine.spaces import Features, Gram, System
from svmqp.problems.form import standard_form
from tests.helpers.symbols import anywhere, classification, rows

PROBLEM = classification(12)
FORM = standard_form(PROBLEM, PROBLEM._constraints, 0.0)
SPACE = Features(PROBLEM.X, PROBLEM._data.diagonal, np.zeros(2))
VALUES = anywhere(PROBLEM) | {"K": np.dot, "l": FORM.lower, "u": FORM.upper, "sigma": 0.3}
BETA = PROBLEM.y * VALUES["alpha"]


def test_residual():
    r = FORM.residual(BETA, PROBLEM.X @ (BETA @ PROBLEM.X), np.array([VALUES["b"]]))
    check("engine-residual", VALUES, beta=BETA, r=r)


def test_a_proximal_step_ends_without_drift():
    state = State(BETA, SPACE.lift(BETA), np.array([0.1]), VALUES["sigma"])
    for _ in range(2):  # the second starts so near its b that the pull on b is negligible
        before = state.beta
        state = proximal_step(FORM, SPACE, state, residual_of(FORM, SPACE, state)).state
    at = VALUES | {"beta": before, "beta_prime": state.beta, "w": state.point, "b": state.lam[0]}
    assert 0 < FORM.free(state.beta).sum() < len(BETA)
    check("engine-clip", at)
    check("engine-drift", at, g=np.zeros(2), h=0)
    elsewhere = FORM.clip(BETA + 0.2)
    g, h = SPACE.lift(elsewhere) - at["w"], FORM.groups.dot(elsewhere)[0]
    check("engine-drift", at, beta_prime=elsewhere, g=g, h=h)


def test_newtons_system():
    g, h = np.array([0.4, -1.1]), np.array([0.7])
    for F in (np.arange(2), np.arange(7)):  # by the Gram matrix, and by the features
        shift = np.full(len(BETA), 1 / VALUES["sigma"])
        p, q, _ = SPACE.step(System(F, shift, FORM.groups, 1e15, 0.0 * F, g, h))
        check("engine-newton", VALUES, F=rows(np.isin(range(12), F)), p=p, q=q[0], g=g, h=h[0])


def test_a_step_of_admm(monkeypatch):
    for name, value in {"BATCH": 1, "RELAXATION": 1, "SHORTER": 1}.items():
        monkeypatch.setattr(admm, name, value)
    monkeypatch.setattr(cholesky, "FLOAT32_UP_TO", 0)
    K = PROBLEM.X @ PROBLEM.X.T
    beta, space = FORM.balanced(BETA * (np.arange(12) > 6)), Gram(K, typical=K.max())
    state = State(beta, beta, np.array([0.1]), VALUES["sigma"])
    r = residual_of(FORM, space, state)
    z = beta + VALUES["sigma"] * r * (FORM.violations(beta, r) == 0)
    assert (z != beta).any()
    monkeypatch.setattr(type(FORM), "clip", lambda form, z: z)  # so that the result is z itself
    monkeypatch.setattr(admm, "_feasible", lambda form, z: z)
    after = admm.admm(FORM, space, state, batches=1)
    found = {"z_prime": after.beta, "beta_prime": after.beta - z + beta, "b": after.lam[0]}
    check("engine-admm", VALUES, beta=beta, z=z, **found)
