"""A problem's rows as arithmetic sees them: without those of zero weight, and centred."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp import limits, tolerances
from svmqp._util.arrays import Array, Matrix, dense, dense_if_full, frozen
from svmqp.errors import InputError
from svmqp.problems.frame import Frame
from svmqp.problems.gram import Gram, valid_gram
from svmqp.problems.kernel import Kernel


@dataclass(frozen=True, eq=False)
class Prepared:
    """X in float64, shape (n, d), X as it was `given`, and the `kept` rows of positive weight.

    Under a user's own kernel, X is its Gram matrix and `kernel` is Precomputed.

    Each kept row has `sides` margin constraints, m in all. The model is `balanced` if the
    coefficients of f sum to 0, so that moving every φ(x) changes only b. The data are `rounded` if
    X or a regression's y holds numbers that float64 does not.
    """

    X: Matrix
    given: Matrix
    kept: Array
    kernel: Kernel
    sides: int
    balanced: bool
    rounded: bool

    @cached_property
    def gram(self) -> Gram | None:
        """The valid matrix of the kept rows under a precomputed kernel, and otherwise None."""
        if not self.kernel.precomputed:
            return None
        require_square(self.X)
        return valid_gram(dense(self.X), self.kept, self.balanced)

    @property
    def repaired(self) -> bool:
        """Whether `gram` is the nearest valid matrix to the given one, and not that one itself."""
        return self.gram is not None and self.gram.moved > 0

    @cached_property
    def frame(self) -> Frame:
        """The coordinates of `points`, to which new rows are taken as well."""
        if self.gram is None:
            movable = self.kernel.radial or (self.kernel.linear and self.balanced)
            return Frame.of(self.kept_rows(self.X), centred=movable)
        K, origin, n = self.gram.matrix, self.gram.origin, self.X.shape[0]
        centre = frozen(np.zeros(len(K))) if origin is None else K[origin]
        return Frame(n, centre, self.kept if len(K) < n else None)

    @cached_property
    def points(self) -> Matrix:
        """The kept rows in the frame, or their Gram matrix if that is what X holds."""
        if self.gram is not None:
            return self.gram.semidefinite
        given = self.kept_rows(self.given) if self.rounded else None
        return frozen(dense_if_full(self.frame(self.kept_rows(self.X), given)))

    @cached_property
    def diagonal(self) -> Array:
        """‖φ(xᵢ)‖² for each of `points`."""
        with np.errstate(over="ignore"):
            return frozen(self.kernel.diagonal(self.points))

    def release_points(self) -> None:
        """Free `points`, which may be a second copy of X. They are computed again if asked for."""
        vars(self).pop("points", None)

    def validate(self) -> None:
        """Compute `gram` and `points` now, to refuse an invalid or overflowing K at once."""
        if self.gram is None and not self.kernel.linear:
            limits.require(len(self.kept), limits.KERNEL_ROWS, "rows under a non-linear kernel")
        overflows = ~(self.diagonal < tolerances.LARGEST_KERNEL_VALUE)
        if overflows.any():
            row = self.kept[overflows][0]
            raise InputError(f"X is too large at row {row}: {self.kernel} overflows. Rescale X.")

    def kept_rows(self, X: Matrix) -> Matrix:
        """X without the rows of zero weight, and without their columns if it is a Gram matrix."""
        if len(self.kept) == self.X.shape[0]:
            return X
        return X[self.kept][:, self.kept] if self.kernel.precomputed else X[self.kept]

    def per_row(self, values: Array) -> Array:
        """Add up the values of each kept row's constraints: shape (m,) to (len(kept),)."""
        return np.asarray(values.reshape(self.sides, -1).sum(axis=0))

    def per_constraint(self, values: Array) -> Array:
        """Repeat each kept row's value for its constraints: shape (len(kept),) to (m,)."""
        return np.concatenate([values] * self.sides)

    def by_input_row(self, values: Array) -> Array:
        """Lay out values of kept rows by input row, with zeros: (k·len(kept),) to (k, n)."""
        parts = values.reshape(-1, len(self.kept))
        zero = 0 * abs(values[0]) if values.dtype == object else 0
        table = np.full((len(parts), self.X.shape[0]), zero, values.dtype)
        table[:, self.kept] = parts
        return frozen(table)


def require_square(K: Matrix) -> None:
    """Refuse a precomputed kernel that is not of the training rows among themselves."""
    if K.shape[0] != K.shape[1]:
        raise InputError(f"a precomputed kernel X must be square, got {K.shape}")
