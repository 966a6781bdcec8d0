"""Settle the active set by ADMM on all rows near the margin, so that few are left for Newton."""

from dataclasses import replace

import numpy as np

from svmqp import limits
from svmqp.engine.admm import admm
from svmqp.engine.kernel_matrix import KernelMatrix
from svmqp.engine.newton import State
from svmqp.engine.working_set import subproblem, usual_size, with_part
from svmqp.problems.form import StandardForm

BATCHES = 3
"""Batches of ADMM that even the smallest problem may take."""

ROWS_PER_BATCH = 200
"""Rows that earn one more batch, as they make the factorisation dearer beside a step."""

SPARE_ROWS = 1.1
"""Rows that go on to Newton's method, for each free one. A row that joins late costs a restart."""

REACH = 15
"""Newton's first step is long enough to change β by this many times its size."""

MOST_GROWTH = 1e3
"""For that, σ grows by at most this factor. At a usual C, float32 can then still factorise."""


def settle(form: StandardForm, K: KernelMatrix, state: State, band: float) -> tuple[State, float]:
    """The state from which Newton's method starts, and how far its residuals may yet move.

    `band` is how far those of `state` may.
    """
    residual = form.residual(state.beta, K.values, state.lam) / K.lengths
    chosen = form.near(state.beta, residual, band).nonzero()[0]
    if SPARE_ROWS * np.count_nonzero(form.free(state.beta)) < len(chosen) <= limits.DENSE_BLOCK:
        found = admm(*subproblem(form, K, state, chosen), BATCHES + len(chosen) // ROWS_PER_BATCH)
        state = with_part(K, state, chosen, found)
        residual = form.residual(state.beta, K.values, state.lam) / K.lengths
        band = form.violations(state.beta, residual).max()
    wanted = REACH * usual_size(state.beta) / band if band else np.inf
    sigma = min(max(state.sigma, wanted), MOST_GROWTH * state.sigma)
    rank = min(int(SPARE_ROWS * np.count_nonzero(form.free(state.beta))), len(residual) - 1)
    with_spare_rows = np.partition(np.abs(residual), rank)[rank]
    return replace(state, sigma=sigma), max(band, with_spare_rows)
