"""The decision function f(x) = w·φ(x) + b: its values, their rounding, and its stored form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmqp._util import compensated
from svmqp._util.arrays import (
    Array,
    Matrix,
    dense,
    dense_if_full,
    frozen,
    row_length,
    squared_norms,
)
from svmqp._util.compensated import Twofold
from svmqp.problems.frame import Frame
from svmqp.problems.kernel import Kernel
from svmqp.problems.tiles import SIDE, in_strips, kernel_times, sum_depth, twofold_kernel_times
from svmqp.tolerances import UNIT_ROUNDOFF

COMPENSATED_COST = 50
"""The multiplications that take as long as one term of a compensated sum."""

ROWS_AT_A_TIME = 2048
"""Rows of X that are copied at once, which keeps the copies small beside X."""


@dataclass(frozen=True, eq=False)
class DecisionFunction:
    """f(x) = Σⱼ weightsⱼ·K(frame(x), pointsⱼ) + offset.

    Without `points` it is f(x) = weights·frame(x) + offset, which serves the linear kernel and,
    with x a row of the Gram matrix, a precomputed one. It is `twofold`, and so evaluated in
    compensated arithmetic, if float64 was seen to lose digits that matter. The weights may have a
    second float each, in `low_weights`.
    """

    kernel: Kernel
    points: Matrix | None
    weights: Array
    frame: Frame
    offset: float = 0.0
    twofold: bool = False
    low_weights: Array | None = None

    def __post_init__(self) -> None:
        frozen(self.weights)
        if self.points is not None:
            frozen(self.points)

    def __call__(self, X: Matrix, given: Matrix | None = None) -> Array:
        """f at each row of X, shape (n,). `given` is X before it was rounded to float64."""
        Z = self.centred(X, given)
        products: Array = self.twofold_products(Z).high if self.twofold else self.products(Z)
        return products + self.offset

    @property
    def w(self) -> Array:
        """The weights of a linear f, shape (d,)."""
        return frozen(self.frame.expand(self.weights))

    @cached_property
    def at_centre(self) -> Twofold:
        """offset − b, which is weights·centre. Centring does not change RBF, so there it is 0."""
        if self.points is not None or not self.frame.centre.any():
            return Twofold(0.0)
        high, low = compensated.dot(self.frame.centre[None, :], self.weights)
        return Twofold(high[0], low[0])

    @property
    def centre_rounding(self) -> float:
        """A bound on the error of `at_centre`."""
        if self.points is not None:
            return 0.0
        terms = np.abs(self.weights * self.frame.centre)
        return float(2 * compensated.product_error(len(terms)) * terms.max())

    def offset_for(self, b: float) -> float:
        """The offset at which f has the intercept b."""
        high, low = self.at_centre
        return float((b + high) + low)

    def intercept_at(self, offset: float) -> float:
        """The intercept b that f has at this offset."""
        high, low = self.at_centre
        return float((offset - high) - low)

    def centred(self, X: Matrix, given: Matrix | None = None) -> Matrix:
        """X in the frame."""
        Z = self.frame(X, given)
        return Z if self.points is None else dense_if_full(Z)

    def products(self, Z: Matrix) -> Array:
        """w·φ(z) for each centred row of Z, shape (n,)."""
        if self.points is None:
            return np.asarray(Z @ self.weights)
        return kernel_times(self.kernel.plan(Z, self.points), self.weights)

    def twofold_products(self, Z: Matrix) -> Twofold:
        """The same in compensated arithmetic."""
        low = np.zeros(len(self.weights)) if self.low_weights is None else self.low_weights
        if self.points is None:
            parts = [compensated.dot(part, self.weights) for part in _in_parts(Z)]
            return compensated.add(Twofold(*map(np.concatenate, zip(*parts))), Twofold(Z @ low))
        return twofold_kernel_times(self.kernel, Z, self.points, Twofold(self.weights, low))

    def rounding(self, Z: Matrix, twofold: bool = False) -> Array:
        """A bound on the error of `products(Z)` or `twofold_products(Z)`, shape (n,)."""
        sizes = np.abs(self.weights)
        if self.points is None:
            terms = row_length(Z)
            rate = (
                twofold_sum_error(terms, max(terms, 1)) if twofold else UNIT_ROUNDOFF * (terms + 2)
            )
            return np.concatenate([rate * (abs(part) @ sizes) for part in _in_parts(Z)])
        if twofold:
            own, theirs = self.kernel.twofold_rounding(Z, self.points)
            of_sum = twofold_sum_error(len(sizes), SIDE)
        else:
            own, theirs = self.kernel.rounding(Z, self.points)
            of_sum = UNIT_ROUNDOFF * sum_depth(len(sizes))
        sizes *= np.sqrt(self.kernel.diagonal(self.points))
        total = (own + of_sum) * sizes.sum() + (theirs * sizes).sum()
        return np.asarray(np.sqrt(self.kernel.diagonal(Z)) * total)


def combine_rows(X: Matrix, coef: Array) -> tuple[Twofold, float]:
    """Σ coefᵢxᵢ, shape (d,), and a bound on the norm of its error."""
    rows = np.flatnonzero(coef)
    step = max(len(rows), 1) if sparse.issparse(X) else ROWS_AT_A_TIME

    def of_strip(strip: slice) -> tuple[Twofold, Any]:
        part, weights = X[rows[strip]], coef[rows[strip]]
        return compensated.dot(part.T, weights), np.abs(weights) @ np.sqrt(squared_norms(part))

    total, size = Twofold(*np.zeros((2, X.shape[1]))), 0.0
    cost = 0 if sparse.issparse(X) else COMPENSATED_COST * len(rows) * X.shape[1]
    for of_part, size_of_part in in_strips(of_strip, len(rows), cost, step):
        total, size = compensated.add(total, of_part), size + size_of_part
    return total, twofold_sum_error(len(rows), step) * size


def twofold_sum_error(terms: int, step: int) -> float:
    """The error of a compensated sum of products, `step` at a time, over the sum of their sizes."""
    of_part = 2 * compensated.product_error(min(terms, step)) + 2 * step * UNIT_ROUNDOFF**2
    return of_part + 2 * (terms // step + 1) * compensated.STEP_ERROR


def _in_parts(Z: Matrix) -> Iterator[Matrix]:
    for start in range(0, Z.shape[0], ROWS_AT_A_TIME):
        yield Z[start : start + ROWS_AT_A_TIME]


@dataclass(frozen=True, eq=False)
class Vectors:
    """Rows of the training data as they were given: all of X, or only the sorted `rows`."""

    X: Matrix
    rows: Array | None = None

    def at(self, rows: Array) -> Matrix:
        """The training rows with these numbers."""
        return self.X[rows if self.rows is None else np.searchsorted(self.rows, rows)]

    def only(self, rows: Array) -> "Vectors":
        """A table of just these rows."""
        rows = np.unique(rows)
        return Vectors(self.at(rows), rows)


@dataclass(frozen=True, eq=False)
class Terms:
    """f(x) = weights·(x − origin) + offset under the linear kernel, with rows of shape (1, d).

    Under any other, f(x) = Σⱼ weightsⱼ·K(x, xⱼ) + offset over s support vectors, with `weights` of
    shape (1, s). `low_weights` and `twofold` are as in a DecisionFunction.
    """

    weights: Matrix
    offset: float
    origin: Matrix | None = None
    low_weights: Matrix | None = None
    twofold: bool = False

    @classmethod
    def of(cls, f: DecisionFunction, b: float) -> Self:
        """The terms of f, whose intercept is b."""
        frame, low = f.frame, f.low_weights
        if f.kernel.linear:
            origin = frame.centre * (f.weights != 0)
            return cls(
                frame.as_row(f.weights),
                f.offset,
                frame.as_row(origin) if origin.any() else None,
                None if low is None else frame.as_row(low),
                f.twofold,
            )
        used = f.weights != 0
        # A precomputed kernel's centre is a training row. Compensated sums make up for its loss.
        twofold = f.twofold or (f.kernel.precomputed and bool(frame.centre.any()))
        return cls(
            f.weights[None, used], b, None, None if low is None else low[None, used], twofold
        )

    @property
    def plain(self) -> bool:
        """Whether float64 alone evaluates f well enough."""
        return not self.twofold

    def function(
        self, kernel: Kernel, width: int, support: Array, vectors: Vectors | None
    ) -> DecisionFunction:
        """f on rows of `width` columns. `support` is its rows in `vectors`, or its columns of K."""
        points, rows = None, [self.weights, self.low_weights, self.origin]
        if kernel.linear:
            frame = Frame.of(self.weights, centred=False)
            rows = [row if row is None else frame.select(row) for row in rows]
        elif kernel.precomputed or not len(support):
            frame = Frame(width, np.zeros(len(support)), support)
        else:
            assert vectors is not None
            given = vectors.at(support)
            frame = Frame.of(given.astype(float), centred=kernel.radial)
            points = dense_if_full(frame(given.astype(float), given))
        weights = dense(rows[0])[0]
        low, origin = (row if row is None else dense(row)[0] for row in rows[1:])
        if origin is not None:
            frame = Frame(frame.width, origin, frame.columns, frame.rest)
        return DecisionFunction(kernel, points, weights, frame, self.offset, self.twofold, low)
