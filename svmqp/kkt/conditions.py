"""The KKT conditions, each as a residual free of units. They hold exactly at an optimum."""

import math
from collections.abc import Iterator

import numpy as np

from svmqp import tolerances
from svmqp._util import compensated
from svmqp._util.arrays import Array
from svmqp.kkt.candidate import Candidate, U
from svmqp.kkt.gap import duality_gap
from svmqp.kkt.report import Condition, KKTReport
from svmqp.problems import Problem
from svmqp.problems.answer import radius, resolution, uncancelled_norm
from svmqp.tolerances import TINY

MARGIN_CONDITIONS = ("beyond margin ⇒ α = 0", "inside margin ⇒ α = C")
"""The two halves of complementary slackness."""


def judge(
    candidate: Candidate, tol: float = tolerances.KKT, unit: float | None = None
) -> KKTReport:
    """The report on an evaluated candidate. `unit` replaces the scale of residuals in f."""
    problem, alpha = candidate.problem, candidate.alpha
    if not all(np.isfinite(part).all() for part in (alpha, candidate.excess, candidate.error)):
        return rejected(Condition("finite", "failed", math.inf, tol))
    natural = unit or problem._unit(candidate.b, candidate.shift) or TINY
    scale = unit or resolution(problem, alpha, natural)
    conditions = [
        *_dual_feasibility(candidate, tol, scale),
        *_complementary_slackness(candidate, tol, natural, scale),
        *_stationarity(candidate, tol, scale),
        *_least_slack(candidate, tol, natural),
    ]
    dual, gap = duality_gap(candidate, tol)
    size = max(abs(dual), abs(dual + gap)) or TINY
    if problem.is_regression and radius(problem) * candidate.norm <= tolerances.ON_BOUND * natural:
        # A constant may fit the targets exactly. The optimum is then 0, and only rounding is left.
        size = max(size, problem._constraints.cost @ candidate.error / tolerances.KKT)
    limit, charged = tolerances.GAP_FACTOR * tol, gap
    if problem.is_regression and gap > limit * size:
        # No stretch of f lifts a regression's rows, and a large C magnifies their last digits.
        charged = duality_gap(candidate, tol, forgiven=tolerances.SHARP * natural)[1]
    relative = 0.0 if charged == 0 else charged / size
    relative = math.inf if math.isnan(relative) else relative
    # The gap is an upper bound, so on its own it can confirm an answer but not refute one.
    refuted = any(condition.status == "failed" for condition in conditions)
    status = "passed" if relative <= limit else "failed" if refuted else "undecided"
    conditions.append(Condition("duality gap", status, relative, limit))
    return KKTReport(tuple(conditions), relative, dual + gap, dual)


def _dual_feasibility(candidate: Candidate, tol: float, scale: float) -> Iterator[Condition]:
    """0 ≤ αᵢ ≤ Cᵢ, and Σ yᵢαᵢ = 0 if b is free, and Σ αᵢ = ν in a ν model. [eq:dual-residuals]"""
    problem, alpha, constraints = candidate.problem, candidate.alpha, candidate.problem._constraints
    sizes = np.minimum(np.abs(alpha).max() or 1, constraints.upper)
    outside = np.maximum(np.maximum(-alpha, alpha - constraints.upper), 0) / sizes
    yield _decide("box", outside.max(), U, tol, row=_worst_row(problem, outside))
    equalities = []
    if problem.intercept == "free":
        equalities.append(("equality", constraints.sign * alpha, constraints.balance))
    if constraints.budget is not None:
        equalities.append(("budget", alpha, constraints.budget))
    for name, terms, total in equalities:
        # A few very heavy rows must not hide an imbalance that is large for all the others.
        whole = max(np.abs(alpha).sum(), total) or 1
        size = min(whole, len(alpha) * constraints.typical_upper)
        size = max(size, min(_room(candidate), scale / (radius(problem) ** 2 or 1)))
        residual = abs(compensated.cumsum(np.append(terms, -total))[-1]) / size
        error = 3 * U * residual + 2 * (U * (len(alpha) + 1)) ** 2 * whole / size
        yield _decide(name, residual, error, tol, U * whole / size)


def _room(candidate: Candidate) -> float:
    """How far one α can move either way to mend an equality. A ν model needs one of each sign."""
    alpha, constraints = candidate.alpha, candidate.problem._constraints
    room = np.minimum(alpha, constraints.upper - alpha)
    if constraints.budget is None:
        return float(room.max())
    return float(min(room[constraints.sign == sign].max() for sign in (1, -1)))


def _complementary_slackness(
    candidate: Candidate, tol: float, unit: float, scale: float
) -> Iterator[Condition]:
    """A row beyond its margin has αᵢ = 0, and a row short of it has αᵢ = Cᵢ.

    Each row's residual is the smaller of two repairs: move the row to its margin, or move αᵢ to
    its bound. `rate` turns a change in α into a change in f, so that the two can be compared.
    [eq:row-residuals]
    """
    problem, alpha, constraints = candidate.problem, candidate.alpha, candidate.problem._constraints
    g = candidate.excess + constraints.ridge * alpha
    rate = max(
        radius(problem) ** 2 + problem._kernel_offset(), unit / (np.abs(alpha).max() or TINY)
    )
    for name, distance, room in zip(MARGIN_CONDITIONS, (g, -g), (alpha, constraints.upper - alpha)):
        repair = np.where(room > 0, room * rate, 0)
        residuals, most, least = (
            np.minimum(np.maximum(distance + doubt, 0), repair) / scale
            for doubt in (0, candidate.error, -candidate.error - candidate.representation_error)
        )
        residual = float(residuals.max())
        status = _status(least.max(), most.max(), tol)
        error = float(most.max()) - residual
        yield Condition(name, status, residual, tol, error, _worst_row(problem, residuals))


def _stationarity(candidate: Candidate, tol: float, scale: float) -> Iterator[Condition]:
    """w = Σ αᵢyᵢφ(xᵢ), and b = S² Σ αᵢyᵢ if b is penalised with scaling S (S = 0 for no b).

    [eq:stationarity-residual]
    """
    problem, alpha = candidate.problem, candidate.alpha
    if candidate.drift is None:
        yield Condition("stationarity", "by construction")
    else:  # where w = 0, compare with the w that would move f by its scale
        in_b = candidate.b / problem.intercept_scaling if problem.intercept == "penalized" else 0
        size = max(math.hypot(candidate.norm, in_b), scale / (radius(problem) or 1)) or TINY
        drift, terms = (
            candidate.drift,
            uncancelled_norm(problem, alpha) + problem._kernel_offset() ** 0.5 * abs(alpha).sum(),
        )
        residual, error = drift.norm / size, drift.error / size
        if residual + error > tolerances.PLAINLY_STATIONARY * tol and drift.norm < tol * terms:
            residual, error = drift.shared(problem, alpha, size)
        yield _decide("stationarity", residual, error, tol, U * terms / size)
    if problem.intercept == "free" or (problem.intercept == "penalized" and candidate.drift):
        return
    if not candidate.b_given:
        yield Condition("intercept", "by construction")
    else:
        b = problem._kernel_offset() * math.fsum(problem._constraints.sign * alpha)
        size = max(abs(b), scale)
        representation_error = U * problem._kernel_offset() * np.abs(alpha).sum() / size
        yield _decide("intercept", abs(candidate.b - b) / size, 3 * U, tol, representation_error)


def _least_slack(candidate: Candidate, tol: float, unit: float) -> Iterator[Condition]:
    """A given ξ is max(0, 1 − yᵢf(xᵢ)): less is infeasible, and more is paid for in vain."""
    if candidate.given_slack is None:
        return
    problem = candidate.problem
    sizes = np.maximum(unit, problem._data.per_row(candidate.slack))
    misses = np.abs(candidate.given_slack - problem._data.per_row(candidate.slack)) / sizes
    misses[np.isnan(misses)] = math.inf
    near = candidate.excess < candidate.error  # elsewhere the least slack is exactly 0
    error = (problem._data.per_row(candidate.error * near) / sizes).max()
    representation_error, row = candidate.representation_error / unit, _worst_row(problem, misses)
    yield _decide("slack", misses.max(), error, tol, representation_error, row)


def _decide(
    name: str,
    residual: float,
    error: float,
    tol: float,
    representation_error: float = 0,
    row: int | None = None,
) -> Condition:
    status = _status(residual - error - representation_error, residual + error, tol)
    return Condition(name, status, float(residual), tol, float(error), row)


def _status(least: float, most: float, tol: float) -> str:
    return "passed" if most <= tol else "failed" if least > tol else "undecided"


def _worst_row(problem: Problem, residuals: Array) -> int | None:
    worst = residuals.argmax()
    return (
        int(problem._data.kept[worst % len(problem._data.kept)]) if residuals[worst] > 0 else None
    )


def rejected(condition: Condition) -> KKTReport:
    """The report on an answer that fails one condition outright."""
    return KKTReport((condition,), math.inf, math.inf, -math.inf)
