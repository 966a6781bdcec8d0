"""scikit-learn's five LIBSVM estimators, each fitted to a verified optimum."""

import math
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _num_samples, check_is_fitted

from svmqp import tolerances
from svmqp._util.arrays import Array, Matrix, dense, frozen
from svmqp._util.inputs import as_choice, as_matrix
from svmqp.errors import InputError, NotVerifiedError
from svmqp.estimators.inputs import (
    as_sparse,
    class_weights,
    require_flag,
    solved,
    validated,
    warn_of_max_iter,
)
from svmqp.multiclass import OneVsOne, packed, solutions_of, solve_one_vs_one, without_data
from svmqp.problems import (
    Classification,
    NuClassification,
    NuRegression,
    OneClass,
    Problem,
    Regression,
)
from svmqp.problems.answer import radius
from svmqp.problems.catalogue import KERNELS, kernel_from
from svmqp.problems.frame import scale_gamma
from svmqp.problems.kernel import (
    Function,
    Kernel,
    probe,
    probed_rows,
    require_same_values,
    require_tabulated_size,
    row_blocks,
)
from svmqp.problems.kernels import Precomputed
from svmqp.solving.solution import Solution

_OF_MODELS = ("C", "nu", "epsilon", "class_weight")
"""The parameters that go to the problem as they are, where an estimator has them."""

LARGE_C = (1e4, 1e8, 1e12, 1e16, 1e24)
"""What SVR tries in turn for an infinite C, in units of the α that can move f across all of y."""


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """The fields are scikit-learn's parameters. Those from `tol` on have no effect here."""

    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool | int = False
    max_iter: int = -1

    _model: ClassVar[type[Problem]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_result")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps the support vectors, as scikit-learn's does, and no other row."""
        state = dict(super().__getstate__())
        state.pop("support_vectors_", None)
        if "_result" in state:
            precomputed = self.solutions_[0]._about.kernel.precomputed
            state["_result"] = without_data(self._result, keep_vectors=not precomputed)
        return state

    @property
    def solutions_(self) -> tuple[Solution, ...]:
        """The verified Solutions: one, or one for each pair of classes."""
        return solutions_of(self._result)

    @cached_property
    def support_vectors_(self) -> Matrix:
        """The rows of X at `support_`. Under a precomputed kernel there are none."""
        first = self.solutions_[0]
        if first._vectors is None or first._about.kernel.precomputed:
            return np.empty((0, 0))
        vectors = first._vectors.at(self.support_).astype(float)
        return as_sparse(vectors) if sparse.issparse(vectors) else vectors

    @property
    def coef_(self) -> Matrix:
        """w of each solution, shape (solutions, d), under the linear kernel."""
        if not self.solutions_[0]._about.kernel.linear:
            raise AttributeError("coef_ is only available when using a linear kernel")
        rows = [s._terms.weights * scale for s, scale in zip(self.solutions_, self._scales)]
        if sparse.issparse(self.dual_coef_):
            return as_sparse(sparse.vstack([sparse.csr_array(row) for row in rows]))
        return frozen(np.vstack(rows))

    def _arguments(self, X: Any, y: Any, sample_weight: Any) -> dict[str, Any]:
        """The arguments of `_model`. X becomes a Gram matrix if the kernel is a function."""
        for name in ("_result", "support_vectors_", "_probe"):  # a failed fit must not leave these
            self.__dict__.pop(name, None)
        warn_of_max_iter(self.max_iter, -1)
        if callable(self.kernel):
            n = _num_samples(X)
            require_tabulated_size(n)
            X = dense(self.kernel(X, X))
            if X.shape != (n, n):
                raise InputError(f"the kernel's result must have shape {(n, n)}, got {X.shape}")
        checked = validated(self, X, y)
        arguments = {"X": checked} if y is None else dict(zip("Xy", checked))
        if callable(self.kernel):
            del self.n_features_in_
        kernel = self._kernel(arguments["X"], sample_weight)
        if not kernel.precomputed:
            arguments["feature_names"] = getattr(self, "feature_names_in_", None)
        arguments |= {name: getattr(self, name) for name in _OF_MODELS if hasattr(self, name)}
        return arguments | {"kernel": kernel, "sample_weight": sample_weight}

    def _kernel(self, X: Matrix, weights: Any) -> Kernel:
        self._gamma: Any = 0.0
        if callable(self.kernel):
            return Precomputed()
        if self.kernel == "sigmoid":
            raise InputError(
                "the sigmoid kernel is not positive semidefinite, so its problem is not convex "
                "and no answer to it can be verified. Use kernel='rbf'."
            )
        as_choice("kernel, if not a function,", self.kernel, *KERNELS.names())
        if isinstance(self.gamma, str):
            as_choice("gamma, if not a number,", self.gamma, "scale", "auto")
        entry = KERNELS.named(self.kernel)
        if "gamma" in entry.parameters:
            self._gamma = 1 / X.shape[1] if self.gamma == "auto" else self.gamma
            if self.gamma == "scale":
                self._gamma = scale_gamma(X, weights)
        return kernel_from(entry, degree=self.degree, gamma=self._gamma, coef0=self.coef0)

    def _unscaled_values(self, X: Any) -> Array:
        """The solutions' own f at the rows of X."""
        check_is_fitted(self)
        if not callable(self.kernel):
            return np.asarray(self._result.decision_function(validated(self, X, reset=False)))
        if hasattr(self, "_probe"):  # a constant f has none, nor has a pickle of 0.2.0
            rows, before = self._probe
            require_same_values(Function(self.kernel), before, self._call_kernel(rows, rows))
        return self._values_by_function(X, self._result)

    def _values_by_function(self, X: Any, result: Solution | OneVsOne) -> Array:
        """f under a kernel function, which gets one block of the rows of X at a time."""
        X, n = _indexable(X), result.columns.width
        blocks = row_blocks(_num_samples(X), n)
        if not blocks:
            raise InputError("X must have at least one row")
        grams = (self._kernel_rows(_safe_indexing(X, rows), n) for rows in blocks)
        return np.concatenate([result.decision_function(K) for K in grams])

    def _kernel_rows(self, X: Any, n: int) -> Array:
        """K(X, the n training rows), with zeros in the columns that are no support vectors."""
        whole = np.zeros((_num_samples(X), n))
        if len(self.support_):
            K = self._call_kernel(X, self._support_samples)
            if K.shape != (len(whole), len(self.support_)):
                raise InputError(
                    f"the kernel's result must have a column for each row, got {K.shape}"
                )
            whole[:, self.support_] = K
        return whole

    def _call_kernel(self, A: Any, B: Any) -> Array:
        return dense(as_matrix("the kernel's result", self.kernel(A, B))[0])

    def _set_attributes(self, X: Any, checked: Matrix, result: Solution | OneVsOne) -> None:
        """scikit-learn's attributes, from X as it was given and as it was checked."""
        solutions = solutions_of(result)
        # scikit-learn's values are positive for the later of two classes, but the earlier of more.
        sign = 1 if len(solutions) == 1 else -1
        self._scales = sign * np.array([solution._about.libsvm_scale for solution in solutions])
        support, blocks = packed(result, self._scales)
        self.support_ = np.concatenate(support).astype(np.int32)
        self.n_support_ = np.array([len(rows) for rows in support], np.int32)
        self.dual_coef_ = np.concatenate(blocks).T.copy()
        if sparse.issparse(checked) and not solutions[0]._about.kernel.precomputed:
            self.dual_coef_ = as_sparse(self.dual_coef_)
        self.intercept_ = self._scales * [solution.b for solution in solutions]
        self.fit_status_, self.shape_fit_ = 0, checked.shape
        if callable(self.kernel):
            self.shape_fit_ = getattr(X, "shape", checked.shape[:1])
            self._support_samples = deepcopy(_safe_indexing(_indexable(X), self.support_))
            if len(self.support_):
                some = _safe_indexing(self._support_samples, probed_rows(len(self.support_)))
                self._probe: tuple[Any, Array] = probe(self._call_kernel, some)
            self._require_same_f(X, checked, result)
        self._result: Any = result

    def _require_same_f(self, X: Any, K: Matrix, result: Solution | OneVsOne) -> None:
        """Refuse a kernel function that gives some training rows another f when it predicts."""
        rows = probed_rows(K.shape[0])
        predicted = self._values_by_function(_safe_indexing(_indexable(X), rows), result)
        change = np.abs(predicted - result.decision_function(K[rows]))
        units = np.array([s.rho or s._about.resolution for s in solutions_of(result)])
        if (change > tolerances.GIVEN_GRAM * units).any():
            raise InputError(
                "the kernel function gives other values when its second argument is only the "
                f"support vectors, which changes f by {change.max():.2g}. Compute K in float64, "
                "and compute any width or scale beforehand, not from the arguments."
            )


def _indexable(X: Any) -> Any:
    return X.tocsr() if sparse.issparse(X) else X


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A two-class model on each pair of classes. `n_jobs` is how many joblib solves at once."""

    class_weight: Any = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    probability: bool | str = "deprecated"
    random_state: Any = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve and verify each pair's problem on X, shape (n, d), and labels y, shape (n,)."""
        arguments = self._arguments(X, y, sample_weight)
        if self.probability not in ("deprecated", False):
            name = type(self).__name__
            raise InputError(
                f"for probabilities use CalibratedClassifierCV({name}(), ensemble=False)"
            )
        require_flag("break_ties", self.break_ties)
        as_choice("decision_function_shape", self.decision_function_shape, "ovr", "ovo")
        arguments["class_weight"] = class_weights(self.class_weight, arguments["y"])
        fitted = solve_one_vs_one(self._model, n_jobs=self.n_jobs, **arguments)
        self.classes_ = fitted.classes.copy()
        self.class_weight_ = np.array(fitted.problem.factors, dtype=float)
        self.n_iter_ = np.ones(len(fitted.solutions), np.int32)
        self._set_attributes(X, arguments["X"], fitted)
        return self

    @property
    def one_vs_one_(self) -> OneVsOne:
        """All pairs as one model, which can be saved and exported."""
        fitted: OneVsOne = self._result
        return fitted

    def decision_function(self, X: Any) -> Array:
        """Shape (m,) for two classes. For k: (m, k) if "ovr", and (m, k(k − 1)/2) if "ovo".

        An "ovr" value is the class's votes plus `t/(3(|t| + 1))`, where t sums its pairs' values.
        """
        own = self._unscaled_values(X)
        fitted, k = self.one_vs_one_, len(self.classes_)
        values = np.asarray(own * self._scales)
        if k == 2 or self.decision_function_shape == "ovo":
            return values[:, 0] if k == 2 else values
        totals = np.zeros((k, len(values)))
        for (i, j), column in zip(combinations(range(k), 2), values.T):
            totals[i] += column
            totals[j] -= column
        return np.asarray(fitted.votes(own) + (totals / (3 * (np.abs(totals) + 1))).T)

    def predict(self, X: Any) -> Array:
        """The class with most votes. A tie goes to the earliest, or the surest if `break_ties`."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(getattr(self, "classes_", ())) > 2:
            return np.asarray(self.classes_[self.decision_function(X).argmax(axis=1)])
        values = self._unscaled_values(X)
        return self.one_vs_one_._winners(values)


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(Classifier):
    """Minimise ½‖w‖² + C Σ sᵢξᵢ for each pair of classes. C=math.inf is the hard margin."""

    C: float = 1.0
    _model = Classification


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(Classifier):
    """The ν-SVM for each pair of classes, divided by ρ so that the margins lie at ±1."""

    nu: float = 0.5
    _model = NuClassification


class Single(Estimator):
    """An estimator with one Solution."""

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        arguments = self._arguments(X, y, sample_weight)
        self._set_attributes(X, arguments["X"], self._solve(arguments))
        self.n_iter_ = 1
        return self

    def _solve(self, arguments: dict[str, Any]) -> Solution:
        return solved(self._model(**arguments))

    def _values(self, X: Any) -> Array:
        return np.asarray(self._unscaled_values(X) * self._scales[0])


class Regressor(RegressorMixin, Single):  # type: ignore[misc]
    """What SVR and NuSVR share."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve and verify the problem on X, shape (n, d), and targets y, shape (n,)."""
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> Array:
        """f(x) for each row of X, shape (m, d) to (m,)."""
        return self._values(X)


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(Regressor):
    """Minimise ½‖w‖² + C Σ sᵢξᵢ, where ξᵢ is how far f(xᵢ) misses yᵢ, beyond epsilon."""

    C: float = 1.0
    epsilon: float = 0.1
    _model = Regression

    def _solve(self, arguments: dict[str, Any]) -> Solution:
        if self.C == math.inf:
            arguments["C"] = 1
            return _within_the_tube(Regression(**arguments))
        return super()._solve(arguments)


def _within_the_tube(problem: Regression) -> Solution:
    """The optimum at C = ∞, which is that at any C that no α reaches. Weights no longer matter."""
    problem = problem.replace(sample_weight=problem.sample_weight > 0)
    usual = np.ptp(problem.y[problem._data.kept]) / (radius(problem) ** 2 or 1) or 1
    with suppress(NotVerifiedError):
        for factor in LARGE_C:
            solution = solved(problem.replace(C=factor * usual))
            if solution._alpha.max(initial=0) < factor * usual / 2:
                return solution
    raise NotVerifiedError(
        "C=inf needs an f within epsilon of every target. There is none, or it needs larger "
        "multipliers than svmqp can verify. Use a finite C or a larger epsilon."
    )


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(Regressor):
    """SVR with C·nu·ε·Σ sᵢ added and ε free. The fitted ε is `solutions_[0].epsilon`."""

    C: float = 1.0
    nu: float = 0.5
    _model = NuRegression


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, Single):  # type: ignore[misc]
    """The one-class SVM, times nu·Σ sᵢ so that each coefficient lies between 0 and sᵢ."""

    nu: float = 0.5
    _model = OneClass

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Solve and verify the problem on X, shape (n, d). y is ignored."""
        self._fit(X, None, sample_weight)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Any) -> Array:
        """f(x), shape (m,): positive inside, and 0 on the boundary."""
        return self._values(X)

    def score_samples(self, X: Any) -> Array:
        """w·φ(x), shape (m,): the decision function without its offset."""
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> Array:
        """+1 inside the boundary or on it, and −1 outside. Shape (m,)."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
