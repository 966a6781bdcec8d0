"""Take some variables of a kernel problem out as a small QP, and put its answer back."""

from dataclasses import replace

import numpy as np

from svmqp._util.arrays import Array
from svmqp.engine.kernel_matrix import KernelMatrix
from svmqp.engine.newton import State
from svmqp.engine.spaces import Gram
from svmqp.problems.form import StandardForm


def subproblem(
    form: StandardForm, K: KernelMatrix, state: State, chosen: Array
) -> tuple[StandardForm, Gram, State]:
    """The QP in the chosen variables with the others held, its matrix, and where it starts."""
    space, old = K.block(chosen, rough=True), state.beta[chosen]
    part = form.restricted(chosen, state.beta)
    part = replace(part, target=part.target - (K.values[chosen] - space.values(old)))
    return part, space, replace(state, beta=old, point=old)


def with_part(K: KernelMatrix, state: State, chosen: Array, part: State) -> State:
    """The whole state with the chosen variables taken from `part`. It updates `K.values`."""
    beta = state.beta.copy()
    beta[chosen] = part.beta
    K.add(beta - state.beta)
    return replace(part, beta=beta, point=beta)


def usual_size(beta: Array) -> float:
    """The root mean square of the β that are not 0."""
    return float(np.sqrt(beta.dot(beta) / (np.count_nonzero(beta) or 1)))
