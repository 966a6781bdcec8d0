"""The columns of X, and the coordinates in which svmqp computes with them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmqp._util.arrays import Array, Matrix, dense, frozen, squared_norms, subtract_row
from svmqp._util.inputs import as_matrix, as_weights, column_names
from svmqp._util.numerals import binary_fractions
from svmqp.errors import InputError

OFFSET_SPREAD = 0.39
"""A column is centred if it stays within this share of its middle. Rounding the middle moves it by
half as much at most, which leaves every value within a factor of two."""

SAMPLED_ROWS = 32


@dataclass(frozen=True, eq=False)
class Frame:
    """Takes rows of `width` columns to x[columns] − centre. With `columns` None, all are kept.

    If `rest` is set, one more coordinate holds the length of the entries that were left out. The
    training rows have none there, so every distance and product with them stays the same.
    """

    width: int
    centre: Array
    columns: Array | None = None
    rest: bool = False

    @classmethod
    def of(cls, X: Matrix, centred: bool) -> Self:
        """The frame for the training rows X, shape (n, d). Its size follows X's stored entries."""
        if sparse.issparse(X) and X.nnz < X.shape[1]:
            columns = frozen(np.unique(X.indices))
            frame = cls(X.shape[1], frozen(np.zeros(len(columns) + 1)), columns, rest=True)
        else:
            frame = cls(X.shape[1], frozen(np.zeros(X.shape[1])))
        return replace(frame, centre=frozen(centre_of(frame.select(X)))) if centred else frame

    def __call__(self, X: Matrix, given: Matrix | None = None) -> Matrix:
        """The rows of X, shape (k, width), in this frame.

        If X was `given` in exact numbers, they are centred first and rounded afterwards.
        """
        if given is None or given.dtype != object or self.rest or not self.centre.any():
            return subtract_row(self.select(X), self.centre)
        return (binary_fractions(self.select(given)) - binary_fractions(self.centre)).astype(float)

    def select(self, X: Matrix) -> Matrix:
        """The rows of X in this frame's columns, but not centred."""
        if self.columns is None:
            return X
        if not self.rest:
            return X[:, self.columns]
        entries, rest = sparse.coo_array(X), len(self.columns)
        place = np.searchsorted(self.columns, entries.col)
        kept = np.append(self.columns, -1)[place] == entries.col
        squares = np.bincount(entries.row[~kept], entries.data[~kept] ** 2, X.shape[0])
        rows = np.flatnonzero(squares)
        values = np.append(entries.data[kept], np.sqrt(squares[rows]))
        places = (
            np.append(entries.row[kept], rows),
            np.append(place[kept], np.full(len(rows), rest)),
        )
        return sparse.csr_array((values, places), shape=(X.shape[0], rest + 1))

    def as_row(self, vector: Array) -> Matrix:
        """A vector of this frame's columns as a row of shape (1, width), sparse if they are few."""
        if self.columns is None:
            return vector[None, :]
        used = np.flatnonzero(vector[: len(self.columns)])
        return sparse.csr_array((vector[used], self.columns[used], [0, len(used)]), (1, self.width))

    def expand(self, vector: Array) -> Array:
        """A vector of this frame's columns with zeros in all the others, shape (width,)."""
        return np.asarray(dense(self.as_row(vector))[0])


def centre_of(X: Matrix) -> Array:
    """For each column that lies far from zero for its spread, a value amid it, else 0. Shape (d,).

    Such a column stays within a factor of two of that value, so subtracting it is exact. The value
    is a round number, and no row's own, as it is saved with a linear model.
    """
    centre, first = np.zeros(X.shape[1]), dense(X[:1])[0]
    columns = np.flatnonzero(first)
    for rows in (X[:SAMPLED_ROWS], X):  # the first rows rule most columns out without a pass over X
        values = dense(rows[:, columns])
        low, high = values.min(axis=0), values.max(axis=0)
        middle, radius = low / 2 + high / 2, high / 2 - low / 2
        offset = radius < OFFSET_SPREAD * np.abs(middle)
        columns, middle, radius = columns[offset], middle[offset], radius[offset]
        if not len(columns):
            return centre
    grid = np.maximum(np.ldexp(0.5, np.frexp(radius)[1]) * (radius > 0), np.spacing(abs(middle)))
    centre[columns] = np.round(middle / grid) * grid
    return centre


def scale_gamma(X: Matrix, sample_weight: Any = None) -> float:
    """1/(d·variance) over all entries of X, shape (n, d), or 1 if they are all equal.

    A row of weight k counts k times, so a row of weight 0 plays no part.
    """
    weights = as_weights(sample_weight, X.shape[0])[0]
    shares = weights[weights > 0] / weights.sum()
    X = X[np.flatnonzero(weights)].astype(float, copy=False)  # the one copy, changed in place below
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        X.sum_duplicates()
    if X.min() == X.max():
        return 1.0
    with np.errstate(all="ignore"):
        mean = (shares * X.sum(axis=1)).sum() / X.shape[1]
        if sparse.issparse(X):  # each entry that is not stored lies `mean` from the mean
            X.data = (X.data - mean) ** 2
            squares = X.sum(axis=1) + (X.shape[1] - np.diff(X.indptr)) * mean**2
        else:
            X -= mean
            squares = squared_norms(X)
        gamma = float(1 / (shares * squares).sum())
    if not 0 < gamma < np.inf:
        raise InputError('the variance of X is past float64, so gamma="scale" has no value')
    return gamma


@dataclass(frozen=True)
class Scaling:
    """The problem's X is (x − mean)/scale, each of shape (d,). New rows get the same."""

    mean: Array
    scale: Array


@dataclass(frozen=True)
class Columns:
    """The `width` of X and its `feature_names`, and what the command line knows of its file.

    That is the `scaling` under --standardize, the name of y's column, and in `index_base` the first
    feature index of LIBSVM text.
    """

    width: int
    feature_names: tuple[str, ...] | None = None
    scaling: Scaling | None = None
    target_name: str | None = None
    index_base: int | None = None

    def matched(self, X: Any) -> tuple[Matrix, Matrix]:
        """New rows with these columns and this scaling, in float64 and as given."""
        names, own = column_names(X), self.feature_names
        if names and own and names != own:
            if missing := [name for name in own if name not in names]:
                raise InputError(f"X lacks the column {missing[0]!r}")
            X = X[list(own)]
        X, given = as_matrix("X", X)
        if X.shape[1] != self.width:
            raise InputError(f"X must have {self.width} columns, got {X.shape[1]}")
        if self.scaling is None:
            return X, given
        centred = dense(X) - self.scaling.mean if self.scaling.mean.any() else X
        return as_matrix("X", centred / self.scaling.scale)
