"""The kernel matrix of a standard form's variables, computed only where it is needed."""

import math
from functools import reduce

import numpy as np
from scipy import sparse

from svmqp._util import compensated
from svmqp._util.arrays import Array, Matrix, binary_scale, roundoff, squared_norms
from svmqp._util.compensated import Twofold
from svmqp.engine.spaces import Gram
from svmqp.problems.form import StandardForm
from svmqp.problems.kernel import Kernel
from svmqp.problems.kernels import Linear
from svmqp.problems.tiles import kernel_rows, kernel_times, twofold_kernel_times
from svmqp.tolerances import UNIT_ROUNDOFF

CACHE_BYTES = 2**29
"""Memory for rows of the matrix, where a row is dearer to compute than to fetch."""

CACHED_FROM = 40
"""Columns of X from which that is so."""

ROUNDINGS = 4
"""The usual error of one kernel value, in roundings of √(KᵢᵢKⱼⱼ)."""

NOISE_MARGIN = 10
"""How many times its estimated error a value may be off."""

FLOOR = 1e-35
"""A share of Kᵢᵢ added to every entry. It keeps a factorisation from underflow, which is slow."""

NEARLY_CONSTANT = 0.1
"""A kernel is centred if the mean ‖φ(x) − φ(0)‖² is under this share of K(0, 0)."""

SAMPLED_ROWS = 64
"""Rows among which the error of float32 is measured."""


class KernelMatrix:
    """K(rowsₖ, rowsₗ) + constant for the variables of `form`, and a running `values` = K·β.

    `values` only steers the search, so it is updated in float32 for as long as that is good enough.
    Where the kernel is centred, every value lacks the same constant, w·φ(0).
    """

    def __init__(self, form: StandardForm, kernel: Kernel, points: Matrix) -> None:
        self.rows, self.constant, self.n = form.rows, form.constant, points.shape[0]
        self.kernel, self.points, self.values = kernel, points, np.zeros(len(form.rows))
        self.given = points if kernel.precomputed else None
        used = centred_if_nearly_constant(kernel, points) if len(form.totals) else kernel
        self.centred, self.total = used is not kernel, form.totals.sum()
        self.plan = self.rough_plan = (used if self.given is None else Linear()).plan(
            points, points
        )
        self.diagonal = used.diagonal(points)[form.rows] + form.constant
        positive = self.diagonal[self.diagonal > 0]
        self.typical = float(np.median(positive)) if len(positive) else 1.0
        self.lengths = np.sqrt(np.maximum(self.diagonal / self.typical, 1))  # of a long φ(xᵢ)
        self.roundoff = UNIT_ROUNDOFF
        self.cache, self.slots, self.next_slot = np.empty((0, self.n)), np.full(self.n, -1), 0

    def use_float32(self) -> None:
        """Update `values` in float32, whose error is measured on a sample of rows."""
        if self.given is not None:
            self.cache, self.slots = self.given, np.arange(self.n)
            return
        left, right, block = self.plan
        sample = np.arange(0, self.n, self.n // SAMPLED_ROWS + 1)
        sample = np.append(sample, squared_norms(left).argmax())
        single = left.astype(np.float32), right.astype(np.float32)
        errors = block(single[0][sample], single[1][sample]) - block(left[sample], right[sample])
        if np.isfinite(errors).all():
            sizes = self.typical * np.outer(self.lengths[sample], self.lengths[sample])
            measured = max(np.abs(errors / sizes).max(), roundoff(np.float32))
            self.rough_plan, self.roundoff = (*single, block), measured / ROUNDINGS
        self._new_cache()

    def use_float64(self, beta: Array) -> None:
        """Compute `values` afresh in float64, and update them so from now on."""
        if self.roundoff > UNIT_ROUNDOFF:
            self.rough_plan, self.roundoff = self.plan, UNIT_ROUNDOFF
            self._new_cache()
            self.start_at(beta)

    def start_at(self, beta: Array) -> None:
        """Set `values` to K·β."""
        self.values[:] = self._of_a_total(self.rows, self.total)
        self.add(beta)

    def _new_cache(self) -> None:
        left = self.rough_plan[0]
        rows = CACHE_BYTES // (left.dtype.itemsize * self.n) if left.shape[1] > CACHED_FROM else 0
        self.cache, self.slots[:] = np.empty((min(rows, self.n), self.n), left.dtype), -1

    def noise(self, beta: Array, float64: bool = False) -> Array:
        """The usual error in K·β, shape (m,): as `values` is kept, or else in `float64`."""
        size = np.sqrt(np.bincount(self.rows, beta)[self.rows] ** 2 @ self.diagonal)
        unit = UNIT_ROUNDOFF if float64 else self.roundoff
        return np.asarray(ROUNDINGS * unit * size * np.sqrt(self.diagonal))

    def block(self, chosen: Array, rough: bool = False) -> Gram:
        """The matrix of the chosen variables in float64, or if `rough` as `values` is updated."""
        rows, (left, right, block) = self.rows[chosen], self.rough_plan if rough else self.plan
        if self.given is None:
            K = np.empty((len(rows), len(rows)))
            kernel_rows((left[rows], right[rows], block), K)
        else:
            K = self.given[np.ix_(rows, rows)]
        K += self.constant + FLOOR * self.typical
        return Gram(K, self.typical)

    def afresh(self, beta: Twofold, chosen: Array, twofold: bool) -> Array:
        """K·β at the chosen variables, in float64 or in compensated arithmetic."""
        coef = reduce(compensated.add, map(Twofold, *(part.reshape(-1, self.n) for part in beta)))
        used = coef.high.nonzero()[0]
        coef = Twofold(coef.high[used], coef.low[used])
        rows, place = np.unique(self.rows[chosen], return_inverse=True)
        if self.given is not None:
            K = self.given[np.ix_(rows, used)]
            values = compensated.dot(K, coef.high).high + K @ coef.low if twofold else K @ coef.high
        elif twofold:
            values = self._twofold_values(rows, used, coef)
        else:
            left, right, block = self.plan
            values = kernel_times((left[rows], right[used], block), coef.high)
            values += self._of_a_total(rows, self.total)
        of_constant = self.constant * math.fsum(np.append(*coef)) if self.constant else 0
        return np.asarray(values[place] + of_constant)

    def _twofold_values(self, rows: Array, used: Array, coef: Twofold) -> Array:
        points = self.points[used]
        values = twofold_kernel_times(self.kernel, self.points[rows], points, coef)
        if not self.centred:
            return np.asarray(values.high)
        high, low = twofold_kernel_times(self.kernel, 0 * points[:1], points, coef)
        missing = -math.fsum([*coef.high, *coef.low, -self.total])  # which the next change supplies
        return np.asarray(
            (values.high - high) + (values.low - low) + self._of_a_total(rows, missing)
        )

    def _of_a_total(self, rows: Array, total: float) -> Array | float:
        """What centring leaves out of f where Σβ is `total`: (K(x, 0) − K(0, 0))·total."""
        if not self.centred or not total:
            return 0.0
        origin = 0 * self.points[:1]
        left, right, block = self.kernel.plan(self.points[rows], origin)
        return np.asarray(total * (block(left, right)[:, 0] - self.kernel.diagonal(origin)))

    def add(self, change: Array) -> None:
        """Add K·change to `values`."""
        coef, (left, right, block) = np.bincount(self.rows, change), self.rough_plan
        used, scale = coef.nonzero()[0], binary_scale(coef)
        coef = coef / scale
        cached, new = used[self.slots[used] >= 0], used[self.slots[used] < 0]
        total = self.constant * coef.sum() + self._from_cache(cached, coef)
        if 0 < len(new) <= len(self.cache):  # the cache is a ring: the oldest rows make way
            first = self.next_slot if self.next_slot + len(new) <= len(self.cache) else 0
            self.next_slot = first + len(new)
            self.slots[(first <= self.slots) & (self.slots < self.next_slot)] = -1
            self.slots[new] = np.arange(first, self.next_slot)
            kernel_rows((left[new], right, block), self.cache[first : self.next_slot])
            total += self._from_cache(new, coef)
        elif len(new):
            total += kernel_times((left, right[new], block), coef[new].astype(left.dtype))
        self.values += scale * total[self.rows]

    def _from_cache(self, rows: Array, coef: Array) -> Array:
        if not len(rows):
            return np.zeros(self.n)
        entries = coef[rows].astype(self.cache.dtype), self.slots[rows], [0, len(rows)]
        return np.asarray((sparse.csr_array(entries, (1, len(self.cache))) @ self.cache)[0], float)


def centred_if_nearly_constant(kernel: Kernel, points: Matrix) -> Kernel:
    """K(x, z) − K(x, 0) − K(0, z) + K(0, 0) if that gains a digit on these points, and else K.

    It is the kernel of φ(x) − φ(0), which changes only b, and it keeps the digits that K spends on
    its constant part.
    """
    centred = kernel.centred()
    if centred is None:
        return kernel
    at_origin = kernel.diagonal(np.zeros((1, 1)))[0]
    return centred if centred.diagonal(points).mean() < NEARLY_CONSTANT * at_origin else kernel
