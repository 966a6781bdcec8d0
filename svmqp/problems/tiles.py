"""Kernel matrix times vector, a cache-sized tile at a time, on all cores."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from scipy import sparse
from threadpoolctl import ThreadpoolController

from svmqp._util import compensated
from svmqp._util.arrays import Array, Matrix
from svmqp._util.compensated import Twofold
from svmqp.problems.kernel import Kernel, Plan

HEIGHT, SIDE = 512, 256
"""Rows and columns of a tile. Smaller ones keep threads waiting for Python's lock."""

PARALLEL_FROM = 2.5e7
"""The cost, in multiplications of float64, from which a second thread saves more than it takes."""

EXP_COST = 32
"""The multiplications that take as long as exp."""

TWOFOLD_HEIGHT = 128
"""Rows of a tile in compensated arithmetic, which holds many more arrays in the cache at once."""

Part = TypeVar("Part")


class _OneBlasThread:
    """Holds OpenBLAS to one thread, as NumPy's and SciPy's pools fight when small calls alternate.

    The pools belong to the process. So the first thread to enter sets them, and the last to leave
    restores them. `threads` is how many they had.
    """

    def __init__(self) -> None:
        self.lock, self.users, self.threads = threading.Lock(), 0, 1

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.counts = [pool.num_threads for pool in _pools()]
                self.threads = max(self.counts, default=1)
                _set_threads([1] * len(self.counts))
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                _set_threads(self.counts)


one_blas_thread = _OneBlasThread()


@cache
def _pools() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(counts: list[int]) -> None:
    """Size the pools that all threads share. One with a size for each thread is left alone."""
    for pool, count in zip(_pools(), counts):
        if pool.internal_api == "openblas" and pool.threading_layer != "openmp":
            pool.set_num_threads(count)
            if hasattr(pool, "clear_controlling_thread"):  # or no other thread could restore it
                pool.clear_controlling_thread()


def in_strips(
    work: Callable[[slice], Part], rows: int, cost: float, height: int = HEIGHT
) -> list[Part]:
    """`work` on each strip of rows, on as many threads as BLAS had if the `cost` repays them."""
    count = -(-rows // height)
    count += count % 2 * (cost > PARALLEL_FROM and rows > count)  # so that two threads end together
    waiting, results = iter(range(count)), {}

    def share() -> None:
        try:
            with np.errstate(all="ignore"):
                for k in waiting:
                    results[k] = work(slice(k * rows // count, (k + 1) * rows // count))
        finally:
            list(waiting)  # after an error or Ctrl-C, no thread starts another strip

    with one_blas_thread:
        helpers = min(one_blas_thread.threads, count) - 1
        if helpers < 1 or cost <= PARALLEL_FROM:
            share()
        else:
            with ThreadPoolExecutor(helpers) as pool:
                others = [pool.submit(share) for _ in range(helpers)]
                share()
            for other in others:
                other.result()  # raises what its thread did
    return [results[k] for k in range(count)]


def _cost(A: Matrix, B: Matrix) -> float:
    """The cost of K(A, B). A multiplication of float32 counts half."""
    return float((A.size + EXP_COST * A.shape[0]) * B.shape[0] * A.dtype.itemsize / 8)


def kernel_times(plan: Plan, coef: Array) -> Array:
    """Σⱼ K(aᵢ, bⱼ)·coefⱼ, for each column of coef, in at most `sum_depth(len(coef))` roundings."""
    left, right, block = plan
    parts = [(right[j : j + SIDE], coef[j : j + SIDE]) for j in range(0, len(coef), SIDE)]
    if sparse.issparse(right):  # a product transposes its right side, at no cost if by columns
        parts = [(part.tocsc(), weights) for part, weights in parts]
    values = np.zeros((left.shape[0], *coef.shape[1:]))

    def work(strip: slice) -> None:
        rows, total = left[strip], values[strip]
        for part, weights in parts:
            total += block(rows, part) @ weights

    in_strips(work, len(values), _cost(left, right))
    return values


def twofold_kernel_times(kernel: Kernel, A: Matrix, B: Matrix, coef: Twofold) -> Twofold:
    """Σⱼ K(aᵢ, bⱼ)·coefⱼ in compensated arithmetic, shape (m,), SIDE terms at a time."""
    high, low = np.zeros((2, A.shape[0]))

    def work(strip: slice) -> None:
        rows, total = A[strip], Twofold(high[strip])
        for part in (slice(j, j + SIDE) for j in range(0, B.shape[0], SIDE)):
            K, weights = kernel.twofold(rows, B[part]), coef.high[part]
            small = K.low @ weights + K.high @ coef.low[part]
            total = compensated.add(total, compensated.dot(K.high, weights))
            total = compensated.add(total, Twofold(small))
        high[strip], low[strip] = total

    in_strips(work, len(high), _cost(A, B), TWOFOLD_HEIGHT)
    return Twofold(high, low)


def kernel_rows(plan: Plan, out: Array) -> None:
    """Fill `out`, shape (m, n), with K(aᵢ, bⱼ)."""
    left, right, block = plan

    def work(strip: slice) -> None:
        columns = right[strip]
        for start in range(0, len(out), HEIGHT):
            out[start : start + HEIGHT, strip] = block(left[start : start + HEIGHT], columns)

    in_strips(work, out.shape[1], _cost(left, right))


def sum_depth(terms: int) -> int:
    """The most roundings that a term meets in a sum taken SIDE terms at a time.

    One of them is the rounding of its coefficient.
    """
    return min(terms, SIDE) + terms // SIDE + 2
