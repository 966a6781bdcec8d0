"""Whether a dual derived by hand has its primal's optimum, and if not, what the slip may be."""

from dataclasses import dataclass
from fractions import Fraction

import cvxpy as cp

from svmqp import tolerances
from svmqp._util.display import Printable, Table
from svmqp._util.rationals import fraction
from svmqp.convex.proof import Proof, height, prove, spelled
from svmqp.errors import InputError

SIMPLE = 12
"""A whole number up to this, or its reciprocal, could be a constant in a formula. So could any
fraction that is far shorter than the optimum."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """The proofs of a `primal` and of its supposed `dual`."""

    primal: Proof
    dual: Proof

    @property
    def ok(self) -> bool:
        """Whether one minimises, the other maximises, and both have the same finite optimum.

        An infeasible primal shows nothing: any unbounded problem would match it.
        """
        equal = self.primal.objective == self.dual.objective
        return self._opposite and self.primal.status == "optimal" and equal

    @property
    def _opposite(self) -> bool:
        return self.primal.form.sense != self.dual.form.sense

    @property
    def hints(self) -> tuple[str, ...]:
        """What would explain a disagreement. Two values cannot show which of these is the cause."""
        if self.ok:
            return ()
        P, D = self.primal.objective, self.dual.objective
        hints = [] if self._opposite else ["One should minimise and the other maximise."]
        if isinstance(P, float):
            hints.append(f"The primal is {self.primal.status}. Try data that give it an optimum.")
        elif self.dual.status == "unbounded":
            hints.append(
                "The dual is unbounded, which means a missing constraint. Each primal variable "
                "that is not squared gives one, and so does the sign of an inequality's multiplier."
            )
        elif isinstance(D, float):
            hints.append("The dual is infeasible: a constraint is wrong, or should not be there.")
        elif P != D:
            hints += self._difference(P, D)
        return tuple(hints)

    def _difference(self, P: Fraction, D: Fraction) -> list[str]:
        if abs(P - D) <= Fraction(tolerances.CONVEX_ROUNDED) * abs(P):
            return [
                "They differ by no more than rounding. If NumPy or Python computed a constant, "
                "such as 1 / (2 * C) or X @ X.T, compute it in cvxpy, or use whole numbers."
            ]
        if D == -P:
            return ["The dual's value is minus the primal's: its objective may be negated."]

        def is_simple(value: Fraction) -> bool:
            small = 1 in (abs(value.numerator), value.denominator) and height(value) <= SIMPLE
            return small or height(value) ** 2 <= height(P)

        hints = []
        if P and D and is_simple(D / P):
            hints.append(f"The dual's value is the primal's times {spelled(D / P)}: a lost factor?")
        if is_simple(D - P) or abs(D - P) in (
            self._constant(self.primal),
            self._constant(self.dual),
        ):
            hints.append(
                f"The dual's value is the primal's plus {spelled(D - P)}: a lost constant?"
            )
        if self._opposite and self.primal.form.sense * (D - P) > 0:
            hints.append("Weak duality is broken: a constraint is too loose, or a term is wrong.")
        elif self._opposite:
            hints.append("A duality gap is left: a constraint is too tight, or a term is wrong.")
        return hints

    @staticmethod
    def _constant(proof: Proof) -> Fraction:
        return Fraction(abs(fraction(proof.form.r)))

    def __bool__(self) -> bool:
        return self.ok

    def _table(self) -> Table:
        """Both values, and the hints."""
        sides = {"primal": self.primal, "dual": self.dual}
        rows = [(name, proof.status, spelled(proof.objective)) for name, proof in sides.items()]
        notes = [*self.hints, *(self.primal.notes or self.dual.notes)]
        if self.primal.status != "optimal":
            return Table("This instance shows nothing about the dual", rows, notes=notes)
        if not self.ok:
            return Table("Primal and dual do not agree", rows, notes=notes)
        notes.append("One instance is evidence, not a derivation. Try others.")
        if self.primal.objective == 0:
            notes.append("This value is weak evidence, as it hides a wrong factor.")
        return Table("Primal and dual agree exactly", rows, notes=notes)


def compare(primal: cp.Problem, dual: cp.Problem, decimal: bool = True) -> Comparison:
    """Prove both problems, and say whether strong duality, P* = D*, holds between them.

    Agreement on one instance is evidence, not a derivation: a wrong constraint goes unseen on data
    that leave it inactive. Call this on many small instances.

    Parameters
    ----------
    primal, dual : cvxpy.Problem
        Convex QPs or LPs, which need not have been solved.
    decimal : bool
        As in `prove`.

    Returns
    -------
    Comparison
        With `ok`, `hints`, and the proofs `primal` and `dual`.

    Examples
    --------
    >>> x, a = cp.Variable(), cp.Variable(nonneg=True)
    >>> primal = cp.Problem(cp.Minimize(x**2), [x >= 1])
    >>> svmqp.convex.compare(primal, cp.Problem(cp.Maximize(a - a**2 / 4))).ok
    True
    """
    proofs = []
    for name, problem in (("primal", primal), ("dual", dual)):
        try:
            proofs.append(prove(problem, decimal))
        except InputError as error:
            raise error.with_message(f"in the {name}, {error}") from None
    return Comparison(*proofs)
