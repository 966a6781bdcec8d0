"""Two ways to hold w, and Newton's linear system in each.

A `point` stands for w. With explicit features it is w. With a Gram matrix it is the coefficients
v of w = Σ vₖφₖ. Newton's step on the free variables F solves, for dβ and the equalities' dλ,

    (K_FF + diag(damping))·dβ + Eᵀ·dλ = clip_error − Φ_F·w_error,      E·dβ − dλ/tau = −imbalance,

and then moves the point by w_error + Φ_Fᵀ·dβ. Here w_error = w(β) − w, and E holds F's groups.
"""

from collections.abc import Callable
from functools import cached_property, reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dsymv
from scipy.linalg.lapack import dgesv

from svmqp import limits
from svmqp._util.arrays import Array, Matrix, dense, squared_norms
from svmqp.engine.cholesky import FEW_CHANGES, Factorisation, solve_definite
from svmqp.problems.tiles import in_strips

LARGE = 500
"""From this many free variables on, a factorisation costs more than all else in a step."""

CG_TOLERANCE, CG_STEPS = 1e-6, 1 / 4
"""Conjugate gradients aim at this residual, and give way to Cholesky after so many steps a row."""

BLOCK_ENTRIES, BLOCK_SHAPE = 2**17, 4
"""Outer products are summed over this many entries at a time, or this many rows for each column."""

GRAM_PER_FREE, GRAM_ROWS = 3, 5 * LARGE
"""Features keep their whole Gram matrix up to this many rows for each free one, and in all."""


class System(NamedTuple):
    """The data of Newton's system. `free` lists F, to which `clip_error` belongs."""

    free: Array
    damping: Array
    groups: Array
    tau: float
    clip_error: Array
    w_error: Array
    imbalance: Array


class Gram:
    """w as coefficients, for the variables' kernel matrix K of shape (m, m).

    A polynomial's Kᵢᵢ can span twenty orders of magnitude. So a proximal step is measured in a
    `metric` that charges more for moving a variable whose Kᵢᵢ is above the `typical` one.
    """

    def __init__(self, K: Array, typical: float = 1.0) -> None:
        self.K, self.diagonal, self.typical = K, K.diagonal(), typical
        self.metric = np.maximum(self.diagonal / typical, 1)
        self.factorisation: Factorisation | None = None

    def lift(self, beta: Array) -> Array:
        """The point for w(β) = Σ βₖφₖ."""
        return beta

    def values(self, point: Array) -> Array:
        """w·φₖ for each variable."""
        return np.asarray(dsymv(1, self.K.T, point))

    def squared_norm(self, point: Array, values: Array) -> float:
        """‖w‖², for a point and its values."""
        return float(point @ values)

    def size(self, point: Array) -> float:
        """The size of the terms that make up w, which sets the rounding in its values."""
        return float(np.sqrt(point**2 @ self.diagonal))

    def step(self, s: System) -> tuple[Array, Array, Array]:
        """Newton's step in the point, in λ and in the free β."""
        right = s.clip_error - self.values(s.w_error)[s.free] if s.w_error.any() else s.clip_error
        dbeta, dlam = _with_equalities(lambda sides: self.solve(s, sides), s, right)
        move = s.w_error.copy()
        move[s.free] += dbeta
        return move, dlam, dbeta

    def solve(self, s: System, right: Array) -> Array:
        """x with (K_FF + diag(damping))·x = right."""
        if len(s.free) < LARGE:
            return solve_definite(self.K[s.free].take(s.free, axis=1), right, s.damping[s.free])
        if self.factorisation is None or not self.factorisation.serves(s.free, s.damping):
            self.factorisation = None  # free its memory first
            self.factorisation = Factorisation(self.K, s.damping, s.free)
        return self.factorisation.solve(s.free, right)


class Features:
    """w itself, for the variables' features X of shape (m, d). Other variables add `fixed` to w."""

    def __init__(self, X: Matrix, diagonal: Array, fixed: Array) -> None:
        self.X, self.diagonal, self.fixed = X, diagonal, fixed
        self.typical, self.metric = float(diagonal.max()) or 1.0, 1.0
        # Few variables change from one step to the next, so two sums over rows are kept running.
        self.beta, self.w = np.zeros(len(diagonal)), fixed
        self.weights, self.H = np.zeros(len(diagonal)), np.zeros(())

    def restricted(self, chosen: Array, beta: Array) -> "Features":
        """The space of the `chosen` variables, with the rest of beta held."""
        held = beta.copy()
        held[chosen] = 0
        return Features(self.X[chosen], self.diagonal[chosen], self.fixed + held @ self.X)

    def lift(self, beta: Array) -> Array:
        """w(β) = fixed + Σ βₖxₖ."""
        changed = (beta != self.beta).nonzero()[0]
        if len(beta) > LARGE and len(changed) < FEW_CHANGES * len(beta):
            self.w = self.w + (beta[changed] - self.beta[changed]) @ self.X[changed]
        else:
            self.w = self.fixed + beta @ self.X
        self.beta = beta.copy()
        return np.asarray(self.w)

    def values(self, point: Array) -> Array:
        """w·xₖ for each variable."""
        return np.asarray(self.X @ point)

    def squared_norm(self, point: Array, values: Array) -> float:
        """‖w‖²."""
        return float(point @ point)

    def size(self, point: Array) -> float:
        """‖w‖, which sets the rounding in its values, or less if long columns weigh little."""
        by_column = np.sqrt(point**2 @ self._column_squares / self.typical)
        return float(min(np.sqrt(point @ point), by_column))

    @cached_property
    def _column_squares(self) -> Array:
        return squared_norms(self.X.T)

    def step(self, s: System) -> tuple[Array, Array, Array | None]:
        """Newton's step in w and λ by the smaller system, and in the free β if that holds it.

        [eq:engine-newton]
        """
        d, damping = len(s.w_error), s.damping[s.free]
        if len(s.free) <= d or (sparse.issparse(self.X) and d > LARGE):
            X = self.X[s.free]
            right = s.clip_error - X @ s.w_error
            dbeta, dlam = _with_equalities(lambda sides: self._solve(s, X, sides), s, right)
            return s.w_error + dbeta @ X, dlam, dbeta
        correction = np.zeros(len(s.damping))
        correction[s.free] = s.clip_error / damping
        right = np.append(s.w_error, s.imbalance + s.groups.dot(correction))
        right[:d] += correction @ self.X if s.clip_error.any() else 0
        diagonal = np.repeat([1, 1 / s.tau], [d, len(s.groups)])
        both = solve_definite(self._outer_products(s) / s.damping[0], right, diagonal)
        return both[:d], both[d:], None

    def _outer_products(self, s: System) -> Array:
        """Σ over the free variables of (xₖ, eₖ)(xₖ, eₖ)ᵀ·damping₀/dampingₖ; eₖ marks k's group."""
        size = len(s.w_error) + len(s.groups)
        limits.require(size, limits.DENSE_BLOCK, "features, with more free support vectors still,")
        weights = np.zeros(len(s.damping))
        weights[s.free] = s.damping[0] / s.damping[s.free]
        change, self.weights = weights - self.weights, weights
        if not np.count_nonzero(change) < len(s.free) / 2:
            change, self.H = weights, np.zeros((size, size))
        if len(added := (change > 0).nonzero()[0]):
            self.H += _sum_of_squares(self.X, s.groups, change, added)
        if len(removed := (change < 0).nonzero()[0]):
            self.H -= _sum_of_squares(self.X, s.groups, -change, removed)
        return self.H

    @cached_property
    def _gram(self) -> Gram:
        return Gram(np.ascontiguousarray(dense(self.X @ self.X.T)))

    def _solve(self, s: System, X: Matrix, right: Array) -> Array:
        if self.X.shape[0] <= min(GRAM_PER_FREE * len(s.free), GRAM_ROWS):
            return self._gram.solve(s, right)
        return _solve_rows(X, s.damping[s.free], right)


def _sum_of_squares(X: Matrix, groups: Array, weights: Array, rows: Array) -> Array:
    """Σ weightsₖ·(xₖ, eₖ)(xₖ, eₖ)ᵀ over these rows. If they are many, each thread takes half."""
    size = X.shape[1] + len(groups)
    count = max(BLOCK_ENTRIES // size, BLOCK_SHAPE * size)

    def of_block(part: Array) -> Array:
        A = np.concatenate([dense(X[part]), groups[:, part].T], axis=1)
        A *= np.sqrt(weights[part, None])
        return np.asarray(A.T @ A)

    def of_half(half: slice) -> Array:
        return reduce(iadd, map(of_block, np.array_split(rows[half], len(rows[half]) // count + 1)))

    return reduce(iadd, in_strips(of_half, len(rows), (len(rows) - size / 2) * size**2, len(rows)))


def _solve_rows(X: Matrix, damping: Array, right: Array) -> Array:
    """x with (X·Xᵀ + diag(damping))·x = right. Many sparse rows go by conjugate gradients."""
    if sparse.issparse(X) and len(damping) > LARGE:
        from scipy.sparse.linalg import LinearOperator, cg

        XT, diagonal = X.T, (X * X).sum(axis=1) + damping
        M = LinearOperator((len(damping),) * 2, lambda v: X @ (XT @ v) + damping * v, dtype=float)
        options = {
            "rtol": CG_TOLERANCE,
            "maxiter": int(CG_STEPS * len(damping)),
            "M": sparse.diags_array(1 / diagonal),
        }
        columns, failed = zip(*(cg(M, column, **options) for column in right.T))
        if not any(failed):
            return np.column_stack(columns)
    limits.require(len(damping), limits.DENSE_BLOCK, "free support vectors")
    return solve_definite(np.ascontiguousarray(dense(X @ X.T)), right, damping)


def _with_equalities(
    solve: Callable[[Array], Array], s: System, right: Array
) -> tuple[Array, Array]:
    """(dβ, dλ), given a way to solve systems in K_FF + diag(damping)."""
    if not len(right):
        return right, s.tau * s.imbalance
    E = s.groups.take(s.free, axis=1)
    solved = solve(np.concatenate([right[None], E]).T)
    if not len(E):
        return solved[:, 0], s.imbalance
    sums = E @ solved
    dlam = dgesv(sums[:, 1:] + np.eye(len(sums)) / s.tau, sums[:, 0] + s.imbalance)[2]
    return solved[:, 0] - solved[:, 1:] @ dlam, dlam
