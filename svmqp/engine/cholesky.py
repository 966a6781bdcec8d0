"""Linear systems in K + diag(damping), for a semidefinite K, by Cholesky's factorisation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from scipy.linalg.lapack import dpotrs

from svmqp._util.arrays import Array, binary_scale

FEW_CHANGES, FEW_NEW_BORDERS = 1 / 5, 1 / 8
"""Shares of the variables up to which updating a sum or a factorisation beats starting afresh."""

FLOAT32_UP_TO = 3e4
"""The Kᵢᵢ/dampingᵢ up to which float32, at twice the speed, leaves a solve a few digits."""

FLOAT32_RANGE = 1e15
"""A damping past this, or below its inverse, leaves float32 too little room for products."""

FLOOR = 1e-9
"""A share of Kᵢᵢ added to every entry in float32. Products of tinier ones underflow, slowly."""

REFINED_FROM = (1e5, 1e9, 1e11, 1e12)
"""A bordered solve is refined once for each of these that Kᵢᵢ/dampingᵢ exceeds."""

FEW_COLUMNS = 3
"""Right-hand sides up to which solving for one at a time is quicker than for all at once."""

GATHERED_ROWS = 64
"""Rows of K that are copied at a time, so that they stay in the processor's cache."""


def factor(matrix: Array, damping: Array) -> Array:
    """L with L·Lᵀ = matrix + diag(damping). The matrix must be symmetric, and is overwritten."""
    matrix.ravel()[:: len(matrix) + 1] += damping
    potrf = get_lapack_funcs("potrf", dtype=matrix.dtype)
    lower, failed = potrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("rounding has made Newton's matrix indefinite")
    return np.asarray(lower)


def solve_definite(matrix: Array, right: Array, damping: Array) -> Array:
    """x with (matrix + diag(damping))·x = right. The matrix is overwritten."""
    return np.asarray(dpotrs(factor(matrix, damping), right, lower=True)[0])


def inverse(K: Array, damping: Array) -> Callable[[Array], Array]:
    """v ↦ (K + diag(damping))⁻¹·v, to a few digits."""
    dtype = _precision(K, damping)
    lower = factor(np.add(K, _floor(K, dtype), dtype=dtype), damping)
    trsv = get_blas_funcs("trsv", dtype=dtype)
    return lambda v: trsv(lower, trsv(lower, v, lower=True), lower=True, trans=True)


def _precision(K: Array, damping: Array) -> Any:
    in_range = 1 / FLOAT32_RANGE < damping.min() and damping.max() < FLOAT32_RANGE
    return np.float32 if in_range and (K.diagonal() / damping).max() <= FLOAT32_UP_TO else float


def _floor(K: Array, dtype: Any) -> float:
    return FLOOR * float(K.diagonal().min()) if dtype is np.float32 else 0.0


class Factorisation:
    """Solves systems in M = K + diag(damping) on sets of variables that are close to `base`.

    Each variable that has joined or left the base borders its system by one column: its column of
    K, or a unit column that holds it at 0. That costs a triangular solve, not a factorisation.
    """

    def __init__(self, K: Array, damping: Array, base: Array) -> None:
        self.K, self.damping, self.base = K, damping, base
        dtype = _precision(K, damping)
        matrix, floor = np.empty((len(base), len(base)), dtype), _floor(K, dtype)
        for start in range(0, len(base), GATHERED_ROWS):
            rows = slice(start, start + GATHERED_ROWS)
            matrix[rows] = K[base[rows]].take(base, axis=1) + floor
        self.lower = factor(matrix, damping[base])
        condition = (K.diagonal() / damping).max()
        self.refinements = sum(condition > limit for limit in REFINED_FROM)
        self.columns: dict[int, Array] = {}

    def serves(self, free: Array, damping: Array) -> bool:
        """Whether bordering is quicker than starting afresh."""
        changed = set(np.setxor1d(free, self.base, assume_unique=True).tolist())
        few = len(changed - set(self.columns)) < FEW_NEW_BORDERS * len(free)
        few = few and len(changed) < FEW_CHANGES * len(free)
        return few and np.array_equal(damping, self.damping)

    def solve(self, free: Array, right: Array) -> Array:
        """x with M[free, free]·x = right, of shape (len(free), k).

        Bordering loses digits in proportion to M's condition, which iterative refinement wins back.
        """
        if np.array_equal(free, self.base):
            return self._triangular(self._triangular(right), transposed=True)
        x = self._bordered(free, right)
        spread = np.zeros((len(self.K), right.shape[1]))
        for _ in range(self.refinements):
            spread[free] = x
            x += self._bordered(
                free, right - (self.K @ spread)[free] - self.damping[free, None] * x
            )
        return x

    def _triangular(self, right: Array, transposed: bool = False) -> Array:
        """L⁻¹·right, or L⁻ᵀ·right."""
        trsv, trsm = get_blas_funcs(("trsv", "trsm"), dtype=self.lower.dtype)
        scale = binary_scale(right)
        if right.shape[1] > FEW_COLUMNS:
            x = trsm(1, self.lower, right / scale, lower=True, trans_a=transposed)
        else:
            columns = [trsv(self.lower, v, lower=True, trans=transposed) for v in (right / scale).T]
            x = np.transpose(columns)
        return np.asarray(x * scale)

    def _bordered(self, free: Array, right: Array) -> Array:
        """Solve [[L·Lᵀ, B], [Bᵀ, D]] by its Schur complement D − Z·Zᵀ, where Zᵀ = L⁻¹·B.

        B holds the borders. D is M among the variables that joined, and 0 for those that left.
        """
        changed = np.setxor1d(free, self.base, assume_unique=True)
        joined = np.isin(changed, free)
        if new := [k for k in changed.tolist() if k not in self.columns]:
            units = np.array(new)[:, None] == self.base
            borders = np.where(units.any(axis=1)[:, None], units, self.K[np.ix_(new, self.base)])
            self.columns.update(zip(new, self._triangular(borders.T).T))
        Z = np.array([self.columns[k] for k in changed.tolist()]).reshape(-1, len(self.base))
        corner = self.K[np.ix_(changed, changed)] + np.diag(self.damping[changed])

        spread = np.zeros((len(self.K), right.shape[1]))
        spread[free] = right
        half = self._triangular(spread[self.base])
        schur = corner * np.outer(joined, joined) - Z @ Z.T
        border = np.linalg.solve(schur, spread[changed] - Z @ half)
        spread[changed] = border
        spread[self.base] = self._triangular(half - Z.T @ border, transposed=True)
        return spread[free]
