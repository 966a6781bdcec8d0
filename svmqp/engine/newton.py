"""One step of the proximal point method on the standard form, solved by semismooth Newton.

A proximal step adds ‖β − β₀‖²/(2σ) to the objective. That makes every linear system regular, and
makes the best β for a given f a plain clip, β = clip(β₀ + σ·residual), so bounds are met exactly.
What is left is a smooth, piecewise quadratic function of w and the equalities' multipliers λ.
This is the augmented Lagrangian method on the primal: see chapter 18 of the derivations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmqp._util.arrays import Array
from svmqp.engine.spaces import Features, Gram, System
from svmqp.problems.form import StandardForm

NEWTON_STEPS = 200
"""Newton steps after which a proximal step is given up as too long. Most take under ten."""

LAMBDA_STEP = 1e8
"""How much longer λ's proximal step is than K would ask for: it only has to keep λ finite."""

CORRECTIONS = 3
"""Further Newton steps that may be taken only to make up for rounding."""

SETTLED_SHARE = 0.03
"""A rough step ends once no more than this share of the free variables changes its bound."""


@dataclass(frozen=True)
class State:
    """β, the point that stands for w, the multipliers λ, and the proximal step's length σ."""

    beta: Array
    point: Array
    lam: Array
    sigma: float


class Step(NamedTuple):
    """Where a proximal step led, the Newton steps it took, and whether they reached its end."""

    state: State
    newton_steps: int
    complete: bool


def residual_of(form: StandardForm, space: Gram | Features, state: State) -> Array:
    """The residuals at `state`, shape (m,)."""
    return form.residual(state.beta, space.values(state.point), state.lam)


def proximal_step(
    form: StandardForm, space: Gram | Features, state: State, residual: Array, rough: bool = False
) -> Step:
    """One proximal step from `state`, whose `residual` is known. A `rough` one may end early.

    z is β before its clip. λ is drawn to its old value too, but only by ‖λ − λ₀‖²/(2·tau). A long σ
    would magnify the rounding of f in z, so a free z follows its linear system instead. `lag` keeps
    by how much that leaves it behind f, and the next Newton step makes up for it.
    """
    damping = space.metric / state.sigma + form.ridge
    tau = LAMBDA_STEP * max(space.typical, 1 / state.sigma, form.ridge.min())
    z, beta, point, lam = state.beta + residual / damping, state.beta, state.point, state.lam
    free, lag, corrections = form.free(beta), np.zeros(len(z)), 0
    # The old active set is the best guess of the new one, so the first step tries it outright.
    guessing = bool(free.any() and form.groups.dot(free).all())
    for count in range(1, NEWTON_STEPS + 1):
        if not guessing:
            beta = form.clip(z)
            free = beta == z
        F = free.nonzero()[0]
        w_error = space.lift(beta) - point
        imbalance = form.groups.dot(beta) - form.totals - (lam - state.lam) / tau
        clip_error = (z[F] - beta[F]) * damping[F] + lag[F]
        move, dlam, dbeta = space.step(
            System(F, damping, form.groups, tau, clip_error, w_error, imbalance)
        )
        values = space.values(move)
        df = values + dlam.dot(form.groups)
        end = z - df / damping
        if dbeta is not None:
            end[F] = beta[F] + dbeta
        landed = form.clip(end)
        crosses = landed != beta
        crosses[F] = landed[F] != end[F]
        changed = crosses.nonzero()[0]
        length = 1.0
        if len(changed) and not guessing:
            fixed = max(space.squared_norm(move, values), 0) + dlam @ dlam / tau
            length = _line_search(form, changed, z, end, damping, free, fixed)
        point, lam = point + length * move, lam + length * dlam
        lag[F] -= length * (df[F] + (end[F] - z[F]) * damping[F])
        z = end if length == 1 else z + length * (end - z)
        if not len(changed) or not length:
            lagging = np.abs(lag[F]).max(initial=0) > np.abs((landed - state.beta) * damping).max()
            if len(changed) or not lagging or corrections == CORRECTIONS:
                return Step(State(landed, point, lam, state.sigma), count, True)
            corrections += 1
        elif rough and not guessing and length > 0.5 and len(changed) < SETTLED_SHARE * len(F):
            break
        guessing = False
    return Step(State(form.clip(z), point, lam, state.sigma), count, False)


def _line_search(
    form: StandardForm,
    changed: Array,
    z: Array,
    end: Array,
    damping: Array,
    free: Array,
    fixed: float,
) -> float:
    """The length in [0, 1] that minimises along Newton's step, which takes z to `end`.

    The curvature is a `fixed` part, plus a term for each free variable. If those stayed the same
    the slope would run straight to 0 at length 1, but it bends where one crosses a bound.
    """
    curvatures = (end - z) ** 2 * damping
    descent = fixed + curvatures[free].sum()
    if not descent > 0:
        return 0.0
    z = z[changed]
    dz = end[changed] - z
    first, second = (form.lower[changed] - z) / dz, (form.upper[changed] - z) / dz
    enter, leave = np.minimum(first, second), np.maximum(first, second)
    bend = curvatures[changed]
    times = np.concatenate([[0.0, 1.0], enter, leave])
    bends = np.concatenate([[0.0, 0.0], bend * ~free[changed], -bend])
    order = times.argsort(kind="stable")
    times = np.minimum(np.maximum(times[order], 0), 1)
    curvature = descent + bends[order].cumsum()[:-1]
    rises = (curvature * (times[1:] - times[:-1])).cumsum() - descent
    past = (rises >= 0).argmax()
    return float(times[past + 1] - rises[past] / curvature[past]) if rises[past] >= 0 else 1.0
