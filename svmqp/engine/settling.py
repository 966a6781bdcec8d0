"""Settle the active set by ADMM on all rows near the margin, so that few are left for Newton."""

from dataclasses import replace

import numpy as np

from svmqp import limits
from svmqp.engine.admm import admm
from svmqp.engine.kernel_matrix import KernelMatrix
from svmqp.engine.newton import State
from svmqp.engine.working_set import subproblem, usual_size, with_part
from svmqp.problems.form import StandardForm

BATCHES, ROWS_PER_BATCH = 3, 200
"""The most batches of ADMM: this many, and one more for every so many rows, as its factorisation
grows dearer."""

SPARE_ROWS = 1.1
"""So many rows for each free one always go on to Newton. One that joins late costs a new start."""

REACH, MOST_GROWTH = 15, 1e3
"""Newton's first step can change β by so many times its size, if σ need grow no more than this."""


def settle(form: StandardForm, K: KernelMatrix, state: State, band: float) -> tuple[State, float]:
    """A better state than one whose residuals may yet move by `band`, and its own band."""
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
    return replace(state, sigma=sigma), max(band, np.partition(np.abs(residual), rank)[rank])
