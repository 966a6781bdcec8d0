"""A saved model without its data: what prediction needs, and a record of the answer."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from svmqp import limits, tolerances
from svmqp._util.arrays import Array, Matrix, dense, frozen
from svmqp._util.inputs import as_choice, as_matrix, as_names
from svmqp._util.numerals import nearest_float
from svmqp.errors import InputError
from svmqp.files import saved_values as values
from svmqp.files.saved_values import entry, floats, list_of
from svmqp.kkt import Condition, KKTReport
from svmqp.multiclass import OneVsOne, solutions_of, without_data
from svmqp.problems.catalogue import KERNELS, MODELS
from svmqp.problems.decision import Terms, Vectors
from svmqp.problems.frame import Columns
from svmqp.problems.kernel import Kernel
from svmqp.solving.solution import Description, Solution

_VALUES = ("objective", "b", "margin")
_SCALES = ("libsvm_scale", "boundary_width", "resolution", "term_size")
_BOUNDS = ("gap", "primal", "dual")


def write_model(result: Solution | OneVsOne) -> dict[str, Any]:
    """The keys "model" and "records"."""
    about = solutions_of(result)[0]._about
    solutions = solutions_of(without_data(result, keep_vectors=about.needs_vectors))
    names, vectors = result.columns.feature_names, solutions[0]._vectors
    model = {
        "name": MODELS.of(about.model).saved,
        "kernel": values.write_named(KERNELS, about.kernel, vars(about.kernel)),
        "width": result.columns.width,
        "feature_names": names and list(names),
        "labels": None if result.classes is None else values.write_labels(result.classes),
        "vectors": values.write_matrix(vectors.X) if vectors and vectors.X.shape[0] else None,
    }
    return {"model": model, "records": [_write_record(solution) for solution in solutions]}


def read_model(document: Any) -> Solution | OneVsOne:
    """The result that `write_model` wrote. Its shapes are checked, but its optimality cannot be."""
    record, many = entry(document, "model", dict), entry(document, "one_vs_one", bool)
    model = MODELS.named(record.get("name"), "saved")
    kind, parameters = values.read_named(KERNELS, record)
    kernel, width = kind(**parameters), _count(record, "width", limits.FEATURES)
    names = record.get("feature_names") and list_of(record, "feature_names", str)
    columns = Columns(width, as_names(names, width))
    classes = None
    if many or model.takes("class_weight"):
        classes = frozen(values.read_labels(entry(record, "labels", dict)))
        limits.require(len(classes), limits.CLASSES, "classes")
        if not model.takes("class_weight") or len(classes) < 2 or (len(classes) > 2 and not many):
            raise InputError("'labels' does not fit the model")
    pairs = [None] if classes is None else classes[np.transpose(np.triu_indices(len(classes), 1))]
    solutions = [
        _read_record(part, model.kind, kernel, pair, columns)
        for part, pair in zip(list_of(document, "records", dict, length=len(pairs)), pairs)
    ]
    rows = np.unique(np.concatenate([solution._vector_rows for solution in solutions]))
    if kernel.precomputed and rows.max(initial=0) >= width:
        raise InputError("'input_rows' points outside the kernel matrix")
    if not (kernel.linear or kernel.precomputed) and len(rows):
        vectors = Vectors(_matrix(record, "vectors", (len(rows), width))[1], rows)
        solutions = [replace(solution, _vectors=vectors) for solution in solutions]
    if classes is not None and many:
        return OneVsOne(classes, tuple(solutions), columns)
    return solutions[0]


def _write_record(solution: Solution) -> dict[str, Any]:
    about, report = solution._about, solution.kkt
    numbers = {name: getattr(solution, name) for name in (*_VALUES, "rho", "epsilon")}
    numbers |= {"norm": solution.norm, "shift": solution._shift}
    numbers |= {name: getattr(about, name) for name in _SCALES}
    numbers |= {name: getattr(report, name) for name in _BOUNDS}
    return {name: value and values.write_number(value) for name, value in numbers.items()} | {
        "b_interval": [values.write_number(end) for end in solution.b_interval],
        "title": about.title,
        "notes": list(about.notes),
        "method": solution.method,
        "conditions": [asdict(condition) for condition in report.conditions],
        "rows": about.rows,
        "active": solution._active.tolist(),
        "alpha": solution._alpha.tolist(),
        "support": solution.support.tolist(),
        "input_rows": solution._vector_rows.tolist(),
        "bounded": solution.bounded.tolist(),
        "dual_coef": solution._coef.tolist(),
        "f": _write_terms(solution._terms, about.kernel),
    }


def _read_record(
    record: Any, model: Any, kernel: Kernel, classes: Array | None, columns: Columns
) -> Solution:
    n = _count(record, "rows", limits.SAVED_ROWS)
    support, active = _rows(record, "support", n), _rows(record, "active", 2 * n)
    coef = floats(record, "dual_coef", len(support))
    title, notes = entry(record, "title", str), tuple(list_of(record, "notes", str))
    scales = {name: _float(record, name) for name in _SCALES}
    low, high = map(nearest_float, values.read_vector(record, "b_interval", 2))
    conditions = tuple(map(_read_condition, list_of(record, "conditions", dict)))
    if not conditions:
        raise InputError("'conditions' is empty")
    numbers: dict[str, Any] = {name: _float(record, name) for name in _VALUES}
    numbers |= {k: _float(record, k) for k in ("rho", "epsilon") if record.get(k) is not None}
    if not math.isfinite(numbers["b"]):
        raise InputError("'b' must be finite")
    gap, primal, dual = (_float(record, name) for name in _BOUNDS)
    return Solution(
        **numbers,
        b_interval=(low, high),
        support=support,
        bounded=_rows(record, "bounded", n),
        kkt=KKTReport(conditions, gap, primal, dual, tolerances.KKT),
        method=entry(record, "method", str),
        columns=columns if not kernel.precomputed or n == columns.width else Columns(n),
        _about=Description(model, kernel, classes, title, notes, n, **scales),
        norm=_float(record, "norm"),
        _shift=_float(record, "shift"),
        _active=active,
        _alpha=floats(record, "alpha", len(active)),
        _coef=coef,
        _terms=_read_terms(entry(record, "f", dict), kernel, columns.width, coef),
        _vectors=None,
        _vector_rows=_rows(record, "input_rows", limits.SAVED_ROWS, len(support)),
        _training=None,
    )


def _write_terms(terms: Terms, kernel: Kernel) -> dict[str, Any]:
    origin = None if terms.origin is None else values.write_matrix(terms.origin)
    if hasattr(terms, "exact_weights"):
        exact = vars(terms)
        spelled = {"weights": list(map(str, exact["exact_weights"])), "b": [str(exact["exact_b"])]}
        facts = {name: exact[name] for name in ("bits", "unit", "usual_share")}
        return {"exact": True, "origin": origin} | spelled | facts
    return {
        "exact": False,
        "w": values.write_matrix(terms.weights) if kernel.linear else None,
        "origin": origin,
        "intercept": terms.offset,
        "rest": None if terms.low_weights is None else values.write_matrix(terms.low_weights),
        "compensated": terms.twofold,
    }


def _read_terms(record: Any, kernel: Kernel, width: int, coef: Array) -> Terms:
    shape, origin, rest = (1, width if kernel.linear else len(coef)), None, None
    if kernel.linear and record.get("origin") is not None:
        origin = _matrix(record, "origin", shape)[0]
    if entry(record, "exact", bool):
        from svmqp.exact.function import ExactTerms

        try:
            return ExactTerms.rounding(
                values.rationals(record, "weights", shape[1]),
                values.rationals(record, "b", 1)[0],
                None if origin is None else dense(origin)[0],
                bits=None if kernel.rational else values.read_bits(record),
                unit=_float(record, "unit"),
                usual_share=entry(record, "usual_share", float, optional=True),
            )
        except OverflowError:
            raise InputError("the answer is too large for float64") from None
    if record.get("rest") is not None:
        rest = _matrix(record, "rest", shape)[0]
    weights = _matrix(record, "w", shape)[0] if kernel.linear else coef[None, :]
    twofold = entry(record, "compensated", bool)
    return Terms(weights, _float(record, "intercept"), origin, rest, twofold)


def _read_condition(record: Any) -> Condition:
    as_choice("a condition's status", record.get("status"), "passed", "proved", "by construction")
    residual, tolerance, error = (_float(record, k) for k in ("residual", "tolerance", "error"))
    name, row = entry(record, "name", str), entry(record, "row", int, optional=True)
    return Condition(name, record["status"], residual, tolerance, error, row)


def _matrix(record: Any, name: str, shape: tuple[int, int]) -> tuple[Matrix, Matrix]:
    """record[name] in float64 and as it was given."""
    matrix = values.read_matrix(entry(record, name, dict))
    if matrix.shape != shape:
        raise InputError(f"{name!r} must have shape {shape}, got {matrix.shape}")
    return as_matrix(repr(name), matrix)


def _float(record: Any, name: str) -> float:
    return nearest_float(values.read_number(record.get(name), name))


def _count(record: Any, name: str, limit: int) -> int:
    count: int = entry(record, name, int)
    if count < 1:
        raise InputError(f"{name!r} must be positive")
    limits.require(count, limit, f"as {name!r}")
    return count


def _rows(record: Any, name: str, end: int, length: int | None = None) -> Array:
    """record[name] as rising numbers from 0 to end − 1."""
    rows = list_of(record, name, int, length=length)
    if not all(earlier < later for earlier, later in zip([-1, *rows], [*rows, end])):
        raise InputError(f"{name!r} must list rising rows below {end}")
    return frozen(np.array(rows, dtype=int))
