"""Proximal steps of growing length, on fewer and fewer variables, down to rounding."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array
from svmqp.engine.newton import NEWTON_STEPS, State, Step, proximal_step, residual_of
from svmqp.engine.spaces import LARGE, Features, Gram
from svmqp.problems.form import StandardForm
from svmqp.tolerances import UNIT_ROUNDOFF

PROXIMAL_STEPS = 100
"""Proximal steps in one descent. Each is several times longer than the last, so 30 are many."""

LONGEST_STEP = 1e14
"""The most for σ·Kᵢᵢ. Beyond it, 1/σ is lost in the rounding of K's diagonal."""

LONGEST_LINEAR_STEP = 1e22
"""The same with explicit features, where one long column can set Kᵢᵢ and harm no other."""

SETBACKS = 8
"""Times that a step may break down or run out of Newton steps, and be tried again shorter."""

CONVERGED_ROUNDINGS, STALLED_ROUNDINGS = 16, 1000
"""Roundings of f that a residual may be: as a rule, and once it has stopped halving."""

EASY_STEP, HARD_STEP = 3, 25
"""Newton steps up to which a proximal step was easy, and past which it was hard."""

SLOW_GROWTH, GROWTH, FAST_GROWTH = 3, 10, 100
"""Factors by which σ grows after a hard step, a usual one and an easy one."""


SPARE = 10
"""One digit to spare."""


class Stop(Enum):
    """Why the engine stopped."""

    CONVERGED = "it converged as far as rounding allows"
    STALLED = "its steps made no more progress, as K is too close to singular"
    STEP_LIMIT = "it reached its limit on steps"
    BREAKDOWN = "rounding kept making its linear systems indefinite"
    ASKED = "f had become too small to resolve"


Watch = Callable[[State, Array], bool]
"""Is shown the state and its residuals after each step, and returns whether to stop."""


def descend(
    form: StandardForm,
    space: Gram | Features,
    state: State,
    watch: Watch | None = None,
    enough: float = 0,
) -> tuple[State, Stop]:
    """The optimum, or the nearest state that was reached, and why the descent stopped there.

    Residuals below `enough` are not worth a hard step, nor a hundredth of that a slow one. With a
    large factorisation, a thousandth of it is ample.
    """
    limit = LONGEST_LINEAR_STEP if isinstance(space, Features) else LONGEST_STEP
    longest, setbacks = limit / space.typical, 0
    shrinks = isinstance(space, Features) and len(state.beta) > LARGE
    best, least, previous = state, np.inf, np.inf
    residual = residual_of(form, space, state)
    for count in range(PROXIMAL_STEPS):
        step = try_step(form, space, state, residual, rough=shrinks and count == 0)
        if isinstance(step, Stop):
            setbacks += 1
            if setbacks > SETBACKS or form.violations(state.beta, residual).max() <= enough:
                return state, step
            state = replace(state, sigma=state.sigma / GROWTH)
            longest = state.sigma if step is Stop.BREAKDOWN else longest
            continue
        state = step.state
        residual = residual_of(form, space, state)
        if watch and watch(state, residual):
            return state, Stop.ASKED
        violations = form.violations(state.beta, residual)
        worst, noise = _worst_and_noise(form, space, state, violations)
        stalled = worst > previous / 2
        roundings = STALLED_ROUNDINGS if stalled else CONVERGED_ROUNDINGS
        ample = _keeps_a_factorisation(space) and violations.max() <= enough / SPARE**3
        if step.complete and (worst <= roundings * noise or ample):
            return state, Stop.CONVERGED
        if step.complete and worst < least:
            best, least = state, worst
        hard = step.newton_steps > HARD_STEP
        if (hard and violations.max() <= enough) or (
            stalled and violations.max() <= enough / SPARE**2
        ):
            return state, Stop.STALLED
        if stalled and state.sigma >= longest:
            return best, Stop.STALLED
        growth = _growth(space, step, worst < previous / GROWTH, cautious=setbacks > 0)
        state, previous = replace(state, sigma=min(longest, state.sigma * growth)), worst
        if isinstance(space, Features) and shrinks:
            finished = _on_rows_near_the_margin(form, space, state, residual)
            if finished:
                return finished
    return best, Stop.STEP_LIMIT


def try_step(
    form: StandardForm, space: Gram | Features, state: State, residual: Array, rough: bool = False
) -> Step | Stop:
    """One proximal step, or why it failed. A shorter one can succeed."""
    try:
        step = proximal_step(form, space, state, residual, rough)
    except np.linalg.LinAlgError:
        return Stop.BREAKDOWN
    if not np.isfinite(step.state.point).all():
        return Stop.BREAKDOWN
    return Stop.STEP_LIMIT if step.newton_steps == NEWTON_STEPS and not step.complete else step


def _worst_and_noise(
    form: StandardForm, space: Gram | Features, state: State, violations: Array
) -> tuple[float, float]:
    """The largest violation, and one rounding of f. A long φ(xᵢ) rounds more, and counts less."""
    largest_target = np.abs(form.target[violations > 0]).max(initial=0)
    noise = UNIT_ROUNDOFF * (largest_target + space.typical**0.5 * space.size(state.point))
    return float((violations / np.sqrt(space.metric)).max()), float(noise)


def _growth(space: Gram | Features, step: Step, gained_a_digit: bool, cautious: bool) -> int:
    """By how much to lengthen σ. A large factorisation is kept while it gains a digit a step."""
    if step.newton_steps > HARD_STEP:
        return SLOW_GROWTH
    large = _keeps_a_factorisation(space)
    if large and gained_a_digit:
        return 1
    easy = step.complete and step.newton_steps <= (EASY_STEP if large else 1)
    if cautious:  # or σ would swing between a step that fails and one that gets nowhere
        return GROWTH if easy else SLOW_GROWTH
    return FAST_GROWTH if easy else GROWTH


def _keeps_a_factorisation(space: Gram | Features) -> bool:
    return isinstance(space, Gram) and space.factorisation is not None


def _on_rows_near_the_margin(
    form: StandardForm, space: Features, state: State, residual: Array
) -> tuple[State, Stop] | None:
    """Shrinking: if few variables are near their margin, finish with all others held.

    Any of those that then violates its condition joins in. Should they grow too many, this returns
    None. The free variables' residuals tell how far f has yet to move.
    """
    band = 2 * np.abs(residual[form.free(state.beta)]).max(initial=0)
    near = form.near(state.beta, residual, band)
    while 0 < np.count_nonzero(near) < len(near) / 2:
        chosen, beta = near.nonzero()[0], state.beta.copy()
        part, stop = descend(
            form.restricted(chosen, beta),
            space.restricted(chosen, beta),
            replace(state, beta=beta[chosen]),
        )
        beta[chosen] = part.beta
        found = replace(part, beta=beta)
        missed = ~near & (form.violations(beta, residual_of(form, space, found)) > 0)
        if not missed.any():
            return found, stop
        band *= 2
        near |= missed | (np.abs(residual) <= band)
    return None


@dataclass(frozen=True)
class Accuracy:
    """`unit` gives, from β and λ, the size of f against which the checker will measure.

    A ν model's unit shrinks with w. Once it is `negligible`, there is nothing left to find.
    """

    unit: Callable[[Array, Array], float] = lambda beta, lam: 1.0
    negligible: float = 0.0

    def wanted(self, beta: Array, lam: Array) -> float:
        """The residual at which the answer leaves no doubt, even if it is twice its estimate."""
        return tolerances.SHARP / 2 * self.unit(beta, lam)

    def enough(self, beta: Array, lam: Array) -> float:
        """The residual that passes the checker with a digit to spare."""
        return tolerances.KKT / SPARE * self.unit(beta, lam)
