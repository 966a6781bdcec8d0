"""Prove that a hard margin does not exist."""

from typing import NoReturn

import numpy as np
import scipy.optimize

from svmqp import limits, tolerances
from svmqp._util.arrays import Array, dense
from svmqp._util.display import show
from svmqp._util.rationals import Meter, fraction, to_float
from svmqp.errors import NotSeparableError, Witness
from svmqp.exact.optimum import ExactProblem, exact_rows, in_rationals
from svmqp.exact.pivots import Unbounded, minimise
from svmqp.exact.verifier import verify_ray
from svmqp.problems import Problem


def refuse_if_inseparable(
    problem: Problem, guess: Array | None, decimal: bool, meter: Meter
) -> None:
    """Raise NotSeparableError if a few rows, picked in float64, exactly have no hard margin.

    Under RBF this is decisive. Under other kernels it is a short cut that can miss.
    """
    if problem.kernel.tabulated:  # it may give a few rows alone other last digits
        return
    rows = problem._data.kept[_suspects(problem, guess)]
    if len(set(problem._constraints.sign[np.searchsorted(problem._data.kept, rows)])) < 2:
        return
    limits.require(len(rows), limits.EXACT_BASIS["rational"], "rows in a proof of non-separability")
    chosen = np.searchsorted(problem._data.kept, rows)
    X = exact_rows(problem)[chosen]
    X = X[:, chosen] if problem.kernel.precomputed else X
    few = problem.replace(X=X, y=problem._given["y"][rows], sample_weight=None, class_weight=None)
    if few._data.repaired:  # a witness for it would be for another matrix
        return
    exact = in_rationals(few, decimal)
    far_out = exact.form.balanced(exact.form.target * 2**200)  # the ray is then the first step
    try:
        minimise(exact.form, exact.gram.distinct(), far_out, list(range(1, len(rows))), meter=meter)
    except Unbounded as found:
        refuse(exact, found.ray, rows)


def refuse(exact: ExactProblem, ray: Array, rows: Array) -> NoReturn:
    """Verify a ray along which the dual rises for ever, and raise it as a witness on `rows`."""
    verify_ray(exact.form, exact.gram.distinct(), ray)
    problem, used = exact.problem, np.flatnonzero(ray)
    hulls = problem.intercept != "none"
    weights = np.abs(ray) / np.abs(ray).sum() * (2 if hulls else 1)
    positive, negative = (rows[side].tolist() for side in (ray > 0, ray < 0))
    point, place = None, "a point in the kernel's feature space"
    if problem.linear and hulls:
        point = tuple(map(fraction, exact.gram.combine(np.flatnonzero(ray > 0), weights[ray > 0])))
        place = f"the point {show(to_float(point))}"
    reason = f"{place} lies in both convex hulls, of rows {show(positive)} and {show(negative)}"
    if not hulls:
        reason = f"the origin lies in the convex hull of y·x for rows {show(rows[used])}"
    witness = Witness({int(rows[k]): fraction(weights[k]) for k in used}, point)
    raise NotSeparableError(f"the classes are not separable: {reason}. Use a finite C.", witness)


def _suspects(problem: Problem, guess: Array | None) -> Array:
    """Kept rows whose convex hulls seem to meet."""
    y, X = problem._constraints.sign, problem._data.points
    if not problem.linear and not problem.kernel.precomputed:
        twins = _twins(problem)
        if len(twins) or problem.kernel.radial:  # under which only two equal points can meet
            return twins
    # The multipliers of a float solve grow without end on the rows at fault.
    rows = (
        np.argsort(-guess, kind="stable")[:2000] if guess is not None else np.arange(len(y))[:2000]
    )
    if problem._data.kernel.precomputed:
        features = X[np.ix_(rows, rows)]
    elif problem.linear and X.shape[1] <= 2000:
        features = dense(X[rows])
    else:
        features = problem.kernel(X[rows], X[rows])
    features = features / np.maximum(np.abs(features).max(axis=0), np.finfo(float).tiny)
    A = np.vstack(
        [features.T * y[rows], (problem.intercept != "none") * y[rows], np.ones(len(rows))]
    )
    weights, distance = scipy.optimize.nnls(A, np.eye(len(A))[-1], maxiter=50 * len(rows))
    return np.asarray(np.sort(rows[(weights > 0) & (distance < tolerances.HULLS_MEET)]))


def _twins(problem: Problem) -> Array:
    """Two kept rows with the same x and opposite labels, or none."""
    y = problem._constraints.sign
    first: dict[tuple[object, ...], int] = {}
    for i, row in enumerate(problem._data.kept):
        x = dense(problem._given["X"][[row]])[0]
        j = first.setdefault((*np.flatnonzero(x), *x[x != 0]), i)
        if y[i] != y[j]:
            return np.array([j, i])
    return np.array([], dtype=int)
