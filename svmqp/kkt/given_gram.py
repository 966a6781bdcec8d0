"""Whether an answer for the Gram matrix that was solved also holds for the one that was given.

The two differ if `problems.gram` has repaired the given matrix, or if a kernel function rounds
otherwise when it predicts. Each entry differs by very little, but f multiplies it by α.
"""

from dataclasses import replace

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array, dense
from svmqp.errors import InputError, NotVerifiedError
from svmqp.kkt.report import Condition, KKTReport
from svmqp.problems import Problem

GIVEN_GRAM = "f on K as given"
"""The name of the condition in a report."""


def gram_condition(problem: Problem, coef: Array, unit: float) -> Condition | None:
    """maxᵢ |Σⱼ (givenᵢⱼ − solvedᵢⱼ)·coefⱼ| / unit, for the coefficients of f on the kept rows.

    It is None if the matrix that was solved is as good as the given one.
    """
    data, support = problem._data, np.flatnonzero(coef)
    if data.gram is None or not len(support):
        return None
    if problem.kernel.tabulated:
        given = problem.kernel.table(problem.X[data.kept], problem.X[data.kept[support]])
    elif data.gram.matrix is data.X:
        return None
    else:
        given = dense(data.X[np.ix_(data.kept, data.kept[support])])
    change = np.abs((given - data.gram.matrix[:, support]) @ coef[support]).max()
    residual = float(change) / (unit or tolerances.TINY)
    if not data.gram.moved and residual <= tolerances.KKT:
        return None
    status = "passed" if residual <= tolerances.GIVEN_GRAM else "undecided"
    return Condition(GIVEN_GRAM, status, residual, tolerances.GIVEN_GRAM)


def with_condition(report: KKTReport, condition: Condition | None) -> KKTReport:
    """The report with the `gram_condition` as its last row. No `tol` makes that one pass."""
    if condition is None:
        return report
    holds_to = report.holds_to if condition.status == "passed" else None
    return replace(report, conditions=(*report.conditions, condition), holds_to=holds_to)


def gram_notes(problem: Problem, condition: Condition | None, unit: float) -> list[str]:
    """The problem's notes, with what the `gram_condition` has measured."""
    if condition is None:
        return problem.notes
    change = condition.residual * unit
    effect = f"On K as given, f differs by up to {change:.1e} at the training rows."
    return [" ".join([*problem.notes, effect])]


def require_enough_digits(*conditions: Condition | None) -> None:
    """Refuse an answer if its `gram_condition` is among these, and has not passed."""
    for condition in conditions:
        if condition and condition.name == GIVEN_GRAM and condition.status != "passed":
            raise InputError(
                "the kernel matrix has too few digits for this problem: the multipliers magnify "
                f"the rounding in K until it changes f by {condition.residual:.2g} times the "
                f"margin, where {condition.tolerance:g} is allowed. Compute K in float64 and keep "
                "all its digits, standardize the features, or pass the features in place of K."
            )


def require_resolved_gram(problem: Problem, alpha: Array, unit: float) -> None:
    """Refuse an optimum that rests on the last bits of the values that a user's kernel returned."""
    K = problem._data.X
    if not problem.kernel.tabulated or problem.kernel.closed_form:
        return
    moved = tolerances.UNIT_ROUNDOFF * problem._data.diagonal.max() * np.abs(alpha).sum()
    if moved > tolerances.CONVERGED * unit and (np.round(K) != K).any():
        raise NotVerifiedError(
            f"the multipliers are so large that rounding in the kernel {problem.kernel} decides "
            "the answer. The classes may not be separable under it. Use a smaller C."
        )
