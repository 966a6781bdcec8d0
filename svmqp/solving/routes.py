"""The three routes to a verified optimum. Each goes on to exact arithmetic where it has to."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from svmqp import engine, limits, tolerances
from svmqp._util.arrays import Array, VectorLike
from svmqp.engine import Progress
from svmqp.errors import DegenerateError, NotVerifiedError, TooLargeError
from svmqp.kkt import Candidate, KKTReport, evaluate, full_report
from svmqp.kkt.given_gram import require_enough_digits
from svmqp.problems import OneClass, Problem, require_problem
from svmqp.problems.answer import finite_multipliers, is_unscaled, radius, resolution
from svmqp.problems.form import standard_form
from svmqp.problems.intercept import recover_offsets
from svmqp.problems.kernels import Linear
from svmqp.problems.tiles import one_blas_thread
from svmqp.solving.assembly import checked, proved
from svmqp.solving.distance import Outline, distance
from svmqp.solving.raw import run
from svmqp.solving.solution import Solution

if TYPE_CHECKING:
    from svmqp.exact.optimum import Optimum


FEATURE_CAP = 100
"""A polynomial's directions are capped at this many times the size from which w is nearly free."""


def solve(
    problem: Problem, start: Solution | VectorLike | None = None, progress: Progress | None = None
) -> Solution:
    """The verified optimum by the quickest route, which does not involve cvxpy.

    Parameters
    ----------
    problem : Problem
    start : Solution, or α of shape (n,), optional
        Where to begin, which changes only the time taken. Regression takes only a Solution.
    progress : function, optional
        Is called now and then with an estimate of the relative duality gap.

    Returns
    -------
    Solution

    Raises
    ------
    NotSeparableError, DegenerateError
        The problem has no optimum, or none that defines a boundary.
    NotVerifiedError
        No answer passed the checker or the prover.
    InputError
        A Gram matrix has too few digits to determine f.

    Examples
    --------
    >>> svmqp.solve(svmqp.Classification([[-2], [3]], [-1, 1])).w
    array([0.4])
    """
    require_problem(problem)
    alpha = None
    if isinstance(start, Solution):
        alpha = finite_multipliers(problem, start.alpha, start.alpha_star)
    elif start is not None:
        alpha = finite_multipliers(problem, start, None)
    solution = solve_from(problem, alpha, progress=progress)
    require_enough_digits(*solution.kkt.conditions)
    return solution


def solve_primal(problem: Problem, solver: str = "CLARABEL", refine: bool = True) -> Solution:
    """The optimum through the explicit primal QP.

    Parameters
    ----------
    problem : Problem
    solver : str
        Any QP solver that cvxpy has installed.
    refine : bool
        With False the Solution is cvxpy's answer as it came, and `kkt` says how good that is.

    Returns
    -------
    Solution
        Its `raw` is cvxpy's own answer.

    Examples
    --------
    >>> svmqp.solve_primal(svmqp.Classification([[-2], [3]], [-1, 1])).method
    'primal QP on CLARABEL, refined'
    """
    return _through_cvxpy(problem, "primal", solver, refine)


def solve_dual(problem: Problem, solver: str = "CLARABEL", refine: bool = True) -> Solution:
    """The optimum through the explicit dual QP.

    Parameters
    ----------
    problem, solver, refine
        As in `solve_primal`.

    Returns
    -------
    Solution

    Examples
    --------
    >>> svmqp.solve_dual(svmqp.Classification([[-2], [3]], [-1, 1])).alpha
    array([0.08, 0.08])
    """
    return _through_cvxpy(problem, "dual", solver, refine)


def _through_cvxpy(problem: Problem, side: str, solver: str, refine: bool) -> Solution:
    require_problem(problem)
    with np.errstate(all="ignore"):
        raw = run(problem, side, solver)
    method = f"{side} QP on {raw.solver}"
    if raw.candidate is None:
        # No status proves non-separability, so even refine=False has the question decided.
        failure = f"{method} gave no answer ({raw.status})"
        solution = solve_from(problem, None, f"{failure}; proximal Newton")
        if not refine:
            raise NotVerifiedError(
                f"the {failure}, although there is an optimum. Use refine=True, or another solver."
            )
    elif refine:
        solution = solve_from(problem, raw.candidate.alpha, f"{method}, refined")
        moved = distance(Outline.of(raw), Outline.of(solution), solution)
        if not moved.ok:
            far = f"{solution.method}; cvxpy's own answer was far off ({moved})"
            solution = replace(solution, method=far)
    else:
        assert raw.objective is not None
        with np.errstate(all="ignore"):
            solution = checked(raw.candidate, full_report(raw.candidate), f"{method}, not refined")
        solution = replace(solution, objective=raw.objective)
        raw = replace(raw, refined=False)
    require_enough_digits(*solution.kkt.conditions)
    return replace(solution, raw=raw)


def solve_from(
    problem: Problem,
    start: Array | None,
    method: str = "proximal Newton",
    progress: Progress | None = None,
) -> Solution:
    """Run the engine from multipliers of shape (m,), the checker, and if in doubt the prover.

    The answer is for the valid Gram matrix. Its `kkt` says whether it holds for the given one.
    """
    with np.errstate(all="ignore"), one_blas_thread:  # so that OpenBLAS always rounds alike
        candidate, stop = float_answer(problem, start, progress)
        report = full_report(candidate)
        error = _likely_error(candidate, report)
    if report.ok and (candidate.norm or not problem._has_rho):  # a ν model needs a w
        return _with_a_margin(_sharpened(candidate, report, error, method))
    left = f"errors up to {error:.1g}" if math.isfinite(error) else "values that overflow"
    failure = (
        f"{method} in float64 stopped because {stop.value}. That left {left} ({report.status})"
    )
    return _with_a_margin(_rescued(candidate, method, failure))


def _sharpened(candidate: Candidate, report: KKTReport, error: float, method: str) -> Solution:
    """An answer that has passed. If that was narrowly, and the problem is small, the exact one."""
    problem = candidate.problem
    if not _is_small(problem) or not (problem._data.rounded or error > tolerances.SHARP):
        return checked(candidate, report, method)
    if not problem._data.rounded and not problem.linear:  # the doubt may be the checker's own
        with np.errstate(all="ignore"), one_blas_thread:
            closer = evaluate(problem, candidate.alpha, tol=tolerances.SHARP, low=candidate.low)
            again = full_report(closer)
            if again.ok and _likely_error(closer, again) <= tolerances.SHARP:
                return checked(closer, again, method)
    with suppress(TooLargeError):
        return _exactly(problem, candidate.alpha, method)
    return checked(candidate, report, method)


def _rescued(candidate: Candidate, method: str, failure: str) -> Solution:
    """The exact optimum where float64 has met this `failure`, or else why there is none."""
    problem, degenerate = candidate.problem, _if_w_vanishes(candidate)
    if degenerate and (problem._data.kernel.precomputed or not _is_small(problem)):
        raise degenerate
    try:
        return _exactly(problem, _better_guess(candidate), method)
    except TooLargeError as error:
        raise degenerate or NotVerifiedError(f"{failure}, and {error} {_advice(problem)}") from None


def _exactly(problem: Problem, guess: Array, method: str) -> Solution:
    arithmetic = "exact rational" if problem.kernel.rational else "ball"
    optimum = exact_optimum(problem, guess, quick=True)
    return proved(optimum, f"{method}, then {arithmetic} arithmetic")


def _is_small(problem: Problem) -> bool:
    return max(len(problem._data.kept), problem._data.X.shape[1]) <= limits.EXACT_IF_IN_DOUBT


def float_answer(
    problem: Problem, start: Array | None = None, progress: Progress | None = None
) -> tuple[Candidate, engine.Stop]:
    """The engine's answer, evaluated but not yet judged, and why the engine stopped."""
    constraints = problem._constraints
    sign, zeros = constraints.sign, np.zeros(len(constraints.sign))
    # Measured from the best constant f, the levels lose no digits of an f that barely varies.
    constant = recover_offsets(problem, constraints, zeros, zeros[: len(problem._data.kept)])
    about_constant = replace(
        constraints, level=(constraints.level - sign * constant.b) + constant.shift
    )
    form = standard_form(problem, about_constant, problem._kernel_offset())

    def unit(beta: Array, lam: Array) -> float:
        b, shift = (lam.mean(), (lam[-1] - lam[0]) / 2) if len(lam) else (0, 0)
        return resolution(problem, beta, problem._unit(b or 1, shift))

    accuracy = engine.Accuracy(unit, 0 if problem.linear else _negligible(problem))
    beta = sign * start if start is not None and np.isfinite(start).all() else None
    with np.errstate(all="ignore"), one_blas_thread:
        result = engine.minimise(
            form, problem._data.kernel, problem._data.points, accuracy, beta, progress
        )
        w, b = result.w, None
        if w is not None and problem.intercept == "penalized":
            w, b = w[:-1], w[-1] * problem.intercept_scaling
        high, low = result.beta
        return evaluate(problem, np.abs(high), w, b, low=sign * low), result.stop


def exact_optimum(
    problem: Problem, guess: Array | None, decimal: bool = False, quick: bool = False
) -> "Optimum":
    """The optimum in exact arithmetic, starting from the float multipliers `guess`, shape (m,)."""
    from svmqp._util.rationals import Meter
    from svmqp.exact.optimum import find_optimum, in_rationals
    from svmqp.exact.pivots import Unbounded
    from svmqp.exact.separability import refuse, refuse_if_inseparable

    guess = guess if guess is not None and np.isfinite(guess).all() else None
    quick = quick or len(problem._data.kept) < limits.QUICK_ROWS
    meter = Meter(limits.QUICK_EXACT_WORK if quick else limits.EXACT_WORK)
    if problem.hard:
        refuse_if_inseparable(problem, guess, decimal, meter)
    try:
        optimum = find_optimum(problem, guess, decimal, meter)
    except Unbounded as unbounded:
        refuse(in_rationals(problem, decimal), unbounded.ray, problem._data.kept)
    if problem._has_rho and abs(optimum.certificate.objective) <= optimum.certificate.gap:
        raise _degenerate(problem, "the optimum is w = 0, in exact arithmetic")
    return optimum


def _better_guess(candidate: Candidate) -> Array:
    """Multipliers from which exact pivoting has less far to go.

    A polynomial of unscaled features is huge in some directions, where w costs next to nothing.
    Capping those gives a problem that float64 can solve, with nearly the same active set.
    """
    problem, kernel = candidate.problem, candidate.problem.kernel
    if kernel.linear or problem._has_rho:
        return candidate.alpha
    if kernel.dimension(problem.X.shape[1]) > limits.POLYNOMIAL_TERMS:
        return candidate.alpha
    axes, sizes, _ = np.linalg.svd(kernel.features(problem._data.points), full_matrices=False)
    cap = FEATURE_CAP * np.sqrt(len(axes) / min(problem._constraints.cost.max(), 1))
    if sizes[0] <= cap:
        return candidate.alpha
    form = standard_form(problem, problem._constraints, problem._kernel_offset())
    with np.errstate(all="ignore"), one_blas_thread:
        tame = engine.minimise(form, Linear(), axes * np.minimum(sizes, cap), engine.Accuracy())
    return np.asarray(np.abs(tame.beta.high))


def _likely_error(candidate: Candidate, report: KKTReport) -> float:
    """The worst residual or relative error of the objective, with rounding at its usual size."""
    conditions = report.residuals
    in_objective = candidate.alpha @ candidate.error / (abs(candidate.objective) or 1)
    bound = max(in_objective, *(condition.error for condition in conditions))
    # A one-class f can be far smaller than the ρ that is taken from it.
    f_size = np.ptp(candidate.products) if isinstance(candidate.problem, OneClass) else math.inf
    f_size = f_size or tolerances.TINY
    in_f = tolerances.UNIT_ROUNDOFF * abs(candidate.function.offset) / float(f_size)
    return float(max(c.residual for c in conditions) + tolerances.USUAL_ROUNDING * bound + in_f)


def _negligible(problem: Problem) -> float:
    """The ρ below which a ν model's w is lost in the rounding of K. Other models have none."""
    if not problem._has_rho:
        return 0.0
    total = problem._constraints.budget or problem._constraints.balance
    return float(tolerances.ON_BOUND * total * np.median(problem._data.diagonal))


def _if_w_vanishes(candidate: Candidate) -> DegenerateError | None:
    """The error for a ν model whose w is lost in rounding. No optimum's w is longer than α's."""
    problem, constraints = candidate.problem, candidate.problem._constraints
    most = math.sqrt(_negligible(problem) * (constraints.budget or constraints.balance))
    if not problem._has_rho or not candidate.norm <= most:
        return None
    return _degenerate(problem, f"‖w‖ is under {most:.1g}, which float64 cannot resolve")


def _with_a_margin(solution: Solution) -> Solution:
    """The solution, unless it is a ν model's whose margin comes from the rounding of X alone."""
    problem = solution.problem
    if not problem._has_rho:
        return solution
    if not solution.norm and not problem._data.diagonal.any():
        raise _degenerate(problem, "every φ(x) is 0, and so is w")
    lengths = np.sqrt(problem._data.by_input_row(problem._data.diagonal)[0, solution.support])
    if solution.margin <= tolerances.LEAST_MARGIN * lengths.max():
        how = f"its margin of {solution.margin:.1g} is no more than the rounding of X to float64"
        raise _degenerate(problem, how)
    return solution


def _advice(problem: Problem) -> str:
    """What would make this problem easier for float64."""
    if problem._constraints.squared and _barely_varies(problem):
        return "It helps to raise C, or to standardize X."
    remedies = ["standardize X"] if is_unscaled(problem) else []
    if problem._data.repaired:
        remedies += ["compute K in float64", "standardize the features", "pass the features"]
    if problem.kernel.power > 1 and radius(problem) > 1:
        remedies.append("lower gamma or the degree")
    if problem.kernel.radial:
        remedies.append("raise gamma")
    if problem._has_rho:
        remedies.append("raise nu")
    else:
        remedies.append("use a finite C" if problem.hard else "lower C")
    return f"It helps to {', or to '.join(remedies)}."


def _barely_varies(problem: Problem) -> bool:
    """Whether C·K is so small that w·φ(x) is lost in the rounding of the slacks."""
    reach = radius(problem) ** 2 * problem._constraints.cost.sum()
    return bool(reach * tolerances.SHARP < tolerances.UNIT_ROUNDOFF)


def _degenerate(problem: Problem, how: str) -> DegenerateError:
    return DegenerateError(
        f"nu = {float(problem._given['nu']):g} is degenerate for these data: {how}. The reduced "
        "convex hulls meet, or all but meet; with one class, its hull and the origin. Use a larger "
        "nu or another kernel."
    )
