"""The decomposition method (Osuna, Freund and Girosi, 1997), for kernels too large to hold.

Each round improves a working set, and updates f. The rounds only find out on which side of the
margin each row lies, and `settling` and `refinement` do the rest.
"""

from dataclasses import replace

import numpy as np

from svmqp import limits
from svmqp._util.arrays import Array
from svmqp.engine.admm import admm
from svmqp.engine.descent import FAST_GROWTH, GROWTH, LONGEST_STEP, Accuracy, Stop, Watch, try_step
from svmqp.engine.kernel_matrix import NOISE_MARGIN, KernelMatrix
from svmqp.engine.newton import NEWTON_STEPS, State, residual_of
from svmqp.engine.working_set import subproblem, usual_size, with_part
from svmqp.problems.form import StandardForm

WORKING_SET = 320
"""New variables in a round. Fewer waste passes over f, and more make its factorisation slow."""

KEPT, MOST_KEPT = 256, 2048
"""Free variables that join a round, as they hold f in place. The number doubles with each sweep."""

SWEEPS, EXTRA_ROUNDS = 30, 10
"""The most sweeps. A sweep has enough rounds to visit every variable, and some more."""

GOOD_ROUND = 0.3
"""If ADMM leaves more than this share of a working set's violations, Newton's method goes on."""

BAND = 0.4
"""A row is near its margin within this share of the worst violation. Few move further."""

CLOSE = 1e-3
"""The share of f's spread within which the rounds have come close."""

NEAR_PER_FREE = 1.3
"""Rows near the margin for each free one, below which little is left to sort out."""

USUAL_NEWTON_STEPS = 4
"""A round's work is the cube of its size, and more if it takes more Newton steps than this."""

SETTLING_COST, FINISHING_COST = 1.5, 0.3
"""The work of settling over the cube of the near rows, and of finishing over that of the free."""


def in_rounds(
    form: StandardForm, K: KernelMatrix, state: State, accuracy: Accuracy, watch: Watch
) -> tuple[State, float, Stop]:
    """A state from which to finish, how far its residuals may yet move, and why rounds ended."""
    random = np.random.default_rng(0)
    sweep = len(state.beta) // WORKING_SET + EXTRA_ROUNDS
    shortest, longest = state.sigma, max(state.sigma, LONGEST_STEP / FAST_GROWTH / K.typical)
    work, worst, stop, averaged = 0.0, np.inf, Stop.STEP_LIMIT, np.zeros(len(state.beta))
    for count in range(SWEEPS * sweep):
        spread, free = (K.values / K.lengths).std(), form.free(state.beta).nonzero()[0]
        too_many = len(free) > limits.DENSE_BLOCK  # then the rounds must do it all
        noise = (K.noise(state.beta) / K.lengths).max()
        if noise > CLOSE * spread or (too_many and worst < NOISE_MARGIN**2 * noise):
            K.use_float64(state.beta)
            noise = (K.noise(state.beta) / K.lengths).max()
        residual = form.residual(state.beta, K.values, state.lam)
        if watch(state, residual):
            return state, worst, Stop.ASKED
        residual /= K.lengths
        worst = form.violations(state.beta, residual).max()
        near = min(int(np.count_nonzero(form.near(state.beta, residual, BAND * worst))), K.n)
        floor = NOISE_MARGIN * max(noise, accuracy.wanted(state.beta, state.lam))
        ready = not too_many and _ready_to_finish(near, len(free), worst < CLOSE * spread, work)
        if ready or not worst > floor:
            stop = Stop.CONVERGED
            break

        averaged = (averaged + residual) / 2  # f swings to and fro from one round to the next
        kept = random.permutation(free)[: min(KEPT * 2 ** (count // sweep), MOST_KEPT)]
        chosen = np.union1d(_violators(form, state.beta, averaged, random), kept)
        if size := usual_size(state.beta):  # long enough that a step can change β by that much
            wanted = GROWTH * size / max(spread, worst)
            state = replace(state, sigma=min(max(wanted, shortest), longest))
        improved, newton_steps = _improved(form, K, state, chosen)
        work += max(newton_steps / USUAL_NEWTON_STEPS, 1) * len(chosen) ** 3
        if improved is None:  # try shorter steps from now on
            shortest = longest = state.sigma / GROWTH
            improved = replace(state, sigma=shortest)
        state = improved
    return state, max(BAND * worst, NOISE_MARGIN * noise), stop


def _ready_to_finish(near: int, free: int, close: bool, work: float) -> bool:
    """What follows costs the cube of the rows near the margin, so it can pay to come closer."""
    few = near <= NEAR_PER_FREE * free + WORKING_SET or SETTLING_COST * near**3 < work
    return few and (close or FINISHING_COST * free**3 < work)


def _violators(
    form: StandardForm, beta: Array, residual: Array, random: np.random.Generator
) -> Array:
    """For each equality, as many variables that should rise as variables that should fall.

    The worst violators crowd together, so they are drawn by lot, with a mild preference for the
    worse. Where they run out, those nearest to violating make up the number.
    """
    lots, chosen = random.exponential(size=len(beta)), []
    groups = form.groups > 0 if len(form.groups) else [True]  # with no equality, all are one group
    for members in groups:
        for movable, slope in [(beta < form.upper, residual), (beta > form.lower, -residual)]:
            able = (members & movable).nonzero()[0]
            keys = np.where(slope[able] > 0, np.sqrt(np.abs(slope[able])) / lots[able], slope[able])
            count = min(WORKING_SET // (2 * len(groups)), len(able))
            chosen.append(able[np.argpartition(keys, -count)[-count:]])
    return np.concatenate(chosen)


def _improved(
    form: StandardForm, K: KernelMatrix, state: State, chosen: Array
) -> tuple[State | None, int]:
    """The state after a round on the chosen variables, if it succeeds, and its Newton steps."""
    part, space, start = subproblem(form, K, state, chosen)
    before = part.violations(start.beta, residual_of(part, space, start))
    found = admm(part, space, start, batches=1)
    residual = residual_of(part, space, found)
    if np.linalg.norm(part.violations(found.beta, residual)) < GOOD_ROUND * np.linalg.norm(before):
        return with_part(K, state, chosen, found), 0
    step = try_step(part, space, found, residual)
    if isinstance(step, Stop):
        return None, NEWTON_STEPS
    return with_part(K, state, chosen, step.state), step.newton_steps
