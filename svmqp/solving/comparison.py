"""cvxpy's raw primal beside its raw dual and the verified optimum."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import dense
from svmqp._util.display import Printable, Table
from svmqp.errors import InputError
from svmqp.kkt import KKTReport, full_report
from svmqp.problems import Problem
from svmqp.problems.base import refuse_cvxpy
from svmqp.problems.classification import TwoClasses
from svmqp.problems.statement import costs, labels
from svmqp.solving.assembly import checked
from svmqp.solving.distance import Distance, Outline, distance
from svmqp.solving.raw import Raw
from svmqp.solving.routes import solve
from svmqp.solving.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """Two solutions, the verified `optimum`, and the `distances` among it and the raw answers."""

    primal: Solution
    dual: Solution
    optimum: Solution
    distances: dict[str, Distance]

    @property
    def ok(self) -> bool:
        """Whether cvxpy's raw answers agree with each other and with the verified optimum."""
        return all(distance.ok for distance in self.distances.values())

    def __bool__(self) -> bool:
        return self.ok

    def __getstate__(self) -> dict[str, Any]:
        """A pickled Solution has no `raw`, so the pickle keeps what is printed of it."""
        return vars(self) | {"_raw_columns": self._raw_columns}

    @cached_property
    def _raw_columns(self) -> list[dict[str, Any]]:
        return [_column(side.raw) for side in (self.primal, self.dual) if side.raw]

    def _table(self) -> Table:
        """The three side by side, and under them the distances."""
        best = dict(self.optimum._summary()) | {"KKT": self.optimum.kkt.status}
        primal, dual = self._raw_columns
        names = [*best, "solver", "time"]
        rows = [[name, primal.get(name), dual.get(name), best.get(name)] for name in names]
        notes = [f"An answer is optimal if every KKT condition holds to {tolerances.KKT:g}."]
        notes += ["Relative distances", *(f"  {name}: {d}" for name, d in self.distances.items())]
        if self.ok:
            notes.append("Primal and dual agree.")
        else:
            notes.append("cvxpy's raw answers do not agree with the verified optimum.")
        header = ("", "raw primal", "raw dual", "verified optimum")
        return Table(self.optimum._about.title, rows, header, notes + self.optimum.notes)


def compare(primal: Solution, dual: Solution) -> Comparison:
    """Set cvxpy's raw primal, its raw dual and the verified optimum side by side.

    Parameters
    ----------
    primal, dual : Solution
        From `solve_primal` and `solve_dual` on one problem.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> problem = svmqp.Classification([[-2], [3]], [-1, 1])
    >>> svmqp.compare(svmqp.solve_primal(problem), svmqp.solve_dual(problem)).ok
    True
    """
    for name, side in [("primal", primal), ("dual", dual)]:
        refuse_cvxpy(side)
        if getattr(getattr(side, "raw", None), "side", None) != name:
            raise InputError(f"{name} must be a result of solve_{name}")
    if not _same(primal.problem, dual.problem):
        raise InputError("primal and dual must be solutions of the same problem")
    refined = [side for side in (primal, dual) if side.raw and side.raw.refined]
    best = refined[0] if refined else solve(primal.problem, start=dual)
    raw_primal, raw_dual, optimum = map(Outline.of, (primal.raw, dual.raw, best))
    distances = {
        "primal to dual": distance(raw_primal, raw_dual, best),
        "primal to optimum": distance(raw_primal, optimum, best),
        "dual to optimum": distance(raw_dual, optimum, best),
    }
    return Comparison(primal, dual, best, distances)


def _column(raw: Raw) -> dict[str, Any]:
    """cvxpy's values by name. It leaves no α exactly on a bound, so it has no support to count."""
    # "optimal_inaccurate" means only that the solver fell short of the 15 digits that we ask for.
    finished = raw.status in ("optimal", "optimal_inaccurate")
    column: dict[str, Any] = {"solver": raw.solver if finished else f"{raw.solver}: {raw.status}"}
    column["time"] = f"{raw.seconds:.2g} s"
    if raw.candidate is None:
        return column
    with np.errstate(all="ignore"):
        report = full_report(raw.candidate)
        summary = dict(checked(raw.candidate, report, raw.solver)._summary())
    column |= {name: summary.get(name) for name in ("w", "b", "rho", "epsilon", "margin")}
    return column | {"objective": raw.objective, "KKT": _accuracy(report)}


def _accuracy(report: KKTReport) -> str:
    """The checker's verdict if it passes, and otherwise how nearly the KKT conditions hold."""
    if report.ok:
        return report.status
    worst = max(condition.residual + condition.error for condition in report.residuals)
    return f"holds to {report.holds_to:g}" if report.holds_to else f"holds to {worst:.2g}"


def _same(first: Problem, second: Problem) -> bool:
    """Whether two problems have the same data and the same primal."""
    names = ("kernel", "loss", "intercept", "intercept_scaling", "nu", "epsilon")
    if type(first) is not type(second) or first.X.shape != second.X.shape:
        return False
    if any(getattr(first, name, None) != getattr(second, name, None) for name in names):
        return False
    if (first.X != second.X).sum():
        return False
    if first._data.rounded or second._data.rounded:
        for name in ("X", "y")[: first._data.sides]:
            if (dense(first._given[name]) != dense(second._given[name])).any():
                return False
    if (
        not np.array_equal(first._data.kept, second._data.kept)
        or (costs(first) != costs(second)).any()
    ):
        return False
    if isinstance(first, TwoClasses):
        return np.array_equal(labels(first), labels(second))
    return np.array_equal(getattr(first, "y", 0), getattr(second, "y", 0))
