"""`svmqp predict`: apply a saved solution to new rows."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from svmqp._util.arrays import Array, Matrix, squared_norms
from svmqp._util.display import printable, show
from svmqp.cli.command import command, report
from svmqp.cli.model import wanted_by
from svmqp.cli.options import Json, Source, check_outputs, option
from svmqp.cli.records import print_notes, score
from svmqp.errors import InputError
from svmqp.files.atomic import write_atomically
from svmqp.files.dataset import Data, Wanted, tidy
from svmqp.files.values import is_number
from svmqp.multiclass import OneVsOne, solutions_of
from svmqp.problems.kernels import RBF
from svmqp.solving.solution import Solution


@command
def predict(
    saved: Annotated[Path, typer.Argument(metavar="SOLUTION", help="From `svmqp solve --save`.")],
    *,
    output: Annotated[
        Path | None, option("--output", "FILE", "Write the CSV here, and not to stdout.")
    ] = None,
    as_json: Json = False,
    source: Source,
) -> None:
    """Write predictions and decision values as CSV, and score them if DATA has labels."""
    from svmqp.files.saved import load

    check_outputs([output], saved, *source.files)
    result = load(saved)
    wanted = wanted_by(solutions_of(result)[0]._about.model)
    data = _read(source, result, wanted)
    print_notes(data)
    values = _decision_values(result, data.X)
    if isinstance(result, OneVsOne):
        predictions = result._winners(values)
        columns = [f"decision {low} vs {high}" for low, high in result.pairs]
    else:
        predictions, columns = result._about.predictions(values), ["decision"]
    scores, line = score(wanted, predictions, data.y)
    if output:
        write_atomically(output, _csv(columns, predictions, values))
    if output or as_json:
        record = {"predictions": predictions, "decision_values": values, "score": scores or None}
        record["pairs"] = getattr(result, "pairs", None)
        report(as_json, record, line or f"{len(predictions)} predictions written")
    else:
        typer.echo(_csv(columns, predictions, values), nl=False)
        typer.echo(line, err=True, nl=bool(line))


def _read(source: Source, result: Solution | OneVsOne, wanted: Wanted) -> Data:
    """DATA, with the columns of the training data and labels of its kind."""
    trained, kernel = result.columns, solutions_of(result)[0]._about.kernel
    classes = [] if result.classes is None else result.classes.tolist()
    text = any(isinstance(label, str | bool) for label in classes)
    data = replace(source, text_labels=text).read(wanted, trained)
    open_ended = data.index_base is not None and not data.feature_names
    if data.X.shape[1] != trained.width and (
        not open_ended or trained.feature_names or kernel.precomputed
    ):
        raise InputError(
            f"{source.data}: the solution has {trained.width} features, not {data.X.shape[1]}"
        )
    if not classes or data.y is None:
        return data
    known = {tidy(str(label)) if text else label: label for label in classes}
    known |= {label: label for label in classes}  # ARFF keeps the spaces in a declared class
    found = [str(label) if text else label for label in data.y.tolist()]
    for label in dict.fromkeys(found):
        if label not in known:
            raise InputError(
                f"{source.data}: the label {label!r} of sample {found.index(label) + 1} is none "
                f"of the solution's classes {show(classes)}. Correct it, or pass --target none "
                "to predict without a score"
            )
    return replace(data, y=np.array([known[label] for label in found], dtype=object))


def _decision_values(result: Solution | OneVsOne, X: Matrix) -> Array:
    """f on rows that may have features z past the training data's, which were 0 throughout there.

    No dot product sees z, but it adds ‖z‖² to every squared distance under RBF.
    """
    d, kernel = result.columns.width, solutions_of(result)[0]._about.kernel
    values = result.decision_function(X[:, :d])
    if X.shape[1] == d or not isinstance(kernel, RBF):
        return values
    b = np.array([solution.b for solution in solutions_of(result)])
    fading = np.expm1(-float(kernel.gamma) * squared_norms(X[:, d:]))
    return np.asarray(values + ((values - b).T * fading).T)


def _csv(columns: list[str], predictions: Array, values: Array) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_as_text, ["prediction", *columns]))
    cells = {label: _as_text(label) for label in set(predictions.tolist())}
    for label, row in zip(predictions.tolist(), values.reshape(len(values), -1)):
        writer.writerow([cells[label], *row.tolist()])
    return text.getvalue()


def _as_text(label: Any) -> Any:
    """A cell that no terminal takes for a command, and no spreadsheet for a formula."""
    if not isinstance(label, str):
        return label
    label = re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: printable(found[0]), label)
    plain_number = is_number(label) and "/" not in label
    return f"'{label}" if re.match(r" *[-+=@].", label) and not plain_number else label
