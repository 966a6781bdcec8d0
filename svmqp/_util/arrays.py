"""Array types, and the few operations that dense and sparse matrices spell differently."""

from collections.abc import Sequence
from typing import Any, SupportsFloat, TypeAlias, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any
"""A two-dimensional NumPy array or a SciPy CSR array."""
VectorLike: TypeAlias = ArrayLike | Sequence[object]
"""What users may pass as a vector: an array, a Series, or a list of numbers of any type."""
NumberLike: TypeAlias = SupportsFloat | str
"""What users may pass as one number: of any real type, or as text such as "1/3"."""
MatrixLike: TypeAlias = Union[VectorLike, "sparse.sparray", "sparse.spmatrix"]
"""What users may pass as X: nested lists, an array, a DataFrame or a sparse matrix."""
AnyMatrix = TypeVar("AnyMatrix", bound=Matrix)


def dense(X: Matrix) -> Array:
    """X as a NumPy array."""
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def squared_norms(X: Matrix) -> Array:
    """‖xᵢ‖² for each row of X, shape (n,)."""
    return np.asarray((X * X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X))


def row_length(X: Matrix) -> int:
    """The most terms in a dot product with a row of X."""
    return int(np.diff(X.indptr).max(initial=0) if sparse.issparse(X) else X.shape[1])


def append_columns(X: Matrix, *columns: Array | float) -> Matrix:
    """X with more columns, each of shape (n,) or a constant."""
    extra = np.empty((X.shape[0], len(columns)), X.dtype)
    for j, column in enumerate(columns):
        extra[:, j] = column
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(extra)], format="csr")
    return np.concatenate([X, extra], axis=1)


def subtract_row(X: Matrix, row: Array) -> Matrix:
    """X − row, where a sparse X stays sparse in the columns at which `row` is zero."""
    if not row.any():
        return X
    if sparse.issparse(X):
        return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(row[None, :])
    return X - row


def dense_if_full(X: Matrix) -> Matrix:
    """X, made dense if a twentieth of it is filled: from there dense products are quicker."""
    return dense(X) if sparse.issparse(X) and 20 * X.nnz >= X.shape[0] * X.shape[1] else X


def roundoff(dtype: Any) -> float:
    """The largest relative error of one operation in `dtype`."""
    return float(np.finfo(dtype).eps) / 2


def binary_scale(A: Array) -> Any:
    """A power of two near each column's largest entry, to bring it into the range of float32."""
    return np.ldexp(1.0, np.frexp(np.abs(A).max(axis=0))[1])


def frozen(array: AnyMatrix) -> AnyMatrix:
    """`array`, dense or sparse, made read-only."""
    if sparse.issparse(array):
        array.sum_duplicates()  # SciPy would otherwise do this in place, later
    for part in (array.data, array.indices, array.indptr) if sparse.issparse(array) else (array,):
        part.flags.writeable = False
    return array
