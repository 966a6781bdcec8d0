"""The options that choose a model, and the problem they make of the data."""

import math
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Self

import numpy as np
from scipy import sparse

from svmqp._util.arrays import Array, Matrix, dense_if_full
from svmqp._util.display import show
from svmqp._util.inputs import as_choice
from svmqp._util.numerals import nearest_float, read_numeral
from svmqp.cli.options import Source, option
from svmqp.engine import Progress
from svmqp.errors import InputError
from svmqp.files.dataset import Data, Wanted
from svmqp.multiclass import AnyResult, OneVsOne, solve_one_vs_one, with_columns
from svmqp.problems import Problem
from svmqp.problems.catalogue import KERNELS, MODELS, Entry, kernel_from
from svmqp.problems.frame import Scaling, scale_gamma
from svmqp.solving.routes import solve
from svmqp.solving.solution import Solution

KERNEL_DEFAULTS = {"degree": 3, "gamma": "scale", "coef0": 1}

SEARCHED = ("C", "gamma", "nu", "epsilon")
"""The options that take several values under --cv."""

MANY_CLASSES = 20
"""Classes beyond which labels that seldom repeat are no longer taken on trust."""

Values = list[str] | None


@dataclass(frozen=True)
class Model:
    """The model, its kernel and their parameters. None stands for the default."""

    model: Annotated[
        str, option("--model", "NAME", f"{', '.join(MODELS.names())}. Default: svc.")
    ] = "svc"
    C: Annotated[Values, option("--C", "NUMBER", "The cost of slack. Default: 1.")] = None
    hard: Annotated[bool, option("--hard", None, "The hard margin: no slack.")] = False
    kernel: Annotated[
        str, option("--kernel", "NAME", f"{', '.join(KERNELS.names())}. Default: linear.")
    ] = "linear"
    gamma: Annotated[Values, option("--gamma", "NUMBER", "Or scale, the default.")] = None
    degree: Annotated[int | None, option("--degree", "N", "Of poly. Default: 3.")] = None
    coef0: Annotated[str | None, option("--coef0", "NUMBER", "Of poly. Default: 1.")] = None
    nu: Annotated[Values, option("--nu", "NUMBER", "In (0, 1]. Default: 0.5.")] = None
    epsilon: Annotated[
        Values, option("--epsilon", "NUMBER", "The half-width of svr's tube. Default: 0.1.")
    ] = None
    loss: Annotated[
        str | None, option("--loss", "NAME", "squared_hinge, or squared_epsilon_insensitive.")
    ] = None
    intercept: Annotated[
        str | None, option("--intercept", "NAME", "free, penalized or none. Default: free.")
    ] = None
    class_weight: Annotated[
        str | None, option("--class-weight", "balanced", "Give each class the same total weight.")
    ] = None
    standardize: Annotated[
        bool, option("--standardize", None, "Give each feature mean 0 and variance 1.")
    ] = False

    def __post_init__(self) -> None:
        as_choice("--model", self.model, *MODELS.names())
        as_choice("--kernel", self.kernel, *KERNELS.names())
        for name in self._given():
            if not (self._entry.takes(name) or KERNELS.named(self.kernel).takes(name)):
                owner = "kernel" if name in KERNEL_DEFAULTS else "model"
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} does not apply to --{owner} {getattr(self, owner)}")
        if self.hard and (self.C or self.model != "svc"):
            raise InputError("--hard is --model svc with an infinite C, so it takes no other")
        if self.standardize and self.kernel == "precomputed":
            raise InputError("--standardize does not apply to --kernel precomputed")

    @property
    def wanted(self) -> Wanted:
        """What the model needs of the target column."""
        return wanted_by(self._entry.kind)

    def grid(self) -> dict[str, list[str]]:
        """The values of each searched option, whether repeated or between commas."""
        given = {name: getattr(self, name) for name in SEARCHED}
        return {name: ",".join(values).split(",") for name, values in given.items() if values}

    def numbers(self) -> dict[str, Any]:
        """The one value of each searched option that was set."""
        return {name: _number(name, texts) for name, texts in self.grid().items()}

    def at(self, point: dict[str, str]) -> Self:
        """These options at one point of the grid."""
        changes: dict[str, Any] = {name: [value] for name, value in point.items()}
        return replace(self, **changes)

    def read(self, source: Source) -> Data:
        """DATA, with the kind of target that the model needs."""
        data = source.read(self.wanted)
        if self.wanted != "nothing" and data.y is None:
            raise InputError(f"--model {self.model} needs a target, so --target cannot be none")
        y = np.asarray(data.y)
        if self.wanted == "classes" and not source.text_labels and _is_quantity(y):
            raise InputError(
                f"{source.data}: the target looks like a quantity, {show(np.unique(y))}. Pass "
                "--model svr to regress on it, --text-labels if these are classes, or else "
                "--target or --labels"
            )
        if (
            self.wanted == "classes"
            and not source.text_labels
            and len(set(y)) == len(y) > MANY_CLASSES
        ):
            raise InputError(
                f"{source.data}: no two rows have the same label, so {show(y)} look like names. "
                "Pass --target or --arrays, or --text-labels if each row is a class"
            )
        return data

    def classes(self, data: Data) -> list[Any]:
        """The classes in `data` in sorted order, or none if the model has none."""
        return sorted(set(np.asarray(data.y).tolist())) if self.wanted == "classes" else []

    def stated(self, data: Data) -> tuple[Problem, Scaling | None]:
        """The one problem that these options make of `data`, and the scaling of its rows."""
        if len(classes := self.classes(data)) > 2:
            raise InputError(
                f"this needs two classes, got {len(classes)}: {show(classes)}. "
                "Plain `svmqp solve` takes more"
            )
        arguments, scaling = self._arguments(data)
        return self._entry.kind(**arguments), scaling

    def fit(self, data: Data, progress: Progress | None = None) -> Solution | OneVsOne:
        """The verified optimum, or with more than two classes that of each pair."""
        model, (arguments, scaling) = self._entry.kind, self._arguments(data)
        if len(self.classes(data)) > 2:
            return labelled(solve_one_vs_one(model, progress=progress, **arguments), data, scaling)
        return labelled(solve(model(**arguments), progress=progress), data, scaling)

    @property
    def _entry(self) -> Entry:
        return MODELS.named(self.model)

    def _given(self) -> dict[str, Any]:
        """The parameters of the model and the kernel that were set."""
        names = (*SEARCHED, "degree", "coef0", "loss", "intercept", "class_weight")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _arguments(self, data: Data) -> tuple[dict[str, Any], Scaling | None]:
        X, scaling = _standardized(data.X) if self.standardize else (data.X, None)
        given = self._given() | self.numbers()
        if self.coef0 is not None:
            given["coef0"] = _number("coef0", [self.coef0])
        entry = KERNELS.named(self.kernel)
        shape = {name: given.pop(name, KERNEL_DEFAULTS[name]) for name in entry.parameters}
        if shape.get("gamma") == "scale":
            shape["gamma"] = scale_gamma(X)
        if self.hard:
            given["C"] = math.inf
        if self.wanted != "nothing":
            given["y"] = data.y
        given |= {"X": X, "kernel": kernel_from(entry, **shape)}
        return given | {"feature_names": data.feature_names}, scaling


def wanted_by(kind: type[Problem]) -> Wanted:
    """What a model needs of the target column."""
    names = {field.name for field in fields(kind)}
    return "classes" if "classes" in names else "numbers" if "y" in names else "nothing"


def labelled(result: AnyResult, data: Data, scaling: Scaling | None) -> AnyResult:
    """`result` with what new rows need: their scaling, and how the file was read."""
    changes = {"target_name": data.target_name, "index_base": data.index_base}
    return with_columns(result, scaling=scaling, **changes)


def _is_quantity(y: Array) -> bool:
    """Whether labels have decimals, or are so many that each class is smaller than their count."""
    k = len(np.unique(y)) if y.dtype.kind in "if" else 0
    return k > 2 if y.dtype.kind == "f" else k > MANY_CLASSES and k * k > len(y)


def _number(name: str, texts: list[str]) -> Any:
    """The option's one value. A fraction such as 1/3 stays exact."""
    text, *more = texts
    if more:
        raise InputError(f"--{name} takes several values only in `svmqp solve --cv K`")
    if name == "gamma" and text == "scale":
        return text
    number = read_numeral(text)
    if number is None:
        raise InputError(f"--{name} must be a number within the range of float64, got {text!r}")
    nearest = nearest_float(number)
    if math.isinf(nearest) and number != nearest:
        raise InputError(f"--{name} {text} is outside the range of float64")
    same = "/" not in text and read_numeral(repr(nearest)) == number
    return nearest if same else number


def _standardized(X: Matrix) -> tuple[Matrix, Scaling]:
    """X with columns of variance 1, and of mean 0 unless that would fill in a sparse X."""
    from sklearn.preprocessing import StandardScaler

    X = dense_if_full(X.astype(float))
    with np.errstate(all="ignore"):
        scaler = StandardScaler(with_mean=not sparse.issparse(X)).fit(X)
    if not np.isfinite(scaler.var_).all():
        j = np.isfinite(scaler.var_).argmin()
        raise InputError(f"--standardize: the variance of feature {j + 1} is past float64")
    if sparse.issparse(X):
        return X / scaler.scale_, Scaling(np.zeros(X.shape[1]), scaler.scale_)
    return (X - scaler.mean_) / scaler.scale_, Scaling(scaler.mean_, scaler.scale_)
