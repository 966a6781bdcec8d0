"""scikit-learn's two LIBLINEAR estimators, which penalise b and may square the loss."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from svmqp._util.arrays import Array, dense
from svmqp._util.inputs import as_choice
from svmqp.estimators.inputs import (
    as_sparse,
    class_weights,
    require_flag,
    solved,
    validated,
    warn_of_max_iter,
)
from svmqp.multiclass import Pairs, without_data
from svmqp.problems import Classification, Regression
from svmqp.problems.decision import Vectors
from svmqp.solving.routes import solve
from svmqp.solving.solution import Solution, finite_values

MAX_ITER = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class LinearEstimator(BaseEstimator):  # type: ignore[misc]
    """The fields are scikit-learn's parameters. Those from `dual` on have no effect here."""

    C: float = 1.0
    fit_intercept: bool = True
    intercept_scaling: float = 1
    dual: bool | str = "auto"
    tol: float = 1e-4
    verbose: int = 0
    random_state: Any = None
    max_iter: int = MAX_ITER

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps no row of X."""
        state = dict(super().__getstate__())
        if "solutions_" in state:
            state["solutions_"] = tuple(without_data(s, False) for s in self.solutions_)
        return state

    def _arguments(self, X: Any, y: Any, sample_weight: Any) -> dict[str, Any]:
        """The arguments that both problems take."""
        for name in ("solutions_", "coef_", "intercept_"):  # a failed fit must not leave the last
            self.__dict__.pop(name, None)
        require_flag("fit_intercept", self.fit_intercept)
        warn_of_max_iter(self.max_iter, MAX_ITER)
        X, y = validated(self, X, y)
        if isinstance(sample_weight, Real):
            sample_weight = np.full(len(y), sample_weight)
        arguments = {"X": X, "y": y, "sample_weight": sample_weight, "C": self.C, "loss": self.loss}
        arguments["feature_names"] = getattr(self, "feature_names_in_", None)
        if not self.fit_intercept:
            return arguments | {"intercept": "none"}
        return arguments | {"intercept": "penalized", "intercept_scaling": self.intercept_scaling}

    def _set_attributes(self, solutions: list[Solution]) -> None:
        """`coef_` of shape (p, d), and `intercept_` of shape (p,) or 0, from p solutions."""
        self.solutions_: tuple[Solution, ...] = tuple(solutions)
        self.coef_: Any = np.array([solution.w for solution in solutions])
        self.intercept_ = np.array([s.b for s in solutions]) if self.fit_intercept else 0.0
        self.n_iter_ = 1

    def _values(self, X: Any) -> Array:
        """X·coef_ᵀ + intercept_, from the attributes as they now are."""
        check_is_fitted(self)
        X = validated(self, X, reset=False)
        with np.errstate(all="ignore"):
            return finite_values(dense(X @ self.coef_.T) + self.intercept_)


@dataclass(eq=False, repr=False)
class LinearSVC(ClassifierMixin, LinearEstimator):  # type: ignore[misc]
    """Minimise ½‖w‖² + ½(b/S)² + C Σ sᵢξᵢ², with S = intercept_scaling, and ξᵢ if loss="hinge".

    With more than two classes, each stands against the rest, and only it has its class weight.
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    multi_class: str = "ovr"
    class_weight: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve and verify each class's problem on X, shape (n, d), and labels y, shape (n,)."""
        arguments = self._arguments(X, y, sample_weight)
        as_choice("penalty", self.penalty, "l2")
        as_choice("multi_class", self.multi_class, "ovr")
        weights = class_weights(self.class_weight, arguments["y"])
        pairs = Pairs(Classification, **arguments, class_weight=weights)
        if len(pairs.classes) == 2:
            self._set_attributes([solved(pairs.problem((0, 1)))])
        else:
            self._set_attributes([_against_rest(pairs, i) for i in range(len(pairs.classes))])
        self.classes_ = pairs.classes.copy()
        return self

    def decision_function(self, X: Any) -> Array:
        """f(x) for each row of X: shape (m,) for two classes, and (m, k) for k."""
        values = self._values(X)
        return values[:, 0] if values.shape[1] == 1 else values

    def predict(self, X: Any) -> Array:
        """The class with the largest f. Of two classes it is the later where f > 0."""
        values = self.decision_function(X)
        chosen = (values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix."""
        check_is_fitted(self)
        self.coef_ = as_sparse(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        check_is_fitted(self)
        self.coef_ = dense(self.coef_)
        return self


def _against_rest(pairs: Pairs, i: int) -> Solution:
    """Class i's Solution, which shares its X with the other classes'."""
    source = partial(pairs.against_rest, i)
    solution = solve(source())
    return solution._sharing(source, Vectors(pairs._given["X"]), solution.support)


@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVR(RegressorMixin, LinearEstimator):  # type: ignore[misc]
    """Minimise ½‖w‖² + ½(b/S)² + C Σ sᵢξᵢ, where f(xᵢ) misses yᵢ by ξᵢ more than epsilon.

    S is intercept_scaling, and loss="squared_epsilon_insensitive" charges ξᵢ².
    """

    epsilon: float = 0.0
    loss: str = "epsilon_insensitive"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve and verify the problem on X, shape (n, d), and targets y, shape (n,)."""
        arguments = self._arguments(X, y, sample_weight)
        self._set_attributes([solved(Regression(**arguments, epsilon=self.epsilon))])
        self.coef_ = self.coef_[0]
        return self

    def predict(self, X: Any) -> Array:
        """f(x) for each row of X, shape (m, d) to (m,)."""
        return self._values(X)
