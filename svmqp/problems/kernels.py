"""The four kernels. Each must be positive semidefinite, or KKT proves nothing."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits, textbook
from svmqp._util import compensated
from svmqp._util.arrays import (
    Array,
    Matrix,
    MatrixLike,
    append_columns,
    dense,
    row_length,
    squared_norms,
)
from svmqp._util.compensated import Twofold
from svmqp._util.inputs import as_matrix
from svmqp.errors import InputError
from svmqp.problems.kernel import Bounds, Combined, Exact, Function, Kernel, Number, Plan
from svmqp.tolerances import UNIT_ROUNDOFF

_NEAR = 20  # if no γ‖x‖² is larger, no exponent of RBF is below −80
_FEW_COLUMNS = 32  # up to which forming every x − z takes little longer than exp does
_CANCELS = 1e3  # from this γ‖x‖² on, expanding a squared distance loses three digits
_HARMLESS = 4  # and then it serves only the pairs whose K·γ‖x‖² is below this
_DIFFERENCES = 2**16  # entries of x − z that are held at a time


@dataclass(frozen=True, repr=False)
class Linear(Kernel):
    """K(x, z) = x·z. svmqp works with w itself, and so needs no bounds on the rounding in K."""

    linear = True

    def dimension(self, d: int) -> int:
        """The number of features, d."""
        return d

    def formula(self, A: Array, B: Array) -> Array:
        """x·z."""
        return textbook.linear_kernel(A, B)

    def plan(self, A: Matrix, B: Matrix) -> Plan:
        """One product."""
        return A, B, _products

    def diagonal(self, A: Matrix) -> Array:
        """‖aᵢ‖², shape (m,)."""
        return squared_norms(A)

    def sensitivity(self, A: Matrix) -> float:
        """One rounding for each of the two factors."""
        return float(2 * UNIT_ROUNDOFF * self.diagonal(A).max())

    def exact(self, A: Array, B: Array, arithmetic: Exact) -> Array:
        """x·z."""
        return arithmetic.products(A, B)


@dataclass(frozen=True, repr=False)
class Precomputed(Kernel):
    """X is the Gram matrix itself, shape (n, n). New points are rows of K(new, training)."""

    precomputed = True

    def diagonal(self, A: Matrix) -> Array:
        """Kᵢᵢ, shape (n,)."""
        return np.abs(dense(A.diagonal()))

    def sensitivity(self, A: Matrix) -> float:
        """One rounding for each of the four entries that centring combines."""
        return float(4 * UNIT_ROUNDOFF * abs(A).max())


@dataclass(frozen=True, repr=False)
class Polynomial(Kernel):
    """K(x, z) = (gamma·x·z + coef0)^degree, for a whole degree and coef0 ≥ 0."""

    degree: int
    gamma: float = 1
    coef0: float = 1

    def __post_init__(self) -> None:
        self._store("degree")
        if self.degree % 1:
            raise InputError(f"degree must be a whole number, got {self.degree}")
        object.__setattr__(self, "degree", int(self.degree))
        limits.require(self.degree, limits.DEGREE, "as the polynomial degree")
        self._store("gamma")
        self._store("coef0", " (a negative one makes the kernel indefinite)", zero=True)

    @property
    def power(self) -> int:
        """The degree."""
        return self.degree

    def formula(self, A: Array, B: Array) -> Array:
        """(γ x·z + r)^degree."""
        return textbook.polynomial_kernel(A, B, self.degree, float(self.gamma), float(self.coef0))

    def plan(self, A: Matrix, B: Matrix) -> Plan:
        """One product, (γx, r)·(z, 1), and its power."""

        def block(left: Matrix, right: Matrix) -> Array:
            power = base = _products(left, right)
            for _ in range(self.degree - 1):  # several times quicker than NumPy's power
                power = power * base
            return power

        return append_columns(float(self.gamma) * A, float(self.coef0)), append_columns(B, 1), block

    def diagonal(self, A: Matrix) -> Array:
        """(γ‖aᵢ‖² + r)^degree, shape (m,)."""
        return np.asarray((float(self.gamma) * squared_norms(A) + float(self.coef0)) ** self.degree)

    def rounding(self, A: Matrix, B: Matrix) -> Bounds:
        """The error of the product, once for each factor."""
        return self.degree * (row_length(A) + 4) * UNIT_ROUNDOFF, 0

    def twofold(self, A: Matrix, B: Matrix) -> Twofold:
        """(γ x·z + r)^degree."""
        scaled = compensated.multiply(compensated.row_products(A, B), Twofold(float(self.gamma)))
        power = base = compensated.add(scaled, Twofold(float(self.coef0)))
        for _ in range(self.degree - 1):
            power = compensated.multiply(power, base)
        return power

    def twofold_rounding(self, A: Matrix, B: Matrix) -> Bounds:
        """The error of the product and of three more steps, once for each factor."""
        of_base = compensated.product_error(row_length(A)) + 3 * compensated.STEP_ERROR
        return self.degree * of_base, 0

    def sensitivity(self, A: Matrix) -> float:
        """Two roundings for each factor."""
        return float(2 * self.degree * UNIT_ROUNDOFF * self.diagonal(A).max())

    def exact(self, A: Array, B: Array, arithmetic: Exact) -> Array:
        """(γ x·z + r)^degree."""
        gamma, coef0 = arithmetic.number(self.gamma), arithmetic.number(self.coef0)
        return np.asarray((gamma * arithmetic.products(A, B) + coef0) ** self.degree)

    def centred(self) -> Kernel:
        """(γ x·z + r)^degree − r^degree."""
        return _CentredPolynomial(self)

    def dimension(self, d: int) -> int:
        """The number of monomials."""
        return math.comb(d + self.degree, d)

    def monomials(self, X: Array, number: Number) -> Iterator[tuple[Counter[int], Any, Array]]:
        """Multiply K out as Σ c·m(x)·m(z), over the monomials m = 1, x₁, x₂, x₁², x₁x₂, …

        For each: the power of every xⱼ in m, c in the arithmetic of `number`, and m(X), shape (n,).
        """
        for factors in combinations_with_replacement(range(X.shape[1] + 1), self.degree):
            powers = Counter(factors)  # factor 0 is coef0
            ways = math.factorial(self.degree) // math.prod(map(math.factorial, powers.values()))
            rest = powers.pop(0, 0)
            c = ways * number(self.coef0) ** rest * number(self.gamma) ** (self.degree - rest)
            yield powers, c, X[:, [j - 1 for j in powers.elements()]].prod(axis=1)

    def features(self, X: MatrixLike) -> Array:
        """φ(X), shape (n, dimension): √c·m(x) for each of `monomials`."""
        rows = as_matrix("X", X)[0]
        entries = rows.shape[0] * self.dimension(rows.shape[1])
        limits.require(entries, limits.CVXPY_ENTRIES, "entries of explicit features")
        Z = math.sqrt(self.gamma) * dense(rows)  # γ goes in first, or a power of x could overflow
        terms = replace(self, gamma=1).monomials(Z, np.float64)
        return np.column_stack([math.sqrt(c) * values for _, c, values in terms])


@dataclass(frozen=True, repr=False)
class RBF(Kernel):
    """K(x, z) = exp(−gamma·‖x − z‖²)."""

    gamma: float

    radial = True
    rational = False

    def __post_init__(self) -> None:
        self._store("gamma")

    def formula(self, A: Array, B: Array) -> Array:
        """exp(−γ‖x − z‖²)."""
        return textbook.rbf_kernel(A, B, float(self.gamma))

    def plan(self, A: Matrix, B: Matrix) -> Plan:
        """One product of `factors`, and its exponential."""
        gamma = float(self.gamma)
        if self._cancels(B):
            return A, B, lambda left, right: _exp(-gamma * self._distances(left, right))
        far = gamma * max(squared_norms(M).max(initial=0) for M in (A, B)) > _NEAR
        return *self.factors(A, B), lambda left, right: _exp(_products(left, right), far)

    def factors(self, A: Matrix, B: Matrix) -> tuple[Matrix, Matrix]:
        """The rows (2γx, −γ‖x‖², 1) and (z, 1, −γ‖z‖²), whose product is −γ‖x − z‖²."""
        gamma = float(self.gamma)
        left = append_columns(2 * gamma * A, -gamma * squared_norms(A), 1)
        return left, append_columns(B, 1, -gamma * squared_norms(B))

    def diagonal(self, A: Matrix) -> Array:
        """Ones, shape (m,)."""
        return np.ones(A.shape[0])

    def rounding(self, A: Matrix, B: Matrix) -> Bounds:
        """The error of the exponent, and four roundings for exp."""
        terms = max(row_length(A), row_length(B)) + 4
        if self._cancels(B) and not (sparse.issparse(A) or sparse.issparse(B)):
            # An expanded pair's error is K times that of its exponent t. As K·t < 1/2 and
            # γ‖z‖² ≤ 2γ‖x‖² + 2t, its K·γ(‖x‖² + ‖z‖²) is below this.
            expanded = 0 if A.shape[1] <= _FEW_COLUMNS else 3 * _HARMLESS + 2
            return (terms + 4 + 3 * terms * expanded) * UNIT_ROUNDOFF, 0
        rate = 3 * terms * float(self.gamma) * UNIT_ROUNDOFF
        return rate * squared_norms(A) + 4 * UNIT_ROUNDOFF, rate * squared_norms(B)

    def twofold(self, A: Matrix, B: Matrix) -> Twofold:
        """exp(−γ(‖x‖² − 2x·z + ‖z‖²))."""
        high, low = compensated.row_squares(A)
        squares = compensated.add(Twofold(high[:, None], low[:, None]), compensated.row_squares(B))
        distances = compensated.add(squares, compensated.row_products(-2 * A, B))
        return compensated.exp(compensated.multiply(distances, Twofold(-float(self.gamma))))

    def twofold_rounding(self, A: Matrix, B: Matrix) -> Bounds:
        """The error of the exponent, whose terms add up to 2γ(‖x‖² + ‖z‖²) at most, and of exp."""
        of_term = compensated.product_error(max(row_length(A), row_length(B)))
        rate = 2 * float(self.gamma) * (of_term + 3 * compensated.STEP_ERROR)
        return rate * squared_norms(A) + compensated.EXP_ERROR, rate * squared_norms(B)

    def sensitivity(self, A: Matrix) -> float:
        """The change in a distance, times the steepest slope of exp(−γt²), which is below √γ."""
        return float(2 * UNIT_ROUNDOFF * np.sqrt(float(self.gamma) * squared_norms(A).max()))

    def exact(self, A: Array, B: Array, arithmetic: Exact) -> Array:
        """exp(−γ(‖x‖² − 2x·z + ‖z‖²))."""
        squares = (A * A).sum(axis=1)[:, None] + (B * B).sum(axis=1)
        distances = squares - 2 * arithmetic.products(A, B)
        return arithmetic.exp(-arithmetic.number(self.gamma) * distances)

    def centred(self) -> Kernel:
        """K(x, z) − K(x, 0) − K(0, z) + 1."""
        return _CentredRBF(self)

    def _cancels(self, B: Matrix) -> bool:
        """Whether ‖x‖² − 2x·z + ‖z‖² would lose three digits, so x − z has to be formed."""
        return bool(float(self.gamma) * squared_norms(B).max(initial=0) > _CANCELS)

    def _distances(self, A: Matrix, B: Matrix) -> Array:
        """‖aᵢ − bⱼ‖², from a − b. Sparse rows form that only in columns where both sides cancel."""
        from scipy.spatial.distance import cdist

        if not (sparse.issparse(A) or sparse.issparse(B)):
            if A.shape[1] <= _FEW_COLUMNS:
                return np.asarray(cdist(A, B, "sqeuclidean"))
            return self._mended_expansion(A, B)
        A, B = sparse.csr_array(A, copy=True), sparse.csr_array(B, copy=True)
        large = np.intersect1d(
            *(M.indices[float(self.gamma) * M.data**2 > _CANCELS] for M in (A, B))
        )
        formed = cdist(dense(A[:, large]), dense(B[:, large]), "sqeuclidean")
        for M in (A, B):
            M.data[np.isin(M.indices, large)] = 0
        rest = squared_norms(A)[:, None] - 2 * _products(A, B) + squared_norms(B)
        return np.asarray(formed + rest)

    def _mended_expansion(self, A: Array, B: Array) -> Array:
        """‖a‖² − 2a·b + ‖b‖², which is quick, but ‖a − b‖² for the pairs where that matters."""
        gamma, squares = float(self.gamma), squared_norms(A)
        distances = _products(
            append_columns(-2 * A, squares, 1), append_columns(B, 1, squared_norms(B))
        )
        doubt = 6 * (A.shape[1] + 4) * np.finfo(distances.dtype).eps * squares
        reach = np.log(np.maximum(gamma * squares / _HARMLESS, 1)) / gamma + doubt
        near, step = np.flatnonzero(distances < reach[:, None]), _DIFFERENCES // A.shape[1] + 1
        for start in range(0, len(near), step):
            i, j = np.divmod(near[start : start + step], len(B))
            distances[i, j] = squared_norms(A[i] - B[j])
        return distances


@dataclass(frozen=True)
class _CentredRBF(Kernel):
    """expm1(−γ‖x − z‖²) − expm1(−γ‖x‖²) − expm1(−γ‖z‖²)."""

    kernel: RBF

    def plan(self, A: Matrix, B: Matrix) -> Plan:
        """As RBF's own, whose factors end in −γ‖x‖² and −γ‖z‖²."""

        def block(left: Matrix, right: Matrix) -> Array:
            K = np.expm1(_products(left, right))
            K -= np.expm1(dense(left[:, -2:-1]))
            K -= np.expm1(dense(right[:, -1:])).T
            return np.asarray(K)

        return *self.kernel.factors(A, B), block

    def diagonal(self, A: Matrix) -> Array:
        """−2·expm1(−γ‖aᵢ‖²), shape (m,)."""
        return -2 * np.expm1(-float(self.kernel.gamma) * squared_norms(A))


@dataclass(frozen=True)
class _CentredPolynomial(Kernel):
    """(γ x·z + r)^degree − r^degree."""

    kernel: Polynomial

    def plan(self, A: Matrix, B: Matrix) -> Plan:
        """One product, and a polynomial in it."""
        gamma = float(self.kernel.gamma)
        return gamma * A, B, lambda left, right: self._of(_products(left, right))

    def diagonal(self, A: Matrix) -> Array:
        """Its value at (aᵢ, aᵢ), shape (m,)."""
        return self._of(float(self.kernel.gamma) * squared_norms(A))

    def _of(self, t: Array) -> Array:
        r, value = float(self.kernel.coef0), t
        for power in range(1, self.kernel.degree):
            value = value * (t + r) + t * r**power
        return value


def as_kernel(kernel: object) -> Kernel:
    """A kernel of svmqp's own, or a function as one. A subclass could compute anything."""
    if callable(kernel) and not isinstance(kernel, Kernel | type):
        return Function(kernel)
    known = (Linear, Polynomial, RBF, Precomputed, Function, Combined)
    if not isinstance(kernel, Kernel) or type(kernel) not in known:
        raise InputError(
            "kernel must be svmqp's Linear(), Polynomial(degree), RBF(gamma) or Precomputed(), a "
            f"sum or product of those, or a plain function of two sets of rows, got {kernel!r}"
        )
    if isinstance(kernel, Combined):
        for part in kernel.kernels:
            as_kernel(part)
    return kernel


def _exp(exponents: Array, far: bool = True) -> Array:
    """exp, in place. For `far` points it stops just short of underflow, which is very slow."""
    if far:
        exponents.clip(-80 if exponents.dtype == np.float32 else -700, np.inf, out=exponents)
    return np.asarray(np.exp(exponents, out=exponents))


def _products(left: Matrix, right: Matrix) -> Array:
    return dense(left @ right.T)
