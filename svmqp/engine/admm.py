"""ADMM: cheap steps that share one factorisation, and guess the active set for Newton's method.

A step solves the QP without its box, and then clips. It costs a pair of triangular solves, where a
Newton step costs a factorisation. See chapter 18 of the derivations.
"""

from dataclasses import replace

import numpy as np

from svmqp._util.arrays import Array
from svmqp.engine.cholesky import inverse
from svmqp.engine.newton import State, residual_of
from svmqp.engine.spaces import Gram
from svmqp.problems.form import StandardForm

SHORTER = 8
"""ADMM divides σ by this, as its best step is shorter than that of Newton's method."""

RELAXATION = 1.7
"""Over-relaxation, which must lie below 2. From 1.5 to 1.85 it makes little difference here."""

BATCH = 10
"""Steps between two looks at the active set."""

CALM = 0.02
"""The active set has settled once a batch changes no more than this share of the free variables."""


def admm(form: StandardForm, space: Gram, state: State, batches: int) -> State:
    """A feasible state after so many batches of steps, or fewer if the active set settles.

    The unknown is the change in β, so a few digits are enough. z is that change before its clip.
    If rounding breaks the steps down, the state stays as it was.
    """
    beta, damping = state.beta, SHORTER * space.metric / state.sigma
    lower, upper = form.lower - beta, form.upper - beta
    residual = residual_of(form, space, state)
    try:
        solve = inverse(space.K, damping + form.ridge)
        # A unit of each λ moves β by minus its pull. `gain` gives the λ that removes an imbalance.
        pulls = np.array([solve(group) for group in form.groups], float).reshape(form.groups.shape)
        gain = np.linalg.inv(form.groups @ pulls.T)
    except np.linalg.LinAlgError:
        return state
    z = np.where(form.violations(beta, residual) > 0, 0, residual) / damping
    clipped, free = np.zeros(len(beta)), form.free(beta)
    for _ in range(batches):
        for _ in range(BATCH):
            unbounded = solve(residual + damping * (2 * clipped - z))
            dlam = gain.dot(form.groups.dot(unbounded))
            z += RELAXATION * (unbounded - dlam.dot(pulls) - clipped)
            clipped = np.minimum(np.maximum(z, lower), upper)
        before = free
        free = clipped == z
        if np.count_nonzero(free != before) <= CALM * np.count_nonzero(free) + 1:
            break
    if not np.isfinite(z).all():
        return state
    beta = _feasible(form, form.clip(beta + z))
    return replace(state, beta=beta, point=beta, lam=state.lam + dlam)


def _feasible(form: StandardForm, beta: Array) -> Array:
    """β moved to meet the equalities. The free variables share the move equally, if they can."""
    movable = form.groups * form.free(beta)
    shares = (form.totals - form.groups.dot(beta)) / np.maximum(movable.sum(axis=1), 1)
    return form.balanced(beta + shares.dot(movable))
