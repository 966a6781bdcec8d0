"""A cvxpy problem in the standard form of a QP, in rationals."""

from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp
import numpy as np
from flint import fmpq

from svmqp._util.arrays import Array, dense, frozen
from svmqp._util.rationals import entries, matrix
from svmqp.convex.expressions import Block, Reader, describe, require_size
from svmqp.convex.polynomials import Polynomial, Product, coefficients
from svmqp.convex.rationals import floats
from svmqp.errors import InputError

INEQUALITIES = (cp.constraints.Inequality, cp.constraints.NonPos, cp.constraints.NonNeg)
EQUALITIES = (cp.constraints.Equality, cp.constraints.Zero)
BOUNDS = ("nonneg", "nonpos", "bounds")
PRODUCT_STEPS = 300  # for each entry of the matrices whose product is P
TYPED_DIGITS = 12  # a float that needs more is likely the result of rounding


@dataclass(frozen=True, eq=False)
class Form:
    """Minimise ½xᵀPx + qᵀx + r subject to Ax ≤ b, with = in the rows where `equality` is true.

    There are n unknowns and m rows: P is symmetric of shape (n, n), and A has shape (m, n). The
    user's objective is `sense` times this one. The Lagrangian adds λᵀ(Ax − b), as cvxpy's does.
    """

    P: Array
    q: Array
    r: fmpq
    A: Array
    b: Array
    equality: Array
    sense: int
    variables: tuple[Block, ...]
    constraints: tuple[Block, ...]
    pieces: dict[int, list[int]]  # the rows under each maximum's column, inner maxima first
    nonnegative: frozenset[int]  # columns that cannot be negative
    quadratic_terms: str  # their names
    decimal: bool
    long_float: float | None  # a constant that looks rounded, if there is one
    parameters: dict[int, Array]  # the value that each Parameter had, by its cvxpy id

    @cached_property
    def in_floats(self) -> tuple[Array, Array, Array, Array]:
        """P, q, A and b, rounded to float64."""
        return floats(self.P), floats(self.q), floats(self.A), floats(self.b)


def standard_form(problem: cp.Problem, decimal: bool) -> Form:
    """Read a problem, which may yet prove not to be convex. Its values play no part."""
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"expected a cvxpy.Problem, got a {type(problem).__name__}. "
            "For one of svmqp's own QPs, pass qp.problem."
        )
    require_size(sum(part.size for part in [*problem.variables(), *problem.constraints]))
    reader = Reader(decimal)
    for variable in problem.variables():
        _read_variable(reader, variable)
    equalities: list[int] = []
    for k, constraint in enumerate(problem.constraints):
        rows = _read_constraint(reader, constraint, f"constraint {k}: {describe(constraint)}")
        if isinstance(constraint, EQUALITIES):
            equalities.extend(rows)
    sense = -1 if isinstance(problem.objective, cp.Maximize) else 1
    objective = reader.read(problem.objective.expr).item().scaled(fmpq(sense))

    n = reader.columns
    P, q, r = _multiplied_out(objective, reader)
    rows = coefficients(reader.rows, n)
    long_floats = (f for f in reader.floats if float(f"{f:.{TYPED_DIGITS}g}") != f)
    return Form(
        P=frozen(P),
        q=frozen(q),
        r=r,
        A=frozen(rows[:, :n]),
        b=frozen(-rows[:, n]),
        equality=frozen(np.isin(np.arange(len(rows)), equalities)),
        sense=sense,
        variables=tuple(reader.variables),
        constraints=tuple(reader.constraints),
        pieces=reader.pieces,
        nonnegative=frozenset(reader.nonnegative),
        quadratic_terms=" and ".join(_quadratic_terms(problem.objective.expr, reader)),
        decimal=decimal,
        long_float=max(long_floats, default=None),
        parameters={p.id: dense(p.value).astype(float) for p in problem.parameters()},
    )


def _read_variable(reader: Reader, variable: cp.Variable) -> None:
    """Add its unknowns, and a row for each finite bound among its attributes."""
    name = variable.name()
    # cvxpy stores a flag as it was given, so it may be np.False_ or 0.
    declared = [
        k for k, v in variable.attributes.items() if isinstance(v, list | tuple) or np.any(v)
    ]
    refused = [attribute for attribute in declared if attribute not in BOUNDS]
    if refused:
        raise InputError(
            f"the variable {name} is declared {refused[0]}. Variables must be real and continuous, "
            f"with no attribute but {', '.join(BOUNDS)}. State any other as a linear constraint."
        )
    first = reader.columns
    x = reader.known[id(variable)] = reader.add_unknowns(name, variable.shape, variable.id)
    if "nonneg" in declared:
        reader.add_rows(f"{name} >= 0", -x)
        reader.nonnegative.update(range(first, reader.columns))
    if "nonpos" in declared:
        reader.add_rows(f"{name} <= 0", x)
    for side, bound in zip(("lower", "upper"), variable.attributes["bounds"] or ()):
        if isinstance(bound, cp.Expression):
            raise InputError(f"the {side} bound of {name} is an expression: make it a constraint")
        values = np.broadcast_to(dense(bound).astype(float), variable.shape)
        finite = np.isfinite(values)
        over = x[finite] - reader.numbers(values[finite])
        reader.add_rows(f"the {side} bound of {name}", over if side == "upper" else -over)


def _read_constraint(reader: Reader, constraint: cp.Constraint, name: str) -> Array:
    """Add its rows, and return their indices."""
    if type(constraint) not in INEQUALITIES + EQUALITIES:
        kind = type(constraint).__name__
        raise InputError(f"{name} is of the kind {kind}, and a QP has only <=, >= and ==")
    if any(block.key == constraint.id for block in reader.constraints):
        raise InputError(f"{name} is listed twice, and cvxpy has room for only one multiplier")
    excess = reader.read(constraint.expr)  # left side minus right, with >= turned round
    if isinstance(constraint, cp.constraints.NonNeg):
        excess = -excess
    return reader.add_rows(name, excess, constraint.id).ravel()


def _multiplied_out(objective: Polynomial, reader: Reader) -> tuple[Array, Array, fmpq]:
    """P, q and r. With z = (x, 1), the sum of the objective's products is zᵀLᵀRz."""
    n = reader.columns
    products = {key: c for key, c in objective.terms.items() if isinstance(key, Product)}
    reader.meter.charge(PRODUCT_STEPS * (len(products) + n) * n + len(products) * n**2)
    L = coefficients((product.left.scaled(c) for product, c in products.items()), n)
    R = coefficients((product.right for product in products), n)
    half = matrix(L.T) * matrix(R)
    H = entries(half + half.transpose())
    affine = coefficients([objective], n)[0]
    return H[:n, :n], affine[:n] + H[:n, n], affine[n] + H[n, n] / 2


def _quadratic_terms(term: cp.Expression, reader: Reader) -> list[str]:
    """The names of the smallest parts of an expression that are not affine."""
    if id(term) not in reader.known or all(entry.is_affine for entry in reader.read(term).flat):
        return []
    inner = [name for arg in term.args for name in _quadratic_terms(arg, reader)]
    return list(dict.fromkeys(inner))[:4] or [describe(term)]
