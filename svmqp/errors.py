"""Every error svmqp raises. All derive from SVMError."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from numpy.typing import NDArray


class SVMError(Exception):
    """Base class of svmqp's errors. The first argument is the message, and the rest evidence."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""

    def with_message(self, message: str) -> Self:
        """The same error and evidence in other words."""
        return type(self)(message, *self.args[1:])


class InputError(SVMError, ValueError):
    """An argument or a file is malformed. The message names the cause and the place."""


class TooLargeError(InputError):
    """The input is past one of the sizes in `svmqp.limits`."""


class IndefiniteKernelError(InputError):
    """A precomputed kernel is not semidefinite. `vector` is a c, shape (n,), with cᵀKc < 0."""

    def __init__(self, message: str, vector: NDArray[Any]) -> None:
        super().__init__(message, vector)  # both in args, so the error survives joblib
        self.vector = vector


class NotVerifiedError(SVMError):
    """No answer passed the checker or the prover. The message says what was tried."""


class DegenerateError(SVMError, ValueError):
    """A ν model's w is 0, or too small to tell from rounding, and so defines no boundary."""


@dataclass(frozen=True)
class Witness:
    """Exact evidence that no hyperplane separates the classes: Σ weightᵢ yᵢ φ(xᵢ) = 0.

    `weights` maps rows to positive numbers. With an intercept they sum to 1 in each class, so
    both weighted means are one point in both convex hulls. For the linear kernel that is `point`.
    """

    weights: dict[int, Fraction]
    point: tuple[Fraction, ...] | None


class NotSeparableError(SVMError, ValueError):
    """A hard margin was asked of data that has none. `witness` proves it."""

    def __init__(self, message: str, witness: Witness) -> None:
        super().__init__(message, witness)  # both in args, so the error survives joblib
        self.witness = witness


class NoDataError(InputError, AttributeError):
    """A result that was saved or pickled without its training data was asked for them."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "this needs the training data, which were not saved with the model. Save it with "
            "data=True, or with --with-data on the command line. A pickle never has them: for "
            "those, call svmqp.solve(problem, start=solution)."
        )
