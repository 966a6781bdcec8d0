"""The answer in a file with its data: written without rounding, and checked when it is read."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits, tolerances
from svmqp._util import compensated
from svmqp._util.arrays import Array, dense
from svmqp.errors import InputError, NotVerifiedError
from svmqp.files.saved_values import entry, floats, rationals, read_bits
from svmqp.kkt import Candidate, evaluate, full_report, judge
from svmqp.problems import OneClass, Problem
from svmqp.problems.answer import coefficients, function_of, in_frame
from svmqp.problems.tiles import SIDE
from svmqp.solving.assembly import checked, proved
from svmqp.solving.routes import solve_from
from svmqp.solving.solution import Solution

SIDES = ("alpha", "alpha_star")


def write_answer(solution: Solution) -> dict[str, Any]:
    """The multipliers by input row and, unless they are exact, the rest of f."""
    problem, terms, exact = solution.problem, solution._terms, solution._with_data.exact_alpha
    record: dict[str, Any] = {"method": solution.method, "exact": exact is not None}
    if exact is not None:  # flint's str, unlike Python's, takes any number of digits
        alphas = [list(map(str, side)) for side in problem._data.by_input_row(exact)]
        return record | {"bits": getattr(terms, "bits", None)} | dict(zip(SIDES, alphas))
    record |= dict(zip(SIDES[: problem._data.sides], solution._alphas().tolist()))
    record |= {"intercept": terms.offset, "shift": solution._shift}
    if problem.linear:
        origin = None if terms.origin is None else dense(terms.origin)[0].tolist()
        record |= {"w": dense(terms.weights)[0].tolist(), "w_rest": None, "origin": origin}
    return record


def read_multipliers(problem: Problem, record: Any) -> Array:
    """One multiplier for each margin constraint, shape (m,): floats, or exact rationals."""
    parts = []
    for name in SIDES[: problem._data.sides]:
        if entry(record, "exact", bool):
            part = rationals(record, name, problem.n)
        else:
            part = floats(record, name, problem.n)
        if np.count_nonzero(part) != np.count_nonzero(part[problem._data.kept]):
            raise InputError(f"{name!r} is not 0 on a row of zero weight")
        parts.append(part[problem._data.kept])
    return np.concatenate(parts)


def read_answer(problem: Problem, alpha: Array, record: Any) -> Solution:
    """The Solution with multipliers α, if the checker or the prover finds it optimal."""
    read = _reproved if alpha.dtype == object else _rechecked
    try:
        with np.errstate(all="ignore"):
            solution = read(problem, alpha, record, entry(record, "method", str))
    except NotVerifiedError as error:
        raise InputError(f"the answer is not the optimum of the problem: {error}") from None
    except OverflowError:
        raise InputError("the answer is too large for float64") from None
    if solution.rho is not None and not (solution.rho and solution.norm):
        raise InputError("the answer is w = 0, which defines no boundary")
    return solution


def _rechecked(problem: Problem, alpha: Array, record: Any, method: str) -> Solution:
    offset, shift = (float(entry(record, name, float, int)) for name in ("intercept", "shift"))
    if shift and problem._constraints.budget is None:
        raise InputError("'shift' must be 0 in this model")
    w, d = None, problem.X.shape[1]
    if problem.linear:
        w = floats(record, "w", d)
        if record.get("w_rest") is not None:
            w = w + floats(record, "w_rest", d)
        origin = np.zeros(d) if record.get("origin") is None else floats(record, "origin", d)
        moved = problem._data.frame.expand(problem._data.frame.centre) - origin
        offset = float(offset + compensated.dot(moved[None, :], w).high[0])
    elif problem._data.gram is not None:  # the file holds b itself
        offset = function_of(problem, coefficients(problem, alpha)).offset_for(offset)
    candidate = evaluate(problem, alpha, in_frame(problem, w), shift=shift)
    if (
        offset != candidate.function.offset
    ):  # the recovered one may differ by this machine's rounding
        f = replace(candidate.function, offset=offset)
        b = f.intercept_at(offset)
        low, high = candidate.b_interval
        interval = (b, b) if low == high else (min(low, b), max(high, b))
        candidate = replace(candidate, function=f, b=b, b_interval=interval, b_given=True)
    report = full_report(candidate)
    if not report.ok and _passed_when_saved(candidate):
        return solve_from(problem, candidate.alpha)
    for condition in report.conditions:
        if condition.status in ("failed", "undecided"):
            raise NotVerifiedError(f"the KKT condition {condition.name!r} is {condition.status}")
    return checked(candidate, report, method)


def _passed_when_saved(candidate: Candidate) -> bool:
    """Whether an answer that does not pass may have passed where it was saved.

    Rounding differs between machines. Version 1 also measured one class against ρ alone, and solved
    a Gram matrix as it was given.
    """
    problem = candidate.problem
    if problem._data.repaired:
        return judge(candidate, tolerances.CONVERGED).status != "not_optimal"
    unit = abs(candidate.b) if isinstance(problem, OneClass) else None
    return judge(candidate, unit=unit).status != "not_optimal"


def _reproved(problem: Problem, alpha: Array, record: Any, method: str) -> Solution:
    from svmqp.exact.optimum import certify, in_rationals

    exact = in_rationals(problem, bits=read_bits(record))
    try:
        optimum = certify(exact, exact.constraints.sign * alpha)
    except NotVerifiedError:
        if not problem._data.repaired:
            raise
        return solve_from(problem, None)  # the nearest valid Gram matrix differs between machines
    if not optimum.sharp:
        raise NotVerifiedError("its multipliers do not enclose the optimum")
    return proved(optimum, method)


HELD, EXACT = 200, 3_000
"""Steps for holding one float, which bounds memory too, and for handling one rational."""


def steps_to_check(problem: Problem, alpha: Array, bits: int) -> int:
    """About how many multiplications it takes to check the multipliers α: floats or rationals."""
    n, d = problem.X.shape
    degree, support = problem.kernel.power, int(np.count_nonzero(alpha))
    kernel_values = 0 if problem.linear else n * support
    steps: int = HELD * (problem.X.size + d * (1 + support // SIDE)) + kernel_values * degree
    if alpha.dtype == object:  # each entry is multiplied, by the schoolbook, into a row's sum
        entry = 2 * degree * _words(_numbers(problem))
        entry += 0 if problem.kernel.rational else bits // 64
        total = entry + _words(alpha)
        steps += (n * d + kernel_values) * (EXACT + entry * total) + (n + d) * total**2
    return steps


def _numbers(problem: Problem) -> Array:
    """The distinct numbers in the problem's statement, as rationals."""
    from svmqp._util.rationals import rational

    given, X = problem._given, problem._given["X"]
    numbers: set[Any] = {given.get(name, 1) for name in ("C", "nu", "epsilon", "intercept_scaling")}
    numbers.update(X.data if sparse.issparse(X) else X.flat, vars(problem.kernel).values())
    numbers.update(given["sample_weight"], given["y"] if problem.is_regression else ())
    if isinstance(given.get("class_weight"), Mapping):
        numbers.update(given["class_weight"].values())
    return np.asarray(rational(np.array(list(numbers - {math.inf}), dtype=object)))


def _words(values: Array) -> int:
    """The 64-bit words that rationals take over their common denominator."""
    from flint import fmpz

    common = fmpz(1)
    for denominator in {value.denominator for value in values}:
        common = common.lcm(denominator)
        limits.require(common.bit_length(), limits.SAVED_BITS, "bits in a common denominator")
    longest = max(value.numerator.bit_length() for value in values)
    return int(1 + (common.bit_length() + longest) // 64)
