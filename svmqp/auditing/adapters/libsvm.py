"""LIBSVM's models, which R's e1071 writes too."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmqp import tolerances
from svmqp._util.arrays import Array, Matrix, dense
from svmqp._util.display import show
from svmqp._util.inputs import as_labels
from svmqp.auditing.adapters.data import (
    NO_ROWS,
    Data,
    chosen,
    from_dicts,
    matched_rows,
    same_rows,
    with_width,
)
from svmqp.auditing.adapters.layouts import (
    Function,
    dual_claims,
    functions_of,
    kernel_named,
    unpacked,
)
from svmqp.auditing.claim import Claim, Mismatch
from svmqp.errors import InputError
from svmqp.files.model_files import LibsvmModel, read_object, read_scales
from svmqp.problems.catalogue import MODELS
from svmqp.problems.kernel import Kernel

REMEDY = "Train with a smaller -e, which is `tolerance` in e1071."


class Reading(NamedTuple):
    """The data as a model may have seen them, and the file's index of their first column.

    `missing_file` is a file of e1071 without which the targets could not be scaled.
    """

    data: Data
    base: int
    missing_file: Path | None = None


def from_libsvm(model: Any, X: Any, y: Any, sample_weight: Any, **given: Any) -> Iterator[Claim]:
    """A model file, or an object. Only one straight from svm_train knows its settings and rows.

    The setting `scale` is the path of e1071's scale file, if that does not lie beside the model.
    """
    saved, trained = model, None
    if not isinstance(model, LibsvmModel):
        saved = read_object(import_module("libsvm.svmutil").svm_save_model, model)
        trained = model if model.sv_indices else None
    kind, data = saved.svm_type, Data.of(from_dicts(X), y, sample_weight)
    readings = list(_readings(saved, data, given.pop("scale", None)))
    parameters = MODELS.named(kind, "libsvm").parameters
    settings, class_weight = chosen(parameters, given, trained and trained.param)
    settings["kernel"] = kernel_named(saved.kernel_type, saved.degree, saved.gamma, saved.coef0)
    errors = []
    for reading, numbered in product(readings, _may_be_numbered(saved, trained, data)):
        try:
            data, functions, own, notes = _matched(
                saved, trained, reading, numbered, settings["kernel"]
            )
            break
        except Mismatch as error:
            errors.append(error)
    else:
        raise errors[0]  # that of the likeliest reading
    if reading.missing_file:
        raise InputError(
            f"e1071 has scaled this model's targets too, and {reading.missing_file} does not "
            "exist. write.svm calls that file Rdata.yscale unless it is given `yscale.file`"
        )
    if kind == "c_svc":  # the other types ignore -w
        data = replace(data, weights=data.weights * data.factors(class_weight))
    return dual_claims(kind, data, settings, functions, own=own, notes=notes, remedy=REMEDY)


def _readings(saved: LibsvmModel, data: Data, scale: Any) -> Iterator[Reading]:
    """Each way in which the model may have seen the data, the likeliest first.

    Only the support vectors can tell whether a scale file that lies nearby is this model's, or
    whether an index 0 was among the rows.
    """
    regression = saved.svm_type.endswith("svr")
    if scale is not None:
        yield _scaled(data, Path(scale), regression)
        return
    for nearby in (saved.path.with_suffix(".scale"), saved.path.with_name("Rdata.scale")):
        if nearby.is_file():
            yield _scaled(data, nearby, regression)
    for base in (0,) if saved.vectors[:, :1].nnz else (1, 0):
        yield Reading(data, base)


def _scaled(data: Data, path: Path, regression: bool) -> Reading:
    """The data under e1071's scale file, and under the .yscale file beside it."""
    centre, scale = read_scales(path)
    X = dense(data.X).copy()
    columns = _scaled_columns(X, centre, scale)
    if len(columns) == len(centre):
        X[:, columns] = (X[:, columns] - centre) / scale
        data = replace(data, X=X)
    if not (regression and len(centre)):
        return Reading(data, 1)
    of_targets = path.with_suffix(".yscale")
    if not of_targets.is_file():
        return Reading(data, 1, missing_file=of_targets)
    centre, scale = read_scales(of_targets)
    return Reading(replace(data, y=(data.targets() - centre[:1].sum()) / scale[:1].prod()), 1)


def _scaled_columns(X: Array, centre: Array, scale: Array) -> list[int]:
    """The columns with these means and deviations, in order. The file does not name them."""
    if len(centre) == X.shape[1]:
        return list(range(len(centre)))
    columns: list[int] = []
    for column, moments in enumerate(zip(X.mean(axis=0), X.std(axis=0, ddof=1))):
        k = len(columns)
        if k < len(centre):
            apart = np.abs(np.subtract(moments, (centre[k], scale[k]))).max()
            if apart <= tolerances.SAVED_ROW * scale[k]:
                columns.append(column)
    return columns


def _matched(
    saved: LibsvmModel, trained: Any, reading: Reading, numbered: bool, kernel: Kernel
) -> tuple[Data, list[Function], Array | None, tuple[str, ...]]:
    """The data with the model's classes, its functions, its own f on a sample, and notes."""
    data, base = reading.data, reading.base
    own, vectors, weighted = None, None, np.flatnonzero(data.weights > 0)
    if kernel.precomputed:
        data, support = _by_serial(saved, data)
    else:
        vectors = with_width(saved.vectors[:, base:], data.X.shape[1])
        if trained:
            support = np.array(trained.get_sv_indices(), int) - 1
            if support.max(initial=0) >= len(data.weights) or not same_rows(
                vectors, data.X[support]
            ):
                raise Mismatch(NO_ROWS)
        else:
            support = weighted[matched_rows(vectors, data.X[weighted])]
    labels, notes = _classes(saved, data, support) if numbered else (saved.labels, ())
    data = Data.of(data.X, data.y, data.weights, labels)
    if vectors is not None and trained:
        own = _predicted_values(trained, data.X[data.sample], base, len(saved.rho))
    elif vectors is not None and support.size:
        support = _among_copies(saved, vectors, data)
        # This is f as the file gives it, from its own, rounded, support vectors.
        K, parts = kernel(data.X[data.sample], vectors), unpacked(saved.coef, saved.counts)
        own = np.column_stack([K[:, used] @ coef for used, coef in parts]) - saved.rho
    return data, functions_of(data, support, saved.counts, saved.coef, -saved.rho), own, notes


def _by_serial(saved: LibsvmModel, data: Data) -> tuple[Data, Array]:
    """The Gram matrix and the support rows. Index 0 holds a row's serial number, from 1."""
    K, n = dense(data.X), len(data.weights)
    serials = np.arange(1, n + 1)
    if K.shape[1] > n and np.isin(K[:, 0], np.arange(1, K.shape[1])).all():
        serials = K[:, 0].astype(int)  # the rows may be any of the matrix's, in any order
        K = K[:, serials]
    row_of = {serial: row for row, serial in enumerate(serials.tolist())}
    support = [row_of.get(serial, -1) for serial in dense(saved.vectors[:, :1])[:, 0].tolist()]
    if K.shape != (n, n) or -1 in support:
        raise Mismatch(f"X, of shape {data.X.shape}, is not its precomputed kernel")
    return replace(data, X=K), np.array(support, int)


def _may_be_numbered(saved: LibsvmModel, trained: Any, data: Data) -> list[bool]:
    """Whether to take the file's labels as values of y (False), or as numbers of classes (True).

    `export_libsvm` numbers the classes from 0. e1071 numbers a factor's levels from 1, unused
    ones included, so its label 1 may even stand for y = 2.
    """
    if not saved.labels or min(saved.labels) < 0 or not saved.counts.all():
        return [False]
    if not set(saved.labels) <= set(as_labels(data.y, len(data.weights)).tolist()):
        return [True]
    return [False] if trained or 0 in saved.labels else [False, True]


def _classes(saved: LibsvmModel, data: Data, support: Array) -> tuple[list[Any], tuple[str, ...]]:
    """For each label of the file, the class in y of most of its support vectors, and a note."""
    y = as_labels(data.y, len(data.weights))
    groups = np.split(y[support], np.cumsum(saved.counts)[:-1])
    labels = [Counter(group.tolist()).most_common(1)[0][0] for group in groups]
    if len(set(labels)) < len(labels):
        raise Mismatch(NO_ROWS)
    return labels, (f"labels numbered: the file's {show(saved.labels)} are {show(labels)} in y.",)


def _among_copies(saved: LibsvmModel, vectors: Matrix, data: Data) -> Array:
    """The support rows. Among equal rows, a coefficient grows with y or else with the weight."""
    coef, weighted = saved.coef[0], data.weights > 0
    if saved.svm_type.endswith("svr"):
        rows = np.flatnonzero(weighted)
        return np.asarray(rows[matched_rows(vectors, data.X[rows], coef, data.targets()[rows])])
    support, classes = [], [data.y == label for label in data.labels] or [weighted]
    for members, own in zip(
        classes, np.split(np.arange(len(coef)), np.cumsum(saved.counts, dtype=int))
    ):
        rows = np.flatnonzero(members & weighted)
        support.append(
            rows[matched_rows(vectors[own], data.X[rows], abs(coef[own]), data.weights[rows])]
        )
    return np.concatenate(support)


def _predicted_values(model: Any, X: Matrix, base: int, functions: int) -> Array:
    """f as LIBSVM computes it. Its svm_predict overruns a buffer on a multi-class ν-SVM."""
    svm, rows = import_module("libsvm.svm"), sparse.lil_array(X)
    values = np.zeros((X.shape[0], functions))
    for columns, entries, out in zip(rows.rows, rows.data, values):
        nodes, _ = svm.gen_svm_nodearray({j + base: v for j, v in zip(columns, entries)})
        svm.libsvm.svm_predict_values(model, nodes, np.ctypeslib.as_ctypes(out))
    return values
