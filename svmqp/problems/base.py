"""What all models share: data, weights, a kernel, and a primal of one shape."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from svmqp._util.arrays import Array, Matrix, frozen
from svmqp._util.inputs import (
    FrozenDict,
    as_choice,
    as_matrix,
    as_names,
    as_numeral,
    as_weights,
    column_names,
    plain,
)
from svmqp._util.numerals import LARGEST_WHOLE
from svmqp.errors import InputError
from svmqp.problems.kernel import Kernel, Number
from svmqp.problems.kernels import Linear, Precomputed, as_kernel
from svmqp.problems.prepared import Prepared

LARGEST_COST, LARGEST_SCALING = 1e290, 1e100
"""Bounds on Cᵢ and `intercept_scaling`, and on their inverses, within which nothing overflows."""

MaybeOffsets = tuple[float | None, float | None]
"""b and the shift, each None if it is not known."""


@dataclass(frozen=True)
class Constraints:
    """A model's primal, as its m margin constraints. With f(x) = w·φ(x) + b:

        minimise    ½‖w‖² + Σₖ costₖ·ξₖ + balance·b − budget·shift
        subject to  signₖ·f(xₖ) ≥ levelₖ + shift − ξₖ  and  ξₖ ≥ 0.

    So the multipliers obey Σ signₖαₖ = balance and Σ αₖ = budget. Only the ν models have a budget;
    elsewhere shift = 0. Regression has two constraints for each row: all of α, then all of α*.
    """

    sign: Array
    level: Array
    cost: Array
    squared: bool = False
    balance: Any = 0
    budget: Any = None

    def __post_init__(self) -> None:
        for array in (self.sign, self.level, self.cost):
            frozen(array)

    @cached_property
    def upper(self) -> Array:
        """The upper bound on α, shape (m,): the cost, or none under a squared loss."""
        return frozen(np.full(len(self.cost), math.inf)) if self.squared else self.cost

    @cached_property
    def typical_upper(self) -> float:
        """The median of `upper`."""
        return float(np.partition(self.upper, len(self.upper) // 2)[len(self.upper) // 2])

    @cached_property
    def ridge(self) -> Array:
        """ξ/α under a squared loss, 1/(2·cost), and otherwise 0. Shape (m,)."""
        return frozen(1 / (2 * self.cost) if self.squared else 0 * self.level)


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """An SVM on the rows of X. Each of the five models is a subclass.

    Parameters
    ----------
    X : array, list, sparse matrix or DataFrame, shape (n, d)
    kernel : Linear, Polynomial, RBF or Precomputed
        Or a sum or product of kernels, or a function of two sets of rows that returns their K.
    sample_weight : shape (n,), optional
        The weights sᵢ. Weight k means k copies of a row, and 0 no row.
    feature_names : d strings, optional
        By default a DataFrame's own.
    """

    # Names with an underscore are for the rest of svmqp, and not for its users.

    X: Matrix
    _: KW_ONLY
    kernel: Kernel = field(default_factory=Linear)
    sample_weight: Any = None
    feature_names: tuple[str, ...] | None = None

    loss: str = field(init=False, default="hinge")
    intercept: str = field(init=False, default="free")
    intercept_scaling: float = field(init=False, default=1.0)
    is_regression: ClassVar[bool] = False

    _given: Mapping[str, Any] = field(init=False)  # the arguments, with no number rounded
    _kept: Array = field(init=False)

    def __post_init__(self) -> None:
        self._set(_given={f.name: getattr(self, f.name) for f in fields(self) if f.init})
        kernel = as_kernel(self.kernel)
        self._store("kernel", kernel, kernel)
        own_names = column_names(self.X)
        self._store("X", *as_matrix("X", self.X))
        names = as_names(self.feature_names, self.X.shape[1]) or own_names
        self._store("feature_names", names, names)
        self._store("sample_weight", *as_weights(self.sample_weight, self.n))
        self._set(_kept=frozen(np.flatnonzero(self.sample_weight)))
        as_choice("intercept", self.intercept, "free", "penalized", "none")
        if "intercept_scaling" in self._given:
            self._store_number("intercept_scaling")
        self._validate()
        self._data.validate()
        self._set(_given=FrozenDict(self._given))
        with np.errstate(all="ignore"):
            cost = self._constraints.cost
        if not self.hard and not 1 / LARGEST_COST < cost.min() <= cost.max() < LARGEST_COST:
            raise InputError("C times the weights is past the range of float64")
        if not 1 / LARGEST_SCALING < self.intercept_scaling < LARGEST_SCALING:
            raise InputError(f"intercept_scaling is out of range: {self.intercept_scaling:g}")

    @property
    def n(self) -> int:
        """The number of rows of X, those of zero weight included."""
        return int(self.X.shape[0])

    @property
    def linear(self) -> bool:
        """Whether w is a vector of the same length as x."""
        return self.kernel.linear

    @property
    def hard(self) -> bool:
        """Whether no slack is allowed: C is infinite."""
        return bool(self._given.get("C") == math.inf)

    @property
    def notes(self) -> list[str]:
        """How the given kernel falls short of being symmetric and positive semidefinite."""
        gram = self._data.gram
        if gram is not None and gram.moved:
            return [
                "K as given is a kernel matrix only up to its rounding. This is for the nearest "
                f"valid one, in which no entry has moved by more than {gram.moved:.1e}, relative "
                "to the diagonal."
            ]
        if gram is not None and gram.origin is not None and self.kernel.tabulated:
            return [
                f"The values of {self.kernel} are positive semidefinite only where Σ αᵢyᵢ = 0, so "
                "no feature map gives them. The dual has that constraint, and is still convex."
            ]
        return []

    def replace(self, **changes: Any) -> Self:
        """The same problem with some arguments changed, as in `problem.replace(C=10)`."""
        X = changes.get("X")
        if X is not None and (column_names(X) or as_matrix("X", X)[0].shape[1] != self.X.shape[1]):
            changes = {"feature_names": None} | changes
        if (self._given["sample_weight"] == 1).all():  # so that a new X may have other rows
            changes = {"sample_weight": None} | changes
        return type(self)(**{**self._given, **changes})

    def __reduce__(self) -> tuple[Any, ...]:  # a copied array would be writeable again
        return partial(type(self), **self._given), ()

    def __repr__(self) -> str:
        skipped = ("X", "y", "sample_weight", "feature_names", "intercept_scaling")
        shown = [
            f"{k}={_shown(v)}" for k, v in self._given.items() if k not in skipped and v is not None
        ]
        return f"{type(self).__name__}({self.n} × {self.X.shape[1]}, {', '.join(shown)})"

    # What each model states for itself. The defaults are the C-SVM's.

    def _validate(self) -> None:
        """Check and store the model's own arguments."""
        raise NotImplementedError

    def _margin_constraints(self, number: Number) -> Constraints:
        """The model's primal, in the arithmetic of `number`."""
        raise NotImplementedError

    def _unit(self, b: float, shift: float) -> float:
        """The natural size of f, against which residuals are measured."""
        return 1.0

    def _margin_level(self, b: float, shift: float) -> float:
        """The margin is this over ‖w‖."""
        return 1.0

    def _named_offsets(self, b: Any, shift: Any) -> dict[str, Any]:
        """`rho` or `epsilon`, where the model has one, from b and the shift."""
        return {}

    def _offsets(self, b: float | None, rho: float | None, epsilon: float | None) -> MaybeOffsets:
        """(b, shift) from the model's own names."""
        return b, 0.0

    def _libsvm_scale(self, shift: float) -> float:
        """LIBSVM's f over the paper's."""
        return 1.0

    def _weights(self, number: Number) -> Array:
        """The weight of each kept row."""
        return np.asarray(number(self._given["sample_weight"][self._kept]))

    _has_rho: ClassVar[bool] = False
    """Whether the margin is at a variable ρ, so that w = 0 leaves nothing of the model."""

    _balanced: ClassVar[bool] = True
    """Whether the coefficients of f sum to 0 when b is free."""

    # What follows for all models alike.

    @cached_property
    def _data(self) -> Prepared:
        X, given, kernel = self.X, self._given["X"], self.kernel
        if kernel.tabulated:
            (X, given), kernel = as_matrix("K", kernel.gram(X)), Precomputed()
        numbers = [(X, given)]
        if self.is_regression:
            numbers.append((vars(self)["y"], self._given["y"]))
        return Prepared(
            X,
            given,
            self._kept,
            kernel,
            sides=2 if self.is_regression else 1,
            balanced=self._balanced and self.intercept == "free",
            rounded=any(exact.dtype == object and (exact != near).any() for near, exact in numbers),
        )

    @cached_property
    def _constraints(self) -> Constraints:
        """The model's primal in float64."""
        return self._margin_constraints(lambda value: np.asarray(value, dtype=float)[()])

    def _kernel_offset(self, number: Number = float) -> Any:
        """What a penalised intercept adds to the kernel: intercept_scaling², or else 0."""
        return number(self._given["intercept_scaling"] if self.intercept == "penalized" else 0) ** 2

    def _set(self, **values: Any) -> None:
        self.__dict__.update(values)

    def _store(self, name: str, value: Any, given: Any) -> None:
        self._set(**{name: value})
        self._set(_given={**self._given, name: given})

    def _store_number(self, name: str, **allowed: bool) -> None:
        numeral = as_numeral(name, self._given[name], **allowed)
        self._store(name, float(numeral), numeral)

    def _store_nu(self) -> None:
        self._store_number("nu")
        if self._given["nu"] > 1:
            raise InputError(f"nu must lie in (0, 1], got {self._given['nu']}")


def _shown(value: object) -> str:
    """An argument's repr, unless it is a fraction too long to read."""
    if isinstance(value, Fraction) and value.denominator > LARGEST_WHOLE:
        return f"{float(value)!r}…"
    return repr(plain(value))


def require_problem(problem: object) -> None:
    """Refuse an argument that is not a problem."""
    refuse_cvxpy(problem)
    if not isinstance(problem, Problem):
        kind = type(problem).__name__
        raise InputError(f"expected a problem such as svmqp.Classification(X, y), got a {kind}")


Source = Callable[[], Problem]
"""Gives a problem when it is needed, so that a result need not hold a copy of its rows."""


def source_of(problem: Problem) -> Source:
    """A Source that simply holds `problem`. Unlike a lambda, it can be pickled."""
    return partial(_itself, problem)


def _itself(problem: Problem) -> Problem:
    return problem


def refuse_cvxpy(problem: object) -> None:
    """Point whoever passes a cvxpy problem to the functions that take one."""
    if type(problem).__module__.startswith("cvxpy."):
        raise InputError("for a cvxpy problem, use svmqp.convex: check_kkt, prove or compare")
