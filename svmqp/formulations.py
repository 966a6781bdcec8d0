"""Six more SVMs, each as a literal primal and dual in cvxpy. `svmqp.convex` checks and proves them.

X has n rows of d features. X and C become cvxpy constants, so that whatever is computed from them
here is exact in a proof. derivations/19-other-formulations.md derives each dual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from svmqp._util.arrays import Array
from svmqp._util.display import Printable, Table
from svmqp._util.inputs import as_labels, as_matrix, as_numeral
from svmqp.convex import Proof, constant
from svmqp.errors import InputError

Number: TypeAlias = float | Fraction | str
Values: TypeAlias = dict[str, Array | Fraction | float]
Lookup: TypeAlias = Callable[[Any], Any]
"""Gives an expression's value, or a constraint's multiplier, in floats or in fractions."""


@dataclass(frozen=True, eq=False, repr=False)
class Formulation(Printable):
    """A `primal` and its `dual`, both cvxpy problems, whose variables are in their `var_dict`."""

    name: str
    primal: cp.Problem
    dual: cp.Problem
    recovery: Callable[[Lookup, Lookup], Values]

    def recover(self, proof: Proof | None = None) -> Values:
        """The primal's model by name: exactly from a proof of the dual, or else from its values."""
        if proof is not None:
            return self.recovery(proof.value, proof.multiplier)
        if self.dual.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            raise InputError("the dual holds no optimum: solve it, or pass its proof")
        return self.recovery(lambda term: term.value, lambda constraint: constraint.dual_value)

    def _table(self) -> Table:
        """The variables of each side."""
        sides = {"primal": self.primal, "dual": self.dual}
        return Table(self.name, [(k, ", ".join(sorted(p.var_dict))) for k, p in sides.items()])


def l1_norm(X: ArrayLike, y: ArrayLike, C: Number = 1) -> Formulation:
    """Minimise ‖w‖₁ + C Σ ξᵢ subject to yᵢ(w·xᵢ + b) ≥ 1 − ξᵢ and ξᵢ ≥ 0.

    X has shape (n, d), and y = ±1 shape (n,). `recover` gives `w`, shape (d,), and `b`.
    [eq:one-norm-primal] [eq:one-norm-dual] [eq:one-norm-recovery]

    Examples
    --------
    >>> svmqp.convex.prove(svmqp.formulations.l1_norm([[0], [3]], [-1, 1]).dual).objective
    Fraction(2, 3)
    """
    rows, cost = _data(X, C)
    (n, d), signs = rows.shape, _signs(y, rows)

    w, b, xi = cp.Variable(d, name="w"), cp.Variable(name="b"), cp.Variable(n, name="xi")
    margin = cp.multiply(signs, rows @ w + b) >= 1 - xi
    primal = cp.Problem(cp.Minimize(cp.norm1(w) + cost * cp.sum(xi)), [margin, xi >= 0])

    alpha = cp.Variable(n, name="alpha")
    v = rows.T @ cp.multiply(alpha, signs)
    floor, ceiling, balance = v >= -1, v <= 1, signs @ alpha == 0
    constraints = [floor, ceiling, balance, alpha >= 0, alpha <= cost]
    dual = cp.Problem(cp.Maximize(cp.sum(alpha)), constraints)

    def recovery(value: Lookup, multiplier: Lookup) -> Values:
        return {"w": multiplier(ceiling) - multiplier(floor), "b": multiplier(balance)}

    return Formulation("L1-norm SVM", primal, dual, recovery)


def least_squares(X: ArrayLike, y: ArrayLike, C: Number = 1) -> Formulation:
    """Minimise ½‖w‖² + (C/2) Σ ξᵢ² subject to yᵢ(w·xᵢ + b) = 1 − ξᵢ.

    X has shape (n, d), and y = ±1 shape (n,). `recover` gives `w`, shape (d,), and `b`.
    [eq:least-squares-primal] [eq:least-squares-dual] [eq:least-squares-recovery]

    Examples
    --------
    >>> svmqp.convex.prove(svmqp.formulations.least_squares([[0], [2]], [-1, 1]).dual).objective
    Fraction(1, 3)
    """
    rows, cost = _data(X, C)
    (n, d), signs = rows.shape, _signs(y, rows)

    w, b, xi = cp.Variable(d, name="w"), cp.Variable(name="b"), cp.Variable(n, name="xi")
    objective = cp.sum_squares(w) / 2 + cost * cp.sum_squares(xi) / 2
    primal = cp.Problem(cp.Minimize(objective), [1 - xi == cp.multiply(signs, rows @ w + b)])

    alpha = cp.Variable(n, name="alpha")
    v = rows.T @ cp.multiply(alpha, signs)
    objective = cp.sum(alpha) - cp.sum_squares(v) / 2 - cp.sum_squares(alpha) / (2 * cost)
    balance = signs @ alpha == 0
    dual = cp.Problem(cp.Maximize(objective), [balance])

    def recovery(value: Lookup, multiplier: Lookup) -> Values:
        return {"w": value(v), "b": multiplier(balance)}

    return Formulation("Least-squares SVM", primal, dual, recovery)


def svdd(X: ArrayLike, C: Number = 1) -> Formulation:
    """Minimise R² + C Σ ξᵢ subject to ‖xᵢ − c‖² ≤ R² + ξᵢ and ξᵢ ≥ 0: a QP in ρ = R² − ‖c‖².

    X has shape (n, d). `recover` gives the centre `c`, shape (d,), `rho` and `radius_squared`.
    If C < 1/n the primal is unbounded, as the QP does not ask for R² ≥ 0.
    [eq:svdd-primal] [eq:svdd-dual] [eq:svdd-recovery]

    Examples
    --------
    >>> svmqp.convex.prove(svmqp.formulations.svdd([[0], [1], [3]]).dual).objective
    Fraction(9, 4)
    """
    rows, cost = _data(X, C)
    n, d = rows.shape
    squared_norms = cp.sum(cp.square(rows), axis=1)

    c, rho, xi = cp.Variable(d, name="c"), cp.Variable(name="rho"), cp.Variable(n, name="xi")
    inside = squared_norms - 2 * (rows @ c) <= rho + xi
    objective = cp.sum_squares(c) + rho + cost * cp.sum(xi)
    primal = cp.Problem(cp.Minimize(objective), [inside, xi >= 0])

    alpha = cp.Variable(n, name="alpha")
    centre = rows.T @ alpha
    balance = cp.sum(alpha) == 1
    objective = squared_norms @ alpha - cp.sum_squares(centre)
    dual = cp.Problem(cp.Maximize(objective), [balance, alpha >= 0, alpha <= cost])

    def recovery(value: Lookup, multiplier: Lookup) -> Values:
        squared_norm = value(cp.sum_squares(centre))
        best_rho = max(multiplier(balance), -squared_norm)  # at C = 1/n, R² = 0 is optimal too
        return {"c": value(centre), "rho": best_rho, "radius_squared": best_rho + squared_norm}

    return Formulation("Support vector data description", primal, dual, recovery)


def crammer_singer(X: ArrayLike, y: ArrayLike, C: Number = 1) -> Formulation:
    """Minimise ½ Σ ‖wₘ‖² + C Σ ξᵢ subject to (row i's own score) − wₘ·xᵢ ≥ 1 − δᵢₘ − ξᵢ.

    X has shape (n, d), and y holds n labels of k classes. δᵢₘ is 1 if row i is of class m, in
    sorted order. `recover` gives `w`, shape (k, d).
    [eq:crammer-primal] [eq:crammer-dual] [eq:crammer-recovery]

    Examples
    --------
    >>> model = svmqp.formulations.crammer_singer([[1, 0], [0, 1], [-1, -1]], ["a", "b", "c"])
    >>> svmqp.convex.compare(model.primal, model.dual).ok
    True
    """
    rows, cost = _data(X, C)
    delta = _memberships(y, rows)
    (n, d), k = rows.shape, delta.shape[1]

    w, xi = cp.Variable((k, d), name="w"), cp.Variable(n, name="xi")
    scores = rows @ w.T
    own = cp.sum(cp.multiply(delta, scores), axis=1)
    margin = cp.outer(own, np.ones(k)) - scores >= 1 - delta - cp.outer(xi, np.ones(k))
    primal = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cost * cp.sum(xi)), [margin])

    alpha = cp.Variable((n, k), name="alpha")
    v = (cost * delta - alpha).T @ rows
    objective = cp.sum(cp.multiply(1 - delta, alpha)) - cp.sum_squares(v) / 2
    dual = cp.Problem(cp.Maximize(objective), [cp.sum(alpha, axis=1) == cost, alpha >= 0])

    def recovery(value: Lookup, multiplier: Lookup) -> Values:
        return {"w": value(v)}

    return Formulation("Crammer–Singer SVM", primal, dual, recovery)


def weston_watkins(X: ArrayLike, y: ArrayLike, C: Number = 1) -> Formulation:
    """Minimise ½ Σ ‖wₘ‖² + C Σ ξᵢₘ subject to (row i's own score) − (wₘ·xᵢ + bₘ) ≥ 1 − δᵢₘ − ξᵢₘ.

    Also ξᵢₘ ≥ 0. The arguments are those of `crammer_singer`. `recover` gives `w`, shape (k, d),
    and `b`, shape (k,).
    [eq:weston-primal] [eq:weston-dual] [eq:weston-recovery]

    Examples
    --------
    >>> model = svmqp.formulations.weston_watkins([[0], [1], [2]], ["a", "b", "c"])
    >>> svmqp.convex.compare(model.primal, model.dual).ok
    True
    """
    rows, cost = _data(X, C)
    delta = _memberships(y, rows)
    (n, d), k = rows.shape, delta.shape[1]

    w, b = cp.Variable((k, d), name="w"), cp.Variable(k, name="b")
    xi = cp.Variable((n, k), name="xi")
    scores = rows @ w.T + cp.outer(np.ones(n), b)
    own = cp.sum(cp.multiply(delta, scores), axis=1)
    margin = cp.outer(own, np.ones(k)) - scores >= 1 - delta - xi
    primal = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cost * cp.sum(xi)), [margin, xi >= 0])

    alpha = cp.Variable((n, k), name="alpha")
    tau = cp.multiply(delta, cp.outer(cp.sum(alpha, axis=1), np.ones(k))) - alpha
    v = tau.T @ rows
    balance = cp.sum(tau, axis=0) == 0
    objective = cp.sum(cp.multiply(1 - delta, alpha)) - cp.sum_squares(v) / 2
    dual = cp.Problem(cp.Maximize(objective), [balance, alpha >= 0, alpha <= cost])

    def recovery(value: Lookup, multiplier: Lookup) -> Values:
        return {"w": value(v), "b": multiplier(balance)}

    return Formulation("Weston–Watkins SVM", primal, dual, recovery)


def ranking(X: ArrayLike, pairs: ArrayLike, C: Number = 1) -> Formulation:
    """Minimise ½‖w‖² + C Σ ξᵢ subject to w·zᵢ ≥ 1 − ξᵢ and ξᵢ ≥ 0, for each pair's difference zᵢ.

    X has shape (n, d). `pairs`, shape (p, 2), lists the index of a row and then that of a row which
    it should outrank. `recover` gives `w`, shape (d,).
    [eq:ranking-primal] [eq:ranking-dual] [eq:ranking-recovery]

    Examples
    --------
    >>> svmqp.convex.prove(svmqp.formulations.ranking([[0], [2]], [(1, 0)]).dual).objective
    Fraction(1, 8)
    """
    rows, cost = _data(X, C)
    higher, lower = _pairs(pairs, rows)
    z = rows[higher] - rows[lower]
    p, d = z.shape

    w, xi = cp.Variable(d, name="w"), cp.Variable(p, name="xi")
    objective = cp.sum_squares(w) / 2 + cost * cp.sum(xi)
    primal = cp.Problem(cp.Minimize(objective), [z @ w >= 1 - xi, xi >= 0])

    alpha = cp.Variable(p, name="alpha")
    v = z.T @ alpha
    objective = cp.sum(alpha) - cp.sum_squares(v) / 2
    dual = cp.Problem(cp.Maximize(objective), [alpha >= 0, alpha <= cost])

    def recovery(value: Lookup, multiplier: Lookup) -> Values:
        return {"w": value(v)}

    return Formulation("Ranking SVM", primal, dual, recovery)


def _data(X: ArrayLike, C: Number) -> tuple[cp.Constant, cp.Constant]:
    _, given = as_matrix("X", X)
    return constant(given, "X"), constant(as_numeral("C", C), "C")


def _signs(y: ArrayLike, rows: cp.Constant) -> Array:
    labels = as_labels(y, rows.shape[0])
    if not set(labels.tolist()) <= {-1, 1}:
        raise InputError("every label in y must be −1 or +1")
    return labels.astype(float)


def _memberships(y: ArrayLike, rows: cp.Constant) -> Array:
    """δ, shape (n, k): 1 where row i is of class m, and 0 elsewhere."""
    classes, index = np.unique(as_labels(y, rows.shape[0]), return_inverse=True)
    if len(classes) < 2:
        raise InputError("y must have at least two classes")
    return np.asarray(np.eye(len(classes))[index])


def _pairs(pairs: ArrayLike, rows: cp.Constant) -> Array:
    """The pairs as row indices, shape (2, p)."""
    indices, _ = as_matrix("pairs", pairs)
    if indices.shape[1] != 2 or not np.isin(indices, np.arange(rows.shape[0])).all():
        raise InputError(f"each of pairs must be two row indices, from 0 to {rows.shape[0] - 1}")
    return np.asarray(indices.T, dtype=int)
