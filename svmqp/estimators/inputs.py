"""What every estimator does alike with its arguments, its problem and its attributes."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from svmqp._util.arrays import Array, Matrix
from svmqp.errors import InputError, SVMError
from svmqp.problems import Problem
from svmqp.solving.routes import solve
from svmqp.solving.solution import Solution

DTYPES = (np.float64, np.int64, np.uint64)
"""Integers pass as they are, because float64 would round the large ones."""


@contextmanager
def input_errors() -> Iterator[None]:
    """Turn scikit-learn's complaints about input into InputError, which is a ValueError too."""
    try:
        yield
    except ValueError as error:
        raise error if isinstance(error, SVMError) else InputError(str(error)) from None


def validated(estimator: Any, *data: Any, reset: bool = True) -> Any:
    """X, or X and y, after scikit-learn's checks. With `reset` they note the columns of X."""
    with input_errors():
        return validate_data(estimator, *data, accept_sparse="csr", dtype=DTYPES, reset=reset)


def require_flag(name: str, value: Any) -> None:
    """Refuse a value such as "False", which would count as true."""
    if not isinstance(value, bool | np.bool_ | int):
        raise InputError(f"{name} must be True or False, got {value!r}")


def class_weights(given: Any, y: Array) -> Any:
    """`given`, for a y of classes. As in scikit-learn, the key 0 also names the label "0"."""
    with input_errors():
        check_classification_targets(y)
    if not isinstance(given, Mapping):
        return given
    labels = set(y.tolist())
    return {str(k) if k not in labels and str(k) in labels else k: v for k, v in given.items()}


def warn_of_max_iter(given: int, default: int) -> None:
    """Say so if the user has tried to bound the work."""
    if given != -1 and (default == -1 or given < default):
        message = "max_iter has no effect: svmqp runs until it has verified the optimum"
        warnings.warn(message, stacklevel=4)


def solved(problem: Problem) -> Solution:
    """The problem's Solution, which keeps one copy of X."""
    solution = solve(problem)
    problem._data.release_points()
    return solution


def as_sparse(A: Matrix) -> Matrix:
    """A in the sparse type that scikit-learn returns. By default its `*` is the matrix product."""
    arrays = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array(A) if arrays else sparse.csr_matrix(A)
