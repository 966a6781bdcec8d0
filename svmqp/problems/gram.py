"""A precomputed kernel: accept it, move it to the nearest valid one, or refuse it with evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg

from svmqp import tolerances
from svmqp._util.arrays import Array, frozen
from svmqp._util.numerals import are_short
from svmqp.errors import IndefiniteKernelError, InputError

_SAMPLE = 2_000  # entries that show to how many digits a matrix was written
_SHOWN = 6  # entries of c in a refusal


@dataclass(frozen=True, eq=False)
class Gram:
    """A valid kernel `matrix`, shape (n, n), which differs from the given one by `moved` at most.

    `moved` is a share of √(KᵢᵢKⱼⱼ), and 0 if the two differ by float64's rounding alone. With an
    `origin` the matrix is semidefinite only on the c with Σ cᵢ = 0, which a free b allows.
    """

    matrix: Array
    moved: float = 0.0
    origin: int | None = None

    @cached_property
    def semidefinite(self) -> Array:
        """The matrix, centred on the origin if there is one. That changes only b."""
        return self.matrix if self.origin is None else frozen(_centred(self.matrix, self.origin))


def valid_gram(X: Array, rows: Array, balanced: bool) -> Gram:
    """The Gram for these `rows` and columns of the square matrix X.

    If `balanced`, the model's coefficients sum to 0, and only such directions count.
    """
    given = X if len(rows) == len(X) else X[np.ix_(rows, rows)]
    if not np.abs(given).max() < tolerances.LARGEST_KERNEL_VALUE:
        raise InputError("the precomputed kernel X is too large for float64. Rescale X.")
    K = given if scipy.linalg.issymmetric(given) else (given + given.T) / 2
    noise = tolerances.SEMIDEFINITE * len(K) * tolerances.UNIT_ROUNDOFF
    origin, sizes = None, np.abs(K.diagonal())
    scale = _scale(sizes)
    semidefinite = _has_cholesky(K / np.outer(scale, scale), noise)
    if balanced and not semidefinite:
        origin = int(np.argmin(K.diagonal() - 2 * K.mean(axis=1)))  # the row nearest the others
        squared_distances = K.diagonal() - 2 * K[origin] + K[origin, origin]
        scale = _scale(np.maximum(sizes, squared_distances))
        semidefinite = _has_cholesky(_centred(K, origin) / np.outer(scale, scale), noise)
    if K is given and semidefinite:
        return Gram(frozen(K), origin=origin)

    allowed, diagonal_scale = _rounding_of(given), scale
    scale = _scale_of_rounding(given, diagonal_scale, allowed, rows)
    scales = np.outer(scale, scale)
    repaired = False
    if not semidefinite:
        eigenvalues, directions = _negative_part(K / scales, scale if balanced else None, noise)
        # Rounding each entry of the scaled matrix S moves vᵀSv by allowed·(Σ|vᵢ|)² at most.
        excess = -eigenvalues / (allowed * np.abs(directions).sum(axis=0) ** 2)
        if (excess > 1).any():
            c = np.zeros(len(X))
            c[rows] = directions[:, excess.argmax()] / scale
            raise _indefinite(X, frozen(c / np.linalg.norm(c)))
        root = directions * np.sqrt(-eigenvalues)
        K, repaired = K + (root @ root.T) * scales, len(eigenvalues) > 0
    moved = float((np.abs(K - given) / np.outer(diagonal_scale, diagonal_scale)).max())
    return Gram(frozen(K), moved if repaired or moved > noise else 0.0, origin)


def _scale(sizes: Array) -> Array:
    """√Kᵢᵢ. It has a floor, as centring leaves a row near the mean with less than its rounding."""
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
    return np.asarray(np.sqrt(np.maximum(sizes, tolerances.LEAST_DIAGONAL * typical)))


def _centred(K: Array, origin: int) -> Array:
    """The kernel of φ(x) − φ(x at origin). Its sums are in an order that keeps it symmetric."""
    return np.asarray((K + K[origin, origin]) - (K[origin] + K[origin][:, None]))


def _has_cholesky(matrix: Array, lift: float) -> bool:
    """Whether matrix + lift·I is positive definite. The matrix is overwritten."""
    matrix.flat[:: len(matrix) + 1] += lift
    _, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    return not failed


def _rounding_of(K: Array) -> float:
    """How far each entry may be off, going by whether the matrix has all of float64's digits."""
    sample = K.flat[np.random.default_rng(0).integers(K.size, size=min(_SAMPLE, 4 * K.size))]
    return tolerances.SHORT_GRAM if are_short(sample) else tolerances.FULL_GRAM


def _negative_part(S: Array, scale: Array | None, noise: float) -> tuple[Array, Array]:
    """The negative eigenvalues of S, unless all are within `noise` of 0, and their vectors v.

    With a `scale`, only the v with Σ vᵢ/scaleᵢ = 0 count. S is overwritten.
    """
    if scale is not None:
        normal = (1 / scale) / np.linalg.norm(1 / scale)
        S -= np.outer(normal, normal @ S)
        S -= np.outer(S @ normal, normal)
    eigenvalues, directions = scipy.linalg.eigh(S, overwrite_a=True, driver="evd")
    if not eigenvalues[0] < -noise:
        return eigenvalues[:0], directions[:, :0]
    return eigenvalues[eigenvalues < 0], directions[:, eigenvalues < 0]


def _scale_of_rounding(K: Array, scale: Array, allowed: float, rows: Array) -> Array:
    """An s for which allowed·sᵢsⱼ explains each |Kᵢⱼ − Kⱼᵢ|, unless K is far from symmetric."""
    asymmetry = np.abs(K - K.T)
    if not (asymmetry > 2 * allowed * np.outer(scale, scale)).any():
        return scale
    if asymmetry.max() > tolerances.ASYMMETRY * np.abs(K).max():
        i, j = np.unravel_index(asymmetry.argmax(), K.shape)
        raise InputError(
            f"the kernel matrix is not symmetric: row {rows[i]}, column {rows[j]} holds "
            f"{K[i, j]:.9g}, and its mirror image {K[j, i]:.9g}. Pass K(training, training), "
            "computed in float64."
        )
    # KernelCenterer shrinks the entries but not their rounding, which the asymmetry shows.
    return np.asarray(np.maximum(scale, np.sqrt(asymmetry.max() / allowed)))


def _indefinite(K: Array, c: Array) -> IndefiniteKernelError:
    largest = np.sort(np.argsort(-np.abs(c))[:_SHOWN])
    shown = ", ".join(f"c[{i}] = {c[i]:.9g}" for i in largest)
    if len(c) > _SHOWN:
        shown += f", and {len(c) - _SHOWN:,} smaller entries that are in this error's `vector`"
    return IndefiniteKernelError(
        "the kernel matrix is not positive semidefinite, by more than rounding explains, so "
        f"the problem is not convex: cᵀKc = {c @ K @ c:.4g} for the unit vector with {shown}. "
        "Compute K in float64 and keep all its digits. If the function is no kernel, use another, "
        "or set the negative eigenvalues of K to 0.",
        c,
    )
