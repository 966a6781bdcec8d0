"""Steps 1 to 7 of a worked solution, from the data to the KKT table."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from svmqp import limits
from svmqp._util.rationals import fraction, matrix, rational
from svmqp.problems import NuRegression, OneClass, Regression
from svmqp.problems.classification import TwoClasses
from svmqp.problems.form import finite
from svmqp.problems.kernels import RBF, Polynomial
from svmqp.teaching import document
from svmqp.teaching.attempt import Attempt
from svmqp.teaching.document import (
    Block,
    Formulas,
    Grid,
    Heading,
    Label,
    Paragraph,
    high,
    low,
    total,
    vector,
)

WRITTEN_OUT = 6
"""Multipliers up to which αᵀQα is written term by term. That makes 21 terms."""


class Statement:
    """Writes out a problem. `rows[k]` is the input row of constraint k, and `alphas[k]` its α."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.exact = attempt, attempt.exact
        self.problem, self.constraints = self.exact.problem, self.exact.constraints
        self.rows = self.problem._data.kept[self.exact.form.rows].tolist()
        self.stars = [
            "" if k < len(self.problem._data.kept) else "*" for k in range(len(self.rows))
        ]
        self.alphas, self.slacks = (
            [f"{name}{low(row)}{star}" for row, star in zip(self.rows, self.stars)] for name in "αξ"
        )
        # The constraints call ρ the shift, and ε minus the shift.
        self.shift, self.direction = (
            ("ε", -1) if isinstance(self.problem, NuRegression) else ("ρ", 1)
        )
        self.boxed = bool(finite(self.constraints.upper).all())
        self.has_shift = int(self.constraints.budget is not None)

    def number(self, value: Any) -> str:
        """A result: a fraction, or under RBF a decimal unless it is a simple fraction."""
        if isinstance(value, float):
            return "∞" if value > 0 else "-∞"
        value = rational(0) + value
        if self.exact.gram.bits:  # drop the digits that are only rounding
            simple = rational(fraction(value).limit_denominator(10**9))
            value = simple if abs(value - simple) <= self.attempt.noise else value
        return document.number(value)

    def datum(self, value: Any) -> str:
        """A number that comes straight from the data, and so is a decimal if they are."""
        return document.datum(rational(0) + value)

    def total(self, coefficients: Iterable[Any], names: Iterable[str]) -> str:
        """Σ coefficient·name, for coefficients that come from the data."""
        return total(zip(map(self.datum, coefficients), names))

    def data(self) -> Iterator[Block]:
        """The rows, the kernel and the parameters."""
        problem, kept = self.problem, self.problem._data.kept
        columns: list[list[str]] = [["row", *map(str, kept)]]
        if not problem.kernel.precomputed:
            names: list[str] = [Label(name) for name in problem.feature_names or ()]
            for j, values in enumerate(rational(problem._given["X"][kept], True).T):
                name = names[j] if names else f"$x{low(j + 1)}$"
                columns.append(column(name, map(self.datum, values)))
        if isinstance(problem, TwoClasses):
            columns.append(["label", *map(Label, problem.y[kept])])
            columns.append(column("$y$", ("+1" if y > 0 else "-1" for y in self.constraints.sign)))
        elif problem.is_regression:
            columns.append(
                column("$y$", map(self.datum, rational(problem._given["y"][kept], True)))
            )
        if not problem.hard:
            columns.append(
                column("cost of slack", map(self.datum, self.constraints.cost[: len(kept)]))
            )
        text = "Rows count from 0, and features from 1. The problem has " + self._kernel()
        for name, symbol in [("C", "C"), ("nu", "ν"), ("epsilon", "ε")]:
            if name in problem._given and not problem.hard:
                text += f" and ${symbol} = {self.datum(rational(problem._given[name], True))}$"
        text += " and a hard margin." if problem.hard else "."
        if self.exact.gram.origin is not None:  # as for K(x, z) = x·z − 1
            text += (
                " This $K$ is positive semidefinite only where the coefficients of $f$ sum to 0, "
                "which the dual requires. No feature map $φ$ gives it, so below, the product of "
                "$φ(x)$ and $φ(z)$ stands for $K(x, z)$."
            )
        if len(kept) < problem.n:
            text += " Rows of weight 0 are left out."
        yield Heading("1. The data")
        yield Paragraph(text)
        if len(columns) > 1:
            yield Grid(columns)

    def _kernel(self) -> str:
        kernel = self.problem.kernel
        if isinstance(kernel, Polynomial):
            gamma, coef0 = rational(kernel.gamma, True), rational(kernel.coef0, True)
            inner = self.total([gamma, coef0], ["x·z", ""])
            return f"$K(x, z) = φ(x)·φ(z) = ({inner}){high(kernel.degree)}$"
        if isinstance(kernel, RBF):
            exponent = self.total([-rational(kernel.gamma, True)], ["‖x - z‖²"])
            return f"$K(x, z) = φ(x)·φ(z) = exp({exponent})$"
        if kernel.linear:
            return "$K(x, z) = x·z$"
        K = "$K(x, z) = φ(x)·φ(z)$" if self.exact.gram.origin is None else "$K(x, z)$"
        if kernel.tabulated:
            how = "exactly" if kernel.closed_form else "as it computed them"
            return f"your own {K} (its values are taken {how})"
        return f"a given {K}"

    def primal(self) -> Iterator[Block]:
        """The objective, and one constraint to a line."""
        problem, constraints, soft = self.problem, self.constraints, int(not self.problem.hard)
        weights = [f"w{low(j + 1)}" for j in range(problem.X.shape[1])]
        norm = f"({' + '.join(w + '²' for w in weights)})" if problem.linear else "‖w‖²"
        terms = [(1, "½" + norm), (constraints.balance, "b")]
        terms += [(1 / (2 * self.exact.form.constant), "b²")] if self.exact.form.constant else []
        terms += [(-self.direction * constraints.budget, self.shift)] if self.has_shift else []
        if soft:
            power = "²" if constraints.squared else ""
            terms += [(cost, xi + power) for cost, xi in zip(constraints.cost, self.slacks)]
        has_b, lines = int(problem.intercept != "none"), []
        for k, x in enumerate(self.exact.gram.X[self.exact.form.rows]):
            left = [*x, has_b] if problem.linear else [1, has_b]
            names = weights if problem.linear else [f"w·{self.image(k)}"]
            right = [constraints.level[k], self.direction * self.has_shift, -soft]
            lines.append(
                f"{self.total([int(constraints.sign[k]) * c for c in left], [*names, 'b'])} ≥ "
                + self.total(right, ["", self.shift, self.slacks[k]])
            )
        if soft:
            lines.append(f"{', '.join(self.slacks)} ≥ 0")
        f = ("w·x" if problem.linear else "w·φ(x)") + (" + b" if has_b else "")
        yield Heading("2. The primal")
        yield Paragraph(f"With $f(x) = {f}$, each row asks for {self._demand()}.")
        yield Formulas([("minimise", self.total(*zip(*terms))), *captioned("subject to", lines)])

    def _demand(self) -> str:
        if isinstance(self.problem, Regression | NuRegression):
            return "$f(x) ≥ y - ε - ξ$ and $-f(x) ≥ -y - ε - ξ*$"
        if isinstance(self.problem, OneClass):
            return "$f(x) ≥ -ξ$, and $ρ = -b$"
        return f"$y f(x) ≥ {'ρ' if self.has_shift else 1}{'' if self.problem.hard else ' - ξ'}$"

    def image(self, k: int) -> str:
        """The point of constraint k in feature space."""
        if self.problem._data.gram is not None:
            return f"φ(x{low(self.rows[k])})"
        x = self.exact.gram.X[self.exact.form.rows[k]]
        return ("" if self.problem.linear else "φ") + vector(map(self.datum, x))

    def dual(self) -> Iterator[Block]:
        """The matrix Q, the objective, the equalities and the box."""
        constraints, Q, alphas = self.constraints, self.attempt.Q, self.alphas
        entry = "K(xᵢ, xⱼ)"
        if self.exact.form.constant:
            entry = f"({entry} + {self.datum(self.exact.form.constant)})"
        if isinstance(self.problem, TwoClasses):
            entry = "yᵢyⱼ" + entry
        text = f"$Qᵢⱼ = {entry}$"
        if self.problem.is_regression:
            text += ", negated between an $α$ and an $α*$"
        if constraints.squared:
            text += ", and the squared loss adds half the cost's inverse to the diagonal"
        yield Heading("3. The dual")
        yield Paragraph(f"Each constraint gets a multiplier. They meet in the matrix {text}:")
        names = [f"${name}$" for name in alphas]
        yield Grid([["$Q$", *names], *(column(n, map(self.datum, q)) for n, q in zip(names, Q))])

        quadratic = " Σᵢⱼ Qᵢⱼαᵢαⱼ"
        if len(Q) <= WRITTEN_OUT:
            pairs = list(zip(*np.triu_indices(len(Q))))
            products = [alphas[i] + ("²" if i == j else alphas[j]) for i, j in pairs]
            quadratic = f"({self.total([Q[i, j] * (2 - int(i == j)) for i, j in pairs], products)})"
        lines = [f"{self.total(e, alphas)} = {self.datum(t)}" for e, t in self.attempt.equalities]
        for bound in dict.fromkeys(constraints.upper):
            members = ", ".join(a for a, upper in zip(alphas, constraints.upper) if upper == bound)
            lines.append(f"0 ≤ {members} ≤ {self.datum(bound)}" if self.boxed else f"{members} ≥ 0")
        objective = self.total([*constraints.level, -1], [*alphas, "½" + quadratic])
        yield Formulas([("maximise", objective), *captioned("subject to", lines)])


def column(head: str, formulas: Iterable[str]) -> list[str]:
    """A column of a Grid whose cells are formulas."""
    return [head, *(f"${formula}$" for formula in formulas)]


def captioned(caption: str, formulas: Iterable[str]) -> list[tuple[str, str]]:
    """Lines for Formulas, of which the first has the caption."""
    return [("" if i else caption, formula) for i, formula in enumerate(formulas)]


class Working(Statement):
    """Writes out an attempt at the problem."""

    def active_set(self, guessed: bool) -> Iterator[Block]:
        """Which multipliers are free, at their bound, and 0."""
        free, bounded = self.attempt.free, self.attempt.bounded
        rest = [k for k in range(len(self.rows)) if k not in free + bounded]
        text = (
            "This is the one step that takes a search. Step 7 proves that it found the right set."
        )
        if guessed:
            text = f"The guess is that the support vectors are {self.named(free + bounded)}."
            if self.boxed:
                text += " The best answer on those rows alone says which are at their bound."
        groups = [
            ("on the margin", free, ", ".join(self.alphas[k] for k in free)),
            ("at the bound", bounded, self.values(bounded)),
            ("inactive", rest, ", ".join(self.alphas[k] for k in rest) + " = 0"),
        ]
        yield Heading("4. The active set")
        yield Paragraph(text)
        yield Formulas([(caption, formula) for caption, members, formula in groups if members])

    def system(self, solvable: bool) -> Iterator[Block]:
        """The equations, and their solution."""
        (A, right), free, found = self.attempt.system, self.attempt.free, self.attempt.offsets
        count = len(self.attempt.equalities)
        yield Heading("5. The linear system")
        if not free:
            yield Paragraph("No multiplier is free, so there is nothing to solve.")
            return
        names = [*(self.alphas[k] for k in free), *("b", self.shift)[:count]]
        left = np.hstack([A[:, count:], A[:, :count] * [1, self.direction][:count]])
        captions = [f"row {self.rows[k]}" for k in free] + ["equality"] * count
        yield Paragraph(
            "A row on the margin meets its constraint exactly, which gives an equation with "
            "coefficients from $Q$." + (" The dual supplies the rest." if count else "")
        )
        equations = (f"{self.total(a, names)} = {self.datum(r)}" for a, r in zip(left, right))
        yield Formulas(list(zip(captions, equations)))
        if not solvable:
            text = "There is no solution. The best answer on these rows alone has:"
        elif matrix(A).rank() < len(A):
            text = "There are many solutions. One is:"
        else:
            text = "The solution is:"
        offsets = [f"b = {self.number(found.b)}", self._shift()][:count]
        yield Paragraph(text)
        yield Formulas([("", ", ".join([self.values(free), *offsets]))])

    def recovery(self) -> Iterator[Block]:
        """α in full, w and b, and a polynomial kernel's f."""
        problem, alpha, found = self.problem, self.attempt.alpha, self.attempt.offsets
        beta, b, lines = self.constraints.sign * alpha, self.number(found.b), []
        for name, values in zip(("α", "α*"), problem._data.by_input_row(alpha)):
            lines.append(f"{name} = {vector(map(self.number, values))}")
        lines.append("w = " + total((self.number(c), self.image(k)) for k, c in enumerate(beta)))
        if problem.linear:
            w = self.exact.gram.combine(self.exact.form.rows, beta)
            lines.append(f"w = {vector(map(self.number, w))}")
        lines.append(f"b = {b}")
        if self.has_shift:
            lines.append(self._shift())
        coefficient = "αᵢyᵢ" if isinstance(problem, TwoClasses) else "αᵢ"
        coefficient = "(αᵢ - αᵢ*)" if problem.is_regression else coefficient
        text = f"Stationarity gives $w = Σᵢ {coefficient}{'xᵢ' if problem.linear else 'φ(xᵢ)'}$"
        if self.exact.form.constant:
            text += f" and $b = {self.total([self.exact.form.constant], ['Σᵢ ' + coefficient])}$"
        if not self.attempt.free and self.attempt.equalities and not self.attempt.faults:
            least, most = map(self.number, found.b_interval)
            text += f". No equation fixes $b$, but step 7 allows ${least} ≤ b ≤ {most}$"
        yield Heading("6. The weights and the intercept")
        yield Paragraph(text + ".")
        yield Formulas(captioned("", lines))
        kernel, d = problem.kernel, problem.X.shape[1]
        if not kernel.linear and kernel.dimension(d) <= limits.POLYNOMIAL_TERMS:
            terms, coef, exactly = [], problem._data.per_row(beta), partial(rational, decimal=True)
            for powers, c, m in kernel.monomials(self.exact.gram.X, exactly):
                name = "".join(f"x{low(j)}{high(power)}" for j, power in powers.items())
                terms.append((self.number(c * (coef @ m) + (0 if powers else found.b)), name))
            yield Paragraph("Multiplying the kernel out gives the decision function:")
            yield Formulas([("", f"f(x) = {total(terms)}")])

    def conditions(self) -> Iterator[Block]:
        """The KKT table. It shows y·f(x) for two classes, and otherwise f(x)."""
        attempt, classes = self.attempt, isinstance(self.problem, TwoClasses)
        direction = 0 * self.constraints.sign + 1 if classes else self.constraints.sign
        needs = []
        for k, needed in enumerate(direction * attempt.needed):
            relation = "≤" if bool(direction[k] < 0) != (k in attempt.bounded) else "≥"
            needs.append(f"{'=' if k in attempt.free else relation} {self.number(needed)}")
        sides = [
            f"{row} (lower side)" if star else str(row) for row, star in zip(self.rows, self.stars)
        ]
        columns = [
            ["row", *sides],
            column("$α$", map(self.number, attempt.alpha)),
            *([] if self.problem.hard else [column("$ξ$", map(self.number, attempt.slack))]),
            column(
                "$y f(x)$" if classes else "$f(x)$", map(self.number, direction * attempt.values)
            ),
            column("must be", needs),
            ["verdict", *("FAILS" if k in attempt.faults else "holds" for k in range(len(needs)))],
        ]
        text = "Each $α$ must lie within its bounds. A row with $α = 0$ must meet its constraint "
        text += "without slack, and a free one must meet it exactly."
        if self.boxed:
            text += " One at its bound may fall short."
        yield Heading("7. The KKT conditions")
        yield Paragraph(text)
        yield Grid(columns)

    def named(self, constraints: Iterable[int]) -> str:
        """The rows of some constraints, in words."""
        *others, last = [str(row) for row in sorted({self.rows[k] for k in constraints})] or [""]
        if others:
            return f"rows {', '.join(others)} and {last}"
        return f"row {last}" if last else "none"

    def values(self, constraints: list[int]) -> str:
        """The multipliers of some constraints, as equations."""
        return ", ".join(
            f"{self.alphas[k]} = {self.number(self.attempt.alpha[k])}" for k in constraints
        )

    def _shift(self) -> str:
        return f"{self.shift} = {self.number(self.direction * self.attempt.offsets.shift)}"
