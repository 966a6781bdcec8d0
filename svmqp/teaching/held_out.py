"""The leave-one-out error of a C-SVM, in exact arithmetic."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from svmqp import limits
from svmqp._util.arrays import Array
from svmqp._util.display import Printable, Table
from svmqp._util.rationals import Meter, fraction, rational, to_float
from svmqp.errors import InputError, NotVerifiedError
from svmqp.exact.optimum import Optimum, find_optimum
from svmqp.problems import Classification, Problem
from svmqp.solving.path import rational_c_svm
from svmqp.solving.proof import listed, prove, scope
from svmqp.teaching.marker import holds_rounded_numbers

LAST_BITS = "Some numbers are no short decimals, so a last bit may have decided a tie."


@dataclass(frozen=True, repr=False)
class LeaveOneOut(Printable):
    """How each row fares under the SVM of all the others. A row of weight k is k copies.

    `errors` are the rows with yᵢf(xᵢ) < 0 for every optimal b, and `rate` is their share of the
    copies. `undecided` rows lie on the boundary for some optimal b, and `worst_rate` counts them
    too. `bound` is the support vectors' share, which `rate` cannot pass. It is None if leaving a
    row out changes the class weights.
    """

    errors: tuple[int, ...]
    undecided: tuple[int, ...]
    rate: Fraction
    worst_rate: Fraction
    bound: Fraction | None
    _scope: str = ""
    _rounded: bool = False

    def _table(self) -> Table:
        rows: list[tuple[str, object]] = [("misclassified rows", listed(self.errors))]
        rows += [("rate", str(self.rate))]
        if self.undecided:
            rows += [("undecided, by a tie or by b", listed(self.undecided))]
            rows += [("rate if those are wrong", str(self.worst_rate))]
        rows += [("support vector bound", self.bound)]
        return Table(
            f"Exact leave-one-out{self._scope}", rows, notes=[LAST_BITS] if self._rounded else []
        )


def leave_one_out(problem: Problem) -> LeaveOneOut:
    """Classify each row by the exact optimum of all the other rows, at the same C.

    Parameters
    ----------
    problem : Classification
        With the hinge loss, and any kernel but RBF. Sample weights count copies, of which one is
        left out at a time. So they must be whole, and each class needs two copies or more.

    Returns
    -------
    LeaveOneOut

    Examples
    --------
    >>> problem = svmqp.Classification([[0], [1], [2], [7]], [-1, -1, 1, 1], C=10)
    >>> result = svmqp.leave_one_out(problem)
    >>> result.errors, result.undecided, result.rate
    ((2,), (1,), Fraction(1, 4))
    """
    problem = rational_c_svm(problem, "leave_one_out")
    kept, copies = problem._data.kept, _copies(problem)
    whole, meter = prove(problem).optimum, Meter(limits.EXACT_WORK)

    # Leaving a row out cannot lower its loss, and changes nothing if it is beyond the margin.
    # Neither holds if the other rows' prices change. Chapter 20 shows why.
    repriced = problem.class_weight == "balanced" and not problem.hard
    least = _margins(whole, whole).min(axis=0)
    again = ((least >= 0) & (least <= 1)) | repriced
    wrong, doubtful = least < 0, least < 0
    for k in np.flatnonzero(again):
        held_out = _margins(whole, _without(whole, copies, kept[k], meter))[:, k]
        wrong[k], doubtful[k] = held_out.max() < 0, held_out.min() <= 0

    def share(chosen: Array) -> Fraction:
        return Fraction(copies[kept[chosen]].sum(), copies[kept].sum())

    errors, undecided = (tuple(kept[rows].tolist()) for rows in (wrong, doubtful & ~wrong))
    bound = None if repriced else share(whole.beta != 0)
    caveats = scope(whole.exact), holds_rounded_numbers(problem)
    return LeaveOneOut(errors, undecided, share(wrong), share(doubtful), bound, *caveats)


def _copies(problem: Classification) -> Array:
    """The sample weights as Fractions that are whole, shape (n,)."""
    weights = rational(problem._given["sample_weight"], decimal=True)
    copies, kept = np.array([fraction(weight) for weight in weights]), problem._data.kept
    if len(broken := kept[copies[kept] % 1 != 0]):
        raise InputError(f"sample_weight counts copies here, but is not whole at row {broken[0]}")
    if min(copies[kept][problem.signs[kept] == sign].sum() for sign in (-1, 1)) < 2:
        raise InputError("leave_one_out needs two rows of each class, so that one can be left out")
    return copies


def _without(whole: Optimum, copies: Array, row: int, meter: Meter) -> Optimum:
    """The optimum with one copy of `row` fewer. The search starts from the `whole` problem's."""
    problem, fewer = whole.exact.problem, copies.copy()
    fewer[row] -= 1
    rest = problem.replace(sample_weight=fewer)
    if rest._data.repaired:  # the optimum of a K that was moved could break a tie wrongly
        raise NotVerifiedError(f"without row {row}, K is a kernel matrix only up to rounding")
    stays = np.isin(problem._data.kept, rest._data.kept)
    alpha, upper = np.abs(whole.beta[stays]), whole.exact.constraints.upper[stays]
    start = np.where(alpha == upper, rest._constraints.upper, to_float(alpha))
    return find_optimum(rest, start, decimal=True, meter=meter)


def _margins(whole: Optimum, optimum: Optimum) -> Array:
    """yᵢf(xᵢ) at the `whole` problem's rows, for both ends of `optimum`'s b. Shape (2, m)."""
    exact = whole.exact
    rows = np.searchsorted(exact.problem._data.kept, optimum.exact.problem._data.kept)
    products = exact.gram.times(rows, optimum.beta) - exact.form.constant * optimum.beta.sum()
    return np.array([exact.form.target * (products + b) for b in optimum.offsets.b_interval])
