"""Iterative refinement under a kernel: solve for a change in β on the rows near the margin.

Under a large C, f is what remains of huge terms, and the last digit of one β moves it too far. So β
is then kept in two floats, and f is evaluated in compensated arithmetic. The change itself needs
only float64, as it shrinks from one pass to the next.
"""

from dataclasses import replace

import numpy as np

from svmqp import limits
from svmqp._util import compensated
from svmqp._util.arrays import Array
from svmqp._util.compensated import Twofold
from svmqp.engine.descent import FAST_GROWTH, Accuracy, Stop, Watch, descend
from svmqp.engine.kernel_matrix import NOISE_MARGIN, KernelMatrix
from svmqp.engine.newton import State
from svmqp.problems.form import StandardForm

PASSES = 30
"""Passes of refinement. Each gains several digits or takes in more rows, so five are many."""

SETTLED = 1e-4
"""The share of f's unit within which the active set has settled, so that σ can start long."""


def finish(
    form: StandardForm, K: KernelMatrix, state: State, band: float, accuracy: Accuracy, watch: Watch
) -> tuple[Twofold, Array, Stop]:
    """The optimal β and λ, from a state whose residuals are within `band` of the optimum's."""
    beta, lam, sigma = Twofold(state.beta, np.zeros(len(state.beta))), state.lam, state.sigma
    near, doubt = np.zeros(len(state.beta), dtype=bool), band * K.lengths
    error, previous, stop = np.inf, np.inf, Stop.CONVERGED
    for _ in range(PASSES):
        wanted, enough = accuracy.wanted(beta.high, lam), accuracy.enough(beta.high, lam)
        residual = form.residual(beta.high, K.values, lam)
        in_play = form.near(beta.high, residual, doubt)
        joining = (in_play & ~near).any()
        reached = error <= (wanted if stop is Stop.CONVERGED else enough)
        if not joining and (reached or not near.any()):
            return beta, lam, stop
        near |= in_play
        chosen = near.nonzero()[0]
        if len(chosen) > limits.DENSE_BLOCK and band < enough:
            return beta, lam, stop
        advice = "A smaller gamma or fewer rows will help."
        limits.require(len(chosen), limits.DENSE_BLOCK, "rows on or near the margin", advice)

        noise = K.noise(beta.high, float64=True)[chosen].max()
        K.values[chosen] = K.afresh(beta, chosen, twofold=noise > wanted)
        part, zero = form.of_change(chosen, beta, K.values[chosen]), np.zeros(len(chosen))
        worst = part.violations(zero, part.residual(zero, zero, lam)).max()
        if joining:
            space = None  # free its memory first
            space = K.block(chosen)
        elif worst <= wanted or not worst < previous / 2:
            return beta, lam, Stop.CONVERGED if worst <= wanted else _or_stalled(stop)
        previous = np.inf if joining else worst

        assert space is not None
        inner = _watching_change(watch, beta.high, chosen)
        found, stop = descend(part, space, State(zero, zero, lam, sigma), inner, enough)
        beta, lam = _moved(form, beta, chosen, part, found.beta), found.lam
        if stop is Stop.ASKED:
            return beta, lam, stop
        change = np.bincount(chosen, found.beta, len(near))
        left = part.violations(found.beta, part.residual(found.beta, space.values(found.beta), lam))
        error = left.max() + K.noise(change, float64=True)[chosen].max() + noise * (noise <= wanted)
        if not near.all():
            K.add(change)
            doubt = NOISE_MARGIN * np.maximum(K.noise(beta.high), K.noise(state.beta))
        settled = error < SETTLED * accuracy.unit(beta.high, lam)
        sigma = max(state.sigma, found.sigma / FAST_GROWTH) if settled else state.sigma
    return beta, lam, Stop.STEP_LIMIT


def _or_stalled(stop: Stop) -> Stop:
    """Why refinement ends without its goal: for the last descent's reason, if that had one."""
    return Stop.STALLED if stop is Stop.CONVERGED else stop


def _watching_change(watch: Watch, beta: Array, chosen: Array) -> Watch:
    """`watch`, for a descent whose variables are the change in the chosen β."""

    def watching(state: State, residual: Array) -> bool:
        whole = replace(state, beta=beta + np.bincount(chosen, state.beta, len(beta)))
        return watch(whole, np.bincount(chosen, residual, len(beta)))

    return watching


def _moved(
    form: StandardForm, beta: Twofold, chosen: Array, part: StandardForm, change: Array
) -> Twofold:
    """β plus the `change` that solves `part`. A variable that reached a bound is exactly on it."""
    high, low = beta.high.copy(), beta.low.copy()
    high[chosen], low[chosen] = compensated.add(Twofold(high[chosen], low[chosen]), Twofold(change))
    for bound, of_change in [(form.lower, part.lower), (form.upper, part.upper)]:
        reached = chosen[change == of_change]
        high[reached], low[reached] = bound[reached], 0
    return Twofold(high, low)
