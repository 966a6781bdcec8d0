"""An optimum and the evidence for it."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from svmqp._util.arrays import Array, Matrix, MatrixLike, frozen
from svmqp._util.display import Printable, Table, show
from svmqp._util.inputs import as_matrix
from svmqp.errors import InputError, NoDataError
from svmqp.kkt import KKTReport
from svmqp.problems import OneClass, Problem
from svmqp.problems.base import Source
from svmqp.problems.decision import DecisionFunction, Terms, Vectors
from svmqp.problems.frame import Columns
from svmqp.problems.kernel import Kernel, row_blocks
from svmqp.problems.kernels import Precomputed
from svmqp.solving.raw import Raw

SAMPLED_VECTORS = 200
"""Support vectors that show whether K and f are nearly constant, or how large f's terms are."""

CONSTANT_K, CONSTANT_F = 0.999, 0.1
"""K is nearly constant if its minimum is this share of its maximum, and f within this range."""


@dataclass(frozen=True, eq=False)
class Description:
    """What a Solution knows of its problem without looking at the rows.

    `title` is the problem's repr, and `rows` its n. A value of f within `boundary_width` of 0
    counts as 0. Errors in f are measured against `resolution`. Its terms add up to `term_size`.
    """

    model: type[Problem]
    kernel: Kernel
    classes: Array | None
    title: str
    notes: tuple[str, ...]
    rows: int
    libsvm_scale: float
    boundary_width: float
    resolution: float
    term_size: float

    @property
    def needs_vectors(self) -> bool:
        """Whether f is computed from the support vectors, and not from w or from rows of K."""
        return not (self.kernel.linear or self.kernel.precomputed)

    def predictions(self, values: Array) -> Array:
        """What the model predicts from the values of f. At f = 0: the later class, or inside."""
        if self.classes is not None:
            return np.asarray(self.classes[(values >= 0).astype(int)])
        return np.where(values >= 0, 1, -1) if self.model is OneClass else values


@dataclass(frozen=True, eq=False)
class Training:
    """The part of a Solution that is training data, or would give them away.

    `slack` has shape (n,). `exact_alpha`, shape (m,), is α in rationals if float64 was not enough.
    """

    source: Source
    slack: Array
    exact_alpha: Array | None = None


class Result(Printable):
    """What a Solution and a OneVsOne can both do."""

    def save(self, path: str | os.PathLike[str], data: bool = False) -> None:
        """Write the model as JSON, for `svmqp.load`.

        Parameters
        ----------
        path : str or Path
        data : bool
            By default the file has what prediction needs, w and b or the support vectors, and a
            record of α, the objective and the report. With True it has the training data, against
            which `load` checks the answer again.
        """
        from svmqp.files.saved import save

        save(self, path, data)

    def export_libsvm(self, path: str | os.PathLike[str]) -> dict[int, Any]:
        """Write a LIBSVM model. Returns the class for which each of its labels stands, if any."""
        from svmqp.files.libsvm_export import export_libsvm

        return export_libsvm(self, path)

    def _as_saved(self) -> "Result":
        """This result with no training row but those that `save` writes by default."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        """Pickles get shared, so they hold no more of the training data than a saved file does."""
        return vars(self._as_saved())

    def __copy__(self) -> Self:
        return self  # it is immutable, and a copy by `__getstate__` would lose the data

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Result):
    """The optimum of a problem, with f(x) = w·φ(x) + b.

    Attributes
    ----------
    objective : float
    b, b_interval
        `b` is the middle of the interval of optimal b, or the finite end of a half-line.
    norm, margin : float
        ‖w‖, and 1/‖w‖, or ρ/‖w‖ where the model has a ρ.
    rho, epsilon : float or None
        ρ of the ν-SVM or the one-class SVM, and the half-width of a regression's tube.
    support, bounded : arrays of rows
        Those with a non-zero coefficient, and those of them whose multiplier is on its upper bound.
    kkt : KKTReport
        The evidence.
    method : str
        How the answer was reached.
    raw : Raw or None
        cvxpy's own answer, if cvxpy was used.
    columns : Columns
        The names and the scaling of the features.
    """

    objective: float
    b: float
    b_interval: tuple[float, float]
    norm: float
    margin: float
    rho: float | None = None
    epsilon: float | None = None
    support: Array
    bounded: Array
    kkt: KKTReport
    method: str
    columns: Columns
    raw: Raw | None = None

    # Names with an underscore are for the rest of svmqp, and not for its users.

    _about: Description
    _shift: float
    _active: Array  # where α is not 0, or from n on α*
    _alpha: Array  # the multipliers at those places
    _coef: Array  # of each row of `support`
    _terms: Terms
    _vectors: Vectors | None  # which the pairs of a OneVsOne share
    _vector_rows: Array  # `support`, as `_vectors` numbers its rows
    _training: Training | None

    @property
    def problem(self) -> Problem:
        """The problem. A model that was saved without its data raises NoDataError."""
        return self._with_data.source()

    @property
    def classes(self) -> Array | None:
        """The two labels, −1's and then +1's, or None if the model has no classes."""
        return self._about.classes

    @property
    def w(self) -> Array | None:
        """The weights, shape (d,), under the linear kernel, and otherwise None."""
        return self._function.w if self._about.kernel.linear else None

    @property
    def alpha(self) -> Array:
        """α ≥ 0, shape (n,). It need not be unique. In regression: of the rows above the tube."""
        return np.asarray(self._alphas()[0])

    @property
    def alpha_star(self) -> Array | None:
        """In regression α* ≥ 0 of the rows below the tube, shape (n,), and otherwise None."""
        return self._alphas()[1] if self._about.model.is_regression else None

    @property
    def dual_coef(self) -> Array:
        """Each row's coefficient in f, shape (n,): yᵢαᵢ, or αᵢ − αᵢ* in regression."""
        return _scattered(self._coef, self.support, self._about.rows)

    @property
    def slack(self) -> Array:
        """ξ, shape (n,), or ξ + ξ* in regression. It is 0 on rows of zero weight."""
        return self._with_data.slack

    @property
    def notes(self) -> list[str]:
        """Why an optimum that is right may still be of no use."""
        f, notes = self._function, list(self._about.notes)
        if f.points is not None and not self._about.model.is_regression:
            sample = f.points[:: len(self.support) // SAMPLED_VECTORS + 1]
            K = f.kernel(sample, sample)
            if K.min() > CONSTANT_K * K.max() and np.ptp(f.products(sample)) < CONSTANT_F:
                return [
                    *notes,
                    f"K is nearly constant ({show(K.min(), 6)} to {show(K.max(), 6)}), so f is "
                    "too. Standardize the features, or raise gamma or C.",
                ]
        if not self.norm:
            notes.append("w = 0: the optimum is a constant, and the features play no part.")
        return notes

    def decision_function(self, X: MatrixLike) -> Array:
        """f(x) for each row of X, shape (k, d) to (k,). A DataFrame's columns go by name."""
        return self._values(*self.columns.matched(X))

    def predict(self, X: MatrixLike) -> Array:
        """For each row of X: its class, its fitted value, or ±1 for inside and outside."""
        return self._about.predictions(self.decision_function(X))

    def _table(self) -> Table:
        verdict = f"{self.kkt.status}, gap {show(self.kkt.gap, 2)}"
        if self._training is None:
            verdict += ", as recorded"
        rows = [*self._summary(), ("method", self.method), ("KKT", verdict)]
        return Table(self._about.title, rows, notes=self.notes)

    def _summary(self) -> list[tuple[str, Any]]:
        """The main values, by name."""
        low, high = self.b_interval
        rows = [
            ("objective", self.objective),
            ("w", self.w),
            ("b", self.b),
            ("rho", self.rho),
            ("epsilon", self.epsilon),
            ("b interval", None if low == high else f"[{show(low)}, {show(high)}]"),
            ("margin", self.margin),
            ("support vectors", f"{len(self.support)} ({len(self.bounded)} at the bound)"),
        ]
        return [(name, value) for name, value in rows if value is not None]

    @cached_property
    def _function(self) -> DecisionFunction:
        """f of rows like the problem's prepared ones, which may be rows of a Gram matrix."""
        kernel = self._about.kernel
        if kernel.precomputed or kernel.tabulated:
            return self._terms.function(Precomputed(), self._about.rows, self.support, None)
        return self._terms.function(kernel, self.columns.width, self._vector_rows, self._vectors)

    def _values(self, X: Matrix, given: Matrix) -> Array:
        """f at rows that are already scaled."""
        with np.errstate(all="ignore"):
            if self._about.kernel.tabulated and len(self.support):
                values = self._values_under_own_kernel(X)
            else:
                values = self._function(X, given)
            values = finite_values(np.asarray(values, dtype=float))
        values[np.abs(values) <= self._about.boundary_width] = 0
        return values

    def _values_under_own_kernel(self, X: Matrix) -> Array:
        """f from K(X, support vectors), of which one block of rows is held at a time."""
        assert self._vectors is not None
        points, count = self._vectors.at(self._vector_rows).astype(float), len(self.support)
        f = self._terms.function(Precomputed(), count, np.arange(count), None)
        tables = (
            self._about.kernel.table(X[rows], points) for rows in row_blocks(X.shape[0], count)
        )
        return np.concatenate([f(*as_matrix("K", K)) for K in tables])

    def _alphas(self) -> Array:
        """α and α*, shape (2, n)."""
        return _scattered(self._alpha, self._active, 2 * self._about.rows).reshape(2, -1)

    @property
    def _multipliers(self) -> Array:
        """One multiplier for each margin constraint, shape (m,)."""
        data = self.problem._data
        return self._alphas()[: data.sides, data.kept].ravel()

    @property
    def _with_data(self) -> Training:
        if self._training is None:
            raise NoDataError
        return self._training

    def _sharing(self, source: Source, vectors: Vectors | None, rows: Array) -> Self:
        """This Solution without its own copy of X. Its support vectors are `rows` of `vectors`."""
        report = replace(self.kkt, book=self.kkt.book and replace(self.kkt.book, source=source))
        training = replace(self._with_data, source=source)
        return replace(self, kkt=report, _vectors=vectors, _vector_rows=rows, _training=training)

    def _without_data(self, vectors: Vectors | None) -> Self:
        """This Solution with no training row but those in `vectors`."""
        kernel = self._about.kernel
        if kernel.tabulated and vectors is not None:
            kernel = kernel.probed_at(vectors.at(self._vector_rows).astype(float))
        about, report = replace(self._about, kernel=kernel), replace(self.kkt, book=None)
        return replace(self, kkt=report, raw=None, _about=about, _training=None, _vectors=vectors)

    def _as_saved(self) -> "Solution":
        if self._training is None:
            return self
        if self._about.needs_vectors and self._vectors is not None:
            return self._without_data(self._vectors.only(self._vector_rows))
        return self._without_data(None)


def finite_values(values: Array) -> Array:
    """Decision values, with one entry or one row for each row of X, unless they overflowed."""
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0, 0]
        raise InputError(f"X is too large at row {row}: the decision function overflows")
    return values


def _scattered(values: Array, places: Array, length: int) -> Array:
    vector = np.zeros(length)
    vector[places] = values
    return frozen(vector)
