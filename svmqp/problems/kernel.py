"""What svmqp asks of a kernel K(x, z) = φ(x)·φ(z), and how users make their own."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
from scipy import sparse

from svmqp import limits, tolerances
from svmqp._util.arrays import (
    Array,
    Matrix,
    MatrixLike,
    dense,
)
from svmqp._util.compensated import Twofold
from svmqp._util.inputs import as_matrix, as_numeral, plain
from svmqp.errors import InputError

Plan = tuple[Matrix, Matrix, Callable[[Matrix, Matrix], Array]]
"""(left, right, block): block(left[I], right[J]) is K(A[I], B[J]) for any rows I and J."""

Number = Callable[[Any], Any]
"""Turns a given number or array into the arithmetic in use: floats, or exact rationals."""

Bounds = tuple[Array | float, Array | float]
"""(p, q) such that K(aᵢ, bⱼ) is computed to within (pᵢ + qⱼ)·‖φ(aᵢ)‖·‖φ(bⱼ)‖."""

PROBED_ROWS = 64
"""Rows whose Gram matrix is computed again at each use of a function, to see if it has changed."""

ENTRIES_AT_A_TIME = 2**22
"""Kernel values that a user's kernel is asked for in one call, when predicting."""


class Kernel:
    """A kernel. Calling it on A, shape (m, d), and B, shape (n, d), gives K(aᵢ, bⱼ): (m, n).

    This class is only the interface. Each kernel states itself in every arithmetic that svmqp uses,
    and a method that it does not state raises an error. Kernels add and multiply: with each other,
    with a function of two sets of rows, and with a number that is not negative.
    """

    __array_ufunc__ = None  # so that a NumPy number leaves its product with a kernel to the kernel

    linear: ClassVar[bool] = False
    """Whether φ(x) = x, so that w has the length of x."""

    precomputed: ClassVar[bool] = False
    """Whether the rows of X are values of K, and not points."""

    tabulated: ClassVar[bool] = False
    """Whether svmqp only calls it, for a Gram matrix, and then treats that as precomputed."""

    radial: ClassVar[bool] = False
    """Whether K depends on ‖x − z‖ alone, and is strictly definite on distinct points."""

    rational: ClassVar[bool] = True
    """Whether K is rational at rational points. If not, a proof takes ball arithmetic."""

    @property
    def power(self) -> int:
        """The power to which K raises x·z. It multiplies rounding, and the length of numbers."""
        return 1

    def dimension(self, d: int) -> float:
        """The length of φ(x) for x of length d, or infinity if φ is not known or not finite."""
        return math.inf

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={plain(value)!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({shown})"

    def __add__(self, other: object) -> "Kernel":
        return Combined(self, "+", other)

    def __radd__(self, other: object) -> "Kernel":
        return Combined(other, "+", self)

    def __mul__(self, other: object) -> "Kernel":
        return Combined(self, "*", other)

    def __rmul__(self, other: object) -> "Kernel":
        return Combined(other, "*", self)

    def __call__(self, A: MatrixLike, B: MatrixLike) -> Array:
        """The matrix of K(aᵢ, bⱼ)."""
        first, second = as_matrix("A", A)[0], as_matrix("B", B)[0]
        if first.shape[1] != second.shape[1]:
            shapes = f"{first.shape} and {second.shape}"
            raise InputError(f"A and B must have the same columns, got {shapes}")
        return np.asarray(self.table(first, second), dtype=float)

    def table(self, A: Matrix, B: Matrix) -> Array:
        """The same for rows that are already checked, in the number type that it computes in."""
        left, right, block = self.plan(A, B)
        return block(left, right)

    def gram(self, X: Matrix) -> Array:
        """`table` of X with itself, unless a few of the rows alone get other values."""
        require_tabulated_size(X.shape[0])
        K = self.table(X, X)
        part, again = K[:1, -2:].astype(float), self.table(X[:1], X[-2:]).astype(float)
        if np.abs(part - again).max() > tolerances.SHORT_GRAM * float(np.abs(K).max()):
            raise InputError(
                f"the kernel {self} gives a pair of rows another value when it gets fewer rows. "
                "Compute any width or scale beforehand, and not from its arguments."
            )
        return K

    def probed_at(self, X: Matrix) -> "Kernel":
        """This kernel, keeping rows of X and no others to see whether a function has changed."""
        return self

    @property
    def closed_form(self) -> bool:
        """Whether `exact` gives K itself at rational points."""
        return self.rational and not self.precomputed

    def formula(self, A: Array, B: Array) -> Array:
        """K(aᵢ, bⱼ) by `svmqp.textbook`, to which the checker holds the faster `plan`."""
        raise self._no_formula()

    def plan(self, A: Matrix, B: Matrix) -> Plan:
        """Do once the work that all blocks of K(A, B) share."""
        raise self._no_formula()

    def diagonal(self, A: Matrix) -> Array:
        """K(aᵢ, aᵢ) = ‖φ(aᵢ)‖², shape (m,)."""
        raise self._no_formula()

    def rounding(self, A: Matrix, B: Matrix) -> Bounds:
        """Bounds on the error of `plan`."""
        raise self._no_formula()

    def twofold(self, A: Matrix, B: Matrix) -> Twofold:
        """K(aᵢ, bⱼ) in compensated arithmetic."""
        raise self._no_formula()

    def twofold_rounding(self, A: Matrix, B: Matrix) -> Bounds:
        """Bounds on the error of `twofold`."""
        raise self._no_formula()

    def sensitivity(self, A: Matrix) -> float:
        """A bound on the change in any K(aᵢ, aⱼ) from rounding each entry of A once."""
        raise self._no_formula()

    def exact(self, A: Array, B: Array, arithmetic: "Exact") -> Array:
        """K(aᵢ, bⱼ) for rows of rationals."""
        raise self._no_formula()

    def centred(self) -> "Kernel | None":
        """The kernel of φ(x) − φ(0), if that can be computed without subtracting."""
        return None

    def monomials(self, X: Array, number: Number) -> Iterator[tuple[Counter[int], Any, Array]]:
        """Multiply K out as Σ c·m(x)·m(z), if its `dimension` is finite and it is not linear."""
        raise self._no_coordinates()

    def features(self, X: MatrixLike) -> Array:
        """φ(X), shape (n, dimension), under the same condition."""
        raise self._no_coordinates()

    def _no_coordinates(self) -> InputError:
        return InputError(f"w has no coordinates under {self}")

    def _no_formula(self) -> InputError:
        return InputError(f"{self} has no formula by which to compute K from two points")

    def _store(self, name: str, described: str = "", zero: bool = False) -> None:
        object.__setattr__(self, name, as_numeral(name + described, getattr(self, name), zero=zero))


class Exact(Protocol):
    """The rational arithmetic that the prover lends to a kernel."""

    def number(self, value: Any) -> Any:
        """A parameter as a rational."""

    def products(self, A: Array, B: Array) -> Array:
        """aᵢ·bⱼ, shape (m, n)."""

    def exp(self, exponents: Array) -> Array:
        """Rationals within a known error of exp."""


@dataclass(frozen=True, repr=False)
class Function(Kernel):
    """A user's function of A, shape (m, d), and B, shape (n, d), that returns K: shape (m, n)."""

    function: Callable[[Matrix, Matrix], Any]
    _probe: list[Matrix] = field(default_factory=list, init=False, compare=False)

    tabulated = True

    def __repr__(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    @property
    def closed_form(self) -> bool:
        """A function is known only by what it returns."""
        return False

    def table(self, A: Matrix, B: Matrix) -> Array:
        """What the function returns, unless it no longer gives its first rows the same values."""
        if not self._probe:
            rows, values = probe(self._call, A[probed_rows(A.shape[0])])
            self._probe.extend([rows, rows, values])
        left, right, before = self._probe
        require_same_values(self, before, self._call(left, right))
        return self._call(A, B)

    def probed_at(self, X: Matrix) -> Kernel:
        """A copy whose first rows are those of X."""
        copy, rows = Function(self.function), X[probed_rows(X.shape[0])]
        if rows.shape[0]:  # a constant f has no support vector
            rows, values = probe(self.table, rows)
            copy._probe.extend([rows, rows, values])
        return copy

    def _call(self, A: Matrix, B: Matrix) -> Array:
        """What the function returns for copies of A and B, which it may change."""
        K, shape = self.function(A.copy(), B.copy()), (A.shape[0], B.shape[0])
        if np.shape(K) != shape:
            raise InputError(
                f"the kernel {self} must take two sets of rows and return K for each pair, in "
                f"shape {shape}, but gave shape {np.shape(K)}"
            )
        return dense(as_matrix(f"the result of the kernel {self}", K)[1])


@dataclass(frozen=True, repr=False)
class Combined(Kernel):
    """The sum or the product of two kernels, which is a kernel again. One may be a constant."""

    left: Any
    operation: Literal["+", "*"]
    right: Any

    tabulated = True

    def __post_init__(self) -> None:
        for side in ("left", "right"):
            part = getattr(self, side)
            if callable(part):
                part = part if isinstance(part, Kernel) else Function(part)
            else:  # a negative number would make the kernel indefinite
                part = as_numeral("a number that is combined with a kernel", part, zero=True)
            if getattr(part, "precomputed", False):
                raise InputError("Precomputed() cannot be combined: combine the matrices instead")
            object.__setattr__(self, side, part)

    def __repr__(self) -> str:
        texts = []
        for part in (self.left, self.right):
            is_sum = isinstance(part, Combined) and part.operation == "+"
            texts.append(f"({part})" if is_sum and self.operation == "*" else repr(plain(part)))
        return f" {self.operation} ".join(texts)

    @property
    def kernels(self) -> list[Kernel]:
        """The parts that are no number."""
        return [part for part in (self.left, self.right) if isinstance(part, Kernel)]

    @property
    def closed_form(self) -> bool:
        """Whether each part has one."""
        return all(kernel.closed_form for kernel in self.kernels)

    def table(self, A: Matrix, B: Matrix) -> Array:
        """In float64."""
        with np.errstate(over="ignore", invalid="ignore"):
            K = self._combined(lambda kernel: kernel.table(A, B).astype(float), float)
        return np.asarray(as_matrix(f"the result of the kernel {self}", K)[0])

    def probed_at(self, X: Matrix) -> Kernel:
        """The same combination of each part's `probed_at`."""
        left, right = (
            p.probed_at(X) if isinstance(p, Kernel) else p for p in (self.left, self.right)
        )
        return replace(self, left=left, right=right)

    def exact(self, A: Array, B: Array, arithmetic: Exact) -> Array:
        """In rationals."""
        return self._combined(lambda kernel: kernel.exact(A, B, arithmetic), arithmetic.number)

    def _combined(self, values: Callable[[Kernel], Array], number: Number) -> Array:
        left, right = (
            values(p) if isinstance(p, Kernel) else number(p) for p in (self.left, self.right)
        )
        return np.asarray(left + right if self.operation == "+" else left * right)


def require_tabulated_size(n: int) -> None:
    """Refuse n training rows if a user's kernel would have too large a Gram matrix on them."""
    limits.require(n, limits.TABULATED_ROWS, "rows under a kernel of your own")


def probed_rows(n: int) -> Array:
    """At most PROBED_ROWS of n rows, evenly spaced."""
    return np.arange(0, n, math.ceil(n / PROBED_ROWS) or 1)


def probe(kernel: Callable[[Any, Any], Array], rows: Any) -> tuple[Any, Array]:
    """These rows and a point between two of them, with their Gram matrix.

    The further point is for rows of 0 and ±1, on which (x·z)³ = x·z.
    """
    with suppress(Exception):  # a function of text, or of row numbers, may take no such point
        same = np.eye(np.shape(rows)[0])
        more = sparse.csr_array(np.vstack([same, 0.9 * same[0] + 0.1 * same[-1]])) @ rows
        return more, kernel(more, more)
    return rows, kernel(rows, rows)


def require_same_values(kernel: object, before: Array, now: Array) -> None:
    """Refuse a function whose Gram matrix of some rows is not what it was `before`."""
    before, now = before.astype(float), now.astype(float)
    if not np.abs(now - before).max() <= tolerances.FULL_GRAM * np.abs(before).max():
        raise InputError(
            f"the kernel {kernel} has changed since it was first used. Does it read a variable "
            "that has moved on? In a loop, bind it: lambda A, B, degree=degree: …"
        )


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Slices of the `rows` of a kernel matrix, each of about ENTRIES_AT_A_TIME entries."""
    height = math.ceil(ENTRIES_AT_A_TIME / max(columns, 1))
    return [slice(start, start + height) for start in range(0, rows, height)]
