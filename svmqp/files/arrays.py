"""Files of named arrays: MATLAB's .mat, and NumPy's .npz and .npy. Nothing is ever unpickled."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp._util.arrays import Array, Matrix
from svmqp.errors import InputError
from svmqp.files.cells import Cells

NPY, MATLAB = b"\x93NUMPY", b"MATLAB "
ONLY_ARRAY = "array"
"""The name of the one array in a .npy file, or in a file of `scipy.sparse.save_npz`."""

Arrays = dict[str, Matrix]


def is_array_file(content: bytes) -> bool:
    """Whether the content is that of a .mat, .npy or .npz file."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())
    return content.startswith(NPY) or (content.startswith(MATLAB) and b"MAT-file" in content[:20])


def array_cells(content: bytes, named: Sequence[str], with_y: bool) -> tuple[Cells, list[str]]:
    """The columns of X and then y if there is one, and the names of those one or two arrays."""
    arrays = _load(content, named)
    names = list(named) or _only_reading(arrays, with_y)
    X = _dense(arrays[names[0]], names[0])
    if X.dtype.kind not in "iuf" or X.ndim not in (1, 2) or not X.size:
        raise InputError(f"X must be a matrix of real numbers, but {_listed({names[0]: X})} is not")
    if len(names) == 1:
        return Cells(list(X.reshape(len(X), -1).T), np.arange(len(X)) + 1), names
    y = _vector(arrays, names[1])
    if _is_vector(X) and X.size == len(y):  # one feature, which MATLAB may hold as a row
        X = X.reshape(-1, 1)
    if len(X) != len(y):
        advice = f". Transpose {names[0]}, and save it again" if X.shape[-1] == len(y) else ""
        raise InputError(
            f"{names[1]} has {len(y)} values, and needs one for each row of {names[0]}, which has "
            f"shape {X.shape}{advice}"
        )
    return Cells([*X.T, y], np.arange(len(X)) + 1), names


def vector_cells(content: bytes, named: Sequence[str]) -> Cells:
    """One column: the array that is `named`, or else the file's only one."""
    arrays = _load(content, named)
    if len(arrays) != 1:
        raise InputError(f"it holds {_listed(arrays)}. Name the labels second in --arrays X,y")
    y = _vector(arrays, *arrays)
    return Cells([y], np.arange(len(y)) + 1)


def _only_reading(arrays: Arrays, with_y: bool) -> list[str]:
    """The arrays called X and y, or else the only matrix with the only vector that fits it."""
    for X, y in ("Xy", "XY", "xy", "xY"):
        if X in arrays and y in arrays:
            return [X, y] if with_y else [X]
    several = {name: array for name, array in arrays.items() if np.prod(array.shape) > 1}
    if len(several) == 1:
        return list(several)
    matrices = [name for name, array in several.items() if not _is_vector(array)]
    if len(matrices) == 1:
        n = several[matrices[0]].shape[0]
        vectors = {name: array for name, array in several.items() if name != matrices[0]}
        fitting = [name for name, vector in vectors.items() if max(vector.shape) == n]
        numeric = [name for name, vector in vectors.items() if vector.dtype.kind in "biuf"]
        if not with_y:
            return matrices
        if len(fitting) == 1 and set(numeric) <= set(fitting):  # other text names the columns
            return [*matrices, *fitting]
    raise InputError(
        f"it holds {_listed(arrays)}. Name the matrix with a row for each sample, and then the "
        "labels, as in --arrays X_train,y_train"
    )


def _load(content: bytes, named: Sequence[str]) -> Arrays:
    """The arrays that are `named`, or else all."""
    try:
        arrays = _matlab(content) if content.startswith(MATLAB) else _numpy(content, named)
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises many kinds
        if content.startswith(MATLAB):
            advice = "Save it with save('data.mat', 'X', 'y', '-v7')"
            raise InputError(f"SciPy cannot read this MATLAB file ({error}). {advice}") from None
        raise InputError(
            f"NumPy cannot read it without unpickling, or it is damaged ({error}). Save arrays of "
            "numbers or of str, and not of objects, or name those that are with --arrays"
        ) from None
    if missing := [name for name in named if name not in arrays]:
        raise InputError(f"--arrays names {missing[0]!r}, but it holds {_listed(arrays)}")
    return {name: arrays[name] for name in named or arrays}


def _matlab(content: bytes) -> Arrays:
    from scipy.io import loadmat

    variables = loadmat(io.BytesIO(content))
    return {name: array for name, array in variables.items() if not name.startswith("__")}


def _numpy(content: bytes, named: Sequence[str]) -> Arrays:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    only_name = named[0] if named else ONLY_ARRAY
    if isinstance(loaded, np.ndarray):
        return {only_name: loaded}
    if {"format", "shape", "data"} <= set(loaded):
        return {only_name: sparse.load_npz(io.BytesIO(content))}
    all_found = named and set(named) <= set(loaded)
    return {name: loaded[name] for name in (named if all_found else loaded)}


def _vector(arrays: Arrays, name: str) -> Array:
    """The array as labels or targets, shape (n,): numbers, or text."""
    y = _dense(arrays[name], name)
    if y.dtype == object and all(cell.dtype.kind == "U" and cell.size == 1 for cell in y.flat):
        y = np.array([cell.item() for cell in y.flat])  # MATLAB's cell array of text
    if not _is_vector(y) or y.dtype.kind not in "iufUS":
        raise InputError(f"y must be a vector of numbers or text, but {_listed({name: y})} is not")
    if y.dtype.kind in "US":
        text = np.char.decode(y, "utf-8", "backslashreplace") if y.dtype.kind == "S" else y
        return np.char.strip(text).ravel()  # MATLAB pads the rows of a character matrix
    return y.ravel()


def _dense(array: Matrix, name: str) -> Array:
    if sparse.issparse(array):
        size = array.shape[0] * array.shape[-1]
        limits.require(size, limits.SHEET_CELLS, f"entries of {name}", "Save it as LIBSVM text")
        array = array.toarray()
    return np.asarray(array.astype(int) if array.dtype == bool else array)


def _is_vector(array: Matrix) -> bool:
    return array.ndim == 1 or (array.ndim == 2 and 1 in array.shape)


def _listed(arrays: Arrays) -> str:
    described = (
        f"{name} of shape {a.shape} and type {'struct' if a.dtype.names else a.dtype.name}"
        for name, a in arrays.items()
    )
    return ", ".join(described) or "no array"
