"""Read LIBSVM's and LIBLINEAR's model files: a header of named lines, then rows of numbers."""

import math
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp._util.arrays import Array, Matrix
from svmqp.errors import InputError
from svmqp.files.opencv_model import OpenCVModel, read_opencv
from svmqp.problems.catalogue import MODELS

_NO_MODEL = "not a LIBSVM or LIBLINEAR model, nor one of OpenCV"
_FIRST_LINE = 200

Lines = Iterator[tuple[int, list[str]]]
"""The number and the words of each line that has any."""


@dataclass(frozen=True, eq=False)
class LibsvmModel:
    """f = Σ coef·K(vector, x) − rho for each pair of `labels`, or once if there are none.

    The m `vectors` are grouped by class, `counts` to each, and column j holds the file's index j.
    `coef` has shape (classes − 1, m).
    """

    svm_type: str
    kernel_type: str
    degree: int | None
    gamma: float | None
    coef0: float | None
    labels: list[int]
    counts: Array
    rho: Array
    coef: Array
    vectors: Matrix
    path: Path


@dataclass(frozen=True, eq=False)
class LiblinearModel:
    """f = w·x + b, with shapes (p, d) and (p,). `bias` is the constant feature, or negative."""

    solver_type: str
    labels: list[int]
    bias: float
    w: Array
    b: Array


def read_model(path: str | os.PathLike[str]) -> LibsvmModel | LiblinearModel | OpenCVModel:
    """The model in a text file of LIBSVM, LIBLINEAR or OpenCV."""
    with _reading(path), open(path, encoding="utf-8-sig") as file:
        first = file.readline(_FIRST_LINE)
        if first.startswith(("<?xml", "%YAML", "{")):
            return read_opencv(first + file.read())
        if first.startswith("SVM-light"):
            raise InputError(
                "this is a model of SVMlight, which svmqp does not read. Pass its α and b to "
                "svmqp.audit_solution"
            )
        lines = _lines(chain([first], file))
        header = _Header(lines)
        if "svm_type" in header:
            return _libsvm(header, lines, Path(path))
        return _liblinear(header, lines)


def read_object(save: Callable[[str, Any], None], model: Any, name: str = "model") -> Any:
    """A model in memory, by way of the file that its library's `save` writes."""
    with tempfile.TemporaryDirectory() as folder:
        save(path := str(Path(folder, name)), model)
        try:
            return read_model(path)
        except InputError as error:
            raise InputError(
                str(error).replace(path, "the model, as its library saves it")
            ) from None


def read_scales(path: Path) -> tuple[Array, Array]:
    """Each column's centre and scale from a file of e1071, which is empty if it did not scale."""
    with _reading(path), open(path, encoding="utf-8-sig") as file:
        rows = [_parsed(number, words, _finite, 2) for number, words in _lines(file)]
        if not all(scale for _, scale in rows):
            raise InputError("a scale is 0")
    centre, scale = np.reshape(rows, (-1, 2)).T
    return centre, scale


@contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Name the file in any error."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is {_NO_MODEL}: it is not text") from None
    except ValueError as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"{path}: {error}") from None


def _lines(file: Iterable[str]) -> Lines:
    return ((k, words) for k, line in enumerate(file, 1) if (words := line.split()))


class _Header(dict[str, tuple[int, list[str]]]):
    def __init__(self, lines: Lines) -> None:
        for number, (name, *words) in lines:
            if not self and name not in ("svm_type", "solver_type"):
                break
            if name in ("SV", "w"):
                return
            if name in self:
                raise InputError(f"line {number} repeats {name[:20]!r}")
            self[name] = number, words
        raise InputError(f"{_NO_MODEL}, or cut short within its header")

    def many(self, name: str, kind: Callable[[str], Any], count: int) -> list[Any]:
        if name not in self:
            raise InputError(f"the header lacks {name}")
        return _parsed(*self[name], kind, count)

    def one(self, name: str, kind: Callable[[str], Any]) -> Any:
        return self.many(name, kind, 1)[0]

    def labels(self) -> list[int]:
        count = self.one("nr_class", _count)
        limits.require(count, limits.CLASSES, "classes")
        labels = self.many("label", int, count)
        if len(set(labels)) < max(count, 2):
            raise InputError(f"line {self['label'][0]} must hold two or more labels, all different")
        return labels


def _libsvm(header: _Header, lines: Lines, path: Path) -> LibsvmModel:
    kind, kernel = header.one("svm_type", str), header.one("kernel_type", str)
    if kind not in MODELS.names("libsvm"):
        raise InputError(f"svm_type {kind[:20]!r} is unknown")
    total, labels = header.one("total_sv", _count), header.labels() if "svc" in kind else []
    counts = header.many("nr_sv", _count, len(labels)) if labels else []
    width = max(len(labels) - 1, 1)
    coef, columns, values, ends = [], [], [], [0]
    for number, words in lines:
        coef.append(_parsed(number, words[:width], _finite, width))
        entries = [word.partition(":") for word in words[width:]]
        indices = _parsed(number, [entry[0] for entry in entries], _count, len(entries))
        if any(left >= right for left, right in zip(indices, indices[1:])):
            raise InputError(f"line {number}: the indices must ascend")
        limits.require(max(indices, default=0), limits.FEATURES, f"as an index on line {number}")
        columns += indices
        values += _parsed(number, [entry[2] for entry in entries], _finite, len(entries))
        ends.append(len(values))
    if len(coef) != total or (labels and sum(counts) != total):
        raise InputError(f"{len(coef)} support vectors follow, which total_sv or nr_sv contradicts")
    polynomial = kernel == "polynomial"
    return LibsvmModel(
        kind,
        kernel[:20],
        header.one("degree", _count) if polynomial else None,
        header.one("gamma", _finite) if polynomial or kernel == "rbf" else None,
        header.one("coef0", _finite) if polynomial else None,
        labels,
        np.array(counts, int),
        np.array(header.many("rho", _finite, math.comb(width + 1, 2))),
        np.reshape(coef, (total, width)).T,
        sparse.csr_array((values, columns, ends), (total, max(columns, default=0) + 1), float),
        path,
    )


def _liblinear(header: _Header, lines: Lines) -> LiblinearModel:
    solver, bias = header.one("solver_type", str)[:20], header.one("bias", _finite)
    labels = [] if "SVR" in solver or solver == "ONECLASS_SVM" else header.labels()
    width = len(labels) if len(labels) > 2 or solver == "MCSVM_CS" else 1
    d = header.one("nr_feature", _count)
    limits.require(d, limits.FEATURES, "features")
    rows = [_parsed(number, words, _finite, width) for number, words in lines]
    if not d or len(rows) != d + (bias >= 0):
        raise InputError(f"{len(rows)} rows of weights follow, which nr_feature {d} contradicts")
    b = [bias * weight if bias >= 0 else 0.0 for weight in rows[-1]]
    b = [-header.one("rho", _finite)] if solver == "ONECLASS_SVM" else b
    return LiblinearModel(solver, labels, bias, np.array(rows[:d]).T, np.array(b))


def _parsed(number: int, words: list[str], kind: Callable[[str], Any], count: int) -> list[Any]:
    if len(words) != count:
        raise InputError(f"line {number} has {len(words)} values where {count} belong")
    try:
        return list(map(kind, words))
    except ValueError as error:
        raise InputError(f"line {number}: {error!s:.100}") from None


def _finite(word: str) -> float:
    if not math.isfinite(value := float(word)):
        raise ValueError(f"{word!r} is not finite")
    return value


def _count(word: str) -> int:
    if (value := int(word)) < 0:
        raise ValueError(f"{word!r} is negative")
    return value
