"""Clarabel, followed by Newton's method on the KKT conditions of the QP that it was given.

An interior-point method drives only the product of each slack and its multiplier to 0. For a point
on the margin with α = 0, which is common with small whole numbers, both are 0 at the optimum. Each
is then left near √gap, about 1e-8. Solving the equations of the active set gives the other digits.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL
from scipy import sparse
from scipy.sparse.linalg import splu

from svmqp import limits
from svmqp._util.arrays import Array, Matrix

ACTIVE_SETS = 8
"""Guesses at the active set. Most problems need one or two."""

DELTA, REFINEMENTS = 1e-7, 10
"""The δ of `KKTSystem.solved`, and the steps that remove its effect."""


@dataclass(frozen=True)
class KKTSystem:
    """Minimise ½xᵀPx + qᵀx subject to Ax ≤ b, with = in the rows where `equality` is true."""

    P: Matrix
    q: Array
    A: Matrix
    b: Array
    equality: Array

    def residual(self, x: Array, z: Array) -> float:
        """The largest miss of Px + q + Aᵀz = 0, of the equalities, and of min(b − Ax, z) = 0."""
        slack = self.b - self.A @ x
        rows = np.where(self.equality, slack, np.minimum(slack, z))
        return float(np.abs(np.append(self.P @ x + self.q + self.A.T @ z, rows)).max())

    def solved(self, x: Array, z: Array, active: Array) -> tuple[Array, Array]:
        """(x, z) moved until Px + q + Aᵀz = 0, Ax = b in the `active` rows and z = 0 in the rest.

        Where α or b is not unique the matrix is singular, so ±δ is added to its diagonal.
        """
        A, n = self.A[active], len(x)
        matrix = sparse.block_array([[self.P, A.T], [A, None]], format="csc")
        signs = np.append(np.ones(n), -np.ones(A.shape[0]))
        factors = splu(sparse.csc_array(matrix + DELTA * sparse.diags_array(signs)))
        right, unknowns = np.append(-self.q, self.b[active]), np.append(x, z[active])
        for _ in range(REFINEMENTS):
            unknowns += factors.solve(right - matrix @ unknowns)
        z = np.zeros(len(z))
        z[active] = unknowns[n:]
        return unknowns[:n], z

    def polished(self, x: Array, z: Array) -> tuple[Array, Array]:
        """The point of least `residual` that Newton's method reaches from (x, z), or (x, z)."""
        points = [(x, z)]
        guesses: list[Array] = []
        for _ in range(ACTIVE_SETS):
            active = self.equality | (self.b - self.A @ x < z)
            if any((active == guess).all() for guess in guesses):
                break
            guesses.append(active)
            try:
                x, z = self.solved(x, z, active)
            except RuntimeError:  # still singular: δ is lost beside a polynomial's huge values
                break
            points.append((x, z))
        return min(points, key=lambda point: self.residual(*point))


class PolishedClarabel(CLARABEL):  # type: ignore[misc]
    """A solver for `cvxpy.Problem.solve`."""

    def name(self) -> str:
        """cvxpy asks for a name that none of its own solvers has."""
        return "CLARABEL_POLISHED"

    def solve_via_data(self, data: dict[str, Any], *arguments: Any, **options: Any) -> Any:
        """Clarabel's result, with x and z polished if it has found an optimum."""
        found = super().solve_via_data(data, *arguments, **options)
        solved = str(found.status) in ("Solved", "AlmostSolved")
        # Under use_quad_obj=False, cvxpy states a cone program in place of P.
        if not solved or "P" not in data or len(found.x) > limits.POLISHED:
            return found
        equality = np.arange(len(data["b"])) < data["dims"].zero
        system = KKTSystem(data["P"], data["c"], sparse.csr_array(data["A"]), data["b"], equality)
        x, z = system.polished(np.array(found.x), np.array(found.z))
        kept = {name: getattr(found, name) for name in ("status", "solve_time", "iterations")}
        return SimpleNamespace(x=x, z=z, obj_val=x @ (system.P @ x / 2 + system.q), **kept)
