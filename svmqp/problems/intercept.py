"""b, and the shift of a ν model's margin, from w."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp import tolerances
from svmqp._util import compensated
from svmqp._util.arrays import Array
from svmqp.problems import Constraints, Problem


@dataclass(frozen=True)
class Offsets:
    """The intercept, the ends of its interval, and the shift of a ν model's margin."""

    b: Any
    b_interval: tuple[Any, Any]
    shift: Any


def recover_offsets(
    problem: Problem, constraints: Constraints, alpha: Array, products: Array, constant: Any = None
) -> Offsets:
    """b and the shift from α, shape (m,), and w·φ(xᵢ) at each kept row.

    It runs in floats or in rationals; `constant` is then `problem.constant` in rationals.
    [eq:nu-offsets]
    """
    sign, zero = constraints.sign, 0 * abs(constraints.level[0])
    if problem.intercept != "free":
        b = (problem._kernel_offset() if constant is None else constant) * _total(sign * alpha)
        return Offsets(b, (b, b), zero)
    b_i = sign * (constraints.level - constraints.ridge * alpha) - problem._data.per_constraint(
        products
    )

    def interval(rows: Array | slice, total: Any) -> tuple[Any, Any]:
        if alpha.dtype == object:
            return _allowed_by(alpha[rows], b_i[rows], sign[rows], constraints.upper[rows])
        return _minimisers(b_i[rows], sign[rows], constraints.upper[rows], total)

    if constraints.budget is None:
        low, high = interval(slice(None), constraints.balance)
        return Offsets(_middle(low, high), (low, high), zero)
    # In a ν model the positive constraints fix b − shift, and the negative ones b + shift.
    minus = interval(sign > 0, constraints.budget / 2)
    plus = interval(sign < 0, -constraints.budget / 2)
    low, high = (_halfway(*ends) for ends in zip(minus, plus))
    b_minus, b_plus = _middle(*minus), _middle(*plus)
    return Offsets((b_minus + b_plus) / 2, (low, high), (b_plus - b_minus) / 2)


def _allowed_by(alpha: Array, b_i: Array, sign: Array, upper: Array) -> tuple[Any, Any]:
    """`textbook.b_interval`, for an exact α. If no b fits, both ends are the best compromise."""
    below_upper = alpha < upper if upper[0] != math.inf else np.full(len(alpha), True)
    U, V = np.where(sign > 0, below_upper, alpha > 0), np.where(sign > 0, alpha > 0, below_upper)
    if (U & V).any():
        return b_i[U & V][0], b_i[U & V][0]
    low = b_i[U].max() if U.any() else -math.inf
    high = b_i[V].min() if V.any() else math.inf
    if U.any() and V.any() and low > high:
        return (low + high) / 2, (low + high) / 2
    return low, high


def _minimisers(b_i: Array, sign: Array, upper: Array, total: float) -> tuple[float, float]:
    """The ends of the b that minimise the primal for this w, as in `textbook.recover_b`.

    A solver's α does not show which rows are on a bound, and this does not ask. The primal's slope
    in b is `total`, plus the costs of the negative rows below b, less those of the positive above.
    """
    order = np.argsort(b_i)
    cost = np.ones(len(b_i)) if upper[0] == math.inf else upper[order]
    negative, positive = cost * (sign[order] < 0), cost * (sign[order] > 0)
    slope = compensated.cumsum(np.concatenate([[total], -positive, cost]))[len(cost) :]
    below, above = np.append(0, negative.cumsum()), np.append(positive[::-1].cumsum()[::-1], 0)
    tie = tolerances.TIE * (abs(total) + below + above)
    tie[1:-1] = np.minimum(tie[1:-1], cost.min() / 2)  # even the lightest row breaks a tie
    ends = np.concatenate([[-math.inf], b_i[order], [math.inf]])  # of the stretches of each slope
    return ends[np.count_nonzero(slope < -tie)], ends[np.count_nonzero(slope <= tie)]


def _total(values: Array) -> Any:
    return values.sum() if values.dtype == object else compensated.cumsum(values)[-1]


def _middle(low: Any, high: Any) -> Any:
    """The middle of an interval, or the finite end of a half-line."""
    if low == -math.inf:
        return high
    return low if high == math.inf else (low + high) / 2


def _halfway(first: Any, second: Any) -> Any:
    infinite = [end for end in (first, second) if abs(end) == math.inf]
    return infinite[0] if infinite else (first + second) / 2
