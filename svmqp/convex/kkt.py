"""The KKT conditions of a convex QP, at the floats that its variables and constraints hold.

With z = (x, λ), the stationarity residuals Px + q + Aᵀλ and the excesses Ax − b are the rows of one
affine map Kz + c. Each row is judged by its own terms, so that large rows cannot hide small ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy.optimize import nnls

from svmqp import tolerances
from svmqp._util.arrays import Array
from svmqp._util.display import Printable, Table, show
from svmqp._util.inputs import as_number
from svmqp.convex.convexity import convex_form
from svmqp.convex.expressions import Block
from svmqp.convex.form import Form
from svmqp.convex.rationals import floats
from svmqp.errors import InputError

NNLS_PASSES = 30  # SciPy's limit of 3 for each unknown is too few where many rows tie


@dataclass(frozen=True)
class Condition:
    """One condition on one variable or constraint, `of`, at the entry `worst`.

    `residual` is in the problem's units, and `error` is the scaled residual that is judged.
    """

    name: str
    of: str
    residual: float
    error: float
    worst: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class KKTReport(Printable):
    """The `conditions`, of which the last is the duality gap, and their tolerance `tol`."""

    conditions: tuple[Condition, ...]
    tol: float

    @property
    def failed(self) -> tuple[Condition, ...]:
        """The conditions whose error is not within the tolerance."""
        return tuple(condition for condition in self.conditions if not condition.error <= self.tol)

    @property
    def ok(self) -> bool:
        """Whether every condition holds."""
        return not self.failed

    @property
    def gap(self) -> float:
        """The primal objective less the dual's, xᵀPx + qᵀx + bᵀλ, as for a minimisation."""
        return self.conditions[-1].residual

    def __bool__(self) -> bool:
        return self.ok

    def _table(self) -> Table:
        """A row for each condition."""
        rows = []
        for c in self.conditions:
            worst = str(list(c.worst)) if c.worst and c.error else None
            verdict = "passed" if c.error <= self.tol else "FAILED"
            rows.append((c.name, c.of, show(c.residual, 2), show(c.error, 2), worst, verdict))
        title = f"KKT conditions {'hold' if self.ok else 'do not hold'} to {self.tol:g}"
        header = ("condition", "of", "residual", "error", "worst entry", "")
        if self.failed and all(c.error <= tolerances.NEAR_MISSES[-1] for c in self.failed):
            return Table(title, rows, header, ["A near miss. Ask the solver for more accuracy."])
        return Table(title, rows, header)


def check_kkt(problem: cp.Problem, tol: float = tolerances.CONVEX_KKT) -> KKTReport:
    """Check Px + q + Aᵀλ = 0, Ax ≤ b, λ ≥ 0 and λᵢ(Ax − b)ᵢ = 0, and the duality gap.

    Parameters
    ----------
    problem : cvxpy.Problem
        A convex QP or LP. x is each variable's `value` and λ each constraint's `dual_value`,
        however they got there. cvxpy keeps no multipliers for bounds and piecewise-linear terms,
        so those that fit best are used.
    tol : float
        The largest error that passes.

    Returns
    -------
    KKTReport
        With `ok`, `gap`, `conditions`, and those of them that `failed`.

    Examples
    --------
    >>> x = cp.Variable()
    >>> problem = cp.Problem(cp.Minimize(x**2), [x >= 1])
    >>> _ = problem.solve(solver="CLARABEL")
    >>> svmqp.convex.check_kkt(problem).ok
    True
    """
    tol = as_number("tol", tol)
    form = convex_form(problem, decimal=False)
    x = _held(form.variables, {v.id: v.value for v in problem.variables()}, "value")
    lam = _held(form.constraints, {c.id: c.dual_value for c in problem.constraints}, "dual_value")
    _, _, A, b = form.in_floats
    try:
        with np.errstate(over="raise", invalid="raise", under="ignore"):
            for t, rows in form.pieces.items():
                x[t] = np.max(A[rows] @ x - b[rows])
            lam = _with_added_multipliers(form, x, lam)
            return KKTReport((*_conditions(form, x, lam), _gap(form, x, lam)), tol)
    except FloatingPointError:
        raise InputError("the values are too large to check: their products overflow") from None


def _held(blocks: tuple[Block, ...], values: dict[int, Array | None], attribute: str) -> Array:
    """The user's values in one vector, with 0 for the blocks that reading added."""
    vector = np.zeros(sum(block.at.size for block in blocks))
    for block in blocks:
        if block.key is None or not block.at.size:
            continue
        value = values[block.key]
        if value is None:
            raise InputError(
                f"{block.name} has no {attribute}. Solve the problem first, and if it has no "
                "optimum, see why with svmqp.convex.prove."
            )
        fits = np.squeeze(value).shape == np.squeeze(block.at).shape
        if not fits or np.iscomplexobj(value) or not np.isfinite(value).all():
            needed = f"real and finite, of shape {block.at.shape}"
            raise InputError(f"the {attribute} of {block.name} must be {needed}")
        vector[block.at.ravel()] = np.ravel(value)
    return vector


def _with_added_multipliers(form: Form, x: Array, lam: Array) -> Array:
    """λ, with the μ ≥ 0 for the added rows that best meet stationarity and slackness together."""
    added = [row for block in form.constraints if block.key is None for row in block.at.flat]
    if not added:
        return lam
    residuals, errors, _ = _measured(form, x, lam)
    normals, n = form.in_floats[2][added], len(x)
    slackness = np.diag(errors[n:][added] * np.abs(normals).max(axis=1))
    target = np.hstack([-residuals[:n], np.zeros(len(added))])
    fitted = lam.copy()
    fitted[added], _ = nnls(
        np.vstack([normals.T, slackness]), target, maxiter=NNLS_PASSES * len(added)
    )
    return fitted


def _measured(form: Form, x: Array, lam: Array) -> tuple[Array, Array, Array]:
    """The residuals Kz + c, the error that each is if it should be 0, and how much each z matters.

    A residual must be small beside its row's terms, and also beside 1 or the row's constant, as
    large terms may cancel. The first test is waived for a row in which nothing matters: in ξ ≥ 0
    a solver's ξ = −1e-12 is all of the row, and yet it is noise.
    """
    P, q, A, b = form.in_floats
    K, c = np.block([[P, A.T], [A, np.zeros((len(b), len(b)))]]), np.hstack([q, -b])
    z = np.hstack([x, lam])
    residuals, terms = K @ z + c, np.abs(K * z)
    sizes = np.maximum(terms.sum(axis=1) + np.abs(c), tolerances.TINY)
    entries, rows = _significance(K, c, z, shares=terms / sizes[:, None])
    relative = np.minimum(np.abs(residuals) / sizes, rows)
    absolute = np.abs(residuals) / np.maximum(1, np.abs(c))
    return residuals, np.maximum(relative, absolute), entries


def _significance(K: Array, c: Array, z: Array, shares: Array) -> tuple[Array, Array]:
    """How much each entry of z and each row matters, from 0 to 1.

    A row matters fully if it has a constant, and else as much as any entry in it. An entry matters
    by its own size, or by its share of a row that matters. Those below a tolerance can all be set
    to 0 together, and the rows that matter will hardly move.
    """
    row, entry = np.nonzero(K)
    entries, rows = np.minimum(1, np.abs(z)), (c != 0).astype(float)
    while True:
        before = entries.copy()
        np.maximum.at(rows, row, entries[entry])
        np.maximum.at(entries, entry, np.minimum(rows[row], shares[row, entry]))
        if (entries == before).all():
            return entries, rows


def _conditions(form: Form, x: Array, lam: Array) -> list[Condition]:
    n = len(x)
    residuals, errors, significance = _measured(form, x, lam)
    excess, excess_error, lam_error = residuals[n:], errors[n:], significance[n:]
    violated, negative = form.equality | (excess > 0), lam < 0
    inequalities = tuple(c for c in form.constraints if not form.equality[c.at].any())
    stated = tuple(c for c in inequalities if c.key is not None)
    pieces = {row for rows in form.pieces.values() for row in rows}
    breakable = tuple(c for c in form.constraints if pieces.isdisjoint(c.at.flat))
    slackness_error = np.minimum(lam_error, excess_error)
    return [
        *_worst("stationarity", form.variables, residuals[:n], errors[:n]),
        *_worst("primal feasibility", breakable, *np.where(violated, [excess, excess_error], 0)),
        *_worst("dual feasibility", stated, *np.where(negative, [lam, lam_error], 0)),
        *_worst("complementary slackness", inequalities, lam * excess, slackness_error),
    ]


def _worst(
    name: str, blocks: tuple[Block, ...], residuals: Array, errors: Array
) -> Iterator[Condition]:
    """For each block that has entries, the condition at the one with the largest error."""
    for block in blocks:
        if block.at.size:
            worst = tuple(map(int, np.unravel_index(np.argmax(errors[block.at]), block.at.shape)))
            at = block.at[worst]
            yield Condition(name, block.name, float(abs(residuals[at])), float(errors[at]), worst)


def _gap(form: Form, x: Array, lam: Array) -> Condition:
    """The gap, judged as a row is. It catches small residuals that multiply large values."""
    P, q, _, b = form.in_floats
    curvature, linear = x @ P @ x, np.hstack([q * x, b * lam])
    gap, size = float(curvature + linear.sum()), abs(curvature) + np.abs(linear).sum()
    _, _, significance = _measured(form, x, lam)
    relative = min(abs(gap) / max(size, tolerances.TINY), significance[linear != 0].max(initial=0))
    objective = curvature / 2 + q @ x + floats(np.array([form.r]))[0]
    absolute = abs(gap) / max(1, abs(objective))
    return Condition("duality gap", "the objective", gap, float(max(relative, absolute)), ())
