"""Anybody's answer to a problem, read once, with the f that its α gives and the size of that f."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import reduce
from typing import Any

import numpy as np

from svmqp._util import compensated
from svmqp._util.arrays import Array, VectorLike, dense, squared_norms
from svmqp._util.compensated import Twofold
from svmqp._util.inputs import as_vector
from svmqp.errors import InputError
from svmqp.problems.base import MaybeOffsets, Problem, require_problem
from svmqp.problems.decision import DecisionFunction, combine_rows


@dataclass(frozen=True, eq=False)
class Answer:
    """α and α* of shape (n,), w of shape (d,), b, ρ and ε. Each becomes floats, or stays None.

    A value may be NaN, as it is for the checker to judge.
    """

    problem: Problem
    _: KW_ONLY
    alpha: Any = None
    alpha_star: Any = None
    w: Any = None
    b: Any = None
    rho: Any = None
    epsilon: Any = None

    def __post_init__(self) -> None:
        problem = self.problem
        require_problem(problem)
        if self.alpha is not None and (self.alpha_star is not None) != problem.is_regression:
            raise InputError("alpha_star must be given for regression, and for no other model")
        for name in ("rho", "epsilon"):
            if getattr(self, name) is not None and name not in problem._named_offsets(0, 0):
                raise InputError(f"an answer to {type(problem).__name__} has no {name}")
        readers = {"alpha": by_row, "alpha_star": by_row, "w": _as_w}
        for name in ("alpha", "alpha_star", "w", "b", "rho", "epsilon"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, readers.get(name, _as_float)(problem, name, value))

    @property
    def alphas(self) -> Array:
        """α, and in regression α* below it: shape (1, n) or (2, n)."""
        if self.alpha is None:
            raise InputError(
                "alpha is None. A QP has values once `qp.solve()` has found an optimum."
            )
        return np.array([self.alpha, self.alpha_star][: self.problem._data.sides])

    @property
    def multipliers(self) -> Array:
        """One multiplier for each margin constraint, shape (m,)."""
        return self.alphas[:, self.problem._data.kept].ravel()

    @property
    def weightless_row(self) -> int | None:
        """A row that has a multiplier but no weight, if there is one. Its box is [0, 0]."""
        rows = np.setdiff1d(np.flatnonzero(self.alphas.any(axis=0)), self.problem._data.kept)
        return int(rows[0]) if len(rows) else None

    @property
    def offsets(self) -> MaybeOffsets:
        """b and the shift of the margin."""
        return self.problem._offsets(self.b, self.rho, self.epsilon)

    def contradicted(self, tol: float) -> str | None:
        """The name of a given ρ or ε that the answer's b, or the problem itself, rules out."""
        for name in ("rho", "epsilon"):
            if (value := getattr(self, name)) is not None:
                implied = self.problem._named_offsets(*self.offsets)[name]
                if not abs(value - implied) <= tol * self.problem._unit(value, value):
                    return name
        return None


def finite_multipliers(problem: Problem, alpha: VectorLike, alpha_star: VectorLike | None) -> Array:
    """The multipliers, shape (m,), of an α that has to be finite."""
    answer = Answer(problem, alpha=alpha, alpha_star=alpha_star)
    for name, values in zip(("alpha", "alpha_star"), answer.alphas):
        as_vector(name, values, problem.n)
    return answer.multipliers


def by_row(problem: Problem, name: str, values: VectorLike) -> Array:
    """A float for each row, shape (n,). The rows of zero weight may be left out, as in a QP."""
    kept = problem._data.kept
    if len(kept) < problem.n and np.array(values, dtype=object).shape == kept.shape:
        floats = as_vector(name, values, len(kept), finite=False)[0]
        return np.asarray(problem._data.by_input_row(floats)[0])
    return as_vector(name, values, problem.n, finite=False)[0]


def _as_w(problem: Problem, name: str, w: Any) -> Array:
    if not problem.linear:
        raise InputError(f"w can be checked only under the linear kernel, not {problem.kernel}")
    d = problem.X.shape[1]
    is_row = getattr(w, "shape", None) == (1, d)  # as scikit-learn's coef_ is
    return as_vector(name, dense(w)[0] if is_row else w, d, finite=False)[0]


def _as_float(problem: Problem, name: str, value: Any) -> float:
    return float(as_vector(name, np.ravel(value), 1, finite=False)[0][0])


def coefficients(problem: Problem, alpha: Array) -> Array:
    """The signed coefficient of each kept row in f: yᵢαᵢ, or αᵢ − αᵢ* in regression."""
    return problem._data.per_row(problem._constraints.sign * alpha)


def twofold_coefficients(problem: Problem, alpha: Twofold) -> Twofold:
    """`coefficients` in two floats each, where α − α* in one would lose digits."""
    sides = (
        np.reshape(problem._constraints.sign * part, (problem._data.sides, -1)) for part in alpha
    )
    return reduce(compensated.add, map(Twofold, *sides))


def function_of(problem: Problem, coef: Array, w: Array | None = None) -> DecisionFunction:
    """x ↦ Σ coefᵢK(xᵢ, x), or w·x if w is given in the problem's frame. It has no intercept yet."""
    points, support = None, np.flatnonzero(coef)
    if problem.linear:
        weights = combine_rows(problem._data.points, coef)[0].high if w is None else w
    elif problem._data.gram is not None:
        weights = coef
    else:
        points, weights = problem._data.points[support], coef[support]
    return DecisionFunction(problem._data.kernel, points, weights, problem._data.frame)


def in_frame(problem: Problem, w: Array | None) -> Array | None:
    """A w of shape (d,) in the problem's frame."""
    return None if w is None else dense(problem._data.frame.select(w[None, :]))[0]


def radius(problem: Problem) -> float:
    """R = max ‖φ(xᵢ)‖."""
    return math.sqrt(problem._data.diagonal.max())


def uncancelled_norm(problem: Problem, alpha: Array) -> float:
    """Σ αᵢ‖φ(xᵢ)‖: the size of w if none of its terms cancelled."""
    return float(
        (np.abs(alpha).reshape(-1, len(problem._data.kept)) @ np.sqrt(problem._data.diagonal)).sum()
    )


def resolution(problem: Problem, alpha: Array, unit: float) -> float:
    """σ, the scale for residuals in f: the model's unit, or less where a tiny C keeps f small."""
    return min(unit, radius(problem) * uncancelled_norm(problem, alpha)) or unit


def is_unscaled(problem: Problem) -> bool:
    """Whether K grows with X, and some column is ten times the size of a standardized one."""
    if problem.kernel.radial or problem._data.kernel.precomputed:
        return False
    return bool(
        squared_norms(problem._data.kept_rows(problem.X).T).max() > 100 * len(problem._data.kept)
    )
