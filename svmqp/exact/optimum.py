"""From a problem and a float guess to a verified exact optimum."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy.linalg

from svmqp import limits, tolerances
from svmqp._util.arrays import Array, Matrix, dense, frozen
from svmqp._util.rationals import Meter, operation_steps, rational, to_float
from svmqp.errors import NotVerifiedError
from svmqp.exact.gram import ExactGram, is_semidefinite
from svmqp.exact.pivots import Unbounded, minimise
from svmqp.exact.verifier import Certificate, root_above, verify
from svmqp.problems import Constraints, Problem
from svmqp.problems.form import StandardForm, standard_form
from svmqp.problems.intercept import Offsets, recover_offsets

BITS = (384, 1024, 4096)
"""The binary digits of RBF's kernel values, tried in turn."""


@dataclass(frozen=True, eq=False)
class ExactProblem:
    """A problem in rationals: its constraints, its standard form and its kernel matrix."""

    problem: Problem
    constraints: Constraints
    form: StandardForm
    gram: ExactGram


@dataclass(frozen=True, eq=False)
class Optimum:
    """Verified signed multipliers β, shape (m,). `products` is w·φ(xᵢ) at each kept row."""

    exact: ExactProblem
    beta: Array
    products: Array
    offsets: Offsets
    certificate: Certificate

    @cached_property
    def w(self) -> Array | None:
        """Σ βₖxₖ, shape (d,), under the linear kernel."""
        used, exact = np.flatnonzero(self.beta), self.exact
        linear = exact.problem.linear
        return (
            frozen(exact.gram.combine(exact.form.rows[used], self.beta[used])) if linear else None
        )

    @property
    def squared_norm(self) -> Any:
        """‖w‖², a rational."""
        return self.exact.problem._data.per_row(self.beta) @ self.products

    @property
    def spread(self) -> float:
        """By how much f varies on the kept rows."""
        return float(self.products.max() - self.products.min())

    @property
    def sharp(self) -> bool:
        """Whether the enclosures have digits to spare, which exact values always have."""
        objective, largest = abs(self.certificate.objective), np.abs(self.beta).max()
        if objective <= self.certificate.gap and self.exact.gram.bits != BITS[0]:
            objective = 0  # twice in a row it could not be told from 0, so count decimals instead
        size = min(1, objective or 1, largest or 1)
        return bool(self.radius * 10 ** (tolerances.PROOF_DIGITS + 10) <= size)

    @property
    def radius(self) -> Any:
        """A bound on the error in w·φ(x), b and the shift. It is 0 unless the kernel is RBF."""
        distance = root_above(2 * self.certificate.gap)  # ‖w − w*‖, and ‖φ(x)‖² = 1 + constant
        return (
            1 + root_above(self.exact.form.constant)
        ) * distance + 2 * self.certificate.violation


def exact_rows(problem: Problem) -> Matrix:
    """The kept rows as they were given, or the valid Gram matrix that took their place."""
    if problem._data.gram is not None and problem._data.gram.moved:
        return problem._data.gram.matrix
    return problem._data.kept_rows(problem._data.given)


def has_exact_gram(problem: Problem, decimal: bool) -> bool:
    """Whether a proof computes a combined kernel's Gram matrix afresh, in rationals."""
    return decimal and problem.kernel.tabulated and problem.kernel.closed_form


def in_rationals(problem: Problem, decimal: bool = False, bits: int = BITS[0]) -> ExactProblem:
    """The problem with each number taken exactly. RBF's kernel values get `bits` binary digits."""
    X, origin = exact_rows(problem), problem._data.gram.origin if problem._data.gram else None
    limits.require(math.prod(X.shape), limits.EXACT_ENTRIES, "entries of X for exact arithmetic")
    number = partial(rational, decimal=decimal)
    constraints, constant = problem._margin_constraints(number), problem._kernel_offset(number)
    if has_exact_gram(problem, decimal):
        points = number(problem._given["X"][problem._data.kept])
        X, origin = (
            ExactGram(problem.kernel, points, 0, decimal, bits).between(points, points),
            None,
        )
    else:
        X = number(X)
    if problem._data.gram is not None:
        X = (X + X.T) / 2
    gram = ExactGram(problem._data.kernel, X, constant, decimal, bits, origin)
    return ExactProblem(problem, constraints, standard_form(problem, constraints, constant), gram)


def find_optimum(problem: Problem, guess: Array | None, decimal: bool, meter: Meter) -> Optimum:
    """The exact optimum, from float multipliers of shape (m,) that say where to look."""
    guess = np.zeros(len(problem._constraints.sign)) if guess is None else guess
    if not problem.linear:
        entries = len(problem._data.kept) * int(np.count_nonzero(guess))
        limits.require(entries, limits.EXACT_ENTRIES, "kernel values in exact arithmetic")
    basis = _independent(
        problem, np.flatnonzero((guess > 0) & (guess < problem._constraints.upper))
    )
    arithmetic = "rational" if problem.kernel.rational else "ball"
    what = f"free support vectors in {arithmetic} arithmetic"
    limits.require(len(basis), limits.EXACT_BASIS[arithmetic], what)
    beta = None
    for bits in BITS:
        meter.charge(2 * math.prod(problem._data.X.shape) * operation_steps(1))
        exact = in_rationals(problem, decimal, bits)
        beta = _feasible(exact, guess, basis) if beta is None else beta
        if problem.kernel.power > 1:  # its fractions grow long, so get close first
            with suppress(Unbounded):
                beta = minimise(exact.form, exact.gram, beta, basis, BITS[1], meter)
                basis = np.flatnonzero(exact.form.free(beta)).tolist()
        try:
            beta = minimise(exact.form, exact.gram, beta, basis, meter=meter)
        except Unbounded:
            if problem.kernel.rational:
                raise
            continue  # distinct points are separable, so these digits are too few
        basis = np.flatnonzero(exact.form.free(beta)).tolist()
        if not exact.gram.bits:  # nothing was rounded, so more digits would not help
            optimum = certify(exact, beta)
            _require_convexity(optimum)
            return optimum
        with suppress(NotVerifiedError):
            if (optimum := certify(exact, beta)).sharp:
                return optimum
    raise NotVerifiedError(f"{bits} binary digits do not enclose the optimum. Raise gamma.")


def certify(exact: ExactProblem, beta: Array) -> Optimum:
    """Recover b from the signed multipliers β, and verify them together."""
    form, constraints = exact.form, exact.constraints
    Kbeta = exact.gram.times(form.rows, beta)
    products = Kbeta - form.constant * beta.sum() if form.constant else Kbeta
    found = recover_offsets(
        exact.problem, constraints, constraints.sign * beta, products, form.constant
    )
    lam = np.array([found.b - found.shift, found.b + found.shift][: len(form.totals)], dtype=object)
    return Optimum(
        exact, frozen(beta), frozen(products), found, verify(form, exact.gram, beta, lam, Kbeta)
    )


def _require_convexity(optimum: Optimum) -> None:
    """A rounded Gram matrix can be a hair short of semidefinite. Refuse where that hair matters."""
    problem = optimum.exact.problem
    if problem._data.gram is not None and not has_exact_gram(problem, optimum.exact.gram.decimal):
        rounding = rational(tolerances.UNIT_ROUNDOFF * problem._data.diagonal.sum())
        doubt = rounding * (problem._data.per_row(optimum.beta) ** 2).sum()
        allowed = rational(tolerances.RAW_OBJECTIVE) * abs(optimum.certificate.objective)
        if doubt > allowed and not is_semidefinite(optimum.exact.gram):
            raise NotVerifiedError(
                "rounding has left the precomputed kernel slightly indefinite, and the multipliers "
                "are so large that this decides the answer. Compute K in float64, standardize the "
                "features, pass the features in place of K, or use a smaller C."
            )


def _feasible(exact: ExactProblem, guess: Array, basis: list[int]) -> Array:
    """The guess as a rational β that meets its bounds and the equalities exactly."""
    form, at_upper = exact.form, guess >= exact.problem._constraints.upper
    alpha = np.where(at_upper, exact.constraints.upper, rational(np.maximum(guess, 0)))
    rest = np.setdiff1d(np.argsort(guess == 0, kind="stable"), basis, assume_unique=True)
    return form.balanced(exact.constraints.sign * alpha, np.append(basis, rest).astype(int))


def _independent(problem: Problem, free: Array) -> list[int]:
    """As many of the free variables as float64 can tell to be independent."""
    if not len(free):
        return []
    free = free[: 2 * max(limits.EXACT_BASIS.values())]
    rows, constraints = free % len(problem._data.kept), problem._constraints
    if problem._data.kernel.precomputed:
        K = problem._data.points[np.ix_(rows, rows)]
    elif problem.linear:  # the scale of a column has no bearing on independence
        X = dense(problem._data.points[rows])
        X = X / np.maximum(np.abs(X).max(axis=0), tolerances.TINY)
        K = X @ X.T
    else:
        K = problem.kernel(problem._data.points[rows], problem._data.points[rows])
    size = K.diagonal().max() or 1.0
    sides = constraints.sign[free] if constraints.budget is not None else 0 * free
    K = K / size + (problem.intercept != "none") * np.equal.outer(sides, sides)
    K += np.diag(to_float(constraints.ridge[free] > 0))
    _, order, rank, _ = scipy.linalg.lapack.dpstrf(K)
    return [int(k) for k in free[order[:rank] - 1]]
