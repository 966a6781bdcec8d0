"""What the commands say of data and results: a record for JSON, and a table for the terminal."""

import shlex
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
import typer

from svmqp._util.arrays import Array
from svmqp._util.display import Table, printable, show
from svmqp.files.dataset import Data, Wanted
from svmqp.multiclass import OneVsOne, solutions_of
from svmqp.problems.frame import Scaling
from svmqp.solving.solution import Solution

if TYPE_CHECKING:
    from svmqp.solving.proof import Proof

_VALUES = (
    *("objective", "b", "w", "b_interval", "margin", "rho", "epsilon", "method"),
    *("support", "bounded", "alpha", "alpha_star", "notes"),
)

_NEARLY_ALL = 0.9999

PRINTED_FEATURES, PRINTED_PAIRS = 60, 6
"""The size up to which `svmqp solve` lists w."""


def result_record(result: Solution | OneVsOne) -> dict[str, Any]:
    """The values of a Solution, or under "pairs" those of each pair of classes."""
    if isinstance(result, OneVsOne):
        pairs = zip(result.problem.pairs, result.solutions)
        records = [result_record(s) | {"rows": result.problem.rows(pair)} for pair, s in pairs]
        return {"classes": result.classes, "pairs": records}
    kkt = {"status": result.kkt.status, "gap": result.kkt.gap, "conditions": result.kkt.conditions}
    values = {name: getattr(result, name) for name in _VALUES}
    return values | {"problem": result._about.title, "classes": result.classes, "kkt": kkt}


def proof_record(proof: "Proof") -> dict[str, Any]:
    """The values of a Proof."""
    return {name: value for name, value in vars(proof).items() if name != "optimum"}


def data_record(data: Data, scaling: Scaling | None) -> dict[str, Any]:
    """Which columns were used, how they were scaled, and what was skipped."""
    return {
        "features": data.feature_names,
        "target": data.target_name,
        "scaling": scaling,
        "data_notes": data.notes,
    }


def data_table(data: Data, wanted: Wanted, scaling: Scaling | None) -> Table:
    """How the file was read, so that a mistake in it shows."""
    rows: list[tuple[str, Any]] = []
    if data.feature_names:
        rows += [("features", data.feature_names), ("target", data.target_name)]
    if wanted == "classes":
        counts = sorted(Counter(np.asarray(data.y).tolist()).items())
        listed = [f"{show(label)} ({count})" for label, count in counts]
        rows += zip(("class −1", "class +1"), listed) if len(listed) == 2 else [("classes", listed)]
    if scaling is not None:
        how = "mean 0, variance 1" if scaling.mean.any() else "variance 1, not moved"
        rows.append(("standardized", f"{how}; w and b apply to these values"))
    rows += [("note", note) for note in data.notes]
    if note := _variance_note(data):
        rows.append(("note", note))
    return Table(f"Data: {data.X.shape[0]} × {data.X.shape[1]}", rows)


def weights_tables(result: Solution | OneVsOne, data: Data) -> list[Table]:
    """All of w by the features' names, with a column for each pair of classes, if that is short."""
    solutions, d = solutions_of(result), result.columns.width
    if not solutions[0]._about.kernel.linear:
        return []
    if d > PRINTED_FEATURES or len(solutions) > PRINTED_PAIRS:
        return [Table("For all of w, pass --json.", [])]
    word, first = ("column", 1) if data.index_base is None else ("index", data.index_base)
    names = data.feature_names or [f"{word} {j}" for j in range(first, first + d)]
    header = ["w"]
    if isinstance(result, OneVsOne):
        header = [f"{show(low)} vs {show(high)}" for low, high in result.pairs]
    rows = list(zip(names, *(np.asarray(solution.w).tolist() for solution in solutions)))
    return [Table("w, by feature", rows, ["feature", *header])]


def print_notes(data: Data) -> None:
    """Say on stderr what was skipped, for a command that prints no `data_table`."""
    for note in data.notes:
        typer.echo(f"svmqp: {printable(note)}", err=True)


def _variance_note(data: Data) -> str | None:
    """A note if one column of a table dwarfs the others, as ids do."""
    if not isinstance(data.X, np.ndarray):
        return None
    with np.errstate(all="ignore"):
        variances = np.array([column.astype(float).var() for column in data.X.T])
        if np.count_nonzero(variances) < 2 or not variances.max() > _NEARLY_ALL * variances.sum():
            return None
    j = int(variances.argmax())
    name = data.feature_names[j] if data.feature_names else f"column {j + 1}"
    option = f"--ignore {shlex.quote(name.removeprefix('column '))}"
    return f"{name} holds nearly all the variance. If it is an id, leave it out with {option}"


def score(wanted: Wanted, predictions: Array, y: Array | None) -> tuple[dict[str, Any], str]:
    """How good the predictions are, as a record and as a line. Without y both are empty."""
    n = len(predictions)
    if wanted == "nothing":
        inside = int((predictions > 0).sum())
        return {"inside": inside, "rows": n}, f"{inside} of {n} rows inside"
    if y is None:
        return {}, ""
    if wanted == "classes":
        right = int((predictions == y).sum())
        record = {"accuracy": right / n, "right": right, "rows": n}
        return record, f"accuracy {show(right / n, 6)} ({right} of {n} right)"
    with np.errstate(all="ignore"):
        squares = np.mean((predictions - y.astype(float)) ** 2)
        rmse, r2 = np.sqrt(squares), 1 - squares / np.var(y.astype(float))
    line = f"root mean squared error {show(rmse, 6)}, R² {show(r2, 6)}"
    return {"rmse": rmse, "r2": r2, "rows": n}, line
