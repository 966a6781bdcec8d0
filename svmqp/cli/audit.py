"""`svmqp audit` and `svmqp cases`: the commands that judge another solver."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer
from scipy import sparse

from svmqp import limits, tolerances
from svmqp._util.arrays import Matrix
from svmqp._util.display import Table, printable
from svmqp.cli.command import command, progress, report
from svmqp.cli.options import Json, Source, check_outputs, option
from svmqp.cli.records import print_notes
from svmqp.errors import InputError
from svmqp.files.atomic import write_atomically
from svmqp.files.dataset import Data, numbered
from svmqp.problems.frame import Columns

if TYPE_CHECKING:
    from svmqp.auditing import Audit


Tol = Annotated[float, option("--tol", "NUMBER", "The error in f that passes. Default: 0.02.")]


@command
def audit(
    model_file: Annotated[
        Path,
        typer.Argument(metavar="MODEL_FILE", help="A model of LIBSVM, LIBLINEAR, e1071 or OpenCV."),
    ],
    source: Source,
    C: Annotated[float | None, option("--C", "NUMBER", "The -c it was trained with.")] = None,
    nu: Annotated[float | None, option("--nu", "NUMBER", "Its -n.")] = None,
    epsilon: Annotated[float | None, option("--epsilon", "NUMBER", "Its -p.")] = None,
    class_weight: Annotated[
        list[str] | None, option("--class-weight", "LABEL=NUMBER", "Each of its -w options.")
    ] = None,
    free: Annotated[bool, option("--free-intercept", None, "LIBLINEAR's -R.")] = False,
    scale: Annotated[
        Path | None,
        option("--scale", "FILE", "e1071's scale file, unless it lies beside the model."),
    ] = None,
    tol: Tol = tolerances.DECISION,
    as_json: Json = False,
) -> None:
    """Check a saved model against its training DATA, and say why if it is wrong."""
    from svmqp import auditing
    from svmqp.files.model_files import read_model

    saved = read_model(model_file)
    kind = getattr(saved, "svm_type", None) or getattr(saved, "solver_type", "")
    unlabelled = kind in ("one_class", "ONECLASS_SVM")
    data = source.read("classes" if saved.labels else "nothing" if unlabelled else "numbers")
    print_notes(data)
    settings: dict[str, Any] = {"C": C, "nu": nu, "epsilon": epsilon}
    if class_weight:
        settings["class_weight"] = dict(_weight(text, data) for text in class_weight)
    if free:
        settings["intercept"] = "free"
    if scale:
        settings["scale"] = scale
    with progress("auditing"):
        result = auditing.audit(saved, _at_their_indices(data), data.y, tol=tol, **settings)
    report(as_json, record(result), repr(result), ok=result.ok)


def _at_their_indices(data: Data) -> Matrix:
    """X. Features that were picked from LIBSVM text go back to the indices that the model knows."""
    picked = numbered(Columns(data.X.shape[1], data.feature_names), "index")
    if not picked:
        return data.X
    X, base = sparse.coo_array(data.X), min(1, *picked)
    places = X.row, np.array(picked)[X.col] - base
    return sparse.csr_array((X.data, places), (X.shape[0], max(picked) + 1 - base))


def record(result: "Audit") -> dict[str, Any]:
    """An audit for --json."""
    names = ("ok", "subject", "verdict", "objective_only", "findings", "distance", "changed")
    parts = [record(part) for part in result.parts]
    return {name: getattr(result, name) for name in names} | {"parts": parts}


def _weight(text: str, data: Data) -> tuple[Any, float]:
    """LABEL=NUMBER, where the label is a class in DATA or a whole number."""
    label, _, weight = text.rpartition("=")
    classes = {str(known): known for known in set(np.ravel(np.asarray(data.y)).tolist())}
    try:
        return classes[label] if label in classes else int(label), float(weight)
    except ValueError:
        raise InputError(
            f"--class-weight must be a class and its weight, as in 1=2.5, got {text!r}"
        ) from None


app = typer.Typer(help="Test another solver on cases with known answers.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of cases.")]
Names = list[str] | None


@app.command()
@command
def export(
    folder: Folder,
    model: Annotated[
        Names, option("--model", "NAME", "svc, nu-svc, svr, nu-svr, one-class.")
    ] = None,
    kernel: Annotated[Names, option("--kernel", "NAME", "linear, poly or rbf.")] = None,
    difficulty: Annotated[Names, option("--difficulty", "NAME", "ordinary or hard.")] = None,
    loss: Annotated[str | None, option("--loss", "NAME", "Such as squared_hinge.")] = None,
    intercept: Annotated[str | None, option("--intercept", "NAME", "penalized or none.")] = None,
    random: Annotated[
        int | None, option("--random", "N", "Write N random small cases instead.", min=1)
    ] = None,
    seed: Annotated[
        int | None, option("--seed", "S", "Of --random. Default: 0.", min=0, max=2**32 - 1)
    ] = None,
    as_json: Json = False,
) -> None:
    """Write each case, with its proved answer, to DIR as a JSON file."""
    from svmqp.testing import cases, exchange, small

    models, kernels = model or None, kernel or None
    if random is None and seed is not None:
        raise InputError("--seed applies only to --random N")
    if random is None:
        chosen = cases(models, kernels, difficulty or None, loss=loss, intercept=intercept)
    elif difficulty:
        raise InputError("--difficulty does not apply to --random, whose cases are all ordinary")
    else:
        limits.require(random, limits.RANDOM_CASES, "random cases")
        chosen = list(small.random_cases(random, seed or 0, models, kernels, loss, intercept))
    if not chosen:
        raise InputError("no case has that model, kernel, difficulty, loss and intercept")
    paths = exchange.export(chosen, folder)
    report(as_json, {"files": paths}, printable(f"Wrote {len(paths)} cases to {folder}."))


@app.command()
@command
def check(
    folder: Folder,
    answers: Annotated[
        Path, typer.Argument(metavar="ANSWERS", help="A JSON file that maps each id to an answer.")
    ],
    only: Annotated[Names, option("--only", "ID", "Check these alone. An ID may have a *.")] = None,
    skip: Annotated[Names, option("--skip", "ID[=REASON]", "Do not check these.")] = None,
    xfail: Annotated[Names, option("--xfail", "ID=REASON", "These must fail.")] = None,
    junit: Annotated[Path | None, option("--junit", "FILE", "Write JUnit XML.")] = None,
    tol: Tol = tolerances.DECISION,
    as_json: Json = False,
) -> None:
    """Audit a solver's answer to each case in DIR."""
    from svmqp.testing import exchange

    check_outputs([junit], answers, *folder.glob("*.json"))
    skipped, expected = (
        dict(t.partition("=")[::2] for t in texts or ()) for texts in (skip, xfail)
    )
    if not all(expected.values()):
        raise InputError("--xfail needs a reason, as in --xfail 'svc-huge-C=stops at 1e6 steps'")
    outcomes = exchange.check(folder, answers, tol, only or (), skipped, expected)
    if junit:
        write_atomically(junit, exchange.junit(outcomes))
    rows, notes, records = [], [], {}
    for name, outcome in outcomes.items():
        result = outcome.audit
        verdict, causes = ("", []) if result is None else (result.verdict, sorted(result.causes))
        rows.append((name, outcome.status, verdict, outcome.reason or ", ".join(causes)))
        records[name] = {"status": outcome.status, "reason": outcome.reason or None}
        if result is not None:
            records[name] |= record(result)
        if result is not None and outcome.status == "failed":
            notes += [f"{name}: {finding}" for finding in result.findings]
    counts = Counter(outcome.status for outcome in outcomes.values())
    title = f"{counts['passed']} of {len(outcomes)} cases passed"
    table, ok = Table(title, rows, notes=notes), all(outcome.ok for outcome in outcomes.values())
    report(as_json, {"passed": counts["passed"], "cases": records}, table, ok=ok)
