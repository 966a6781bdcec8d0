"""scikit-learn's estimators that hold SVMs. Each works out what its SVMs were fitted on."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from svmqp._util.arrays import Array, dense
from svmqp.auditing.claim import Claim, Mismatch


@dataclass(frozen=True, eq=False)
class Fit:
    """What a model was fitted on, and how to get the claims of one that was."""

    claims_of: Callable[..., Iterable[Claim]]
    X: Any
    y: Any
    sample_weight: Any
    settings: dict[str, Any]

    def claims(self, model: Any, hint: str = "") -> list[Claim]:
        """The claims of `model`. A mismatch gets the `hint`."""
        try:
            return list(self.claims_of(model, self.X, self.y, self.sample_weight, **self.settings))
        except Mismatch as error:
            raise Mismatch(f"{error}. {hint}" if hint else str(error)) from None

    def part(self, model: Any, name: str, rows: Array | None = None, hint: str = "") -> list[Claim]:
        """The claims of a named part, which may have been fitted on only some `rows`."""
        fit = self if rows is None else self._on(rows, model)
        claims = [
            replace(c, part=", ".join(filter(None, [name, c.part])))
            for c in fit.claims(model, hint)
        ]
        if rows is None:
            return claims
        return [replace(c, rows=rows[c.input_rows(np.arange(c.problem.n))]) for c in claims]

    def _on(self, rows: Array, model: Any) -> "Fit":
        from sklearn.utils import _safe_indexing, get_tags

        X = _safe_indexing(self.X.tocsr() if sparse.issparse(self.X) else self.X, rows)
        X = _safe_indexing(X, rows, axis=1) if get_tags(model).input_tags.pairwise else X
        weights = (
            self.sample_weight
            if self.sample_weight is None
            else np.asarray(self.sample_weight)[rows]
        )
        return replace(self, X=X, y=np.asarray(self.y)[rows], sample_weight=weights)


def _search(model: Any, fit: Fit) -> list[Claim]:
    return fit.claims(model.best_estimator_)


def _pipeline(model: Any, fit: Fit) -> list[Claim]:
    if len(model) == 1 or not model.__sklearn_is_fitted__():
        return fit.claims(model[-1])
    try:
        X = model[:-1].transform(copy.deepcopy(fit.X))  # a step may have copy=False
    except ValueError as error:
        raise Mismatch(f"the Pipeline rejects X ({error})") from None
    hint = (
        "If a step's transform differs from its fit_transform, as in TargetEncoder or a randomized "
        "PCA, audit the last step alone, on the rows that it saw"
    )
    return replace(fit, X=X).claims(model[-1], hint)


def _one_vs_rest(model: Any, fit: Fit) -> Iterator[Claim]:
    multilabel = model.label_binarizer_.y_type_ == "multilabel-indicator"
    if not multilabel:
        _require_classes(model, fit)
    columns = dense(model.label_binarizer_.transform(fit.y)).T
    for inner, label, y in zip(model.estimators_, model.classes_[-len(columns) :], columns):
        if np.ptp(y):  # a label that every row has, or none, gets no SVM
            yield from replace(fit, y=y).part(inner, f"{label} vs rest")


def _one_vs_one(model: Any, fit: Fit) -> Iterator[Claim]:
    y = _require_classes(model, fit)
    for inner, (first, second) in zip(model.estimators_, combinations(model.classes_, 2)):
        rows = np.flatnonzero((y == first) | (y == second))
        yield from replace(fit, y=(y == second).astype(int)).part(
            inner, f"{first} vs {second}", rows
        )


def _calibrated(model: Any, fit: Fit) -> Iterator[Claim]:
    inner = [part.estimator for part in model.calibrated_classifiers_]
    y = _require_classes(model, fit)
    if type(inner[0]).__name__ == "FrozenEstimator":
        hint = "A frozen model is audited on its own training rows, not on those that calibrate it"
        yield from fit.claims(inner[0], hint)
        return
    if model.cv == "prefit":
        yield from fit.claims(inner[0])
        return
    if model.method == "temperature" and y.dtype.kind in "OU":
        y = np.searchsorted(model.classes_, y)  # that method alone numbers labels that are text
    fit, notes = replace(fit, y=y), _lost_weights(inner[0], fit)
    claims = _folds(model, inner, fit) if model.ensemble else fit.claims(inner[0])
    yield from (replace(claim, notes=(*notes, *claim.notes)) for claim in claims)


def _lost_weights(inner: Any, fit: Fit) -> list[str]:
    """A note if CalibratedClassifierCV cannot have passed the weights on, as to a Pipeline."""
    from sklearn import get_config
    from sklearn.utils.validation import has_fit_parameter

    passed_on = has_fit_parameter(inner, "sample_weight") or get_config()["enable_metadata_routing"]
    if fit.sample_weight is None or passed_on:
        return []
    return [
        f"weights not passed on: CalibratedClassifierCV gives a {type(inner).__name__} no "
        "sample_weight, so the SVM never saw them. Enable scikit-learn's metadata routing."
    ]


def _folds(model: Any, inner: list[Any], fit: Fit) -> Iterator[Claim]:
    from sklearn.model_selection import check_cv

    hint = "Its folds can be made again only if `cv` has no groups, and shuffles by a fixed seed"
    try:
        folds = list(check_cv(model.cv, fit.y, classifier=True).split(fit.X, fit.y))
    except ValueError as error:
        raise Mismatch(f"{error} {hint}") from None
    if len(folds) != len(inner):
        raise Mismatch(f"it has {len(inner)} folds, and `cv` gives {len(folds)}. {hint}")
    for number, (fitted, (rows, _)) in enumerate(zip(inner, folds)):
        yield from fit.part(fitted, f"fold {number}", rows, hint)


def _transformed_target(model: Any, fit: Fit) -> list[Claim]:
    try:
        y = model.transformer_.transform(np.array(fit.y, dtype=float).reshape(-1, 1))
    except ValueError as error:
        raise Mismatch(f"its transformer rejects y ({error})") from None
    return replace(fit, y=np.ravel(y)).claims(model.regressor_)


def _require_classes(model: Any, fit: Fit) -> Array:
    """y, which must have the model's classes and a label for each row."""
    y, rows = np.ravel(fit.y), fit.X.shape[0] if hasattr(fit.X, "shape") else len(fit.X)
    if len(y) != rows or set(y.tolist()) != set(model.classes_.tolist()):
        raise Mismatch("y does not hold one of the model's classes for each row of X")
    return y


WRAPPERS: list[tuple[Callable[[Any, Fit], Iterable[Claim]], tuple[str, ...]]] = [
    (_search, ("best_estimator_",)),
    (_pipeline, ("steps",)),
    (_one_vs_rest, ("estimators_", "label_binarizer_")),
    (_one_vs_one, ("estimators_", "pairwise_indices_")),
    (_calibrated, ("calibrated_classifiers_",)),
    (_transformed_target, ("regressor_", "transformer_")),
]
"""Each kind of wrapper, with the attributes that tell it."""
