"""How far an answer lies from the optimum, and which predictions that changes."""

import math
from dataclasses import dataclass

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array
from svmqp.kkt import Candidate
from svmqp.problems import Classification
from svmqp.problems.answer import coefficients, function_of, radius
from svmqp.solving.solution import Solution

STRETCHES = 21
"""Values of t among which the least objective of (t·w, t·b) is sought."""


@dataclass(frozen=True)
class Distance:
    """From an answer to the nearest optimum.

    `objective` and `w` are relative. `b` and `decision`, the largest difference in f on the
    training rows, are absolute, or relative to ρ where the model has one.
    """

    objective: float
    w: float
    b: float
    decision: float


@dataclass(frozen=True, eq=False)
class Nearest:
    """The optimum with the b nearest to an answer's: its f is that of `best`, plus `slide`.

    At the kept rows that f has the `values`, and the answer's exceeds it by `differences`. `error`
    is the largest of those, each over the `unit` or over its row's value if that is larger, or the
    error in a ν model's ρ or ε. Up to `rounding` of it may come from float64. `w_error` is
    ‖w − w*‖ over ‖w*‖, or over the w that would move f by one unit if that is longer.
    """

    best: Solution
    slide: float
    values: Array
    differences: Array
    unit: float
    error: float
    rounding: float
    w_error: float
    distance: Distance

    def changed(self, tol: float) -> Array:
        """The rows on which the answer predicts another class, or a value more than `tol` off."""
        problem, values = self.best.problem, self.values
        if problem.is_regression:
            return np.asarray(problem._data.kept[np.abs(self.differences) > tol * self.unit])
        flipped = (values + self.differences >= 0) != (values >= 0)
        on_boundary = np.abs(values) <= tolerances.KKT * self.unit  # which has no right side
        return np.asarray(problem._data.kept[flipped & ~on_boundary])


def nearest(candidate: Candidate, best: Solution) -> Nearest:
    """Measure an evaluated answer against the optimum `best`."""
    problem = best.problem
    own = candidate.values[: len(problem._data.kept)]
    values, w_distance = _optimal_values(candidate, best)
    low, high = (end - best.b for end in best.b_interval)
    slide = float(np.clip(np.median(own - values), low, high))
    values = values + slide
    level = problem._margin_level(best.b, best._shift)
    unit = problem._unit(best.b, best._shift) or level
    sizes = np.maximum(unit, np.abs(values - (np.median(values) if problem.is_regression else 0)))
    unit_w = unit / (radius(problem) or 1)
    errors = np.append(np.abs(own - values) / sizes, _shift_error(candidate) / unit)
    distance = Distance(
        (_objective(candidate) - best.objective) / (abs(best.objective) or 1),
        w_distance / (best.norm or unit_w),
        float(abs(candidate.b - np.clip(candidate.b, *best.b_interval)) / level),
        float(np.abs(own - values).max() / level),
    )
    return Nearest(
        best=best,
        slide=slide,
        values=values,
        differences=own - values,
        unit=unit,
        error=float(np.nan_to_num(errors, nan=math.inf).max()),
        rounding=candidate.representation_error / unit,
        w_error=w_distance / max(best.norm, unit_w),
        distance=distance,
    )


def _shift_error(candidate: Candidate) -> float:
    """How far ρ or ε is from any that leaves the budget's worth of cost inside the margin."""
    constraints = candidate.problem._constraints
    if constraints.budget is None:
        return 0.0
    order = np.argsort(candidate.excess)
    budgets = constraints.budget * np.array([1 - tolerances.KKT, 1 + tolerances.KKT])
    ends = np.searchsorted(np.cumsum(constraints.cost[order]), budgets)
    low, high = np.append(candidate.excess[order], math.inf)[ends]
    return float(max(low, -high, 0))


def _optimal_values(candidate: Candidate, best: Solution) -> tuple[Array, float]:
    """The optimum's f at the kept rows, and ‖w − w*‖."""
    problem, data, own = best.problem, best.problem._data, candidate.products
    change = coefficients(problem, candidate.alpha - best._multipliers)
    offset = function_of(problem, best.dual_coef[data.kept]).offset_for(best.b)
    if problem.linear or not (best._terms.plain or data.repaired):
        values = best._function(data.X[data.kept], data.given[data.kept])
    else:  # most multipliers agree, so the difference has far fewer terms than either
        values = own - function_of(problem, change).products(data.points) + offset
    constant = max(np.ptp(own), np.ptp(values)) <= tolerances.SHARP * best._about.resolution
    if constant and (candidate.drift is None or not candidate.norm):  # both w are only rounding
        return values, 0.0
    if best.w is not None:
        return values, float(np.linalg.norm(candidate.function.w - best.w))
    return values, float(np.sqrt(abs(change @ (own - values + offset))))


def _objective(candidate: Candidate) -> float:
    """The least primal objective of (t·w, t·b) for 1 ≤ t ≤ 1.01, or for t = 1 outside the C-SVM.

    The stretch lifts rows that miss their margin by a hair, which a huge C would magnify.
    """
    problem, constraints = candidate.problem, candidate.problem._constraints
    if problem.intercept == "none" and candidate.b:
        return math.inf
    margins, stretches = constraints.sign * candidate.values, [1.0]
    if isinstance(problem, Classification):
        most = 1 + tolerances.CONVERGED
        lifts_all = math.nextafter(1 / margins[margins * most >= 1].min(initial=1), 2)
        stretches = [*np.linspace(1, most, STRETCHES), lifts_all]
    squares = candidate.norm**2 + np.square(candidate.b) / (problem._kernel_offset() or math.inf)
    linear = constraints.balance * candidate.b - (constraints.budget or 0) * candidate.shift
    short = margins < constraints.level + candidate.shift  # a stretch leaves the other rows clear
    t, cost = np.array(stretches), constraints.cost[short]
    slack = constraints.level[short] + candidate.shift - np.outer(t, margins[short])
    loss = np.where(slack > 0, cost * slack ** (1 + constraints.squared), 0).sum(axis=1)
    return float((t**2 * squares / 2 + loss).min() + linear)
