"""The verdict on a claim: is α feasible, are the KKT residuals small, and is f the optimum's?"""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmqp import tolerances
from svmqp.auditing.claim import Claim
from svmqp.auditing.distance import Nearest, nearest
from svmqp.kkt import Candidate, KKTReport, evaluate, judge
from svmqp.problems.answer import in_frame, radius, uncancelled_norm
from svmqp.solving.solution import Solution

VERDICTS = ("optimal", "converged", "undecided", "degenerate", "wrong", "mismatch")
"""From best to worst. The first two pass."""

FEASIBILITY = ("box", "equality", "budget")


@dataclass(frozen=True, eq=False)
class Assessment:
    """A claim, evaluated as `candidate` and judged at `tol`.

    With α, `kkt` is the checker's report. With an optimum to compare with, `near` is the distance.
    """

    claim: Claim
    candidate: Candidate
    tol: float
    verdict: str
    kkt: KKTReport | None = None
    near: Nearest | None = None

    @property
    def ok(self) -> bool:
        """Whether the verdict is "optimal" or "converged"."""
        return self.verdict in VERDICTS[:2]

    @property
    def unit(self) -> float:
        """The size of f against which errors are measured."""
        return self.claim.problem._unit(self.candidate.b, self.candidate.shift) or tolerances.TINY

    @property
    def allowed_infeasibility(self) -> float:
        """What the rounding of the solver's own number type explains."""
        return tolerances.SHORT_FEASIBLE if self.claim.short else tolerances.KKT

    @property
    def infeasibility(self) -> float:
        """The worst residual of the box and the equalities."""
        conditions = () if self.kkt is None else self.kkt.residuals
        return max((c.residual for c in conditions if c.name in FEASIBILITY), default=0)

    @property
    def error(self) -> float:
        """The worst KKT residual or, without α, the error in f."""
        if self.kkt is not None:
            return max(condition.residual for condition in self.kkt.residuals)
        return math.inf if self.near is None else self.near.error


def evaluated(claim: Claim, best: Solution | None = None) -> Candidate:
    """The claim on the training rows. Without α it borrows the optimum's."""
    if claim.alpha is not None:
        alpha = claim.multipliers
    else:
        alpha = 0 * claim.problem._constraints.level if best is None else best._multipliers
    return evaluate(claim.problem, alpha, in_frame(claim.problem, claim.w), *claim.offsets)


def assess(claim: Claim, best: Solution | None, tol: float) -> Assessment:
    """Judge a claim by the KKT conditions, and by its distance from the optimum `best`."""
    candidate = evaluated(claim, best)
    if claim.alpha is not None:
        result = by_conditions(claim, candidate, tol)
    else:
        optimal = best is not None and judge(candidate, min(tol, tolerances.KKT)).ok
        result = Assessment(claim, candidate, tol, "optimal" if optimal else "converged")
    if best is None:
        return replace(result, verdict="undecided") if result.verdict == "converged" else result
    near = nearest(result.candidate, best)
    verdict = max(result.verdict, _by_distance(result, near), key=VERDICTS.index)
    return replace(result, verdict=verdict, near=near)


def by_conditions(claim: Claim, candidate: Candidate, tol: float) -> Assessment:
    """Judge a claim that has α by the KKT conditions alone."""
    residual = tol / 2
    report = judge(candidate, min(residual, tolerances.KKT))
    result = Assessment(claim, candidate, tol, "optimal", report)
    if report.ok:
        return result
    if claim.problem.is_regression:
        candidate = _tidied(candidate, residual * result.unit)
    # The gap plays no part: a large C magnifies it, and the distance in f says what matters.
    report = judge(candidate, residual, result.unit)
    result = Assessment(claim, candidate, tol, "converged", report)
    statuses = {condition.status for condition in report.residuals}
    if "failed" in statuses or result.infeasibility > result.allowed_infeasibility:
        return replace(result, verdict="wrong")
    return replace(result, verdict="undecided") if "undecided" in statuses else result


def _by_distance(result: Assessment, near: Nearest) -> str:
    """The best verdict that the distance from the optimum allows."""
    tol = result.tol
    if near.error - near.rounding > max(tol, tolerances.KKT):  # to which the optimum is verified
        return "wrong"
    if result.claim.alpha is None and near.w_error > tolerances.W_FACTOR * max(tol, tolerances.KKT):
        return "wrong"
    if near.error > tol or (result.verdict != "optimal" and is_weak(near, tol)):
        return "undecided"
    return "optimal"


def is_weak(near: Nearest, tol: float) -> bool:
    """Whether the tolerance is too coarse for this problem, and the answer makes use of that."""
    return _ignores_variation(near, tol) or misses_close_fit(near, tol)


def _ignores_variation(near: Nearest, tol: float) -> bool:
    """Whether f varies so little that a constant would all but pass, and this is no better."""
    spread = np.ptp(near.values)
    if not near.best.norm or spread >= tolerances.WEAK_CHECK * tol * near.unit:
        return False
    return bool(np.ptp(near.differences) > spread / tolerances.WEAK_CHECK)


def misses_close_fit(near: Nearest, tol: float) -> bool:
    """Whether the answer lies further from the optimum than that lies from a typical target."""
    problem = near.best.problem
    if not problem.is_regression or near.error <= tol / tolerances.WEAK_CHECK:
        return False
    misses = np.abs(problem._given["y"][problem._data.kept].astype(float) - near.values)
    return bool(np.median(np.abs(near.differences)) > np.median(misses))


def _tidied(candidate: Candidate, allowed: float) -> Candidate:
    """A regression's multipliers, mended where a right answer can look infeasible."""
    constraints, alpha = candidate.problem._constraints, candidate.alpha
    if constraints.budget is None:  # with every row in the tube, α is 0 plus noise of any sign
        effect = radius(candidate.problem) * uncancelled_norm(candidate.problem, alpha)
        idle = candidate.slack.max() < allowed and effect < tolerances.SOLVER_NOISE * allowed
        return replace(candidate, alpha=0 * alpha) if idle else candidate
    if abs(candidate.shift) > tolerances.WEAK_CHECK * allowed:
        return candidate
    # Near ε = 0 a row can have both α and α*, and a model that stores α − α* has lost that.
    room = np.tile(np.maximum(constraints.upper - alpha, 0).reshape(2, -1).min(axis=0), 2)
    share = np.clip((constraints.budget - alpha.sum()) / (room.sum() or 1), 0, 1)
    return replace(candidate, alpha=alpha + share * room)
