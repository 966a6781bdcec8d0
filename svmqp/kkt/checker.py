"""The way into the checker: `check_kkt`, its `full_report`, and w and b from α."""

import math
from dataclasses import replace

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array, NumberLike, VectorLike
from svmqp._util.inputs import as_tolerance
from svmqp.errors import InputError
from svmqp.kkt.book import book_answer
from svmqp.kkt.candidate import Candidate, evaluate, without_noise
from svmqp.kkt.conditions import MARGIN_CONDITIONS, judge, rejected
from svmqp.kkt.given_gram import gram_condition, with_condition
from svmqp.kkt.report import Condition, KKTReport
from svmqp.problems import Problem
from svmqp.problems.answer import Answer, by_row, coefficients, finite_multipliers, in_frame
from svmqp.problems.decision import combine_rows


def check_kkt(
    problem: Problem,
    alpha: VectorLike | None = None,
    b: NumberLike | None = None,
    w: VectorLike | None = None,
    tol: float = tolerances.KKT,
    *,
    xi: VectorLike | None = None,
    alpha_star: VectorLike | None = None,
    rho: float | None = None,
    epsilon: float | None = None,
) -> KKTReport:
    """Check the KKT conditions of anybody's answer. What is left out is recovered from α.

    Parameters
    ----------
    problem : Problem
    alpha : shape (n,)
        The multipliers. Regression needs `alpha_star` too.
    b : number, optional
    w : shape (d,), optional
        Only under the linear kernel.
    tol : float
        The largest residual that passes. Residuals are free of units.
    xi : shape (n,), optional
        The slacks. In regression, ξ + ξ*.
    rho, epsilon : float, optional
        A ν model's own.

    Returns
    -------
    KKTReport
        Its status is "optimal" if every residual is at most `tol` even after the worst rounding,
        "not_optimal" if one exceeds it even after the best, and otherwise "undecided".

    Examples
    --------
    >>> problem = svmqp.Classification([[-2], [3]], [-1, 1])
    >>> svmqp.check_kkt(problem, [0.08, 0.08], b=-0.2).status
    'optimal'
    """
    tol = as_tolerance(tol)
    answer = Answer(problem, alpha=alpha, alpha_star=alpha_star, w=w, b=b, rho=rho, epsilon=epsilon)
    slack = None if xi is None else by_row(problem, "xi", xi)[problem._data.kept]
    if answer.weightless_row is not None:
        return rejected(Condition("box", "failed", math.inf, tol, row=answer.weightless_row))
    if name := answer.contradicted(tol):
        return rejected(Condition(name, "failed", math.inf, tol))
    with np.errstate(all="ignore"):
        in_its_frame = in_frame(problem, answer.w)
        candidate = evaluate(problem, answer.multipliers, in_its_frame, *answer.offsets, tol)
        report = full_report(replace(candidate, given_slack=slack), tol)
        unit = problem._unit(candidate.b, candidate.shift)
        return with_condition(report, gram_condition(problem, candidate.coef, unit))


def full_report(candidate: Candidate, tol: float = tolerances.KKT) -> KKTReport:
    """`judge`, with the textbook's residuals and the accuracy to which a near miss does hold."""
    report = judge(candidate, tol)
    if not report.ok:
        unit = candidate.problem._unit(candidate.b, candidate.shift)
        candidate = without_noise(candidate, min(tol, tolerances.SHARP) * unit)
        report = judge(candidate, tol)
    slack: Array = candidate.slack if candidate.given_slack is None else candidate.given_slack
    w = candidate.function.weights if candidate.drift is not None else None
    book = book_answer(candidate.problem, candidate.alpha, w, candidate.b, slack)
    if report.ok:
        return replace(report, book=book, holds_to=tol)
    passed = (t for t in tolerances.NEAR_MISSES if t > tol and judge(candidate, t).ok)
    return replace(report, book=book, holds_to=next(passed, None))


def recover_w(problem: Problem, alpha: VectorLike, alpha_star: VectorLike | None = None) -> Array:
    """w = Σ αᵢyᵢφ(xᵢ), or in regression Σ (αᵢ − αᵢ*)φ(xᵢ).

    If Σ αᵢyᵢ = 0, then w = Σ αᵢyᵢ(xᵢ − c) for any c. Columns far from zero are centred in this way,
    as `check_kkt` centres them. Otherwise a Unix time would turn Σ αᵢyᵢ = 1e-9 into an error of 1.

    Parameters
    ----------
    problem : Problem
    alpha, alpha_star : shape (n,)
        The multipliers. `alpha_star` belongs to regression.

    Returns
    -------
    array, shape (d,)
        A polynomial's w is in the basis of `Polynomial.features`. Other kernels have no finite w.

    Examples
    --------
    >>> svmqp.recover_w(svmqp.Classification([[-2], [3]], [-1, 1]), [0.08, 0.08])
    array([0.4])
    """
    coef = coefficients(problem, finite_multipliers(problem, alpha, alpha_star))
    if problem.linear:
        frame, w = problem._data.frame, combine_rows(problem._data.points, coef)[0].high
        if not _sums_to_zero(coef):
            w += math.fsum(coef) * frame.centre
        return np.array(frame.expand(w))
    return np.asarray(
        combine_rows(problem.kernel.features(problem.X[problem._data.kept]), coef)[0].high
    )


def recover_b(problem: Problem, alpha: VectorLike, alpha_star: VectorLike | None = None) -> float:
    """The b that minimises the primal for the w of α, or the middle of all that do.

    At an optimum that is yₛ − w·φ(xₛ) for any free support vector s. A solver's α needs no tidying:
    b is off by no more than w·φ(xᵢ) is.

    Parameters
    ----------
    problem : Problem
    alpha, alpha_star : shape (n,)
        The multipliers. `alpha_star` belongs to regression.

    Returns
    -------
    float

    Examples
    --------
    >>> svmqp.recover_b(svmqp.Classification([[1], [3]], [-1, 1]), [0.5, 0.5])
    -2.0
    """
    multipliers, w = finite_multipliers(problem, alpha, alpha_star), None
    if problem.linear and not _sums_to_zero(coefficients(problem, multipliers)):
        w = in_frame(problem, recover_w(problem, alpha, alpha_star))
    return evaluate(problem, multipliers, w).b


def _sums_to_zero(coef: Array) -> bool:
    """Whether Σ αᵢyᵢ = 0 holds as well as it does for any solver that has converged."""
    return bool(abs(math.fsum(coef)) <= tolerances.CONVERGED * np.abs(coef).sum())


def recover_b_interval(
    problem: Problem, alpha: VectorLike, alpha_star: VectorLike | None = None
) -> tuple[float, float]:
    """The least and greatest b that the KKT conditions allow beside α.

    If no b meets them even to within `tolerances.CONVERGED`, it raises an InputError.

    Parameters
    ----------
    problem : Problem
    alpha, alpha_star : shape (n,)
        The multipliers. `alpha_star` belongs to regression.

    Returns
    -------
    (float, float)

    Examples
    --------
    >>> svmqp.recover_b_interval(svmqp.Classification([[-1], [1]], [-1, 1], C=0.25), [0.25, 0.25])
    (-0.5, 0.5)
    """
    with np.errstate(all="ignore"):
        candidate = evaluate(problem, finite_multipliers(problem, alpha, alpha_star))
        report = judge(candidate, tolerances.CONVERGED, problem._unit(candidate.b, candidate.shift))
    for condition in report.conditions:
        if condition.name in MARGIN_CONDITIONS and condition.status == "failed":
            raise InputError(
                f"no b fits this alpha, so it is not optimal: at the best b, {candidate.b:.6g}, "
                f"row {condition.row} breaks {condition.name!r} by {condition.residual:.2g}"
            )
    return candidate.b_interval
