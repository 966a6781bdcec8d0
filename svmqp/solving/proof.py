"""The optimum in exact fractions, or under RBF in rigorous enclosures."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz

from svmqp import limits
from svmqp._util.arrays import dense
from svmqp._util.display import Printable, Table, show
from svmqp._util.rationals import fraction, rational, to_float
from svmqp.errors import InputError, TooLargeError
from svmqp.exact.gram import is_semidefinite
from svmqp.exact.optimum import ExactProblem, Optimum, has_exact_gram
from svmqp.exact.uniqueness import alpha_is_unique, alpha_radius, b_is_unique
from svmqp.kkt.given_gram import (
    gram_condition,
    gram_notes,
    require_enough_digits,
    require_resolved_gram,
)
from svmqp.problems import NuClassification, Problem
from svmqp.problems.base import refuse_cvxpy
from svmqp.solving.assembly import proved
from svmqp.solving.distance import Distance, Outline, distance
from svmqp.solving.routes import exact_optimum, float_answer
from svmqp.solving.solution import Solution


@dataclass(frozen=True)
class Enclosure:
    """A real number that is certain to lie within `radius` of `mid`."""

    mid: Fraction
    radius: Fraction

    @property
    def lower(self) -> Fraction:
        """mid − radius."""
        return self.mid - self.radius

    @property
    def upper(self) -> Fraction:
        """mid + radius."""
        return self.mid + self.radius

    def __float__(self) -> float:
        return float(self.mid)

    def __contains__(self, value: Fraction | float) -> bool:
        return bool(self.lower <= value <= self.upper)

    def __repr__(self) -> str:
        return f"{spelled(self.mid)} ± {show(float(self.radius), 1)}"


Value = Fraction | Enclosure
"""An exact number, or under RBF an enclosed one."""

SHORT = 10**20  # a fraction is spelled in full if its numerator and denominator are below this


def spelled(value: Value | float) -> str:
    """A short fraction in full, and a long one to 30 digits."""
    if not isinstance(value, Fraction):
        return show(value)
    if max(abs(value.numerator), value.denominator) < SHORT:
        return str(value)
    return f"{Context(prec=30).divide(value.numerator, value.denominator)}…"


def surd(square: Fraction | float) -> str:
    """√square as a book prints it, such as 6√13/13. A long fraction stays under the root."""
    if not isinstance(square, Fraction) or not square:
        return spelled(square)
    if max(square.numerator, square.denominator) >= SHORT:
        return f"√({spelled(square)})"
    factors = [*fmpz(square.numerator).factor(), *fmpz(square.denominator).factor()]
    inside = math.prod(int(prime) for prime, power in factors if power % 2)
    above, below = map(math.isqrt, (square / inside).as_integer_ratio())
    if inside == 1:
        return str(Fraction(above, below))
    return f"{'' if above == 1 else above}√{inside}{'' if below == 1 else f'/{below}'}"


def listed(items: Iterable[object]) -> str:
    """All the items between commas, or "none"."""
    return ", ".join(map(str, items)) or "none"


@dataclass(frozen=True, eq=False, repr=False)
class Proof(Printable):
    """A proved optimum. Each value is a Fraction, or under RBF an Enclosure.

    `w` has length d, or is None unless the kernel is linear. `alpha`, and `alpha_star` in
    regression, have length n. An end of `b_interval` may be an infinite float. `gap` bounds the
    duality gap, and is exactly 0 unless the kernel is RBF. `distance` is that of the Solution
    which was passed to `prove`, if one was. `caveats` is empty unless the KKT conditions fall short
    of a proof for the problem as given, through rounding in a precomputed kernel or in ν.

    `on_margin` holds the rows that lie on the margin, or on the edge of the tube, for this `b`.
    Under RBF they are those that the enclosures cannot tell from it. `margin_squared` is the square
    of a Solution's `margin`: an infinite float if w = 0, and None under RBF.
    """

    objective: Value
    w: tuple[Value, ...] | None
    b: Value
    b_interval: tuple[Value | float, Value | float]
    alpha: tuple[Value, ...]
    alpha_star: tuple[Value, ...] | None
    alpha_unique: bool
    b_unique: bool
    gap: Fraction
    on_margin: tuple[int, ...]
    margin_squared: Fraction | float | None
    optimum: Optimum
    rho: Value | None = None
    epsilon: Value | None = None
    distance: Distance | None = None
    caveats: tuple[str, ...] = ()

    def _table(self) -> Table:
        """The values, one to a row. Multipliers that are 0 are left out."""
        ends = f"any in [{', '.join(map(spelled, self.b_interval))}]"
        rows = [("objective", spelled(self.objective))]
        rows += [(f"w[{j}]", spelled(value)) for j, value in enumerate(self.w or ())]
        rows += [("b", spelled(self.b) if self.b_unique else ends)]
        rows += [
            (k, spelled(v))
            for k, v in [("rho", self.rho), ("epsilon", self.epsilon)]
            if v is not None
        ]
        if self.margin_squared is not None:
            rows += [("margin", surd(self.margin_squared))]
        for name, values in [("alpha", self.alpha), ("alpha_star", self.alpha_star or ())]:
            rows += [(f"{name}[{i}]", spelled(a)) for i, a in enumerate(values) if float(a)]
        unique = [("α", self.alpha_unique), ("b", self.b_unique)]
        notes = [" ".join(f"{name} is {'' if yes else 'not '}unique." for name, yes in unique)]
        within = ", to within the enclosures" if self.optimum.exact.gram.bits else ""
        notes.append(f"Rows on the margin{within}: {listed(self.on_margin)}.")
        title = "Proved optimal exactly, duality gap 0"
        if self.optimum.exact.gram.bits:
            title = f"Proved optimal in ball arithmetic, duality gap ≤ {show(float(self.gap), 1)}"
        if self.caveats:
            title = "Optimal up to rounding, and not a proof for the problem as given"
        title += scope(self.optimum.exact)
        if self.distance is not None:
            notes.append(f"Relative distance of the given solution: {self.distance}")
            if not self.distance.ok:
                title = f"The given solution is not the optimum. This is. {title}"
        return Table(title, rows, notes=[*notes, *self.caveats])


def prove(solution: Solution | Problem, decimal: bool = True) -> Proof:
    """Find the optimum in exact arithmetic, and verify every KKT condition there.

    Parameters
    ----------
    solution : Problem or Solution
        Of a Solution, the proof also says how far it is from the optimum.
    decimal : bool
        A float means the decimal that it prints as, so 0.1 is 1/10 as in a textbook. With False it
        means its binary value. Integers, fractions and text such as "1/3" are exact either way.

    Returns
    -------
    Proof

    Examples
    --------
    >>> svmqp.prove(svmqp.Classification([[-2], [3]], [-1, 1])).w
    (Fraction(2, 5),)
    """
    if isinstance(solution, Problem):
        return proof_of(_short(exact_optimum(solution, float_answer(solution)[0].alpha, decimal)))
    refuse_cvxpy(solution)
    if not isinstance(solution, Solution):
        raise InputError(f"prove takes a Solution or a problem, got {type(solution)}")
    optimum = exact_optimum(solution.problem, solution._multipliers, decimal)
    best = proved(optimum, "proof")
    off = distance(Outline.of(solution), Outline.of(best), best)
    return replace(proof_of(_short(optimum)), distance=off)


def _short(optimum: Optimum) -> Optimum:
    """Where α is not unique, the one found without a float guess, whose digits would stay in it."""
    problem, decimal = optimum.exact.problem, optimum.exact.gram.decimal
    if len(problem._data.kept) > limits.EXACT_IF_IN_DOUBT or alpha_is_unique(optimum):
        return optimum
    try:
        return exact_optimum(problem, None, decimal, quick=True)
    except TooLargeError:
        return optimum


def scope(exact: ExactProblem) -> str:
    """The end of a title, if the result is for the values that a user's kernel returned."""
    if exact.problem.kernel.tabulated and not has_exact_gram(exact.problem, exact.gram.decimal):
        return ", for the Gram matrix as the kernel computed it"
    return ""


def caveats(optimum: Optimum) -> tuple[str, ...]:
    """Why exact KKT conditions are not a proof for the problem as it was given.

    If the optimum of a repaired K is far from holding for K as given, it raises an InputError.
    """
    problem, budget, notes = optimum.exact.problem, optimum.exact.constraints.budget, []
    if problem._data.repaired and not has_exact_gram(problem, optimum.exact.gram.decimal):
        unit = problem._unit(float(optimum.offsets.b), float(optimum.offsets.shift))
        condition = gram_condition(problem, to_float(problem._data.per_row(optimum.beta)), unit)
        require_enough_digits(condition)
        notes = gram_notes(problem, condition, unit)
    nu = optimum.exact.gram.number(problem._given.get("nu", 0))
    if isinstance(problem, NuClassification) and budget != nu:
        notes.append(f"The given nu is just past its largest feasible value. This is for {budget}.")
    if problem._data.gram is None or problem._data.repaired or is_kernel_matrix(optimum.exact):
        return tuple(notes)
    return (
        *notes,
        "The KKT conditions hold exactly. They prove an optimum if K is symmetric and "
        "semidefinite, and that is known only up to rounding. For a proof, pass the features.",
    )


def is_kernel_matrix(exact: ExactProblem) -> bool:
    """Whether a Gram matrix, as it was given or computed, is proved symmetric and semidefinite."""
    problem = exact.problem
    if has_exact_gram(problem, exact.gram.decimal):
        return True
    K = dense(problem._data.kept_rows(problem._data.given))
    return not problem._data.repaired and bool((K == K.T).all()) and is_semidefinite(exact.gram)


def _rows_on_margin(optimum: Optimum) -> tuple[int, ...]:
    data = optimum.exact.problem._data
    # A squared loss has taken the slack, ridge·β, out of the residual.
    distances = np.abs(optimum.certificate.residual + optimum.exact.form.ridge * optimum.beta)
    return tuple(data.kept[data.per_row(distances <= 2 * optimum.radius) > 0].tolist())


def _margin_squared(optimum: Optimum) -> Fraction | float:
    problem, found = optimum.exact.problem, optimum.offsets
    level = Fraction(fraction(problem._margin_level(found.b, found.shift)))
    norm_squared: Fraction = fraction(optimum.squared_norm)
    return level**2 / norm_squared if norm_squared > 0 else math.inf


def proof_of(optimum: Optimum) -> Proof:
    """A verified optimum in the user's terms."""
    decimal = optimum.exact.gram.decimal
    problem = optimum.exact.problem
    found, certificate, radius = optimum.offsets, optimum.certificate, optimum.radius
    if problem.kernel.tabulated:
        unit = problem._unit(float(found.b), float(found.shift))
        require_resolved_gram(problem, to_float(optimum.beta), unit)

    def value(mid: Any, within: Any = radius) -> Any:
        if optimum.exact.gram.bits is None or isinstance(mid, float):
            return fraction(mid)
        return Enclosure(fraction(mid), fraction(within))

    within, alphas = alpha_radius(optimum), np.abs(problem._data.by_input_row(optimum.beta))
    alpha, *star = (tuple(value(a, within) for a in side) for side in alphas)
    low, high = found.b_interval
    named = problem._named_offsets(found.b, found.shift)
    named |= {
        name: rational(problem._given[name], decimal) for name in named if name in problem._given
    }
    return Proof(
        objective=value(certificate.objective, certificate.gap),
        w=None if optimum.w is None else tuple(map(value, optimum.w)),
        b=value(found.b),
        b_interval=(value(low), value(high)),
        alpha=alpha,
        alpha_star=star[0] if star else None,
        alpha_unique=alpha_is_unique(optimum),
        b_unique=b_is_unique(optimum),
        gap=fraction(certificate.gap),
        on_margin=_rows_on_margin(optimum),
        margin_squared=None if optimum.exact.gram.bits else _margin_squared(optimum),
        optimum=optimum,
        caveats=caveats(optimum),
        **{name: value(offset) for name, offset in named.items()},
    )
