"""More than two classes: a two-class SVM for each pair of them, and a vote."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, TypeVar, cast

import numpy as np

from svmqp import limits
from svmqp._util.arrays import Array, MatrixLike, VectorLike, frozen
from svmqp._util.display import Table, show
from svmqp._util.inputs import (
    as_choice,
    as_class_weights,
    as_labels,
    as_matrix,
    as_names,
    as_weights,
    column_names,
)
from svmqp.engine import Progress
from svmqp.errors import InputError, NoDataError, NotSeparableError, SVMError
from svmqp.problems import Classification, NuClassification, Problem
from svmqp.problems.decision import DecisionFunction, Terms, Vectors
from svmqp.problems.frame import Columns
from svmqp.problems.kernels import Linear, as_kernel
from svmqp.problems.prepared import require_square
from svmqp.solving.routes import solve
from svmqp.solving.solution import Result, Solution, finite_values


class Pairs:
    """The problem `model(X, y, **arguments)` for each pair of classes i < j in y.

    `classes` are the labels that have weight, in sorted order, `members` the rows of each and
    `factors` their class weights. "balanced" gives each class an equal share of the total weight.
    """

    def __init__(self, model: type[Problem], X: Any, y: Any, **arguments: Any) -> None:
        if model not in (Classification, NuClassification):
            raise InputError(f"one-vs-one takes Classification or NuClassification, got {model}")
        self.model, self.kernel = model, as_kernel(arguments.get("kernel", Linear()))
        self.X, given = as_matrix("X", X)
        n, d = self.X.shape
        self.feature_names = as_names(arguments.get("feature_names"), d) or column_names(X)
        if self.kernel.precomputed:
            require_square(self.X)
        self.y = as_labels(y, n)
        weights, given_weights = as_weights(arguments.get("sample_weight"), n)
        self._given = arguments | {"X": given, "y": self.y, "sample_weight": given_weights}
        classes = np.unique(self.y[weights > 0])
        limits.require(len(classes), limits.CLASSES, "classes in y", "Is this a regression?")
        members = [np.flatnonzero(self.y == label) for label in classes]
        factors = self._factors(classes, [math.fsum(weights[rows]) for rows in members])
        used = np.flatnonzero(factors)
        self.classes, self.factors = frozen(classes[used]), [factors[i] for i in used]
        self.members = [members[i] for i in used]
        if len(used) < 2:
            raise InputError(f"y needs two classes of positive weight, got {len(used)} class")
        self.pairs = list(combinations(range(len(used)), 2))
        self._whole: Problem | None = None
        if len(self.rows((0, 1))) == n:  # one pair has every row, so one copy of X serves both
            self._whole = self.problem((0, 1))
            self.X, self._given["X"] = self._whole.X, self._whole._given["X"]

    def _factors(self, classes: Array, totals: list[float]) -> list[Any]:
        chosen = self._given.get("class_weight")
        if chosen is None:
            return [1] * len(classes)
        if not isinstance(chosen, Mapping):
            as_choice("class_weight, if not a dict,", chosen, "balanced")
            return [math.fsum(totals) / (len(totals) * total) for total in totals]
        chosen, labels = as_class_weights(chosen), set(self.y.tolist())
        self._given["class_weight"] = chosen
        for label in chosen:
            # A fold of cross-validation may lack a class, so a spare label alone is no mistake.
            if label not in labels and not labels <= chosen.keys():
                raise InputError(f"class_weight names {label!r}, which is not a label in y")
        return [chosen.get(label, 1) for label in classes.tolist()]

    def rows(self, pair: tuple[int, int]) -> Array:
        """The rows of X that make up the pair's problem, in order."""
        return np.sort(np.concatenate([self.members[i] for i in pair]))

    def problem(self, pair: tuple[int, int]) -> Problem:
        """The pair's problem, in which the later class is +1."""
        if self._whole is not None:
            return self._whole
        rows, labels = self.rows(pair), self.classes.tolist()
        own: dict[str, Any] = self._given | {"feature_names": self.feature_names}
        if len(rows) < len(self.y):
            own |= {name: own[name][rows] for name in ("X", "y", "sample_weight")}
            if self.kernel.precomputed:
                own |= {"X": own["X"][:, rows], "feature_names": None}
        if own.get("class_weight") is not None:
            own["class_weight"] = {labels[i]: self.factors[i] for i in pair}
        return self.model(**own)

    def against_rest(self, i: int) -> Problem:
        """The problem in which class i is +1, with its class weight, and all other classes −1."""
        own: dict[str, Any] = self._given | {"feature_names": self.feature_names}
        own["sample_weight"] = own["sample_weight"] * np.isin(self.y, self.classes)
        own["y"] = np.where(self.y == self.classes[i], 1, -1)
        own["class_weight"] = {1: self.factors[i]}
        return self.model(**own)


@dataclass(frozen=True, eq=False, repr=False)
class OneVsOne(Result):
    """A verified Solution for each pair of classes, in the order (0, 1), (0, 2), …, (1, 2), …

    `classes` are the labels in sorted order, shape (k,). The Solutions share one copy of X.
    """

    classes: Array
    solutions: tuple[Solution, ...]
    columns: Columns
    _problem: Pairs | None = None

    @property
    def problem(self) -> Pairs:
        """The pairs' problems. A model that was saved without its data raises NoDataError."""
        if self._problem is None:
            raise NoDataError
        return self._problem

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        """The two labels of each solution."""
        return list(combinations(self.classes.tolist(), 2))

    def decision_function(self, X: MatrixLike) -> Array:
        """Each pair's f, positive towards its later class: shape (m, d) to (m, k(k − 1)/2)."""
        rows, given = self.columns.matched(X)
        values = np.empty((len(self.solutions), rows.shape[0]))
        with np.errstate(all="ignore"):
            sums = [part(rows, given).T for part in self._class_sums]
            for p, (i, j) in enumerate(combinations(range(len(self.classes)), 2)):
                solution = self.solutions[p]
                if solution._about.kernel.tabulated:
                    values[p] = solution._values(rows, given)
                elif sums and solution._terms.plain:
                    values[p] = sums[i][j - 1] + sums[j][i] + solution.b
                else:
                    f = self._function_of(solution._terms, solution._vector_rows)
                    values[p] = f(rows, given)
        return finite_values(values.T)

    def predict(self, X: MatrixLike) -> Array:
        """The class with most votes for each row of X. A tie goes to the earliest."""
        return self._winners(self.decision_function(X))

    def _winners(self, values: Array) -> Array:
        """The class with most votes in each row of the pairs' decision values."""
        return np.asarray(self.classes[self.votes(values).argmax(axis=1)])

    def votes(self, values: Array) -> Array:
        """How many pairs each class wins, shape (m, k), from the pairs' decision values."""
        votes = np.zeros((len(self.classes), len(values)), int)
        for (i, j), later in zip(combinations(range(len(self.classes)), 2), values.T >= 0):
            votes[i] += ~later
            votes[j] += later
        return votes.T

    @cached_property
    def _class_sums(self) -> list[DecisionFunction]:
        """For each class, X ↦ its rows' terms in its k − 1 pairs, which share the kernel values."""
        kernel = self.solutions[0]._about.kernel
        if kernel.linear or kernel.tabulated or len(self.solutions) == 1:
            return []
        support, blocks = packed(self, np.ones(len(self.solutions)))
        functions = [self._function_of(Terms(np.ones((1, len(rows))), 0), rows) for rows in support]
        return [replace(f, weights=block) for f, block in zip(functions, blocks)]

    def _function_of(self, terms: Terms, rows: Array) -> DecisionFunction:
        first = self.solutions[0]
        return terms.function(first._about.kernel, self.columns.width, rows, first._vectors)

    def _table(self) -> Table:
        rows = [
            (*pair, s.objective, s.b, len(s.support), s.kkt.status)
            for pair, s in zip(self.pairs, self.solutions)
        ]
        k, model = len(self.classes), self.solutions[0]._about.model.__name__
        n = sum(solution._about.rows for solution in self.solutions) // (k - 1)
        verdict = "KKT" if self._problem else "KKT, as recorded"
        header = ("−1", "+1", "objective", "b", "support vectors", verdict)
        notes = [
            f"Classes {show(pair)}: {note}"
            for pair, solution in zip(self.pairs, self.solutions)
            for note in solution._about.notes
        ]
        title = f"One-vs-one {model}({n} × {self.columns.width}, {k} classes)"
        return Table(title, rows, header, notes)

    def _as_saved(self) -> "OneVsOne":
        if self._problem is None:
            return self
        return without_data(self, keep_vectors=self.solutions[0]._about.needs_vectors)


AnyResult = TypeVar("AnyResult", bound=Solution | OneVsOne)


def solutions_of(result: Solution | OneVsOne) -> tuple[Solution, ...]:
    """The Solution of each pair, or the only one."""
    return result.solutions if isinstance(result, OneVsOne) else (result,)


def with_columns(result: AnyResult, **changes: Any) -> AnyResult:
    """`result`, and each of its pairs, with these changes to their `columns`."""
    fields: dict[str, Any] = {"columns": replace(result.columns, **changes)}
    if isinstance(result, OneVsOne):
        fields["solutions"] = tuple(with_columns(pair, **changes) for pair in result.solutions)
    return replace(result, **fields)


def without_data(result: AnyResult, keep_vectors: bool) -> AnyResult:
    """`result` without its training rows, or if `keep_vectors` with only the support vectors."""
    solutions, vectors = solutions_of(result), None
    if keep_vectors and solutions[0]._vectors is not None:
        vectors = solutions[0]._vectors.only(np.concatenate([s._vector_rows for s in solutions]))
    stripped: Any = tuple(solution._without_data(vectors) for solution in solutions)
    if isinstance(result, OneVsOne):
        return replace(result, solutions=stripped, _problem=None)
    return cast(AnyResult, stripped[0])


def packed(result: Solution | OneVsOne, scales: Array) -> tuple[list[Array], list[Array]]:
    """LIBSVM's layout of each pair's coefficients times its scale: by class, the rows and a block.

    Class i's block has a row for each of its support rows, and a column for each other class. A
    model without classes has one block of one column.
    """
    solutions = solutions_of(result)
    if result.classes is None:
        return [solutions[0].support], [scales[0] * solutions[0]._coef[:, None]]
    k, rows = len(result.classes), np.unique(np.concatenate([s._vector_rows for s in solutions]))
    table, owner = np.zeros((len(rows), k - 1)), np.zeros(len(rows), int)
    for (i, j), solution, scale in zip(combinations(range(k), 2), solutions, scales):
        places, later = np.searchsorted(rows, solution._vector_rows), solution._coef > 0
        table[places, np.where(later, i, j - 1)] = scale * solution._coef
        owner[places] = np.where(later, j, i)
    return [rows[owner == i] for i in range(k)], [table[owner == i] for i in range(k)]


def one_vs_one(problem: Pairs, solutions: Iterable[Solution]) -> OneVsOne:
    """The pairs' Solutions together. Each gives up its copy of its rows as it arrives."""
    vectors, shared = Vectors(problem._given["X"]), []
    for solution, pair in zip(solutions, problem.pairs, strict=True):
        rows = problem.rows(pair)[solution.support]
        shared.append(solution._sharing(partial(problem.problem, pair), vectors, rows))
    if problem._whole is not None:
        problem._whole._data.release_points()
    columns = Columns(problem.X.shape[1], problem.feature_names)
    return OneVsOne(problem.classes, tuple(shared), columns, problem)


def solve_one_vs_one(
    model: type[Problem],
    X: MatrixLike,
    y: VectorLike,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **arguments: Any,
) -> OneVsOne:
    """Solve a two-class model on each pair of classes.

    Parameters
    ----------
    model : Classification or NuClassification
    X, y : shapes (n, d) and (n,)
    n_jobs : int, optional
        How many pairs joblib solves at once.
    progress : function, optional
        As in `solve`, for each pair.
    **arguments
        The model's own.

    Returns
    -------
    OneVsOne

    Examples
    --------
    >>> svmqp.multiclass.solve_one_vs_one(svmqp.Classification, [[0], [2], [6]], [1, 2, 3]).pairs
    [(1, 2), (1, 3), (2, 3)]
    """
    from joblib import Parallel, delayed

    problem = Pairs(model, X, y, **arguments)
    jobs = (delayed(_fields_of_pair)(problem, pair, progress) for pair in problem.pairs)
    return one_vs_one(problem, (Solution(**found) for found in Parallel(n_jobs=n_jobs)(jobs)))


def _fields_of_pair(
    problem: Pairs, pair: tuple[int, int], progress: Progress | None
) -> dict[str, Any]:
    """The fields of the pair's Solution, without its rows, which `one_vs_one` gives back to it.

    A worker process pickles what it returns, and a pickled Solution would lose its slacks too.
    """
    solution = _solve_pair(problem, pair, progress)
    return vars(solution._sharing(_no_problem, None, solution.support))


def _no_problem() -> Problem:
    raise NoDataError


def _solve_pair(problem: Pairs, pair: tuple[int, int], progress: Progress | None) -> Solution:
    """The pair's optimum, or an error that names its classes."""
    try:
        return solve(problem.problem(pair), progress=progress)
    except SVMError as error:
        rows = problem.rows(pair)
        if len(rows) == len(problem.y):
            raise
        where = f"classes {show(problem.classes[list(pair)])}"
        if isinstance(error, NotSeparableError):
            weights = {int(rows[row]): weight for row, weight in error.witness.weights.items()}
            message = f"{where} are not separable, as rows {show(list(weights))} prove"
            witness = replace(error.witness, weights=weights)
            raise NotSeparableError(f"{message}. Use a finite C.", witness) from None
        raise error.with_message(f"{error} [among the rows of {where}]") from None
