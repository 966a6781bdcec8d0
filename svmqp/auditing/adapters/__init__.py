"""An adapter for each library, and the choice among them."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from svmqp.auditing.adapters import liblinear, libsvm, opencv, scikit, wrappers
from svmqp.auditing.claim import Claim
from svmqp.errors import InputError
from svmqp.files.model_files import read_model

Adapter = Callable[..., Iterable[Claim]]

ADAPTERS: list[tuple[Adapter, tuple[str, ...]]] = [
    (libsvm.from_libsvm, ("svm_type", "counts")),
    (libsvm.from_libsvm, ("param", "sv_coef")),
    (liblinear.from_liblinear, ("solver_type", "bias", "w")),
    (liblinear.from_liblinear, ("param", "nr_feature")),
    (opencv.from_opencv, ("svm_type", "functions")),
    (opencv.from_opencv, ("getSupportVectors", "getKernelType")),
    (scikit.from_kernel_model, ("kernel", "support_", "dual_coef_", "intercept_")),
    (scikit.from_linear_model, ("loss", "fit_intercept", "coef_", "intercept_")),
    (scikit.from_linear_one_class, ("nu", "fit_intercept", "coef_", "offset_")),
]
"""Each adapter, with the attributes that call for it. So look-alikes are served too."""


def claims_of(model: Any, X: Any, y: Any, sample_weight: Any, **settings: Any) -> Iterable[Claim]:
    """The claims of any model that svmqp knows, or of the model file at a path."""
    if isinstance(model, str | os.PathLike):
        model = read_model(model)
    while type(model).__name__ == "FrozenEstimator":  # it forwards attributes, but not len()
        model = model.estimator
    for wrapper, attributes in wrappers.WRAPPERS:
        if all(hasattr(model, name) for name in attributes):
            return wrapper(model, wrappers.Fit(claims_of, X, y, sample_weight, settings))
    for adapter, attributes in ADAPTERS:
        if all(hasattr(model, name) for name in attributes):
            return adapter(model, X, y, sample_weight, **settings)
    raise InputError(
        f"cannot audit this {type(model).__name__}: it is not fitted, or not an SVM of "
        "scikit-learn, LIBSVM, LIBLINEAR or OpenCV. Pass its arrays to audit_solution, or give an "
        "adapter."
    )
