"""A cvxpy problem with named parts, its formulas, and how to solve it well enough to check."""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array
from svmqp.errors import InputError, NotVerifiedError
from svmqp.problems import NuClassification, NuRegression, OneClass, Problem
from svmqp.qp.polish import PolishedClarabel

_WARNINGS = threading.RLock()  # the filters belong to the process, so one thread changes them


@dataclass(frozen=True)
class QP:
    """A cvxpy `problem`. Its variables and constraints are attributes, and listed in `parts`.

    `latex` states it in formulas, which Jupyter typesets.
    """

    problem: cp.Problem
    parts: dict[str, Any]
    latex: str

    def solve(self, solver: str = "CLARABEL", **options: Any) -> float:
        """Give the variables their optimal values, and return the objective's.

        The solver is asked for the accuracy that `check_kkt` needs, unless `options` say otherwise.
        If it breaks down there, it is run again with less. As in cvxpy, the value is infinite if
        the solver finds the QP infeasible or unbounded, and `problem.status` tells which.
        """
        if not _run(self.problem, _qp_solver(solver), options):
            raise NotVerifiedError(f"{solver} broke down on this QP. svmqp.solve does without it.")
        if self.problem.status in cp.settings.SOLUTION_PRESENT:
            if "alpha" in self.parts:
                self.alpha.value = _without_noise(self.alpha.value)
            else:
                self.margin.save_dual_value(_without_noise(self.margin.dual_value))
        return float(self.problem.value)

    def __getattr__(self, name: str) -> Any:
        if name != "parts" and name in self.parts:
            return self.parts[name]
        raise AttributeError(f"this QP has no part named {name!r}")

    def __repr__(self) -> str:
        return f"QP({', '.join(self.parts)})"

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def _without_noise(alpha: Array) -> Array:
    """α with 0 for rounding noise, which would be all of w if every support vector is x = 0."""
    return np.where(np.abs(alpha) < tolerances.ON_BOUND * np.max(alpha), 0, alpha)


def _run(problem: cp.Problem, solver: str, options: dict[str, Any]) -> bool:
    """Solve at the best accuracy at which the solver does not break down, if there is one."""
    method = PolishedClarabel() if solver == "CLARABEL" else solver
    for accuracy in [*tolerances.SOLVER_ACCURACY.get(solver, []), {}]:
        settings = {"warm_start": False} | accuracy | options  # a warm start keeps old settings
        try:
            with _WARNINGS, warnings.catch_warnings():  # the checker has the last word on accuracy
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                problem.solve(solver=method, **settings)
        except cp.SolverError:
            continue
        return True
    return False


def _qp_solver(solver: str) -> str:
    """The solver's name in cvxpy, if it is installed and takes a quadratic objective."""
    name = str(solver).upper()
    if name == "CLARABEL":
        return name
    if name not in (installed := cp.installed_solvers()):
        raise InputError(f"solver {name!r} is not installed. Choose from {', '.join(installed)}.")
    try:
        cp.Problem(cp.Minimize(cp.square(x := cp.Variable())), [x >= 1]).get_problem_data(name)
    except cp.SolverError:
        raise InputError(f"solver {name!r} does not solve quadratic programs") from None
    return name


_SYMBOLS = {
    "w": "w",
    "b": "b",
    "rho": r"\rho",
    "xi": r"\xi",
    "xi_star": r"\xi^*",
    "alpha": r"\alpha",
    "alpha_star": r"\alpha^*",
}
_CONSTRAINTS = {
    "nonnegative": r"\xi_i \ge 0",
    "nonnegative_star": r"\xi^*_i \ge 0",
    "no_intercept": "b = 0",
    "lower": r"\alpha_i \ge 0",
    "lower_star": r"\alpha^*_i \ge 0",
    "upper": r"\alpha_i \le C_i",
    "upper_star": r"\alpha^*_i \le C_i",
}


def formulas(problem: Problem, parts: Sequence[str], soft: bool) -> str:
    """The LaTeX of the QP that has these named `parts`. Without `soft` it is a hard margin's."""
    variables = [_SYMBOLS[name] for name in parts if name in _SYMBOLS]
    if "w" in parts:
        goal, (objective, constraints) = "minimise", _primal(problem, soft)
        if isinstance(problem, NuRegression):
            variables.append(r"\varepsilon")
    else:
        goal, (objective, constraints) = "maximise", _dual(problem, soft)
    constraints |= _CONSTRAINTS
    lines = r" \\ & ".join(constraints[name] for name in parts if name in constraints)
    head = rf"\underset{{{', '.join(variables)}}}{{\text{{{goal}}}}} \quad & {objective}"
    return rf"\begin{{aligned}} {head} \\ \text{{subject to}} \quad & {lines} \end{{aligned}}"


def _primal(problem: Problem, soft: bool) -> tuple[str, dict[str, str]]:
    wx = r"w \cdot x_i" if problem.linear else r"w \cdot \varphi(x_i)"
    power = "^2" if problem.loss.startswith("squared") else ""
    objective, slack = r"\frac{1}{2} \lVert w \rVert^2", ""
    if problem.intercept == "penalized":
        objective += r" + \frac{1}{2} (b / S)^2"
    if problem.is_regression:
        objective += rf" + \sum_i C_i (\xi_i{power} + (\xi^*_i){power})"
        if isinstance(problem, NuRegression):
            objective += r" + \nu \varepsilon \sum_i C_i"
        return objective, {
            "margin": rf"y_i - ({wx} + b) \le \varepsilon + \xi_i",
            "margin_star": rf"({wx} + b) - y_i \le \varepsilon + \xi^*_i",
        }
    if soft:
        objective, slack = objective + rf" + \sum_i C_i \xi_i{power}", r" - \xi_i"
    if isinstance(problem, OneClass):
        return objective + r" - \rho", {"margin": rf"{wx} \ge \rho{slack}"}
    if isinstance(problem, NuClassification):
        return objective + r" - \nu \rho", {"margin": rf"y_i ({wx} + b) \ge \rho{slack}"}
    return objective, {"margin": rf"y_i ({wx} + b) \ge 1{slack}"}


def _dual(problem: Problem, soft: bool) -> tuple[str, dict[str, str]]:
    coef, gain, total = r"\alpha_# y_#", r"\sum_i \alpha_i", "0"
    squares, budget = r"\alpha_i^2", r"\sum_i \alpha_i = \nu"
    if problem.is_regression:
        coef, both = r"(\alpha_# - \alpha^*_#)", r"\sum_i (\alpha_i + \alpha^*_i)"
        squares, budget = r"\alpha_i^2 + (\alpha^*_i)^2", rf"{both} = \nu \sum_i C_i"
        gain = r"\sum_i y_i (\alpha_i - \alpha^*_i)"
        if not isinstance(problem, NuRegression):
            gain += rf" - \varepsilon {both}"
    elif isinstance(problem, OneClass):
        coef, gain, total = r"\alpha_#", "", "1"
    elif isinstance(problem, NuClassification):
        gain = ""
    c_i, c_j = coef.replace("#", "i"), coef.replace("#", "j")
    K = r"(x_i \cdot x_j)" if problem.linear else "K(x_i, x_j)"
    objective = rf"{gain} - \frac{{1}}{{2}} \sum_i \sum_j {c_i} \, {c_j} \, {K}"
    if problem.intercept == "penalized":
        objective += rf" - \frac{{S^2}}{{2}} \left( \sum_i {c_i} \right)^2"
    if soft and problem.loss.startswith("squared"):
        objective += rf" - \sum_i \frac{{{squares}}}{{4 C_i}}"
    return objective, {"balance": rf"\sum_i {c_i} = {total}", "budget": budget}
