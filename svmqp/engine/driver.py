"""Choose how to solve a standard form, and where to start."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from svmqp import tolerances
from svmqp._util.arrays import Array, Matrix, append_columns
from svmqp._util.compensated import Twofold
from svmqp.engine import tubeless
from svmqp.engine.descent import (
    CONVERGED_ROUNDINGS,
    FAST_GROWTH,
    GROWTH,
    LONGEST_STEP,
    Accuracy,
    Stop,
    Watch,
    descend,
)
from svmqp.engine.kernel_matrix import KernelMatrix
from svmqp.engine.newton import State
from svmqp.engine.refinement import finish
from svmqp.engine.rounds import WORKING_SET, in_rounds
from svmqp.engine.settling import settle
from svmqp.engine.spaces import Features
from svmqp.problems.form import StandardForm
from svmqp.problems.kernel import Kernel
from svmqp.problems.kernels import Linear

NEARLY_ON_BOUND = 1e-7
"""The share of the largest β that an interior-point solver leaves between a β and its bound."""

LEAST_ROOM = 1e-200
"""The weight of a bounded variable in λ's first guess, which counts only if none is free."""

SMOOTH = 1e-3
"""A ridge of this share of 1/σ makes the problem itself as easy as a proximal step."""

Progress = Callable[[float], None]
"""Called now and then during a solve with an estimate of the relative duality gap."""


@dataclass(frozen=True)
class Result:
    """β of shape (m,), why the engine stopped, and w under the linear kernel.

    If the form has a constant, w ends with that feature's weight.
    """

    beta: Twofold
    stop: Stop
    w: Array | None = None


def minimise(
    form: StandardForm,
    kernel: Kernel,
    points: Matrix,
    accuracy: Accuracy,
    start: Array | None = None,
    progress: Progress | None = None,
) -> Result:
    """The best answer that float64 can find, from β = `start`."""
    if _fits_a_constant(form):
        return Result(Twofold(*np.zeros((2, len(form.rows)))), Stop.CONVERGED)
    if start is not None:
        start = _snapped(form, form.clip(start), NEARLY_ON_BOUND)

    def run(form: StandardForm, start: Array | None, budget: float = math.inf) -> Result:
        def watch(state: State, residual: Array) -> bool:
            if progress:
                progress(form.relative_gap(state.beta, residual, state.lam))
            if accuracy.negligible and accuracy.unit(state.beta, state.lam) <= accuracy.negligible:
                return bool(form.violations(state.beta, residual).max() <= accuracy.negligible)
            return budget < math.inf and bool(np.abs(state.beta).sum() > budget)

        if kernel.linear:
            return _by_features(form, points, _feasible(form, start), watch)
        K = KernelMatrix(form, kernel, points)
        return _by_kernel(form, K, _feasible(form, start), accuracy, watch)

    if tubeless.may_lack_a_tube(form, points.shape[0]):
        budget = tubeless.budget_of(form)
        difference = None if start is None else start.reshape(2, -1).sum(axis=0)
        if difference is None or np.abs(difference).sum() < (1 - NEARLY_ON_BOUND) * budget:
            found = run(tubeless.merged(form), difference, budget)
            if np.abs(found.beta.high).sum() <= budget:
                return replace(found, beta=tubeless.split(form, found.beta))
    return run(form, start)


def _feasible(form: StandardForm, start: Array | None) -> Array:
    """`start`, or else 0, moved to meet the equalities."""
    beta = np.zeros(len(form.rows)) if start is None else start
    if start is None and not form.totals.any():
        return beta
    order = np.random.default_rng(0).random(len(beta))[form.rows]  # α and α* alike: they cancel
    return form.balanced(beta, np.argsort(order - form.free(beta)))


def _by_kernel(
    form: StandardForm, K: KernelMatrix, beta: Array, accuracy: Accuracy, watch: Watch
) -> Result:
    """Come near the optimum in rounds, if there are many rows, and then settle and finish."""
    large, band = len(beta) > WORKING_SET, np.inf
    if large:
        K.use_float32()
    K.start_at(beta)
    state = State(beta, beta, _first_lam(form, beta, K.values), _first_sigma(form, K.typical))
    if large:
        state, band, stop = in_rounds(form, K, state, accuracy, watch)
        if stop is Stop.ASKED:
            return Result(Twofold(state.beta, 0 * beta), stop)
    state, band = settle(form, K, state, band)
    (high, low), lam, stop = finish(form, K, state, band, accuracy, watch)
    snapped = _on_bounds(form, high)
    # Putting a variable on its bound, or dropping its second float, must not move f.
    lengths = np.sqrt(K.diagonal)
    effect = (np.abs(snapped - high) + np.abs(low)) * lengths * lengths.max()
    harmless = effect <= accuracy.wanted(high, lam) / np.sqrt(np.count_nonzero(effect) or 1)
    high, low = np.where(harmless, snapped, high), np.where(harmless, 0, low)
    if K.centred:  # f does not show what the sum of β is off by, but b does, times K(0, 0)
        largest = np.lexsort([np.abs(high), form.free(high)])[-1]  # a free one, if there is any
        low[largest] -= math.fsum([*high, *low, *-form.totals])
    return Result(Twofold(high, low), stop)


def _by_features(form: StandardForm, points: Matrix, beta: Array, watch: Watch) -> Result:
    """Descend with w explicit, and return it as 0 if it is only rounding.

    A penalised intercept is one more feature.
    """
    diagonal = Linear().diagonal(points)[form.rows] + form.constant
    used = np.union1d(points.indices, 0) if sparse.issparse(points) else slice(None)
    X = points[:, used]
    X = append_columns(X, form.constant**0.5) if form.constant else X
    X = X if len(form.rows) == X.shape[0] else X[form.rows]
    space = Features(X, diagonal, np.zeros(X.shape[1]))
    point, sigma = space.lift(beta), GROWTH * _first_sigma(form, diagonal.mean() or 1.0)
    if form.ridge.min() * sigma > SMOOTH:
        sigma = LONGEST_STEP / FAST_GROWTH / space.typical
    state = State(beta, point, _first_lam(form, beta, space.values(point)), sigma)
    R = np.sqrt(diagonal.max())
    least_w = tolerances.LEAST_MARGIN * R * np.abs(form.totals).sum()

    def done(state: State, residual: Array) -> bool:
        """A ν model has no target, and its w can shrink until only rounding is left."""
        vanished = np.linalg.norm(state.point) <= least_w
        return watch(state, residual) or bool(vanished and not form.target.any())

    state, stop = descend(form, space, state, done)
    w = np.zeros(points.shape[1] + bool(form.constant))
    size = min(np.abs(form.target).min(), R**2 * np.abs(state.beta).max())
    if R * np.linalg.norm(state.point) > CONVERGED_ROUNDINGS * tolerances.UNIT_ROUNDOFF * size:
        w[np.append(np.arange(points.shape[1])[used], -1)[: X.shape[1]]] = state.point
    return Result(Twofold(_on_bounds(form, state.beta), 0 * beta), stop, w)


def _fits_a_constant(form: StandardForm) -> bool:
    """Whether β = 0 is optimal, which any step would only bury in rounding."""
    if len(form.totals) != 1 or form.totals.any():
        return False
    return bool(form.target[form.upper > 0].max() <= form.target[form.lower < 0].min())


def _first_sigma(form: StandardForm, R2: float) -> float:
    """A short step: one that neither K nor the width of the box makes hard to take."""
    unit = (
        np.median(np.abs(form.target))
        or np.abs(form.target).mean()
        or R2 * np.abs(form.totals).sum()
        or 1.0
    )
    return float(GROWTH * min(1 / R2, (form.upper - form.lower).mean() / unit))


def _first_lam(form: StandardForm, beta: Array, values: Array) -> Array:
    """The λ that leaves the free variables, or failing those all, with no residual on average."""
    room = np.minimum(beta - form.lower, form.upper - beta) + LEAST_ROOM * beta.any()
    gradient = form.target - form.ridge * beta - values
    return np.asarray(form.groups.dot(room * gradient) / (form.groups.dot(room) + tolerances.TINY))


def _on_bounds(form: StandardForm, beta: Array) -> Array:
    """β with each variable that is within rounding of a bound put on it.

    Where b is an interval, one variable soaks up the rounding of a long sum. It is told from a
    free variable by the equality, which then holds without it.
    """
    coarse = _snapped(form, beta, NEARLY_ON_BOUND)
    beta = _snapped(form, beta, tolerances.ON_BOUND)
    for members, total in zip(form.groups > 0, form.totals):
        if not form.free(coarse)[members].any():
            rounding = tolerances.TIE * np.abs(coarse[members]).sum()
            close = np.abs(beta - coarse)[members].sum() <= len(beta) * rounding
            if close and abs(math.fsum(coarse[members]) - total) <= rounding:
                beta[members] = coarse[members]
    return beta


def _snapped(form: StandardForm, beta: Array, share: float) -> Array:
    """β with each entry put on its bound if it is within `share` of the largest entry from it.

    Under a squared loss that is measured in slacks, as a light row's β is tiny beside its slack.
    """
    nearest = np.where(beta - form.lower < form.upper - beta, form.lower, form.upper)
    unit = form.ridge if form.ridge.any() else 1
    gaps, sizes = np.abs(beta - nearest), np.abs(beta)
    close = (gaps <= share * sizes.max()) & (gaps * unit <= share * (sizes * unit).max())
    return np.where(close, nearest, beta)
