"""The optimum of a convex QP in fractions, or the proof that it has none."""

import math
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmqp._util.arrays import Array, frozen
from svmqp._util.display import Printable, Table, show
from svmqp._util.rationals import fraction
from svmqp.convex.convexity import convex_form, require_semidefinite
from svmqp.convex.expressions import Block, Reader, describe
from svmqp.convex.form import Form
from svmqp.convex.polynomials import number
from svmqp.convex.rationals import fractions
from svmqp.convex.search import search
from svmqp.convex.verifier import Certificate, Status, failures
from svmqp.errors import InputError, NotVerifiedError

PRINTED_DIGITS = 20
TITLES = {
    "optimal": "Proved optimal exactly",
    "infeasible": "Proved infeasible: with these multipliers the constraints add up to 0 < 0",
    "unbounded": "Proved unbounded: from this feasible point the ray improves without end",
}


@dataclass(frozen=True, eq=False, repr=False)
class Proof(Printable):
    """A verified certificate for a problem. Making one with a false certificate raises an error.

    Each value is a Fraction, or a read-only array of them in the shape that cvxpy gives it.
    """

    form: Form
    certificate: Certificate

    def __post_init__(self) -> None:
        broken = failures(self.form, self.certificate)
        if broken:
            raise NotVerifiedError(f"the certificate fails on: {', '.join(broken)}")
        for part in (self.certificate.x, self.certificate.multipliers, self.certificate.ray):
            frozen(part)

    @property
    def status(self) -> Status:
        """One of "optimal", "infeasible" and "unbounded"."""
        return self.certificate.status

    @cached_property
    def objective(self) -> Fraction | float:
        """The optimal value. As in cvxpy, it is an infinite float where there is no optimum."""
        form, x = self.form, self.certificate.x
        if self.status != "optimal":
            return form.sense * (math.inf if self.status == "infeasible" else -math.inf)
        value = form.r + (form.P @ x / 2 + form.q) @ x
        return Fraction(form.sense * fraction(value))

    def value(self, expression: cp.Expression) -> Fraction | Array:
        """A variable, or an expression in the variables, at the optimum or where the ray starts.

        The problem's Parameters have the values for which it was proved.
        """
        if self.status == "infeasible":
            raise InputError("the problem is infeasible, so its variables have no values")
        if not isinstance(expression, cp.Expression):
            raise InputError(f"expected a cvxpy expression, got a {type(expression).__name__}")
        reader = Reader(self.form.decimal)
        for variable in expression.variables():
            values = self.certificate.x[_find(self.form.variables, variable)]
            reader.known[id(variable)] = np.asarray(np.frompyfunc(number, 1, 1)(values))
        for parameter in expression.parameters():
            if parameter.id in self.form.parameters:
                reader.known[id(parameter)] = reader.numbers(self.form.parameters[parameter.id])
        return _exact(np.frompyfunc(lambda entry: entry.constant, 1, 1)(reader.read(expression)))

    def multiplier(self, constraint: cp.Constraint) -> Fraction | Array:
        """Its multiplier, signed as its `dual_value` is, or its weight in an infeasible sum."""
        if self.status == "unbounded":
            raise InputError("the problem is unbounded, so its constraints have no multipliers")
        return _exact(self.certificate.multipliers[_find(self.form.constraints, constraint)])

    def ray(self, variable: cp.Variable) -> Fraction | Array:
        """The variable's part of a direction in which an unbounded problem improves for ever."""
        if self.status != "unbounded":
            raise InputError(f"the problem is {self.status}, so it has no ray")
        return _exact(self.certificate.ray[_find(self.form.variables, variable)])

    @property
    def notes(self) -> tuple[str, ...]:
        """Which numbers the proof is for, if a constant looks as if it had been rounded."""
        if self.form.long_float is None:
            return ()
        reading = "the decimal it prints as" if self.form.decimal else "its binary value"
        return (f"Each float, such as {float(self.form.long_float)!r}, is taken as {reading}.",)

    def _table(self) -> Table:
        """The objective, the variables and the multipliers, one to a row."""
        variables = [block for block in self.form.variables if block.key is not None]
        constraints = [block for block in self.form.constraints if block.at.size]
        found = self.certificate
        rows = [("objective", spelled(self.objective))]
        if self.status != "infeasible":
            rows += [(v.name, _listed(found.x, v)) for v in variables]
        if self.status == "unbounded":
            rows += [(f"ray of {v.name}", _listed(found.ray, v)) for v in variables]
        elif self.status == "infeasible":
            rows += [(c.name, _listed(found.multipliers, c)) for c in constraints]
        else:
            rows += [(c.name, _listed(found.multipliers, c)) for c in constraints if c.key]
        scope = "" if self.form.long_float is None else " (for constants that look rounded)"
        return Table(TITLES[self.status] + scope, rows, notes=self.notes)


def prove(problem: cp.Problem, decimal: bool = True) -> Proof:
    """Prove the optimum of a convex QP or LP, or that it is infeasible or unbounded.

    For min ½xᵀPx + qᵀx subject to Ax ≤ b, the proof is an x and a λ that satisfy exactly
    Px + q + Aᵀλ = 0, Ax ≤ b, λ ≥ 0 and λᵢ(Ax − b)ᵢ = 0. The problem need not have been solved, and
    is left as it is.

    Parameters
    ----------
    problem : cvxpy.Problem
        The proof is for the constants that it holds. Arithmetic written in cvxpy is exact, but what
        NumPy or Python computed beforehand is already rounded.
    decimal : bool
        Whether a float means the decimal that it prints as, or else its binary value.

    Returns
    -------
    Proof
        With `status`, `objective`, `value(variable)`, `multiplier(constraint)` and `ray(variable)`.

    Examples
    --------
    >>> x = cp.Variable()
    >>> proof = svmqp.convex.prove(cp.Problem(cp.Minimize(x**2), [3 * x >= 1]))
    >>> proof.objective, proof.value(x)
    (Fraction(1, 9), Fraction(1, 3))
    """
    form = convex_form(problem, decimal)
    require_semidefinite(form)
    return Proof(form, search(form))


def spelled(value: Fraction | float) -> str:
    """A short fraction in full, and a long one as the start of its decimal."""
    if isinstance(value, float) or height(value) < 10**PRINTED_DIGITS:
        return str(value)
    return f"{Context(prec=PRINTED_DIGITS).divide(value.numerator, value.denominator)}…"


def height(value: Fraction) -> int:
    """The larger of the numerator's size and the denominator: how far it is from simple."""
    return max(abs(value.numerator), value.denominator)


def _find(blocks: tuple[Block, ...], part: cp.Variable | cp.Constraint) -> Array:
    if not isinstance(part, cp.Variable | cp.Constraint):
        raise InputError(f"expected a cvxpy variable or constraint, got a {type(part).__name__}")
    for block in blocks:
        if block.key == part.id:
            return block.at
    raise InputError(f"{describe(part)} is not part of the problem that was proved")


def _exact(values: Array) -> Fraction | Array:
    exact = fractions(np.asarray(values))
    return exact if exact.ndim else Fraction(exact.item())


def _listed(values: Array, block: Block) -> str:
    entries = [spelled(value) for value in fractions(values[block.at.ravel()])]
    return show(entries) if block.at.ndim else entries[0]
