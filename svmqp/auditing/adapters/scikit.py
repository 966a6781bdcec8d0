"""scikit-learn's SVMs, and anything with the same attributes."""

import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import tolerances
from svmqp._util.arrays import Array, dense
from svmqp._util.inputs import as_number
from svmqp.auditing.adapters.data import Data, same_rows
from svmqp.auditing.adapters.layouts import (
    build,
    dual_claims,
    functions_of,
    kernel_named,
    primal_claims,
)
from svmqp.auditing.claim import Claim, Mismatch
from svmqp.errors import InputError
from svmqp.problems.catalogue import MODELS
from svmqp.problems.frame import scale_gamma

FULL_PENALTY_FROM = (1, 9)
"""Before this release SGDOneClassSVM charged half as much for ‖w‖², which doubled its f."""

WEIGHTED_BALANCE_FROM = (1, 7)
"""Before this release LinearSVC's "balanced" counted the rows of a class, and not their weight."""


def from_kernel_model(
    model: Any, X: Any, y: Any, sample_weight: Any, **given: Any
) -> Iterator[Claim]:
    """SVC, NuSVC, SVR, NuSVR and OneClassSVM."""
    called = callable(model.kernel)
    name = "precomputed" if called else model.kernel
    data = _data(model, model.kernel(X, X) if called else X, y, sample_weight, given)
    nu, labels, notes = getattr(model, "nu", 0), data.labels, []
    if labels:
        kind = "nu_svc" if nu else "c_svc"
    else:
        kind = "one_class" if hasattr(model, "offset_") else "nu_svr" if nu else "epsilon_svr"
    settings = {key: _attribute(model, key) for key in MODELS.named(kind, "libsvm").parameters}
    shape = [getattr(model, key, None) for key in ("degree", "coef0")]
    gamma = _gamma(model, data) if name in ("rbf", "poly") else None
    settings["kernel"] = kernel_named(name, shape[0], gamma, shape[1])
    support, counts, packed = _grouped(model, data, _support(model, data))
    if nu and getattr(model, "class_weight", None) and _ran_libsvm(model):
        notes.append("class_weight ignored: scikit-learn's NuSVC does, and so has this audit.")
    elif labels:
        data = replace(data, weights=data.weights * data.factors(_class_weights(model, data)))
    sign = -1 if len(labels) == 2 else 1  # with two classes alone, the second is positive
    own = _own_values(model, X, data)
    intercepts = sign * np.ravel(model.intercept_).astype(float)
    functions = functions_of(data, support, counts, sign * packed, intercepts)
    if hasattr(model, "coef_"):
        ws = sign * np.atleast_2d(dense(model.coef_))
        functions = [f._replace(w=w) for f, w in zip(functions, ws)]
    capped = bool(getattr(model, "fit_status_", 0))
    return dual_claims(
        kind,
        data,
        settings,
        functions,
        own=None if own is None else sign * own,
        capped=capped,
        remedy="Raise max_iter." if capped else "Lower tol.",
        tol=model.tol if _ran_libsvm(model) else np.inf,
        notes=tuple(notes),
    )


def from_linear_model(
    model: Any, X: Any, y: Any, sample_weight: Any, **given: Any
) -> Iterator[Claim]:
    """LinearSVC and LinearSVR, which penalise b, and the SGD estimators, which do not."""
    data = _data(model, X, y, sample_weight, given)
    loss = "hinge" if data.labels else "epsilon_insensitive"
    for name, allowed in [
        ("loss", (loss, f"squared_{loss}")),
        ("penalty", ("l2",)),
        ("multi_class", ("ovr",)),
        ("early_stopping", (False,)),  # which trains on rows that it does not name
    ]:
        if (value := getattr(model, name, allowed[0])) not in allowed:
            raise InputError(f"cannot audit {name}={value!r}: it is not a problem svmqp states")
    if hasattr(model, "alpha"):
        settings: dict[str, Any] = {"C": 1 / (len(data.weights) * as_number("alpha", model.alpha))}
    else:
        settings = {"C": _attribute(model, "C"), "intercept": "penalized"}
        settings["intercept_scaling"] = _attribute(model, "intercept_scaling")
    settings |= {} if model.fit_intercept else {"intercept": "none", "intercept_scaling": 1}
    settings |= {"loss": model.loss} | ({} if data.labels else {"epsilon": model.epsilon})
    w = np.atleast_2d(dense(model.coef_)).astype(float)
    return primal_claims(
        "c_svc" if data.labels else "epsilon_svr",
        replace(data, labels=data.labels[::-1]) if len(data.labels) == 2 else data,
        settings,
        class_weight=_class_weights(model, data) if data.labels else None,
        w=w,
        intercepts=np.zeros(len(w)) + model.intercept_,
        own=_own_values(model, X, data),
        **_stopping(model),
    )


def from_linear_one_class(
    model: Any, X: Any, y: Any, sample_weight: Any, **given: Any
) -> Iterator[Claim]:
    """SGDOneClassSVM, whose loss is a mean over the n rows, whatever their weights."""
    if not model.fit_intercept:
        raise InputError("cannot audit fit_intercept=False: it is not a problem svmqp states")
    data = _data(model, X, None, sample_weight, given)
    problem = build("one_class", data.X, None, data.weights, nu=model.nu / data.weights.mean())
    scale = 2 if _version() < FULL_PENALTY_FROM else 1
    own = _own_values(model, X, data)
    yield Claim(
        problem,
        w=np.ravel(dense(model.coef_)) / scale,
        rho=model.offset_ / scale,
        decision=None if own is None else own[:, 0] / scale,
        decision_rows=data.sample,
        **_stopping(model),
    )


def _version() -> tuple[int, ...]:
    import sklearn

    return tuple(int(part) for part in re.findall(r"\d+", sklearn.__version__)[:3])


def _stopping(model: Any) -> dict[str, Any]:
    """Whether a linear model ran out of iterations, and how to make it go on."""
    capped = np.max(getattr(model, "n_iter_", 0)) >= getattr(model, "max_iter", np.inf)
    remedy = "Raise max_iter." if capped else "Lower tol, and raise max_iter."
    if hasattr(model, "learning_rate"):
        remedy = "SGD nears the optimum slowly: set tol=None, and raise max_iter."
        if hasattr(model, "nu"):  # under its default learning rate, more epochs do not help
            remedy = "Give SGD learning_rate='constant', eta0=1e-3, tol=None and a larger max_iter."
    return {"capped": bool(capped), "remedy": remedy}


def _ran_libsvm(model: Any) -> bool:
    """Whether scikit-learn's own solver ran, whose quirks its look-alikes do not share."""
    return hasattr(model, "_impl") and not hasattr(model, "_onedal_estimator")


def _attribute(model: Any, name: str) -> Any:
    if not hasattr(model, name):
        raise InputError(f"cannot audit this {type(model).__name__}: it has no {name}")
    return getattr(model, name)


def _data(model: Any, X: Any, y: Any, sample_weight: Any, given: dict[str, Any]) -> Data:
    if given:
        raise InputError(f"{', '.join(given)} cannot be given: this model records its own settings")
    data = Data.of(X, y, sample_weight, np.asarray(getattr(model, "classes_", [])).tolist())
    n, d = data.X.shape
    fitted = getattr(model, "shape_fit_", (n, getattr(model, "n_features_in_", d)))
    if fitted[0] != n or (fitted[1:] != (d,) and not callable(getattr(model, "kernel", None))):
        raise Mismatch(f"X has shape {(n, d)}, and the model's had {fitted}")
    return data


def _gamma(model: Any, data: Data) -> Any:
    gamma = _attribute(model, "gamma")
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / data.X.shape[1]
    readings = [scale_gamma(data.X)]
    if np.ptp(data.weights):
        readings.append(scale_gamma(data.X, data.weights))
    return float(_confirmed(getattr(model, "_gamma", None), readings))


def _class_weights(model: Any, data: Data) -> Any:
    if (given := getattr(model, "class_weight", None)) != "balanced":
        return {label: (given or {}).get(label, 1) for label in data.labels}
    readings = [
        [counted.sum() / len(data.labels) / counted[data.y == c].sum() for c in data.labels]
        for counted in (np.ones(len(data.y)), data.weights)
    ]
    if hasattr(model, "intercept_scaling"):  # LinearSVC counts a class by its weight
        own = hasattr(model, "solutions_")
        if own or _version() >= WEIGHTED_BALANCE_FROM:
            readings.reverse()
    factors = _confirmed(getattr(model, "class_weight_", None), readings)
    return dict(zip(data.labels, np.asarray(factors, float).tolist()))


def _confirmed(used: Any, readings: list[Any]) -> Any:
    """What a model made of "scale" or "balanced" if that is one of the readings, else the first."""
    if used is not None and np.shape(used) == np.shape(readings[0]):
        for reading in readings:
            if np.allclose(used, reading, rtol=tolerances.OWN_VALUES, atol=0):
                return used
    return readings[0]


def _support(model: Any, data: Data) -> Array:
    """The support vectors' rows. scikit-learn numbers them after dropping rows of zero weight."""
    support, vectors = np.asarray(model.support_, int), getattr(model, "support_vectors_", None)
    everything, weighted = np.arange(len(data.weights)), np.flatnonzero(data.weights > 0)
    for rows in (weighted, everything) if _ran_libsvm(model) else (everything, weighted):
        if support.max(initial=0) >= len(rows):
            continue
        if vectors is None or np.shape(vectors) != (len(support), data.X.shape[1]):
            return np.asarray(rows[support])  # a precomputed kernel stores none
        if same_rows(vectors, data.X[rows[support]]):
            return np.asarray(rows[support])
    raise Mismatch("its support vectors are not the rows of X that support_ names")


def _grouped(model: Any, data: Data, support: Array) -> tuple[Array, Array, Array]:
    """The support vectors by class, as not all look-alikes have them; their counts; dual_coef_."""
    packed, k = np.atleast_2d(dense(model.dual_coef_)).astype(float), max(len(data.labels), 2)
    if (packed.shape, np.size(model.intercept_)) != ((k - 1, len(support)), k * (k - 1) // 2):
        raise InputError("cannot audit this model: its arrays do not fit its classes and support_")
    if not data.labels:
        return support, np.zeros(0), packed
    groups = [np.flatnonzero(data.y[support] == label) for label in data.labels]
    counts = np.array(getattr(model, "n_support_", [len(group) for group in groups]))
    if _ran_libsvm(model) or counts.tolist() != [len(group) for group in groups]:
        return support, counts, packed
    return support[order := np.concatenate(groups)], counts, packed[:, order]


def _own_values(model: Any, X: Any, data: Data) -> Array | None:
    """The model's own f at `data.sample`, with a column for each pair or class."""
    from sklearn.utils import _safe_indexing

    if len(data.labels) > 2 and hasattr(model, "decision_function_shape"):
        model = copy.copy(model)
        model.decision_function_shape = "ovo"
    method = "decision_function" if data.labels or hasattr(model, "offset_") else "predict"
    if not hasattr(model, method):
        return None
    rows = _safe_indexing(X.tocsr() if sparse.issparse(X) else X, data.sample)
    rows = rows.toarray() if sparse.issparse(X) and not getattr(model, "_sparse", True) else rows
    try:
        return np.asarray(getattr(model, method)(rows), float).reshape(len(data.sample), -1)
    except ValueError as error:
        raise Mismatch(f"the model rejects X ({error})") from None
