"""The one QP to which every model's dual reduces."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmqp._util import compensated
from svmqp._util.arrays import Array
from svmqp._util.compensated import Twofold
from svmqp.problems import Constraints, Problem


def finite(bounds: Array) -> Array:
    """Which bounds are present."""
    return np.asarray(np.abs(bounds) != np.inf, dtype=bool)


@dataclass(frozen=True)
class StandardForm:
    """A QP in the signed multipliers βₖ = signₖ·αₖ, of shape (m,), in floats or exact rationals:

        minimise    ½ Σₖₗ βₖβₗ(K(rowsₖ, rowsₗ) + constant) + ½ Σ ridgeₖβₖ² − Σ targetₖβₖ
        subject to  lower ≤ β ≤ upper  and  groups @ β = totals.

    `groups`, of shape (0 to 2, m), is 1 where a variable belongs to an equality. Each variable
    belongs to one, if there are any. An absent bound is the float ±inf.
    """

    rows: Array
    target: Array
    ridge: Array
    lower: Array
    upper: Array
    groups: Array
    totals: Array
    constant: Any

    def restricted(self, chosen: Array, beta: Array) -> "StandardForm":
        """The form in the `chosen` variables, whose equalities allow for the rest of beta."""
        groups = self.groups[:, chosen]
        totals = self.totals - self.groups @ beta + groups @ beta[chosen]
        parts = ("rows", "target", "ridge", "lower", "upper")
        chosen_parts = {name: getattr(self, name)[chosen] for name in parts}
        return replace(self, groups=groups, totals=totals, **chosen_parts)

    def of_change(self, chosen: Array, beta: Twofold, values: Array) -> "StandardForm":
        """The form whose variables are the change in the `chosen` β, at which K·β is `values`."""
        high, low = beta.high[chosen], beta.low[chosen]
        missing = [
            -compensated.cumsum(np.append(beta.high[members], -total))[-1] - beta.low[members].sum()
            for members, total in zip(self.groups > 0, self.totals)
        ]
        return replace(
            self,
            rows=self.rows[chosen],
            target=self.target[chosen] - self.ridge[chosen] * high - values,
            ridge=self.ridge[chosen],
            lower=(self.lower[chosen] - high) - low,
            upper=(self.upper[chosen] - high) - low,
            groups=self.groups[:, chosen],
            totals=np.array(missing),
        )

    def clip(self, beta: Array) -> Array:
        """The nearest point of the box. [eq:engine-clip]"""
        if beta.dtype == object:  # a rational cannot be compared with an infinite float
            lower, upper = (np.where(finite(end), end, beta) for end in (self.lower, self.upper))
            return np.where(beta < lower, lower, np.minimum(beta, upper))
        return np.asarray(np.minimum(np.maximum(beta, self.lower), self.upper))

    def free(self, beta: Array) -> Array:
        """Which variables are on neither bound."""
        return np.asarray((beta != self.lower) & (beta != self.upper))

    def balanced(self, beta: Array, order: Array | None = None) -> Array:
        """β clipped to the box, and then moved to meet the equalities if the box allows.

        Variables move one at a time: in `order`, or else the free ones first.
        """
        beta = self.clip(beta)
        order = np.argsort(~self.free(beta), kind="stable") if order is None else order
        for members, missing in zip(self.groups, self.totals - self.groups.dot(beta)):
            ks = order[members[order] != 0]
            ends = (self.upper if missing > 0 else self.lower)[ks]
            ends = np.where(finite(ends), ends, beta[ks] + missing)
            moved = np.cumsum(ends - beta[ks])
            whole = np.abs(moved) <= abs(missing)
            beta[ks[whole]] = ends[whole]
            if not whole.all():
                last = whole.argmin()
                beta[ks[last]] += missing - (moved[last - 1] if last else 0)
        return beta

    def residual(self, beta: Array, values: Array, lam: Array) -> Array:
        """Minus the Lagrangian's gradient, target − ridge·β − f, where `values` is K·β.

        [eq:engine-residual]
        """
        return np.asarray(self.target - self.ridge * beta - values - lam.dot(self.groups))

    def relative_gap(self, beta: Array, residual: Array, lam: Array) -> float:
        """An estimate of the duality gap over the objective, to show progress."""
        room = np.where(residual > 0, self.upper - beta, beta - self.lower)
        gap = np.abs(residual) @ np.where(finite(room), room, np.abs(beta).max() or 1)
        dual = (self.target @ beta + residual @ beta + lam @ self.totals) / 2
        return float(gap / (abs(dual) + gap or 1))

    def violations(self, beta: Array, residual: Array) -> Array:
        """|residual| where β could move in its direction, else 0. All are 0 at the optimum."""
        blocked = np.where(residual > 0, beta == self.upper, beta == self.lower)
        return np.where(blocked, 0, np.abs(residual))

    def near(self, beta: Array, residual: Array, band: Array | float) -> Array:
        """Which variables could leave their bound, or have, if the residuals moved by `band`."""
        can_rise, can_fall = beta != self.upper, beta != self.lower
        return np.asarray((can_rise & (residual >= -band)) | (can_fall & (residual <= band)))


def standard_form(problem: Problem, constraints: Constraints, constant: Any) -> StandardForm:
    """The dual of `constraints`, where `constant` is the problem's in the same arithmetic.

    [eq:standard-form]
    """
    sign, zero = constraints.sign, 0 * constraints.level
    groups: list[Array] = []
    totals = []
    if constraints.budget is not None:  # Σβ = 0 and Σα = budget, as one equality for each sign
        groups, totals = [sign > 0, sign < 0], [constraints.budget / 2, -constraints.budget / 2]
    elif problem.intercept == "free":
        groups, totals = [sign != 0], [constraints.balance]
    return StandardForm(
        rows=problem._data.per_constraint(np.arange(len(problem._data.kept))),
        target=sign * constraints.level,
        ridge=constraints.ridge,
        lower=np.where(sign > 0, zero, -constraints.upper),
        upper=np.where(sign > 0, constraints.upper, zero),
        groups=np.array(groups, dtype=int).reshape(-1, len(sign)).astype(zero.dtype),
        totals=np.array(totals, dtype=zero.dtype),
        constant=constant,
    )
